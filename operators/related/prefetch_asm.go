//go:build amd64 || arm64

package related

// prefetchTwoLines asks for the line of the cache that holds a byte, and for the next, and does not wait.
//
//go:noescape
func prefetchTwoLines(first *byte)

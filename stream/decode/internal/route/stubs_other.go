//go:build !amd64

package route

// Never called: this only lets the dispatch compile.
var notASCIIAVX2 func([]byte, []uint64, *[256]uint8) int

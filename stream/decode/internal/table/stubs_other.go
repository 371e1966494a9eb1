//go:build !amd64

package table

// Never called: this only lets the dispatch compile.
func separatorsAVX2(line []byte, separator byte, b []byte, most int, _ *[256]places) int {
	return separatorsPortable(line, separator, b, most)
}

//go:build !amd64

package table

// Never called: this only lets the dispatch compile.
var separatorsAVX2 func(text []byte, separator byte, start int, found []uint32, setBits *[256][8]uint32) int

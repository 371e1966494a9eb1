//go:build !amd64

package table

// Never called: these only let the dispatch compile.
var (
	separatorsAVX2 func(text []byte, separator byte, start int, found []uint32, setBits *[256][8]uint32) int
	equalAVX2      func(places []uint32, others *[256]uint32, equal *[4]uint64)
)

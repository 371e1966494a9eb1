//go:build !amd64

package avro

// Never called: these only let the dispatch compile.
var varintsAVX2, varintsAVX512 func(*varintForm, []byte, []uint32, []uint8, []float64, [][16]byte, *[16][32]byte)

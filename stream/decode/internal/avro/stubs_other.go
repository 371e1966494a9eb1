//go:build !amd64

package avro

// Never called: this only lets the dispatch compile.
var varintsAVX2 func(*varintForm, []byte, []uint32, []uint8, []float64, [][16]byte, *[16][32]byte)

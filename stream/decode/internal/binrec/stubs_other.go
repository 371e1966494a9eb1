//go:build !amd64

package binrec

// Never called: this only lets the dispatch compile.
var fieldsAVX2 func(*Form, []byte, []uint32, *[256]uint32, *[256]uint8, *[256]uint64, *[16]byte)

//go:build !amd64

package binrec

// Never called: these only let the dispatch compile.
var fieldsAVX2, fieldsAVX512 func(*Form, []byte, []uint32, *[256]uint32, *[256]uint8, *[256]uint64, *[16]byte)

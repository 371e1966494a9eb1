//go:build !amd64

package jsonrec

// Never called: these only let the dispatch compile.
var (
	integersAVX2     = integersPortable
	decimalsAVX2     = integersPortable
	plainLengthsAVX2 = plainLengthsPortable
	matchAVX2        func(data []byte, some records, places *[256]uint32, matched *[256]uint8, head, cover *[2]uint64, size int) int
)

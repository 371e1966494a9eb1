//go:build !amd64

package jsonrec

// Never called: these only let the dispatch compile.
var (
	smallIntegersAVX2, smallDecimalsAVX2, longIntegersAVX2 func(data []byte, places []uint32, some *[4]uint64, numbers *[256]float64)

	plainStringsAVX2 func(data []byte, places, ends *uint32, some uint64, row int, spans *uint64, rows *int32) uint64
	matchAVX2        func(data []byte, places []uint32, some *[4]uint64, text, cover *[32]byte, step int)
	closeBracesAVX2  = closeBracesPortable
)

//go:build !amd64

package jsonrec

// Never called: these only let the dispatch compile.
var (
	integersAVX2     = integersPortable
	decimalsAVX2     = integersPortable
	plainLengthsAVX2 = plainLengthsPortable
)

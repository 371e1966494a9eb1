//go:build !amd64

package jsonrec

// Never called: this only lets the dispatch compile.
var integersAVX2 = integersPortable

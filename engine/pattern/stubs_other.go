//go:build !amd64

package pattern

// Never called: this only lets the dispatch compile.
var runAVX512 func(rowOf, next *[256]uint8, texts *[groupTexts]*[headBytes]byte, lengths, states *[groupTexts]uint8, longest int)

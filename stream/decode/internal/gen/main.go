// Command gen writes the vector kernels of the decoder that -pkg names. It is a module of its own, so that users never fetch avo.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
)

var kernels = map[string]func(){"avro": inBothWidths(varints), "binrec": inBothWidths(fields), "jsonrec": json, "table": table}

func inBothWidths(kernel func(width)) func() {
	return func() {
		kernel(avx2)
		kernel(avx512)
	}
}

func table() {
	separators()
	equalPlaces()
}

func json() {
	numbers()
	plainStrings()
	closeBraces()
	matchHeads()
}

func main() {
	flag.Parse()
	kernels[flag.Lookup("pkg").Value.String()]()
	build.Generate()
}

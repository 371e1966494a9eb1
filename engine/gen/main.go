// Command gen writes the vector kernels of the package that -pkg names. It is a module of its own, so that users never fetch avo.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var kernels = map[string][]func(){
	"bitmap":  {run, multiplyAdd, below, match, signs, plane, meet, countAVX2, countAVX512, belowAVX512, planeAVX512},
	"column":  {skipASCII, ofLengths, copyTexts, doubles, integers, products, exceeding, scaled("scaledAVX2", true), scaled("wholeAVX2", false)},
	"pattern": {automaton},
}

func main() {
	flag.Parse()
	for _, kernel := range kernels[flag.Lookup("pkg").Value.String()] {
		kernel()
	}
	build.Generate()
}

func load(from operand.Mem) reg.VecVirtual {
	vector := build.YMM()
	build.VMOVDQU(from, vector)
	return vector
}

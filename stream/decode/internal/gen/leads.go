package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// matchHeads mirrors matchPortable in package jsonrec, for up to 32 bytes of a lead.
func matchHeads() {
	build.TEXT("matchAVX2", build.NOSPLIT, "func(data []byte, places []uint32, some *[4]uint64, text, cover *[32]byte, step int)")
	build.Pragma("noescape")
	text, cover, step := load(operand.Mem{Base: emit.Pointer("text")}), load(operand.Mem{Base: emit.Pointer("cover")}), build.GP64()
	build.Load(build.Param("step"), step)
	steps := broadcast(step)
	eachGroup(32, func(g *group) reg.VecVirtual {
		found := build.GP32()
		build.XORL(found, found)
		for record := 7; record >= 0; record-- {
			build.VPTEST(cover, emit.Apply(build.VPCMPEQB, g.text(record), text)) // carries if all covered bytes are equal
			build.ADCL(found, found)
		}
		build.ANDL(found, g.selected.As32())
		return and(steps, g.selectedLanes())
	})
}

package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// With AVX-512 a comparison gives bits, so these kernels need none of the packing that those for AVX2 do.

// eachWord emits a loop that fills a word of out at a time, from so many vectors of the input.
func eachWord(input string, vectors int, test func(vector operand.Mem, bits reg.Register)) {
	build.Pragma("noescape")
	from, out, store := emit.Base(input), emit.Base("out"), map[int]func(mask, to operand.Op){1: build.KMOVQ, 8: build.KMOVB}[vectors]
	emit.Loop(emit.Length("out"), func() {
		for i := range vectors {
			bits := build.K()
			test(operand.Mem{Base: from, Disp: 64 * i}, bits)
			store(bits, operand.Mem{Base: out, Disp: i})
		}
		build.ADDQ(operand.U32(64*vectors), from)
		build.ADDQ(operand.Imm(8), out)
	})
}

func belowAVX512() {
	build.TEXT("belowAVX512", build.NOSPLIT, "func(numbers []float64, constant float64, out []uint64)")
	constant := build.ZMM()
	build.VBROADCASTSD(build.Load(build.Param("constant"), build.XMM()), constant)
	eachWord("numbers", 8, func(numbers operand.Mem, bits reg.Register) {
		build.VCMPPD(operand.Imm(greaterOrdered), numbers, constant, bits)
	})
}

func planeAVX512() {
	build.TEXT("planeAVX512", build.NOSPLIT, "func(bytes []uint8, mask uint32, out []uint64)")
	mask := build.ZMM()
	build.VPBROADCASTB(build.Load(build.Param("mask"), build.GP32()), mask)
	eachWord("bytes", 1, func(bytes operand.Mem, bits reg.Register) { build.VPTESTMB(bytes, mask, bits) })
}

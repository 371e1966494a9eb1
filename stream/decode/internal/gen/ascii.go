package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"pacstream/engine/bitmap/gen/emit"
)

// notASCII mirrors notASCIIPortable in package route, 64 bytes at a time.
func notASCII() {
	const width = 64
	build.TEXT("notASCIIAVX2", build.NOSPLIT, "func(data []byte, spans []uint64, list *[256]uint8) int")
	build.Pragma("noescape")
	data, last, spans, count := emit.Base("data"), emit.Length("data"), emit.Base("spans"), emit.Length("spans")
	list, n, index, all := build.Load(build.Param("list"), build.GP64()), build.GP64(), build.GP64(), build.GP64()
	build.SUBQ(operand.Imm(width), last)
	build.MOVQ(operand.U32(width), all)
	build.XORQ(n, n)
	build.XORQ(index, index)
	jumpIfZero(count, "done")

	at, to, low, high := build.GP64(), build.GP64(), build.GP64(), build.GP64()
	build.Label("span")
	build.MOVL(operand.Mem{Base: spans, Index: index, Scale: 8}, to.As32())
	build.MOVL(operand.Mem{Base: spans, Index: index, Scale: 8, Disp: 4}, at.As32())
	build.Label("block")
	build.CMPQ(at, last)
	build.JA(operand.LabelRef("judge"))
	build.VPMOVMSKB(load(operand.Mem{Base: data, Index: at, Scale: 1}), low.As32())
	build.VPMOVMSKB(load(operand.Mem{Base: data, Index: at, Scale: 1, Disp: 32}), high.As32())
	build.SHLQ(operand.Imm(32), high)
	build.ORQ(high, low)
	build.BSFQ(low, low)
	build.CMOVQEQ(all, low)
	build.ADDQ(low, at)
	build.CMPQ(at, to)
	build.JAE(operand.LabelRef("judge"))
	build.CMPQ(low, all)
	build.JEQ(operand.LabelRef("block"))
	build.Label("judge")
	build.MOVB(index.As8(), operand.Mem{Base: list, Index: n, Scale: 1})
	build.CMPQ(at, to)
	build.ADCQ(operand.Imm(0), n)
	build.INCQ(index)
	build.CMPQ(index, count)
	build.JB(operand.LabelRef("span"))

	build.Label("done")
	build.Store(n, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

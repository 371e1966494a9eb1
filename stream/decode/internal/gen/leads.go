package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"pacstream/engine/bitmap/gen/emit"
)

// matchHeads mirrors matchPortable in package jsonrec, for a lead of up to 16 bytes.
func matchHeads() {
	const width = 16
	build.TEXT("matchAVX2", build.NOSPLIT, "func(data []byte, some []uint8, places *[256]uint32, matched *[256]uint8, head, cover *[2]uint64, size int) int")
	build.Pragma("noescape")
	data, last, some, count := emit.Base("data"), emit.Length("data"), emit.Base("some"), emit.Length("some")
	places, matched := build.Load(build.Param("places"), build.GP64()), build.Load(build.Param("matched"), build.GP64())
	size, n := build.Load(build.Param("size"), build.GP64()), build.GP64()
	head, cover := build.XMM(), build.XMM()
	build.VMOVDQU(operand.Mem{Base: build.Load(build.Param("head"), build.GP64())}, head)
	build.VMOVDQU(operand.Mem{Base: build.Load(build.Param("cover"), build.GP64())}, cover)
	build.SUBQ(operand.Imm(width), last)
	build.XORQ(n, n)
	build.Store(n, build.ReturnIndex(0))
	emit.Loop(count, func() {
		record, at, past, found, difference := build.GP64(), build.GP64(), build.GP64(), build.GP64(), build.XMM()
		build.MOVBQZX(operand.Mem{Base: some}, record)
		place := operand.Mem{Base: places, Index: record, Scale: 4}
		build.MOVL(place, at.As32())
		build.CMPQ(at, last)
		build.JG(operand.LabelRef("next"))
		build.VPXOR(operand.Mem{Base: data, Index: at, Scale: 1}, head, difference)
		build.LEAQ(operand.Mem{Base: at, Index: size, Scale: 1}, past)
		build.XORL(found.As32(), found.As32())
		build.VPTEST(cover, difference)
		build.SETEQ(found.As8())
		build.CMOVQEQ(past, at)
		build.MOVL(at.As32(), place)
		build.MOVB(record.As8(), operand.Mem{Base: matched, Index: n, Scale: 1})
		build.ADDQ(found, n)
		build.Store(n, build.ReturnIndex(0))
		build.Label("next")
		build.INCQ(some)
	})
}

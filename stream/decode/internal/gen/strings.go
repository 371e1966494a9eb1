package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/bitmap/gen/emit"
)

// plainLengths mirrors plainLengthsPortable in package jsonrec, for 32 bytes at a time.
func plainLengths() {
	const width = 32
	build.TEXT("plainLengthsAVX2", build.NOSPLIT, "func(data []byte, some []uint8, places, lengths *[256]uint32, longest int)")
	build.Pragma("noescape")
	data, last, some, count := emit.Base("data"), emit.Length("data"), emit.Base("some"), emit.Length("some")
	places, lengths := build.Load(build.Param("places"), build.GP64()), build.Load(build.Param("lengths"), build.GP64())
	longest := build.Load(build.Param("longest"), build.GP64())
	build.SUBQ(operand.Imm(width), last)
	everyByte := func(c byte) reg.VecVirtual {
		word, vector := build.GP32(), build.YMM()
		build.MOVL(operand.U32(c), word)
		build.VMOVD(word, vector.AsX())
		build.VPBROADCASTB(vector.AsX(), vector)
		return vector
	}
	quote, backslash, space := everyByte('"'), everyByte('\\'), everyByte(' ')
	emit.Loop(count, func() {
		record, at, length, found := build.GP64(), build.GP64(), build.GP64(), build.GP64()
		build.MOVBQZX(operand.Mem{Base: some}, record)
		build.MOVL(operand.Mem{Base: places, Index: record, Scale: 4}, at.As32())
		build.INCQ(at)
		build.XORL(length.As32(), length.As32())

		build.Label("scan")
		build.CMPQ(at, last)
		build.JG(operand.LabelRef("store"))
		text := load(operand.Mem{Base: data, Index: at, Scale: 1})
		controlOrHigh := emit.Apply(build.VPCMPGTB, text, space) // the comparison is signed
		build.VPMOVMSKB(or(controlOrHigh, or(emit.Apply(build.VPCMPEQB, text, quote), emit.Apply(build.VPCMPEQB, text, backslash))), found.As32())
		build.TESTL(found.As32(), found.As32())
		build.JNZ(operand.LabelRef("found"))
		build.ADDQ(operand.Imm(width), at)
		build.ADDQ(operand.Imm(width), length)
		build.CMPQ(length, longest)
		build.JLE(operand.LabelRef("scan"))
		build.JMP(operand.LabelRef("store"))

		build.Label("found")
		build.TZCNTL(found.As32(), found.As32())
		build.ADDQ(found, length)
		build.Label("store")
		build.MOVL(length.As32(), operand.Mem{Base: lengths, Index: record, Scale: 4})
		build.INCQ(some)
	})
}

package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"pacstream/engine/bitmap/gen/emit"
)

// separators mirrors separatorsPortable in package table.
func separators() {
	const block = 32
	build.TEXT("separatorsAVX2", build.NOSPLIT,
		"func(line []byte, separator byte, bounds []byte, most int, setBits *[256]struct{positions [2]uint64; size int}) int")
	build.Pragma("noescape")
	line, left, bounds := emit.Base("line"), emit.Length("line"), emit.Base("bounds")
	most, setBits := build.Load(build.Param("most"), build.GP64()), build.Load(build.Param("setBits"), build.GP64())
	size, word, pattern, base, eights := build.GP64(), build.GP32(), build.YMM(), build.XMM(), build.XMM()
	build.VMOVD(build.Load(build.Param("separator"), word), pattern.AsX())
	build.VPBROADCASTB(pattern.AsX(), pattern)
	build.MOVL(operand.U32(8), word)
	build.VMOVD(word, eights)
	build.VPBROADCASTW(eights, eights)
	build.VPXOR(base, base, base)
	build.MOVQ(operand.U32(2), size)
	build.TESTQ(left, left)
	build.JZ(operand.LabelRef("done"))

	build.Label("block")
	build.CMPQ(size, most)
	build.JG(operand.LabelRef("tooMany"))
	found := build.GP64()
	build.VPMOVMSKB(emit.Apply(build.VPCMPEQB, operand.Mem{Base: line}, pattern), found.As32())
	for range block / 8 {
		entry, positions := build.GP64(), build.XMM()
		build.MOVBQZX(found.As8(), entry)
		build.LEAQ(operand.Mem{Base: entry, Index: entry, Scale: 2}, entry) // an entry has three words
		places := operand.Mem{Base: setBits, Index: entry, Scale: 8}
		build.VPADDW(places, base, positions)
		build.VMOVDQU(positions, operand.Mem{Base: bounds, Index: size, Scale: 1})
		build.ADDQ(places.Offset(16), size)
		build.VPADDW(eights, base, base)
		build.SHRQ(operand.Imm(8), found)
	}
	build.ADDQ(operand.Imm(block), line)
	build.SUBQ(operand.Imm(block), left)
	build.JG(operand.LabelRef("block"))
	build.JMP(operand.LabelRef("done"))

	build.Label("tooMany")
	build.XORQ(size, size)
	build.Label("done")
	build.Store(size, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

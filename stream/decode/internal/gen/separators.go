package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"pacstream/engine/gen/emit"
)

// separators mirrors separatorsPortable in package table.
func separators() {
	const block = 32
	build.TEXT("separatorsAVX2", build.NOSPLIT,
		"func(text []byte, separator byte, start int, found []uint32, setBits *[256][8]uint32) int")
	build.Pragma("noescape")
	text, blocks, found, setBits := emit.Base("text"), emit.Length("text"), emit.Base("found"), pointer("setBits")
	count, word := build.GP64(), build.GP64()
	build.Load(build.Param("separator"), word.As32())
	pattern := broadcast(word)
	build.VPBROADCASTB(pattern.AsX(), pattern)
	build.Load(build.Param("start"), word)
	base, eights := broadcast(word), load(lanes(8))
	build.XORQ(count, count)
	build.Store(count, build.ReturnIndex(0))
	build.SHRQ(operand.Imm(5), blocks)
	emit.Loop(blocks, func() {
		matches := build.GP64()
		build.VPMOVMSKB(emit.Apply(build.VPCMPEQB, operand.Mem{Base: text}, pattern), matches.As32())
		for range block / 8 {
			entry := build.GP64()
			build.MOVBQZX(matches.As8(), entry)
			build.SHLQ(operand.Imm(5), entry)
			build.VMOVDQU(emit.Apply(build.VPADDD, operand.Mem{Base: setBits, Index: entry, Scale: 1}, base), operand.Mem{Base: found, Index: count, Scale: 4})
			build.POPCNTQ(entry, entry)
			build.ADDQ(entry, count)
			build.VPADDD(eights, base, base)
			build.SHRQ(operand.Imm(8), matches)
		}
		build.Store(count, build.ReturnIndex(0))
		build.ADDQ(operand.Imm(block), text)
	})
}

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
	text, blocks, found, setBits := emit.Base("text"), emit.Length("text"), emit.Base("found"), emit.Pointer("setBits")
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

// equalPlaces mirrors equalPortable in package table, for a multiple of eight places.
func equalPlaces() {
	build.TEXT("equalAVX2", build.NOSPLIT, "func(places []uint32, others *[256]uint32, equal *[4]uint64)")
	build.Pragma("noescape")
	places, groups, others, equal := emit.Base("places"), emit.Length("places"), emit.Pointer("others"), emit.Pointer("equal")
	build.SHRQ(operand.Imm(3), groups)
	emit.Loop(groups, func() {
		same := build.GP32()
		build.VMOVMSKPS(emit.Apply(build.VPCMPEQD, operand.Mem{Base: others}, load(operand.Mem{Base: places})), same)
		build.MOVB(same.As8(), operand.Mem{Base: equal})
		build.ADDQ(operand.Imm(32), places)
		build.ADDQ(operand.Imm(32), others)
		build.INCQ(equal)
	})
}

package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// skipASCII moves each span past the ASCII in its first 64 bytes, and keeps those that have a rest. No branch depends on a text.
func skipASCII() {
	const block = 64
	build.TEXT("skipASCIIAVX2", build.NOSPLIT, "func(data []byte, spans []uint64, indexes *[256]uint8, rests *[256]uint64, restIndexes *[256]uint8) int")
	build.Pragma("noescape")
	data, last, spans, indexes := emit.Base("data"), emit.Length("data"), emit.Base("spans"), emit.Pointer("indexes")
	rests, restIndexes, kept := emit.Pointer("rests"), emit.Pointer("restIndexes"), build.GP64()
	build.SUBQ(operand.Imm(block), last)
	build.XORQ(kept, kept)
	emit.Loop(emit.Length("spans"), func() {
		from, to, low, high := build.GP64(), build.GP64(), build.GP64(), build.GP64()
		build.MOVL(operand.Mem{Base: spans}, to.As32())
		build.MOVL(operand.Mem{Base: spans, Disp: 4}, from.As32())
		build.CMPQ(from, last)
		build.JA(operand.LabelRef("judge"))
		build.VPMOVMSKB(load(operand.Mem{Base: data, Index: from, Scale: 1}), low.As32())
		build.VPMOVMSKB(load(operand.Mem{Base: data, Index: from, Scale: 1, Disp: 32}), high.As32())
		build.SHLQ(operand.Imm(32), high)
		build.ORQ(high, low)
		build.TZCNTQ(low, low)
		build.ADDQ(low, from)
		build.Label("judge")
		build.MOVBLZX(operand.Mem{Base: indexes}, low.As32())
		build.MOVB(low.As8(), operand.Mem{Base: restIndexes, Index: kept, Scale: 1})
		build.MOVL(to.As32(), operand.Mem{Base: rests, Index: kept, Scale: 8})
		build.MOVL(from.As32(), operand.Mem{Base: rests, Index: kept, Scale: 8, Disp: 4})
		build.CMPQ(from, to)
		build.ADCQ(operand.Imm(0), kept)
		build.ADDQ(operand.Imm(8), spans)
		build.INCQ(indexes)
	}, kept)
}

// ofLengths mirrors ofLengthsPortable in package column, four spans at a time.
func ofLengths() {
	build.TEXT("ofLengthsAVX2", build.NOSPLIT, "func(spans *[64]uint64, lengths uint64) uint64")
	build.Pragma("noescape")
	spans, lengths, lowBits := emit.Pointer("spans"), everyRegister(build.Load(build.Param("lengths"), build.GP64())), everyWord(63)
	returnSigns(func(at int) reg.VecVirtual {
		span := load(operand.Mem{Base: spans, Disp: at})
		build.VPSUBQ(emit.Apply(build.VPSRLQ, operand.Imm(32), span), span, span)
		build.VPANDN(lowBits, span, span) // 63 less the length, which shifts its bit to the top
		return emit.Apply(build.VPSLLVQ, span, lengths)
	})
}

// copyTexts mirrors putTextsPortable in package column. It stops at a text that lies too near the end of the data, or
// for which there is no room.
func copyTexts() {
	const block = 64
	build.TEXT("copyTextsAVX2", build.NOSPLIT, "func(cells [][16]byte, rows []int32, spans []uint64, data, text []byte, shapes *[16][32]byte, "+
		"covers *[128]byte) (done, used int, met uint64, highBits uint32)")
	build.Pragma("noescape")
	cells, rows, count, spans, data, text := emit.Base("cells"), emit.Base("rows"), emit.Length("rows"), emit.Base("spans"), emit.Base("data"), emit.Base("text")
	last, used, shapes, index, met, seen := emit.Length("data"), emit.Length("text"), emit.Pointer("shapes"), build.GP64(), build.GP64(), build.YMM()
	build.SUBQ(operand.Imm(block), last)
	build.XORQ(index, index)
	build.XORQ(met, met)
	build.VPXOR(seen, seen, seen)

	from, size, cell, short := build.GP64(), build.GP64(), build.GP64(), build.YMM()
	next := func() {
		build.INCQ(index)
		build.CMPQ(index, count)
		build.JB(operand.LabelRef("text"))
		build.JMP(operand.LabelRef("done"))
	}
	build.Label("text")
	build.MOVL(operand.Mem{Base: spans, Index: index, Scale: 8}, size.As32())
	build.MOVL(operand.Mem{Base: spans, Index: index, Scale: 8, Disp: 4}, from.As32())
	build.MOVL(operand.Mem{Base: rows, Index: index, Scale: 4}, cell.As32())
	build.CMPQ(size, last)
	build.JG(operand.LabelRef("done"))
	build.SUBQ(from, size)
	build.SHLQ(operand.Imm(4), cell)
	build.BTSQ(size, met)
	build.CMPQ(size, operand.Imm(15))
	build.JA(operand.LabelRef("long"))
	build.SHLQ(operand.Imm(5), size)
	build.VMOVDQU(operand.Mem{Base: data, Index: from, Scale: 1}, short.AsX())
	build.VPAND(operand.Mem{Base: shapes, Index: size, Scale: 1}, short.AsX(), short.AsX())
	build.VPOR(operand.Mem{Base: shapes, Index: size, Scale: 1, Disp: 16}, short.AsX(), short.AsX())
	build.VMOVDQU(short.AsX(), operand.Mem{Base: cells, Index: cell, Scale: 1})
	build.VPOR(short, seen, seen)
	next()

	build.Label("long")
	room := build.Load(build.Param("text").Cap(), build.GP64())
	build.SUBQ(used, room)
	build.SUBQ(operand.Imm(block), room)
	build.JL(operand.LabelRef("done"))
	build.CMPQ(size, room)
	build.JA(operand.LabelRef("done"))
	build.MOVQ(used, operand.Mem{Base: cells, Index: cell, Scale: 1})
	build.MOVQ(size, operand.Mem{Base: cells, Index: cell, Scale: 1, Disp: 8})
	var halves [2]reg.VecVirtual
	build.Label("block")
	for i := range halves {
		halves[i] = load(operand.Mem{Base: data, Index: from, Scale: 1, Disp: 32 * i})
		build.VMOVDQU(halves[i], operand.Mem{Base: text, Index: used, Scale: 1, Disp: 32 * i})
	}
	build.CMPQ(size, operand.Imm(block))
	build.JA(operand.LabelRef("more"))
	build.ADDQ(size, used)
	cover := emit.Pointer("covers")
	build.SUBQ(size, cover)
	for i, half := range halves {
		build.VPAND(operand.Mem{Base: cover, Disp: block + 32*i}, half, half)
		build.VPOR(half, seen, seen)
	}
	next()

	build.Label("more")
	for _, half := range halves {
		build.VPOR(half, seen, seen)
	}
	build.ADDQ(operand.Imm(block), from)
	build.ADDQ(operand.Imm(block), used)
	build.SUBQ(operand.Imm(block), size)
	build.JMP(operand.LabelRef("block"))

	build.Label("done")
	highBits := build.GP32()
	build.VPMOVMSKB(seen, highBits)
	emit.Return(index, used, met, highBits)
}

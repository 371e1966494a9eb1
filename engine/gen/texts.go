package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// notASCII mirrors notASCIIPortable in package column, 64 bytes at a time.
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
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef("done"))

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

// copyTexts mirrors putTextsPortable in package column. It stops at a text that lies too near the end of the data, or
// for which there is no room.
func copyTexts() {
	const block = 64
	build.TEXT("copyTextsAVX2", build.NOSPLIT, "func(cells [][16]byte, rows []int32, spans []uint64, data, text []byte, shapes *[16][32]byte, "+
		"covers *[128]byte) (done, used int, met uint64, highBits uint32)")
	build.Pragma("noescape")
	cells, rows, count, spans, data, text := emit.Base("cells"), emit.Base("rows"), emit.Length("rows"), emit.Base("spans"), emit.Base("data"), emit.Base("text")
	last, used, shapes, index, met, seen := emit.Length("data"), emit.Length("text"), build.Load(build.Param("shapes"), build.GP64()), build.GP64(), build.GP64(), build.YMM()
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
	cover := build.Load(build.Param("covers"), build.GP64())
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
	for i, result := range []reg.Register{index, used, met, highBits} {
		build.Store(result, build.ReturnIndex(i))
	}
	build.VZEROUPPER()
	build.RET()
}

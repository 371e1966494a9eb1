package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// automaton mirrors runPortable in package pattern, with one of 64 texts in each byte of a vector.
func automaton() {
	const texts, piece = 64, 16
	build.TEXT("runAVX512", 0, "func(rowOf, next *[256]uint8, texts *[64]*[64]byte, lengths, states *[64]uint8, longest int)")
	build.Pragma("noescape")
	at := func(name string) operand.Mem { return operand.Mem{Base: emit.Pointer(name)} }
	longest, from, place, columns := build.Load(build.Param("longest"), build.GP64()), at("texts"), build.GP64(), build.AllocLocal(texts*texts)
	column := build.GP64()

	// Four perfect shuffles turn 16 pieces of texts into 16 columns, in each quarter of the vectors.
	build.XORQ(place, place)
	build.LEAQ(columns, column)
	build.Label("transpose")
	pieceOf := func(text int) operand.Mem {
		start := build.GP64()
		build.MOVQ(from.Offset(8*text), start)
		return operand.Mem{Base: start, Index: place, Scale: 1}
	}
	var vectors [piece]reg.VecVirtual
	for i := range vectors {
		vectors[i] = build.ZMM()
		build.VBROADCASTI32X4(pieceOf(i), vectors[i])
		for quarter := 1; quarter < 4; quarter++ {
			build.VINSERTI32X4(operand.Imm(uint64(quarter)), pieceOf(piece*quarter+i), vectors[i], vectors[i])
		}
	}
	for range 4 {
		var shuffled [piece]reg.VecVirtual
		for i := range piece / 2 {
			shuffled[2*i], shuffled[2*i+1] = build.ZMM(), build.ZMM()
			build.VPUNPCKLBW(vectors[i+piece/2], vectors[i], shuffled[2*i])
			build.VPUNPCKHBW(vectors[i+piece/2], vectors[i], shuffled[2*i+1])
		}
		vectors = shuffled
	}
	for i, vector := range vectors {
		build.VMOVDQU64(vector, operand.Mem{Base: column, Disp: texts * i})
	}
	build.ADDQ(operand.U32(texts*piece), column)
	build.ADDQ(operand.Imm(piece), place)
	build.CMPQ(place, longest)
	build.JB(operand.LabelRef("transpose"))

	rowOf, next, lengths, states := byteTable(at("rowOf")), byteTable(at("next")), loadWide(at("lengths")), loadWide(at("states"))
	last := loadWide(at("states"))
	build.XORQ(place, place)
	build.LEAQ(columns, column)
	build.Label("step")
	index, places, unfinished := rowOf(loadWide(operand.Mem{Base: column})), build.ZMM(), build.K()
	build.VPADDB(states, index, index)
	build.VPBROADCASTB(place.As32(), places)
	build.VPCMPGTB(places, lengths, unfinished)
	build.VMOVDQU64(next(index), states)
	build.VPBLENDMB(states, last, unfinished, last) // which the next step need not wait for
	build.ADDQ(operand.Imm(texts), column)
	build.INCQ(place)
	build.CMPQ(place, longest)
	build.JB(operand.LabelRef("step"))
	build.VMOVDQU64(last, at("states"))
	emit.Return()
}

func loadWide(from operand.Mem) reg.VecVirtual {
	vector := build.ZMM()
	build.VMOVDQU64(from, vector)
	return vector
}

// byteTable loads 256 bytes, and returns what looks each byte of a vector up in them.
func byteTable(table operand.Mem) func(index reg.VecVirtual) reg.VecVirtual {
	var quarters [4]reg.VecVirtual
	for i := range quarters {
		quarters[i] = loadWide(table.Offset(64 * i))
	}
	return func(index reg.VecVirtual) reg.VecVirtual {
		low, high := build.ZMM(), build.K()
		build.VPMOVB2M(index, high)
		build.VMOVDQU64(index, low)
		build.VPERMI2B(quarters[1], quarters[0], low)
		build.VPERMI2B(quarters[3], quarters[2], index)
		build.VPBLENDMB(index, low, high, low)
		return low
	}
}

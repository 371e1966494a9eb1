package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// The operations here take vectors of either width. As in Go's assembly the operands are reversed: subtract(b, a) is
// a - b, and greater(b, a) is a > b. A comparison fills each lane with ones or zeros.

type instruction = func(...operand.Op)

// fixed adapts an instruction that has only forms of three operands.
func fixed(of func(second, first, result operand.Op)) instruction {
	return func(o ...operand.Op) { of(o[0], o[1], o[2]) }
}

func lanewise(narrow, wide instruction) func(second, first operand.Op) reg.VecVirtual {
	return func(second, first operand.Op) reg.VecVirtual {
		if operand.IsZMM(first) {
			return emit.Apply(wide, second, first)
		}
		return emit.Apply(narrow, second, first)
	}
}

func comparison(compare instruction, fill func(mask, lanes operand.Op)) func(second, first operand.Op) reg.VecVirtual {
	return lanewise(compare, func(o ...operand.Op) {
		mask := build.K()
		compare(o[0], o[1], mask)
		fill(mask, o[2])
	})
}

var (
	and, andNot        = lanewise(fixed(build.VPAND), build.VPANDD), lanewise(fixed(build.VPANDN), build.VPANDND)
	or, xor            = lanewise(fixed(build.VPOR), build.VPORD), lanewise(fixed(build.VPXOR), build.VPXORD)
	add32, subtract32  = lanewise(build.VPADDD, build.VPADDD), lanewise(build.VPSUBD, build.VPSUBD)
	equal32, greater32 = comparison(build.VPCMPEQD, build.VPMOVM2D), comparison(build.VPCMPGTD, build.VPMOVM2D)
)

// width is how many lanes of 32 bits a vector has.
type width uint64

const avx2, avx512 width = 8, 16

func (w width) String() string { return map[width]string{avx2: "AVX2", avx512: "AVX512"}[w] }

func (w width) vector() reg.VecVirtual {
	if w == avx512 {
		return build.ZMM()
	}
	return build.YMM()
}

func (w width) move(from, to operand.Op) {
	if w == avx512 {
		build.VMOVDQU32(from, to)
	} else {
		build.VMOVDQU(from, to)
	}
}

func (w width) load(from operand.Mem) reg.VecVirtual {
	vector := w.vector()
	w.move(from, vector)
	return vector
}

// broadcast fills the lanes with the low half of a register.
func (w width) broadcast(value reg.GPVirtual) reg.VecVirtual {
	vector := w.vector()
	build.VMOVD(value.As32(), vector.AsX())
	build.VPBROADCASTD(vector.AsX(), vector)
	return vector
}

var load, broadcast = avx2.load, avx2.broadcast

func (w width) halves(vector reg.VecVirtual) [2]reg.Register {
	upper := build.YMM()
	if w == avx512 {
		build.VEXTRACTI64X4(operand.Imm(1), vector, upper)
		return [2]reg.Register{vector.AsY(), upper}
	}
	build.VEXTRACTI128(operand.Imm(1), vector, upper.AsX())
	return [2]reg.Register{vector.AsX(), upper.AsX()}
}

// storeBytes narrows lanes that each hold a byte.
func (w width) storeBytes(vector reg.VecVirtual, to operand.Mem) {
	if w == avx512 {
		build.VPMOVDB(vector, to)
		return
	}
	halves := w.halves(vector)
	build.VPACKUSDW(halves[1], halves[0], halves[1])
	build.VPACKUSWB(halves[1], halves[1], halves[1])
	build.VMOVQ(halves[1], to)
}

// storeHalves keeps the low half of each word.
func (w width) storeHalves(vector reg.VecVirtual, to operand.Mem) {
	if w == avx512 {
		build.VPMOVQD(vector, to)
		return
	}
	build.VMOVDQU(emit.Apply(build.VPERMD, vector, load(lanes(0, 2, 4, 6, 1, 3, 5, 7))).AsX(), to)
}

// storeLowest keeps the lowest byte of each word.
func (w width) storeLowest(vector reg.VecVirtual, to operand.Mem) {
	if w == avx512 {
		build.VPMOVQB(vector, to)
		return
	}
	halves := emit.Apply(build.VPERMD, vector, load(lanes(0, 2, 4, 6, 1, 3, 5, 7))).AsX()
	build.VPSHUFB(words(0x0c080400), halves, halves)
	build.VMOVD(halves, to)
}

// repeat repeats 16 bytes, and insert replaces one such part.
func (w width) repeat(from operand.Mem) reg.VecVirtual {
	vector := w.vector()
	if w == avx512 {
		build.VBROADCASTI32X4(from, vector)
	} else {
		build.VBROADCASTI128(from, vector)
	}
	return vector
}

func (w width) insert(part int, from operand.Mem, vector reg.VecVirtual) {
	if w == avx512 {
		build.VINSERTI32X4(operand.Imm(uint64(part)), from, vector, vector)
	} else {
		build.VINSERTI128(operand.Imm(uint64(part)), from, vector, vector)
	}
}

// interleave joins low and high halves into two vectors of whole words, in order.
func (w width) interleave(low, high reg.VecVirtual) (joined [2]reg.VecVirtual) {
	if w == avx512 {
		for i := range joined {
			var order []uint32
			for lane := range uint32(8) {
				order = append(order, 8*uint32(i)+lane, 16+8*uint32(i)+lane)
			}
			joined[i] = w.load(lanes(order...))
			build.VPERMI2D(high, low, joined[i])
		}
		return joined
	}
	even, odd := emit.Apply(build.VPUNPCKLDQ, high, low), emit.Apply(build.VPUNPCKHDQ, high, low)
	for i, halves := range []uint64{0x20, 0x31} {
		joined[i] = build.YMM()
		build.VPERM2I128(operand.Imm(halves), odd, even, joined[i])
	}
	return joined
}

// jumpIfBoth jumps if some bit is set in both vectors.
func (w width) jumpIfBoth(a, b reg.VecVirtual, label string) {
	if w == avx512 {
		mask := build.K()
		build.VPTESTMD(a, b, mask)
		build.KORTESTW(mask, mask)
	} else {
		build.VPTEST(a, b)
	}
	build.JNZ(operand.LabelRef(label))
}

var vectorsByName = map[string]operand.Mem{}

// words returns a constant vector of either width, which the values fill by turns.
func words(values ...uint64) operand.Mem {
	name := "words"
	for _, value := range values {
		name += fmt.Sprintf("_%x", value)
	}
	if _, known := vectorsByName[name]; !known {
		vectorsByName[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		for i := range 8 {
			build.DATA(8*i, operand.U64(values[i%len(values)]))
		}
	}
	return vectorsByName[name]
}

// lanes is words for values of 32 bits.
func lanes(values ...uint32) operand.Mem {
	var pairs []uint64
	for i := 0; i < len(values); i += 2 {
		pairs = append(pairs, uint64(values[i])|uint64(values[(i+1)%len(values)])<<32)
	}
	return words(pairs...)
}

const everyByte = 0x0101010101010101

package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/bitmap/gen/emit"
)

// numbers writes the kernels of package jsonrec that read four words at a time: one mirrors integersPortable, and the
// other takes a fraction too.
func numbers() {
	const (
		everyByte = 0x0101010101010101
		tens      = 0x010a010a010a010a // weights that join digits into pairs,
		hundreds  = 0x0001006400010064 // and pairs into fours
	)
	// A small integer that is added to the bits of this float is added to its value.
	pivot := math.Float64bits(0x1.8p52)
	each := map[uint64]operand.Mem{}
	for _, value := range []uint64{0, 1, 7, 8, 64, 0x20, 0xff, '-', '.', '0', 'e', 10000, everyByte, 9 * everyByte, '0' * everyByte, tens, hundreds, pivot} {
		each[value] = build.GLOBL(fmt.Sprintf("words%x", value), build.RODATA|build.NOPTR)
		for i := range 4 {
			build.DATA(8*i, operand.U64(value))
		}
	}
	// The low halves of these floats are zero.
	powersOfTen := build.GLOBL("powersOfTen", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(4*i, operand.U32(math.Float64bits(math.Pow10(i))>>32))
	}
	is := func(value uint64, vector reg.VecVirtual) reg.VecVirtual {
		return emit.Apply(build.VPCMPEQQ, each[value], vector)
	}
	above := func(value uint64, vector reg.VecVirtual) reg.VecVirtual {
		return emit.Apply(build.VPCMPGTQ, each[value], vector)
	}

	// leadingDigits returns their mask and their count, and the byte after them.
	leadingDigits := func(word reg.VecVirtual) (leading, count, after reg.VecVirtual) {
		values := xor(each['0'*everyByte], word)
		digits := emit.Apply(build.VPCMPEQB, values, emit.Apply(build.VPMINUB, each[9*everyByte], values))
		leading = andNot(digits, emit.Apply(build.VPADDQ, each[1], digits))
		count = threeOperands(build.VPSADBW)(each[0], and(each[everyByte], leading))
		return leading, count, and(each[0xff], emit.Apply(build.VPSRLVQ, emit.Apply(build.VPSLLQ, operand.Imm(3), count), word))
	}

	kernel := func(name string, fractions bool) {
		build.TEXT(name, build.NOSPLIT, "func(words, sizes []uint64, numbers []float64)")
		build.Pragma("noescape")
		words, sizes, numbers, blocks := emit.Base("words"), emit.Base("sizes"), emit.Base("numbers"), emit.Length("words")
		build.SHRQ(operand.Imm(2), blocks)
		emit.Loop(blocks, func() {
			word := load(operand.Mem{Base: words})
			negative := is('-', and(each[0xff], word))
			word = emit.Apply(build.VPSRLVQ, and(each[8], negative), word)
			leading, count, after := leadingDigits(word)
			malformed := or(is(0, count), and(is('0', and(each[0xff], word)), above(1, count)))
			marks := negative // minus one for each character that is no digit
			var places reg.VecVirtual
			if fractions {
				point, whole := is('.', after), count
				word = or(and(leading, word), andNot(emit.Apply(build.VPSRLVQ, and(each[8], point), word), leading))
				_, count, after = leadingDigits(word)
				places, marks = emit.Apply(build.VPSUBQ, whole, count), emit.Apply(build.VPADDQ, point, marks)
				malformed = or(malformed, and(point, is(0, places)))
			}
			size := emit.Apply(build.VPSUBQ, marks, count)
			goesOn := or(above(7, size), or(is('.', after), is('e', or(each[0x20], after))))
			build.VMOVDQU(andNot(size, or(goesOn, malformed)), operand.Mem{Base: sizes})

			spare := emit.Apply(build.VPSUBQ, emit.Apply(build.VPSLLQ, operand.Imm(3), count), load(each[64]))
			aligned := emit.Apply(build.VPSLLVQ, spare, xor(each['0'*everyByte], word))
			fours := emit.Apply(build.VPMADDWD, each[hundreds], emit.Apply(build.VPMADDUBSW, each[tens], aligned))
			number := emit.Apply(build.VPADDQ, emit.Apply(build.VPMULUDQ, each[10000], fours), emit.Apply(build.VPSRLQ, operand.Imm(32), fours))
			number = emit.Apply(build.VPSUBQ, negative, xor(negative, number))
			number = emit.Apply(build.VSUBPD, each[pivot], emit.Apply(build.VPADDQ, each[pivot], number))
			if fractions {
				number = emit.Apply(build.VDIVPD, emit.Apply(build.VPSLLQ, operand.Imm(32), emit.Apply(build.VPERMD, powersOfTen, places)), number)
			}
			build.VMOVUPD(number, operand.Mem{Base: numbers})
			for _, array := range []reg.Register{words, sizes, numbers} {
				build.ADDQ(operand.Imm(32), array)
			}
		})
	}
	kernel("integersAVX2", false)
	kernel("decimalsAVX2", true)
}

package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// These kernels mirror their twins in package column, four numbers at a time.

func everyWord(word uint64) reg.VecVirtual {
	scalar := build.GP64()
	build.MOVQ(operand.U64(word), scalar)
	return everyRegister(scalar)
}

func everyRegister(scalar reg.Register) reg.VecVirtual {
	vector := build.YMM()
	build.VMOVQ(scalar, vector.AsX())
	build.VPBROADCASTQ(vector.AsX(), vector)
	return vector
}

// returnSigns returns a word with the top bits of 64 lanes, given each vector by its place in bytes.
func returnSigns(vector func(at int) reg.VecVirtual) {
	word, four := build.GP64(), build.GP64()
	build.XORQ(word, word)
	for i := range 16 {
		build.VMOVMSKPD(vector(32*i), four.As32())
		build.SHLQ(operand.Imm(uint64(4*i)), four)
		build.ORQ(four, word)
	}
	emit.Return(word)
}

// conversion turns bits into the numbers that replace the old ones.
type conversion func(bits reg.VecVirtual, old operand.Mem) reg.VecVirtual

// convert emits a loop of conversions. It returns whether all the numbers' sizes are below the limit.
func convert(name string, prepare func() conversion) {
	build.TEXT(name, build.NOSPLIT, "func(out []float64, bits []uint64, factor, limit float64) bool")
	build.Pragma("noescape")
	out, bits, count, index := emit.Base("out"), emit.Base("bits"), emit.Length("bits"), build.GP64()
	number, limit, unsigned, within := prepare(), everyLane("limit"), everyWord(1<<63-1), everyWord(1<<64-1)
	build.XORQ(index, index)
	build.Label("loop")
	numbers := number(load(operand.Mem{Base: bits, Index: index, Scale: 8}), operand.Mem{Base: out, Index: index, Scale: 8})
	build.VMOVUPD(numbers, operand.Mem{Base: out, Index: index, Scale: 8})
	build.VANDPD(unsigned, numbers, numbers)
	build.VCMPPD(operand.Imm(greaterOrdered), numbers, limit, numbers)
	build.VANDPD(numbers, within, within)
	build.ADDQ(operand.Imm(4), index)
	build.CMPQ(index, count)
	build.JB(operand.LabelRef("loop"))
	lanes, all := build.GP32(), build.GP8()
	build.VMOVMSKPD(within, lanes)
	build.CMPL(lanes, operand.Imm(15))
	build.SETEQ(all)
	emit.Return(all)
}

func doubles() {
	convert("doublesAVX2", func() conversion {
		zero := everyWord(0)
		return func(bits reg.VecVirtual, _ operand.Mem) reg.VecVirtual { return emit.Apply(build.VADDPD, zero, bits) }
	})
}

// integers puts each half of a word into the mantissa of a float, whose exponent is then subtracted again.
func integers() {
	const low, high, both = 0x4330000000000000, 0x4530000080000000, 0x4530000080100000 // 2⁵², 2⁸⁴ + 2⁶³, and their sum
	convert("integersAVX2", func() conversion {
		factor, low, high, both := everyLane("factor"), everyWord(low), everyWord(high), everyWord(both)
		return func(bits reg.VecVirtual, _ operand.Mem) reg.VecVirtual {
			upper := emit.Apply(build.VPSRLQ, operand.Imm(32), bits)
			build.VPXOR(high, upper, upper)
			build.VPBLENDD(operand.Imm(0xaa), low, bits, bits)
			return emit.Apply(build.VMULPD, factor, emit.Apply(build.VADDPD, bits, emit.Apply(build.VSUBPD, both, upper)))
		}
	})
}

func products() {
	convert("productsAVX2", func() conversion {
		return func(bits reg.VecVirtual, old operand.Mem) reg.VecVirtual { return emit.Apply(build.VMULPD, old, bits) }
	})
}

// scaled has a kernel of its own for a scale of one, since dividing takes most of the time.
func scaled(name string, divides bool) func() {
	const equalOrdered, toEven = 0, 8
	return func() {
		build.TEXT(name, build.NOSPLIT, "func(numbers *[64]float64, scale, limit float64, out *[64]float64) uint64")
		build.Pragma("noescape")
		numbers, out, scale, limit, unsigned := emit.Pointer("numbers"), emit.Pointer("out"), everyLane("scale"), everyLane("limit"), everyWord(1<<63-1)
		returnSigns(func(at int) reg.VecVirtual {
			given := load(operand.Mem{Base: numbers, Disp: at})
			whole := emit.Apply(build.VMULPD, scale, given)
			build.VROUNDPD(operand.Imm(toEven), whole, whole)
			build.VMOVUPD(whole, operand.Mem{Base: out, Disp: at})
			back := whole
			if divides {
				back = emit.Apply(build.VDIVPD, scale, whole)
			}
			build.VCMPPD(operand.Imm(equalOrdered), back, given, given)
			build.VCMPPD(operand.Imm(greaterOrdered), emit.Apply(build.VANDPD, unsigned, whole), limit, whole)
			return emit.Apply(build.VANDPD, whole, given)
		})
	}
}

func exceeding() {
	build.TEXT("exceedingAVX2", build.NOSPLIT, "func(left, right *[64]float64) uint64")
	build.Pragma("noescape")
	left, right := emit.Pointer("left"), emit.Pointer("right")
	returnSigns(func(at int) reg.VecVirtual {
		numbers := load(operand.Mem{Base: left, Disp: at})
		build.VCMPPD(operand.Imm(greaterOrdered), operand.Mem{Base: right, Disp: at}, numbers, numbers)
		return numbers
	})
}

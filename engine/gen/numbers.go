package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// These kernels mirror their twins in package column, four numbers at a time.

func everyWord(word uint64) reg.VecVirtual {
	scalar, vector := build.GP64(), build.YMM()
	build.MOVQ(operand.U64(word), scalar)
	build.VMOVQ(scalar, vector.AsX())
	build.VPBROADCASTQ(vector.AsX(), vector)
	return vector
}

// convert emits a loop that turns bits into numbers. It returns whether all their sizes are below the limit.
func convert(name string, prepare func() func(bits reg.VecVirtual) reg.VecVirtual) {
	build.TEXT(name, build.NOSPLIT, "func(out []float64, bits []uint64, factor, limit float64) bool")
	build.Pragma("noescape")
	out, bits, count, index := emit.Base("out"), emit.Base("bits"), emit.Length("bits"), build.GP64()
	number, limit, unsigned, within := prepare(), everyLane("limit"), everyWord(1<<63-1), everyWord(1<<64-1)
	build.XORQ(index, index)
	build.Label("loop")
	numbers := number(load(operand.Mem{Base: bits, Index: index, Scale: 8}))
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
	build.Store(all, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

func doubles() {
	convert("doublesAVX2", func() func(reg.VecVirtual) reg.VecVirtual {
		zero := everyWord(0)
		return func(bits reg.VecVirtual) reg.VecVirtual { return emit.Apply(build.VADDPD, zero, bits) }
	})
}

// integers puts each half of a word into the mantissa of a float, whose exponent is then subtracted again.
func integers() {
	const low, high, both = 0x4330000000000000, 0x4530000080000000, 0x4530000080100000 // 2⁵², 2⁸⁴ + 2⁶³, and their sum
	convert("integersAVX2", func() func(reg.VecVirtual) reg.VecVirtual {
		factor, low, high, both := everyLane("factor"), everyWord(low), everyWord(high), everyWord(both)
		return func(bits reg.VecVirtual) reg.VecVirtual {
			upper := emit.Apply(build.VPSRLQ, operand.Imm(32), bits)
			build.VPXOR(high, upper, upper)
			build.VPBLENDD(operand.Imm(0xaa), low, bits, bits)
			return emit.Apply(build.VMULPD, factor, emit.Apply(build.VADDPD, bits, emit.Apply(build.VSUBPD, both, upper)))
		}
	})
}

func scaled() {
	const equalOrdered, toEven = 0, 8
	build.TEXT("scaledAVX2", build.NOSPLIT, "func(numbers *[64]float64, scale, limit float64, out *[64]float64) uint64")
	build.Pragma("noescape")
	numbers, out := build.Load(build.Param("numbers"), build.GP64()), build.Load(build.Param("out"), build.GP64())
	scale, limit, unsigned, exact, four := everyLane("scale"), everyLane("limit"), everyWord(1<<63-1), build.GP64(), build.GP64()
	build.XORQ(exact, exact)
	for i := range 16 {
		given := load(operand.Mem{Base: numbers, Disp: 32 * i})
		whole := emit.Apply(build.VMULPD, scale, given)
		build.VROUNDPD(operand.Imm(toEven), whole, whole)
		build.VMOVUPD(whole, operand.Mem{Base: out, Disp: 32 * i})
		build.VCMPPD(operand.Imm(equalOrdered), emit.Apply(build.VDIVPD, scale, whole), given, given)
		build.VCMPPD(operand.Imm(greaterOrdered), emit.Apply(build.VANDPD, unsigned, whole), limit, whole)
		build.VMOVMSKPD(emit.Apply(build.VANDPD, whole, given), four.As32())
		build.ORQ(four, exact)
		build.RORQ(operand.Imm(4), exact)
	}
	build.Store(exact, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

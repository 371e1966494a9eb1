package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// everyLane loads a float parameter into each lane of a vector.
func everyLane(parameter string) reg.VecVirtual {
	vector := build.YMM()
	build.VBROADCASTSD(build.Load(build.Param(parameter), build.XMM()), vector)
	return vector
}

// signs takes sixteen rows at a time, whose sums and sizes stay in registers while it goes through the terms.
func signs() {
	const termBytes, coefficientAt, vectors = 32, 24, 4
	build.TEXT("signsAVX2", build.NOSPLIT,
		"func(constant, tolerance, least float64, terms []struct{ numbers []float64; coefficient float64 }, positive, sure []uint64)")
	build.Pragma("noescape")
	constant, tolerance, least := everyLane("constant"), everyLane("tolerance"), everyLane("least")
	unsigned, zero := build.YMM(), build.YMM()
	build.VXORPD(zero, zero, zero)
	build.VPCMPEQD(zero, zero, unsigned)
	build.VPSRLQ(operand.Imm(1), unsigned, unsigned)
	terms, count, positive, sure, steps, row := emit.Base("terms"), emit.Length("terms"), emit.Base("positive"), emit.Base("sure"), emit.Length("positive"), build.GP64()
	build.SHLQ(operand.Imm(2), steps)
	build.XORQ(row, row)
	emit.Loop(steps, func() {
		var sums, sizes [vectors]reg.VecVirtual
		for i := range vectors {
			sums[i], sizes[i] = build.YMM(), build.YMM()
			build.VMOVAPD(constant, sums[i])
			build.VANDPD(unsigned, constant, sizes[i])
		}
		term, left, numbers, coefficient, value := build.GP64(), build.GP64(), build.GP64(), build.YMM(), build.YMM()
		build.MOVQ(terms, term)
		build.MOVQ(count, left)
		build.Label("term")
		build.MOVQ(operand.Mem{Base: term}, numbers)
		build.VBROADCASTSD(operand.Mem{Base: term, Disp: coefficientAt}, coefficient)
		for i := range vectors {
			build.VMULPD(operand.Mem{Base: numbers, Index: row, Scale: 8, Disp: 32 * i}, coefficient, value)
			build.VADDPD(value, sums[i], sums[i])
			build.VANDPD(unsigned, value, value)
			build.VADDPD(value, sizes[i], sizes[i])
		}
		build.ADDQ(operand.Imm(termBytes), term)
		build.DECQ(left)
		build.JNZ(operand.LabelRef("term"))

		store := func(to reg.Register, test func(i int)) {
			all, four := build.GP32(), build.GP32()
			build.XORL(all, all)
			for i := range vectors {
				test(i)
				build.VMOVMSKPD(value, four)
				build.SHLL(operand.Imm(uint64(4*i)), four)
				build.ORL(four, all)
			}
			build.MOVW(all.As16(), operand.Mem{Base: to})
			build.ADDQ(operand.Imm(2), to)
		}
		store(positive, func(i int) { build.VCMPPD(operand.Imm(greaterOrdered), zero, sums[i], value) })
		store(sure, func(i int) {
			build.VMULPD(tolerance, sizes[i], sizes[i])
			build.VADDPD(least, sizes[i], sizes[i])
			build.VANDPD(unsigned, sums[i], value)
			build.VCMPPD(operand.Imm(greaterOrdered), sizes[i], value, value)
		})
		build.ADDQ(operand.Imm(4*vectors), row)
	})
}

// Command gen writes the vector kernels of package bitmap. It is a module of its own, so that users never fetch avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	run()
	multiplyAdd()
	compare()
	countAVX2()
	countAVX512()
	build.Generate()
}

// loop emits a body that runs count times, and then the function's return.
func loop(count reg.Register, body func()) {
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef("done"))
	build.Label("loop")
	body()
	build.DECQ(count)
	build.JNZ(operand.LabelRef("loop"))
	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

func base(slice string) reg.Register { return build.Load(build.Param(slice).Base(), build.GP64()) }

func length(slice string) reg.Register { return build.Load(build.Param(slice).Len(), build.GP64()) }

// interpret emits a loop over a program whose instructions are 32-bit offsets, in words, of 64-byte values. The body
// is given each half of those values in turn.
func interpret(program, values string, operands int, body func(half []operand.Mem)) {
	build.Pragma("noescape")
	instruction, memory := base(program), base(values)
	loop(length(program), func() {
		places := make([]operand.Mem, operands)
		for i := range places {
			offset := build.GP64()
			build.MOVL(operand.Mem{Base: instruction, Disp: 4 * i}, offset.As32())
			places[i] = operand.Mem{Base: memory, Index: offset, Scale: 8}
		}
		body(places)
		for i := range places {
			places[i].Disp = 32
		}
		body(places)
		build.ADDQ(operand.Imm(uint64(4*operands)), instruction)
	})
}

func run() {
	build.TEXT("runAVX2", build.NOSPLIT, "func(gates []struct{ to, a, b, c, d uint32 }, blocks [][8]uint64)")
	interpret("gates", "blocks", 5, func(half []operand.Mem) {
		left, right := build.YMM(), build.YMM()
		build.VMOVDQU(half[1], left)
		build.VMOVDQU(half[3], right)
		build.VPAND(half[2], left, left)
		build.VPAND(half[4], right, right)
		build.VPOR(left, right, left)
		build.VMOVDQU(left, half[0])
	})
}

func multiplyAdd() {
	build.TEXT("multiplyAddAVX2", build.NOSPLIT, "func(steps []struct{ to, a, b, c uint32 }, values [][8]float64)")
	interpret("steps", "values", 4, func(half []operand.Mem) {
		sum := build.YMM()
		build.VMOVUPD(half[1], sum)
		build.VMULPD(half[2], sum, sum)
		build.VADDPD(half[3], sum, sum)
		build.VMOVUPD(sum, half[0])
	})
}

func compare() {
	const equalOrdered, lessOrdered = 0x00, 0x11
	build.TEXT("compareAVX2", build.NOSPLIT, "func(numbers []float64, constant float64, less, equal []uint64)")
	build.Pragma("noescape")
	numbers, less, equal := base("numbers"), base("less"), base("equal")
	constant := build.YMM()
	build.VBROADCASTSD(build.Load(build.Param("constant"), build.XMM()), constant)
	bytes := length("less")
	build.SHLQ(operand.Imm(3), bytes)
	loop(bytes, func() {
		low, high := build.YMM(), build.YMM()
		build.VMOVUPD(operand.Mem{Base: numbers}, low)
		build.VMOVUPD(operand.Mem{Base: numbers, Disp: 32}, high)
		store := func(predicate uint64, to reg.Register) {
			first, second := build.YMM(), build.YMM()
			build.VCMPPD(operand.Imm(predicate), constant, low, first)
			build.VCMPPD(operand.Imm(predicate), constant, high, second)
			bits, more := build.GP32(), build.GP32()
			build.VMOVMSKPD(first, bits)
			build.VMOVMSKPD(second, more)
			build.SHLL(operand.Imm(4), more)
			build.ORL(more, bits)
			build.MOVB(bits.As8(), operand.Mem{Base: to})
			build.INCQ(to)
		}
		store(lessOrdered, less)
		store(equalOrdered, equal)
		build.ADDQ(operand.Imm(64), numbers)
	})
}

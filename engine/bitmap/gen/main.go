// Command gen writes the vector kernels of package bitmap. It is a module of its own, so that users never fetch avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	run()
	compare()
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

func run() {
	build.TEXT("runAVX2", build.NOSPLIT, "func(gates []struct{ to, a, b, c, d uint32 }, blocks [][8]uint64)")
	build.Pragma("noescape")
	gate, blocks := base("gates"), base("blocks")
	loop(length("gates"), func() {
		var places [5]operand.Mem
		for i := range places {
			offset := build.GP64()
			build.MOVL(operand.Mem{Base: gate, Disp: 4 * i}, offset.As32())
			places[i] = operand.Mem{Base: blocks, Index: offset, Scale: 8}
		}
		for half := 0; half < 64; half += 32 {
			left, right := build.YMM(), build.YMM()
			build.VMOVDQU(places[1].Offset(half), left)
			build.VMOVDQU(places[3].Offset(half), right)
			build.VPAND(places[2].Offset(half), left, left)
			build.VPAND(places[4].Offset(half), right, right)
			build.VPOR(left, right, left)
			build.VMOVDQU(left, places[0].Offset(half))
		}
		build.ADDQ(operand.Imm(uint64(4*len(places))), gate)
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

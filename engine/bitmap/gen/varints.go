package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// broadcast puts a 32-bit value in every lane of a vector on the stack, since there are more constants than registers.
func broadcast(value reg.Register) operand.Mem {
	vector, home := build.YMM(), build.AllocLocal(32)
	build.VMOVD(value, vector.AsX())
	build.VPBROADCASTD(vector.AsX(), vector)
	build.VMOVDQU(vector, home)
	return home
}

// lanes returns a read-only vector of one 32-bit constant.
func lanes(value uint32) operand.Mem {
	home := build.GLOBL(fmt.Sprintf("lanes%x", value), build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(4*i, operand.U32(value))
	}
	return home
}

// apply emits an instruction of two operands, in Go's order, and returns its result.
func apply(instruction func(...operand.Op), second, first operand.Op) reg.VecVirtual {
	result := build.YMM()
	instruction(second, first, result)
	return result
}

// everyBit copies one bit of each lane to the whole lane.
func everyBit(vector reg.VecVirtual, bit uint64) reg.VecVirtual {
	return apply(build.VPSRAD, operand.Imm(31), apply(build.VPSLLD, operand.Imm(31-bit), vector))
}

// varints mirrors varintsPortable in package avro, for eight records at a time.
func varints() {
	and := func(a, b operand.Op) reg.VecVirtual {
		return apply(func(o ...operand.Op) { build.VPAND(o[0], o[1], o[2]) }, a, b)
	}
	or := func(a, b operand.Op) reg.VecVirtual {
		return apply(func(o ...operand.Op) { build.VPOR(o[0], o[1], o[2]) }, a, b)
	}
	xor := func(a, b operand.Op) reg.VecVirtual {
		return apply(func(o ...operand.Op) { build.VPXOR(o[0], o[1], o[2]) }, a, b)
	}
	same := func(a, b operand.Op) reg.VecVirtual { return apply(build.VPCMPEQD, a, b) }
	down := func(by uint64, a operand.Op) reg.VecVirtual { return apply(build.VPSRLD, operand.Imm(by), a) }
	two, firstBits, secondBits, thirdBits := lanes(2), lanes(0x7f), lanes(0x3f80), lanes(0x1fc000)

	build.TEXT("varintsAVX2", build.NOSPLIT, "func(form *struct{ last, start, tag, tagMask, sized, observed, null uint32 }, "+
		"data []byte, at []uint32, values []int32, numbers []float64, states []uint8)")
	build.Pragma("noescape")
	form := build.Dereference(build.Param("form"))
	constant := func(name string) operand.Mem { return broadcast(build.Load(form.Field(name), build.GP32())) }
	last, tag, tagMask, sized := constant("last"), constant("tag"), constant("tagMask"), constant("sized")
	observedState, nullState := constant("observed"), constant("null")
	start, shortest := build.Load(form.Field("start"), build.GP32()), build.GP32()
	build.MOVL(start, shortest)
	build.INCL(shortest)
	build.SHLL(operand.Imm(3), start)
	shift, least, zero := broadcast(start), broadcast(shortest), build.YMM()
	build.VPXOR(zero, zero, zero)

	data, at, values, numbers, states, blocks := base("data"), base("at"), base("values"), base("numbers"), base("states"), length("at")
	build.SHRQ(operand.Imm(3), blocks)
	loop(blocks, func() {
		place, word, all := build.YMM(), build.YMM(), build.YMM()
		build.VMOVDQU(operand.Mem{Base: at}, place)
		safe := apply(build.VPMINUD, last, place)
		build.VPXOR(word, word, word)
		build.VPCMPEQD(zero, zero, all)
		build.VPGATHERDD(all, operand.Mem{Base: data, Index: safe, Scale: 1}, word)
		inside, branch := same(safe, place), xor(tag, and(tagMask, word))
		build.VPSRLVD(shift, word, word)
		second := everyBit(word, 7)
		third := and(second, everyBit(word, 15))
		zigzag := or(or(and(firstBits, word), and(second, and(secondBits, down(1, word)))), and(third, and(thirdBits, down(2, word))))
		sign := everyBit(zigzag, 0)
		unusual := or(branch, or(and(third, everyBit(word, 23)), and(sized, sign)))
		observed, null := and(inside, same(zero, unusual)), and(inside, same(two, branch))
		value := and(observed, xor(sign, down(1, zigzag)))

		size := apply(build.VPSUBD, third, apply(build.VPSUBD, second, apply(build.VPADDD, least, and(sized, value))))
		build.VMOVDQU(apply(build.VPSUBD, null, apply(build.VPADDD, and(observed, size), place)), operand.Mem{Base: at})
		build.VMOVDQU(value, operand.Mem{Base: values})
		half, number := build.XMM(), build.YMM()
		build.VEXTRACTI128(operand.Imm(1), value, half)
		for i, four := range []reg.Register{value.AsX(), half} {
			build.VCVTDQ2PD(four, number)
			build.VMOVUPD(number, operand.Mem{Base: numbers, Disp: 32 * i})
		}
		state := or(and(observedState, observed), and(nullState, null))
		build.VEXTRACTI128(operand.Imm(1), state, half)
		build.VPACKUSDW(half, state.AsX(), half)
		build.VPACKUSWB(half, half, half)
		build.VMOVQ(half, operand.Mem{Base: states})
		for _, array := range []struct {
			pointer reg.Register
			bytes   uint64
		}{{at, 32}, {values, 32}, {numbers, 64}, {states, 8}} {
			build.ADDQ(operand.Imm(array.bytes), array.pointer)
		}
	})
}

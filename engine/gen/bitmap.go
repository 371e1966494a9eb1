package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// interpret emits a loop over a program whose instructions are 32-bit offsets, in words, of 64-byte values. The body
// is given each half of those values in turn.
func interpret(program, values string, operands int, body func(half []operand.Mem)) {
	build.Pragma("noescape")
	instruction, memory := emit.Base(program), emit.Base(values)
	emit.Loop(emit.Length(program), func() {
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

const greaterOrdered = 0x1e

func below() {
	build.TEXT("belowAVX2", build.NOSPLIT, "func(numbers []float64, constant float64, out []uint64)")
	build.Pragma("noescape")
	numbers, out, constant, halves := emit.Base("numbers"), emit.Base("out"), everyLane("constant"), emit.Length("out")
	build.SHLQ(operand.Imm(1), halves)
	emit.Loop(halves, func() {
		var masks []reg.VecVirtual
		for i := range 8 {
			masks = append(masks, build.YMM())
			build.VCMPPD(operand.Imm(greaterOrdered), operand.Mem{Base: numbers, Disp: 32 * i}, constant, masks[i])
		}
		storeBits(masks, out)
		build.ADDQ(operand.U32(256), numbers)
	})
}

func match() {
	build.TEXT("matchAVX2", build.NOSPLIT, "func(keys [][16]byte, key *[16]byte, out []uint64)")
	build.Pragma("noescape")
	keys, out, key, ones, halves := emit.Base("keys"), emit.Base("out"), build.YMM(), build.YMM(), emit.Length("out")
	build.VBROADCASTI128(operand.Mem{Base: build.Load(build.Param("key"), build.GP64())}, key)
	build.VPCMPEQD(key, key, ones)
	build.SHLQ(operand.Imm(1), halves)
	emit.Loop(halves, func() {
		var masks []reg.VecVirtual
		for i := range 8 {
			pair := func(at int) reg.VecVirtual { return emit.Apply(build.VPCMPEQQ, operand.Mem{Base: keys, Disp: at}, key) }
			// Packing leaves 64 bits for each key, with the second and third keys swapped.
			const swapMiddle = 0b11_01_10_00
			masks = append(masks, emit.Apply(build.VPERMQ, operand.Imm(swapMiddle), emit.Apply(build.VPCMPEQQ, ones, emit.Apply(build.VPACKSSDW, pair(64*i+32), pair(64*i)))))
		}
		storeBits(masks, out)
		build.ADDQ(operand.U32(512), keys)
	})
}

// storeBits writes a bit for each of 32 masks, and moves on.
func storeBits(masks []reg.VecVirtual, out reg.Register) {
	bits := build.GP32()
	build.VPMOVMSKB(narrow(masks), bits)
	build.MOVL(bits, operand.Mem{Base: out})
	build.ADDQ(operand.Imm(4), out)
}

// narrow turns eight vectors of four 64-bit masks into one of 32 byte masks, in order.
func narrow(masks []reg.VecVirtual) reg.VecVirtual {
	for _, step := range []int{1, 2} {
		for i := 0; i < len(masks); i += 2 * step {
			build.VPACKSSDW(masks[i+step], masks[i], masks[i])
		}
	}
	packed, swapped, low := masks[0], masks[1], masks[2]
	build.VPACKSSWB(masks[4], packed, packed)
	// Packing works within each half of a vector, which leaves the first two masks of every four in the low half.
	build.VPERM2I128(operand.Imm(1), packed, packed, swapped)
	build.VPUNPCKLWD(swapped, packed, low)
	build.VPUNPCKHWD(packed, swapped, packed)
	build.VPBLENDD(operand.Imm(0xf0), packed, low, packed)
	return packed
}

func plane() {
	build.TEXT("planeAVX2", build.NOSPLIT, "func(bytes []uint8, bit uint64, out []uint64)")
	build.Pragma("noescape")
	bytes, out, toTop, shift := emit.Base("bytes"), emit.Base("out"), build.GP64(), build.XMM()
	build.MOVQ(operand.U32(7), toTop)
	build.SUBQ(build.Load(build.Param("bit"), build.GP64()), toTop)
	build.VMOVQ(toTop, shift)
	emit.Loop(emit.Length("out"), func() {
		for half := range 2 {
			vector, bits := build.YMM(), build.GP32()
			build.VMOVDQU(operand.Mem{Base: bytes, Disp: 32 * half}, vector)
			build.VPSLLW(shift, vector, vector)
			build.VPMOVMSKB(vector, bits)
			build.MOVL(bits, operand.Mem{Base: out, Disp: 4 * half})
		}
		build.ADDQ(operand.Imm(64), bytes)
		build.ADDQ(operand.Imm(8), out)
	})
}

func meet() {
	build.TEXT("meetAVX2", build.NOSPLIT, "func(blocks [][64]byte, byLow, byHigh *[16]byte, found *[32]byte)")
	build.Pragma("noescape")
	at := func(name string) operand.Mem { return operand.Mem{Base: build.Load(build.Param(name), build.GP64())} }
	blocks, out := emit.Base("blocks"), at("found")
	byLow, byHigh, lowHalf, found := build.YMM(), build.YMM(), build.YMM(), build.YMM()
	build.VBROADCASTI128(at("byLow"), byLow)
	build.VBROADCASTI128(at("byHigh"), byHigh)
	build.VPCMPEQB(byLow, byLow, lowHalf)
	build.VPSRLW(operand.Imm(12), lowHalf, lowHalf)
	build.VPACKUSWB(lowHalf, lowHalf, lowHalf)
	build.VMOVDQU(out, found)
	emit.Loop(emit.Length("blocks"), func() {
		either, highBits := load(operand.Mem{Base: blocks}), build.GP32()
		build.VPOR(operand.Mem{Base: blocks, Disp: 32}, either, either)
		build.VPMOVMSKB(either, highBits)
		build.TESTL(highBits, highBits)
		build.JZ(operand.LabelRef("next"))
		for half := range 2 {
			low, high := build.YMM(), build.YMM()
			build.VMOVDQU(operand.Mem{Base: blocks, Disp: 32 * half}, low)
			build.VPSRLW(operand.Imm(4), low, high)
			build.VPAND(lowHalf, low, low)
			build.VPAND(lowHalf, high, high)
			build.VPAND(emit.Apply(build.VPSHUFB, low, byLow), emit.Apply(build.VPSHUFB, high, byHigh), low)
			build.VPOR(low, found, found)
		}
		build.VMOVDQU(found, out)
		build.Label("next")
		build.ADDQ(operand.Imm(64), blocks)
	})
}

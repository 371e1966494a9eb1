package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// fieldKernel mirrors readPortable in package binrec, for four cursors at a time, after narrowKernel has taken what it
// can. It runs on to a multiple of eight.
type fieldKernel struct {
	data, last, at, end, states, bits, count, index reg.Register
	split                                           reg.VecVirtual
	form                                            map[string]operand.Mem // each field, in every lane
	constants                                       map[uint64]operand.Mem
}

// The states of package column.
const nullState, observedState = 1, 7

func fields() {
	k := &fieldKernel{form: map[string]operand.Mem{}, constants: map[uint64]operand.Mem{}}
	const bytes = 0x0101010101010101
	for _, value := range []uint64{0, bytes, 0x7f * bytes, 0x80 * bytes, 0xff * bytes, 0x8001800180018001, 0x4000000140000001,
		0x0fffffff, 0x0fffffff << 28, nullState << 32, observedState << 32, 64, 0x0c080400} {
		k.constants[value] = build.GLOBL(fmt.Sprintf("words%x", value), build.RODATA|build.NOPTR)
		for i := range 4 {
			build.DATA(8*i, operand.U64(value))
		}
	}
	declareNarrowConstants()
	halves := build.GLOBL("halves", build.RODATA|build.NOPTR) // puts the low halves of the lanes first
	for i, from := range []uint32{0, 2, 4, 6, 1, 3, 5, 7} {
		build.DATA(4*i, operand.U32(from))
	}
	build.TEXT("fieldsAVX2", 0, "func(form *struct{ Encoding, Width, Tag, TagSize, Null, NullMask, NullSize, Zigzag, Least, Most int64 }, "+
		"data []byte, at []uint32, end *[256]uint32, states *[256]uint8, bits *[256]uint64, split *[16]byte)")
	build.Pragma("noescape")
	pointer := func(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
	form := build.Dereference(build.Param("form"))
	for _, name := range []string{"Width", "Tag", "TagSize", "Null", "NullMask", "NullSize", "Zigzag", "Least", "Most"} {
		lanes := build.YMM()
		build.VMOVQ(build.Load(form.Field(name), build.GP64()), lanes.AsX())
		build.VPBROADCASTQ(lanes.AsX(), lanes)
		k.form[name] = build.AllocLocal(32)
		build.VMOVDQU(lanes, k.form[name])
	}
	encoding := build.Load(form.Field("Encoding"), build.GP64())
	k.data, k.last, k.at, k.count, k.index = emit.Base("data"), emit.Length("data"), emit.Base("at"), emit.Length("at"), build.GP64()
	k.end, k.states, k.bits, k.split = pointer("end"), pointer("states"), pointer("bits"), build.YMM()
	build.VBROADCASTI128(operand.Mem{Base: pointer("split")}, k.split)
	build.SUBQ(operand.Imm(16), k.last)
	build.XORQ(k.index, k.index)
	narrow := k.narrowed(form)
	build.CMPQ(encoding, operand.Imm(1))
	build.JE(operand.LabelRef("sized"))
	build.JG(operand.LabelRef("fixed"))
	for _, encoding := range []string{"varint", "sized", "fixed"} {
		build.Label(encoding)
		wide := "wide" + encoding
		build.CMPQ(build.Load(form.Field("TagSize"), build.GP64()), operand.Imm(2))
		build.JA(operand.LabelRef(wide))
		narrow.loop(encoding, wide)
		build.Label(wide)
		k.loop(wide+"loop", 4, func() { k.readFour(encoding, load(halves)) })
	}
}

// loop goes on from the cursor at hand, so many at a time, and returns.
func (k *fieldKernel) loop(label string, cursors uint64, body func()) {
	build.Label(label)
	body()
	build.ADDQ(operand.Imm(cursors), k.index)
	build.CMPQ(k.index, k.count)
	build.JB(operand.LabelRef(label))
	build.VZEROUPPER()
	build.RET()
}

func lanewise(instruction func(...operand.Op)) func(second, first operand.Op) reg.VecVirtual {
	return func(second, first operand.Op) reg.VecVirtual { return emit.Apply(instruction, second, first) }
}

// As in Go's assembly the operands are reversed: subtract(b, a) is a - b, and greater(b, a) is a > b.
var add, subtract, equal, greater = lanewise(build.VPADDQ), lanewise(build.VPSUBQ), lanewise(build.VPCMPEQQ), lanewise(build.VPCMPGTQ)

func (k *fieldKernel) of(array reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: array, Index: k.index, Scale: size}
}

func widen(from operand.Mem) reg.VecVirtual {
	lanes := build.YMM()
	build.VPMOVZXDQ(from, lanes)
	return lanes
}

// gather returns each cursor's tag, and the word behind that.
func (k *fieldKernel) gather() (tags, words reg.VecVirtual) {
	window := func(i int) operand.Mem {
		at := build.GP64()
		build.MOVL(k.of(k.at, 4).Offset(4*i), at.As32())
		build.CMPQ(at, k.last)
		build.CMOVQHI(k.last, at)
		return operand.Mem{Base: k.data, Index: at, Scale: 1}
	}
	var pairs [2]reg.VecVirtual
	for i := range pairs {
		pairs[i] = build.YMM()
		build.VMOVDQU(window(i), pairs[i].AsX())
		build.VINSERTI128(operand.Imm(1), window(i+2), pairs[i], pairs[i])
		build.VPSHUFB(k.split, pairs[i], pairs[i])
	}
	return emit.Apply(build.VPUNPCKHQDQ, pairs[1], pairs[0]), emit.Apply(build.VPUNPCKLQDQ, pairs[1], pairs[0])
}

func (k *fieldKernel) varints(words reg.VecVirtual) (value, size, endless reg.VecVirtual) {
	const bytes = 0x0101010101010101
	stops := andNot(k.constants[0x80*bytes], words)
	kept := xor(stops, add(k.constants[0xff*bytes], stops))
	size = threeOperands(build.VPSADBW)(k.constants[0], and(k.constants[bytes], kept))
	pairs := emit.Apply(build.VPMADDUBSW, and(kept, and(k.constants[0x7f*bytes], words)), load(k.constants[0x8001800180018001]))
	fours := emit.Apply(build.VPMADDWD, k.constants[0x4000000140000001], pairs)
	value = or(and(k.constants[0x0fffffff], fours), and(k.constants[0x0fffffff<<28], emit.Apply(build.VPSRLQ, operand.Imm(4), fours)))
	negative := subtract(and(k.form["Zigzag"], value), load(k.constants[0]))
	return xor(negative, emit.Apply(build.VPSRLVQ, k.form["Zigzag"], value)), size, equal(k.constants[0], stops)
}

func (k *fieldKernel) readFour(encoding string, order reg.VecVirtual) {
	tags, words := k.gather()
	at, end := widen(k.of(k.at, 4)), widen(k.of(k.end, 4))
	tagged := and(equal(k.form["Tag"], tags), greater(at, end))
	null := andNot(equal(k.form["Null"], and(k.form["NullMask"], tags)), tagged)

	var value, size, unread reg.VecVirtual
	if encoding == "fixed" {
		size, unread = load(k.form["Width"]), load(k.constants[0])
		spare := subtract(emit.Apply(build.VPSLLQ, operand.Imm(3), size), load(k.constants[64]))
		value = emit.Apply(build.VPSRLVQ, spare, emit.Apply(build.VPSLLVQ, spare, words))
	} else {
		value, size, unread = k.varints(words)
	}
	unread = or(unread, or(greater(k.form["Most"], value), greater(value, load(k.form["Least"]))))
	next := add(size, add(k.form["TagSize"], at))
	if encoding == "sized" {
		from := emit.Apply(build.VPSLLQ, operand.Imm(32), next)
		next = add(value, next)
		value = or(from, next)
	}
	observed := andNot(tagged, or(unread, greater(end, next)))
	build.VMOVDQU(and(observed, value), k.of(k.bits, 8))

	// Each lane now gets its cursor's place in the low half, and the state in the high one.
	both, states := build.YMM(), build.XMM()
	unobserved := or(and(k.constants[nullState<<32], null), add(and(k.form["NullSize"], null), at))
	build.VPBLENDVB(observed, or(k.constants[observedState<<32], next), unobserved, both)
	build.VPERMD(both, order, both)
	build.VMOVDQU(both.AsX(), k.of(k.at, 4))
	build.VEXTRACTI128(operand.Imm(1), both, states)
	build.VPSHUFB(k.constants[0x0c080400], states, states)
	build.VMOVD(states, k.of(k.states, 1))
}

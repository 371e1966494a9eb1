package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// fieldKernel mirrors readPortable in package binrec, for four cursors at a time, after narrowKernel has taken what it
// can. It runs on to a multiple of sixteen.
type fieldKernel struct {
	data, last, at, end, states, bits, count, index reg.Register
	split                                           reg.VecVirtual
	form                                            map[string]operand.Mem // each field, in every lane
}

// The states of package column.
const nullState, observedState = 1, 7

func fields(w width) {
	k := &fieldKernel{form: map[string]operand.Mem{}}
	build.TEXT("fields"+w.String(), 0, "func(form *struct{ Encoding, Width, Tag, TagSize, Null, NullMask, NullSize, Zigzag, Least, Most int64 }, "+
		"data []byte, at []uint32, end *[256]uint32, states *[256]uint8, bits *[256]uint64, split *[16]byte)")
	build.Pragma("noescape")
	form := build.Dereference(build.Param("form"))
	for _, name := range []string{"Width", "Tag", "TagSize", "Null", "NullMask", "NullSize", "Zigzag", "Least", "Most"} {
		vector := build.YMM()
		build.VMOVQ(build.Load(form.Field(name), build.GP64()), vector.AsX())
		build.VPBROADCASTQ(vector.AsX(), vector)
		k.form[name] = build.AllocLocal(32)
		build.VMOVDQU(vector, k.form[name])
	}
	encoding := build.Load(form.Field("Encoding"), build.GP64())
	k.data, k.last, k.at, k.count, k.index = emit.Base("data"), emit.Length("data"), emit.Base("at"), emit.Length("at"), build.GP64()
	k.end, k.states, k.bits, k.split = pointer("end"), pointer("states"), pointer("bits"), build.YMM()
	build.VBROADCASTI128(operand.Mem{Base: pointer("split")}, k.split)
	build.SUBQ(operand.Imm(16), k.last)
	build.XORQ(k.index, k.index)
	narrow := k.narrowed(w, form)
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
		k.loop(wide+"loop", 4, func() { k.readFour(encoding) })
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

// In lanes of 64 bits.
var add, subtract, equal, greater = lanewise(build.VPADDQ, nil), lanewise(build.VPSUBQ, nil), lanewise(build.VPCMPEQQ, nil), lanewise(build.VPCMPGTQ, nil)

func (k *fieldKernel) of(array reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: array, Index: k.index, Scale: size}
}

func widen(from operand.Mem) reg.VecVirtual {
	vector := build.YMM()
	build.VPMOVZXDQ(from, vector)
	return vector
}

// gather returns each cursor's tag, and the word behind that.
func (k *fieldKernel) gather() (tags, behind reg.VecVirtual) {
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

func (k *fieldKernel) varints(behind reg.VecVirtual) (value, size, endless reg.VecVirtual) {
	stops := andNot(words(0x80*everyByte), behind)
	kept := xor(stops, add(words(0xff*everyByte), stops))
	size = emit.Apply(fixed(build.VPSADBW), words(0), and(words(everyByte), kept))
	pairs := emit.Apply(build.VPMADDUBSW, and(kept, and(words(0x7f*everyByte), behind)), load(words(0x8001800180018001)))
	fours := emit.Apply(build.VPMADDWD, words(0x4000000140000001), pairs)
	value = or(and(words(0x0fffffff), fours), and(words(0x0fffffff<<28), emit.Apply(build.VPSRLQ, operand.Imm(4), fours)))
	negative := subtract(and(k.form["Zigzag"], value), load(words(0)))
	return xor(negative, emit.Apply(build.VPSRLVQ, k.form["Zigzag"], value)), size, equal(words(0), stops)
}

func (k *fieldKernel) readFour(encoding string) {
	tags, behind := k.gather()
	at, end := widen(k.of(k.at, 4)), widen(k.of(k.end, 4))
	tagged := and(equal(k.form["Tag"], tags), greater(at, end))
	null := andNot(equal(k.form["Null"], and(k.form["NullMask"], tags)), tagged)

	var value, size, unread reg.VecVirtual
	if encoding == "fixed" {
		size, unread = load(k.form["Width"]), load(words(0))
		spare := subtract(emit.Apply(build.VPSLLQ, operand.Imm(3), size), load(words(64)))
		value = emit.Apply(build.VPSRLVQ, spare, emit.Apply(build.VPSLLVQ, spare, behind))
	} else {
		value, size, unread = k.varints(behind)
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
	unobserved := or(and(words(nullState<<32), null), add(and(k.form["NullSize"], null), at))
	build.VPBLENDVB(observed, or(words(observedState<<32), next), unobserved, both)
	build.VPERMD(both, load(lanes(0, 2, 4, 6, 1, 3, 5, 7)), both)
	build.VMOVDQU(both.AsX(), k.of(k.at, 4))
	build.VEXTRACTI128(operand.Imm(1), both, states)
	build.VPSHUFB(words(0x0c080400), states, states)
	build.VMOVD(states, k.of(k.states, 1))
}

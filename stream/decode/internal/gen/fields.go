package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// fieldKernel mirrors readPortable in package binrec, in lanes of 64 bits, after narrowKernel has taken what it
// can. It runs on to a multiple of sixteen.
type fieldKernel struct {
	width
	data, last, at, end, states, bits, count, index reg.Register
	split                                           reg.VecVirtual
	form                                            map[string]operand.Mem // each field, in every lane
}

// observedState is that of package column, where null is one.
const observedState = 7

func fields(w width) {
	k := &fieldKernel{width: w, form: map[string]operand.Mem{}}
	build.TEXT("fields"+w.String(), 0, "func(form *struct{ Encoding, Width, Tag, TagSize, Null, NullMask, NullSize, Zigzag, Least, Most int64 }, "+
		"data []byte, at []uint32, end *[256]uint32, states *[256]uint8, bits *[256]uint64, split *[16]byte)")
	build.Pragma("noescape")
	form := build.Dereference(build.Param("form"))
	for _, name := range []string{"Width", "Tag", "TagSize", "Null", "NullMask", "NullSize", "Zigzag", "Least", "Most"} {
		vector := w.vector()
		build.VMOVQ(build.Load(form.Field(name), build.GP64()), vector.AsX())
		build.VPBROADCASTQ(vector.AsX(), vector)
		k.form[name] = build.AllocLocal(4 * int(w))
		w.move(vector, k.form[name])
	}
	encoding := build.Load(form.Field("Encoding"), build.GP64())
	k.data, k.last, k.at, k.count, k.index = emit.Base("data"), emit.Length("data"), emit.Base("at"), emit.Length("at"), build.GP64()
	k.end, k.states, k.bits, k.split = emit.Pointer("end"), emit.Pointer("states"), emit.Pointer("bits"), w.repeat(operand.Mem{Base: emit.Pointer("split")})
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
		k.loop(wide+"loop", uint64(w/2), func() { k.readWide(encoding) })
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
var add, subtract, equal, greater = lanewise(build.VPADDQ, build.VPADDQ), lanewise(build.VPSUBQ, build.VPSUBQ),
	comparison(build.VPCMPEQQ, build.VPMOVM2Q), comparison(build.VPCMPGTQ, build.VPMOVM2Q)

func (k *fieldKernel) of(array reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: array, Index: k.index, Scale: size}
}

func (w width) widen(from operand.Mem) reg.VecVirtual {
	vector := w.vector()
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
		pairs[i] = k.repeat(window(i))
		for quarter := 1; quarter < int(k.width/4); quarter++ {
			k.insert(quarter, window(i+2*quarter), pairs[i])
		}
		build.VPSHUFB(k.split, pairs[i], pairs[i])
	}
	return emit.Apply(build.VPUNPCKHQDQ, pairs[1], pairs[0]), emit.Apply(build.VPUNPCKLQDQ, pairs[1], pairs[0])
}

func (k *fieldKernel) varints(behind reg.VecVirtual) (value, size, endless reg.VecVirtual) {
	stops := andNot(words(0x80*everyByte), behind)
	kept := xor(stops, add(words(0xff*everyByte), stops))
	size = emit.Apply(fixed(build.VPSADBW), words(0), and(words(everyByte), kept))
	pairs := emit.Apply(build.VPMADDUBSW, and(kept, and(words(0x7f*everyByte), behind)), k.load(words(0x8001800180018001)))
	fours := emit.Apply(build.VPMADDWD, words(0x4000000140000001), pairs)
	value = or(and(words(0x0fffffff), fours), and(words(0x0fffffff<<28), emit.Apply(build.VPSRLQ, operand.Imm(4), fours)))
	negative := subtract(and(k.form["Zigzag"], value), k.load(words(0)))
	return xor(negative, emit.Apply(build.VPSRLVQ, k.form["Zigzag"], value)), size, equal(words(0), stops)
}

func (k *fieldKernel) readWide(encoding string) {
	tags, behind := k.gather()
	at, end := k.widen(k.of(k.at, 4)), k.widen(k.of(k.end, 4))
	tagged := and(equal(k.form["Tag"], tags), greater(at, end))
	null := andNot(equal(k.form["Null"], and(k.form["NullMask"], tags)), tagged)

	var value, size, unread reg.VecVirtual
	if encoding == "fixed" {
		size, unread = k.load(k.form["Width"]), k.load(words(0))
		spare := subtract(emit.Apply(build.VPSLLQ, operand.Imm(3), size), k.load(words(64)))
		value = emit.Apply(build.VPSRLVQ, spare, emit.Apply(build.VPSLLVQ, spare, behind))
	} else {
		value, size, unread = k.varints(behind)
	}
	unread = or(unread, or(greater(k.form["Most"], value), greater(value, k.load(k.form["Least"]))))
	next := add(size, add(k.form["TagSize"], at))
	if encoding == "sized" {
		from := emit.Apply(build.VPSLLQ, operand.Imm(32), next)
		next = add(value, next)
		value = or(from, next)
	}
	observed := andNot(tagged, or(unread, greater(end, next)))
	k.move(and(observed, value), k.of(k.bits, 8))

	unobserved := add(and(k.form["NullSize"], null), at)
	k.storeHalves(or(and(observed, next), andNot(unobserved, observed)), k.of(k.at, 4))
	k.storeLowest(subtract(null, and(words(observedState), observed)), k.of(k.states, 1))
}

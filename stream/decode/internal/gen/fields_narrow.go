package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// narrowKernel is fieldKernel in lanes of 32 bits. It needs a tag of at most two bytes, and stops before a varint of more.
type narrowKernel struct {
	*fieldKernel
	fields gotypes.Component
	narrow map[string]operand.Mem // what the form says, in every lane
	words  operand.Mem            // the first four bytes at each cursor
}

func (k *fieldKernel) narrowed(form gotypes.Component) *narrowKernel {
	n := &narrowKernel{fieldKernel: k, fields: form, narrow: map[string]operand.Mem{}, words: build.AllocLocal(4 * runRecords)}
	field := func(name string) reg.GPVirtual { return build.Load(form.Field(name), build.GP64()).(reg.GPVirtual) }
	keep := func(name string, vector reg.VecVirtual) {
		n.narrow[name] = build.AllocLocal(4 * int(k.width))
		n.move(vector, n.narrow[name])
	}
	for _, name := range []string{"Tag", "TagSize", "Null", "NullMask", "NullSize", "Zigzag", "Width"} {
		keep(name, n.broadcast(field(name)))
	}
	for _, name := range []string{"Least", "Most"} {
		bound, limit := field(name), build.GP64()
		build.MOVQ(operand.I32(1<<30), limit)
		build.CMPQ(bound, limit)
		build.CMOVQGT(limit, bound)
		build.NEGQ(limit)
		build.CMPQ(bound, limit)
		build.CMOVQLT(limit, bound)
		keep(name, n.broadcast(bound))
	}
	shift := emit.Apply(build.VPSLLD, operand.Imm(3), n.load(n.narrow["TagSize"]))
	keep("shift", shift)
	keep("tagMask", subtract32(lanes(1), emit.Apply(build.VPSLLVD, shift, n.load(lanes(1)))))
	return n
}

// loop jumps to wide for whatever it cannot read.
func (n *narrowKernel) loop(encoding, wide string) {
	if encoding == "fixed" {
		// It takes only doubles, and other numbers of eight bytes that may have any value.
		build.CMPQ(build.Load(n.fields.Field("Width"), build.GP64()), operand.Imm(8))
		build.JNE(operand.LabelRef(wide))
		for bound, none := range []uint64{1 << 63, 1<<63 - 1} {
			unbounded := build.GP64()
			build.MOVQ(operand.U64(none), unbounded)
			build.CMPQ(build.Load(n.fields.Field([]string{"Least", "Most"}[bound]), build.GP64()), unbounded)
			build.JNE(operand.LabelRef(wide))
		}
	}
	n.gather("gather"+encoding, encoding == "fixed")
	general := "narrow" + encoding
	n.jumpUnlessPlain(general)
	n.fieldKernel.loop("plain"+encoding, uint64(n.width), func() { n.read(encoding, wide, true) })
	n.fieldKernel.loop(general, uint64(n.width), func() { n.read(encoding, wide, false) })
}

// jumpUnlessPlain passes a form like those of Protobuf: a null takes no bytes, there is no zigzag, and any short varint will do.
func (n *narrowKernel) jumpUnlessPlain(label string) {
	field := func(name string) reg.Register { return build.Load(n.fields.Field(name), build.GP64()) }
	for _, name := range []string{"Null", "NullMask", "NullSize", "Zigzag"} {
		build.CMPQ(field(name), operand.Imm(0))
		build.JNE(operand.LabelRef(label))
	}
	build.CMPQ(field("Least"), operand.Imm(0))
	build.JG(operand.LabelRef(label))
	build.CMPQ(field("Most"), operand.U32(1<<14))
	build.JL(operand.LabelRef(label))
}

// gather fetches the first four bytes at each cursor, and if asked the word behind its tag. The processor overlaps the
// turns of two short loops better than those of a long one.
func (n *narrowKernel) gather(label string, values bool) {
	behind := build.Load(n.fields.Field("TagSize"), build.GP64())
	build.ADDQ(n.data, behind)
	build.Label(label)
	for i := range int(n.width) {
		at, word := build.GP64(), build.GP64()
		build.MOVL(n.of(n.at, 4).Offset(4*i), at.As32())
		build.CMPQ(at, n.last)
		build.CMOVQHI(n.last, at)
		build.MOVL(operand.Mem{Base: n.data, Index: at, Scale: 1}, word.As32())
		build.MOVL(word.As32(), n.words.Idx(n.index, 4).Offset(4*i))
		if values {
			build.MOVQ(operand.Mem{Base: behind, Index: at, Scale: 1}, word)
			build.MOVQ(word, n.of(n.bits, 8).Offset(8*i))
		}
	}
	build.ADDQ(operand.Imm(uint64(n.width)), n.index)
	build.CMPQ(n.index, n.count)
	build.JB(operand.LabelRef(label))
	build.XORQ(n.index, n.index)
}

func (n *narrowKernel) read(encoding, wide string, plain bool) {
	at, end := n.load(n.of(n.at, 4)), n.load(n.of(n.end, 4))
	heads := n.load(n.words.Idx(n.index, 4))
	tags := and(n.narrow["tagMask"], heads)
	tagged := and(equal32(n.narrow["Tag"], tags), greater32(at, end))
	next := add32(n.narrow["TagSize"], at)

	var observed reg.VecVirtual
	var values [2]reg.VecVirtual
	if encoding == "fixed" {
		next = add32(n.narrow["Width"], next)
		observed = andNot(tagged, greater32(end, next))
		for i, mask := range n.interleave(observed, observed) {
			values[i] = and(n.of(n.bits, 8).Offset(4*int(n.width)*i), mask)
		}
	} else {
		heads = emit.Apply(build.VPSRLVD, n.narrow["shift"], heads)
		n.jumpIfBoth(equal32(lanes(0x8080), and(lanes(0x8080), heads)), tagged, wide)
		more := emit.Apply(build.VPSRAD, operand.Imm(31), emit.Apply(build.VPSLLD, operand.Imm(24), heads))
		value := or(and(lanes(0x7f), heads), and(more, and(lanes(0x3f80), emit.Apply(build.VPSRLD, operand.Imm(1), heads))))
		if !plain {
			value = xor(subtract32(and(n.narrow["Zigzag"], value), n.load(lanes(0))), emit.Apply(build.VPSRLVD, n.narrow["Zigzag"], value))
		}
		next = subtract32(more, add32(lanes(1), next))
		low, high := value, next
		if encoding == "sized" {
			next = add32(value, next)
			low = next
		} else {
			high = emit.Apply(build.VPSRAD, operand.Imm(31), value)
		}
		unread := greater32(end, next)
		if !plain {
			unread = or(unread, or(greater32(n.narrow["Most"], value), greater32(value, n.load(n.narrow["Least"]))))
		}
		observed = andNot(tagged, unread)
		values = n.interleave(and(observed, low), and(observed, high))
	}
	for i, half := range values {
		n.move(half, n.of(n.bits, 8).Offset(4*int(n.width)*i))
	}
	null := andNot(lanes(0xffffffff), tagged)
	if !plain {
		null = and(null, equal32(n.narrow["Null"], and(n.narrow["NullMask"], tags)))
		at = add32(and(n.narrow["NullSize"], null), at)
	}
	n.move(or(and(observed, next), andNot(at, observed)), n.of(n.at, 4))
	n.storeBytes(subtract32(null, and(lanes(observedState), observed)), n.of(n.states, 1))
}

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// narrowKernel is fieldKernel in lanes of 32 bits, for eight cursors at a time. It needs a tag of at most two bytes, and
// stops before a varint of more.
type narrowKernel struct {
	*fieldKernel
	fields    gotypes.Component
	narrow    map[string]operand.Mem // what the form says, in every lane
	constants map[uint32]operand.Mem
	words     operand.Mem // the first four bytes at each cursor
}

var add32, subtract32, equal32, greater32 = lanewise(build.VPADDD), lanewise(build.VPSUBD), lanewise(build.VPCMPEQD), lanewise(build.VPCMPGTD)

func (k *fieldKernel) narrowed(form gotypes.Component) *narrowKernel {
	n := &narrowKernel{fieldKernel: k, fields: form, narrow: map[string]operand.Mem{}, constants: narrowConstants, words: build.AllocLocal(4 * runRecords)}
	field := func(name string) reg.GPVirtual { return build.Load(form.Field(name), build.GP64()).(reg.GPVirtual) }
	keep := func(name string, lanes reg.VecVirtual) {
		n.narrow[name] = build.AllocLocal(32)
		build.VMOVDQU(lanes, n.narrow[name])
	}
	for _, name := range []string{"Tag", "TagSize", "Null", "NullMask", "NullSize", "Zigzag", "Width"} {
		keep(name, broadcast(field(name)))
	}
	for _, name := range []string{"Least", "Most"} {
		bound, limit := field(name), build.GP64()
		build.MOVQ(operand.I32(1<<30), limit)
		build.CMPQ(bound, limit)
		build.CMOVQGT(limit, bound)
		build.NEGQ(limit)
		build.CMPQ(bound, limit)
		build.CMOVQLT(limit, bound)
		keep(name, broadcast(bound))
	}
	shift := emit.Apply(build.VPSLLD, operand.Imm(3), load(n.narrow["TagSize"]))
	keep("shift", shift)
	keep("tagMask", subtract32(n.constants[1], emit.Apply(build.VPSLLVD, shift, load(n.constants[1]))))
	return n
}

var narrowConstants = map[uint32]operand.Mem{}

func declareNarrowConstants() {
	for _, value := range []uint32{0, 1, 0x7f, 0x3f80, 0x8080, observedState} {
		narrowConstants[value] = build.GLOBL(fmt.Sprintf("lanes%x", value), build.RODATA|build.NOPTR)
		for i := range 8 {
			build.DATA(4*i, operand.U32(value))
		}
	}
}

// loop jumps to wide for whatever it cannot read.
func (n *narrowKernel) loop(encoding, wide string) {
	if encoding == "fixed" {
		// It takes only doubles, and other numbers of eight bytes that may have any value.
		build.CMPQ(build.Load(n.fields.Field("Width"), build.GP64()), operand.Imm(8))
		build.JNE(operand.LabelRef(wide))
		bounds := build.Load(n.fields.Field("Most"), build.GP64())
		build.XORQ(build.Load(n.fields.Field("Least"), build.GP64()), bounds)
		build.INCQ(bounds)
		build.JNZ(operand.LabelRef(wide))
		most := build.Load(n.fields.Field("Most"), build.GP64())
		build.INCQ(most)
		build.JNO(operand.LabelRef(wide))
	}
	n.gather("gather"+encoding, encoding == "fixed")
	n.fieldKernel.loop("narrow"+encoding, 8, func() { n.readEight(encoding, wide) })
}

// gather fetches the first four bytes at each cursor, and if asked the word behind its tag. The processor overlaps the
// turns of two short loops better than those of a long one.
func (n *narrowKernel) gather(label string, values bool) {
	behind := build.Load(n.fields.Field("TagSize"), build.GP64())
	build.ADDQ(n.data, behind)
	build.Label(label)
	for i := range 8 {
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
	build.ADDQ(operand.Imm(8), n.index)
	build.CMPQ(n.index, n.count)
	build.JB(operand.LabelRef(label))
	build.XORQ(n.index, n.index)
}

func (n *narrowKernel) readEight(encoding, wide string) {
	at, end := load(n.of(n.at, 4)), load(n.of(n.end, 4))
	words := load(n.words.Idx(n.index, 4))
	tags := and(n.narrow["tagMask"], words)
	tagged := and(equal32(n.narrow["Tag"], tags), greater32(at, end))
	null := andNot(equal32(n.narrow["Null"], and(n.narrow["NullMask"], tags)), tagged)
	next := add32(n.narrow["TagSize"], at)

	var observed reg.VecVirtual
	var values [2]reg.VecVirtual
	if encoding == "fixed" {
		next = add32(n.narrow["Width"], next)
		observed = andNot(tagged, greater32(end, next))
		for i, mask := range interleave(observed, observed) {
			values[i] = and(n.of(n.bits, 8).Offset(32*i), mask)
		}
	} else {
		words = emit.Apply(build.VPSRLVD, n.narrow["shift"], words)
		build.VPTEST(equal32(n.constants[0x8080], and(n.constants[0x8080], words)), tagged)
		build.JNZ(operand.LabelRef(wide))
		more := emit.Apply(build.VPSRAD, operand.Imm(31), emit.Apply(build.VPSLLD, operand.Imm(24), words))
		value := or(and(n.constants[0x7f], words), and(more, and(n.constants[0x3f80], emit.Apply(build.VPSRLD, operand.Imm(1), words))))
		value = xor(subtract32(and(n.narrow["Zigzag"], value), load(n.constants[0])), emit.Apply(build.VPSRLVD, n.narrow["Zigzag"], value))
		next = subtract32(more, add32(n.constants[1], next))
		low, high := value, next
		if encoding == "sized" {
			next = add32(value, next)
			low = next
		} else {
			high = emit.Apply(build.VPSRAD, operand.Imm(31), value)
		}
		observed = andNot(tagged, or(greater32(end, next), or(greater32(n.narrow["Most"], value), greater32(value, load(n.narrow["Least"])))))
		values = interleave(and(observed, low), and(observed, high))
	}
	for i, four := range values {
		build.VMOVDQU(four, n.of(n.bits, 8).Offset(32*i))
	}
	moved := build.YMM()
	build.VPBLENDVB(observed, next, add32(and(n.narrow["NullSize"], null), at), moved)
	build.VMOVDQU(moved, n.of(n.at, 4))
	storeStates(subtract32(null, and(n.constants[observedState], observed)), n.of(n.states, 1)) // nullState is one
}

// interleave joins eight low and eight high halves into two vectors of whole words, in order.
func interleave(low, high reg.VecVirtual) (words [2]reg.VecVirtual) {
	even, odd := emit.Apply(build.VPUNPCKLDQ, high, low), emit.Apply(build.VPUNPCKHDQ, high, low)
	for i, halves := range []uint64{0x20, 0x31} {
		words[i] = build.YMM()
		build.VPERM2I128(operand.Imm(halves), odd, even, words[i])
	}
	return words
}

// storeStates narrows eight lanes to bytes.
func storeStates(states reg.VecVirtual, to operand.Mem) {
	half := build.XMM()
	build.VEXTRACTI128(operand.Imm(1), states, half)
	build.VPACKUSDW(half, states.AsX(), half)
	build.VPACKUSWB(half, half, half)
	build.VMOVQ(half, to)
}

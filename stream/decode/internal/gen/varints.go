package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// runRecords is the most records that the kernel is given.
const runRecords = 256

// varintKernel mirrors varintsPortable in package avro, with a record in each lane. It has a loop for each stage and
// each kind of field, since the processor overlaps the turns of a short loop better.
type varintKernel struct {
	width
	form                 gotypes.Component
	data, at, end, index reg.Register
	words, starts        operand.Mem // scratch, for each record
}

func varints(w width) {
	k := &varintKernel{width: w}
	build.TEXT("varints"+w.String(), 0, "func(form *struct{ last int32; start, tag, tagMask uint32; longest int32; masks, observed, null uint32 }, "+
		"data []byte, at []uint32, states []uint8, numbers []float64, cells [][16]byte, shapes *[16][32]byte)")
	build.Pragma("noescape")
	k.form, k.data, k.at, k.end, k.index = build.Dereference(build.Param("form")), emit.Base("data"), emit.Base("at"), emit.Length("at"), build.GP64()
	k.words, k.starts = build.AllocLocal(4*runRecords), build.AllocLocal(4*runRecords)
	jumpIfZero(k.end, "done")
	k.gather()
	build.CMPL(build.Load(k.form.Field("longest"), build.GP32()), operand.Imm(0))
	build.JGE(operand.LabelRef("strings"))
	jumpIfZero(emit.Length("numbers"), "skip")
	k.readIntegers()
	build.JMP(operand.LabelRef("done"))
	build.Label("skip")
	k.decode("skipped", func(*varint) {})
	build.JMP(operand.LabelRef("done"))
	build.Label("strings")
	k.passStrings()
	jumpIfZero(emit.Length("cells"), "done")
	k.copyStrings()
	build.Label("done")
	build.VZEROUPPER()
	build.RET()
}

func jumpIfZero(value reg.Register, label string) {
	build.TESTQ(value, value)
	build.JZ(operand.LabelRef(label))
}

// each emits a loop over the records, so many at a time.
func (k *varintKernel) each(label string, records uint64, body func()) {
	build.XORQ(k.index, k.index)
	build.Label(label)
	body()
	build.ADDQ(operand.Imm(records), k.index)
	build.CMPQ(k.index, k.end)
	build.JB(operand.LabelRef(label))
}

func (k *varintKernel) of(array reg.Register, size uint8) operand.Mem {
	return operand.Mem{Base: array, Index: k.index, Scale: size}
}

func (k *varintKernel) constant(field string) reg.VecVirtual {
	return k.broadcast(build.Load(k.form.Field(field), build.GP32()).(reg.GPVirtual))
}

// gather fetches four bytes for each record. One that is too near the end gets ones, which are no tag and no varint.
// Plain loads beat the gather instruction, by far on the processors whose microcode has slowed it.
func (k *varintKernel) gather() {
	const unrolled = 8
	last, word := build.Load(k.form.Field("last"), build.GP32()), build.GP64()
	label := func(name string, i int) string { return fmt.Sprint(name, i) }
	k.each("gather", unrolled, func() {
		for i := range unrolled {
			build.MOVL(k.of(k.at, 4).Offset(4*i), word.As32())
			build.CMPL(word.As32(), last)
			build.JA(operand.LabelRef(label("beyond", i)))
			build.MOVL(operand.Mem{Base: k.data, Index: word, Scale: 1}, word.As32())
			build.Label(label("store", i))
			build.MOVL(word.As32(), k.words.Idx(k.index, 4).Offset(4*i))
		}
	})
	build.JMP(operand.LabelRef("gathered"))
	for i := range unrolled {
		build.Label(label("beyond", i))
		build.MOVL(operand.U32(0xffffffff), word.As32())
		build.JMP(operand.LabelRef(label("store", i)))
	}
	build.Label("gathered")
}

// varint is what is known of the fields in the lanes. A stage may add to unusual and to size.
type varint struct{ place, bytes, size, unusual reg.VecVirtual }

func (k *varintKernel) decode(label string, stage func(*varint)) {
	tag, tagMask, observedState, nullState, start := k.constant("tag"), k.constant("tagMask"), k.constant("observed"), k.constant("null"), k.constant("start")
	shift, shortest, states := emit.Apply(build.VPSLLD, operand.Imm(3), start), add32(lanes(1), start), emit.Base("states")
	k.each(label, uint64(k.width), func() {
		word := k.load(k.words.Idx(k.index, 4))
		branch := xor(tag, and(tagMask, word))
		build.VPSRLVD(shift, word, word)
		stops := andNot(lanes(0x808080), word)
		kept := xor(stops, add32(lanes(0xffffffff), stops))
		second, third := greater32(lanes(0xff), kept), greater32(lanes(0xffff), kept)
		v := &varint{
			place: k.load(k.of(k.at, 4)), size: subtract32(third, subtract32(second, shortest)),
			unusual: or(branch, equal32(lanes(0), stops)), bytes: and(kept, word),
		}
		stage(v)
		observed, null := equal32(lanes(0), v.unusual), equal32(lanes(2), branch)
		k.move(add32(and(observed, v.size), subtract32(null, v.place)), k.of(k.at, 4))
		k.storeBytes(or(and(observedState, observed), and(nullState, null)), k.of(states, 1))
	})
}

// The weights that join a varint's bytes into pairs, and those into one number.
const sevenBitSteps, fourteenBitSteps = 0x00018001, 0x40000001

func (k *varintKernel) zigzag(v *varint) reg.VecVirtual {
	return emit.Apply(build.VPMADDWD, lanes(fourteenBitSteps), emit.Apply(build.VPMADDUBSW, and(lanes(0x7f7f7f), v.bytes), k.load(lanes(sevenBitSteps))))
}

func (k *varintKernel) readIntegers() {
	numbers := emit.Base("numbers")
	k.decode("integer", func(v *varint) {
		sign := equal32(lanes(1), and(lanes(1), v.bytes))
		value, number := xor(sign, emit.Apply(build.VPSRLD, operand.Imm(1), k.zigzag(v))), k.vector()
		for i, half := range k.halves(value) {
			build.VCVTDQ2PD(half, number)
			build.VMOVUPD(number, k.of(numbers, 8).Offset(4*int(k.width)*i))
		}
	})
}

// passStrings leaves each string's length in words, and in starts a place that is safe to copy from.
func (k *varintKernel) passStrings() {
	longest, masks, last := k.constant("longest"), k.constant("masks"), k.constant("last")
	k.decode("string", func(v *varint) {
		length := emit.Apply(build.VPSRLD, operand.Imm(1), k.zigzag(v))
		maskedOrNegative := and(lanes(1), or(v.bytes, emit.Apply(build.VPSRLVD, and(lanes(31), length), masks)))
		v.unusual = or(or(v.unusual, greater32(longest, length)), maskedOrNegative)
		k.move(length, k.words.Idx(k.index, 4))
		k.move(add32(v.size, emit.Apply(build.VPMINUD, last, v.place)), k.starts.Idx(k.index, 4))
		v.size = add32(length, v.size)
	})
}

func (k *varintKernel) copyStrings() {
	cell, shapes := emit.Base("cells"), build.Load(build.Param("shapes"), build.GP64())
	const unrolled = 4
	k.each("copy", unrolled, func() {
		for i := range unrolled {
			shape, from, text := build.GP64(), build.GP64(), build.XMM()
			build.MOVL(k.words.Idx(k.index, 4).Offset(4*i), shape.As32())
			build.MOVL(k.starts.Idx(k.index, 4).Offset(4*i), from.As32())
			build.ANDL(operand.Imm(15), shape.As32())
			build.SHLL(operand.Imm(5), shape.As32())
			build.VMOVDQU(operand.Mem{Base: k.data, Index: from, Scale: 1}, text)
			build.VPAND(operand.Mem{Base: shapes, Index: shape, Scale: 1}, text, text)
			build.VPOR(operand.Mem{Base: shapes, Index: shape, Scale: 1, Disp: 16}, text, text)
			build.VMOVDQU(text, operand.Mem{Base: cell, Disp: 16 * i})
		}
		build.ADDQ(operand.Imm(16*unrolled), cell)
	})
}

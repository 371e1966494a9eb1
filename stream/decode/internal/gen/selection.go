package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"pacstream/engine/gen/emit"
)

// group is eight records of a run.
type group struct {
	selected reg.GPVirtual // a bit for each
	index    reg.GPVirtual // of the group
	data     reg.Register
	safe     reg.GPVirtual // points to their places, or to a copy that is drawn back from the end of the data
}

// text returns the memory at which a record of the group stands.
func (g *group) text(record int) operand.Mem {
	at := build.GP64()
	build.MOVL(operand.Mem{Base: g.safe, Disp: 4 * record}, at.As32())
	return operand.Mem{Base: g.data, Index: at, Scale: 1}
}

// selectedLanes returns a mask of the selected records.
func (g *group) selectedLanes() reg.VecVirtual {
	bits := lanes(1, 2, 4, 8, 16, 32, 64, 128)
	return emit.Apply(build.VPCMPEQD, bits, and(bits, broadcast(g.selected)))
}

// eachGroup emits the rest of a function of data, places and some. For each group with a selected record, the body drops
// from the selection the records that it fails, and returns how far each place moves. It may read so many bytes of each text:
// records that lack them are dropped first.
func eachGroup(reach uint64, body func(*group) (steps reg.VecVirtual)) {
	g := &group{selected: build.GP64(), index: build.GP64(), data: emit.Base("data"), safe: build.GP64()}
	drawnBack := build.AllocLocal(32)
	places, groups, some, length := emit.Base("places"), emit.Length("places"), emit.Pointer("some"), build.GP64()
	build.LEAQ(operand.Mem{Base: emit.Length("data"), Disp: -int(reach)}, length)
	last := broadcast(length)
	build.ADDQ(operand.Imm(7), groups)
	build.SHRQ(operand.Imm(3), groups)
	build.XORQ(g.index, g.index)
	emit.Loop(groups, func() {
		selection, inside := operand.Mem{Base: some, Index: g.index, Scale: 1}, build.GP32()
		build.MOVBQZX(selection, g.selected)
		build.TESTQ(g.selected, g.selected)
		build.JZ(operand.LabelRef("next"))
		at := load(operand.Mem{Base: places})
		safe := emit.Apply(build.VPMINUD, last, at)
		build.VMOVMSKPS(emit.Apply(build.VPCMPEQD, safe, at), inside)
		build.MOVQ(places, g.safe)
		build.CMPL(inside, operand.U32(0xff))
		build.JE(operand.LabelRef("read"))
		build.VMOVDQU(safe, drawnBack)
		build.LEAQ(drawnBack, g.safe)
		build.ANDL(inside, g.selected.As32())
		build.Label("read")
		build.VMOVDQU(emit.Apply(build.VPADDD, body(g), at), operand.Mem{Base: places})
		build.MOVB(g.selected.As8(), selection)
		build.Label("next")
		build.INCQ(g.index)
		build.ADDQ(operand.Imm(32), places)
	})
}

package avro

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// sweeper holds what one field of a run's records came to.
type sweeper struct {
	varints
	spare [route.RunRecords]float64
}

// Sweeps reports whether Sweep can run the program.
func (p *Program) Sweeps() bool { return p.plain && !p.masked }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(p *Program, run *route.Run) {
	r.emptyItems = 0 // shared by the whole run, which at worst leaves some records
	for steps := p.root.steps; len(steps) > 0; {
		n := 1
		if steps[0].startsWithVarint() {
			r.sweepField(steps[:1], run)
		} else {
			for n < len(steps) && !steps[n].startsWithVarint() {
				n++
			}
			for i := range run.At {
				r.advance(steps[:n], run, i)
			}
		}
		steps = steps[n:]
	}
	run.Finish()
}

// startsWithVarint reports whether the step is an integer or a string that goes nowhere, or straight to its columns.
func (s *step) startsWithVarint() bool {
	switch s.shortcut {
	case skipInteger, skipString:
		return true
	case readInteger:
		return s.node.TakesIntegers && s.node.Leaf()
	case readString:
		return s.node.TakesTexts() && s.node.Leaf()
	}
	return false
}

// advance reads some fields of one record.
func (r *Reader) advance(steps []step, run *route.Run, i int) {
	end := cutShort
	if r.row = run.Row + i; run.At[i] <= run.End[i] {
		end = r.fields(steps, run.Data[:run.End[i]], int(run.At[i]), 1)
	}
	if run.At[i] = uint32(end); end < 0 {
		run.Leave(i)
	}
}

func (r *Reader) sweepField(field []step, run *route.Run) {
	s, v := &field[0], &r.sweeper.varints
	numbers, states := r.sweeper.spare[:], v.states[:len(run.At)]
	var to route.Short
	if s.node != nil {
		to = s.node.Short(run.Row)
	}
	if s.shortcut == readInteger {
		numbers = to.Numbers[:]
	}
	v.read(s, run.Data, run.At, numbers)
	if s.node != nil {
		copy(to.States[:], states)
		copy(to.Presence[:], states)
	}
	if s.shortcut == readString {
		v.putTexts(s.node, to, run)
	}
	for i := 0; ; i++ {
		next := bytes.IndexByte(states[i:], unread)
		if next < 0 {
			return
		}
		i += next
		r.advance(field, run, i)
	}
}

// putTexts stores the strings that the records have just passed.
func (v *varints) putTexts(n *route.Node, to route.Short, run *route.Run) {
	for i := 0; ; i++ {
		if i = v.putShortTexts(to.Cells, to.Masks, run, i); i == len(run.At) {
			return
		}
		if end := run.At[i]; v.states[i] == column.Observed && end <= run.End[i] {
			n.String(run.Row+i, run.Data[end-uint32(v.values[i]):end])
		}
	}
}

// putShortTexts goes on until a record needs more than a copy. It calls nothing, so all that it uses stays in registers.
func (v *varints) putShortTexts(cells *[route.RunRecords]column.Cell, masks column.Lengths, run *route.Run, i int) int {
	const window = column.MaxShort + 1
	data, ends, n := run.Data, run.Places(), len(run.At)
	if cells == nil {
		for i < n && masks>>(v.values[uint8(i)]&63)&1 == 0 {
			i++
		}
		return i
	}
	for ; i < n; i++ {
		length := uint(uint32(v.values[uint8(i)]))
		from := uint(ends[uint8(i)]) - length
		if length >= window || masks>>length&1 != 0 || from+window > uint(len(data)) {
			break
		}
		cells[uint8(i)].SetShort((*[window]byte)(data[from:from+window]), int(length))
	}
	return i
}

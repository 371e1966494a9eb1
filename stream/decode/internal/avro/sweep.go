package avro

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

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
	s, n := &field[0], len(run.At)
	states := r.states[:n]
	var to route.Short
	var numbers []float64
	var cells []column.Cell
	if s.node != nil {
		to.Open(s.node, run.Row)
		states = to.States[:n]
	}
	if s.shortcut == readInteger {
		numbers = to.Numbers[:n]
	} else if to.Cells != nil {
		cells = to.Cells[:n]
	}
	var form varintForm
	s.describe(&form, run.Data, &to)
	readVarints(&form, run.Data, run.At, states, numbers, cells)
	if to.Presence != to.States {
		copy(to.Presence[:], states)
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

package avro

import (
	"bytes"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

const restingRuns = 64

// Sweeps reports whether Sweep can run the program.
func (p *Program) Sweeps() bool { return p.root.onlyFields && !p.masked }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(p *Program, run *route.Run) {
	r.emptyItems = 0 // shared by the whole run, which at worst leaves some records
	r.sweepFields(p.root.steps, run, 1)
	run.Finish()
}

// sweepFields takes a field at a time where the kernel helps, and else each record through several fields at once.
func (r *Reader) sweepFields(steps []step, run *route.Run, depth int) {
	together := 0
	catchUp := func(upTo int) {
		for i := 0; together < upTo && i < len(run.At); i++ {
			r.advance(steps[together:upTo], run, i, depth)
		}
		together = upTo + 1
	}
	for f := range steps {
		switch s := &steps[f]; {
		case s.rest > 0:
			s.rest--
		case s.startsWithVarint():
			catchUp(f)
			r.readRest(steps[f:f+1], run, r.sweepVarints(s, run), depth)
		case s.shortcut != noShortcut && s.branch.kind == booleanKind && (s.node == nil || s.node.Booleans(run.Row) != nil):
			catchUp(f)
			r.readRest(steps[f:f+1], run, r.sweepBooleans(s, run), depth)
		case s.onlyFields && depth < route.MaxDepth:
			catchUp(f)
			r.sweepFields(s.steps, run, depth+1)
		}
	}
	catchUp(len(steps))
}

// startsWithVarint reports whether the step is an integer or a string that goes nowhere, or straight to its columns.
func (s *step) startsWithVarint() bool {
	switch s.shortcut {
	case skipInteger, skipString:
		return true
	case readInteger:
		return s.takesIntegers() && s.node.Leaf()
	case readString:
		return s.node.TakesTexts() && s.node.Leaf()
	}
	return false
}

// advance reads some fields of one record.
func (r *Reader) advance(steps []step, run *route.Run, i, depth int) {
	end := cutShort
	r.row = run.Row + i
	if run.At[i] <= run.End[i] {
		end = r.fields(steps, run.Data[:run.End[i]], int(run.At[i]), depth)
	}
	run.At[i] = uint32(end)
	if end < 0 {
		run.Leave(i)
	}
}

func (r *Reader) sweepBooleans(s *step, run *route.Run) []column.State {
	states := &r.states
	if s.node != nil {
		states = s.node.Booleans(run.Row)
	}
	readBooleans(s, run.Data, run.At, states[:])
	return states[:len(run.At)]
}

func (r *Reader) sweepVarints(s *step, run *route.Run) []column.State {
	n := len(run.At)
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
	return states
}

// readRest reads one field of the records that a kernel left unread.
func (r *Reader) readRest(field []step, run *route.Run, states []column.State, depth int) {
	for i, alone := 0, 0; ; i, alone = i+1, alone+1 {
		next := bytes.IndexByte(states[i:], unread)
		if next < 0 {
			if 2*alone > len(states) {
				field[0].rest = restingRuns
			}
			return
		}
		i += next
		r.advance(field, run, i, depth)
	}
}

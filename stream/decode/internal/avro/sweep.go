package avro

import (
	"bytes"
	"math"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/binrec"
	"pacstream/stream/decode/internal/route"
)

const restingRuns = 64

// level is the working memory for the values at one depth.
type level struct {
	binrec.Cursors
	values column.Values
}

func (r *Reader) level(depth int) *level {
	for len(r.levels) <= depth {
		r.levels = append(r.levels, nil)
	}
	if r.levels[depth] == nil {
		r.levels[depth] = new(level)
	}
	return r.levels[depth]
}

// Sweeps reports whether Sweep can run the program.
func (p *Program) Sweeps() bool { return p.root.onlyFields && !p.masked }

// Sweep reads what it can of a run.
func (r *Reader) Sweep(p *Program, run *route.Run) {
	r.emptyItems = 0 // shared by the whole run, which at worst leaves some records
	l := r.level(0)
	l.Start(run)
	r.sweepFields(p.root.steps, l, 1)
	l.Finish()
}

// sweepFields takes a field at a time where a kernel helps, and else each record through several fields at once.
func (r *Reader) sweepFields(steps []step, l *level, depth int) {
	for len(steps) > 0 {
		together := 0
		for together < len(steps) && (!steps[together].sweeps || l.Len < binrec.Fewest || depth >= binrec.MaxDepth) {
			together++
		}
		for i := 0; together > 0 && i < l.Len; i++ {
			r.advance(steps[:together], l, i, depth)
		}
		if together == 0 {
			r.sweepField(steps[:1], l, depth)
		}
		steps = steps[max(together, 1):]
	}
}

func (r *Reader) sweepField(field []step, l *level, depth int) {
	s := &field[0]
	s.rest = max(s.rest-1, 0)
	states := l.values.States[:l.Len]
	direct := s.node == nil || l.Consecutive
	switch kind := s.branch.kind; {
	case kind == recordKind && s.start == 0:
		r.sweepRecords(s, l, depth)
		return
	case kind == recordKind:
		r.sweepNullable(s, l, depth)
	case kind == arrayKind:
		r.sweepArrays(field, l, depth)
	case direct && s.rest == 0 && s.startsWithVarint():
		// That kernel is the faster, but leaves all long numbers and texts.
		if 8*r.readRest(field, l, l.sweepVarints(s), depth) > l.Len {
			s.rest = restingRuns
		}
		return
	case direct && kind == booleanKind && (s.node == nil || s.node.Booleans(int(l.Row[0])) != nil):
		if s.node != nil {
			states = s.node.Booleans(int(l.Row[0]))[:l.Len]
		}
		readBooleans(s, l.Data, l.At[:l.Len], states)
	default:
		l.Read(&s.form, &l.values)
		if s.node != nil {
			r.writeValues(s.branch, s.node, l)
		}
	}
	r.readRest(field, l, states, depth)
}

// findForm says how a sweep takes the step's field, if it does.
func (s *step) findForm() {
	t, f := s.branch, &s.form
	*f = binrec.Form{Null: 1, Zigzag: 1, Least: math.MinInt64, Most: math.MaxInt64}
	if s.start > 0 {
		f.Tag, f.TagSize, f.Null, f.NullMask, f.NullSize = int64(s.tag), 1, int64(s.tag^2), 0xff, 1
	}
	s.sweeps = true
	switch t.kind {
	case longKind:
	case intKind:
		f.Least, f.Most = math.MinInt32, math.MaxInt32
	case enumKind:
		f.Least, f.Most = 0, int64(len(t.symbols)-1)
	case bytesKind, stringKind:
		f.Encoding, f.Least = binrec.Sized, 0
	case booleanKind:
		f.Encoding, f.Width, f.Most = binrec.Fixed, 1, 1
	case floatKind:
		f.Encoding, f.Width = binrec.Fixed, 4
	case doubleKind:
		f.Encoding, f.Width = binrec.Fixed, 8
	case recordKind: // there is only its tag
		f.Encoding, s.sweeps = binrec.Fixed, len(s.inBranch().steps) > 0
	case arrayKind: // the count of its first block
		array := s.inBranch()
		f.Least, f.Most = 0, column.MaxRows
		s.sweeps = array.each != nil && array.steps == nil && !t.items.empty && (s.node == nil || s.node.Each == nil || s.node.HasFlatElements())
	default:
		s.sweeps = false
	}
}

// inBranch returns the step for a value that is not null.
func (s *step) inBranch() *step {
	if s.start == 0 {
		return s
	}
	return &s.steps[s.tag/2]
}

func (r *Reader) writeValues(t *datatype, n *route.Node, l *level) {
	rows, v := l.Rows(), &l.values
	switch {
	case t.kind == intKind || t.kind == longKind:
		n.Ints(rows, v, t.logical)
	case t.kind == doubleKind:
		n.Doubles(rows, v)
	case t.kind == floatKind:
		n.Singly(rows, v, func(row int, bits uint64) { n.Float(row, float64(math.Float32frombits(uint32(bits))), 32) })
	case t.kind == booleanKind:
		n.Singly(rows, v, func(row int, bits uint64) { n.Bool(row, bits == 1) })
	case t.kind == enumKind:
		if !n.Symbols(rows, v, &t.names) { // it has none
			n.Nulls(rows, v)
		}
	case t.logical.Meaning == route.Decimal:
		n.Decimals(rows, v, l.Data, t.logical.Scale)
	case t.logical.Meaning == route.Plain && t.logicalName != bigDecimal:
		n.Texts(rows, v, l.Data)
	default:
		n.Singly(rows, v, func(row int, span uint64) {
			from, to := column.Bounds(span)
			r.write(t, n, l.Data[from:to], row)
		})
	}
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

func (l *level) sweepVarints(s *step) []column.State {
	n := l.Len
	states := l.values.States[:n]
	var to route.Short
	var numbers []float64
	var cells []column.Cell
	if s.node != nil {
		to.Open(s.node, int(l.Row[0]))
		states = to.States[:n]
	}
	if s.shortcut == readInteger {
		numbers = to.Numbers[:n]
	} else if to.Cells != nil {
		cells = to.Cells[:n]
	}
	var form varintForm
	s.describe(&form, l.Data, &to)
	readVarints(&form, l.Data, l.At[:n], states, numbers, cells)
	if to.Presence != to.States {
		copy(to.Presence[:], states)
	}
	return states
}

// advance reads some fields at one cursor.
func (r *Reader) advance(steps []step, l *level, i, depth int) {
	end := cutShort
	r.row = int(l.Row[i])
	if l.At[i] <= l.End[i] {
		end = r.fields(steps, l.Data[:l.End[i]], int(l.At[i]), depth)
	}
	l.At[i] = uint32(end)
	if end < 0 {
		l.Leave(i)
	}
}

// readRest reads one field where a kernel left it unread, and returns how often that was.
func (r *Reader) readRest(field []step, l *level, states []column.State, depth int) (count int) {
	for i := 0; ; i, count = i+1, count+1 {
		next := bytes.IndexByte(states[i:], unread)
		if next < 0 {
			return count
		}
		i += next
		r.advance(field, l, i, depth)
	}
}

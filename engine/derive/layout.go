package derive

import (
	"slices"

	"pacstream/engine/column"
)

// layout says which elements of a batch's lists go in which frame. The quantifiers over one list share it.
type layout struct {
	segments []segment
	blocks   []block
	frames   []frameEnd
	// usual says that it has every list of the batch at hand, with no weights or shares, and so serves again.
	usual bool

	capacity   int // of a frame
	rows, work int // in the frame that is not yet ended
}

// segment is the rows from..to-1 of a frame, which are elements of the list in one row of the outer batch. Each
// observed list has at least one, and they come in order.
type segment struct {
	row, from, to int
	share         float64 // of the allowance, for each element
	last, partial bool    // the list ends here; it may have further members, which no frame holds
}

// block is the rows from..to-1 of the Elements, which are copied in one go to a frame, from the given row on.
type block struct{ row, from, to int }

// frameEnd counts the segments and blocks up to the end of a frame.
type frameEnd struct{ segments, blocks int }

type layoutKey struct{ list, capacity int }

func (ev *Evaluator) layout(key layoutKey) *layout {
	l := ev.layouts[key]
	if l == nil {
		l = &layout{capacity: key.capacity}
		ev.layouts[key], ev.steps = l, append(ev.steps, func(*column.Batch) { l.usual = false })
	}
	return l
}

func (l *layout) reset(usual bool) {
	*l = layout{segments: l.segments[:0], blocks: l.blocks[:0], frames: l.frames[:0], usual: usual, capacity: l.capacity}
}

// add lays a list out over as many frames as it takes.
func (l *layout) add(row int, m column.Members, weight int, share float64) {
	for last := false; !last; {
		n := min(m.To-m.From, l.capacity-l.rows)
		if weight > 1 {
			n = min(n, frameWork/weight+1)
		}
		last = m.From+n == m.To
		l.segments = append(l.segments, segment{row, l.rows, l.rows + n, share, last, last && m.Partial})
		l.addElements(m.From, n)
		l.work, m.From = l.work+n*weight, m.From+n
		if l.rows == l.capacity || l.work >= frameWork {
			l.endFrame()
		}
	}
}

// addWhole is add for as long as the lists follow one another and leave room in the frame. It returns the row at which
// it stopped.
func (l *layout) addWhole(lists *column.Column, row, rows int) int {
	if lists.States[row] != column.Observed {
		return row
	}
	n, first := len(l.segments), lists.Members(row).From
	segments, used, shift := slices.Grow(l.segments, rows-row)[:n+rows-row], l.rows, first-l.rows
	for ; row < rows && lists.States[row] == column.Observed; row++ {
		m := lists.Members(row)
		if m.From-shift != used || m.To-shift >= l.capacity {
			break
		}
		s := &segments[n] // written in place, since copying a literal stalls the processor
		s.row, s.from, s.to, s.last, s.partial = row, used, m.To-shift, true, m.Partial
		used, n = m.To-shift, n+1
	}
	l.segments = segments[:n]
	l.addElements(first, used-l.rows)
	return row
}

func (l *layout) addElements(from, count int) {
	if n := len(l.blocks); l.rows > 0 && l.blocks[n-1].to == from {
		l.blocks[n-1].to += count
	} else if count > 0 {
		l.blocks = append(l.blocks, block{l.rows, from, from + count})
	}
	l.rows += count
}

func (l *layout) endFrame() {
	if n := len(l.frames); len(l.segments) > 0 && (n == 0 || l.frames[n-1].segments < len(l.segments)) {
		l.frames = append(l.frames, frameEnd{len(l.segments), len(l.blocks)})
	}
	l.rows, l.work = 0, 0
}

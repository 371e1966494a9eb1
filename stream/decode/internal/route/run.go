package route

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// RunRecords is the most records in a Run: few enough that a cache line of each stays in the nearest cache.
const RunRecords = column.Overrun

// Run is records that lie in one buffer and go to consecutive rows. A reader sweeps it a field at a time: the records
// do not wait for each other, so the processor works on several at once, and each branch goes the same way for most.
//
// A sweep only ever accepts a record. Whatever is unusual it leaves to be read alone, which also words any rejection.
type Run struct {
	Data    []byte   // with whatever lies behind the records, which a sweep may look at but never heeds
	At, End []uint32 // for each record, how far it has been read and where it ends
	Row     int      // of the first record
	Left    bitmap.Bitmap

	places, ends [RunRecords]uint32
	left         [RunRecords / 64]uint64
}

// Start begins a run of records with the given bounds.
func (r *Run) Start(data []byte, from, to []uint32, row int) {
	clear(r.left[:])
	r.Data, r.At, r.End, r.Row, r.Left = data[:cap(data)], r.places[:copy(r.places[:], from)], r.ends[:copy(r.ends[:], to)], row, r.left[:]
}

// All lists the records. A byte indexes the run's arrays with no bounds check.
func (r *Run) All() []uint8 { return column.AllIndexes[:len(r.At)] }

// Watched reports whether Opaque has any effect on the node.
func (n *Node) Watched() bool { return len(n.writers) > 0 || n.OnNested != nil }

// Places returns the array behind At.
func (r *Run) Places() *[RunRecords]uint32 { return &r.places }

// LeaveAll gives up on the run.
func (r *Run) LeaveAll() {
	for w := range r.left {
		r.left[w] = ^uint64(0)
	}
}

// Leave gives up on a record.
func (r *Run) Leave(record int) {
	r.Left.Set(record)
	r.At[record] = uint32(len(r.Data))
}

// NextLeft returns the first record from the given one on that was left, or RunRecords.
func (r *Run) NextLeft(from int) int { return r.Left.Next(from, RunRecords) }

// Finish leaves the records that were not read to their very end.
func (r *Run) Finish() {
	copy(r.places[len(r.At):], r.ends[len(r.At):])
	if r.places == r.ends { // whole arrays compare fastest
		return
	}
	for i, end := range r.End {
		if r.At[i] != end {
			r.Left.Set(i)
		}
	}
}

// Leaf reports whether nothing is read below the node.
func (n *Node) Leaf() bool { return len(n.below) == 0 && n.Each == nil }

// TakesTexts reports whether the node stores strings as they are, or only notes them, unless their length is masked.
func (n *Node) TakesTexts() bool { return n.text != nil || n.onlyPresence }

// Booleans returns, for a run that starts at the row, the states of a leaf that takes Booleans as they are, or else nil.
func (n *Node) Booleans(row int) *[RunRecords]column.State {
	if !n.boolean || !n.Leaf() {
		return nil
	}
	return column.Window(n.states[:], row%column.MaxRows)
}

// Short is the short way into the columns of a leaf that TakesIntegers or TakesTexts, for the rows of a run.
type Short struct {
	States, Presence *[RunRecords]column.State
	Numbers          *[RunRecords]float64     // if it TakesIntegers
	Cells            *[RunRecords]column.Cell // nil unless it stores texts
	Masks            column.Lengths           // of the strings that must go to Node.String
}

// Open points a zero Short at a node, for a run that starts at the row.
func (s *Short) Open(n *Node, row int) *Short {
	inPage := row % column.MaxRows
	s.States, s.Presence, s.Masks = column.Window(n.states[:], inPage), column.Window(n.presence[:], inPage), n.masks
	if n.text != nil {
		s.Cells = column.Window(n.text.Cells, row)
	} else {
		s.Numbers = column.Window(n.numbers[:], inPage)
	}
	return s
}

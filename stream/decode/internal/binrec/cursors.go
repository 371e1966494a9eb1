// Package binrec is what the sweeps of Avro and Protobuf share: cursors into many records, and a kernel that moves them
// all past one field.
package binrec

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

const (
	// MaxDepth is how many levels of nested values a sweep enters. It reads deeper ones singly.
	MaxDepth = 16
	// Fewest is the fewest nested values that repay the fixed cost of sweeping them.
	Fewest = 6
)

// Cursors stand in the records of a run, or in values that are nested in those. At least column.Padding bytes of the
// data follow each End.
type Cursors struct {
	Data        []byte
	Len         int
	At, End     [route.RunRecords]uint32
	Row         [route.RunRecords]int32
	Consecutive bool // each row follows the one before

	run    *route.Run
	outer  *Cursors                // nil for those in the records
	within [route.RunRecords]uint8 // the outer cursor of each
}

// Start puts a cursor in each record of the run, but leaves those at the very end of the data.
func (c *Cursors) Start(run *route.Run) {
	n := len(run.At)
	for ; n > 0 && int(run.End[n-1])+column.Padding > len(run.Data); n-- {
		run.Leave(n - 1)
	}
	c.Data, c.Len, c.Consecutive, c.run, c.outer = run.Data, n, true, run, nil
	copy(c.At[:], run.At)
	copy(c.End[:], run.End)
	first := int32(run.Row)
	for i := range c.Rows() {
		c.Row[i] = first + int32(i)
		if c.At[i] > c.End[i] {
			c.Leave(i)
		}
	}
}

// Finish follows Start. It leaves the records that were not read to their very end.
func (c *Cursors) Finish() {
	copy(c.run.At, c.At[:c.Len])
	c.run.Finish()
}

// Rows returns the row of each cursor.
func (c *Cursors) Rows() []int32 { return c.Row[:c.Len] }

// Outer returns, for each nested cursor, the one in whose value it stands.
func (c *Cursors) Outer() []uint8 { return c.within[:c.Len] }

// Leave gives up on a cursor's record.
func (c *Cursors) Leave(i int) {
	c.At[i] = c.End[i]
	for ; c.outer != nil; c = c.outer {
		i = int(c.within[i])
	}
	c.run.Left.Set(i)
}

// Within makes room for so many cursors that are nested in those others, which must keep their indexes meanwhile.
func (c *Cursors) Within(outer *Cursors, count int) {
	c.Data, c.Len, c.Consecutive, c.outer = outer.Data, count, false, outer
}

// Place puts cursor n in a value that outer cursor i stands in.
func (c *Cursors) Place(n, i uint8, row int32, from, to uint32) {
	c.At[n], c.End[n], c.Row[n], c.within[n] = from, to, row, i
}

// Enter is Within and Place for a span of each of the given outer cursors, with the rows from the given one on.
func (c *Cursors) Enter(outer *Cursors, within []uint8, spans []uint64, row int) {
	c.Within(outer, copy(c.within[:], within))
	c.Consecutive = true
	for n, span := range spans[:c.Len] {
		c.At[n], c.End[n], c.Row[n] = uint32(span>>32), uint32(span), int32(row+n)
	}
}

// Move copies one cursor over another.
func (c *Cursors) Move(from, to uint8) {
	c.At[to], c.End[to], c.Row[to], c.within[to] = c.At[from], c.End[from], c.Row[from], c.within[from]
}

// AllAtEnd reports whether nothing is left to read.
func (c *Cursors) AllAtEnd() bool {
	copy(c.At[c.Len:], c.End[c.Len:])
	return c.At == c.End // whole arrays compare fastest
}

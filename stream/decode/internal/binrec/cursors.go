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
	record [route.RunRecords]uint8 // in the run
}

// Start puts a cursor in each record of the run, but leaves those at the very end of the data.
func (c *Cursors) Start(run *route.Run) {
	n := len(run.At)
	for ; n > 0 && int(run.End[n-1])+column.Padding > len(run.Data); n-- {
		run.Leave(n - 1)
	}
	c.Data, c.Len, c.Consecutive, c.run = run.Data, n, true, run
	copy(c.At[:], run.At)
	copy(c.End[:], run.End)
	copy(c.record[:], run.All())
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

// Leave gives up on a cursor's record.
func (c *Cursors) Leave(i int) {
	c.run.Left.Set(int(c.record[i]))
	c.At[i] = c.End[i]
}

// Within makes room for so many cursors that are nested in those others.
func (c *Cursors) Within(outer *Cursors, count int) {
	c.Data, c.Len, c.Consecutive, c.run = outer.Data, count, false, outer.run
}

// Place puts cursor n in a value of the record that the outer cursor i stands in.
func (c *Cursors) Place(n uint8, outer *Cursors, i uint8, row int32, from, to uint32) {
	c.At[n], c.End[n], c.Row[n], c.record[n] = from, to, row, outer.record[i]
}

// Move copies one cursor over another.
func (c *Cursors) Move(from, to uint8) {
	c.At[to], c.End[to], c.Row[to], c.record[to] = c.At[from], c.End[from], c.Row[from], c.record[from]
}

// AllAtEnd reports whether nothing is left to read.
func (c *Cursors) AllAtEnd() bool {
	copy(c.At[c.Len:], c.End[c.Len:])
	return c.At == c.End // whole arrays compare fastest
}

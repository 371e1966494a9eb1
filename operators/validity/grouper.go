package validity

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"

	"pacstream/engine/column"
	"pacstream/operators"
)

// grouper numbers the distinct values of some text columns within a span, without building a key for each record.
type grouper struct {
	groupOf [column.MaxRows]int32 // of each row, within its span
	firsts  []int32               // the first row of each group

	slots      [1 << slotBits]slot // at most half full
	generation uint32              // slots of other generations are free
	seed       maphash.Seed
	salt       fingerprint // so that no input can aim at one slot
}

// fingerprint is the words of a lone short text's cell, which tell it from every other. Otherwise it is a hash and zero.
type fingerprint struct{ low, high uint64 }

type slot struct {
	fingerprint
	generation uint32
	group      int32
}

const slotBits = 14

// maskedWord stands for both words of a masked value. No cell ends in such a byte.
const maskedWord = ^uint64(0)

func newGrouper() *grouper {
	return &grouper{seed: maphash.MakeSeed(), salt: fingerprint{rand.Uint64(), rand.Uint64()}}
}

func (g *grouper) mix(f fingerprint) uint64 {
	upper, lower := bits.Mul64(f.low^g.salt.low, f.high^g.salt.high)
	return upper ^ lower
}

func (g *grouper) home(f fingerprint) uint64 {
	const golden = 0x9e3779b97f4a7c15
	return g.mix(f) * golden >> (64 - slotBits)
}

// number sets groupOf for the span's rows, and firsts for its groups.
func (g *grouper) number(b *column.Batch, columns []int, span operators.Span) {
	g.generation++
	if g.generation == 0 {
		g.generation = 1
		clear(g.slots[:])
	}
	g.firsts = g.firsts[:0]
	for row := span.From; row < span.To; row++ {
		if len(columns) == 1 {
			row = g.numberKnown(&b.Columns[columns[0]], row, span.To)
			if row == span.To {
				return
			}
		}
		f := g.fingerprint(b, columns, row)
		for i := g.home(f); ; i++ {
			s := &g.slots[i%(1<<slotBits)]
			if s.generation != g.generation {
				*s = slot{f, g.generation, int32(len(g.firsts))}
				g.firsts = append(g.firsts, int32(row))
			} else if s.fingerprint != f || f.high == 0 && !sameValues(b, columns, row, int(g.firsts[s.group])) {
				continue
			}
			g.groupOf[row] = s.group
			break
		}
	}
}

func cellPrint(state column.State, cell *column.Cell) (f fingerprint) {
	f.low, f.high = cell.Words()
	if state != column.Observed {
		f.low, f.high = maskedWord, maskedWord
	}
	return f
}

// numberKnown goes on until a row needs more than one look. It calls nothing, so all that it uses stays in registers.
// The words of a long text's cell are no slot's fingerprint, since they end in its length.
func (g *grouper) numberKnown(c *column.Column, row, to int) int {
	cells, states := c.Cells[:to], c.States[:to]
	for ; uint(row) < uint(len(cells)); row++ {
		f := cellPrint(states[row], &cells[row])
		s := &g.slots[g.home(f)]
		if s.fingerprint != f || s.generation != g.generation {
			break
		}
		g.groupOf[uint(row)%column.MaxRows] = s.group
	}
	return row
}

func (g *grouper) fingerprint(b *column.Batch, columns []int, row int) (f fingerprint) {
	for _, i := range columns {
		c := &b.Columns[i]
		own := cellPrint(c.States[row], &c.Cells[row])
		if c.States[row] == column.Observed && !c.Cells[row].Short() {
			own = fingerprint{low: maphash.Bytes(g.seed, c.Bytes(row))}
		}
		if len(columns) == 1 {
			return own
		}
		f.low = g.mix(fingerprint{f.low, g.mix(own)})
	}
	return f
}

func sameValues(b *column.Batch, columns []int, row, other int) bool {
	for _, i := range columns {
		c := &b.Columns[i]
		observed := c.States[row] == column.Observed
		if observed != (c.States[other] == column.Observed) || observed && !bytes.Equal(c.Bytes(row), c.Bytes(other)) {
			return false
		}
	}
	return true
}

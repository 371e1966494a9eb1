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
	hashes  [column.MaxRows]uint64
	firsts  []int32 // the first row of each group
	sizes   []int64

	slots      [1 << slotBits]slot // at most half full
	generation uint32              // slots of other generations are free
	seed       maphash.Seed
	salt       [2]uint64
}

type slot struct {
	hash       uint64
	generation uint32
	group      int32
}

const (
	slotBits = 14
	// The hash of a text of up to this many bytes is the text itself, so equal hashes need no second look.
	packedBytes = 7
	hashedBit   = 1 << 63
	maskedHash  = 1 << 62
	golden      = 0x9e3779b97f4a7c15
)

func newGrouper() *grouper {
	return &grouper{seed: maphash.MakeSeed(), salt: [2]uint64{rand.Uint64(), rand.Uint64()}}
}

// number sets groupOf for the span's rows, and firsts and sizes for its groups.
func (g *grouper) number(b *column.Batch, columns []int, span operators.Span) {
	g.hash(b, columns, span)
	if g.generation++; g.generation == 0 {
		g.generation, g.slots = 1, [len(g.slots)]slot{}
	}
	g.firsts, g.sizes = g.firsts[:0], g.sizes[:0]
	for row := g.numberKnown(span.From, span.To); row < span.To; row = g.numberKnown(row+1, span.To) {
		hash := g.hashes[row]
		for i := home(hash); ; i++ {
			s := &g.slots[i%(1<<slotBits)]
			if s.generation != g.generation {
				*s = slot{hash, g.generation, int32(len(g.firsts))}
				g.firsts, g.sizes = append(g.firsts, int32(row)), append(g.sizes, 0)
			} else if s.hash != hash || hash&hashedBit != 0 && !sameValues(b, columns, row, int(g.firsts[s.group])) {
				continue
			}
			g.groupOf[row] = s.group
			g.sizes[s.group]++
			break
		}
	}
}

func home(hash uint64) uint64 { return hash * golden >> (64 - slotBits) }

// numberKnown goes on until a row needs more than one look. It calls nothing, so all that it uses stays in registers.
func (g *grouper) numberKnown(row, to int) int {
	for sizes := g.sizes; row < to; row++ {
		hash := g.hashes[uint(row)%column.MaxRows]
		s := &g.slots[home(hash)]
		if s.hash != hash || s.generation != g.generation || hash&hashedBit != 0 {
			break
		}
		g.groupOf[uint(row)%column.MaxRows] = s.group
		sizes[s.group]++
	}
	return row
}

func (g *grouper) hash(b *column.Batch, columns []int, span operators.Span) {
	for n, i := range columns {
		c := &b.Columns[i]
		hashes := g.hashes[span.From:span.To]
		states, cells := c.States[span.From:span.To][:len(hashes)], c.Cells[span.From:span.To][:len(hashes)]
		for row := range hashes {
			low, high := cells[row].Words()
			hash := low | high
			switch {
			case states[row] != column.Observed:
				hash = maskedHash
			case !cells[row].Short():
				hash = maphash.Bytes(g.seed, c.Bytes(span.From+row)) | hashedBit
			case high>>56 > packedBytes+1:
				upper, lower := bits.Mul64(low^g.salt[0], high^g.salt[1])
				hash = upper ^ lower | hashedBit
			}
			if n > 0 {
				hash = (hashes[row]*golden>>1 + hash) | hashedBit
			}
			hashes[row] = hash
		}
	}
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

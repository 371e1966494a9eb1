package validity

import (
	"bytes"
	"hash/maphash"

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

func newGrouper() *grouper { return &grouper{seed: maphash.MakeSeed()} }

// number sets groupOf for the span's rows, and firsts and sizes for its groups.
func (g *grouper) number(b *column.Batch, columns []int, span operators.Span) {
	g.hash(b, columns, span)
	if g.generation++; g.generation == 0 {
		g.generation, g.slots = 1, [len(g.slots)]slot{}
	}
	g.firsts, g.sizes = g.firsts[:0], g.sizes[:0]
	for row := span.From; row < span.To; row++ {
		hash := g.hashes[row]
		for i := hash * golden >> (64 - slotBits); ; i++ {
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

func (g *grouper) hash(b *column.Batch, columns []int, span operators.Span) {
	for n, i := range columns {
		c := &b.Columns[i]
		for row := span.From; row < span.To; row++ {
			hash := uint64(maskedHash)
			if c.States[row] == column.Observed {
				if text := c.Bytes(row); len(text) > packedBytes {
					hash = maphash.Bytes(g.seed, text) | hashedBit
				} else {
					hash = uint64(len(text)) + 1
					for _, char := range text {
						hash = hash<<8 | uint64(char)
					}
				}
			}
			if n > 0 {
				hash = (g.hashes[row]*golden>>1 + hash) | hashedBit
			}
			g.hashes[row] = hash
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

package mining

import (
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
)

// Rows holds the items of some records, in no order. The zero value holds none.
type Rows struct {
	Records int64
	// Words has a word for each item, again and again. A bit that stands for no record is clear in all of them.
	Words []uint64
}

// Append adds the rows from..to-1 of the items' bitmaps.
func (r *Rows) Append(items []bitmap.Bitmap, from, to int) {
	r.Records += int64(to - from)
	for w := from >> 6; w<<6 < to; w++ {
		for _, item := range items {
			r.Words = append(r.Words, item.Within(w, from, to))
		}
	}
}

// Pack returns one row of the items' bitmaps, eight items to a byte.
func Pack(items []bitmap.Bitmap, row int) []byte {
	packed := make([]byte, (len(items)+7)/8)
	for i, item := range items {
		packed[i>>3] |= byte(item[row>>6]>>(row&63)&1) << (i & 7)
	}
	return packed
}

// Unpack gathers rows that Pack made of so many items.
func Unpack(packed [][]byte, items int) *Rows {
	r := &Rows{Records: int64(len(packed)), Words: make([]uint64, (len(packed)+63)/64*items)}
	for row, record := range packed {
		words := r.Words[row>>6*items:]
		for i := range min(items, 8*len(record)) {
			words[i] |= uint64(record[i>>3]>>(i&7)&1) << (row & 63)
		}
	}
	return r
}

// Count counts one clause in the rows from..to-1 of the items' bitmaps. For a few clauses it is cheaper than a Table.
func (s *Space) Count(clause logic.Clause, items []bitmap.Bitmap, from, to int) (c Counts) {
	for w := from >> 6; w<<6 < to; w++ {
		known, satisfied := bitmap.Range(w, from, to), uint64(0)
		for _, l := range clause {
			known &^= items[s.maskedItem(l.Var()-1)][w]
			satisfied |= items[l.Var()-1][w] ^ uint64(int64(l)>>63)
		}
		c.Observed += int64(bits.OnesCount64(known))
		c.Violations += int64(bits.OnesCount64(known &^ satisfied))
	}
	return c
}

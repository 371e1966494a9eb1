package mining

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
	"pacstream/engine/wire"
)

// Rows holds the items of some records, in no order. The zero value holds none.
type Rows struct {
	Records int64
	// Words has a word for each item, for each 64 records. The bits past the last record are clear.
	Words []uint64
}

// Append adds the rows from..to-1 of the items' bitmaps: all of them, or those that are set in among unless that is nil.
func (r *Rows) Append(items []bitmap.Bitmap, from, to int, among bitmap.Bitmap) {
	block := make([]uint64, len(items))
	r.reserve((to - from + 63) / 64 * len(items))
	for w := from >> 6; w<<6 < to; w++ {
		rows := bitmap.Range(w, from, to)
		if among != nil {
			rows &= among[w]
		}
		clear(block)
		taken := 0
		for rows != 0 { // a run of neighbours at a time
			first := bits.TrailingZeros64(rows) & 63
			run := rows &^ (rows + 1<<first)
			for i, item := range items {
				block[i] |= item[w] & run >> first << (taken & 63)
			}
			rows, taken = rows&^run, taken+bits.OnesCount64(run)
		}
		if taken > 0 {
			r.add(block, int64(taken))
		}
	}
}

// Merge adds other rows of the same items.
func (r *Rows) Merge(other *Rows) {
	items := other.items()
	r.reserve(len(other.Words))
	for done := int64(0); done < other.Records; done += 64 {
		r.add(other.Words[int(done/64)*items:][:items], min(other.Records-done, 64))
	}
}

// reserve doubles the room if it is short. Append grows a long slice by only a quarter, and would spend its time copying.
func (r *Rows) reserve(words int) {
	if cap(r.Words)-len(r.Words) < words {
		r.Words = slices.Grow(r.Words, max(words, len(r.Words)))
	}
}

func (r *Rows) items() int { return len(r.Words) / max(int((r.Records+63)/64), 1) }

// add appends up to 64 records, which are the lowest bits of a word for each item.
func (r *Rows) add(block []uint64, records int64) {
	used := r.Records & 63
	r.Records += records
	if used == 0 {
		r.Words = append(r.Words, block...)
		return
	}
	last := r.Words[len(r.Words)-len(block):]
	for i, word := range block {
		last[i] |= word << used
	}
	for i := 0; used+records > 64 && i < len(block); i++ {
		r.Words = append(r.Words, block[i]>>(64-used))
	}
}

// Code writes or reads the rows. The last few records take only the bytes that they fill.
func (r *Rows) Code(c *wire.Codec) {
	items := r.items()
	c.Ints(&r.Records)
	wire.Int(c, &items)
	wholeWords, lastBytes := int(r.Records/64)*items, int(r.Records%64+7)/8
	var packed []byte
	for i, word := range r.Words {
		packed = binary.LittleEndian.AppendUint64(packed, word)
		if i >= wholeWords {
			packed = packed[:len(packed)-8+lastBytes]
		}
	}
	wire.Text(c, &packed)
	if !c.Reading() || !c.Require(r.Records >= 0 && items >= 0 && len(packed) == 8*wholeWords+lastBytes*items) {
		return
	}
	r.Words = make([]uint64, 0, wholeWords+items)
	for len(packed) > 0 {
		var word [8]byte
		size := len(word)
		if len(r.Words) >= wholeWords {
			size = lastBytes
		}
		packed = packed[copy(word[:size], packed):]
		r.Words = append(r.Words, binary.LittleEndian.Uint64(word[:]))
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
	const words = 16 // at a time
	var observed, violated [words]uint64
	for from < to {
		first := from >> 6
		end := min(to-first<<6, 64*words)
		s.Judge(clause, items, first, observed[:(end+63)>>6], violated[:])
		c.Observed += int64(bitmap.Bitmap(observed[:]).Count(from&63, end))
		c.Violations += int64(bitmap.Bitmap(violated[:]).Count(from&63, end))
		from = first<<6 + end
	}
	return c
}

// Judge fills observed with the rows in which all of a clause's atoms are known, and as much of violated with those in
// which it is false. They stand for the items' words from the given one on.
func (s *Space) Judge(clause logic.Clause, items []bitmap.Bitmap, first int, observed, violated bitmap.Bitmap) {
	violated = violated[:len(observed)]
	for w := range observed {
		observed[w], violated[w] = ^uint64(0), ^uint64(0)
	}
	for _, l := range clause {
		isTrue, masked, negated := items[l.Var()-1][first:][:len(observed)], items[s.maskedItem(l.Var()-1)][first:][:len(observed)], uint64(int64(l)>>63)
		for w := range observed {
			observed[w] &^= masked[w]
			violated[w] &^= masked[w] | (isTrue[w] ^ negated)
		}
	}
}

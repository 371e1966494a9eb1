package atom

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// dictionary finds the class of a text. Short texts, the usual kind, take one probe and no unpredictable branch.
type dictionary struct {
	slots []slot
	shift int
	all   map[string]int32
	other int32
}

type slot struct {
	low, high uint64 // the words of the text's cell
	class     int32
	crowded   bool // several keys belong here
}

func newDictionary(s *scale) *dictionary {
	const mostBits = 18
	size := min(bits.Len(uint(len(s.points)))+4, mostBits)
	d := &dictionary{make([]slot, 1<<size), 64 - size, make(map[string]int32, len(s.points)), s.classOf[2*len(s.points)]}
	for i, point := range s.points {
		d.all[point.text] = s.classOf[2*i+1]
		if len(point.text) <= column.MaxShort {
			cell := column.ShortCell([]byte(point.text))
			low, high := cell.Words()
			home := &d.slots[home(low, high, d.shift)]
			*home = slot{low, high, s.classOf[2*i+1], home.high != 0}
		}
	}
	return d
}

func home(low, high uint64, shift int) uint64 {
	return (low ^ low>>29 + high*0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 >> (shift & 63)
}

func (d *dictionary) classify(c *column.Column, rows int, classes []int32) {
	for w := range (rows + 63) / 64 {
		left := d.classifyShort((*[64]column.Cell)(c.Cells[64*w:]), (*[64]int32)(classes[64*w:]))
		for left &= c.Observed.Within(w, 0, rows); left != 0; left &= left - 1 {
			row := 64*w + bits.TrailingZeros64(left)
			class, ok := d.all[string(c.Bytes(row))]
			if !ok {
				class = d.other
			}
			classes[row] = class
		}
	}
}

// classifyShort takes the rows of one word, and returns those that need the map. It calls nothing, so all that it uses
// stays in registers.
func (d *dictionary) classifyShort(cells *[64]column.Cell, classes *[64]int32) (left uint64) {
	slots, shift, other := d.slots, d.shift, d.other
	for i := range cells {
		low, high := cells[i].Words()
		home := &slots[home(low, high, shift)]
		class, listed := other, home.class
		if (home.low^low)|(home.high^high) == 0 {
			class = listed
		}
		classes[i] = class
		if home.crowded || !cells[i].Short() {
			left |= 1 << i
		}
	}
	return left
}

// few reports whether a vector comparison for each of the scale's texts beats a look-up for each record.
func (s *scale) few() bool {
	const mostTexts = 8
	return len(s.points) <= mostTexts && !slices.ContainsFunc(s.points, func(point value) bool { return len(point.text) > column.MaxShort })
}

// compareWithTexts starts every row in the class of unlisted texts, and flips the bits in which its own class differs.
func (r *Reader) compareWithTexts(c *column.Column, s *scale, rows int, bits []bitmap.Bitmap) {
	same, other := r.scratch[0][:bitmap.Words(rows)], s.dictionary.other
	for place, out := range bits {
		for w := range out[:len(same)] {
			out[w] = -uint64(other >> (len(bits) - 1 - place) & 1)
		}
	}
	for i, point := range s.points {
		key := [len(column.Cell{})]byte(column.ShortCell([]byte(point.text)))
		bitmap.Match(column.Raw(c.Cells[:rows]), &key, same)
		for place, out := range bits {
			if (s.classOf[2*i+1]^other)>>(len(bits)-1-place)&1 != 0 {
				for w, word := range same {
					out[w] ^= word
				}
			}
		}
	}
}

// search classifies texts by their order among the points.
func (s *scale) search(c *column.Column, rows int, classes []int32) {
	for row := range c.Observed.Ones(0, rows) {
		text := c.Bytes(row)
		i := sort.Search(len(s.points), func(i int) bool { return s.points[i].text >= string(text) })
		classes[row] = s.classOf[2*i+int(bit(i < len(s.points) && s.points[i].text == string(text)))]
	}
}

func (r *Reader) compareTexts(left, right *column.Column, loose bool, observed bitmap.Bitmap, rows int) {
	for row := range observed.Ones(0, rows) {
		order := bytes.Compare(left.Bytes(row), right.Bytes(row))
		if order != 0 && loose && column.SameNumber(left.Bytes(row), right.Bytes(row)) {
			order = 0
		}
		r.classes[row] = int32(equal + order)
	}
}

package atom

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sort"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// shortKey holds a text of up to 15 bytes and its length.
type shortKey struct{ low, high uint64 }

const shortBytes = 16

var shortMasks = func() (masks [shortBytes]shortKey) {
	for length := range masks {
		masks[length] = shortKey{1<<(8*length) - 1, 1<<(8*max(length-8, 0)) - 1}
	}
	return masks
}()

// newShortKey reads past the end of the text, which must have the capacity for that.
func newShortKey(text []byte) shortKey {
	padded, mask := text[:shortBytes], &shortMasks[len(text)%shortBytes]
	return shortKey{binary.LittleEndian.Uint64(padded) & mask.low, binary.LittleEndian.Uint64(padded[8:])&mask.high | uint64(len(text)+1)<<56}
}

// dictionary finds the class of a text. Short texts, the usual kind, take one probe and no unpredictable branch.
type dictionary struct {
	slots []slot
	shift int
	all   map[string]int32
	other int32
}

type slot struct {
	key     shortKey
	class   int32
	crowded bool // several keys belong here
}

func newDictionary(s *scale) *dictionary {
	const mostBits = 18
	size := min(bits.Len(uint(len(s.points)))+4, mostBits)
	d := &dictionary{make([]slot, 1<<size), 64 - size, make(map[string]int32, len(s.points)), s.classOf[2*len(s.points)]}
	for i, point := range s.points {
		d.all[point.text] = s.classOf[2*i+1]
		if len(point.text) < shortBytes {
			key := newShortKey(append(make([]byte, 0, shortBytes), point.text...))
			home := d.home(key)
			*home = slot{key, s.classOf[2*i+1], home.key != shortKey{}}
		}
	}
	return d
}

func (d *dictionary) home(key shortKey) *slot {
	return &d.slots[(key.low^key.low>>29+key.high*0xd6e8feb86659fd93)*0x9e3779b97f4a7c15>>(d.shift&63)]
}

func (d *dictionary) classify(c *column.Column, rows int, classes []int32) {
	for w := range (rows + 63) / 64 {
		for left := d.classifyShort(c, 64*w, c.Observed.Within(w, 0, rows), (*[64]int32)(classes[64*w:])); left != 0; left &= left - 1 {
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
func (d *dictionary) classifyShort(c *column.Column, first int, rows uint64, classes *[64]int32) (left uint64) {
	for ; rows != 0; rows &= rows - 1 {
		i := bits.TrailingZeros64(rows) & 63
		if text := c.Bytes(first + i); len(text) < shortBytes && cap(text) >= shortBytes {
			key := newShortKey(text)
			if home := d.home(key); !home.crowded {
				class, listed := d.other, home.class
				if (home.key.low^key.low)|(home.key.high^key.high) == 0 {
					class = listed
				}
				classes[i] = class
				continue
			}
		}
		left |= 1 << i
	}
	return left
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
		if order != 0 && loose && sameNumber(left.Bytes(row), right.Bytes(row)) {
			order = 0
		}
		r.classes[row] = int32(equal + order)
	}
}

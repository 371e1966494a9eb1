package column

import (
	"math/big"
	"strconv"

	"pacstream/engine/bitmap"
)

// State says what one record holds for one field. Each bit feeds one of the column's bitmaps.
type State = uint8

const (
	namedBit State = 1 << iota
	presentBit
	observedBit
	wrongBit
	trueBit
	longBit
)

// The states of a cell.
const (
	Unnamed  State = 0                      // absent: the record has no such key
	Null           = namedBit               // absent: null, an empty cell or a missing spelling
	Redacted       = Null | presentBit      // there, but withheld
	Wrong          = Redacted | wrongBit    // there, but of the wrong type
	Observed       = Redacted | observedBit // a value; for a Boolean, false
	True           = Observed | trueBit     // a Boolean that is true
	Long           = Observed | longBit     // a number with more digits than its float64 gives back
)

// Column holds one field of every record in a batch.
//
// A number is kept as the nearest float64 and stands for the shortest decimal that rounds to it. One that differs
// from that decimal is Long, and keeps its digits too. Rounding preserves order, so only ties need the digits.
type Column struct {
	Field
	States   []State
	Numbers  []float64 // meaningful where observed, for the numeric kinds
	Cells    []Cell    // meaningful where observed for a text, and where Long for a number
	Elements *Batch    // of a list, in all rows together

	// Batch.Seal derives these from States.
	Named, Present, Observed, Wrong, True, Long bitmap.Bitmap

	text  []byte // that is too long for its cell, with room for Padding behind it
	batch *Batch
}

// bitmaps lists the derived bitmaps in the order of the state's bits.
func (c *Column) bitmaps() [6]*bitmap.Bitmap {
	return [...]*bitmap.Bitmap{&c.Named, &c.Present, &c.Observed, &c.Wrong, &c.True, &c.Long}
}

// PutNumber stores a number that its float64 gives back exactly.
func (c *Column) PutNumber(row int, number float64) {
	c.States[row], c.Numbers[row] = Observed, number
}

// PutLong stores a number as its nearest float64 and its exact digits, spelled as in JSON.
func (c *Column) PutLong(row int, nearest float64, digits []byte) {
	if c.Cells == nil { // few columns ever hold such a number
		c.Cells = make([]Cell, len(c.States))
	}
	c.PutText(row, digits)
	c.States[row], c.Numbers[row] = Long, nearest
}

// PutDigits stores a number that is spelled with no exponent and no spare zeros. One past a float's range is Wrong.
func (c *Column) PutDigits(row int, digits []byte) {
	w := Writer{Column: c}
	w.putPlain(row, digits)
}

// AppendDigits appends an observed number, exactly.
func (c *Column) AppendDigits(dst []byte, row int) []byte {
	if c.States[row] == Long {
		return append(dst, c.Bytes(row)...)
	}
	return strconv.AppendFloat(dst, c.Numbers[row]+0, 'f', -1, 64)
}

// Exact returns an observed number as a fraction. It allocates, so it is for ties that nothing cheaper settles.
func (c *Column) Exact(row int) *big.Rat {
	exact, _ := new(big.Rat).SetString(string(c.AppendDigits(nil, row)))
	return exact
}

// Clear masks the first rows, and frees the column's texts for reuse.
func (c *Column) Clear(rows int) {
	clear(c.States[:rows])
	c.text = c.text[:0]
}

// Seal derives the bitmaps of the first rows.
func (c *Column) Seal(rows int) {
	if c.Derived && c.Kind == Text { // A change of case can take an accent apart.
		c.rewrite(unstableLeads, 0, rows, Composed)
	}
	for bit, plane := range c.bitmaps() {
		bitmap.Plane(c.States[:rows], bit, *plane)
	}
}

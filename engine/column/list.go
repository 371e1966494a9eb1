package column

import (
	"encoding/binary"
	"slices"
)

const (
	// MaxElements is the most elements that are kept of one array in a record, with those of the arrays within it.
	MaxElements = 1 << 20
	// elementRoom is how many elements one list takes before its batch counts as full.
	elementRoom = 8 * MaxRows
)

// IsList reports whether each value is a run of rows in Column.Elements.
func (k Kind) IsList() bool { return k == List || k == Keyset }

// Members are the rows From..To-1 of a column's Elements. As in Arrow's list views, those of different rows may come
// in any order, and with unused elements between them.
type Members struct {
	From, To int
	Partial  bool // the list may have further members, of which nothing is known
}

// Members returns an observed list.
func (c *Column) Members(row int) Members {
	low, high := c.Cells[row].Words()
	return Members{int(uint32(low)), int(low >> 32), high != 0}
}

// PutMembers stores a list, whose elements have been appended.
func (c *Column) PutMembers(row int, m Members) {
	binary.LittleEndian.PutUint64(c.Cells[row][:8], uint64(m.From)|uint64(m.To)<<32)
	binary.LittleEndian.PutUint64(c.Cells[row][8:], uint64(OneIf(m.Partial)))
	c.States[row] = Observed
	if c.Elements.Full() {
		c.batch.Limit(row + 1)
	}
}

// PutLists stores a list of each length that is Observed. Their elements follow one another from the given one on.
func (c *Column) PutLists(rows []int32, states []State, lengths []uint64, first int) {
	cells, own, next := c.Cells, c.States, uint64(first)
	states, lengths = states[:len(rows)], lengths[:len(rows)]
	for i, row := range rows {
		if cell := &cells[row]; states[i] == Observed {
			binary.LittleEndian.PutUint64(cell[:8], next|(next+lengths[i])<<32)
			binary.LittleEndian.PutUint64(cell[8:], 0)
			own[row], next = Observed, next+lengths[i]
		}
	}
	if i := slices.Index(states, Observed); i >= 0 && c.Elements.Full() {
		c.batch.Limit(int(rows[i]) + 1)
	}
}

// newElements returns a batch that grows as needed. It has no Offsets or bitmaps to speak of: readers Copy or View it.
func newElements(schema *Schema) *Batch {
	b := newBatch(schema, MaxRows)
	b.room = elementRoom
	return b
}

// Append adds a row, with nothing in it, to a batch of elements. At each multiple of MaxRows the columns' arrays may
// move. From there on they have the capacity that those of a new batch have.
func (b *Batch) Append() (row int) {
	if b.Len%MaxRows == 0 && len(b.Columns) > 0 && b.Len == len(b.Columns[0].States) {
		b.resize(2 * b.Len)
	}
	b.Len++
	return b.Len - 1
}

func (b *Batch) resize(rows int) {
	for i := range b.Columns {
		c := &b.Columns[i]
		c.States, c.Numbers, c.Cells = resized(c.States, rows), resized(c.Numbers, rows), resized(c.Cells, rows)
	}
}

func resized[T any](values []T, rows int) []T {
	if values == nil {
		return nil
	}
	moved := make([]T, rows, rows+Overrun)
	copy(moved, values)
	return moved
}

// resetElements also gives back what one huge array has claimed.
func (b *Batch) resetElements() {
	used := b.Len
	b.Reset()
	b.room = elementRoom
	if len(b.Columns) > 0 && len(b.Columns[0].States) > 2*elementRoom && used <= elementRoom {
		b.resize(2 * elementRoom)
	}
}

// release drops the elements of a row that is being erased, if no others follow them.
func (c *Column) release(row int) {
	if m := c.Members(row); c.States[row] == Observed && m.To == c.Elements.Len {
		for ; c.Elements.Len > m.From; c.Elements.Len-- {
			c.Elements.Erase(c.Elements.Len - 1)
		}
	}
}

// summarise works out the state of each summary, from the innermost out.
func (b *Batch) summarise() {
	for _, list := range b.schema.lists {
		lists := &b.Columns[list.column]
		lists.Elements.summarise()
		var usual []State // the summary of a field that every element shows, which is the same for each such field
		for _, s := range list.summaries {
			values, summary := lists.Elements.Columns[s.values].States[:lists.Elements.Len], b.Columns[s.column].States[:b.Len]
			switch {
			case !allHave(values, Observed):
				lists.summarise(values, summary, false)
			case usual == nil:
				lists.summarise(values, summary, true)
				usual = summary
			default:
				copy(summary, usual)
			}
		}
	}
}

func (c *Column) summarise(values, summary []State, usual bool) {
	const anyBits = namedBit | presentBit | wrongBit
	for row := range summary {
		m := c.Members(row)
		all, some := observedBit, State(0)
		switch {
		case c.States[row] != Observed:
			all = 0
		case usual && m.From < m.To:
			some = Observed
		default:
			for _, state := range values[m.From:m.To] {
				all, some = all&state, some|state
			}
		}
		if m.Partial {
			all = 0
		}
		summary[row] = all | some&anyBits
	}
}

func allHave(states []State, bits State) bool {
	wanted := uint64(bits) * 0x0101010101010101
	for ; len(states) >= 8; states = states[8:] {
		if binary.LittleEndian.Uint64(states)&wanted != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(states, func(state State) bool { return state&bits != bits })
}

// borrow lets the column's cells refer to the texts and elements of another.
func (c *Column) borrow(source *Column) {
	c.text, c.Elements = source.text, source.Elements
	if c.Cells == nil && source.Cells != nil {
		c.Cells = make([]Cell, len(c.States))
	}
}

// Copy fills rows, from the given one on, with the rows from..to-1 of another column of the same field. All the rows
// must come from that one column, and are valid for as long as its own are.
func (c *Column) Copy(row int, source *Column, from, to int) {
	c.borrow(source)
	copy(c.States[row:], source.States[from:to])
	if source.Numbers != nil {
		copy(c.Numbers[row:], source.Numbers[from:to])
	}
	if source.Cells != nil {
		copy(c.Cells[row:], source.Cells[from:to])
	}
}

// View is Copy to the first row, but shares the source's memory. The column must not be written from then on.
func (c *Column) View(source *Column, from int) {
	c.text, c.Elements = source.text, source.Elements
	c.States, c.Numbers, c.Cells = rest(source.States, from), rest(source.Numbers, from), rest(source.Cells, from)
}

// rest includes the overrun, since kernels work in whole words.
func rest[T any](values []T, from int) []T {
	if values == nil {
		return nil
	}
	return values[from:cap(values)]
}

// Repeat is Copy for one row of the source, which goes to the rows from..to-1.
func (c *Column) Repeat(from, to int, source *Column, row int) {
	c.borrow(source)
	fill(c.States[from:to], source.States[row])
	if source.Numbers != nil {
		fill(c.Numbers[from:to], source.Numbers[row])
	}
	if source.Cells != nil {
		fill(c.Cells[from:to], source.Cells[row])
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

// LongBytes returns how much text the rows from..to-1 hold outside their cells.
func (c *Column) LongBytes(from, to int) (total int) {
	if len(c.text) == 0 {
		return 0
	}
	for row := from; row < to; row++ {
		if state := c.States[row]; state == Long || state == Observed && c.Numbers == nil {
			if cell := &c.Cells[row]; !cell.Short() {
				_, length := cell.Words()
				total += int(length)
			}
		}
	}
	return total
}

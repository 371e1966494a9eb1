package column

import (
	"unsafe"

	"pacstream/engine/bitmap"
)

const (
	// MaxRows is the most records that a batch holds.
	MaxRows = 8192
	// Overrun is how many cells a decoder may see past the last of MaxRows, though never write.
	Overrun = 256
	// maxCells keeps the batches of wide schemas within a few megabytes.
	maxCells = 1 << 19
	// maxText is how much text one column takes before its batch counts as full.
	maxText = 16 << 20
)

// Batch is a run of records, reused from one run to the next. A decoder fills row Len of each column and then calls
// Accept, or Discard if the record turns out to be bad. Seal makes the batch readable.
type Batch struct {
	Columns []Column
	Len     int
	Offsets []int64 // of each record: its Kafka offset, or its line or ordinal in a file
	// Removals holds the deletes and truncates that were met among these records. It is nil unless the schema asks for them.
	Removals *Batch
	// NoBreaks is set by the decoder that fills the batch.
	NoBreaks NoBreaks

	list     *Column // whose elements these are, if they are
	composed int     // rows
	room     int     // in rows; cut short once a column holds maxText, or a list many elements
	schema   *Schema
}

// NewBatch returns an empty batch with a column for each of the schema's fields.
func NewBatch(schema *Schema) *Batch {
	rows := min(max(maxCells/max(len(schema.Fields), 1), bitmap.BlockRows), MaxRows)
	return newBatch(schema, rows-rows%bitmap.BlockRows)
}

func newBatch(schema *Schema, rows int) *Batch {
	b := &Batch{Columns: make([]Column, len(schema.Fields)), Offsets: make([]int64, rows), room: rows, schema: schema}
	states := newSlab[State](schema, rows, func(Kind) bool { return true })
	numbers, cells := newSlab[float64](schema, rows, Kind.hasNumbers), newSlab[Cell](schema, rows, Kind.hasCells)
	for i, field := range schema.Fields {
		c := &b.Columns[i]
		*c = Column{Field: field, States: states.take(), batch: b}
		for _, bits := range c.bitmaps() {
			*bits = bitmap.New(rows)
		}
		switch {
		case field.Kind.hasNumbers():
			c.Numbers = numbers.take()
		case field.Kind.hasCells():
			c.Cells = cells.take()
		}
	}
	for _, list := range schema.lists {
		c := &b.Columns[list.column]
		c.Elements = newElements(list.elements)
		c.Elements.list = c
	}
	if schema.Removals {
		same := *schema
		same.Removals = false
		b.Removals = NewBatch(&same)
	}
	return b
}

// slab deals out the arrays of columns. Each starts one cache line further round than the last: arrays a power of two
// apart would crowd a record's cells into one set of the cache. Each has a capacity of MaxRows+Overrun or more, so that a
// decoder may see it as an array of that length and need no bounds checks.
type slab[T any] struct {
	rows, stride int
	free         []T
}

// newSlab has an array for each field whose kind needs one.
func newSlab[T any](schema *Schema, rows int, needs func(Kind) bool) *slab[T] {
	const cacheLine = 64
	var cell T
	s, size := &slab[T]{rows: rows, stride: rows + cacheLine/int(unsafe.Sizeof(cell))}, 0
	for _, field := range schema.Fields {
		if needs(field.Kind) {
			size = max(size, MaxRows+Overrun-s.stride) + s.stride
		}
	}
	s.free = make([]T, size)
	return s
}

func (s *slab[T]) take() []T {
	cells := s.free[:s.rows]
	s.free = s.free[s.stride:]
	return cells
}

func (k Kind) hasNumbers() bool { return k.Numeric() || k == Size }

func (k Kind) hasCells() bool { return k == Text || k == Document || k == Type || k.IsList() }

// Limit makes the batch full at so many records, until it is reset.
func (b *Batch) Limit(rows int) { b.room = min(b.room, rows) }

// Room is how many more records the batch takes.
func (b *Batch) Room() int { return max(b.room-b.Len, 0) }

// Full reports whether the batch has no room for another record.
func (b *Batch) Full() bool { return b.Len >= b.room }

// Accept ends the record that was written to row Len.
func (b *Batch) Accept(offset int64) {
	b.Offsets[b.Len] = offset
	b.Len++
}

// Discard forgets what was written to row Len.
func (b *Batch) Discard() { b.Erase(b.Len) }

// Erase forgets what was written to a row that is not yet accepted.
func (b *Batch) Erase(row int) {
	for _, list := range b.schema.lists {
		b.Columns[list.column].release(row)
	}
	for i := range b.Columns {
		b.Columns[i].States[row] = Unnamed
	}
}

// Adopt accepts records that were written ahead, one for each offset, from the given row on. If records before them
// turned out to be bad, they move up to row Len.
func (b *Batch) Adopt(from int, offsets []int64) {
	to := from + len(offsets)
	for i := 0; from > b.Len && from < to && i < len(b.Columns); i++ {
		c := &b.Columns[i]
		copy(c.States[b.Len:], c.States[from:to])
		clear(c.States[max(b.Len+len(offsets), from):to])
		if c.Numbers != nil {
			copy(c.Numbers[b.Len:], c.Numbers[from:to])
		}
		if c.Cells != nil {
			copy(c.Cells[b.Len:], c.Cells[from:to])
		}
	}
	b.Len += copy(b.Offsets[b.Len:], offsets)
}

// Seal composes the texts, and derives the bitmaps of each column that is not Derived from its states.
func (b *Batch) Seal() {
	b.Compose()
	b.summarise()
	for i := range b.Columns {
		if c := &b.Columns[i]; !c.Derived {
			c.Seal(b.Len)
		}
	}
	if b.Removals != nil {
		b.Removals.Seal()
	}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	for i := range b.Columns {
		b.Columns[i].Clear(b.Len)
	}
	for _, list := range b.schema.lists {
		b.Columns[list.column].Elements.resetElements()
	}
	b.Len, b.composed, b.room = 0, 0, len(b.Offsets)
	if b.Removals != nil {
		b.Removals.Reset()
	}
}

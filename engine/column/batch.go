package column

import "pacstream/engine/bitmap"

const (
	// MaxRows is the most records that a batch holds.
	MaxRows = 8192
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

	room int // in rows; cut short once a column holds maxText
}

// NewBatch returns an empty batch with a column for each of the schema's fields.
func NewBatch(schema *Schema) *Batch {
	rows := min(max(maxCells/max(len(schema.Fields), 1), bitmap.BlockRows), MaxRows)
	rows -= rows % bitmap.BlockRows
	b := &Batch{Columns: make([]Column, len(schema.Fields)), Offsets: make([]int64, rows), room: rows}
	for i, field := range schema.Fields {
		b.Columns[i] = newColumn(field, rows)
		b.Columns[i].batch = b
	}
	return b
}

// Full reports whether the batch has no room for another record.
func (b *Batch) Full() bool { return b.Len >= b.room }

// Accept ends the record that was written to row Len.
func (b *Batch) Accept(offset int64) {
	b.Offsets[b.Len] = offset
	b.Len++
}

// Discard forgets what was written to row Len.
func (b *Batch) Discard() {
	for i := range b.Columns {
		b.Columns[i].States[b.Len] = Unnamed
	}
}

// Seal derives each column's bitmaps from its states.
func (b *Batch) Seal() {
	for i := range b.Columns {
		b.Columns[i].seal(b.Len)
	}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	for i := range b.Columns {
		c := &b.Columns[i]
		clear(c.States[:b.Len])
		c.text = c.text[:0]
	}
	b.Len, b.room = 0, len(b.Offsets)
}

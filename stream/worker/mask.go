package worker

import (
	"math/rand/v2"
	"slices"

	"pacstream/engine/column"
	"pacstream/operators"
)

// Mask hides a share of the values at random, for experiments. What it hides depends only on the seed, the record's
// ordinal and the field's name, so `check` and `produce` hide the same values. Event time is never hidden.
type Mask struct {
	Share float64
	Seed  uint64
}

func (m Mask) fieldSeed(path column.Path) uint64 {
	return rand.NewPCG(m.Seed, operators.Hash(path.String())).Uint64()
}

func (m Mask) hides(fieldSeed uint64, ordinal int64) bool {
	var random rand.PCG
	random.Seed(fieldSeed, uint64(ordinal))
	random.Uint64() // The first output of neighbouring seeds is not independent enough.
	return float64(random.Uint64()>>11)/(1<<53) < m.Share
}

func (r *TimeReader) reads(b *column.Batch, path column.Path) bool {
	return slices.ContainsFunc(r.columns, func(i int) bool { return slices.Equal(b.Columns[i].Path, path) })
}

// Hidden keeps, of the fields of the record with some ordinal, those that Apply would hide.
func (m Mask) Hidden(paths []column.Path, b *column.Batch, ordinal int64, times *TimeReader) []column.Path {
	return slices.DeleteFunc(paths, func(path column.Path) bool { return times.reads(b, path) || !m.hides(m.fieldSeed(path), ordinal) })
}

// Apply hides values in a span whose first row has the given ordinal.
func (m Mask) Apply(b *column.Batch, span operators.Span, first int64, times *TimeReader) {
	if m.Share == 0 {
		return
	}
	for i := range b.Columns {
		c := &b.Columns[i]
		if len(c.Path) == 0 || times.reads(b, c.Path) {
			continue
		}
		seed := m.fieldSeed(c.Path)
		for row := span.From; row < span.To; row++ {
			if c.States[row] != column.Unnamed && m.hides(seed, first+int64(row-span.From)) {
				c.States[row] = column.Null
			}
		}
	}
}

package related

import (
	"bytes"
	"slices"

	"github.com/dchest/siphash"

	"pacstream/engine/column"
	"pacstream/schemas/spec"
)

// Routing says how rows are divided. It must be the same for all the rows that ever meet in a Joiner.
type Routing struct {
	Partitions int
	// Secret keys the hash, so that a reader of the rows cannot try values against it, nor a producer crowd one slot.
	Secret [2]uint64
}

// keyReader hashes the key of a row.
type keyReader struct {
	secret [2]uint64
	// Each part of the key is in the first of its columns that shows a value.
	parts           [][]int
	spelled, digits []byte

	// By row of the batch at hand.
	keys  []key
	shown []bool
}

func (x *Extractor) newKeyReader(schema *column.Schema, fields []column.Field) *keyReader {
	r := &keyReader{secret: x.routing.Secret}
	for _, field := range fields {
		r.parts = append(r.parts, []int{schema.Add(field)})
	}
	if i := slices.IndexFunc(x.keys, func(known *keyReader) bool { return slices.EqualFunc(known.parts, r.parts, slices.Equal) }); i >= 0 {
		return x.keys[i]
	}
	r.keys, r.shown, x.keys = make([]key, column.MaxRows), make([]bool, column.MaxRows), append(x.keys, r)
	return r
}

// newRemovalReader finds the key of a row that is gone: in a change event's old row, or else in the message's key.
func (x *Extractor) newRemovalReader(schema *column.Schema, fields []column.Field) *keyReader {
	r := &keyReader{secret: x.routing.Secret}
	for _, field := range fields {
		paths := []column.Path{slices.Concat(column.Keys("$key"), field.Path)}
		switch {
		case field.Path[0].Key == "$key":
			paths = []column.Path{field.Path}
		case x.source.Rules.Input.Envelope == spec.Debezium:
			paths = append([]column.Path{slices.Concat(column.Keys("before"), field.Path)}, paths...)
		case len(fields) == 1:
			paths = append(paths, column.Keys("$key"))
		}
		var candidates []int
		for _, field.Path = range paths {
			candidates = append(candidates, schema.Add(field))
		}
		r.parts = append(r.parts, candidates)
	}
	return r
}

func (r *keyReader) readAll(b *column.Batch, from, to int) {
	c := &b.Columns[r.parts[0][0]]
	for row := from; row < to; row++ {
		if len(r.parts) == 1 && c.States[row] == column.Observed {
			r.keys[row], r.shown[row] = r.hash(r.spell(c, row)), true
		} else {
			r.keys[row], r.shown[row] = r.read(b, row)
		}
	}
}

func (r *keyReader) read(b *column.Batch, row int) (k key, shown bool) {
	r.spelled = r.spelled[:0]
	for _, candidates := range r.parts {
		c := &b.Columns[candidates[0]]
		for i := 1; i < len(candidates) && !observed(c.States[row]); i++ {
			c = &b.Columns[candidates[i]]
		}
		switch {
		case !observed(c.States[row]):
			return k, false
		case len(r.parts) == 1:
			return r.hash(r.spell(c, row)), true
		}
		r.spelled = appendSized(r.spelled, r.spell(c, row))
	}
	return r.hash(r.spelled), true
}

// spell returns an observed value, which is valid until the next call.
func (r *keyReader) spell(c *column.Column, row int) []byte {
	switch {
	case c.Numbers != nil:
		r.digits = c.AppendDigits(r.digits[:0], row)
		return r.digits
	case c.Loose:
		return withoutSpareZeros(c.Bytes(row))
	}
	return c.Bytes(row)
}

func (r *keyReader) hash(spelled []byte) key {
	high, low := siphash.Hash128(r.secret[0], r.secret[1], spelled)
	return key{high, uint32(low)}
}

func (r *keyReader) absent(b *column.Batch, row int) bool {
	return slices.ContainsFunc(r.parts, func(candidates []int) bool { return b.Columns[candidates[0]].States[row] < column.Redacted })
}

// withoutSpareZeros spells 1.0 as 1, and 1.50 as 1.5. It leaves alone what is no such number.
func withoutSpareZeros(text []byte) []byte {
	if len(text) < len("1.0") || text[len(text)-1] != '0' {
		return text
	}
	points := 0
	for i, c := range text {
		if c == '.' {
			points++
		} else if c-'0' > 9 && (i > 0 || c != '-') {
			return text
		}
	}
	if points != 1 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

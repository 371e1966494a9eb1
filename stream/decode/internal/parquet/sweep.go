package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// sweepBytes bounds the text that a sweep takes from one column, of which a dictionary could make any amount.
const sweepBytes = 4 << 20

// flatColumn has one entry for each row of the batch that it fills.
type flatColumn struct {
	cursor
	leaf *shape
	node *route.Node
}

// listColumns is a list, in no other, of whose elements only single values are read.
type listColumns struct {
	*shape
	node   *route.Node
	leaves []*flatColumn
}

// takeColumns has a field read a column at a time, if it can be.
func (r *Reader) takeColumns(s *shape, node *route.Node) bool {
	var leaves []*flatColumn
	switch {
	case s.kind == leafShape && s.repeats == 0:
		leaves, _ = appendLeaves(nil, s, node)
		r.flat = append(r.flat, leaves...)
	case s.kind == listShape && s.repeats == 1 && node.Each != nil && len(node.Elements) == 0 && !node.HasDocument():
		var onlyLeaves bool
		leaves, onlyLeaves = appendLeaves(nil, s.children[0], node.Each)
		if !onlyLeaves || len(leaves) == 0 {
			return false
		}
		r.lists = append(r.lists, listColumns{s, node, leaves})
	}
	for _, c := range leaves {
		r.sweeping = append(r.sweeping, &c.cursor)
	}
	return len(leaves) > 0
}

// appendLeaves finds those that are read of a value, and reports whether nothing else is.
func appendLeaves(leaves []*flatColumn, s *shape, node *route.Node) (_ []*flatColumn, only bool) {
	if s.kind == leafShape {
		return append(leaves, &flatColumn{cursor{column: s.from, defined: s.defined}, s, node}), true
	}
	only = s.kind == recordShape && len(node.Writers()) == 0
	for i := 0; only && i < len(s.children); i++ {
		if found := member(node, s.children[i].name); found != nil {
			leaves, only = appendLeaves(leaves, s.children[i], found)
		}
	}
	return leaves, only
}

// Sweep writes as many rows as it sees fit to the batch, from its Len on, a column at a time. It stops before a row that
// is to be rejected or that has trouble, which is then for Read. The caller accepts the rows.
func (r *Reader) Sweep(b *column.Batch) (rows int, err error) {
	if err := r.seek(r.sweeping); err != nil {
		return 0, err
	}
	rows = min(r.rows.Len(), b.Room())
	for _, c := range r.flat {
		rows = min(rows, c.entriesAtHand())
	}
	for _, l := range r.lists {
		rows = min(rows, l.rowsAtHand())
	}
	if len(r.nested.root.cursors) > 0 || len(r.constants) > 0 {
		rows = r.sweepNested(b, rows)
	}
	for _, c := range r.flat {
		r.sweepFlat(c, b.Len, rows)
	}
	for _, l := range r.lists {
		r.sweepList(l, b.Len, rows)
	}
	r.rows.from += int64(rows)
	return rows, nil
}

// entriesAtHand is how many one sweep may take.
func (c *cursor) entriesAtHand() int {
	return min(c.page.entries-c.entry, sweepBytes/max(c.page.values.longest, 1), 8*column.MaxRows)
}

// rowsAtHand counts those that are known to end within the entries at hand, and on whose lengths the columns agree.
func (l *listColumns) rowsAtHand() int {
	first, entries := l.leaves[0], math.MaxInt
	for _, c := range l.leaves {
		entries = min(entries, c.entriesAtHand())
	}
	levels := first.page.repetitions[first.entry:][:entries]
	for _, c := range l.leaves[1:] {
		if !bytes.Equal(levels, c.page.repetitions[c.entry:][:entries]) {
			return 0
		}
	}
	return max(bytes.Count(levels, []byte{0})-1, 0)
}

// sweepList lays out the lists, and fills each run of elements a column at a time.
func (r *Reader) sweepList(l listColumns, row, rows int) {
	first := l.leaves[0]
	p, entry := first.page, first.entry
	var from, pending int // the rows of the elements that are not yet filled
	fill := func(thenSkip int) {
		for _, c := range l.leaves {
			if pending > 0 {
				r.sweepFlat(c, from, pending)
			}
			c.entry += thenSkip
		}
		pending = 0
	}
	for end := row + rows; row < end; row++ {
		hasItems := p.definitions == nil || p.definitions[entry] > l.defined
		if !hasItems {
			fill(1)
			entry++
			if p.definitions[entry-1] < l.defined {
				l.node.Null(row)
				continue
			}
		}
		list := l.node.StartArray(row)
		for ; hasItems; hasItems = p.repetitions[entry] != 0 {
			if (from+pending)%column.MaxRows == 0 { // the nodes reach only so many rows at a time
				fill(0)
			}
			element, _ := list.Next()
			from, pending, entry = element-pending, pending+1, entry+1
		}
		l.node.Opaque(row)
		list.End()
	}
	fill(0)
}

// sweepNested returns how many of the rows it has read.
func (r *Reader) sweepNested(b *column.Batch, rows int) (done int) {
	for ; done < min(rows, b.Room()); done++ {
		if done > 0 && r.nextRow(r.nested) != nil {
			break
		}
		if rejected, err := r.readRow(r.nested, b.Len+done); rejected != nil || err != nil {
			b.Erase(b.Len + done)
			break
		}
	}
	return done
}

func (r *Reader) sweepFlat(c *flatColumn, row, rows int) {
	p, v := c.page, c.page.values
	if v.count > 0 && v.suit(c.node) {
		for _, w := range c.node.Writers() {
			c.putStates(w.Column.States[row : row+rows])
			switch w.Field().Kind {
			case column.Presence:
			case column.Text:
				gather(w.Column.Cells[row:row+rows], v.cells, &c.cursor)
			default:
				gather(w.Column.Numbers[row:row+rows], v.numbers, &c.cursor)
			}
		}
		c.entry, c.value = c.entry+rows, c.value+p.valuesBetween(c.entry, c.entry+rows, c.defined)
		return
	}
	text := c.leaf.isBytes() && c.leaf.special == ordinary && c.leaf.logical.Meaning == route.Plain
	for end := row + rows; row < end; row, c.entry = row+1, c.entry+1 {
		if p.definitions != nil && p.definitions[c.entry] != c.defined {
			c.node.Null(row)
			continue
		}
		if text {
			c.node.String(row, v.raw(c.index()))
		} else {
			c.leaf.write(v.raw(c.index()), c.node, row, &r.text)
		}
		c.value++
	}
}

func (c *cursor) putStates(states []column.State) {
	repeat(states, column.Observed)
	if c.page.definitions == nil {
		return
	}
	levels := c.page.definitions[c.entry:][:len(states)]
	for i := leadingRun(levels, c.defined); i < len(levels); i += 1 + leadingRun(levels[i+1:], c.defined) {
		states[i] = column.Null
	}
}

// gather fills a row for each entry from the cursor on. It takes the runs between nulls whole.
func gather[T float64 | column.Cell](rows, from []T, c *cursor) {
	p, value := c.page, c.value
	for start := 0; start < len(rows); {
		end := len(rows)
		if p.definitions != nil {
			end = start + leadingRun(p.definitions[c.entry+start:c.entry+end], c.defined)
		}
		run := rows[start:end]
		if p.indices == nil {
			copy(run, from[value:])
		} else {
			for i, index := range p.indices[value:][:len(run)] {
				run[i] = from[index]
			}
		}
		start, value = end+1, value+len(run)
	}
}

// leadingRun returns how many levels, from the first on, are the given one.
func leadingRun(levels []uint8, level uint8) (length int) {
	for ; length+8 <= len(levels); length += 8 {
		if others := binary.LittleEndian.Uint64(levels[length:]) ^ uint64(level)*0x0101010101010101; others != 0 {
			return length + bits.TrailingZeros64(others)/8
		}
	}
	for length < len(levels) && levels[length] == level {
		length++
	}
	return length
}

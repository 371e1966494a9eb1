package parquet

import (
	"encoding/binary"
	"math/bits"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// sweepBytes bounds the text that a sweep takes from one column, of which a dictionary could make any amount.
const sweepBytes = 4 << 20

// flatColumn has one entry for each row.
type flatColumn struct {
	cursor
	leaf *shape
	node *route.Node
}

// Sweep writes as many rows as it sees fit to the batch, from its Len on, a column at a time. It stops before a row that
// is to be rejected or that has trouble, which is then for Read. The caller accepts the rows.
func (r *Reader) Sweep(b *column.Batch) (rows int, err error) {
	if err := r.seek(r.sweeping); err != nil {
		return 0, err
	}
	rows = min(r.rows.Len(), b.Room())
	for i := range r.flat {
		c := &r.flat[i]
		rows = min(rows, c.page.entries-c.entry, sweepBytes/max(c.page.values.longest, 1))
	}
	if len(r.nested.root.cursors) > 0 || len(r.constants) > 0 {
		rows = r.sweepNested(b, rows)
	}
	for i := range r.flat {
		r.sweepFlat(&r.flat[i], b.Len, rows)
	}
	r.rows.from += int64(rows)
	return rows, nil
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
		return
	}
	for end := row + rows; row < end; row, c.entry = row+1, c.entry+1 {
		if p.definitions != nil && p.definitions[c.entry] != c.defined {
			c.node.Null(row)
			continue
		}
		c.leaf.write(v.raw(c.index()), c.node, row, &r.text)
		c.value++
	}
}

func (c *cursor) putStates(states []column.State) {
	if c.page.definitions == nil {
		repeat(states, column.Observed)
		return
	}
	var byLevel [256]column.State
	repeat(byLevel[:c.defined], column.Null)
	byLevel[c.defined] = column.Observed
	for i, level := range c.page.definitions[c.entry:][:len(states)] {
		states[i] = byLevel[level]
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

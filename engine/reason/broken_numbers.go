package reason

import (
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
)

// mostLinesTried is the number of lines beyond which a conflict is not shrunk to those that it needs.
const mostLinesTried = 32

// conflicts charges rows to a few lines whose arithmetic they break together.
type conflicts struct {
	*refiner
	broken      []bitmap.Bitmap // by line
	unexplained bitmap.Bitmap
}

func (c *conflicts) charge() {
	for _, t := range c.consistency {
		for w := range bitmap.Words(c.batch.Len) {
			c.scratch[w] = c.unexplained[w] &^ t.answers[0][w]
		}
		c.group(t.question, c.scratch, c.batch.Len, c)
	}
	for row := range c.unexplained.Ones(0, c.batch.Len) {
		for _, line := range c.needBounds().blame(row) {
			c.broken[line].Set(row)
		}
	}
}

func (c *conflicts) visit(rows rowSet, tooLarge bool) {
	if tooLarge {
		return
	}
	lines := c.linesOf(c.relevant)
	for filled := range rows.chunks(&c.chunk) {
		c.shrink(lines, min(len(lines), mostLinesTried), c.breaking(nil, filled))
	}
}

// breaking returns those of some rows of the chunk that break the lines, or with nil all the pattern's.
func (c *conflicts) breaking(lines []int, rows uint64) uint64 {
	left := c.residual(lines)
	if left.checks == nil {
		return 0
	}
	c.readClasses(left, rows)
	return rows &^ c.records.Holds(&left.checks[0], &c.chunk, rows)
}

// shrink tries to do without each of the first few lines, last first, for rows that break them all together.
func (c *conflicts) shrink(lines []int, untried int, rows uint64) {
	if rows == 0 {
		return
	}
	if untried > 0 {
		fewer := slices.Delete(slices.Clone(lines), untried-1, untried)
		still := c.breaking(fewer, rows)
		c.shrink(fewer, untried-1, still)
		c.shrink(lines, untried-1, rows&^still)
		return
	}
	for ; rows != 0; rows &= rows - 1 {
		row := int(c.chunk[bits.TrailingZeros64(rows)])
		c.unexplained.Clear(row)
		for _, line := range lines {
			c.broken[line].Set(row)
		}
	}
}

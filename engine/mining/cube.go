package mining

import (
	"slices"

	"pacstream/engine/logic"
)

// The digits of a cell. Counted, a cell's digit for an atom asks nothing, that it is true, or that it is masked.
// Solved, the digit asks that the atom is known, that it is true, or that it is false.
const (
	isKnown = iota
	isTrue
	isFalse
	digits
	isMasked = isFalse
)

var cells = [MaxWidth + 1]int{1, 3, 9, 27, 81, 243, 729}

// cube holds the contingency tables of a stem of atoms with each of many last atoms, which are lower than those of the
// stem. A cell's index has a base-3 digit for each atom of the stem, the first atom's lowest. The stem grows by one atom
// at a time, each lower than the one before, and shares the work on those.
type cube struct {
	*Table
	stem   []int
	sets   []itemSet // by cell
	nodes  []*node   // of those sets
	totals []uint32  // of those sets

	last []int
	// rows has a row for each cell: where each last atom is true, and then where each run of them with one mask is known.
	rows    []uint32
	columns int
	knownAt []int // by last atom: the column of its run
	masks   []int // by run: the item, or neverMasked
}

const neverMasked = -1

func (t *Table) newCube() *cube {
	most := cells[t.space.Width-1]
	c := &cube{Table: t, sets: make([]itemSet, most), nodes: make([]*node, most), totals: make([]uint32, most)}
	c.nodes[0], c.totals[0] = &t.root, uint32(t.Records)
	return c
}

// push adds an atom to the stem.
func (c *cube) push(atom int) {
	before := cells[len(c.stem)]
	c.stem = append(c.stem, atom)
	for i, item := range [...]int{atom, c.space.maskedItem(atom)} {
		for cell := range before {
			to := (isTrue+i)*before + cell
			c.nodes[to], c.totals[to] = nil, 0
			if c.totals[cell] > 0 && c.root.counts[item] > 0 {
				set := c.sets[cell].with(item)
				c.sets[to], c.nodes[to], c.totals[to] = set, c.node(set.items[:set.size]), c.countWith(set.items[:set.size-1], set.items[set.size-1])
			}
		}
	}
}

func (c *cube) row(cell int) []uint32 { return c.rows[cell*c.columns:][:c.columns] }

// solve fills the rows for some last atoms, by inclusion and exclusion along each atom of the stem.
func (c *cube) solve(last []int) {
	c.last, c.knownAt, c.masks = last, c.knownAt[:0], c.masks[:0]
	for i, atom := range last {
		mask := c.space.maskedItem(atom)
		if c.root.counts[mask] == 0 {
			mask = neverMasked
		}
		if i == 0 || mask != c.masks[len(c.masks)-1] {
			c.masks = append(c.masks, mask)
		}
		c.knownAt = append(c.knownAt, len(last)+len(c.masks)-1)
	}
	c.columns = len(last) + len(c.masks)
	size := cells[len(c.stem)] * c.columns
	c.rows = slices.Grow(c.rows[:0], size)[:size]
	clear(c.rows)
	for cell, total := range c.totals[:cells[len(c.stem)]] {
		if total > 0 {
			c.gather(cell)
		}
	}
	for _, step := range cells[:len(c.stem)] {
		run := step * c.columns
		for from := 0; from < size; from += digits * run {
			exclude(c.rows[from:][:run], c.rows[from+isTrue*run:][:run], c.rows[from+isMasked*run:][:run])
		}
	}
}

// gather copies the counts of one cell from the table.
func (c *cube) gather(cell int) {
	row, counts := c.row(cell), c.nodes[cell].counts
	for i, atom := range c.last {
		row[i] = counts[atom]
	}
	set := c.sets[cell].items[:c.sets[cell].size]
	for i, mask := range c.masks {
		known := c.totals[cell]
		if mask != neverMasked {
			known -= c.countWith(set, int16(mask))
		}
		row[len(c.last)+i] = known
	}
}

// exclude turns all records into those where an atom is known, and those where it is masked into those where it is false.
func exclude(all, whereTrue, masked []uint32) {
	whereTrue, masked = whereTrue[:len(all)], masked[:len(all)]
	for i := range all {
		known := all[i] - masked[i]
		all[i], masked[i] = known, known-whereTrue[i]
	}
}

// solved returns the records of a cell in which the i-th last atom is as the digit asks.
func (c *cube) solved(cell, i, digit int) int64 {
	row := c.rows[cell*c.columns:]
	known, whereTrue := row[c.knownAt[i]], row[i]
	return int64([digits]uint32{known, whereTrue, known - whereTrue}[digit])
}

// A pattern has bit i set if a clause negates atom i of the stem. The bit after those is for the last atom.
// falsifying returns the digit that makes one of its literals false.
func falsifying(pattern, i int) int { return isFalse - pattern>>i&1 }

// violating returns the cell in which every literal of the stem is false.
func (c *cube) violating(pattern int) (cell int) {
	for i := range c.stem {
		cell += falsifying(pattern, i) * cells[i]
	}
	return cell
}

// counts returns those of a clause that ends with the i-th last atom.
func (c *cube) counts(pattern, i int) Counts {
	return Counts{c.solved(0, i, isKnown), c.solved(c.violating(pattern), i, falsifying(pattern, len(c.stem)))}
}

// each solves for every set of so many of the atoms, which are in ascending order, that may share a clause.
func (c *cube) each(size int, atoms []int, visit func()) {
	clashes, spare := c.space.clashes(), make([][]int, size)
	var extend func(atoms []int)
	extend = func(atoms []int) {
		depth := len(c.stem)
		if depth == size-1 {
			c.solve(atoms)
			visit()
			return
		}
		for i, atom := range atoms {
			lower := atoms[:i]
			if clash := clashes[atom]; clash != nil {
				lower = slices.DeleteFunc(append(spare[depth][:0], lower...), func(other int) bool { return clash[other] })
				spare[depth] = lower
			}
			if len(lower) >= size-1-depth {
				c.push(atom)
				extend(lower)
				c.stem = c.stem[:depth]
			}
		}
	}
	c.stem = c.stem[:0]
	extend(atoms)
}

// solveFor solves for one set of atoms, given from the highest down.
func (c *cube) solveFor(atoms ...int) {
	c.stem = c.stem[:0]
	for _, atom := range atoms[:len(atoms)-1] {
		c.push(atom)
	}
	c.solve(atoms[len(atoms)-1:])
}

// Count returns the counts of a clause whose atoms are in ascending order. In a pruned table, one of the widest must
// have survived.
func (t *Table) Count(clause logic.Clause) Counts {
	atoms, pattern := make([]int, len(clause)), 0
	for i := range clause {
		l := clause[len(clause)-1-i]
		atoms[i] = l.Var() - 1
		if l < 0 {
			pattern |= 1 << i
		}
	}
	c := t.newCube()
	c.solveFor(atoms...)
	return c.counts(pattern, 0)
}

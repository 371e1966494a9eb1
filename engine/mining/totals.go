package mining

import (
	"slices"
	"sync"

	"pacstream/engine/bitmap"
	"pacstream/engine/logic"
	"pacstream/engine/wire"
)

// mostTotals keeps Totals within 32 MB.
const mostTotals = 1 << 22

// Totals counts what a Table does, but for any number of records, and in a form that can be stored. It never changes,
// so it may be read while later ones are made. The zero value counts no records.
type Totals struct {
	Records int64
	counts  []int64 // by set of items: the smaller sets first, and each size in colexicographic order
}

// Code writes or reads the totals.
func (t *Totals) Code(c *wire.Codec) {
	c.Ints(&t.Records)
	c.Counters(&t.counts)
}

// binomials is Pascal's triangle, for as many items as any space has.
var binomials = sync.OnceValue(func() [][MaxWidth + 1]int {
	rows := make([][MaxWidth + 1]int, 2*MostAtoms(1)+1)
	rows[0][0] = 1
	for n := 1; n < len(rows); n++ {
		rows[n][0] = 1
		for k := 1; k <= MaxWidth; k++ {
			rows[n][k] = rows[n-1][k-1] + rows[n-1][k]
		}
	}
	return rows
})

// setsUpTo is the number of sets of one to so many items.
func setsUpTo(items, size int) (sets int) {
	for _, n := range binomials()[items][1 : size+1] {
		sets += n
	}
	return sets
}

// MostTotalledAtoms is the number of atoms that Totals can be kept for at a width, even if each is masked on its own.
func MostTotalledAtoms(width int) int {
	atoms := MostAtoms(width)
	for setsUpTo(2*atoms, width) > mostTotals {
		atoms--
	}
	return atoms
}

// place returns where the sets of a size begin that have the given highest items.
func place(items, size int, highest []int16) int {
	at, choose := setsUpTo(items, size-1), binomials()
	for i, item := range highest {
		at += choose[item][size-i]
	}
	return at
}

// Fits reports whether the totals and the rows may be of this space.
func (s *Space) Fits(t Totals, rows *Rows) bool {
	return (t.Records == 0 || len(t.counts) == setsUpTo(s.Items(), s.Width)) && (rows.Records == 0 || rows.items() == s.Items())
}

// Sum returns the totals with further rows. Spread is as for Table.Add.
func (s *Space) Sum(t Totals, rows *Rows, spread func(tasks int, run func(task int))) Totals {
	if rows.Records == 0 {
		return t
	}
	table, items := s.NewTable(bitmap.CountKernels()[0]), s.Items()
	table.Add(rows, spread)
	sum := Totals{t.Records + rows.Records, make([]int64, setsUpTo(items, s.Width))}
	copy(sum.counts, t.counts)
	var add func(n *node, highest []int16)
	add = func(n *node, highest []int16) {
		counts := sum.counts[place(items, len(highest)+1, highest):]
		for item, count := range n.counts {
			counts[item] += int64(count)
		}
		for item, child := range n.children {
			if child != nil {
				add(child, append(highest, int16(item)))
			}
		}
	}
	add(&table.root, make([]int16, 0, MaxWidth))
	return sum
}

// Contingency counts the records by whether each of a few atoms is true, false or masked.
type Contingency struct {
	space *Space
	items int
	atoms []int
	sets  []itemSet
	cells []int64 // with a base-3 digit for each atom, the first atom's lowest
}

// The digits of a Contingency's cell.
const whenFalse, whenTrue, whenMasked = 0, 1, 2

// NewContingency returns one to fill, again and again.
func (s *Space) NewContingency() *Contingency {
	return &Contingency{space: s, items: s.Items(), sets: make([]itemSet, cells[s.Width]), cells: make([]int64, cells[s.Width])}
}

// Fill takes up to Width distinct atoms, and totals of one or more records.
func (c *Contingency) Fill(t Totals, atoms []int) {
	c.atoms, c.cells[0] = atoms, t.Records
	for i, atom := range atoms {
		for digit, item := range [...]int{atom, c.space.maskedItem(atom)} {
			for cell := range cells[i] {
				to, set := (whenTrue+digit)*cells[i]+cell, c.sets[cell].with(item)
				c.sets[to], c.cells[to] = set, t.counts[place(c.items, int(set.size), set.items[:set.size])]
			}
		}
	}
	// So far the lowest digit asks nothing of its atom.
	for _, step := range cells[:len(atoms)] {
		for from := 0; from < cells[len(atoms)]; from += digits * step {
			for cell := from; cell < from+step; cell++ {
				c.cells[cell] -= c.cells[cell+whenTrue*step] + c.cells[cell+whenMasked*step]
			}
		}
	}
}

// Count counts a condition. Bit i of an assignment says that the i-th atom is true.
func (c *Contingency) Count(holds func(assignment int) bool) (counts Counts) {
	for assignment := range 1 << len(c.atoms) {
		records := c.cell(assignment, 0)
		counts.Observed += records
		if !holds(assignment) {
			counts.Violations += records
		}
	}
	return counts
}

func (c *Contingency) cell(assignment, masked int) int64 {
	cell := 0
	for i := range c.atoms {
		cell += max(assignment>>i&1*whenTrue, masked>>i&1*whenMasked) * cells[i]
	}
	return c.cells[cell]
}

// Measured is a clause with its counts, and with the records in which none of its literals is known to be true.
type Measured struct {
	logic.Clause
	Counts
	Unproved int64
}

// Clauses yields each clause that fails in at most a share of the records in which it is observed, the narrowest first.
// A clause's literals are valid until the next. If the visitor returns false, no more come.
func (s *Space) Clauses(t Totals, share float64, visit func(Measured) bool) {
	c, clause := s.NewContingency(), make(logic.Clause, s.Width)
	var extend func(atoms []int, size int) bool
	extend = func(atoms []int, size int) bool {
		if len(atoms) == size {
			c.Fill(t, atoms)
			return c.clauses(clause[:size], share, visit)
		}
		for atom := slices.Max(append([]int{-1}, atoms...)) + 1; atom < len(s.Atoms); atom++ {
			if !extend(append(atoms, atom), size) {
				return false
			}
		}
		return true
	}
	for size := 1; size <= s.Width && t.Records > 0; size++ {
		if !extend(make([]int, 0, size), size) {
			return
		}
	}
}

func (c *Contingency) clauses(clause logic.Clause, share float64, visit func(Measured) bool) bool {
	observed := c.Count(func(int) bool { return true }).Observed
	for falsifying := range 1 << len(clause) {
		m := Measured{Clause: clause, Counts: Counts{observed, c.cell(falsifying, 0)}}
		if float64(m.Violations) > share*float64(observed) {
			continue
		}
		for masked := range 1 << len(clause) {
			m.Unproved += c.cell(falsifying, masked)
		}
		for i, atom := range c.atoms {
			clause[i] = logic.Lit((atom + 1) * (1 - 2*(falsifying>>i&1)))
		}
		if !visit(m) {
			return false
		}
	}
	return true
}

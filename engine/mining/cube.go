package mining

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

// cube is the contingency table of some atoms. A cell's index has a base-3 digit for each, the first atom's lowest.
// It grows by one atom at a time, each lower than the last, and shares the work on those before.
type cube struct {
	*Table
	atoms   []int
	sets    []itemSet // by cell, of all atoms but the last
	nodes   []*node   // of those sets
	counted []int64
	solved  []int64
}

func (t *Table) newCube() *cube {
	most := cells[t.space.Width]
	c := &cube{Table: t, sets: make([]itemSet, most), nodes: make([]*node, most), counted: make([]int64, most), solved: make([]int64, most)}
	c.nodes[0], c.counted[0] = &t.root, t.Records
	return c
}

// push adds an atom.
func (c *cube) push(atom int) {
	before, masked := cells[len(c.atoms)], c.space.maskedItem(atom)
	c.atoms = append(c.atoms, atom)
	everMasked := c.root.counts[masked] > 0
	for cell, n := range c.nodes[:before] {
		var whereTrue, whereMasked int64
		if n != nil {
			if whereTrue = int64(n.counts[atom]); everMasked {
				whereMasked = c.count(c.sets[cell].with(masked))
			}
		}
		c.counted[isTrue*before+cell], c.counted[isMasked*before+cell] = whereTrue, whereMasked
	}
}

// open prepares for atoms after the last.
func (c *cube) open() {
	atom, before := c.atoms[len(c.atoms)-1], cells[len(c.atoms)-1]
	for digit, item := range [digits]int{isTrue: atom, isMasked: c.space.maskedItem(atom)} {
		for cell := 0; cell < before && digit != isKnown; cell++ {
			set := c.sets[cell].with(item)
			c.sets[digit*before+cell], c.nodes[digit*before+cell] = set, c.node(set.items[:set.size])
		}
	}
}

func (c *cube) pop() { c.atoms = c.atoms[:len(c.atoms)-1] }

// solve fills solved, by inclusion and exclusion along each atom.
func (c *cube) solve() {
	solved := c.solved[:cells[len(c.atoms)]]
	copy(solved, c.counted)
	for _, stride := range cells[:len(c.atoms)] {
		for from := 0; from < len(solved); from += digits * stride {
			for cell := from; cell < from+stride; cell++ {
				known := solved[cell] - solved[cell+isMasked*stride]
				solved[cell], solved[cell+isFalse*stride] = known, known-solved[cell+isTrue*stride]
			}
		}
	}
}

// A pattern has bit i set if a clause negates atom i of the cube.
func falsifying(pattern, i int) int { return (isFalse - pattern>>i&1) * cells[i] }

// violating returns the cell in which every literal is false.
func (c *cube) violating(pattern int) (cell int) {
	for i := range c.atoms {
		cell += falsifying(pattern, i)
	}
	return cell
}

// each solves the cube of every set of so many of the atoms, which are in ascending order, that may share a clause.
func (c *cube) each(size int, atoms []int, visit func()) {
next:
	for i, atom := range atoms {
		for _, other := range c.atoms {
			if c.space.Atoms[atom].excludes(&c.space.Atoms[other]) {
				continue next
			}
		}
		if c.push(atom); len(c.atoms) == size {
			c.solve()
			visit()
		} else {
			c.open()
			c.each(size, atoms[:i], visit)
		}
		c.pop()
	}
}

// solveFor solves the cube of some atoms, given from the highest down.
func (c *cube) solveFor(atoms ...int) {
	c.atoms = c.atoms[:0]
	for i, atom := range atoms {
		if i > 0 {
			c.open()
		}
		c.push(atom)
	}
	c.solve()
}

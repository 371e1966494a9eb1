package mining

import (
	"slices"

	"pacstream/engine/lists"
)

// Prune makes a table of no records pass over the widest clauses that a table of a sample shows to be dead, if so few
// survive that counting them one by one is the cheaper way. It reports whether it did.
func (t *Table) Prune(sample *Table, dead func(Counts) bool) bool {
	const dearer = 8 // roughly, a set of items counted alone against one in a run
	width := t.space.Width
	if width < 3 {
		return false
	}
	all := lists.Indexes(len(t.space.Atoms))
	varying := lists.Map(all, sample.varies)
	most := int(t.space.Candidates()) >> width / dearer
	survivors, c := [][]int{}, sample.newCube()
	c.each(width, all, func() {
		// A sample says nothing of an atom that is constant in it.
		untold := slices.ContainsFunc(c.stem, func(atom int) bool { return !varying[atom] })
		for i, atom := range c.last {
			alive := untold || !varying[atom]
			for pattern := 0; pattern < 1<<width && !alive; pattern++ {
				alive = !dead(c.counts(pattern, i))
			}
			if alive && len(survivors) <= most {
				survivors = append(survivors, append(slices.Clip(c.stem), atom))
			}
		}
	})
	if len(survivors) > most {
		return false
	}
	t.survivors = survivors
	for _, atoms := range survivors {
		for masks := range 1 << width {
			var set itemSet
			for i, atom := range atoms {
				if masks>>i&1 != 0 {
					atom = t.space.maskedItem(atom)
				}
				set = set.with(atom)
			}
			if int(set.size) == width {
				t.want(set)
			}
		}
	}
	return true
}

// want makes the nodes that lead to one of the widest sets, and has the last of them count it.
func (t *Table) want(set itemSet) {
	n, last := &t.root, set.size-1
	for depth, item := range set.items[:last] {
		if n.children[item] == nil {
			n.children[item] = newNode(int(item), depth < int(last)-1)
		}
		n = n.children[item]
	}
	if !slices.Contains(n.wanted, set.items[last]) {
		n.wanted = append(n.wanted, set.items[last])
	}
}

// eachSurvivor solves the cube of every set that pruning left, unless one of its atoms is constant.
func (c *cube) eachSurvivor(visit func()) {
	for _, atoms := range c.survivors {
		if !slices.ContainsFunc(atoms, func(atom int) bool { return !c.varies(atom) }) {
			c.solveFor(atoms...)
			visit()
		}
	}
}

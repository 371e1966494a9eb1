package mining

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Two literals are alike if their correlation is at least this.
const likeness = 0.85

// Curator picks, from the minimal clauses of a table, those worth reading.
type Curator struct {
	// Accept, if set, has the last word on each clause that would be picked.
	Accept func(Found) bool

	*cube
	known       func(logic.Clause) bool
	premises    Premises
	chosen      []logic.Clause
	correlation []float32 // by pair of atoms; NaN until needed
}

// NewCurator takes a test of whether a clause follows from the knowledge and from the order of each field's values.
func (t *Table) NewCurator(known func(logic.Clause) bool) *Curator {
	atoms := len(t.space.Atoms)
	return &Curator{
		cube: t.newCube(), known: known, premises: t.space.axioms(known),
		correlation: slices.Repeat([]float32{float32(math.NaN())}, atoms*atoms),
	}
}

// axioms returns how the atoms of each field bear on one another.
func (s *Space) axioms(known func(logic.Clause) bool) (p Premises) {
	for i := range s.Atoms {
		for j := range i {
			if !overlap(s.Atoms[i].Compares, s.Atoms[j].Compares) {
				continue
			}
			a, b := logic.Lit(j+1), logic.Lit(i+1)
			for _, clause := range []logic.Clause{{a, b}, {a, -b}, {-a, b}, {-a, -b}} {
				if known(clause) {
					p.Add(clause)
				}
			}
		}
	}
	return p
}

// Keep counts a clause as chosen, so that Pick repeats neither it nor its variants.
func (c *Curator) Keep(clause logic.Clause) {
	c.chosen = append(c.chosen, clause)
	c.premises.Add(clause)
}

// Pick returns up to so many clauses, in their given order: none that is known, that follows from those
// before it, or that nearly repeats one of them.
func (c *Curator) Pick(found []Found, most int) (picked []Found) {
	for from := 0; from < len(found) && len(picked) < most; {
		// Of clauses that say the same, as class != "e" and class = "p" do, the plainest goes first.
		to := from + 1
		for to < len(found) && found[to].Counts == found[from].Counts && found[to].Expected == found[from].Expected {
			to++
		}
		equals := slices.Clone(found[from:to])
		slices.SortStableFunc(equals, func(a, b Found) int { return c.space.awkwardness(a.Clause()) - c.space.awkwardness(b.Clause()) })
		for _, f := range equals {
			clause := f.Clause()
			repeats := func(chosen logic.Clause) bool { return c.repeats(clause, chosen) }
			switch {
			case len(picked) == most:
			case slices.ContainsFunc(c.chosen, repeats):
				if f.width == 2 {
					c.premises.Add(clause) // What follows from a variant is a variant of what follows.
				}
			case !c.premises.Imply(clause) && !c.known(clause) && (c.Accept == nil || c.Accept(f)):
				c.Keep(clause)
				picked = append(picked, f)
			}
		}
		from = to
	}
	return picked
}

// repeats reports whether each literal of the chosen clause has a like one in the other. Clauses over the very same
// atoms, such as a rule and its converse, say different things.
func (c *Curator) repeats(clause, chosen logic.Clause) bool {
	for _, l := range chosen {
		if !slices.ContainsFunc(clause, func(m logic.Lit) bool { return c.alike(l, m) }) {
			return false
		}
	}
	return slices.Equal(clause, chosen) || !slices.EqualFunc(clause, chosen, func(l, m logic.Lit) bool { return l.Var() == m.Var() })
}

func (c *Curator) alike(l, m logic.Lit) bool {
	sameSign := (l < 0) == (m < 0)
	if a, b := c.space.atom(l), c.space.atom(m); l.Var() == m.Var() || a.Form == Threshold && b.Form == Threshold && a.Group == b.Group {
		return sameSign
	}
	if c.space.Width == 1 {
		return false
	}
	higher, lower := max(l.Var(), m.Var())-1, min(l.Var(), m.Var())-1
	r := &c.correlation[higher*len(c.space.Atoms)+lower]
	if math.IsNaN(float64(*r)) {
		c.solveFor(higher, lower)
		n, both := float64(c.solved(isKnown, 0, isKnown)), float64(c.solved(isTrue, 0, isTrue))
		x, y := float64(c.solved(isTrue, 0, isKnown)), float64(c.solved(isKnown, 0, isTrue))
		*r = float32((float64(n*both) - float64(x*y)) / max(math.Sqrt(x*(n-x)*y*(n-y)), 1))
	}
	return sameSign && *r >= likeness || !sameSign && *r <= -likeness
}

// negative is what it costs a reader that a literal is negated.
func (s *Space) negative(l logic.Lit) int {
	if l > 0 {
		return 0
	}
	return [...]int{Flag: 1, Category: 2, Threshold: 0}[s.atom(l).Form]
}

// heads lists the ways to end the clause, when it is read as "the other literals are false, so one of these is true".
// The literals of one field stay together.
func (s *Space) heads(clause logic.Clause) (heads []logic.Clause) {
	for _, l := range clause {
		heads = append(heads, lists.Without(clause, func(m logic.Lit) bool {
			return m != l && (s.atom(m).Form == Flag || s.atom(m).Group != s.atom(l).Group)
		}))
	}
	return heads
}

func (s *Space) cost(clause, head logic.Clause) int {
	cost := len(head)
	for _, l := range clause {
		if !slices.Contains(head, l) {
			l = l.Not()
		}
		cost += s.negative(l)
	}
	return cost
}

func (s *Space) awkwardness(clause logic.Clause) int {
	least := math.MaxInt
	for _, head := range s.heads(clause) {
		least = min(least, s.cost(clause, head))
	}
	return least
}

// PlainestHead returns the literals that need fewest negations when they are written after the arrow.
func (s *Space) PlainestHead(clause logic.Clause) logic.Clause {
	return slices.MinFunc(s.heads(clause), func(a, b logic.Clause) int { return s.cost(clause, a) - s.cost(clause, b) })
}

// Head returns the literals that are best written after the arrow: those that need fewest negations, and then the one
// that is most often false, so that the rule goes from the special to the general.
func (t *Table) Head(clause logic.Clause) logic.Clause {
	shareFalse := func(l logic.Lit) float64 {
		known := t.Records - int64(t.root.counts[t.space.maskedItem(l.Var()-1)])
		share := float64(t.root.counts[l.Var()-1]) / float64(max(known, 1))
		if l > 0 {
			return 1 - share
		}
		return share
	}
	return slices.MinFunc(t.space.heads(clause), func(a, b logic.Clause) int {
		return cmp.Or(t.space.cost(clause, a)-t.space.cost(clause, b), cmp.Compare(shareFalse(b[0]), shareFalse(a[0])))
	})
}

// Basis returns the clauses from which, with the given ones, the others follow, surest first, for use as
// knowledge. It leaves out has(f), which says nothing of masked values.
func (s *Space) Basis(found []Found, given []logic.Clause, known func(logic.Clause) bool) (basis []Found) {
	found = lists.Without(found, func(f Found) bool {
		return slices.ContainsFunc(f.Clause(), func(l logic.Lit) bool { return len(s.atom(l).Has) > 0 })
	})
	// The added violation favours, among clauses that never fail, those that are observed most.
	doubt := func(f Found) float64 { return float64(f.Violations+1) / float64(f.Observed) }
	slices.SortStableFunc(found, func(a, b Found) int { return cmp.Compare(doubt(a), doubt(b)) })
	premises := s.axioms(known)
	for _, clause := range given {
		premises.Add(clause)
	}
	for _, f := range found {
		if clause := f.Clause(); !premises.Imply(clause) && !known(clause) {
			premises.Add(clause)
			basis = append(basis, f)
		}
	}
	return basis
}

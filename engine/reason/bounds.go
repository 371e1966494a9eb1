package reason

import (
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/reals"
)

// bounds judges, one at a time, the rows whose patterns are over budget.
type bounds struct {
	*refiner
	box      *reals.Box
	axioms   []*reals.Check // by unknown
	narrowed map[*part]bool // in the row at hand: whether the part can hold
	checks   []*reals.Check
}

func (r *refiner) needBounds() *bounds {
	if r.bounds != nil {
		return r.bounds
	}
	r.bounds = &bounds{refiner: r, box: reals.NewBox(r.unknowns()), axioms: make([]*reals.Check, r.unknowns()), narrowed: map[*part]bool{}}
	for _, unknown := range r.active {
		if n := r.number(unknown); n != nil && n.axiom != reals.True {
			r.bounds.axioms[unknown] = new(reals.NewCheck(n.axiom))
		}
	}
	return r.bounds
}

// propagateBounds works the knowledge into each row's bounds once, for all the rules.
func (r *refiner) propagateBounds(contradictions bitmap.Bitmap) {
	b := r.needBounds()
	clear(r.anyRow)
	for _, tasks := range [][]*task{r.consistency, r.rules} {
		for _, t := range tasks {
			for w, word := range t.overBudget[:bitmap.Words(r.batch.Len)] {
				r.anyRow[w] |= word
			}
		}
	}
	for row := range r.anyRow.Ones(0, r.batch.Len) {
		b.load(row)
		for _, tasks := range [][]*task{r.rules, r.consistency} {
			for _, t := range tasks {
				if t.overBudget.Get(row) && !b.judge(t, row) {
					contradictions.Set(row)
				}
			}
		}
	}
}

// load puts a row into the box, with no knowledge.
func (b *bounds) load(row int) {
	clear(b.narrowed)
	for _, unknown := range b.active {
		switch c := b.columns[unknown]; {
		case b.masks[unknown].Get(row):
			b.box.Mask(unknown)
		case c != nil:
			b.box.Show(unknown, c.Numbers[row])
		default:
			b.box.Show(unknown, float64(b.atoms.Class(b.table.Variables[unknown], row)))
		}
	}
}

// narrow applies some checks and the axioms of some unknowns, and returns the indexes of any that conflict.
func (b *bounds) narrow(checks []*reals.Check, unknowns []int, row int) (conflict []int) {
	b.checks = append(b.checks[:0], checks...)
	for _, unknown := range unknowns {
		if b.axioms[unknown] != nil && b.masks[unknown].Get(row) {
			b.checks = append(b.checks, b.axioms[unknown])
		}
	}
	return b.box.Narrow(b.checks)
}

// judge reports false for a row that contradicts the knowledge.
func (b *bounds) judge(t *task, row int) (consistent bool) {
	for _, p := range t.question.parts {
		holds, done := b.narrowed[p]
		if !done {
			holds = b.narrow(p.checks(), p.unknowns, row) == nil
			b.narrowed[p] = holds
		}
		if !holds {
			return false
		}
	}
	if !t.exhaustive {
		return true
	}
	b.narrow(nil, t.question.own, row)
	var possible [OutOfScope + 1]bool
	for i, check := range t.question.checks() {
		possible[i] = t.answers[i].Get(row) && (t.without == nil || t.without[i].Get(row)) && b.box.Allows(check)
	}
	// With no outcome left the row has no completion, but no lines can be named for that. It stays unknown.
	for i, answers := range t.answers {
		if !possible[i] && slices.Contains(possible[:], true) {
			answers.Clear(row)
		}
	}
	return true
}

// blame returns lines that bounds show a row to break together, if any.
func (b *bounds) blame(row int) (lines []int) {
	b.load(row)
	for _, t := range b.consistency {
		p := t.question.parts[0]
		if slices.ContainsFunc(p.unknowns, func(unknown int) bool { return b.infinite[unknown] != nil && b.infinite[unknown].Get(row) }) {
			continue
		}
		for _, i := range b.narrow(p.checks(), p.unknowns, row) {
			if i < len(p.facts) {
				lines = append(lines, b.facts[p.facts[i]].line)
			}
		}
	}
	return lines
}

package learn

import (
	"cmp"
	"container/heap"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Term is a conjunction of literals.
type Term []logic.Code

// Without returns a copy of the term that lacks its i-th literal.
func (t Term) Without(i int) Term { return slices.Delete(slices.Clone(t), i, i+1) }

// With returns a copy of the term with one more literal.
func (t Term) With(l logic.Code) Term { return append(slices.Clip(t), l) }

// AnyOf returns the disjunction of the terms.
func AnyOf(terms []Term) Formula {
	conjunction := func(term Term) Formula { return Join(And, slices.Sorted(slices.Values(term))) }
	return Formula{Op: Or, Of: lists.Map(terms, conjunction)}
}

// Cover picks candidates greedily, the shorter on a tie, until none proves a row that those picked all refute
// (Haussler 1988). It then drops the picks that later ones made needless.
func Cover(rows Columns, candidates []Term) []Term {
	queue := make(lists.Heap[offer], len(candidates))
	for i, term := range candidates {
		queue[i] = offer{term, Count(rows.Proving(term, rows.All)), i}
	}
	heap.Init(&queue)
	var picked []Term
	for open := rows.All; len(queue) > 0 && queue[0].gain > 0 && Meet(open, open); {
		// Gains only fall, so an offer that is still worth what it was is the best.
		best := &queue[0]
		if gain := Count(rows.Proving(best.term, open)); gain < best.gain {
			best.gain = gain
			heap.Fix(&queue, 0)
			continue
		}
		picked = append(picked, best.term)
		open = rows.Refuting(best.term, open)
		heap.Pop(&queue)
	}
	after := Remaining(rows.All, picked, rows.Refuting)
	before := rows.All
	var needed []Term
	for i, term := range picked {
		if Meet(rows.Proving(term, before), after[i]) {
			needed = append(needed, term)
			before = rows.Refuting(term, before)
		}
	}
	return needed
}

// Remaining returns, for each term, the rows that are left once all later terms have narrowed them down.
func Remaining(rows bitmap.Bitmap, terms []Term, narrow func(Term, bitmap.Bitmap) bitmap.Bitmap) []bitmap.Bitmap {
	after := make([]bitmap.Bitmap, len(terms))
	for i, term := range slices.Backward(terms) {
		after[i] = rows
		rows = narrow(term, rows)
	}
	return after
}

type offer struct {
	term        Term
	gain, order int
}

func (a offer) Before(b offer) bool {
	return cmp.Or(b.gain-a.gain, len(a.term)-len(b.term), a.order-b.order) < 0
}

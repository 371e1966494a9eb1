package graph

import (
	"cmp"
	"context"
	"slices"

	"pacstream/engine/lists"
)

// searchBudget bounds the tuples of parameters that are tried for each count above one. Within it the search is
// exhaustive; past it, only the best tuples are extended.
const searchBudget = 1 << 17

// A type is the set of facts that are true of an example. It is held as the sum of their random signatures, so adding
// a parameter adds to it; two of t types coincide by chance with probability below t²/2⁶⁴.
type signature = uint64

// touch is what a parameter adds to the type of one example.
type touch struct {
	example int
	adds    signature
}

type tally struct{ positives, negatives int }

// fit is how well some parameters do when each type is labelled by its majority, and a tie as negative.
type fit struct {
	parameters            []int // indexes of candidates, ascending
	errors, positiveTypes int
}

func (f fit) compare(g fit) int {
	return cmp.Or(f.errors-g.errors, len(f.parameters)-len(g.parameters), f.positiveTypes-g.positiveTypes)
}

// typing holds the type of each example while parameters come and go.
type typing struct {
	labels  []bool
	types   []signature
	tallies map[signature]tally
	fit
}

func newTyping(labels []bool, types []signature) *typing {
	t := &typing{labels: labels, types: types, tallies: map[signature]tally{}}
	for example := range types {
		t.count(example, 1)
	}
	return t
}

func (t *typing) count(example, change int) {
	weigh := func(of tally, sign int) {
		t.errors += sign * min(of.positives, of.negatives)
		if of.positives > of.negatives {
			t.positiveTypes += sign
		}
	}
	of := t.tallies[t.types[example]]
	weigh(of, -1)
	if t.labels[example] {
		of.positives += change
	} else {
		of.negatives += change
	}
	weigh(of, 1)
	t.tallies[t.types[example]] = of
	if of == (tally{}) {
		delete(t.tallies, t.types[example])
	}
}

// toggle adds a parameter, or with a sign of −1 takes it away.
func (t *typing) toggle(touches []touch, sign int64) {
	for _, touch := range touches {
		t.count(touch.example, -1)
		t.types[touch.example] += touch.adds * signature(sign)
		t.count(touch.example, 1)
	}
}

// search returns the best fit with no parameter, with one, and so on up to most. It stops at one with no error.
func (t *typing) search(ctx context.Context, candidates [][]touch, most int) []fit {
	best := []fit{t.fit}
	shorter := best
	for len(best) <= most && best[len(best)-1].errors > 0 && ctx.Err() == nil {
		var longer []fit
		for _, base := range lists.First(shorter, 1+searchBudget/(1+len(candidates))) {
			for _, c := range base.parameters {
				t.toggle(candidates[c], 1)
			}
			for c, touches := range candidates {
				if !slices.Contains(base.parameters, c) {
					t.toggle(touches, 1)
					longer = append(longer, fit{slices.Sorted(slices.Values(append(slices.Clip(base.parameters), c))), t.errors, t.positiveTypes})
					t.toggle(touches, -1)
				}
			}
			for _, c := range base.parameters {
				t.toggle(candidates[c], -1)
			}
		}
		if len(longer) == 0 {
			break
		}
		slices.SortFunc(longer, func(a, b fit) int { return cmp.Or(a.compare(b), slices.Compare(a.parameters, b.parameters)) })
		shorter = slices.CompactFunc(longer, func(a, b fit) bool { return slices.Equal(a.parameters, b.parameters) })
		best = append(best, shorter[0])
	}
	return best
}

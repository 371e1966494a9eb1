package mso

import (
	"context"
	"math"
	"slices"

	"pacstream/engine/learn/text"
)

// path is the cheapest way found to a state: how many labels it ignores, and where it has placed parameters.
type path struct {
	ignored int
	values  []int
}

// leastError runs the automaton over the whole string, free to ignore a label at the price of one error (Viterbi).
func (x *Index) leastError(ctx context.Context, spots []text.Spot) []int {
	const unreached = math.MaxInt
	a, letters := x.monoid.automaton, x.monoid.letters
	now, next := slices.Repeat([]path{{ignored: unreached}}, len(a.accepts)), make([]path, len(a.accepts))
	now[0] = path{0, make([]int, len(x.parameters))}
	type choice struct{ track, price int }
	var choices []choice
	for offset, letter := range x.text.Letters {
		if offset%(1<<16) == 0 && ctx.Err() != nil {
			return nil
		}
		choices = append(choices[:0], choice{})
		if len(spots) > 0 && spots[0].Position == offset+1 {
			s := spots[0]
			choices = append(choices[:0], choice{x.labelTrack(true), s.Negatives}, choice{x.labelTrack(false), s.Positives})
			spots = spots[1:]
		}
		for state := range next {
			next[state].ignored = unreached
		}
		for placed := range 1 << len(x.parameters) { // placing none comes first, and so wins ties without a copy
			for state, from := range now {
				for _, c := range choices {
					to := &next[a.step(int32(state), x.class[letter]+letters*(placed|c.track))]
					if from.ignored == unreached || from.ignored+c.price >= to.ignored {
						continue
					}
					*to = path{from.ignored + c.price, from.values}
					if placed != 0 {
						to.values = slices.Clone(to.values)
						setEach(to.values, placed, offset+1)
					}
				}
			}
		}
		now, next = next, now
	}
	best := path{ignored: unreached}
	for state, p := range now {
		if a.accepts[state] && p.ignored < best.ignored {
			best = p
		}
	}
	return best.values
}

package text

import (
	"context"
	"errors"
	"math"
	"slices"

	"pacstream/engine/learn"
)

// Existential learns existential formulas about one position. For each letter such a formula picks out a bounded number
// of intervals, so the rule is the union of at most Intervals for each letter that errs least, and of those the fewest.
type Existential struct {
	Text      *String
	Intervals int
}

// Learn implements learn.Learner, in time proportional to the examples times Intervals, after sorting.
func (e Existential) Learn(ctx context.Context, examples []learn.Example[Tuple]) (learn.Hypothesis[Tuple], error) {
	if len(examples) > 0 && len(examples[0].Instance) != 1 {
		return nil, errors.New("existential rules are about one position: no learner with local access exists for more")
	}
	byLetter := make([][]Spot, len(e.Text.Alphabet))
	for _, spot := range Spots(examples) {
		letter := e.Text.At(spot.Position)
		byLetter[letter] = append(byLetter[letter], spot)
	}
	rule := Rule{Arity: 1, text: e.Text}
	var terms []learn.Term
	for letter, spots := range byLetter {
		for _, in := range intervals(spots, min(e.Intervals, len(spots))) {
			term := learn.Term{rule.literal(Test{Letter: new(Letter(letter))})}
			if in[0] > 0 {
				term = append(term, rule.literal(Test{AtMost: spots[in[0]].Position - 1}).Not())
			}
			if in[1] < len(spots)-1 {
				term = append(term, rule.literal(Test{AtMost: spots[in[1]].Position}))
			}
			terms = append(terms, term)
		}
	}
	rule.finish(terms, examples)
	return rule, ctx.Err()
}

// intervals returns the first and last spot of each interval. State 2j is outside after j intervals, and 2j−1 inside
// the j-th.
func intervals(spots []Spot, most int) [][2]int {
	errs := slices.Repeat([]int{math.MaxInt / 2}, 2*most+1)
	errs[0] = 0
	entered := make([]bool, len(spots)*len(errs)) // whether the state began at the spot
	for i, spot := range spots {
		for state := len(errs) - 1; state >= 0; state-- {
			if state > 0 && errs[state-1] < errs[state] {
				errs[state], entered[i*len(errs)+state] = errs[state-1], true
			}
			errs[state] += [2]int{spot.Positives, spot.Negatives}[state%2]
		}
	}
	var found [][2]int
	state, last := slices.Index(errs, slices.Min(errs)), len(spots)-1
	for i := range slices.Backward(spots) {
		if entered[i*len(errs)+state] {
			if state%2 == 1 {
				found = append(found, [2]int{i, last})
			}
			state, last = state-1, i-1
		}
	}
	slices.Reverse(found)
	return found
}

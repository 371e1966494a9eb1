package learn

import (
	"context"
	"slices"
)

// A share of abstentions, or of masked values of an atom, up to this is not worth avoiding.
const rarely = 0.01

// Wary wraps a learner, which goes by the answers that a rule gives and so may lean on a field that is often masked.
// If the rule abstains, it is learned again without such fields, and the better of the two is kept.
type Wary struct{ Learner[Row] }

// Learn implements Learner.
func (w Wary) Learn(ctx context.Context, examples []Example[Row]) (Hypothesis[Row], error) {
	first, err := w.Learner.Learn(ctx, examples)
	if err != nil {
		return nil, err
	}
	score, few := Test(first.Classify, examples), int(rarely*float64(len(examples)))
	if score.Abstained <= few {
		return first, nil
	}
	masked := make([]int, len(examples[0].Instance))
	for _, e := range examples {
		for atom, answer := range e.Instance {
			if answer == Unknown {
				masked[atom]++
			}
		}
	}
	reliable := slices.Clone(examples)
	for i, e := range reliable {
		reliable[i].Instance = slices.Clone(e.Instance)
		for atom, count := range masked {
			if count > few {
				reliable[i].Instance[atom] = Unknown
			}
		}
	}
	second, err := w.Learner.Learn(ctx, reliable)
	if err != nil {
		return nil, err
	}
	// A constant never abstains, and so would beat any rule once enough is masked.
	if second.Classify(make(Row, len(masked))) == Unknown && Test(second.Classify, examples).Loss() < score.Loss() {
		return second, nil
	}
	return first, nil
}

package classic

import (
	"context"
	"math"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/learn/linear"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

const (
	// ridge is small, so that on separable examples the fit approaches the widest margin.
	ridge = 0.01
	steps = 40
	// patience is how many rounds may pass without a cheaper rule, once there is one that is not constant.
	patience = 4
)

// Halfspace learns a weighted vote of literals. It adds atoms to a logistic regression, the most helpful first, and
// rounds the weights to the smallest integers that serve.
type Halfspace struct{ Atoms []learn.Atom }

// Learn implements learn.Learner.
func (h Halfspace) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	columns := learn.Transpose(examples, len(h.Atoms))
	all, signs := linear.Atoms(columns), linear.Signs(examples)
	features := linear.Features{{Plus: columns.All, Minus: make([]uint64, len(columns.All))}}
	weights := []float64{0}
	var used []int
	var best learn.Formula
	bestCost := math.Inf(1)
	for stale := 0; stale < patience && ctx.Err() == nil; {
		slopes := linear.Fit(features, signs, weights, ridge, steps)
		votes := make([]linear.Vote, len(used))
		for i, atom := range used {
			votes[i] = linear.Vote{Odd: []logic.Code{learn.Is(atom)}, Weight: weights[i+1]}
		}
		if f, cost := linear.Round(votes, columns, signs); cost < bestCost {
			best, bestCost, stale = f, cost, 0
		} else if len(best.Of) > 0 {
			stale++
		}
		if len(used) == len(h.Atoms) {
			break
		}
		gradient := make([]float64, len(all))
		all.Correlate(slopes, gradient)
		fresh := slices.DeleteFunc(linear.Strongest(gradient, len(all)), func(atom int) bool { return slices.Contains(used, atom) })
		for _, atom := range lists.First(fresh, 1+len(used)/3) {
			used, features, weights = append(used, atom), append(features, all[atom]), append(weights, 0)
		}
	}
	return learn.NewRule(best, h.Atoms), ctx.Err()
}

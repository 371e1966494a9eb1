package parity

import (
	"context"
	"math"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/learn/linear"
)

const (
	// A run ends after patience rounds without progress, once it has more than manyParities or fewer than examplesEach.
	patience     = 8
	manyParities = 500
	examplesEach = 16
	// maxDirect bounds parities times examples in a run that cannot use the transform.
	maxDirect = 1 << 19
	steps     = 20
)

// Logistic fits weights by logistic regression, so labels may be wrong and the target need not be monotone. Each round
// adds the neighbouring parities with the steepest gradient. A fifth of the examples only judge when to stop.
func Logistic(ctx context.Context, examples []learn.Example[learn.Row], atoms int, epsilon float64) (Sum, error) {
	chosen := telling(examples, atoms)
	var fitted, judged []learn.Example[learn.Row]
	for i, e := range examples {
		if i%5 == 4 {
			judged = append(judged, e)
		} else {
			fitted = append(fitted, e)
		}
	}
	if len(judged) == 0 {
		return Sum{chosen, map[uint64]int{0: 1}}, nil
	}
	train, validation := newSample(fitted, atoms, chosen), newSample(judged, atoms, chosen)
	masks, weights, sums := []uint64{0}, []float64{0}, make([]float64, len(judged))
	var best Sum
	least, stale := math.Inf(1), 0
	for ctx.Err() == nil {
		slopes := linear.Fit(train.design(masks), train.signs, weights, 1, steps)
		validation.design(masks).Sum(weights, sums)
		stale++
		if validation.errorRate(sums) < least {
			best, least, stale = Sum{chosen, map[uint64]int{0: 1}}, validation.errorRate(sums), 0
			for i, mask := range masks {
				best.Weights[mask] += 2 * int(math.Round(64*weights[i]))
			}
		}
		used := slices.Sorted(slices.Values(masks))
		fresh := slices.DeleteFunc(train.around(masks), func(mask uint64) bool {
			_, found := slices.BinarySearch(used, mask)
			return found
		})
		if least <= 0.8*epsilon || stale >= patience && len(masks) > min(manyParities, len(fitted)/examplesEach) || len(fresh) == 0 ||
			len(masks) > len(fitted) || train.points == nil && len(masks)*len(fitted) > maxDirect {
			break
		}
		gradient := make([]float64, len(fresh))
		train.design(fresh).Correlate(slopes, gradient)
		for _, i := range linear.Strongest(gradient, max(4, len(masks)/4)) {
			masks, weights = append(masks, fresh[i]), append(weights, 0)
		}
	}
	return best, ctx.Err()
}

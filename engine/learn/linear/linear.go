// Package linear fits weighted sums of ±1 features by logistic regression, and rounds them to formulas.
package linear

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
)

// Design is a matrix with a row for each example and a column for each feature.
type Design interface {
	// Sum sets each example's weighted sum of the features.
	Sum(weights, sums []float64)
	// Correlate sets each feature's inner product with a value for each example.
	Correlate(values, products []float64)
}

// Feature is +1 on some examples and −1 on others. Where it is masked it is 0.
type Feature struct{ Plus, Minus bitmap.Bitmap }

// Features is the design that sums directly.
type Features []Feature

// Sum implements Design.
func (fs Features) Sum(weights, sums []float64) {
	clear(sums)
	add := func(rows bitmap.Bitmap, weight float64) {
		for w, word := range rows {
			for ; word != 0; word &= word - 1 {
				sums[w<<6+bits.TrailingZeros64(word)] += weight
			}
		}
	}
	for i, f := range fs {
		add(f.Plus, weights[i])
		add(f.Minus, -weights[i])
	}
}

// Correlate implements Design. It tabulates the sums of all subsets of eight examples, so a feature takes one look-up
// for each byte.
func (fs Features) Correlate(values, products []float64) {
	clear(products)
	var subsets [8][256]float64
	for w := 0; w<<6 < len(values); w++ {
		var block [64]float64
		copy(block[:], values[w<<6:])
		for b := range subsets {
			for set := uint(1); set < 256; set++ {
				subsets[b][set] = subsets[b][set&(set-1)] + block[b<<3+bits.TrailingZeros(set)]
			}
		}
		for i, f := range fs {
			plus, minus, sum := f.Plus[w], f.Minus[w], 0.0
			for b := range subsets {
				sum += subsets[b][uint8(plus)] - subsets[b][uint8(minus)]
				plus, minus = plus>>8, minus>>8
			}
			products[i] += sum
		}
	}
}

// Signs returns the labels as +1 and −1.
func Signs[X any](examples []learn.Example[X]) []float64 {
	signs := make([]float64, len(examples))
	for i, e := range examples {
		signs[i] = -1
		if e.Label {
			signs[i] = 1
		}
	}
	return signs
}

// Fit moves the weights some L-BFGS steps towards the least of logistic loss plus ridge·‖w‖²/2. It returns the
// derivative of the loss by each example's sum, whose correlation with a new feature says how much that would help.
func Fit(d Design, signs, weights []float64, ridge float64, steps int) (slopes []float64) {
	m := float64(len(signs))
	slopes = make([]float64, len(signs))
	loss := func(w []float64) float64 {
		d.Sum(w, slopes)
		total := ridge * floats.Dot(w, w) / 2
		for i, sum := range slopes {
			margin := signs[i] * sum
			tail := math.Exp(-math.Abs(margin))
			total += math.Log1p(tail) + max(-margin, 0)
			if margin < 0 {
				slopes[i] = -signs[i] / (1 + tail)
			} else {
				slopes[i] = -signs[i] * tail / (1 + tail)
			}
		}
		return total / m
	}
	// The optimiser asks for the loss and then for the gradient at the same point, and the two share their work.
	at := make([]float64, len(weights))
	problem := optimize.Problem{
		Func: func(w []float64) float64 {
			copy(at, w)
			return loss(w)
		},
		Grad: func(gradient, w []float64) {
			if !floats.Equal(at, w) {
				copy(at, w)
				loss(w)
			}
			d.Correlate(slopes, gradient)
			floats.AddScaled(gradient, ridge, w)
			floats.Scale(1/m, gradient)
		},
	}
	// The only error is a line search that can get no further, and the best point so far is then what we want.
	if result, _ := optimize.Minimize(problem, weights, &optimize.Settings{MajorIterations: steps}, &optimize.LBFGS{}); result != nil {
		copy(weights, result.X)
	}
	loss(weights)
	return slopes
}

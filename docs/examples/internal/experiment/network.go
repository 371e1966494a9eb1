// Package experiment trains small perceptrons with and without the semantic loss, for the examples beside it.
package experiment

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Network is a perceptron with tanh between its layers. Its outputs are logits.
type Network struct {
	weights, biases []*parameter
	steps           float64
}

// parameter is a matrix with the running moments of its gradient, for Adam (Kingma and Ba, 2015).
type parameter struct {
	*mat.Dense
	mean, square []float64
}

func newParameter(rows, columns int) *parameter {
	return &parameter{mat.NewDense(rows, columns, nil), make([]float64, rows*columns), make([]float64, rows*columns)}
}

func (p *parameter) update(gradient []float64, steps float64) {
	const rate, decay, squareDecay = 0.003, 0.9, 0.999
	step := rate * math.Sqrt(1-math.Pow(squareDecay, steps)) / (1 - math.Pow(decay, steps))
	values := p.RawMatrix().Data
	for i, slope := range gradient {
		p.mean[i] += (1 - decay) * (slope - p.mean[i])
		p.square[i] += (1 - squareDecay) * (slope*slope - p.square[i])
		values[i] -= step * p.mean[i] / (math.Sqrt(p.square[i]) + 1e-8)
	}
}

// NewNetwork returns a random network with layers of the given widths, from its inputs to its outputs.
func NewNetwork(random *rand.Rand, widths ...int) *Network {
	n := &Network{}
	for i, outputs := range widths[1:] {
		weights := newParameter(widths[i], outputs)
		weights.Apply(func(int, int, float64) float64 { return random.NormFloat64() / math.Sqrt(float64(widths[i])) }, weights.Dense)
		n.weights, n.biases = append(n.weights, weights), append(n.biases, newParameter(1, outputs))
	}
	return n
}

// forward returns the values of every layer, with a row for each row of inputs.
func (n *Network) forward(inputs [][]float64) []*mat.Dense {
	layers := []*mat.Dense{mat.NewDense(len(inputs), len(inputs[0]), slices.Concat(inputs...))}
	for i, weights := range n.weights {
		var layer mat.Dense
		layer.Mul(layers[i], weights.Dense)
		for row := range inputs {
			floats.Add(layer.RawRowView(row), n.biases[i].RawRowView(0))
		}
		if i < len(n.weights)-1 {
			layer.Apply(func(_, _ int, x float64) float64 { return math.Tanh(x) }, &layer)
		}
		layers = append(layers, &layer)
	}
	return layers
}

// Logits returns the outputs for each row of inputs.
func (n *Network) Logits(inputs [][]float64) *mat.Dense { return n.forward(inputs)[len(n.weights)] }

// Step takes one step down a loss, whose gradient by the logits the caller stores in slopes.
func (n *Network) Step(inputs [][]float64, gradient func(logits, slopes *mat.Dense)) {
	layers := n.forward(inputs)
	logits := layers[len(n.weights)]
	slopes := mat.NewDense(len(inputs), logits.RawMatrix().Cols, nil)
	gradient(logits, slopes)
	n.steps++
	for i, weights := range slices.Backward(n.weights) {
		var byWeight, byInput mat.Dense
		byWeight.Mul(layers[i].T(), slopes)
		byBias := make([]float64, slopes.RawMatrix().Cols)
		for row := range inputs {
			floats.Add(byBias, slopes.RawRowView(row))
		}
		if i > 0 {
			byInput.Mul(slopes, weights.T())
			byInput.Apply(func(r, c int, slope float64) float64 { y := layers[i].At(r, c); return slope * (1 - y*y) }, &byInput)
		}
		weights.update(byWeight.RawMatrix().Data, n.steps)
		n.biases[i].update(byBias, n.steps)
		slopes = &byInput
	}
}

// AddCrossEntropy adds to slopes the gradient of the cross-entropy between sigmoids of the logits and the target.
func AddCrossEntropy(slopes, logits []float64, target []bool) {
	for i, logit := range logits {
		slopes[i] += 1 / (1 + math.Exp(-logit))
		if target[i] {
			slopes[i]--
		}
	}
}

// Numbers returns flags as inputs of 0 and 1.
func Numbers(flags ...[]bool) []float64 {
	all := slices.Concat(flags...)
	numbers := make([]float64, len(all))
	for i, set := range all {
		if set {
			numbers[i] = 1
		}
	}
	return numbers
}

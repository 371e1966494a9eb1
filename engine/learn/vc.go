package learn

import (
	"math"
	"sort"
)

// VC describes an infinite class by its Vapnik–Chervonenkis dimension, which takes the place of ln |C| in Occam's bound.
type VC struct {
	Dimension int
	// Choice is the length in nats of naming this class among the others that the learner might have answered from.
	Choice float64
}

// LogLabellings bounds, by Sauer's lemma, the ways in which the class can label twice so many examples, and adds Choice.
func (v VC) LogLabellings(examples int) float64 {
	points, d := 2*float64(examples), float64(v.Dimension)
	if points <= d {
		return v.Choice + points*math.Ln2
	}
	return v.Choice + d*(1+math.Log(points/d))
}

// Promise is like that of a finite class. Half of δ goes to the bound for a perfect score (Blumer, Ehrenfeucht, Haussler
// and Warmuth 1989), and half to Vapnik's on relative deviations, which holds for any.
func (v VC) Promise(training Score, delta float64) float64 {
	if training.Right == 0 {
		return 1
	}
	m, labellings := float64(training.Total()), v.LogLabellings(training.Total())
	if training.Right == training.Total() {
		return min(1, 2*(labellings+math.Log(4/delta))/(m*math.Ln2))
	}
	seen, slack := 1-float64(training.Right)/m, 4*(labellings+math.Log(8/delta))/m
	return min(1, seen+slack/2+math.Sqrt(slack*slack/4+slack*seen))
}

// Needed is the number of examples on which a perfect score promises an error of at most ε.
func (v VC) Needed(epsilon, delta float64) int {
	return sort.Search(math.MaxInt/2, func(m int) bool { return v.Promise(Score{Right: m}, delta) <= epsilon })
}

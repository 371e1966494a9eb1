package learn

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
)

// Needed is Occam's bound, m ≥ (1/ε)·ln(|C|/δ): with probability 1−δ, every hypothesis of the class that is right on
// that many independent examples errs on at most ε of all.
func Needed(logClass, epsilon, delta float64) int {
	return int(math.Ceil((logClass - math.Log(delta)) / epsilon))
}

// Promise bounds, with probability 1−δ, the error of a hypothesis by its score on the examples that it was learned
// from. An abstention counts as an error, so the bound holds whatever is masked. With a perfect score this is Occam's
// bound solved for ε; otherwise it is the same union bound over Chernoff's.
func Promise(logClass float64, training Score, delta float64) float64 {
	if training.Right == 0 {
		return 1
	}
	m := float64(training.Total())
	seen, budget := 1-float64(training.Right)/m, (logClass-math.Log(delta))/m
	low, high := seen, 1.0
	for range 50 {
		if mid := (low + high) / 2; divergence(seen, mid) > budget {
			high = mid
		} else {
			low = mid
		}
	}
	return high
}

// divergence is the Kullback–Leibler divergence between two coins, for p < 1.
func divergence(p, q float64) float64 {
	d := (1 - p) * math.Log((1-p)/(1-q))
	if p > 0 {
		d += p * math.Log(p/q)
	}
	return d
}

const (
	// fewExamples is too few to tell noise from pattern, so they are fitted as closely as the class allows.
	fewExamples = 32
	// redundancy discounts the length of a formula, because many spellings mean the same (Quinlan 1995).
	redundancy = 0.6
)

// Cost ranks hypotheses on the same examples: the nats that it takes to write one down and to point out its mistakes.
func Cost(length float64, s Score) float64 {
	total := float64(s.Total())
	wrong := s.Loss()
	if total < fewExamples {
		return wrong + length/1e6
	}
	// Past one half, more mistakes would be cheaper to point out.
	return redundancy*length + combin.LogGeneralizedBinomial(total, min(wrong, total/2)) + max(0, wrong-total/2)
}

// Prices lists what a literal might have to earn, in examples put right, from strict to lenient. A learner fits once
// at each price and lets Cost choose.
func Prices(examples int) []float64 {
	var prices []float64
	// Chance alone puts some √n of n examples right, so with few the strictest price is of that order.
	for price := max(float64(examples)/128, 0.4*math.Sqrt(float64(examples))); price > 0.1; price /= 2 {
		prices = append(prices, price)
	}
	return append(prices, 0.01)
}

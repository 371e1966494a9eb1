package bitmap

import "math"

// Term is a column of numbers and its coefficient.
type Term = struct {
	numbers     []float64
	coefficient float64
}

// NewTerm returns a term. As for Below, the capacity of numbers must reach the next multiple of 64.
func NewTerm(coefficient float64, numbers []float64) Term {
	return Term{numbers[:(len(numbers)+63)&^63], coefficient}
}

// leastSure is far above all that underflow can lose, for coefficients within ±2²⁰⁰.
const leastSure = 0x1p-500

// Signs adds a constant and some terms of equal length, row by row. It sets a row's bit in positive if the sum is, and
// in sure if rounding, of the inputs too, cannot have changed its sign. No sum that overflows or is NaN is sure.
func Signs(constant float64, terms []Term, positive, sure Bitmap) {
	words := len(terms[0].numbers) / 64
	for _, t := range terms {
		_ = t.numbers[:64*words]
	}
	if HasAVX2 {
		signsAVX2(constant, tolerance(terms), leastSure, terms, positive[:words], sure[:words])
	} else {
		signsPortable(constant, tolerance(terms), leastSure, terms, positive[:words], sure[:words])
	}
}

// tolerance allows twice what rounding can lose: for each input, product and sum, 2⁻⁵³ of the terms' total size.
func tolerance(terms []Term) float64 { return float64(len(terms)+3) * 0x1p-52 }

func signsPortable(constant, tolerance, least float64, terms []Term, positive, sure []uint64) {
	for w := range positive {
		var above, far uint64
		for i := range 64 {
			sum, size := constant, math.Abs(constant)
			for _, t := range terms {
				product := float64(t.coefficient * t.numbers[64*w+i])
				sum, size = sum+product, size+math.Abs(product)
			}
			above |= bit(sum > 0) << i
			far |= bit(math.Abs(sum) > float64(size*tolerance)+least) << i
		}
		positive[w], sure[w] = above, far
	}
}

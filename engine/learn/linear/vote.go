package linear

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// maxVotes bounds the operands of a rounded formula, in which a weight is spelled by repetition.
const maxVotes = 1024

// Vote is a parity of literals (most often of one) that counts for the target by its weight, or against if negative.
type Vote struct {
	Odd    []logic.Code
	Weight float64
}

// Tally returns the votes, with their weights scaled and rounded, as an AtLeast formula whose Need is yet to be set.
func Tally(votes []Vote, scale float64) learn.Formula {
	f := learn.Formula{Op: learn.AtLeast}
	for _, v := range votes {
		if weight := int(math.Round(math.Abs(v.Weight) * scale)); weight > 0 {
			odd := slices.Clone(v.Odd)
			if v.Weight < 0 {
				odd[0] = odd[0].Not()
			}
			f.Of, f.Weights = append(f.Of, learn.Join(learn.Xor, odd)), append(f.Weights, weight)
		}
	}
	return f
}

// Round returns the formula of least learn.Cost among ever finer roundings of the votes, and that cost. The columns
// hold all the examples, in the order of their signs.
func Round(votes []Vote, c learn.Columns, signs []float64) (learn.Formula, float64) {
	var heaviest, total float64
	var sides, known Features
	for _, v := range votes {
		heaviest, total = max(heaviest, math.Abs(v.Weight)), total+math.Abs(v.Weight)
		f, either := Odd(c, v.Odd), make(bitmap.Bitmap, len(c.All))
		for w := range either {
			either[w] = f.Plus[w] | f.Minus[w]
		}
		sides, known = append(sides, f), append(known, Feature{Plus: either})
	}
	weights, margins, cast := make([]float64, len(votes)), make([]float64, c.Len), make([]float64, c.Len)
	try := func(scale float64) (learn.Formula, float64) {
		for i, v := range votes {
			weights[i] = math.Round(v.Weight * scale)
		}
		sides.Sum(weights, margins)
		for i := range weights {
			weights[i] = math.Abs(weights[i])
		}
		known.Sum(weights, cast)
		f := Tally(votes, scale)
		var score learn.Score
		f.Need, score = threshold(int(floats.Sum(weights)), margins, cast, signs)
		return f, learn.Cost(f.Length(len(c.Shows)/2), score)
	}
	best, bestCost := try(0)
	for top := 1.0; heaviest > 0 && top*total/heaviest <= maxVotes && top <= 64; top = math.Ceil(top * 1.25) {
		if f, cost := try(top / heaviest); cost < bestCost {
			best, bestCost = f, cost
		}
	}
	return best, bestCost
}

// threshold returns the Need that gets the most examples right, counting a masked vote as half, and its score. It is
// given the total weight, and for each example the weight in favour less that against, and that which is not masked.
func threshold(total int, margins, cast, signs []float64) (need int, score learn.Score) {
	surplus := make([]float64, total+1) // of positives over negatives, by the weight in favour
	for i, sign := range signs {
		surplus[(total+int(margins[i]))/2] += sign
	}
	need = total + 1
	var gain, most float64
	for level, more := range slices.Backward(surplus) {
		gain += more
		if gain > most {
			need, most = level, gain
		}
	}
	for i, sign := range signs {
		switch favour := int(cast[i]+margins[i]) / 2; {
		case favour < need && favour+total-int(cast[i]) >= need:
			score.Abstained++
		case favour >= need == (sign > 0):
			score.Right++
		default:
			score.Wrong++
		}
	}
	return need, score
}

// Odd returns the feature that is +1 where an odd number of the literals are true.
func Odd(c learn.Columns, literals []logic.Code) Feature {
	even, odd := slices.Clone(c.All), make(bitmap.Bitmap, len(c.All))
	for _, l := range literals {
		yes, no := c.Shows[l], c.Shows[l.Not()]
		for w := range even {
			even[w], odd[w] = even[w]&no[w]|odd[w]&yes[w], even[w]&yes[w]|odd[w]&no[w]
		}
	}
	return Feature{Plus: odd, Minus: even}
}

// Strongest returns the indexes of the n products of largest magnitude.
func Strongest(products []float64, n int) []int {
	order := lists.Indexes(len(products))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(products[b]), math.Abs(products[a])) })
	return lists.First(order, n)
}

// Atoms returns each atom as a feature that is +1 where the atom is true.
func Atoms(c learn.Columns) Features {
	features := make(Features, len(c.Shows)/2)
	for atom := range features {
		features[atom] = Feature{c.Shows[learn.Is(atom)], c.Shows[learn.Is(atom).Not()]}
	}
	return features
}

package linear

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"pacstream/engine/learn"
)

// maxVotes bounds the operands of a rounded formula, in which a weight is spelled by repetition.
const maxVotes = 1024

// Vote is a parity of literals (most often of one) that counts for the target by its weight, or against if negative.
type Vote struct {
	Odd    []learn.Literal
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

// Round returns the formula of least learn.Cost among ever finer roundings of the votes, and that cost.
func Round(votes []Vote, examples []learn.Example[learn.Row], atoms int) (learn.Formula, float64) {
	var heaviest, total float64
	for _, v := range votes {
		heaviest, total = max(heaviest, math.Abs(v.Weight)), total+math.Abs(v.Weight)
	}
	var best learn.Formula
	bestCost := math.Inf(1)
	try := func(f learn.Formula) {
		f.Need = threshold(f, examples)
		if cost := learn.Cost(f.Length(atoms), learn.Test(f.Classify, examples)); cost < bestCost || best.Op == learn.Leaf {
			best, bestCost = f, cost
		}
	}
	try(Tally(nil, 0))
	for top := 1.0; heaviest > 0 && top*total/heaviest <= maxVotes && top <= 64; top = math.Ceil(top * 1.25) {
		try(Tally(votes, top/heaviest))
	}
	return best, bestCost
}

// threshold returns the Need that gets the most examples right, counting a masked vote as half.
func threshold(f learn.Formula, examples []learn.Example[learn.Row]) int {
	surplus := map[int]int{} // of positives over negatives, by twice the weight in favour
	for i, sign := range Signs(examples) {
		twice := 0
		for j := range f.Of {
			twice += f.Weights[j] * [...]int{learn.No: 0, learn.Unknown: 1, learn.Yes: 2}[f.Of[j].Classify(examples[i].Instance)]
		}
		surplus[twice/2] += int(sign)
	}
	need := 1
	for _, w := range f.Weights {
		need += w
	}
	gain, most := 0, 0
	for _, level := range slices.SortedFunc(maps.Keys(surplus), func(a, b int) int { return cmp.Compare(b, a) }) {
		if gain += surplus[level]; gain > most {
			need, most = level, gain
		}
	}
	return need
}

// Strongest returns the indexes of the n products of largest magnitude.
func Strongest(products []float64, n int) []int {
	order := make([]int, len(products))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(products[b]), math.Abs(products[a])) })
	return order[:min(n, len(order))]
}

// Atoms returns each atom as a feature that is +1 where the atom is true.
func Atoms(c learn.Columns) Features {
	features := make(Features, len(c.Shows)/2)
	for atom := range features {
		features[atom] = Feature{c.Shows[learn.Is(atom)], c.Shows[learn.Is(atom).Not()]}
	}
	return features
}

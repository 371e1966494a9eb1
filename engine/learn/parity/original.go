package parity

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"pacstream/engine/learn"
)

// maxLoops ends a run that has stalled.
const maxLoops = 500

// Ties says which of several equally good moves to take.
type Ties string

// The ways to break ties. The zero value is First.
const (
	First       Ties = "first" // the smallest mask
	Random      Ties = "random"
	LeastWeight Ties = "least_weight" // the parity whose weight is least in magnitude, and then the one of fewest atoms
)

// Learner is the original algorithm. The examples may be a sample or a whole truth table.
type Learner struct {
	Atoms   []learn.Atom
	Epsilon float64 // the error at which to stop
	// FreezeConstant keeps the constant at 1, which gets past some of the original's stalls.
	FreezeConstant bool
	Ties           Ties
	Seed           uint64 // for Random
}

// Learn implements learn.Learner. It returns the best sum that it met.
func (l Learner) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	var best Sum
	least := math.Inf(1)
	for sum, errorRate := range l.loops(examples) {
		if errorRate < least {
			best, least = Sum{sum.Atoms, maps.Clone(sum.Weights)}, errorRate
		}
		if least <= l.Epsilon || ctx.Err() != nil {
			break
		}
	}
	return learn.NewRule(best.Formula(), l.Atoms), ctx.Err()
}

// loops yields the sum F and its error, at the start and after each loop. A loop moves one weight by 2, so as to
// minimise E|F| − E[fF], even if that rises.
func (l Learner) loops(examples []learn.Example[learn.Row]) iter.Seq2[Sum, float64] {
	return func(yield func(Sum, float64) bool) {
		s := newSample(examples, len(l.Atoms), telling(examples, len(l.Atoms)))
		sum := Sum{s.atoms, map[uint64]int{0: 1}}
		sums, scratch := slices.Repeat([]float64{1}, len(examples)), make([]float64, len(examples))
		random := rand.New(rand.NewPCG(l.Seed, 1))
		for loop := 0; yield(sum, s.errorRate(sums)) && loop < maxLoops; loop++ {
			moves := slices.DeleteFunc(s.around(sum.Masks()), func(mask uint64) bool {
				return mask == 0 && l.FreezeConstant || !sum.mayGrow(mask)
			})
			if len(moves) == 0 {
				return
			}
			// A step of 2 changes |F| by 2 either way, except at ±1, where it adds 2 or nothing.
			for i, f := range sums {
				scratch[i] = max(-2, min(f, 2)) - 2*s.signs[i]
			}
			changes := make([]float64, len(moves))
			s.design(moves).Correlate(scratch, changes)
			for i, mask := range moves {
				changes[i] *= float64(sign(mask))
			}
			var tied []uint64
			least := floats.Min(changes)
			for i, mask := range moves {
				if changes[i] == least { // sums of integers are exact
					tied = append(tied, mask)
				}
			}
			move := l.Ties.choose(tied, sum, random)
			sum.Weights[move] += 2 * sign(move)
			s.features([]uint64{move}).Sum([]float64{float64(2 * sign(move))}, scratch)
			floats.Add(sums, scratch)
		}
	}
}

// choose takes one of the masks, which ascend.
func (t Ties) choose(masks []uint64, sum Sum, random *rand.Rand) uint64 {
	switch t {
	case Random:
		return masks[random.IntN(len(masks))]
	case LeastWeight:
		return slices.MinFunc(masks, func(a, b uint64) int {
			return cmp.Or(sum.Weights[a]*sign(a)-sum.Weights[b]*sign(b), bits.OnesCount64(a)-bits.OnesCount64(b))
		})
	}
	return masks[0]
}

// mayGrow reports whether a parity would stay no heavier than each nonempty one with an atom less, as in the spectrum
// of every monotone term.
func (s Sum) mayGrow(mask uint64) bool {
	grown := s.Weights[mask]*sign(mask) + 2
	for rest := mask; rest != 0; rest &= rest - 1 {
		if below := mask &^ (rest & -rest); below != 0 && grown > s.Weights[below]*sign(below) {
			return false
		}
	}
	return true
}

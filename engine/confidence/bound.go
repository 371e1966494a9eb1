// Package confidence decides when counts are evidence enough.
//
// Everything rests on one fact. If each record fails with a probability of at most ε given the past, then
// exp(λk − nψ(λ)) is a supermartingale for λ > 0, and Ville's inequality bounds the chance that it ever grows large.
//
// Products are wrapped in float64() so that a fused multiply-add cannot make two machines disagree.
package confidence

import (
	"math"
	"math/bits"
)

// tilts are the magnitudes of λ. Large ones see a gross change at once; small ones see a slight one in the end.
var tilts = [...]float64{4, 2, 1, 1. / 2, 1. / 4, 1. / 8, 1. / 16, 1. / 32}

var logTilts = math.Log(float64(len(tilts)))

// Sample is K failures among N records. Failures may be fractions of a record.
type Sample struct{ N, K float64 }

// Side is one of the two claims that can be made about a rate and a threshold.
type Side uint8

// The sides.
const (
	Above Side = iota
	Below
)

func (s Side) tilt(i int) float64 {
	if s == Below {
		return -tilts[i]
	}
	return tilts[i]
}

// Threshold is a failure rate ε to test against.
type Threshold struct {
	lambda, psi [2][len(tilts)]float64
}

// NewThreshold prepares the tests against ε.
func NewThreshold(epsilon float64) *Threshold {
	var t Threshold
	for _, side := range []Side{Above, Below} {
		for i := range tilts {
			t.lambda[side][i] = side.tilt(i)
			t.psi[side][i] = math.Log1p(float64(epsilon * math.Expm1(side.tilt(i))))
		}
	}
	return &t
}

func (t *Threshold) logRatio(side Side, i int, s Sample) float64 {
	return float64(t.lambda[side][i]*s.K) - float64(s.N*t.psi[side][i])
}

// LogEvidence is the logarithm of the e-value for the claim that the rate lies on the given side.
func (t *Threshold) LogEvidence(side Side, s Sample) float64 {
	best := math.Inf(-1)
	for i := range tilts {
		best = max(best, t.logRatio(side, i, s))
	}
	return best - logTilts
}

// Shows reports whether the sample certifies, at one-sided level α, that the rate lies on the given side.
func (t *Threshold) Shows(side Side, s Sample, alpha float64) bool {
	return t.LogEvidence(side, s) >= -math.Log(alpha)
}

// Needed is the number of records without a failure that show the rate to be below a threshold above zero.
func (t *Threshold) Needed(alpha float64) int64 {
	return int64(math.Ceil(Bar(alpha) / -t.psi[Below][0]))
}

// Bar is the height that the best of the tilts must reach at level α.
func Bar(alpha float64) float64 { return logTilts - math.Log(alpha) }

// Interval returns bounds on the failure rate, each at one-sided level α.
func (s Sample) Interval(alpha float64) (lo, hi float64) {
	bar := Bar(alpha)
	return s.bound(Above, bar), s.bound(Below, bar)
}

// growths holds e^λ − 1 for each tilt.
var growths = func() (bySide [2][len(tilts)]float64) {
	for side := range bySide {
		for i := range tilts {
			bySide[side][i] = math.Expm1(Side(side).tilt(i))
		}
	}
	return bySide
}()

// bound returns the nearest rate that the sample's is certifiably on the given side of.
func (s Sample) bound(side Side, bar float64) float64 {
	best := float64(side) // 0 for Above, 1 for Below
	if s.N == 0 {
		return best
	}
	for i, growth := range growths[side] {
		if rate := math.Expm1((float64(side.tilt(i)*s.K)-bar)/s.N) / growth; side == Above {
			best = max(best, rate)
		} else {
			best = min(best, rate)
		}
	}
	return best
}

// Weight is the share of an error budget that goes to the i-th of an endless series of tests. The shares sum to 1.
func Weight(i int64) float64 {
	length := bits.Len64(uint64(i) + 1)
	return math.Ldexp(1/float64(length*(length+1)), 1-length)
}

var logWeights = func() (byLength [64]float64) {
	for length := 1; length < len(byLength); length++ {
		byLength[length] = math.Log(Weight(1<<(length-1) - 1))
	}
	return byLength
}()

func logWeight(i int64) float64 { return logWeights[bits.Len64(uint64(i)+1)&63] }

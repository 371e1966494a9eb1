package derive

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"pacstream/engine/column"
)

// fraction is exact arithmetic at the speed of floats. Both parts are whole numbers below 2⁵³, the denominator is
// positive, and they are not reduced. A result that would not fit has NaN for a numerator, and so has all that is
// computed from it.
type fraction struct{ numerator, denominator float64 }

var noFraction = fraction{math.NaN(), 1}

func (f fraction) valid() bool { return !math.IsNaN(f.numerator) }

// fitting returns the fraction, if its parts and the largest step on the way to them are exact.
func fitting(numerator, denominator, step float64) fraction {
	if numerator < 1<<53 && numerator > -1<<53 && denominator < 1<<53 && step < 1<<53 && step > -1<<53 {
		return fraction{numerator, denominator}
	}
	return noFraction
}

// fractionOf returns the shortest decimal that rounds to the float, if that has few digits. A decimal of at most 15
// that rounds to it is the shortest.
func fractionOf(x float64) fraction {
	if x == float64(int64(x)) {
		return fitting(x, 1, 0)
	}
	if hundredths, exact := column.Hundredths(x); exact {
		return fraction{hundredths, 100}
	}
	return longerFraction(x)
}

func longerFraction(x float64) fraction {
	for scale := 100.0; scale <= 1e12 && math.Abs(x)*scale < 1e15; scale *= 100 {
		if scaled := math.RoundToEven(x * scale); scaled/scale == x {
			return fraction{scaled, scale}
		}
	}
	return noFraction
}

// fractionReader reads one column. Once that has had hundredths, it gives whole numbers as hundredths too, since
// fractions with one denominator add fastest.
type fractionReader struct{ denominator float64 }

// read starts at a multiple of 64.
func (r *fractionReader) read(c *column.Column, from int, out []fraction) {
	var numerators [64]float64
	for some := range slices.Chunk(out, len(numerators)) {
		denominator := r.denominator
		others := ^c.Scaled(from/64, denominator, &numerators) << (64 - len(some)) >> (64 - len(some))
		for i := range some {
			some[i] = fraction{numerators[i&63], denominator}
		}
		for ; others != 0; others &= others - 1 {
			i := bits.TrailingZeros64(others)
			some[i] = noFraction
			if c.States[from+i] == column.Observed {
				some[i] = fractionOf(c.Numbers[from+i])
			}
			if some[i].denominator == 100 {
				r.denominator = 100
			}
		}
		from += len(some)
	}
}

func (f fraction) nearest() float64 { return f.numerator/f.denominator + 0 } // which makes -0 into 0

// isShortDecimal reports whether the fraction is surely the shortest decimal that rounds to its quotient.
func (f fraction) isShortDecimal() bool { return math.Abs(f.numerator) < shortBelow(f.denominator) }

// shortBelow bounds the numerators of short decimals.
func shortBelow(denominator float64) float64 {
	switch denominator {
	case 1:
		return 1 << 53
	case 100, 1e4:
		return 1e15
	}
	return 0
}

// runningSums gives the sum of any run of addends at once, if they all have the usual denominator.
type runningSums struct {
	denominator float64
	// Each is for the first so many addends. lastUnusual counts from 1.
	numerators  [column.MaxRows + 1]float64
	lastUnusual [column.MaxRows + 1]uint16
}

func (r *runningSums) fill(addends []fraction) {
	const largest = 1 << 53 / column.MaxRows // so that every sum is exact
	r.denominator = 1
	for _, f := range addends[:min(len(addends), 16)] {
		r.denominator = max(r.denominator, f.denominator)
	}
	sum, denominator, lastUnusual := 0.0, r.denominator, uint16(0)
	for i, f := range addends[:min(len(addends), column.MaxRows)] {
		if f.denominator == denominator && f.numerator < largest && f.numerator > -largest {
			sum += f.numerator
		} else {
			lastUnusual = uint16(i + 1)
		}
		r.numerators[i+1], r.lastUnusual[i+1] = sum, lastUnusual
	}
}

// store writes the sums of whole lists for as long as they are short decimals, and returns how many.
func (r *runningSums) store(segments []segment, out *column.Column) int {
	denominator, states, numbers := r.denominator, out.States, out.Numbers
	limit := shortBelow(denominator)
	for i := range segments {
		s := &segments[i]
		sum := r.numerators[s.to] - r.numerators[s.from]
		if int(r.lastUnusual[s.to]) > s.from || !s.last || s.partial || sum >= limit || sum <= -limit {
			return i
		}
		states[s.row], numbers[s.row] = column.Observed, fraction{sum, denominator}.nearest()
	}
	return len(segments)
}

func (f fraction) plus(g fraction) fraction {
	if f.denominator == g.denominator {
		return fitting(f.numerator+g.numerator, f.denominator, 0)
	}
	return f.plusUnlike(g)
}

// plusUnlike keeps the larger denominator when the other divides it, as it does for decimals.
func (f fraction) plusUnlike(g fraction) fraction {
	if f.denominator < g.denominator {
		f, g = g, f
	}
	if times := f.denominator / g.denominator; times == math.Trunc(times) {
		scaled := g.numerator * times
		return fitting(f.numerator+scaled, f.denominator, scaled)
	}
	left, right := f.numerator*g.denominator, g.numerator*f.denominator
	return fitting(left+right, f.denominator*g.denominator, math.Abs(left)+math.Abs(right))
}

func (f fraction) negated() fraction { return fraction{-f.numerator, f.denominator} }

func (f fraction) times(g fraction) fraction {
	return fitting(f.numerator*g.numerator, f.denominator*g.denominator, 0)
}

// multiplyAll is times for many pairs, whose parts it takes as so many floats.
func multiplyAll(x, y []fraction) {
	parts := func(all []fraction) []float64 {
		return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(all))), 2*len(all))
	}
	if column.Multiply(parts(x), parts(y)) {
		return
	}
	for i, f := range x {
		x[i] = fitting(f.numerator, f.denominator, 0)
	}
}

func (f fraction) inverse() fraction {
	if size := math.Abs(f.numerator); size > 0 {
		return fraction{math.Copysign(f.denominator, f.numerator), size}
	}
	return noFraction
}

// floor is exact: below 2⁵³, a quotient that is not whole never rounds to a whole number.
func (f fraction) floor() fraction { return fraction{math.Floor(f.numerator / f.denominator), 1} }

// truncated rounds towards zero.
func (f fraction) truncated() fraction { return fraction{math.Trunc(f.numerator / f.denominator), 1} }

// rounded takes a half away from zero.
func (f fraction) rounded() fraction {
	return f.plus(fraction{math.Copysign(1, f.numerator), 2}).truncated()
}

func (f fraction) lesser(g fraction) fraction {
	switch difference := f.plus(g.negated()); {
	case !difference.valid():
		return noFraction
	case difference.numerator > 0:
		return g
	}
	return f
}

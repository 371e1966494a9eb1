package reals

import (
	"math/big"
	"slices"
)

// End is one end of an interval. Without a Value there is no bound on that side.
type End struct {
	Value *big.Rat
	Open  bool // the value itself is left out
}

// Interval is the numbers between two ends. The zero value holds them all.
type Interval struct{ Low, High End }

// Above returns the numbers from a value upward.
func Above(value *big.Rat, open bool) Interval { return Interval{Low: End{value, open}} }

// Below returns the numbers from a value downward.
func Below(value *big.Rat, open bool) Interval { return Interval{High: End{value, open}} }

// Point returns the interval of one number.
func Point(value *big.Rat) Interval { return Interval{End{Value: value}, End{Value: value}} }

// The sides of an interval, as the direction in which an end lets more numbers in.
const lowSide, highSide = -1, 1

// looser is positive if end a lets in more numbers than b, and zero if it lets in the same.
func looser(side int, a, b End) int {
	switch {
	case a.Value == nil || b.Value == nil:
		return count(a.Value == nil) - count(b.Value == nil)
	case compare(a.Value, b.Value) == 0:
		return count(b.Open) - count(a.Open)
	}
	return side * compare(a.Value, b.Value)
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (i Interval) empty() bool {
	if i.Low.Value == nil || i.High.Value == nil {
		return false
	}
	order := compare(i.Low.Value, i.High.Value)
	return order > 0 || order == 0 && (i.Low.Open || i.High.Open)
}

// Unbounded reports whether the interval holds every number.
func (i Interval) Unbounded() bool { return i.Low.Value == nil && i.High.Value == nil }

// IsPoint reports whether an interval that is not empty holds just one number.
func (i Interval) IsPoint() bool {
	return i.Low.Value != nil && i.High.Value != nil && compare(i.Low.Value, i.High.Value) == 0
}

func (i Interval) intersect(other Interval) Interval {
	if looser(lowSide, i.Low, other.Low) > 0 {
		i.Low = other.Low
	}
	if looser(highSide, i.High, other.High) > 0 {
		i.High = other.High
	}
	return i
}

// Covers reports whether the interval holds all of another.
func (i Interval) Covers(other Interval) bool {
	return looser(lowSide, i.Low, other.Low) >= 0 && looser(highSide, i.High, other.High) >= 0
}

// mapped returns the image under x ↦ (x + shift) × factor, where the factor is not zero.
func (i Interval) mapped(shift, factor *big.Rat) Interval {
	for _, end := range []*End{&i.Low, &i.High} {
		if end.Value != nil {
			end.Value = multiply(add(end.Value, shift), factor)
		}
	}
	if factor.Sign() < 0 {
		i.Low, i.High = i.High, i.Low
	}
	return i
}

// Whole shrinks the interval until it ends at whole numbers. That may leave it empty.
func (i Interval) Whole() Interval {
	down := func(e End) End {
		switch {
		case e.Value == nil:
			return e
		case e.Open && e.Value.IsInt():
			return End{Value: add(e.Value, minusOne)}
		}
		return End{Value: floor(e.Value)}
	}
	mirrored := Interval{High: down(i.mapped(zero, minusOne).High)}
	return Interval{mirrored.mapped(zero, minusOne).Low, down(i.High)}
}

// union sorts intervals, drops the empty ones and joins those with no gap between them.
func union(intervals []Interval) []Interval {
	intervals = slices.DeleteFunc(intervals, Interval.empty)
	slices.SortFunc(intervals, func(a, b Interval) int { return looser(lowSide, b.Low, a.Low) })
	joined := intervals[:0]
	for _, next := range intervals {
		last := len(joined) - 1
		switch {
		case last < 0 || apart(joined[last].High, next.Low):
			joined = append(joined, next)
		case looser(highSide, next.High, joined[last].High) > 0:
			joined[last].High = next.High
		}
	}
	return joined
}

func apart(high, low End) bool {
	return high.Value != nil && low.Value != nil && !Interval{End{high.Value, !high.Open}, End{low.Value, !low.Open}}.empty()
}

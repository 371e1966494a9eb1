package reals

import (
	"math/big"
	"slices"

	"pacstream/engine/lists"
)

func everyVariable(int) bool { return true }

// Impossible reports whether the formula was shown to have no solution.
func Impossible(f *Formula, budget *Budget) bool { return Eliminate(f, everyVariable, budget) == False }

// Range returns, in order, intervals that hold the value of x in every solution. For a linear formula within the budget
// they hold no other value.
func Range(f *Formula, x int, budget *Budget) []Interval {
	if !budget.spend(f.size) {
		return []Interval{{}}
	}
	return Eliminate(linearize(f, everyVariable), func(v int) bool { return v != x }, budget).intervals()
}

// WholeRange shrinks a range to the whole numbers in it.
func WholeRange(intervals []Interval) []Interval {
	return union(lists.Map(intervals, Interval.Whole))
}

// intervals returns the solutions of a linear formula in one variable.
func (f *Formula) intervals() (all []Interval) {
	switch f.kind {
	case comparison:
		return []Interval{f.interval}
	case disjunction:
		return union(lists.FlatMap(f.args, (*Formula).intervals))
	}
	all = []Interval{{}}
	for _, arg := range f.args {
		var both []Interval
		for _, a := range arg.intervals() {
			for _, b := range all {
				both = append(both, a.intersect(b))
			}
		}
		all = union(both)
	}
	return all
}

// Wanted describes a variable that Solve is to give a value.
type Wanted struct {
	Variable int
	Whole    bool
	Unit     *big.Rat // multiples of it look best
}

// Solve returns round values, one for each of the formula's variables, that satisfy it. It returns nil if it finds
// none, which with products or whole variables need not mean that there are none.
func Solve(f *Formula, wanted []Wanted, budget *Budget) []*big.Rat {
	if len(wanted) == 0 {
		if f != True {
			return nil
		}
		return []*big.Rat{}
	}
	w := wanted[0]
	for _, value := range w.candidates(Range(f, w.Variable, budget)) {
		if budget.Spent() {
			break
		}
		rest := f.Substitute(func(v int) *big.Rat {
			if v != w.Variable {
				return nil
			}
			return value
		})
		if values := Solve(rest, wanted[1:], budget); values != nil {
			return slices.Insert(values, 0, value)
		}
	}
	return nil
}

// candidates returns a few values from the intervals, the roundest first.
func (w Wanted) candidates(intervals []Interval) (values []*big.Rat) {
	const enough, mostDecimals = 4, 40
	step := w.Unit
	for decimals := 0; len(values) < enough && decimals < mostDecimals && (step.IsInt() || !w.Whole); decimals++ {
		for _, interval := range intervals {
			multiples := interval.mapped(zero, invert(step)).Whole()
			start := zero
			if low := multiples.Low.Value; low != nil && low.Sign() > 0 {
				start = low
			} else if high := multiples.High.Value; high != nil && high.Sign() < 0 {
				start = high
			}
			for _, offset := range []int64{0, 1, -1, 2, -2, 3, -3} {
				multiple := add(start, whole(offset))
				value := multiply(multiple, step)
				if multiples.Covers(Point(multiple)) && !slices.ContainsFunc(values, func(v *big.Rat) bool { return compare(v, value) == 0 }) {
					values = append(values, value)
				}
			}
		}
		step = multiply(step, fraction(1, 10))
	}
	if len(values) == 0 && len(intervals) > 0 && !w.Whole { // such as a third
		values = append(values, multiply(add(intervals[0].Low.Value, intervals[0].High.Value), fraction(1, 2)))
	}
	return lists.First(values, 2*enough)
}

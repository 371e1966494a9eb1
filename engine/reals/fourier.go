package reals

import (
	"maps"
	"math/bits"
	"slices"
)

// bound limits a variable x, unless a condition on other variables holds. A lower bound says that slope × x + rest is
// not negative, and an upper one says so of rest − slope × x. The slope is positive wherever the bound applies.
type bound struct {
	unless      *Formula
	slope, rest Polynomial
	strict      bool
	history     uint64 // in project: the given inequalities that it was derived from
}

// bounds is a conjunction, sorted by what it says of one variable.
type bounds struct {
	lower, upper []bound
	others       []*Formula
}

// add takes in the formula "f or unless". It fails if that need not leave x an interval.
func (b *bounds) add(x int, f, unless *Formula, history uint64) bool {
	switch {
	case !f.mentions(x):
		b.others = append(b.others, Or(unless, f))
	case f.kind == comparison:
		for _, half := range f.inequalities() {
			b.addInequality(x, half, unless, history)
		}
	case f.kind == conjunction:
		return !slices.ContainsFunc(f.args, func(arg *Formula) bool { return !b.add(x, arg, unless, history) })
	default:
		at := slices.IndexFunc(f.args, func(arg *Formula) bool { return arg.mentions(x) })
		unless = Or(slices.Concat([]*Formula{unless}, f.args[:at], f.args[at+1:])...)
		return !unless.mentions(x) && b.add(x, f.args[at], unless, history)
	}
	return true
}

// addInequality goes by the sign of the slope, which may differ from record to record.
func (b *bounds) addInequality(x int, half inequality, unless *Formula, history uint64) {
	slope, rest := half.split(x)
	if rising := Or(unless, Within(slope, Below(zero, false))); rising != True {
		b.lower = append(b.lower, bound{rising, slope, rest, half.strict, history})
	}
	if falling := Or(unless, positive(slope, false)); falling != True {
		b.upper = append(b.upper, bound{falling, slope.negated(), rest, half.strict, history})
	}
	if !slope.isConstant() {
		b.others = append(b.others, Or(unless, Within(slope, Below(zero, true)), positive(slope, true), positive(rest, half.strict)))
	}
}

// combine says that there is room between two bounds.
func (e *eliminator) combine(lower, upper *bound) *Formula {
	if !e.spend(1 + len(lower.rest)*len(upper.slope) + len(upper.rest)*len(lower.slope) + lower.unless.size + upper.unless.size) {
		return True
	}
	room := positive(lower.rest.times(upper.slope).plus(upper.rest.times(lower.slope)), lower.strict || upper.strict)
	e.spend(room.size)
	return Or(lower.unless, upper.unless, room)
}

// fourierMotzkin removes one variable by pairing its bounds. It fails unless the formula leaves the variable an interval.
func (e *eliminator) fourierMotzkin(x int, f *Formula) (left *Formula, ok bool) {
	var b bounds
	if !b.add(x, f, False, 0) {
		return nil, false
	}
	for i := 0; i < len(b.lower) && !e.Spent(); i++ {
		for j := range b.upper {
			b.others = append(b.others, e.combine(&b.lower[i], &b.upper[j]))
		}
	}
	return And(b.others...), true
}

// row is a comparison with one end, and the given ones that it was derived from.
type row struct {
	*Formula
	history uint64
}

// project removes some variables from comparisons in which their slopes are constant. After k variables, a row that
// was derived from more than k+1 of the given ones follows from the other rows (Chernikov, 1965), and is never made.
func (e *eliminator) project(comparisons []*Formula, variables map[int]use) *Formula {
	var rows []row
	for _, c := range comparisons {
		for _, half := range []Interval{{Low: c.interval.Low}, {High: c.interval.High}} {
			if !half.Unbounded() {
				rows = append(rows, row{c.within(half), 1 << (len(rows) % 64)})
			}
		}
	}
	for eliminated := 1; ; eliminated++ {
		formulas := make([]*Formula, len(rows))
		for i, r := range rows {
			formulas[i] = r.Formula
		}
		uses := e.uses(formulas)
		maps.DeleteFunc(uses, func(v int, _ use) bool { return variables[v] == use{} })
		if len(uses) == 0 || !e.spend(len(rows)) || slices.Contains(formulas, False) {
			return And(formulas...)
		}
		rows = tightest(e.projectOne(cheapest(uses), rows, eliminated+1))
	}
}

func (e *eliminator) projectOne(x int, rows []row, longestHistory int) (kept []row) {
	var b bounds
	for _, r := range rows {
		if r.sum.mentions(x) {
			b.add(x, r.Formula, False, r.history)
		} else {
			kept = append(kept, r)
		}
	}
	for i := 0; i < len(b.lower) && e.spend(len(b.upper)/64); i++ {
		for j := range b.upper {
			if history := b.lower[i].history | b.upper[j].history; bits.OnesCount64(history) <= longestHistory {
				kept = append(kept, row{e.combine(&b.lower[i], &b.upper[j]), history})
			}
		}
	}
	return kept
}

// tightest keeps one of the rows that bound the same sum on the same side. It stands in for them all, so it gets only
// the history that they share.
func tightest(rows []row) []row {
	type direction struct {
		sum   string
		lower bool
	}
	kept, places := rows[:0], map[direction]int{}
	for _, r := range rows {
		key := direction{r.key, r.interval.Low.Value != nil}
		switch at, seen := places[key]; {
		case r.Formula == True:
		case !seen:
			places[key], kept = len(kept), append(kept, r)
		case r.interval.Covers(kept[at].interval):
			kept[at].history &= r.history
		default:
			kept[at] = row{r.Formula, r.history & kept[at].history}
		}
	}
	return kept
}

// byTestPoints removes a variable from any formula. If some value satisfies it, then so does one of its lower bounds, a
// value just above one, or a value below them all (Loos and Weispfenning, 1993). The same goes for the upper bounds,
// which are used if they are fewer.
func (e *eliminator) byTestPoints(x int, f *Formula) *Formula {
	var b bounds
	f.some(func(c *Formula) bool { return !b.add(x, c, False, 0) })
	points, toward := b.lower, one
	if len(b.upper) < len(points) {
		points, toward = b.upper, minusOne
	}
	// at rewrites each inequality on x, which it is given as slope × toward × x + rest.
	at := func(holds func(slope, rest Polynomial, strict bool) *Formula) *Formula {
		if !e.spend(f.size) {
			return True
		}
		return f.rewrite(func(c *Formula) *Formula {
			if !c.sum.mentions(x) || e.Spent() {
				return c
			}
			var halves []*Formula
			for _, half := range c.inequalities() {
				slope, rest := half.split(x)
				halves = append(halves, holds(slope.scaled(toward), rest, half.strict))
			}
			return And(halves...)
		})
	}
	cases := []*Formula{at(func(slope, rest Polynomial, strict bool) *Formula {
		return Or(Within(slope, Below(zero, true)), And(Within(slope, Point(zero)), positive(rest, strict)))
	})}
	tried := map[[2]string]bool{}
	for _, point := range points {
		key := [2]string{point.slope.key() + string(rune(count(point.strict))), point.rest.key()}
		if tried[key] {
			continue
		}
		tried[key] = true
		cases = append(cases, And(positive(point.slope, true), at(func(slope, rest Polynomial, strict bool) *Formula {
			if !e.spend(len(rest)*len(point.slope) + len(slope)*len(point.rest)) {
				return True
			}
			value := rest.times(point.slope).plus(slope.negated().times(point.rest))
			if !point.strict {
				return positive(value, strict)
			}
			return Or(positive(value, true), And(Within(value, Point(zero)), positive(slope, strict)))
		})))
	}
	return Or(cases...)
}

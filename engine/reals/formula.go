// Package reals reasons about conditions on real numbers. It eliminates the variables that a record masks, which
// leaves a condition on those that it shows; tests that on many records at once; and, where eliminating would take too
// long, propagates bounds. Rader, Mocanu, Belle and Juba ("Learning Implicitly with Noisy Data in Linear Arithmetic",
// IJCAI 2021) decide the same question with a solver call for each record.
package reals

import (
	"math/big"
	"slices"

	"pacstream/engine/lists"
)

type kind uint8

const (
	comparison kind = iota
	conjunction
	disjunction
)

// Formula is comparisons joined by and and or. It has no negation, so making a part true can only weaken it. It never
// changes once made.
type Formula struct {
	kind kind
	args []*Formula
	size int // of the formula written out, in terms

	// A comparison says that the sum is in the interval. The sum has no constant, and its first coefficient is 1.
	sum      Polynomial
	interval Interval
	key      string // of the sum
}

// True and False are the only formulas that have no variables.
var (
	True  = &Formula{kind: conjunction}
	False = &Formula{kind: disjunction}
)

// hugeSize keeps sizes from overflowing.
const hugeSize = 1 << 30

// Size is the number of terms in the formula, with a part that is shared counted each time.
func (f *Formula) Size() int { return f.size }

// Within says that a polynomial's value is in an interval.
func Within(p Polynomial, interval Interval) *Formula {
	constant, sum := p.constant()
	switch {
	case len(sum) == 0 && interval.Covers(Point(constant)):
		return True
	case len(sum) == 0:
		return False
	}
	factor := invert(sum[0].Coefficient)
	sum = sum.scaled(factor)
	f := Formula{sum: sum, key: sum.key(), size: sum.weight()}
	return f.within(interval.mapped(negate(constant), factor))
}

// within returns the comparison of the same sum with another interval.
func (f *Formula) within(interval Interval) *Formula {
	switch {
	case interval.Unbounded():
		return True
	case interval.empty():
		return False
	}
	return &Formula{sum: f.sum, key: f.key, size: f.size, interval: interval}
}

func positive(p Polynomial, strictly bool) *Formula { return Within(p, Above(zero, strictly)) }

// And says that all the formulas hold.
func And(args ...*Formula) *Formula {
	args = flatten(conjunction, args)
	kept, places := args[:0], map[string]int{}
	for _, arg := range args {
		if at, seen := places[arg.key]; seen {
			arg = arg.within(arg.interval.intersect(kept[at].interval))
			kept[at] = arg
		} else {
			if arg.kind == comparison {
				places[arg.key] = len(kept)
			}
			kept = append(kept, arg)
		}
		if arg == False {
			return False
		}
	}
	return join(conjunction, kept, True)
}

// Or says that one of the formulas holds.
func Or(args ...*Formula) *Formula {
	args = flatten(disjunction, args)
	if len(args) == 1 {
		return args[0]
	}
	intervals := map[string][]Interval{}
	for _, arg := range args {
		if arg.kind == comparison {
			intervals[arg.key] = append(intervals[arg.key], arg.interval)
		}
	}
	kept := make([]*Formula, 0, len(args))
	for _, arg := range args {
		if arg.kind != comparison || len(intervals[arg.key]) == 1 {
			kept = append(kept, arg)
			continue
		}
		for _, interval := range union(intervals[arg.key]) {
			kept = append(kept, arg.within(interval))
		}
		delete(intervals, arg.key)
	}
	if slices.Contains(kept, True) {
		return True
	}
	return join(disjunction, kept, False)
}

func flatten(k kind, args []*Formula) []*Formula {
	flat := make([]*Formula, 0, len(args))
	for _, arg := range args {
		if arg.kind == k {
			flat = append(flat, arg.args...)
		} else {
			flat = append(flat, arg)
		}
	}
	return flat
}

func join(k kind, args []*Formula, ofNone *Formula) *Formula {
	switch len(args) {
	case 0:
		return ofNone
	case 1:
		return args[0]
	}
	f := &Formula{kind: k, args: args}
	for _, arg := range args {
		f.size = min(f.size+arg.size, hugeSize)
	}
	return f
}

func (f *Formula) conjuncts() []*Formula {
	if f.kind == conjunction {
		return f.args
	}
	return []*Formula{f}
}

// IsPolyhedron reports whether the formula is a conjunction of linear comparisons.
func (f *Formula) IsPolyhedron() bool {
	return !slices.ContainsFunc(f.conjuncts(), func(c *Formula) bool { return c.kind != comparison || c.sum.Degree() > 1 })
}

// rewrite replaces each comparison.
func (f *Formula) rewrite(replace func(*Formula) *Formula) *Formula {
	if f.kind == comparison {
		return replace(f)
	}
	return f.with(lists.Map(f.args, func(arg *Formula) *Formula { return arg.rewrite(replace) }))
}

// with returns the same connective over other formulas.
func (f *Formula) with(args []*Formula) *Formula {
	switch {
	case slices.Equal(args, f.args):
		return f
	case f.kind == conjunction:
		return And(args...)
	}
	return Or(args...)
}

// some reports whether a comparison within the formula passes a test.
func (f *Formula) some(test func(*Formula) bool) bool {
	if f.kind == comparison {
		return test(f)
	}
	return slices.ContainsFunc(f.args, func(arg *Formula) bool { return arg.some(test) })
}

func (f *Formula) mentions(x int) bool {
	return f.some(func(c *Formula) bool { return c.sum.mentions(x) })
}

// eachVariable visits every occurrence of a variable.
func (f *Formula) eachVariable(visit func(v int)) {
	for _, t := range f.sum {
		for _, v := range t.Factors {
			visit(v)
		}
	}
	for _, arg := range f.args {
		arg.eachVariable(visit)
	}
}

// Variables returns the formula's variables, in order.
func (f *Formula) Variables() (variables []int) {
	f.eachVariable(func(v int) { variables = append(variables, v) })
	return lists.SortedSet(variables)
}

// Substitute puts in the value of each variable that has one.
func (f *Formula) Substitute(valueOf func(v int) *big.Rat) *Formula {
	return f.rewrite(func(c *Formula) *Formula {
		return Within(c.sum.substitute(valueOf), c.interval)
	})
}

// Assuming returns a formula that agrees with this one wherever another holds. It drops the comparisons that the other's
// own settle, and those that their neighbours do.
func (f *Formula) Assuming(known *Formula) *Formula {
	given := context{}
	given.learn(known.conjuncts(), true)
	return given.simplify(f)
}

// context holds, by the key of a sum, an interval that it is known to be in.
type context map[string]Interval

// learn takes in that the comparisons among some formulas are true, or that they are false. It returns what it overwrote.
func (c context) learn(formulas []*Formula, hold bool) (before []Formula) {
	for _, f := range formulas {
		if f.kind != comparison {
			continue
		}
		known := c[f.key]
		before = append(before, Formula{key: f.key, interval: known})
		switch low, high := f.interval.Low, f.interval.High; {
		case hold:
			c[f.key] = known.intersect(f.interval)
		case high.Value != nil && looser(lowSide, low, known.Low) >= 0:
			c[f.key] = known.intersect(Above(high.Value, !high.Open))
		case low.Value != nil && looser(highSide, high, known.High) >= 0:
			c[f.key] = known.intersect(Below(low.Value, !low.Open))
		}
	}
	return before
}

func (c context) simplify(f *Formula) *Formula {
	if f.kind == comparison {
		switch known, found := c[f.key]; {
		case found && f.interval.Covers(known):
			return True
		case found && f.interval.intersect(known).empty():
			return False
		}
		return f
	}
	args, nested := slices.Clone(f.args), false
	for i, arg := range args {
		if arg.kind == comparison {
			args[i] = c.simplify(arg)
		} else {
			nested = true
		}
	}
	if nested {
		before := c.learn(args, f.kind == conjunction)
		for i, arg := range f.args {
			if arg.kind != comparison {
				args[i] = c.simplify(arg)
			}
		}
		for _, old := range slices.Backward(before) {
			c[old.key] = old.interval
		}
	}
	return f.with(args)
}

// inequality says that a polynomial is not negative or, if strict, that it is positive.
type inequality struct {
	Polynomial
	strict bool
}

// inequalities returns the one or two that a comparison amounts to.
func (f *Formula) inequalities() (halves []inequality) {
	if low := f.interval.Low; low.Value != nil {
		halves = append(halves, inequality{f.sum.plus(Constant(negate(low.Value))), low.Open})
	}
	if high := f.interval.High; high.Value != nil {
		halves = append(halves, inequality{f.sum.negated().plus(Constant(high.Value)), high.Open})
	}
	return halves
}

// Regardless returns the formula with each comparison that names a variable made false. Where the result holds, the
// formula does so whatever that variable is.
func (f *Formula) Regardless(x int) *Formula {
	return f.rewrite(func(c *Formula) *Formula {
		if c.sum.mentions(x) {
			return False
		}
		return c
	})
}

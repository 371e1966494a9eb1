package reason

import (
	"math/big"
	"slices"
	"sync"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// algebra reads the table's variables as conditions on real unknowns. Each number that a record shows or masks as a
// whole is an unknown. So is the class of any other variable, which lets one method deal with Booleans and texts too.
// Those come first, under the variable's own index.
type algebra struct {
	*formulas
	types    *lang.Types
	numbers  []number
	byName   map[string]int
	readings []reading // by variable of the table

	mutex      sync.Mutex
	translated map[ref]*reals.Formula
	weakened   bool // some formula was too large to translate whole
}

// number is a field, or a call or a sum over an array that arithmetic cannot see into.
type number struct {
	*lang.Expr
	column.Field
	axiom    *reals.Formula // holds wherever the number is masked
	unknowns []int          // its own, and those of its axiom
	opaque   bool           // the axiom does not say all that ties it to its fields
}

// reading is what a variable of the table means.
type reading struct {
	value    *reals.Piecewise // its subject, less what that is compared with; nil unless those are numbers
	divisors []*reals.Piecewise
	unknowns []int
	// free says that a circuit gets the variable right, provided that no other names its numbers.
	free bool
	// relaxed says that the reals may allow it a class that no completion gives it.
	relaxed bool
}

var (
	zero = new(big.Rat)
	half = big.NewRat(1, 2)
)

func newAlgebra(f *formulas, types *lang.Types) *algebra {
	a := &algebra{formulas: f, types: types, byName: map[string]int{}, translated: map[ref]*reals.Formula{}}
	cuts := make([]int, len(f.table.Variables))
	for _, g := range f.gates {
		if g.kind == cutGate {
			cuts[g.variable]++
		}
	}
	for index, v := range f.table.Variables {
		a.readings = append(a.readings, a.read(index, v, cuts[index] > 1))
	}
	return a
}

func (a *algebra) unknowns() int { return len(a.table.Variables) + len(a.numbers) }

// number returns nil for an unknown that is a class.
func (a *algebra) number(unknown int) *number {
	if unknown < len(a.table.Variables) {
		return nil
	}
	return &a.numbers[unknown-len(a.table.Variables)]
}

func (a *algebra) isWhole(unknown int) bool { return a.number(unknown).Integer }

func (a *algebra) read(index int, v *atom.Variable, testsEquality bool) reading {
	class := reading{unknowns: []int{index}, free: true}
	if !v.Numeric(a.types) {
		return class
	}
	var r reading
	r.value = a.value(v.Subject, &r)
	if v.Against != nil {
		r.value = r.value.Minus(a.value(v.Against, &r))
	}
	if r.value == nil || slices.Contains(r.divisors, nil) {
		class.relaxed = true
		return class
	}
	r.unknowns = lists.SortedSet(r.unknowns)
	sum, isSum := r.value.Polynomial()
	variables := reals.Within(sum, reals.Point(zero)).Variables()
	r.free = isSum && r.value.Linear() && len(r.divisors) == 0
	if v.Against != nil {
		r.free = r.free && slices.Equal(variables, r.unknowns) && !slices.ContainsFunc(variables, func(u int) bool { return a.number(u).axiom != reals.True })
	}
	// Any sum of whole numbers can be large or small, but only one with coefficients of ±1 can be any whole number.
	steps := func(t reals.Term) bool {
		return t.Coefficient.IsInt() && (t.Factors == nil || a.isWhole(t.Factors[0]) && t.Coefficient.Num().CmpAbs(one.Num()) == 0)
	}
	r.relaxed = !r.value.Linear() || v.Against != nil && testsEquality && slices.ContainsFunc(r.unknowns, a.isWhole) &&
		slices.ContainsFunc(sum, func(t reals.Term) bool { return !steps(t) })
	// These take only some of the values in their range.
	r.relaxed = r.relaxed || slices.ContainsFunc(r.unknowns, func(u int) bool { return a.number(u).Calls("%", "round") })
	return r
}

// value multiplies out an expression, and notes its unknowns and divisors.
func (a *algebra) value(e *lang.Expr, r *reading) *reals.Piecewise {
	if e.Value != nil {
		return reals.Piece(reals.Constant(e.Value))
	}
	if !e.Op.Arithmetic() && !e.PiecewiseLinear() {
		unknown := a.unknownOf(e)
		r.unknowns = append(r.unknowns, a.number(unknown).unknowns...)
		return reals.Piece(reals.Variable(unknown))
	}
	if e.Op == lang.Add || e.Op == lang.Subtract {
		return sumOf(a.addends(e, r))
	}
	value := a.value(e.Args[0], r)
	for _, arg := range e.Args[1:] {
		switch other := a.value(arg, r); {
		case e.Op == lang.Multiply:
			value = value.Times(other)
		case e.Op == lang.Divide:
			value = value.Over(other)
			if divisor, _ := arg.Fold(); divisor == nil || divisor.Sign() == 0 {
				r.divisors = append(r.divisors, other)
			}
		case e.Calls("min"):
			value = value.Min(other)
		default:
			value = value.Max(other)
		}
	}
	switch {
	case e.Op == lang.Negate:
		return value.Negated()
	case e.Calls("abs"):
		return value.Max(value.Negated())
	}
	return value
}

func (a *algebra) addends(e *lang.Expr, r *reading) []*reals.Piecewise {
	switch e.Op {
	case lang.Add:
		return append(a.addends(e.Args[0], r), a.value(e.Args[1], r))
	case lang.Subtract:
		return append(a.addends(e.Args[0], r), a.value(e.Args[1], r).Negated())
	}
	return []*reals.Piecewise{a.value(e, r)}
}

// sumOf adds by halves, so that a long sum is not copied for each of its terms.
func sumOf(values []*reals.Piecewise) *reals.Piecewise {
	if len(values) == 1 {
		return values[0]
	}
	return sumOf(values[:len(values)/2]).Plus(sumOf(values[len(values)/2:]))
}

func (a *algebra) unknownOf(e *lang.Expr) int {
	name := e.String()
	if unknown, ok := a.byName[name]; ok {
		return unknown
	}
	unknown := a.unknowns()
	a.byName[name], a.numbers = unknown, append(a.numbers, number{Expr: e, Field: a.types.Column(e), unknowns: []int{unknown}})
	low, high := a.types.Range(e)
	axiom := reals.Within(reals.Variable(unknown), reals.Interval{Low: reals.End{Value: low}, High: reals.End{Value: high}})
	var r reading
	definition, complete := a.define(e, unknown, &r)
	n := a.number(unknown)
	n.axiom, n.opaque, n.unknowns = reals.And(axiom, definition), !complete, append(n.unknowns, r.unknowns...)
	return unknown
}

// define ties a masked call to its first argument, and reports whether nothing more is to be said of it.
func (a *algebra) define(e *lang.Expr, unknown int, r *reading) (definition *reals.Formula, complete bool) {
	var excess reals.Interval // of the call over its argument
	switch {
	case e.Op == lang.Field:
		return reals.True, true
	case e.Calls("floor"):
		excess, complete = reals.Interval{Low: reals.End{Value: big.NewRat(-1, 1), Open: true}, High: reals.End{Value: zero}}, true
	case e.Calls("ceil"):
		excess, complete = reals.Interval{Low: reals.End{Value: zero}, High: reals.End{Value: one, Open: true}}, true
	case e.Calls("round"):
		slack := roundingSlack(e)
		if slack == nil {
			return reals.True, false
		}
		excess = reals.Interval{Low: reals.End{Value: new(big.Rat).Neg(slack)}, High: reals.End{Value: slack}}
	case e.Calls("coalesce") && len(e.Args) == 2 && e.Args[0].Op == lang.Field && e.Args[1].Value != nil: // masked only if the field is there
		excess, complete = reals.Point(zero), true
	default:
		return reals.True, false
	}
	difference := reals.Piece(reals.Variable(unknown)).Minus(a.value(e.Args[0], r))
	if difference == nil || slices.Contains(r.divisors, nil) {
		return reals.True, false
	}
	return reals.Or(a.undefined(r), difference.Within(excess, a.isWhole)), complete && len(r.divisors) == 0
}

// roundingSlack is half a unit in the last place that a call of round keeps, or nil if that varies.
func roundingSlack(e *lang.Expr) *big.Rat {
	if len(e.Args) == 1 {
		return half
	}
	digits := e.Args[1].Value
	if digits == nil || !digits.IsInt() {
		return nil
	}
	slack, _ := new(big.Rat).SetString("0.5e" + new(big.Int).Neg(digits.Num()).String())
	return slack
}

// undefined says that a divisor is zero. A comparison may then be true or false.
func (a *algebra) undefined(r *reading) *reals.Formula {
	cases := make([]*reals.Formula, len(r.divisors))
	for i, divisor := range r.divisors {
		cases[i] = divisor.Within(reals.Point(zero), a.isWhole)
	}
	return reals.Or(cases...)
}

// unknownsOf returns, in order, the unknowns of some variables of the table.
func (a *algebra) unknownsOf(variables []int) []int {
	return lists.SortedSet(lists.FlatMap(variables, func(v int) []int { return a.readings[v].unknowns }))
}

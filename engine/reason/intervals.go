package reason

import (
	"math/big"
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// Estimate is what is known of a numeric field: it is within an interval, if it has a value at all.
type Estimate struct {
	reals.Interval
	MayLack, Lacks bool // a value, as a mean of no records does; the second implies the first
}

// IntervalJudge judges a condition on one record whose fields are known only as Estimates. It is immutable.
type IntervalJudge struct {
	holds, fails *reals.Formula
	unknowns     []int // by field
	free         int   // a variable that no formula names
	values       map[*lang.Expr]reading
}

// NewIntervalJudge takes all the fields that the condition names, and the values within it whose Range will be asked for.
func NewIntervalJudge(types *lang.Types, condition *lang.Expr, fields, values []*lang.Expr) (*IntervalJudge, error) {
	lowered, err := Lower(types, []*lang.Expr{condition})
	if err != nil {
		return nil, err
	}
	a, formula := newAlgebra(lowered.formulas, types), lowered.refs[condition]
	j := &IntervalJudge{holds: a.formula(formula), fails: a.formula(formula.not()), values: map[*lang.Expr]reading{}}
	j.unknowns = lists.Map(fields, a.unknownOf)
	for _, e := range slices.Concat(fields, values) {
		var r reading
		r.value = a.value(e, &r)
		j.values[e] = r
	}
	j.free = a.unknowns()
	return j, nil
}

// Judge says what the completions of the record, which has an estimate for each field, make of the condition. One is
// skipped if the answer turns on a field that has no value.
func (j *IntervalJudge) Judge(record []Estimate) (canPass, canFail, canSkip bool) {
	mayLack := func(e Estimate) bool { return e.MayLack }
	if !satisfiableOverReals(j.given(j.fails, record, mayLack)) {
		return true, false, false
	}
	if !satisfiableOverReals(j.given(j.holds, record, mayLack)) {
		return false, true, false
	}
	if !slices.ContainsFunc(record, mayLack) {
		return true, true, false
	}
	can := func(f *reals.Formula) bool {
		f = j.given(f, record, func(e Estimate) bool { return e.Lacks })
		for i, e := range record {
			if e.Lacks {
				f = f.Regardless(j.unknowns[i])
			}
		}
		return satisfiableOverReals(f)
	}
	return can(j.holds), can(j.fails), true
}

func satisfiableOverReals(f *reals.Formula) bool {
	return f == reals.True || f != reals.False && !reals.Impossible(f, &reals.Budget{Steps: mostSteps})
}

// given puts into a formula what is known of each field that is not to be left free.
func (j *IntervalJudge) given(f *reals.Formula, record []Estimate, free func(Estimate) bool) *reals.Formula {
	f = f.Substitute(func(unknown int) *big.Rat {
		if i := slices.Index(j.unknowns, unknown); i >= 0 && !free(record[i]) && record[i].IsPoint() {
			return record[i].Low.Value
		}
		return nil
	})
	for i, e := range record {
		if f != reals.True && f != reals.False && !free(e) && !e.IsPoint() {
			f = reals.And(f, reals.Within(reals.Variable(j.unknowns[i]), e.Interval))
		}
	}
	return f
}

// Range bounds a field or a value in a record. It is unbounded if it may divide by zero.
func (j *IntervalJudge) Range(e *lang.Expr, record []Estimate) (estimate Estimate) {
	r := j.values[e]
	for i, field := range record {
		if slices.Contains(r.unknowns, j.unknowns[i]) {
			estimate.MayLack, estimate.Lacks = estimate.MayLack || field.MayLack, estimate.Lacks || field.Lacks
		}
	}
	lacks := func(e Estimate) bool { return e.Lacks }
	mayBeZero := func(divisor *reals.Piecewise) bool {
		return divisor == nil || satisfiableOverReals(j.given(divisor.Within(reals.Point(zero), func(int) bool { return false }), record, lacks))
	}
	if !estimate.Lacks && !slices.ContainsFunc(r.divisors, mayBeZero) {
		estimate.Interval = hull(reals.Range(j.given(equals(r.value, j.free), record, lacks), j.free, &reals.Budget{Steps: mostSteps}))
	}
	return estimate
}

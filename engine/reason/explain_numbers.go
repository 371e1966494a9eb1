package reason

import (
	"math"
	"math/big"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
)

const (
	// explanationSteps bounds all the eliminations for one record together, at about a second.
	explanationSteps = 20 * searchSteps
	mostRanges       = 12
)

// Range says what is left of a masked number. Either condition may be nil.
type Range struct {
	Known  *lang.Expr // follows from the record and the knowledge
	Needed *lang.Expr // holds in every completion that makes the rule true
}

// inquiry reasons exactly about the numbers of one record. Its shown values are put in, so products with them are linear.
type inquiry struct {
	*refiner
	program *Program
	steps   int

	values map[int]*big.Rat // of the shown unknowns that matter
	hidden []int            // the masked ones, the question's own first
	given  []int            // the facts that name one of those
}

// inquire gathers what bears on some unknowns. It returns nil if an infinite number does.
func (j *Judge) inquire(row int, unknowns []int, informed bool) *inquiry {
	n := &inquiry{refiner: j.refiner, program: j.program, steps: explanationSteps, values: map[int]*big.Rat{}}
	queue, seen, included := slices.Clone(unknowns), map[int]bool{}, map[int]bool{}
	for i := 0; i < len(queue); i++ {
		unknown := queue[i]
		switch c := n.columns[unknown]; {
		case seen[unknown]:
			continue
		case n.hides(unknown, row):
			n.hidden = append(n.hidden, unknown)
		case c != nil && math.IsInf(c.Numbers[row], 0):
			return nil
		default:
			n.values[unknown] = n.shown(unknown, row)
		}
		seen[unknown] = true
		for _, f := range n.factsOf[unknown] {
			if informed && n.values[unknown] == nil && !included[f] {
				included[f], n.given, queue = true, append(n.given, f), append(queue, n.facts[f].variables...)
			}
		}
	}
	return n
}

// withBudget runs one search, and charges it to the inquiry.
func withBudget[T any](n *inquiry, search func(*reals.Budget) T) T {
	allowed := min(n.steps, searchSteps)
	budget := reals.Budget{Steps: allowed}
	found := search(&budget)
	n.steps -= allowed - budget.Steps
	return found
}

func (n *inquiry) impossible(formulas ...*reals.Formula) bool {
	return withBudget(n, func(b *reals.Budget) bool { return reals.Impossible(reals.And(formulas...), b) })
}

func (n *inquiry) restrict(f *reals.Formula) *reals.Formula {
	n.steps -= f.Size()
	return f.Substitute(func(unknown int) *big.Rat { return n.values[unknown] })
}

// by returns what some lines say of the record.
func (n *inquiry) by(lines ...int) *reals.Formula {
	return n.restrict(n.known(n.from(n.given, lines), n.hidden))
}

func (n *inquiry) everything() *reals.Formula { return n.by(n.linesOf(n.given)...) }

// rangeOf returns the values that a formula leaves a number, or nil if it leaves none or all.
func (n *inquiry) rangeOf(unknown int, f *reals.Formula) []reals.Interval {
	intervals := withBudget(n, func(b *reals.Budget) []reals.Interval { return reals.Range(f, unknown, b) })
	if n.isWhole(unknown) {
		intervals = reals.WholeRange(intervals)
	}
	if len(intervals) == 0 || intervals[0].Unbounded() {
		return nil
	}
	return intervals
}

// words returns the condition that a number is within some intervals.
func (n *number) words(intervals []reals.Interval) *lang.Expr {
	op := map[column.Kind]lang.Op{column.Number: lang.Number, column.Time: lang.Time, column.Duration: lang.Duration}[n.Kind]
	var cases []*lang.Expr
	for _, interval := range intervals {
		var ends []*lang.Expr
		add := func(end reals.End, closed, open lang.Op) {
			if end.Open {
				closed = open
			}
			if end.Value != nil {
				ends = append(ends, n.Combine(closed, n.Expr, &lang.Expr{Op: op, Value: end.Value}))
			}
		}
		if interval.IsPoint() {
			add(interval.Low, lang.Equal, lang.Equal)
		} else {
			add(interval.Low, lang.GreaterEqual, lang.Greater)
			add(interval.High, lang.LessEqual, lang.Less)
		}
		cases = append(cases, n.Combine(lang.And, ends...))
	}
	return n.Combine(lang.Or, cases...)
}

// ranges says what is left of each masked number that a rule names. passing is nil unless the record is unknown.
func (n *inquiry) ranges(own []int, passing *reals.Formula) (ranges []Range) {
	known := n.everything()
	for _, unknown := range n.hidden {
		number := n.number(unknown)
		if number == nil || !slices.Contains(own, unknown) || len(ranges) == mostRanges {
			continue
		}
		var r Range
		left := n.rangeOf(unknown, known)
		if left != nil && !sameRange(left, n.rangeOf(unknown, n.by())) {
			r.Known = number.words(left)
		}
		if passing != nil {
			if needed := n.rangeOf(unknown, reals.And(known, n.restrict(passing))); needed != nil && !sameRange(left, needed) {
				r.Needed = number.words(needed)
			}
		}
		if r != (Range{}) {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

func sameRange(a, b []reals.Interval) bool {
	return slices.EqualFunc(a, b, func(a, b reals.Interval) bool { return a.Covers(b) && b.Covers(a) })
}

// completions finds values for the masked unknowns that give two of the results.
func (n *inquiry) completions(q *linearQuestion) (completions []Completion) {
	if !n.whole() {
		return nil
	}
	formulas := slices.Clone(q.formulas)
	for _, f := range n.given {
		formulas = append(formulas, n.facts[f].formula)
	}
	conditions := []*reals.Formula{n.everything()}
	for _, v := range n.support(formulas...) {
		for _, divisor := range n.readings[v].divisors {
			nonzero := n.restrict(reals.Or(divisor.Within(reals.Above(zero, true), n.isWhole), divisor.Within(reals.Below(zero, true), n.isWhole)))
			if nonzero != reals.False {
				conditions = append(conditions, nonzero)
			}
		}
	}
	wanted := make([]reals.Wanted, len(n.hidden))
	for i, unknown := range n.hidden {
		wanted[i] = reals.Wanted{Variable: unknown, Whole: true, Unit: one}
		switch number := n.number(unknown); {
		case number == nil:
			last := big.NewRat(int64(n.table.Variables[unknown].Classes-1), 1)
			conditions = append(conditions, reals.Within(reals.Variable(unknown), reals.Interval{Low: reals.End{Value: zero}, High: reals.End{Value: last}}))
		case number.Kind == column.Number:
			wanted[i].Whole = number.Integer
		default:
			wanted[i].Unit = big.NewRat(1e6, 1) // a second
		}
	}
	for result := 0; result < len(q.formulas) && len(completions) < 2; result++ {
		f := reals.And(reals.And(conditions...), n.restrict(n.formula(q.formulas[result])))
		if values := withBudget(n, func(b *reals.Budget) []*big.Rat { return reals.Solve(f, wanted, b) }); values != nil {
			completions = append(completions, Completion{Result(result), n.spell(values)})
		}
	}
	return completions
}

func (n *inquiry) spell(values []*big.Rat) (spelled []string) {
	for i, unknown := range n.hidden {
		if number := n.number(unknown); number != nil {
			spelled = append(spelled, number.words([]reals.Interval{reals.Point(values[i])}).String())
		} else {
			spelled = append(spelled, n.table.Variables[unknown].Example(int(values[i].Num().Int64())))
		}
	}
	return spelled
}

package lang

import (
	"math/big"
	"slices"
	"time"

	"pacstream/engine/column"
)

// Period is a condition on the aggregates of a period, restated as one on a record that has a field for each of them.
type Period struct {
	Condition  *Expr
	Types      *Types // of those fields
	Aggregates []Aggregate
	// Comparisons has the sides of each comparison that name an aggregate.
	Comparisons [][]Side
}

// Aggregate is one number that sums up the records of a period.
type Aggregate struct {
	Side
	Function string
	Of       *Expr // a condition or a value of each record; nil for count()
	Ago      time.Duration
}

// Side is one side of a comparison in a rule with `per`, computed from aggregates.
type Side struct {
	Spelling string // with the aggregates as a rule writes them
	Value    *Expr
}

// longestAgo keeps sums of durations far from overflowing.
const longestAgo = 10 * 366 * 24 * time.Hour

// aggregateFor returns the row for a call that sums up a period, or nil. Some share a name with a function of one record.
func aggregateFor(name string, args int) *Function {
	i := slices.IndexFunc(Functions, func(f *Function) bool { return f.ofPeriod && f.Name == name })
	if i < 0 || args > 1 && functionNamed[Functions[i].Name] != Functions[i] {
		return nil
	}
	return Functions[i]
}

// aggregate checks the form of such a call.
func (f *Function) aggregate(at place, args []*Expr) (*Expr, error) {
	if !at.source.OfPeriod {
		return nil, at.errorf("%s sums up a period, so it belongs in the expect of a rule that has per, such as per: 5m", f.Name)
	}
	if f.Name != "ago" {
		return f.call(at, args)
	}
	if len(args) != 2 || args[0].Op != Duration || args[0].Value.Sign() <= 0 || args[0].Value.Cmp(inMicroseconds(longestAgo)) > 0 {
		return nil, at.errorf("ago takes a duration of up to ten years and an aggregate, as in %s", f.Usage)
	}
	return earlier(args[0].Value, args[1], at), nil
}

// earlier returns a call of ago, which keeps its duration as its Text.
func earlier(micros *big.Rat, value *Expr, at place) *Expr {
	e := node(Call, at, value)
	e.Function, e.Text = functionNamed["ago"], formatDuration(micros)
	if weeks := new(big.Rat).Quo(micros, inMicroseconds(Unit("w"))); weeks.IsInt() {
		e.Text = Decimal(weeks) + "w"
	}
	return e
}

func (e *Expr) ofPeriod() bool { return e.Op == Call && e.Function.ofPeriod }

// Period restates a condition that has been checked. Each ago must be a multiple of the period's length.
func (t *Types) Period(e *Expr, length time.Duration) (*Period, error) {
	r := &restater{types: t, length: length}
	condition, err := r.restate(e, 0)
	if err != nil {
		return nil, err
	}
	if len(r.Aggregates) == 0 {
		return nil, e.at.errorf("a rule with per needs an aggregate, such as count() or mean(total)")
	}
	r.Condition = condition
	r.Types, err = Check(r.declared, []*Expr{condition})
	return &r.Period, err
}

type restater struct {
	Period
	types    *Types
	length   time.Duration
	declared []Declaration
}

func (r *restater) restate(e *Expr, ago time.Duration) (*Expr, error) {
	switch {
	case e.Op.Constant():
		return e, nil
	case e.Calls("ago"):
		periods := new(big.Rat).Quo(Microseconds(e.Text), inMicroseconds(r.length))
		if !periods.IsInt() {
			return nil, e.at.errorf("%s is not a whole number of periods of %s", e.Text, formatDuration(inMicroseconds(r.length)))
		}
		ago += time.Duration(periods.Num().Int64()) * r.length
		if ago > longestAgo {
			return nil, e.at.errorf("this reaches back more than ten years")
		}
		return r.restate(e.Args[0], ago)
	case e.ofPeriod():
		return r.field(e, ago)
	case (e.Op.Column() || e.Op == Has) && !e.PiecewiseLinear():
		if e.Contains((*Expr).ofPeriod) {
			return nil, e.at.errorf("only arithmetic, abs, min and max apply to an aggregate, so %s cannot be worked out", e.Brief())
		}
		return nil, e.at.errorf("%s is about one record, and with per the rule is about a period; put it in an aggregate such as count, share or mean", e.Brief())
	}
	restated := *e
	restated.Args = make([]*Expr, len(e.Args))
	var sides []Side
	for i, arg := range e.Args {
		value, err := r.restate(arg, ago)
		if err != nil {
			return nil, err
		}
		restated.Args[i] = value
		if e.Op.Comparison() && arg.Contains((*Expr).ofPeriod) && !r.types.ComparesConditions(e) {
			sides = append(sides, Side{spellAgo(arg, ago), value})
		}
	}
	if sides != nil {
		r.Comparisons = append(r.Comparisons, sides)
	}
	return &restated, nil
}

func spellAgo(e *Expr, ago time.Duration) string {
	if ago == 0 {
		return e.String()
	}
	return earlier(inMicroseconds(ago), e, e.at).String()
}

// field returns the field that stands for an aggregate.
func (r *restater) field(e *Expr, ago time.Duration) (*Expr, error) {
	a := Aggregate{Function: e.Function.Name, Ago: ago}
	if len(e.Args) > 0 {
		a.Of = e.Args[0]
		for part := range a.Of.withBodies() {
			if part.ofPeriod() {
				return nil, part.at.errorf("%s cannot stand within %s, which takes one record at a time", part.Function.Name, a.Function)
			}
		}
	}
	a.Spelling = spellAgo(e, ago)
	a.Value = &Expr{Op: Field, Path: column.Keys(a.Spelling), at: e.at}
	if slices.ContainsFunc(r.Aggregates, func(other Aggregate) bool { return other.Spelling == a.Spelling }) {
		return a.Value, nil
	}
	declaration := Declaration{Name: Source{Text: a.Value.String()}, Type: r.types.Kind(e).String()}
	if a.Function == "count" {
		declaration.Type = "integer"
	}
	r.Aggregates, r.declared = append(r.Aggregates, a), append(r.declared, declaration)
	return a.Value, nil
}

// Package period is the operator for the rules that have `per`. It sums the records of each period of event time, and
// judges the period as one record, whose fields are its aggregates.
//
// A record counts in the period of its own time, whatever tick brings it. Whatever is in doubt widens an aggregate into
// an interval. A finite input is judged at its end, so its order does not matter; a stream is judged up to a watermark.
package period

import (
	"fmt"
	"slices"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas/spec"
)

const (
	// mostAgo is how many periods `ago` may reach back.
	mostAgo = 100_000
	// mostRows bounds what a decider keeps for one rule: a row for each period, and one for each group in it.
	mostRows = 2_500_000
)

// Operator holds the compiled rules.
type Operator struct {
	operators.Places
	background *operators.Background
	program    *reason.Program
	rules      []*rule
	mostRows   int
	observe    func(Judged) // nil unless a rule is being explained
}

// rule has its times in milliseconds, as all of this package does.
type rule struct {
	verdict.Claim
	written reason.Rule
	by      []column.Path
	masks   []column.Field // one for each of the claim's Fields
	length  int64

	*lang.Period
	judge *reason.IntervalJudge
	layout
	// For each aggregate: its measure, and its place in offsets.
	measureOf, offsetOf []int
	offsets             []int64 // how many periods back the rule looks, in order, from 0
	// sumsHash covers what the sums depend on. It leaves out the thresholds, so that editing one loses no history.
	sumsHash string
}

func (r *rule) reach() int64 { return r.offsets[len(r.offsets)-1] }

// New compiles the rules.
func New(background *operators.Background) (*Operator, error) {
	o := &Operator{Places: operators.Places{}, background: background, mostRows: mostRows}
	if !slices.ContainsFunc(background.Rules.Rules, spec.Rule.OfPeriods) {
		return o, nil
	}
	// A field has the same type in the rules about records.
	var conditions []*lang.Expr
	for _, settings := range background.Rules.Rules {
		r, err := parse(settings)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, r.written.Conditions()...)
		if settings.OfPeriods() {
			o.rules = append(o.rules, r)
		}
	}
	types, err := background.Types(conditions)
	if err != nil {
		return nil, err
	}
	var logical []reason.Rule
	for _, r := range o.rules {
		if err := r.restate(types); err != nil {
			return nil, err
		}
		logical = r.addLogical(logical, types)
	}
	o.program, err = reason.Compile(types, background.Knowledge, logical)
	if err != nil {
		return nil, err
	}
	for _, r := range o.rules {
		o.AddConditions(r.written.Conditions())
		o.AddFields(r.by, r.Rule.By)
		o.describe(r, types)
		if err := r.arrange(o.program, len(r.Fields)); err != nil {
			return nil, err
		}
		r.UsesKnowledge = r.versions > 1
		o.hash(r)
	}
	return o, nil
}

func parse(settings spec.Rule) (r *rule, err error) {
	r = &rule{Claim: verdict.Claim{Rule: settings}, length: settings.Per.Milliseconds()}
	r.written, err = operators.ParseRule(settings.When, settings.Expect, operators.ParseFormula)
	if err != nil {
		return nil, err
	}
	r.by, r.By, err = operators.ParseFields(settings.By)
	return r, err
}

// restate compiles the condition on the period, and lists what it needs summed.
func (r *rule) restate(types *lang.Types) (err error) {
	r.Period, err = types.Period(r.written.Expect, r.Rule.Per)
	if err != nil {
		return err
	}
	var fields []*lang.Expr
	r.offsets = []int64{0}
	for _, a := range r.Aggregates {
		back := int64(a.Ago / r.Rule.Per)
		if back > mostAgo {
			return fmt.Errorf("%s: this reaches back %d periods, and at most %d are kept; use a longer per", a.Value.Place(), back, mostAgo)
		}
		fields, r.offsets, r.measureOf = append(fields, a.Value), append(r.offsets, back), append(r.measureOf, r.measure(a))
	}
	r.offsets = lists.SortedSet(r.offsets)
	r.offsetOf = lists.Map(r.Aggregates, func(a lang.Aggregate) int { return slices.Index(r.offsets, int64(a.Ago/r.Rule.Per)) })
	sides := lists.Map(slices.Concat(r.Comparisons...), func(side lang.Side) *lang.Expr { return side.Value })
	r.judge, err = reason.NewIntervalJudge(r.Period.Types, r.Condition, fields, sides)
	return err
}

// addLogical adds what is to be asked of each record.
func (r *rule) addLogical(logical []reason.Rule, types *lang.Types) []reason.Rule {
	r.scope, logical = len(logical), append(logical, reason.Rule{When: r.written.When, Expect: lang.Conjunction(nil)})
	for _, m := range r.measures {
		m.logical = len(logical)
		switch {
		case m.of == nil:
			m.logical = r.scope
		case m.ofValues():
			logical = append(logical, reason.RuleAbout(types, m.of))
		default:
			logical = append(logical, reason.Rule{When: r.written.When, Expect: m.of})
		}
	}
	return logical
}

// read lists the fields that the rule's evidence comes from.
func (r *rule) read() []column.Path {
	return slices.Concat(r.by, lang.FieldsOf(r.written.Conditions()))
}

// describe completes the claim, but for its hash.
func (o *Operator) describe(r *rule, types *lang.Types) {
	r.masks = types.Compared(r.written.Conditions()...)
	r.Fields = lists.Map(r.masks, func(field column.Field) string { return field.Path.String() })
	for _, path := range r.read() {
		if name := path.String(); !o.background.Describes(name) && !slices.Contains(r.Undescribed, name) {
			r.Undescribed, r.Scoping = append(r.Undescribed, name), append(r.Scoping, name)
		}
	}
	// The ledger hears of a period only once that has been judged, which may wait twice for a partition.
	if r.Rule.NoDataAfter > 0 {
		r.Rule.NoDataAfter += r.Rule.Per + 2*o.background.Rules.Input.AllowedLateness()
	}
}

func (o *Operator) hash(r *rule) {
	definition := []string{r.Rule.Name.Value, fmt.Sprint(r.length, r.reach(), r.By, r.Fields, r.written.When)}
	definition = append(definition, lists.Map(r.measures, (*measure).String)...)
	read := r.read()
	if r.UsesKnowledge {
		definition = append(definition, o.program.Lines()...)
		read = append(read, lang.FieldsOf(o.background.Knowledge)...)
	}
	times, _ := o.background.TimeFields() // The workers report what is wrong with it.
	for _, field := range times {
		definition = append(definition, fmt.Sprint(field.Path, field.Unit, field.Layout))
	}
	r.sumsHash = fmt.Sprintf("%016x", operators.Hash(append(definition, o.background.Reading(read)...)...))
	r.Hash = operators.Hash(r.sumsHash, r.Settings(), r.written.Expect.String())
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: "period", Timed: true, Idle: len(o.rules) == 0}
}

// Names lists the rules.
func (o *Operator) Names() []spec.Text {
	return lists.Map(o.rules, func(r *rule) spec.Text { return r.Rule.Name })
}

// periodOf numbers the periods from the Unix epoch.
func (r *rule) periodOf(t int64) int64 {
	if t < 0 {
		return (t+1)/r.length - 1
	}
	return t / r.length
}

// firstFrom is the first period that starts at or after a time.
func (r *rule) firstFrom(t int64) int64 { return r.periodOf(t-1) + 1 }

func (r *rule) startOf(period int64) time.Time { return time.UnixMilli(period * r.length).UTC() }

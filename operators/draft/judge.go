package draft

import (
	"slices"
	"sync"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/mining"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// MostRules is the most that one rules file may hold.
const MostRules = 50_000

// judge keeps the candidates that hold, and arranges them.
func (d *drafter) judge() error {
	for _, c := range d.candidates {
		c.When = d.gaps.scope(c.Compares)
	}
	if d.needsJudging() {
		if err := d.countOutcomes(); err != nil {
			return err
		}
		if err := d.checkKeys(); err != nil {
			return err
		}
		d.candidates = slices.DeleteFunc(d.candidates, func(c *candidate) bool { return !d.holds(c) })
		for _, c := range d.candidates {
			if !d.All {
				d.Test.Measure(&c.Clause, c.all, c.originals)
				c.Expected = c.byChance * float64(c.Observed)
			}
		}
	}
	if !d.All {
		d.candidates = arrange(d.candidates, d.monitor.Rules.Mine.MaxClauses)
	}
	d.Rules = make([]schemas.Clause, len(d.candidates))
	for i, c := range d.candidates {
		d.Rules[i] = c.Clause
	}
	return nil
}

// needsJudging is false if there are only clauses, no time, and their counts are already those of `check`.
func (d *drafter) needsJudging() bool {
	if len(d.candidates) == 0 || len(d.candidates) > MostRules {
		return false
	}
	return !d.countsAsCheck() || d.clock.fields != nil ||
		slices.ContainsFunc(d.candidates, func(c *candidate) bool { return c.Kind != schemas.ClauseRule })
}

// countsAsCheck reports whether the counting pass saw the records as `check` will. It did unless some record shows a
// clause's fields and yet leaves it unknown, as a value of the wrong type or a division by zero can.
func (d *drafter) countsAsCheck() bool { return len(d.Status.TypeErrors) == 0 && d.atomsAreChosen() }

// atomsAreChosen is false if some may come from the rules file.
func (d *drafter) atomsAreChosen() bool {
	rules := d.monitor.Rules
	return len(rules.Mine.Atoms)+len(rules.Rules)+len(rules.Knowledge) == 0
}

func (d *drafter) holds(c *candidate) bool {
	return d.Test.Passes(c.all, c.originals) && !slices.ContainsFunc(c.parts[:], func(part mining.Counts) bool {
		return float64(part.Violations) > (1-d.Test.Validity)*float64(part.Observed)
	})
}

func (d *drafter) compile() (*reason.Program, error) {
	rules := make([]reason.Rule, len(d.candidates))
	for i, c := range d.candidates {
		conditions, err := lang.ParseAll(slices.DeleteFunc([]string{c.Rule, c.When}, func(text string) bool { return text == "" }))
		if err != nil {
			return nil, err
		}
		rules[i].Expect = conditions[0]
		if c.When != "" {
			rules[i].When = conditions[1]
		}
	}
	return reason.Compile(d.Types, nil, rules)
}

// countOutcomes counts each candidate on all records, on the originals, and in each part of the time.
func (d *drafter) countOutcomes() error {
	ends := d.clock.ends()
	if d.tape.stretches != nil && d.countsAsCheck() {
		clause := newOutcome()
		for _, s := range d.tape.stretches {
			add, words := d.newAdder(s, ends), wordsOf(s.To)
			for i, c := range d.candidates {
				if i < len(s.outcomes) {
					add(c, s.outcomes[i])
				} else {
					d.Count.Judge(&c.Found, s.items, clause.observed[:words], clause.violated)
					add(c, clause)
				}
			}
		}
		return nil
	}
	program, err := d.compile()
	if err != nil {
		return err
	}
	var mutex sync.Mutex
	_, err = d.run(func(schema *column.Schema) profile.Visit {
		judge, readTimes, o := program.NewJudge(schema), d.clock.newReader(schema), newOutcome()
		return func(b *operators.Batch, span operators.Span) {
			judge.Judge(b.Batch)
			add := d.newAdder(stretch{Span: span, ordinal: b.Ordinal, times: readTimes(b.Batch)}, ends)
			mutex.Lock()
			defer mutex.Unlock()
			for i, c := range d.candidates {
				o.fill(judge.WithoutKnowledge(i), wordsOf(span.To))
				add(c, o)
			}
		}
	})
	return err
}

// fill counts a record against a rule if it may fail, and for it only if it is proved, as `check` does.
func (o outcome) fill(judged reason.Outcome, words int) {
	for w, canFail := range judged.CanFail[:words] {
		o.observed[w], o.violated[w] = canFail|judged.CanPass[w]&^judged.CanSkip[w], canFail
	}
}

// newAdder returns what adds to a candidate's counts its outcome in a stretch.
func (d *drafter) newAdder(s stretch, ends []float64) func(*candidate, outcome) {
	all, originals, parts := s.among(nil), s.among(d.originals), s.parts(ends)
	for i, part := range parts {
		if !part.Any(s.From, s.To) {
			parts[i] = nil
		}
	}
	return func(c *candidate, o outcome) {
		c.all, c.originals = c.all.Plus(o.count(all)), c.originals.Plus(o.count(originals))
		for i, part := range parts {
			c.parts[i] = c.parts[i].Plus(o.count(part))
		}
	}
}

func (o outcome) count(among bitmap.Bitmap) mining.Counts {
	return mining.Counts{Observed: int64(bitmap.Common(among, o.observed)), Violations: int64(bitmap.Common(among, o.violated))}
}

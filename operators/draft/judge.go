package draft

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/mining"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/monitor"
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

// needsJudging is false if the counts of the clauses are already those of `check`. They are unless some record shows
// a clause's fields and yet leaves it unknown, as a value of the wrong type or a division by zero can.
func (d *drafter) needsJudging() bool {
	if len(d.candidates) == 0 || len(d.candidates) > MostRules {
		return false
	}
	rules := d.monitor.Rules
	return len(d.Status.TypeErrors) > 0 || len(rules.Mine.Atoms)+len(rules.Rules)+len(rules.Knowledge) > 0 || d.clock.fields != nil ||
		slices.ContainsFunc(d.candidates, func(c *candidate) bool { return c.Kind != schemas.ClauseRule })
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

// countOutcomes counts a record against a rule if it may fail, and for it only if it is proved, as `check` does.
func (d *drafter) countOutcomes() error {
	program, err := d.compile()
	if err != nil {
		return err
	}
	ends := d.clock.ends()
	var mutex sync.Mutex
	_, err = d.input.Run(monitor.Only(d.monitor, visitor(func(schema *column.Schema) visit {
		judge, timeOf := program.NewJudge(schema), d.clock.newReader(schema)
		subsets := make([]bitmap.Bitmap, timeParts+2)
		for i := range subsets {
			subsets[i] = bitmap.New(column.MaxRows)
		}
		parts, all, originals := subsets[:timeParts], subsets[timeParts], subsets[timeParts+1]
		return func(b *operators.Batch, span operators.Span) {
			judge.Judge(b.Batch)
			for _, rows := range subsets {
				clear(rows)
			}
			for row := span.From; row < span.To; row++ {
				all.Set(row)
				if d.originals == nil || d.originals.Has(copies.Rank(b, row)) {
					originals.Set(row)
				}
				if at := timeOf(b.Batch, row); ends != nil && !math.IsNaN(at) {
					part, _ := slices.BinarySearch(ends, at)
					parts[part].Set(row)
				}
			}
			mutex.Lock()
			defer mutex.Unlock()
			for i, c := range d.candidates {
				outcome := judge.WithoutKnowledge(i)
				addOutcomes(&c.all, outcome, all[:(span.To+63)/64])
				addOutcomes(&c.originals, outcome, originals[:(span.To+63)/64])
				for part := 0; part <= len(ends) && ends != nil; part++ {
					addOutcomes(&c.parts[part], outcome, parts[part][:(span.To+63)/64])
				}
			}
		}
	})))
	return err
}

func addOutcomes(to *mining.Counts, o reason.Outcome, among bitmap.Bitmap) {
	for w, rows := range among {
		if rows != 0 {
			to.Observed += int64(bits.OnesCount64(rows & (o.CanFail[w] | o.CanPass[w]&^o.CanSkip[w])))
			to.Violations += int64(bits.OnesCount64(rows & o.CanFail[w]))
		}
	}
}

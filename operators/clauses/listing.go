package clauses

import (
	"fmt"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/confidence"
	"pacstream/engine/lang"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/schemas"
)

// shortlist bounds the memory of a search whose results a curator thins out.
const shortlist = 200_000

// Test certifies a rule on a finite input, at a level that is no laxer than that of `check`.
type Test struct {
	Validity, Alpha float64

	rejected  int64
	threshold *confidence.Threshold
	bar       float64
}

// NewTest takes the number of rejected records, any of which may be a failure.
func NewTest(validity, alpha float64, rejected int64) Test {
	return Test{validity, alpha, rejected, confidence.NewThreshold(1 - validity), -math.Log(alpha)}
}

// Needed is the number of records that a rule needs, if it never fails.
func (t Test) Needed() int64 { return t.threshold.Needed(t.Alpha) }

// Passes takes the counts on all records, and on those that are no copies.
func (t Test) Passes(all, originals mining.Counts) bool {
	return t.shows(all.Plus(mining.Counts{Observed: t.rejected, Violations: t.rejected})) && t.shows(originals)
}

func (t Test) shows(counts mining.Counts) bool {
	return t.threshold.LogEvidence(confidence.Below, sampleOf(counts)) >= t.bar
}

// Measure gives a rule its counts, and bounds that are true whether or not equal records are copies.
func (t Test) Measure(rule *schemas.Clause, all, originals mining.Counts) {
	least, most := sampleOf(all).Interval(t.Alpha)
	if originals != all {
		low, high := sampleOf(originals).Interval(t.Alpha)
		least, most = min(least, low), max(most, high)
	}
	rule.Observed, rule.Violations, rule.Target = all.Observed, all.Violations, t.Validity
	rule.Validity = schemas.Validity{Low: 1 - most, High: 1 - least}
}

// Found is a certified clause, or an equivalence that two of them make.
type Found struct {
	schemas.Clause
	Subject

	literals, converse logic.Clause // the second only of an equivalence
}

// Subject is the fields whose values a clause compares, and those whose presence it asks.
type Subject struct{ Compares, Has []column.Path }

func (v *vocabulary) subject(clause logic.Clause) (s Subject) {
	add := func(to *[]column.Path, fields []int) {
		for _, field := range fields {
			if !slices.ContainsFunc(*to, v.fields[field].Equal) {
				*to = append(*to, v.fields[field])
			}
		}
	}
	for _, l := range clause {
		add(&s.Compares, v.Atoms[l.Var()-1].Compares)
		add(&s.Has, v.Atoms[l.Var()-1].Has)
	}
	return s
}

// evidence is the table that counts each independent draw once.
func (c *FullCount) evidence() *mining.Table {
	if c.originals != nil {
		return c.originals.table
	}
	return c.table
}

// Draws is the number of records that are evidence.
func (c *FullCount) Draws() int64 { return c.evidence().Records }

func (c *FullCount) minimal(t Test, most int) ([]mining.Found, func(logic.Clause) bool, error) {
	if c.table.Records > mining.MaxRecords {
		return nil, nil, fmt.Errorf("%d records are too many to mine at once; the limit is %d", c.table.Records, int64(mining.MaxRecords))
	}
	known, err := c.vocabulary.known()
	if err != nil {
		return nil, nil, err
	}
	return c.evidence().Minimal(mining.Search{Epsilon: 1 - t.Validity, Shortlist: most, Judge: func(counts mining.Counts) mining.Standing {
		if c.originals != nil && t.shows(counts) || c.originals == nil && t.Passes(counts, counts) {
			return mining.Valid
		}
		return mining.Dead
	}}), known, nil
}

func (c *FullCount) onAll(f mining.Found) mining.Counts {
	if c.originals == nil {
		return f.Counts
	}
	return c.table.Count(f.Clause())
}

func (c *FullCount) describe(f mining.Found, t Test) Found {
	clause, all := f.Clause(), c.onAll(f)
	w := c.vocabulary.spell(clause, c.table.Head(clause))
	expected := f.Expected * (float64(all.Observed) / float64(f.Observed))
	found := Found{schemas.Clause{Kind: schemas.ClauseRule, Name: w.name, Rule: w.rule, When: w.when, Expected: expected}, c.vocabulary.subject(clause), clause, nil}
	t.Measure(&found.Clause, all, f.Counts)
	return found
}

// All returns every minimal valid clause that is not known, most surprising first.
func (c *FullCount) All(t Test) (all []Found, _ error) {
	minimal, known, err := c.minimal(t, 0)
	for _, f := range minimal {
		if t.Passes(c.onAll(f), f.Counts) && !known(f.Clause()) {
			all = append(all, c.describe(f, t))
		}
	}
	return all, err
}

// Best returns up to so many clauses that are worth reading and wanted, most surprising first. A clause and its
// converse come as one equivalence, if that is valid too.
func (c *FullCount) Best(t Test, most int, wanted func(Subject) bool) (best []Found, _ error) {
	minimal, known, err := c.minimal(t, shortlist)
	if err != nil {
		return nil, err
	}
	curator := c.evidence().NewCurator(known)
	curator.Accept = func(f mining.Found) bool {
		clause := f.Clause()
		if !t.Passes(c.onAll(f), f.Counts) || !wanted(c.vocabulary.subject(clause)) {
			return false
		}
		found := c.describe(f, t)
		if len(clause) == 2 && c.mergeConverse(&found, f, t) {
			curator.Keep(logic.Clause{clause[0].Not(), clause[1].Not()})
		}
		best = append(best, found)
		return true
	}
	curator.Pick(minimal, most)
	return best, nil
}

// mergeConverse makes an equivalence of a clause of two literals, if it can.
func (c *FullCount) mergeConverse(found *Found, f mining.Found, t Test) bool {
	clause := f.Clause()
	converse := logic.Clause{clause[0].Not(), clause[1].Not()}
	all, originals := c.onAll(f), f.Counts
	all.Violations += c.table.Count(converse).Violations
	originals.Violations += c.evidence().Count(converse).Violations
	if !t.Passes(all, originals) {
		return false
	}
	left, right := converse[0], clause[1]
	if left < 0 && (right < 0 || c.vocabulary.Atoms[left.Var()-1].Form == mining.Category) {
		left, right = left.Not(), right.Not()
	}
	first := c.vocabulary.literal(left)
	found.Rule, found.Expected = first.Combine(lang.Iff, first, c.vocabulary.literal(right)).String(), 2*found.Expected
	found.converse = converse
	t.Measure(&found.Clause, all, originals)
	return true
}

package clauses

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"pacstream/engine/confidence"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

// proposal is a clause that did well in a sample.
type proposal struct {
	numbered
	clauseText
	// Of each observed record, in the sample.
	surprise, expected float64
	// A clause is counted because it is worth reading, because it could serve as knowledge, or both.
	readable, premise bool
}

func (p *proposal) code(c *wire.Codec, atoms int) {
	p.numbered.code(c, atoms)
	for _, text := range []*string{&p.name, &p.rule, &p.when} {
		wire.Text(c, text)
	}
	c.Float(&p.surprise)
	c.Float(&p.expected)
	c.Bool(&p.readable)
	c.Bool(&p.premise)
}

// candidate is a proposal that is being counted on later records.
type candidate struct {
	proposal
	alpha   float64
	counts  mark
	learned bool
	watch   confidence.Watch[mark] // once learned

	// A learned premise is charged a bound on its failure rate, and watched against that.
	charge float64
	drift  confidence.Alarm

	published mark // the counts that the stats topic has, as far as this decider knows
}

type mark mining.Counts

func (m mark) since(earlier mark) mining.Counts {
	return mining.Counts{Observed: m.Observed - earlier.Observed, Violations: m.Violations - earlier.Violations}
}

func (m mark) Since(earlier mark) confidence.Evidence {
	sample := sampleOf(m.since(earlier))
	return confidence.Evidence{Refuted: sample, Unproved: sample}
}

func codeMark(c *wire.Codec, m *mark) { codeCounts(c, (*mining.Counts)(m)) }

func (k *candidate) code(c *wire.Codec, atoms int) {
	k.proposal.code(c, atoms)
	c.Float(&k.alpha)
	codeMark(c, &k.counts)
	c.Bool(&k.learned)
	k.watch.Code(c, codeMark)
	c.Float(&k.charge)
	k.drift.Code(c)
}

func (k *candidate) total() mining.Counts { return mining.Counts(k.counts) }

// describe publishes counts with their bounds, each at one-sided level α.
func (k *candidate) describe(counts mining.Counts, target, alpha float64) schemas.Clause {
	least, most := sampleOf(counts).Interval(alpha)
	return schemas.Clause{
		Name: k.name, Rule: k.rule, When: k.when, Observed: counts.Observed, Violations: counts.Violations,
		Validity: schemas.Validity{Low: 1 - most, High: 1 - least}, Target: target, Expected: k.expected * float64(counts.Observed),
	}
}

func isPart(part, whole logic.Clause) bool {
	return len(part) < len(whole) && !slices.ContainsFunc(part, func(l logic.Lit) bool { return !slices.Contains(whole, l) })
}

// weigh adds a tally's counts to the candidates, and learns and withdraws clauses.
func (d *decider) weigh(counts map[uint64]mining.Counts, step *operators.Step) {
	var certified []*candidate
	d.remove(step, func(k *candidate) bool {
		more, counted := counts[k.id]
		if !counted {
			return false
		}
		before := k.counts
		k.counts = mark(k.total().Plus(more))
		if !k.learned {
			if d.test.Unproved.Shows(confidence.Below, sampleOf(k.total()), k.alpha) {
				certified = append(certified, k)
			}
			return false
		}
		issued, ok := k.watch.Observe(d.test, confidence.NewLevel(k.alpha), before, k.counts)
		switch {
		case ok && k.watch.Finding == confidence.Violated:
			d.announce(k.describe(k.counts.since(issued.From), d.target, issued.Alpha), schemas.Broken, step)
		case k.charge > 0 && k.drift.Observe(confidence.NewThreshold(k.charge), sampleOf(more), d.driftLevel()):
			d.withdraw(k, schemas.Drifted, step)
		default:
			return false
		}
		d.restUntil = min(d.restUntil, d.records+firstRest)
		return true
	})
	slices.SortStableFunc(certified, func(a, b *candidate) int { return len(a.clause) - len(b.clause) })
	for _, k := range certified {
		d.learn(k, step)
	}
}

// learn publishes a certified clause, unless a part of it is learned, and drops the clauses that extend it.
func (d *decider) learn(k *candidate, step *operators.Step) {
	if slices.ContainsFunc(d.candidates, func(part *candidate) bool { return part.learned && isPart(part.clause, k.clause) }) {
		d.remove(step, func(other *candidate) bool { return other == k })
		return
	}
	k.learned = true
	d.announce(k.describe(k.total(), d.target, k.alpha), "", step)
	d.remove(step, func(whole *candidate) bool {
		return isPart(k.clause, whole.clause) && d.withdraw(whole, schemas.Subsumed, step)
	})
}

// remove takes candidates out of the stats topic too.
func (d *decider) remove(step *operators.Step, gone func(*candidate) bool) {
	d.candidates = slices.DeleteFunc(d.candidates, func(k *candidate) bool {
		if !gone(k) {
			return false
		}
		step.Publish(schemas.Tombstone{Stats: schemas.Stats{Monitor: d.background.Rules.Name, Clause: &schemas.Clause{Name: k.name}}})
		return true
	})
}

// changedClauses returns the totals since each was proposed, whether or not it is certified yet.
func (d *decider) changedClauses() (changed []schemas.Clause) {
	for _, k := range d.candidates {
		if k.counts != k.published {
			k.published, changed = k.counts, append(changed, k.describe(k.total(), d.target, k.alpha))
		}
	}
	return changed
}

// withdraw announces the end of a clause that was learned. It returns true, for use in remove.
func (d *decider) withdraw(k *candidate, why schemas.Withdrawal, step *operators.Step) bool {
	if k.learned {
		d.announce(k.describe(k.total(), d.target, k.alpha), why, step)
	}
	return true
}

var explanations = map[schemas.Withdrawal]string{
	schemas.Broken:    "it is now below its target",
	schemas.Drifted:   "it now fails more often than it was charged for as knowledge",
	schemas.Subsumed:  "a shorter clause says more",
	schemas.Displaced: "more surprising clauses took its place",
	schemas.Reset:     "the settings changed",
}

// announce publishes that a clause is learned or, given a reason, withdrawn.
func (d *decider) announce(clause schemas.Clause, why schemas.Withdrawal, step *operators.Step) {
	clause.Reason = why
	event := schemas.Event{Type: "clause_learned", Version: schemas.Version, Time: d.now.UTC(), Monitor: d.background.Rules.Name, Clause: &clause}
	evidence := fmt.Sprintf("It failed on %s of %s records.", humanize.Comma(clause.Violations), humanize.Comma(clause.Observed))
	event.Summary = fmt.Sprintf("Learned that %s is at least %s valid. %s", clause.Rule, wording.Percent(clause.Target), evidence)
	if why != "" {
		event.Type, event.Summary = "clause_withdrawn", fmt.Sprintf("Withdrew %s: %s. %s", clause.Rule, explanations[why], evidence)
	}
	step.Publish(event)
}

func (d *decider) newID(name string) uint64 {
	return operators.Hash(name, strconv.FormatUint(d.settingsHash, 16), strconv.FormatInt(d.records, 10))
}

package validity

import (
	"iter"
	"maps"
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

const knowledgeKey = "knowledge"

type decider struct {
	*verdict.Ledger
	operator *Operator
	plan     []byte // from which version was read
	version  int64  // of the learned knowledge

	contradictions int64
	broken         map[string]int64
	overBudget     map[string]int64
	unstored       bool
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() operators.Decider[*Tally] {
	claims := make([]verdict.Claim, len(o.rules))
	for i, r := range o.rules {
		claims[i] = r.Claim
	}
	return &decider{Ledger: verdict.NewLedger(o.background.Rules.Name, claims), operator: o}
}

func (d *decider) Decide(tick operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	d.followLearned(step)
	if sum.records == 0 {
		for i := range d.operator.rules {
			d.Weigh(i, &tick, verdict.Tallied{}, step)
		}
		return
	}
	if sum.contradictions > 0 {
		d.contradictions, d.unstored = d.contradictions+sum.contradictions, true
		operators.AddCounts(&d.broken, sum.broken)
	}
	if sum.overBudget != nil {
		d.unstored = true
		operators.AddCounts(&d.overBudget, sum.overBudget)
	}
	for _, grouping := range d.operator.groupings {
		t := sum.table(grouping.layout.by)
		if t == nil {
			continue
		}
		counted := grouping.rules
		if !t.layout.equal(grouping.layout) {
			t.narrow(grouping.layout.common(t.layout))
			index := t.layout.index()
			counted = slices.DeleteFunc(slices.Clone(counted), func(i int) bool {
				_, ok := index[d.operator.rules[i].Hash]
				return !ok
			})
		}
		order := t.byArrival()
		keys := t.keysOf(order)
		for section, i := range counted {
			groups := t.observations(&d.operator.rules[i], section, keys, order, d.version)
			d.Weigh(i, &tick, verdict.Tallied{Unjudged: tick.WholeOnly, Groups: groups, Keys: keys, Contradictions: sum.contradictions, Broken: sum.broken}, step)
		}
		t.release()
	}
}

// keysOf lists the keys of some groups. They share one copy of the text.
func (t *table) keysOf(groups []int32) []verdict.Key {
	text, keys := verdict.Key(t.keys), make([]verdict.Key, len(groups))
	for i, g := range groups {
		keys[i] = text[t.keyStart(int(g)):t.groups[g].keyEnd]
	}
	return keys
}

func (t *table) observations(r *rule, section int, keys []verdict.Key, order []int32, version int64) iter.Seq[*verdict.Observation] {
	return func(yield func(*verdict.Observation) bool) {
		var o verdict.Observation
		var samples [verdict.MaxSamples]verdict.Sample
		for i, next := range order {
			group := int(next)
			row := t.row(group)
			records, own := row[recordsCounter], row[t.layout.sections[section].from:][:r.width()]
			o = verdict.Observation{
				Key: keys[i], Counts: readCounts(records, own), Contradictions: row[contradictionsCounter],
				Masked: own[r.masksFrom():r.mistypedAt()], Mistyped: own[r.mistypedAt()],
			}
			if r.UsesKnowledge {
				o.WithoutKnowledge = readCounts(records, own[outcomeCounters:])
			}
			if r.Independent {
				o.Assumed = readAssumed(records, o.Counts, own[r.assumedFrom():], version)
			}
			if r.outdoes {
				o.Reasoned = own[r.reasonedAt()]
			} else if r.UsesKnowledge {
				o.Reasoned = o.WithoutKnowledge.Unknown - o.Counts.Unknown
			}
			if o.Counts.Refuted > 0 {
				o.Samples = t.appendSamples(samples[:0], group, section)
			}
			if !yield(&o) {
				return
			}
		}
	}
}

// Finish is never called, since rules need no jobs.
func (*decider) Finish([]byte, *operators.Step) {}

func (d *decider) code(c *wire.Codec) {
	c.Ints(&d.contradictions)
	wire.Map(c, &d.broken, wire.Int)
	wire.Map(c, &d.overBudget, wire.Int)
}

func (d *decider) Changes(store func(string, []byte)) {
	if d.unstored {
		d.unstored = false
		store(knowledgeKey, wire.Append(nil, d.code))
	}
	d.Ledger.Changes(store)
}

func (d *decider) Restore(key string, value []byte) error {
	if key == knowledgeKey {
		return wire.Read(value, d.code)
	}
	return d.Ledger.Restore(key, value)
}

func (d *decider) Report(status *schemas.Status, view operators.View) {
	status.Contradictions, status.BrokenKnowledge = d.contradictions, maps.Clone(d.broken)
	status.OverBudget = maps.Clone(d.overBudget)
	if status.Streamed != nil {
		status.Streamed = d.Standings(status, view)
	} else {
		d.Ledger.Report(status, view)
	}
}

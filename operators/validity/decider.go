package validity

import (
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
		rows := observer{table: t, order: t.byArrival(), version: d.version}
		tallied := verdict.Tallied{
			Keys: t.keysOf(rows.order), Observe: rows.observe, Unjudged: tick.WholeOnly, Contradictions: sum.contradictions, Broken: sum.broken,
		}
		for section, i := range counted {
			rows.rule, rows.section = &d.operator.rules[i], section
			d.Weigh(i, &tick, tallied, step)
		}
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

// observer reads one rule's part of each row of a table.
type observer struct {
	*table
	order   []int32
	version int64 // of the learned knowledge
	rule    *rule
	section int

	observation verdict.Observation
	sampled     [verdict.MaxSamples]verdict.Sample
}

func (x *observer) observe(i int) *verdict.Observation {
	r, o, group := x.rule, &x.observation, int(x.order[i])
	row := x.row(group)
	records, own := row[recordsCounter], row[x.layout.sections[x.section].from:][:r.width()]
	*o = verdict.Observation{}
	o.Counts, o.Contradictions = readCounts(records, own), row[contradictionsCounter]
	o.Masked, o.Mistyped = own[r.masksFrom():r.mistypedAt()], own[r.mistypedAt()]
	if r.UsesKnowledge {
		o.WithoutKnowledge = readCounts(records, own[outcomeCounters:])
	}
	if r.Independent {
		o.Assumed = readAssumed(records, o.Counts, own[r.assumedFrom():], x.version)
	}
	if r.outdoes {
		o.Reasoned = own[r.reasonedAt()]
	} else if r.UsesKnowledge {
		o.Reasoned = o.WithoutKnowledge.Unknown - o.Counts.Unknown
	}
	if o.Counts.Refuted > 0 {
		o.Samples = x.appendSamples(x.sampled[:0], group, x.section)
	}
	return o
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

package validity

import (
	"maps"
	"slices"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/verdict"
	"pacstream/schemas/spec"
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
	lines          knowledge.Totals
	weigher        *knowledge.Weigher // made once the totals are restored
	unstored       bool

	joined      []*joinedDecider
	formerJoins []string // the stored keys of those that are gone
	// doubt is set in the decider within a joinedDecider.
	doubt func(r *rule, group []byte, o *verdict.Observation)
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	claims := make([]verdict.Claim, o.claims)
	for part := range o.each {
		for _, r := range part.rules {
			claims[r.claim] = r.Claim
		}
	}
	if !o.knowledge.Empty() && !o.Traits().Idle {
		claims = append(claims, o.knowledge.Claim(o.knowledgeSettings()))
	}
	d := &decider{Ledger: verdict.NewLedger(o.background.Rules.Name, claims), operator: o}
	for _, j := range o.Joined {
		d.addJoined(j)
	}
	return d, operators.Roles{State: d, Claims: d, Advance: d.Advance, End: d.End, Report: d.Report, Excuses: d.excuses}
}

// knowledgeSettings are a rule's defaults, but as quick as the quickest rule.
func (o *Operator) knowledgeSettings() spec.Rule {
	settings := spec.Rule{Validity: 0.99, Confidence: 0.999, Over: 5 * time.Minute, Hold: 5 * time.Minute}
	for _, r := range o.background.Rules.Rules {
		settings.Over, settings.Hold = min(settings.Over, r.Over), min(settings.Hold, r.Hold)
	}
	return settings
}

// weighLines follows the knowledge through a tick, and judges its claim.
func (d *decider) weighLines(tick *operators.Tick, sum *Tally, step *operators.Step) {
	lines := d.operator.knowledge
	if d.weigher == nil {
		d.weigher = lines.NewWeigher(&d.lines)
	}
	if lines.Empty() || tick.Backfill {
		return
	}
	d.weigher.Add(&sum.lines, sum.records)
	d.unstored = true
	if d.doubt != nil {
		return // The knowledge has its verdicts from the records as they come.
	}
	tallied := d.weigher.Tallied()
	tallied.Unjudged = tick.WholeOnly
	d.Weigh(d.operator.claims, tick, tallied, step)
}

// excuses a field while none of the rules that read it has had a record in scope.
func (d *decider) excuses(field string) (excused bool) {
	for _, r := range d.operator.rules {
		if !slices.Contains(r.Undescribed, field) {
			continue
		}
		if d.HadScope(r.claim) || slices.Contains(r.Scoping, field) {
			return false
		}
		excused = true
	}
	return excused
}

func (d *decider) Decide(tick operators.Tick, stamp uint64, sum *Tally, step *operators.Step) {
	if stamp != 0 {
		d.decideJoined(tick, stamp, sum, step)
		return
	}
	d.followLearned(step)
	if sum.empty() || d.operator.Traits().Idle {
		for i := range d.operator.rules {
			d.Weigh(d.operator.rules[i].claim, &tick, verdict.Tallied{}, step)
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
	d.weighLines(&tick, sum, step)
	for _, grouping := range d.operator.groupings {
		t := sum.table(grouping.layout.by)
		if t == nil {
			continue
		}
		counted := grouping.rules
		if !t.layout.equal(grouping.layout) {
			t.narrow(grouping.layout.common(t.layout))
			index := t.layout.index()
			counted = lists.Without(counted, func(i int) bool {
				_, ok := index[d.operator.rules[i].Hash]
				return !ok
			})
		}
		for part, more := range t.parts() {
			rows := observer{table: part, order: part.byArrival(), version: d.version, doubt: d.doubt}
			tallied := verdict.Tallied{
				Keys: part.keysOf(rows.order), Observe: rows.observe, More: more, Unjudged: tick.WholeOnly,
				Knowledge: verdict.Knowledge{Contradictions: sum.contradictions, Broken: sum.broken},
			}
			for section, i := range counted {
				rows.rule, rows.section = &d.operator.rules[i], section
				tallied.Breaches, tallied.Vanished = d.weigher.For(rows.rule.rests)
				tallied.OffByRounding = sum.offByRounding[rows.rule.Claim.Rule.Name.Value]
				d.Weigh(rows.rule.claim, &tick, tallied, step)
			}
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
	doubt   func(*rule, []byte, *verdict.Observation) // may be nil

	observation verdict.Observation
	sampled     [verdict.MaxSamples]verdict.Sample
}

func (x *observer) observe(i int) *verdict.Observation {
	r, o, group := x.rule, &x.observation, int(x.order[i])
	row := x.row(group)
	records, own := row[recordsCounter], row[x.layout.sections[x.section].from:][:r.width()]
	*o = verdict.Observation{Masked: o.Masked[:0]}
	o.Counts, o.Contradictions = readCounts(records, own), int64(row[contradictionsCounter])
	for _, n := range own[r.masksFrom():r.mistypedAt()] {
		o.Masked = append(o.Masked, int64(n))
	}
	o.Mistyped = int64(own[r.mistypedAt()])
	if r.UsesKnowledge {
		o.WithoutKnowledge = readCounts(records, own[outcomeCounters:])
	}
	if r.Independent {
		o.Assumed = readAssumed(records, o.Counts, own[r.assumedFrom():], x.version)
	}
	if r.outdoes {
		o.Reasoned = int64(own[r.reasonedAt()])
	} else if r.UsesKnowledge {
		o.Reasoned = o.WithoutKnowledge.Unknown - o.Counts.Unknown
	}
	if x.doubt != nil {
		x.doubt(r, x.key(group), o)
	}
	if o.Counts.Refuted > 0 {
		o.Samples = x.appendSamples(x.sampled[:0], group, x.section)
	}
	return o
}

func (d *decider) code(c *wire.Codec) {
	c.Ints(&d.contradictions)
	wire.Map(c, &d.broken, wire.Int)
	wire.Map(c, &d.overBudget, wire.Int)
	if c.Since(wire.Guarded) {
		d.lines.Code(c)
	}
}

func (d *decider) Changes(store func(string, []byte)) {
	if d.unstored {
		d.unstored = false
		store(knowledgeKey, wire.Append(nil, d.code))
	}
	d.joinedChanges(store)
	d.Ledger.Changes(store)
}

func (d *decider) Restore(key string, value []byte) error {
	if key == knowledgeKey {
		return wire.Read(value, d.code)
	}
	if isJoin, err := d.restoreJoined(key, value); isJoin {
		return err
	}
	return d.Ledger.Restore(key, value)
}

func (d *decider) Report(status *operators.Report, view operators.View) {
	status.Contradictions, status.BrokenKnowledge = d.contradictions, maps.Clone(d.broken)
	status.OverBudget = maps.Clone(d.overBudget)
	d.reportGaps(status.Status)
	if status.Streamed != nil {
		status.Streamed = d.Standings(view)
	} else {
		d.Ledger.Report(status, view)
	}
}

package clauses

import (
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/learnedclauses"
	"pacstream/schemas"
)

const stateKey = "state"

type decider struct {
	*Operator
	operators.Unstored
	test confidence.Test
	state
	sample pages[[][]byte]
}

type state struct {
	settingsHash uint64 // zero while there is no `mine` block
	target       float64
	records      int64
	now          time.Time

	round     int64
	phase     phase
	restUntil int64

	atoms      []string
	candidates []*candidate
	knowledge  learnedclauses.Knowledge
	reviewAt   int64
}

func (s *state) code(c *wire.Codec) {
	c.Uint64(&s.settingsHash)
	c.Float(&s.target)
	c.Time(&s.now)
	c.Ints(&s.records, &s.round, &s.restUntil, &s.reviewAt)
	wire.Int(c, &s.phase)
	wire.Slice(c, &s.atoms, wire.Text)
	wire.Slice(c, &s.candidates, wire.Pointer(func(k *candidate, c *wire.Codec) { k.code(c, len(s.atoms)) }))
	s.knowledge.Code(c)
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{Operator: o, Unstored: operators.Unstored{}}
	d.sample = newPages("sample/", d.Unstored, func(page *[][]byte, c *wire.Codec) { wire.Slice(c, page, wire.Text) })
	if o.settings != nil {
		d.test = confidence.NewTest(1 - o.settings.Validity)
	}
	return d, operators.Roles{State: d, Report: d.Report, Clauses: d.changedClauses}
}

// Resume starts afresh if the settings have changed, or if the rules now give a field another type than an atom does.
func (d *decider) Resume(now time.Time, step *operators.Step) {
	if d.settings == nil && d.settingsHash == 0 {
		return
	}
	if d.settingsHash != d.hash || !d.compiles(d.atoms) {
		d.now = now
		d.remove(step, func(k *candidate) bool { return d.withdraw(k, schemas.Reset, step) })
		d.sample.drop()
		d.state = state{settingsHash: d.hash, records: d.records, knowledge: d.knowledge}
		if d.settings != nil {
			d.target = d.settings.Validity
			d.startRound()
		}
	}
	if d.phase == screening {
		step.Job = d.screen(step)
	}
	d.settle(step)
}

func (d *decider) compiles(atoms []string) bool {
	_, err := d.vocabulary(atoms)
	return err == nil
}

func (d *decider) Decide(tick operators.Tick, stamp uint64, sum *Tally, step *operators.Step) {
	if d.settings == nil {
		return
	}
	d.records, d.now = d.records+sum.records, tick.To
	d.weigh(sum.counts, step)
	switch answers := stamp == d.orders().stamp(); {
	case d.phase == surveying && answers:
		if atoms, done := sum.choice.Atoms(); done {
			d.startSampling(atoms)
		}
	case d.phase == sampling && answers:
		if d.collect(sum) {
			d.phase, step.Job = screening, d.screen(step)
		}
	case d.phase == resting && d.records >= d.restUntil:
		d.round++
		d.startRound()
	}
	d.settle(step)
}

func (d *decider) orders() *orders {
	o := &orders{settings: d.settingsHash, round: d.round, phase: d.phase, atoms: d.atoms}
	if o.phase == screening {
		o.phase = resting // the same to a counter
	}
	o.clauses = lists.Map(d.candidates, func(k *candidate) numbered { return k.numbered })
	return o
}

// settle brings the knowledge and the plan in line with the state.
func (d *decider) settle(step *operators.Step) {
	d.freeze()
	plan := learnedclauses.Plan{Knowledge: wire.Append(nil, d.knowledge.Code), Orders: wire.Append(nil, d.orders().code)}
	step.Plans[learnedclauses.PlanName], d.Unstored[stateKey] = wire.Append(nil, plan.Code), d.code
}

func (d *decider) Restore(key string, value []byte) error {
	if key == stateKey {
		return wire.Read(value, d.code)
	}
	return d.sample.restore(key, value)
}

func (d *decider) Report(status *operators.Report, _ operators.View) {
	for _, k := range d.candidates {
		if k.learned {
			status.Clauses = append(status.Clauses, k.describe(k.total(), d.target, k.alpha))
		}
	}
}

package learn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Each round that leads to no rule that holds doubles the records that the next one samples from, this many times.
const maxBackoff = 10

// entryState is the state of one entry: its hypothesis, and the search for the next.
type entryState struct {
	entry         *entry // nil once the entry has left the rules file
	name, monitor string

	entryPlan
	sample   sample
	number   int64  // of the latest hypothesis
	failures int    // rounds since a hypothesis last held
	running  bool   // the job is under way
	trouble  string // why the last round failed

	// A tally spans many ticks. These are from the end of the last one.
	time                   time.Time
	rejected               int64
	rejectedBy, typeErrors map[string]int64

	// The ledger's claim is part of the stored state, so the ledger is built from its stored keys on first use.
	ledger           *verdict.Ledger
	claim            verdict.Claim
	stored, unstored map[string][]byte
	changed          bool

	lines   knowledge.Totals
	weigher *knowledge.Weigher
	rests   knowledge.Rests
}

func (c *entryState) code(w *wire.Codec) {
	c.entryPlan.code(w)
	c.sample.Code(w)
	w.Ints(&c.number, &c.rejected)
	wire.Int(w, &c.failures)
	w.Bool(&c.running)
	wire.Text(w, &c.trouble)
	w.Time(&c.time)
	if w.Since(wire.Guarded) {
		c.lines.Code(w)
		wire.Map(w, &c.rejectedBy, wire.Int)
		wire.Map(w, &c.typeErrors, wire.Int)
	}
}

// current reports whether the state was stored under today's settings.
func (c *entryState) current() bool { return c.entry != nil && c.definition == c.entry.definition }

// claim says that a hypothesis predicts the target.
func (t *entry) claim(l *hypothesis, sure float64) (verdict.Claim, error) {
	v, err := t.vocabulary(l.Atoms, l.Typing...)
	if err != nil {
		return verdict.Claim{}, err
	}
	hash, _ := strconv.ParseUint(l.RuleHash, 16, 64)
	claim := verdict.Claim{Hash: hash, Fields: v.fieldNames(), UsesKnowledge: v.knowledge, Rule: spec.Rule{
		Name: t.Name, When: t.When, Validity: t.Validity, Confidence: sure, Over: t.Over, Hold: t.Hold, NoDataAfter: t.NoDataAfter,
		AlertOn: t.AlertOn, Labels: t.Labels, Description: t.Description, Owner: t.Owner, Runbook: t.Runbook,
	}}
	claim.Types = lists.Map(v.fields, verdict.TypeName)
	return claim, nil
}

// confidenceOf gives the n-th hypothesis its share of the chance of error, rounded down to one digit, so that trying
// again and again cannot get a lucky certificate.
func (t *entry) confidenceOf(number int64) float64 {
	delta := (1 - t.Confidence) * confidence.Weight(number-1) * (1 + 1e-9)
	scale := math.Pow10(-int(math.Floor(math.Log10(delta))))
	return (scale - math.Floor(delta*scale)) / scale
}

// open builds the ledger for the present hypothesis from the stored keys.
func (c *entryState) open() error {
	var claims []verdict.Claim
	if c.current() && c.hypothesis != nil {
		v, err := c.entry.vocabulary(c.hypothesis.Atoms, c.hypothesis.Typing...)
		if err != nil {
			return err
		}
		c.claim, err = c.entry.claim(c.hypothesis, c.entry.confidenceOf(c.number))
		if err != nil {
			return err
		}
		c.weigher, c.rests = v.lines.NewWeigher(&c.lines), v.rests
		claims = append(claims, c.claim)
	}
	c.ledger = verdict.NewLedger(c.monitor, claims)
	for key, value := range c.stored {
		if err := c.ledger.Restore(key, value); err != nil {
			return err
		}
	}
	return nil
}

// openLedger returns the ledger. State that cannot be read is dropped, and the entry starts afresh.
func (c *entryState) openLedger() *verdict.Ledger {
	if c.ledger == nil {
		if err := c.open(); err != nil {
			c.definition, c.trouble, c.ledger = 0, "its stored state could not be read: "+err.Error(), verdict.NewLedger(c.monitor, nil)
		}
	}
	return c.ledger
}

// flush moves the ledger's changes to the stored keys.
func (c *entryState) flush() {
	c.openLedger().Changes(func(key string, value []byte) { c.stored[key], c.unstored[key] = value, value })
}

func (c *entryState) resume(now time.Time, step *operators.Step) {
	c.openLedger()
	if !c.current() && (c.entry != nil || c.definition != 0) {
		c.entryPlan, c.failures = entryPlan{round: c.round}, 0
		c.enter(testing, nil)
		if c.entry != nil {
			c.definition = c.entry.definition
			c.search()
		}
	}
	c.watch(step, func() { c.ledger.Resume(now, step) })
}

// enter starts a stage with nothing gathered.
func (c *entryState) enter(s stage, atoms []string) {
	c.stage, c.atoms, c.sample, c.running, c.changed = s, atoms, sample{}, false, true
}

func (c *entryState) search() {
	c.round++
	if c.entry.surveys() {
		c.entry.survey.Restart()
		c.enter(surveying, nil)
	} else {
		c.enter(sampling, c.entry.listed())
	}
}

// watch lets the ledger act, and follows its verdicts: a violation starts a search, and holding ends it.
func (c *entryState) watch(step *operators.Step, act func()) {
	before := len(step.Outputs)
	act()
	for _, output := range step.Outputs[before:] {
		switch v, _ := output.(schemas.Verdict); v.State {
		case schemas.Holds:
			c.failures = 0
			c.enter(testing, nil)
		case schemas.Violated:
			if c.stage == testing {
				c.search()
			}
		}
	}
}

func (c *entryState) wanted() int64 {
	return int64(c.entry.sampleSize()) << min(c.failures, maxBackoff)
}

func (c *entryState) decide(tick operators.Tick, sum *Tally, step *operators.Step) {
	stamp := c.stamp()
	if part := sum.choices[stamp]; part != nil {
		if atoms, done := part.Atoms(); done {
			c.enter(sampling, atoms)
		}
	}
	if part := sum.samples[stamp]; part != nil {
		c.sample.Merge(part)
		if c.sample.labelled >= c.wanted() {
			c.stage = learning
		}
	}
	whole := tick
	if tick.Timed() && !c.time.IsZero() && c.time.Before(tick.From) {
		whole.From = c.time
	}
	whole.Rejected, c.rejected, c.time, c.changed = tick.TotalRejected-c.rejected, tick.TotalRejected, tick.To, true
	whole.RejectedBy, whole.TypeErrors = since(&c.rejectedBy, tick.TotalRejectedBy), since(&c.typeErrors, tick.TotalTypeErrors)
	if c.hypothesis == nil {
		return
	}
	if part := sum.tests[c.hypothesis.RuleHash]; part != nil {
		whole.Records = part.records
		ledger, tallied := c.openLedger(), part.tallied(&c.claim)
		c.weigher.Add(&part.lines, part.records)
		tallied.Breaches, tallied.Vanished = c.weigher.For(c.rests)
		c.watch(step, func() { ledger.Weigh(0, &whole, tallied, step) })
	}
}

// since returns what some totals have gained, and remembers them.
func since(before *map[string]int64, totals map[string]int64) (gained map[string]int64) {
	for name, n := range totals {
		operators.AddCount(&gained, name, n-(*before)[name])
	}
	*before = maps.Clone(totals)
	return gained
}

func (t *entry) train(ctx context.Context, atoms []string, examples []example) (*hypothesis, error) {
	if len(atoms) == 0 && len(t.instance) == 0 {
		return nil, errors.New("no field but the target gives an atom: each is constant, rare, an identifier or free text; list some atoms")
	}
	v, err := t.vocabulary(atoms)
	if err != nil {
		return nil, err
	}
	l, err := t.domain.learn(ctx, v.atoms, examples)
	if err != nil {
		return nil, err
	}
	kept, err := t.vocabulary(l.Atoms)
	if err != nil {
		return nil, err
	}
	l.Typing = v.typing(kept)
	return l, nil
}

// stamp gives the hypothesis its number, and the hash under which it is tested.
func (l *hypothesis) stamp(t *entry, number int64) {
	l.Number, l.RuleHash = number, fmt.Sprintf("%016x", operators.Hash(fmt.Sprint(t.definition, number), l.Rule))
}

// finish puts a new hypothesis to the test. One that says the same as the violated one leaves its incident open.
func (c *entryState) finish(learned *hypothesis, refusal error, step *operators.Step) {
	event := schemas.Event{Version: schemas.Version, Time: c.time.UTC(), Monitor: c.monitor, Rule: c.name}
	c.failures++
	if refusal == nil && c.hypothesis != nil && learned.Rule == c.hypothesis.Rule {
		refusal = errors.New("the sample gave the same rule again")
	}
	if refusal != nil {
		c.trouble = refusal.Error()
		event.Type, event.Summary = "learning_failed", fmt.Sprintf("%s has no new rule: %s.", c.name, c.trouble)
		step.Publish(event)
		c.search()
		return
	}
	c.flush()
	c.number++
	learned.stamp(c.entry, c.number)
	c.hypothesis, c.ledger, c.trouble = learned, nil, ""
	c.enter(testing, nil)
	c.openLedger().Resume(c.time, step)
	score := c.hypothesis.Training
	event.Type, event.Hypothesis = "hypothesis", &c.hypothesis.Hypothesis
	event.Summary = fmt.Sprintf("%s learned rule %d from %d records, and tests it on those that follow: %s",
		c.name, c.number, score.Right+score.Wrong+score.Abstained, c.hypothesis.Rule)
	step.Publish(event)
}

func (c *entryState) report(status *operators.Report, view operators.View) {
	progress := schemas.Learning{Name: c.entry.Name.Value, Stage: c.stage.String(), Summary: c.summary()}
	if ledger := c.openLedger(); c.current() && c.hypothesis != nil {
		progress.Hypothesis = &c.hypothesis.Hypothesis
		ledger.Report(status, view)
	} else {
		rule := spec.Rule{Name: c.entry.Name, Validity: c.entry.Validity, Confidence: c.entry.Confidence}
		verdict.NewLedger(c.monitor, []verdict.Claim{{Rule: rule}}).Report(status, operators.Latest)
		status.Rules[len(status.Rules)-1].Summary = progress.Summary
	}
	status.Learning = append(status.Learning, progress)
}

func (c *entryState) summary() string {
	text := c.entry.Name.Value + [...]string{
		surveying: " is surveying the fields for atoms.",
		sampling:  fmt.Sprintf(" has seen %d of the %d labelled records that it will sample from.", c.sample.labelled, c.wanted()),
		learning:  " is learning from its sample.",
		testing:   fmt.Sprintf(" is testing rule %d.", c.number),
	}[c.stage]
	if c.sample.strays > 0 {
		text += fmt.Sprintf(" %d more name nothing in the %s.", c.sample.strays, c.entry.With)
	}
	if c.trouble != "" {
		text += " Its last try failed: " + c.trouble + "."
	}
	return text
}

package clauses

import (
	"fmt"
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const runningName = "clause_counts"

// Running is the operator for `mine: {all: true}`, which keeps the counts of every clause over all time.
//
// A tally of those counts would take megabytes however few its records. So counters send the records' atom bits, and the
// decider counts them. The atoms are fixed until the settings change, since a new one would have no past.
type Running struct {
	atoms *Operator // chooses and compiles them; nil unless `all` is set
	hash  uint64
}

// NewRunning reads the `mine` block.
func NewRunning(background *operators.Background) (*Running, error) {
	s := background.Rules.Mine
	if s == nil || !s.All {
		return &Running{}, nil
	}
	o, err := newOperator(background, mining.MostTotalledAtoms)
	if err != nil {
		return nil, err
	}
	return &Running{o, o.definition(fmt.Sprint(s.Width, s.From, s.MaxAtoms, o.chooser.Ignore))}, nil
}

// Traits names the operator.
func (r *Running) Traits() operators.Traits {
	return operators.Traits{Name: runningName, Coarse: true, Idle: r.atoms == nil}
}

// Locate returns "", since the operator that follows clauses names the same fields.
func (*Running) Locate(string) string { return "" }

// Names returns none, since it publishes no verdicts.
func (*Running) Names() []spec.Text { return nil }

// runningPlan says which atoms are counted. Until they are chosen, the counters survey the records.
type runningPlan struct {
	settings uint64 // zero while `all` is not set
	chosen   bool
	atoms    []string
}

func (p *runningPlan) code(c *wire.Codec) {
	c.Uint64(&p.settings)
	c.Bool(&p.chosen)
	wire.Slice(c, &p.atoms, wire.Text)
}

func (p *runningPlan) stamp() uint64 { return operators.Hash(string(wire.Bare(p.code))) }

// follow returns the plan if it still fits the rules file, and else the one to start afresh with. Counters and the
// decider agree on that, so listed atoms are counted from the very first record.
func (r *Running) follow(p runningPlan) runningPlan {
	if r.atoms == nil {
		return runningPlan{}
	}
	if _, err := r.atoms.vocabulary(p.atoms); err == nil && p.settings == r.hash {
		return p
	}
	if r.atoms.fromData {
		return runningPlan{settings: r.hash}
	}
	return runningPlan{r.hash, true, slices.Clone(r.atoms.given)}
}

// RunningTally holds the atom bits of some records or, before there are atoms, a choice of them.
type RunningTally struct {
	rows   mining.Rows
	choice profile.Choice
}

// NewTally returns the tally of no records.
func (*Running) NewTally() *RunningTally { return &RunningTally{} }

// Merge adds another tally. No count depends on the order of the rows.
func (t *RunningTally) Merge(other *RunningTally) {
	t.rows.Merge(&other.rows)
	t.choice.Merge(&other.choice)
}

// Code writes or reads the tally.
func (t *RunningTally) Code(c *wire.Codec) {
	t.rows.Code(c)
	t.choice.Code(c)
}

// Size estimates the tally's bytes.
func (t *RunningTally) Size() int { return 8*len(t.rows.Words) + t.choice.Size() }

type runningCounter struct {
	stamp    uint64
	reader   *reader          // once the atoms are chosen
	profiler *profile.Counter // until then
}

// NewCounter makes the counter of one worker.
func (r *Running) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[*RunningTally], error) {
	var plan runningPlan
	if err := plans.Read(runningName, plan.code); err != nil {
		return nil, fmt.Errorf("the plan for counting every clause: %w", err)
	}
	plan = r.follow(plan)
	c := &runningCounter{stamp: plan.stamp()}
	if !plan.chosen {
		c.profiler = r.atoms.survey.NewCounter(schema, strconv.FormatUint(c.stamp, 16), r.atoms.chooseFrom)
		return c, nil
	}
	v, err := r.atoms.vocabulary(plan.atoms)
	if err != nil {
		return nil, err
	}
	c.reader = v.newReader(schema)
	return c, nil
}

func (c *runningCounter) Stamp() uint64 { return c.stamp }

func (c *runningCounter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) (tallies []*RunningTally) {
	for _, span := range spans { // A coarse operator gets just one.
		t := &RunningTally{}
		if c.reader == nil {
			t.choice = *c.profiler.Count(b, span)
		} else {
			t.rows.Append(c.reader.read(b.Batch), span.From, span.To, nil)
		}
		tallies = append(tallies, t)
	}
	return tallies
}

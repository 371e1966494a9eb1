package learn

import (
	"cmp"
	"fmt"
	"math"

	"pacstream/engine/column"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// stage is where the search for the next hypothesis stands.
type stage uint8

const (
	surveying stage = iota
	sampling
	learning
	testing // there is no search
)

func (s stage) String() string { return [...]string{"surveying", "sampling", "learning", "testing"}[s] }

// streamSample is the default of `sample` on a stream, and for a graph, whose examples are dear.
const streamSample = 5000

func (t *entry) sampleSize() int { return cmp.Or(t.Sample, streamSample) }

// entryPlan is what the decider asks of the counters for one entry.
type entryPlan struct {
	definition uint64
	round      int64
	stage      stage
	atoms      []string    // of the sample
	hypothesis *hypothesis // under test; it stays so while its successor is sought
}

func (o *entryPlan) codeSearch(c *wire.Codec) {
	c.Uint64(&o.definition)
	c.Ints(&o.round)
	wire.Int(c, &o.stage)
	c.Require(o.stage <= testing)
	wire.Slice(c, &o.atoms, wire.Text)
}

func (o *entryPlan) code(c *wire.Codec) {
	o.codeSearch(c)
	codeHypothesis(c, &o.hypothesis)
}

// stamp names what a choice of atoms or a sample answers. A test goes by its hypothesis's hash.
func (o *entryPlan) stamp() string {
	return fmt.Sprintf("%016x", operators.Hash(string(wire.Bare(o.codeSearch))))
}

// plan holds each entryPlan by the name of the entry.
type plan map[string]entryPlan

func (p *plan) code(c *wire.Codec) {
	wire.Map(c, (*map[string]entryPlan)(p), func(c *wire.Codec, o *entryPlan) { o.code(c) })
}

// counter calls each of its functions on every span.
type counter []func(b *operators.Batch, span operators.Span, into *Tally)

// NewCounter makes the counter of one worker. It passes over the plans of a decider with other settings.
func (o *Operator) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[*Tally], error) {
	var p plan
	if err := plans.Read(operatorName, p.code); err != nil {
		return nil, fmt.Errorf("the plan for learning: %w", err)
	}
	var c counter
	for _, t := range o.entries {
		if planned := p[t.Name.Value]; planned.definition == t.definition {
			if err := c.follow(t, planned, schema); err != nil {
				return nil, fmt.Errorf("the plan for %s: %w", t.Name.Value, err)
			}
		}
	}
	return c, nil
}

func (c *counter) follow(t *entry, o entryPlan, schema *column.Schema) error {
	stamp := o.stamp()
	// The label is read at every stage, so that a misspelt field is noticed before there is a hypothesis.
	r, err := t.newReader(schema, o.atoms)
	if err != nil {
		return err
	}
	switch o.stage {
	case surveying:
		profiler := t.survey.NewCounter(schema, stamp, func(data *profile.Summary) []string {
			atoms, _ := t.chooser.Atoms(data)
			return atoms
		})
		*c = append(*c, func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.choices, stamp, profiler.Count(b, span))
		})
	case sampling:
		if len(t.Numbers) > 0 {
			r.keepNumbers(schema)
		}
		*c = append(*c, func(b *operators.Batch, span operators.Span, into *Tally) {
			put(&into.samples, stamp, r.sample(b.Batch, span, t.sampleSize(), math.MaxUint64, func(row int) uint64 { return b.Position(row).Rank() }))
		})
	}
	if o.hypothesis == nil {
		return nil
	}
	tester, err := t.newTester(schema, o.hypothesis)
	if err != nil {
		return err
	}
	lines := tester.lines.NewCounter(schema, tester.judge)
	*c = append(*c, func(b *operators.Batch, span operators.Span, into *Tally) {
		result := tester.test(b, span, func(int) bool { return true })
		result.lines, result.mistyped = lines.Count(b, []operators.Span{span})[0], tester.countMistyped(b.Batch, span)
		put(&into.tests, o.hypothesis.RuleHash, result)
	})
	return nil
}

// Stamp is constant, because each part of a tally has its own.
func (counter) Stamp() uint64 { return 0 }

func (c counter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []*Tally {
	tallies := make([]*Tally, len(spans))
	for i, span := range spans {
		tallies[i] = &Tally{}
		for _, count := range c {
			count(b, span, tallies[i])
		}
	}
	return tallies
}

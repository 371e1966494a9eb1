package clauses

import (
	"fmt"

	"pacstream/engine/column"
	"pacstream/engine/logic"
	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/learnedclauses"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

// phase is where a round stands.
type phase uint8

const (
	surveying phase = iota // for atoms; most rounds skip this
	sampling
	screening // a job looks for clauses in the sample
	resting
)

// orders is what the decider asks of the counters.
type orders struct {
	settings uint64
	round    int64
	phase    phase
	atoms    []string
	clauses  []numbered
}

// numbered is a clause under an id that is new each time that it is proposed.
type numbered struct {
	id     uint64
	clause logic.Clause
}

func (n *numbered) code(c *wire.Codec, atoms int) {
	c.Uint64(&n.id)
	learnedclauses.CodeClause(c, &n.clause, atoms)
}

func (o *orders) codeRequest(c *wire.Codec) {
	c.Uint64(&o.settings)
	c.Ints(&o.round)
	wire.Int(c, &o.phase)
	wire.Slice(c, &o.atoms, wire.Text)
}

func (o *orders) code(c *wire.Codec) {
	o.codeRequest(c)
	wire.Slice(c, &o.clauses, func(c *wire.Codec, n *numbered) { n.code(c, len(o.atoms)) })
}

// stamp names what a choice of atoms or a sample answers.
func (o *orders) stamp() uint64 { return operators.Hash(string(wire.Bare(o.codeRequest))) }

type counter struct {
	orders
	stamp    uint64
	reader   *reader          // nil if there is nothing to count
	profiler *profile.Counter // nil unless surveying
}

// NewCounter makes the counter of one worker. It counts nothing until a decider with the same settings has a plan.
func (o *Operator) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[*Tally], error) {
	c := &counter{}
	plan, err := learnedclauses.ReadPlan(plans)
	if err == nil && len(plan.Orders) > 0 {
		err = wire.Read(plan.Orders, c.code)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan for mining: %w", err)
	}
	if c.settings != o.hash {
		return &counter{}, nil
	}
	c.stamp = c.orders.stamp()
	if c.phase == surveying {
		c.profiler = o.survey.NewCounter(schema, fmt.Sprint(c.stamp), o.chooseFrom)
	}
	// An atom that no longer fits the types in the rules file makes the decider start afresh.
	if v, err := o.vocabulary(c.atoms); err == nil && (c.phase == sampling || len(c.clauses) > 0) {
		c.reader = v.newReader(schema)
	}
	return c, nil
}

func (c *counter) Stamp() uint64 { return c.stamp }

func (c *counter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []*Tally {
	tallies := make([]*Tally, len(spans))
	for i, span := range spans {
		tallies[i] = &Tally{records: int64(span.To - span.From)}
		if c.profiler != nil {
			tallies[i].choice = *c.profiler.Count(b, span)
		}
	}
	if c.reader == nil {
		return tallies
	}
	items := c.reader.read(b.Batch)
	for i, span := range spans {
		t := tallies[i]
		t.counts = make(map[uint64]mining.Counts, len(c.clauses))
		for _, n := range c.clauses {
			if counts := c.reader.Count(n.clause, items, span.From, span.To); counts.Observed > 0 {
				t.counts[n.id] = counts
			}
		}
		t.sample.Room = sampleRecords
		for row := span.From; row < span.To && c.phase == sampling; row++ {
			t.sample.Add(operators.Draw[operators.Packed]{Rank: b.Position(row).Rank(), Item: operators.Packed(mining.Pack(items, row))})
		}
	}
	return tallies
}

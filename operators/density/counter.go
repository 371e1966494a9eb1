package density

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/psdd"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

type counter []*entryCounter

type entryCounter struct {
	*entry
	entryPlan
	monitor     string
	reader      *atom.Reader
	evaluator   *psdd.Evaluator // nil until there is a model
	fillable    fillable
	showColumns []int
	row         psdd.Row
}

// NewCounter makes the counter of one worker.
func (o *Operator) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[*Tally], error) {
	var byEntry plan
	err := plans.Read(name, byEntry.code)
	if err != nil {
		return nil, err
	}
	var all counter
	for _, s := range o.entries {
		c := &entryCounter{
			entry: s, entryPlan: entryPlan{bar: math.MaxUint64}, monitor: o.background.Rules.Name, reader: s.conditions.Table.NewReader(schema),
			showColumns: o.background.TextColumns(schema, s.show), row: make(psdd.Row, s.Knowledge.Vars),
		}
		if planned, ok := byEntry[s.id]; ok {
			model, err := psdd.Read(bytes.NewReader(planned.model))
			if err != nil || model.Vars() != len(c.row) {
				return nil, fmt.Errorf("the model of %s: %w", s.Name.Value, wire.ErrCorrupt)
			}
			c.entryPlan, c.evaluator = planned, model.NewEvaluator()
			if s.Fill {
				c.fillable = s.fieldsBut(planned.unobserved)
			}
		}
		all = append(all, c)
	}
	return all, nil
}

// Stamp is constant: a tally names each entry, and a sample drawn under an older plan is only larger.
func (counter) Stamp() uint64 { return 0 }

func (all counter) Count(b *operators.Batch, spans []operators.Span, emit func(schemas.Published)) []*Tally {
	tallies := make([]*Tally, len(spans))
	for i := range tallies {
		tallies[i] = &Tally{map[string]*part{}}
	}
	for _, c := range all {
		c.reader.Read(b.Batch)
		for i, span := range spans {
			tallies[i].parts[c.id] = c.count(b, span, emit)
		}
	}
	return tallies
}

func (c *entryCounter) count(b *operators.Batch, span operators.Span, emit func(schemas.Published)) *part {
	// The decider's bar leaves about Sample of all the records, so twice that is room for any part of them.
	p := &part{records: int64(span.To - span.From), sample: operators.Lowest[record]{Room: 2 * c.Sample}}
	for at := span.From; at < span.To; at++ {
		c.read(at)
		if b.Position(at).Rank() <= c.bar {
			p.sample.Add(c.record(b, at, 0).draw())
		}
		if c.evaluator == nil {
			continue
		}
		p.scored++
		logProbability := c.evaluator.LogProbability(c.row)
		if logProbability < c.threshold {
			r := c.record(b, at, logProbability)
			p.improbable, p.suspects = p.improbable+1, firstFew(append(p.suspects, r), leastProbableFirst)
			emit(c.event("improbable_record", "finds a record improbable", fill{record: r}))
		}
		if c.fillable.anyMasked(c.row) && !math.IsInf(logProbability, -1) {
			emit(c.event("filled_record", "fills in a record", c.fillable.complete(c.evaluator, c.record(b, at, logProbability))))
		}
	}
	return p
}

func (c *entryCounter) read(at int) {
	word, shift := at>>6, at&63
	for i := range c.row {
		canBeTrue, canBeFalse := c.reader.CanBeTrue[i+1][word]>>shift&1, c.reader.CanBeFalse[i+1][word]>>shift&1
		c.row[i] = psdd.Value(canBeTrue << canBeFalse)
	}
}

func (c *entryCounter) record(b *operators.Batch, at int, logProbability float64) record {
	shown, _ := verdict.AppendKey(nil, b.Batch, c.showColumns, at)
	return record{position: b.Position(at), shown: verdict.Key(shown), row: slices.Clone(c.row), logProbability: logProbability}
}

func (c *entryCounter) event(kind, deed string, f fill) schemas.Event {
	estimate := c.publish(f)
	return schemas.Event{
		Type: kind, Version: schemas.Version, Monitor: c.monitor, Rule: c.Name.Value, Record: &estimate,
		Summary: fmt.Sprintf("The model %s %s: %s.", c.Name.Value, deed, Describe(estimate)),
	}
}

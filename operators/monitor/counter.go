package monitor

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/schemas"
)

// Counter is the counters of all operators, for one worker.
type Counter struct {
	monitor  *Monitor
	counters []operators.Counter[opaque] // nil for an idle operator
	fields   []field
	wrong    bitmap.Bitmap
}

// field is all the columns that one name feeds.
type field struct {
	name      string
	columns   operators.Columns
	described bool
}

// NewCounter adds the operators' fields to the schema, to which nothing may be added afterwards.
func (m *Monitor) NewCounter(schema *column.Schema, plans operators.Plans) (*Counter, error) {
	c := &Counter{monitor: m, wrong: bitmap.New(column.MaxRows)}
	for _, o := range m.operators {
		if o.Traits().Idle {
			c.counters = append(c.counters, nil)
			continue
		}
		counter, err := o.NewCounter(schema, plans)
		if err != nil {
			return nil, err
		}
		c.counters = append(c.counters, counter)
	}
	doubted := map[string]bool{}
	for _, s := range m.typos {
		doubted[s.path.String()] = true
		schema.Add(column.Field{Path: s.path, Kind: column.Document}) // the one kind that no value can be wrong for
	}
	byField := operators.ColumnsByField(schema)
	for i, f := range schema.Fields {
		if name := f.Path.String(); byField[name][0] == i {
			c.fields = append(c.fields, field{name, byField[name], name == "" || m.Describes(name) && !doubted[name]})
		}
	}
	return c, nil
}

// Count returns a tally for each span, and one of the coarse operators for all of them. The spans are adjacent.
func (c *Counter) Count(b *operators.Batch, spans []operators.Span, emit func(schemas.Published)) (ticks []*Tally, coarse *Tally) {
	ticks, coarse = make([]*Tally, len(spans)), &Tally{}
	for i, span := range spans {
		ticks[i] = &Tally{Intake: Intake{Records: int64(span.To - span.From)}}
	}
	for _, f := range c.fields {
		c.countField(f, b.Batch, spans, ticks)
	}
	for o, counter := range c.counters {
		if counter == nil {
			continue
		}
		over, into := spans, ticks
		if c.monitor.operators[o].Traits().Coarse {
			over, into = []operators.Span{{From: spans[0].From, To: spans[len(spans)-1].To}}, []*Tally{coarse}
		}
		for i, tally := range counter.Count(b, over, emit) {
			into[i].add(part{o, counter.Stamp(), tally})
		}
	}
	return ticks, coarse
}

func (c *Counter) countField(f field, b *column.Batch, spans []operators.Span, ticks []*Tally) {
	words := (b.Len + 63) / 64
	clear(c.wrong[:words])
	for _, i := range f.columns {
		for w := range words {
			c.wrong[w] |= b.Columns[i].Wrong[w]
		}
	}
	for i, span := range spans {
		operators.AddCount(&ticks[i].typeErrors, f.name, int64(c.wrong.Count(span.From, span.To)))
		if !f.described && !f.columns.Named(b, span) {
			ticks[i].unseen = append(ticks[i].unseen, f.name)
		}
	}
}

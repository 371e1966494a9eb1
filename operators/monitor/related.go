package monitor

import (
	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/related"
	"pacstream/operators/validity"
	"pacstream/schemas"
)

// ForSource returns a monitor that judges nothing, and only feeds the joins with the records of one of `sources`.
// Unless timed, it takes no notice of their `time`.
func (m *Monitor) ForSource(source int, timed bool) *Monitor {
	background := m.Related.Sources[source].Background
	if !timed {
		background = m.Related.Sources[source].Untimed()
	}
	return &Monitor{Background: background, Related: m.Related, Source: source}
}

// JoinCounter counts the rules of one join, for one related.Joiner.
type JoinCounter struct {
	// Schema is for the joiner.
	Schema *column.Schema

	joined   *validity.Joined
	counter  validity.JoinedCounter
	operator int
	foreign  []int // the columns whose type errors no counter of the input sees
}

// NewJoinCounter takes the index of one of the plan's joins.
func (m *Monitor) NewJoinCounter(join int) (c *JoinCounter, err error) {
	c = &JoinCounter{Schema: &column.Schema{}, joined: m.Validity.Joined[join], operator: m.index(m.Validity.Traits().Name)}
	c.counter, err = c.joined.NewCounter(c.Schema)
	for i, field := range c.Schema.Fields {
		if c.joined.Join.FromSource(field) {
			c.foreign = append(c.foreign, i)
		}
	}
	return c, err
}

// Count returns a tally for each span.
func (c *JoinCounter) Count(judged *related.Judged, spans []operators.Span, emit func(schemas.Published)) (ticks []*Tally) {
	for i, tally := range c.counter.Count(judged, spans, emit) {
		t := c.wrap(tally, int64(spans[i].To-spans[i].From), judged.Incomplete)
		for _, index := range c.foreign {
			values := &judged.Columns[index]
			operators.AddCount(&t.typeErrors, values.Path.String(), int64(values.Wrong.Count(spans[i].From, spans[i].To)))
		}
		ticks = append(ticks, t)
	}
	return ticks
}

// CountGaps returns the tally of some records that are missing from collections.
func (c *JoinCounter) CountGaps(gaps related.Gaps) *Tally {
	return c.wrap(validity.GapTally(gaps), 1, false)
}

func (c *JoinCounter) wrap(tally *validity.Tally, rows int64, incomplete bool) *Tally {
	return &Tally{Intake: Intake{Joined: rows}, parts: []part{{c.operator, c.joined.Stamp(incomplete), erasedTally[*validity.Tally]{tally}}}}
}

// Rewind says that the ticks of a finite input start again from its beginning, for other rules.
func (d *Decider) Rewind() { d.stopwatch = stopwatch{} }

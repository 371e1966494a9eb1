package knowledge

import (
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// Counter counts the lines for one worker.
type Counter struct {
	*Lines
	judge   *reason.Judge
	columns []int // of the fields
	broken  []bitmap.Bitmap
	inScope bitmap.Bitmap
}

// NewCounter takes a judge of the program that the lines were compiled in.
func (l *Lines) NewCounter(schema *column.Schema, judge *reason.Judge) *Counter {
	c := &Counter{Lines: l, judge: judge, broken: make([]bitmap.Bitmap, len(l.lines)), inScope: bitmap.New(column.MaxRows)}
	c.columns = lists.Map(l.fields, schema.Add)
	return c
}

// Count returns a tally for each span of the batch that was judged last.
func (c *Counter) Count(b *operators.Batch, spans []operators.Span) []Tally {
	tallies := make([]Tally, len(spans))
	if c.Empty() {
		return tallies
	}
	clear(c.broken)
	for line, rows := range c.judge.Broken() {
		if line >= c.skipped {
			c.broken[c.lineOf[line-c.skipped]] = rows
		}
	}
	for i, span := range spans {
		if span.From == span.To {
			continue
		}
		tallies[i] = Tally{scopes: make(map[string]*scopeTally, len(c.scopes)), source: b.Source}
		for _, s := range c.scopes {
			tallies[i].scopes[s.hash] = c.countScope(b, span, &s)
		}
	}
	return tallies
}

func (c *Counter) countScope(b *operators.Batch, span operators.Span, s *scope) *scopeTally {
	first, end := span.From/64, (span.To+63)/64
	for w := first; w < end; w++ {
		c.inScope[w] = bitmap.Range(w, span.From, span.To)
	}
	if s.rule >= 0 {
		o := c.judge.WithoutKnowledge(s.rule)
		for w := first; w < end; w++ {
			c.inScope[w] &= o.CanPass[w] | o.CanFail[w]
		}
	}
	t := &scopeTally{records: int64(span.To - span.From), inScope: int64(c.inScope.Count(span.From, span.To)), lines: make([]lineTally, len(s.lines))}
	for i, line := range s.lines {
		t.lines[i] = c.countLine(b, line, first, end)
		if s.rule < 0 && t.lines[i].broken > 0 {
			t.addSamples(sampleKey(line), latest(b, span, c.broken[line]))
		}
	}
	if s.rule < 0 {
		t.hidden = make([]int64, len(c.columns))
		for i, index := range c.columns {
			t.hidden[i] = t.records - int64(b.Columns[index].Observed.Count(span.From, span.To))
		}
	}
	return t
}

// countLine counts the rows of inScope between two of its words.
func (c *Counter) countLine(b *operators.Batch, line, first, end int) (t lineTally) {
	o, broken := c.judge.WithoutKnowledge(c.first+line), c.broken[line]
	count := func(rows uint64, w int, n, last *int64) {
		if rows != 0 {
			*n, *last = *n+int64(bits.OnesCount64(rows)), b.Offsets[w*64+bits.Len64(rows)-1]
		}
	}
	for w := first; w < end; w++ {
		pass, fail, skip := o.CanPass[w]&c.inScope[w], o.CanFail[w]&c.inScope[w], o.CanSkip[w]
		refuted, shown := fail&^pass&^skip, pass&^fail
		count(shown|refuted, w, &t.settled, &t.lastSettled)
		for _, field := range c.lines[line].fields {
			shown &= b.Columns[c.columns[field]].Observed[w]
		}
		count(shown|refuted, w, &t.tested, &t.lastTested)
		count(fail&^refuted, w, &t.assumed, &t.lastAssumed)
		if broken != nil {
			t.broken += int64(bits.OnesCount64(broken[w] & c.inScope[w]))
			t.jointly += int64(bits.OnesCount64(broken[w] & c.inScope[w] &^ refuted))
		}
	}
	return t
}

func latest(b *operators.Batch, span operators.Span, rows bitmap.Bitmap) (samples []verdict.Sample) {
	for row := span.To - 1; row >= span.From && len(samples) < verdict.MaxSamples; row-- {
		if rows.Get(row) {
			samples = append(samples, verdict.Sample{Position: b.Position(row)})
		}
	}
	return samples
}

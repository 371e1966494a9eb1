package period

import (
	"math"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

type counter struct {
	*Operator
	judge    *reason.Judge
	lines    []string // of knowledge
	counters []ruleCounter

	// Of the batch at hand, and the rule at hand.
	batch         *operators.Batch
	periods, runs []run
	key           []byte
	counted       bitmap.Bitmap
}

type ruleCounter struct {
	*rule
	byColumns, maskColumns []int
	readers                []*reason.ValueReader // by measure; nil for one that has no values
}

// run is consecutive records of one period, or of one group in it.
type run struct {
	operators.Span
	table *table
	row   int
}

// NewCounter makes the counter of one worker.
func (o *Operator) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Tally], error) {
	c := &counter{
		Operator: o, judge: o.program.NewJudge(schema), lines: o.program.Lines(), counted: bitmap.New(column.MaxRows),
	}
	for _, r := range o.rules {
		own := ruleCounter{rule: r, byColumns: o.background.TextColumns(schema, r.by), readers: make([]*reason.ValueReader, len(r.measures))}
		own.maskColumns = lists.Map(r.masks, schema.Add)
		for i, m := range r.measures {
			if m.ofValues() {
				own.readers[i] = c.judge.NewValueReader(m.value, schema)
			}
		}
		c.counters = append(c.counters, own)
	}
	return c, nil
}

// Stamp is constant, because a tally names each rule that it counts.
func (*counter) Stamp() uint64 { return 0 }

func (c *counter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []*Tally {
	c.batch = b
	c.judge.Judge(b.Batch)
	tallies := make([]*Tally, len(spans))
	for i, span := range spans {
		tallies[i] = c.NewTally()
		if span.To > span.From || b.Rejected[i] > 0 {
			tallies[i].sources[b.Source] = c.progress(span, b.Rejected[i])
		}
	}
	for index := range c.counters {
		r := &c.counters[index]
		c.periods, c.runs = c.periods[:0], c.runs[:0]
		for i, span := range spans {
			s := &tallies[i].sums[index]
			s.messages = int64(span.To-span.From) + b.Rejected[i]
			c.divide(r, span, s)
		}
		c.countRuns(r)
	}
	return tallies
}

func (c *counter) progress(span operators.Span, rejected int64) *progress {
	p, times := &progress{firstOffset: math.MaxInt64, unread: rejected}, c.batch.OwnTimes
	for _, t := range times[span.From:span.To] {
		if t == operators.NoTime {
			p.unread++
		}
	}
	if c.batch.Source.Partition == operators.NoPartition || span.From == span.To {
		return p
	}
	p.firstOffset = c.batch.Offsets[span.From]
	for row := span.To - 1; row >= span.From && len(p.latest) < recentRecords; row-- {
		if times[row] != operators.NoTime {
			p.latest = append(p.latest, stamp{c.batch.Offsets[row], times[row]})
		}
	}
	slices.Reverse(p.latest)
	return p
}

// divide finds the runs of a span, and gives each a row in the sums.
func (c *counter) divide(r *ruleCounter, span operators.Span, s *sums) {
	times := c.batch.OwnTimes[:span.To]
	for to := span.From; to < span.To; {
		from := to
		to++
		if times[from] == operators.NoTime {
			continue
		}
		period, earliest := r.periodOf(times[from]), times[from]
		for start := period * r.length; to < len(times) && uint64(times[to]-start) < uint64(r.length); to++ {
			earliest = min(earliest, times[to])
		}
		t := s.tables[period]
		if t == nil {
			t = newTable(period)
			s.add(&r.layout, t)
		}
		before, whole := len(t.keys), run{Span: operators.Span{From: from, To: to}, table: t}
		t.records, t.earliest, c.periods = t.records+int64(to-from), min(t.earliest, earliest), append(c.periods, whole)
		c.divideByGroup(r, whole)
		s.rows += len(t.keys) - before
	}
}

func (c *counter) divideByGroup(r *ruleCounter, period run) {
	if len(r.by) == 0 {
		period.row = rowFor(period.table, &r.layout, "")
		c.runs = append(c.runs, period)
		return
	}
	for row := range c.judge.WithoutKnowledge(r.scope).CanPass.Ones(period.From, period.To) {
		var whole bool
		c.key, whole = verdict.AppendKey(c.key[:0], c.batch.Batch, r.byColumns, row)
		if !whole {
			c.key = append(c.key[:0], verdict.OverflowKey...)
		}
		c.runs = append(c.runs, run{operators.Span{From: row, To: row + 1}, period.table, rowFor(period.table, &r.layout, c.key)})
	}
}

func (c *counter) outcome(logical, version int) reason.Outcome {
	if version == bare {
		return c.judge.WithoutKnowledge(logical)
	}
	return c.judge.Outcome(logical)
}

func (c *counter) countRuns(r *ruleCounter) {
	words := bitmap.Words(c.batch.Len)
	without := func(rows, one, other bitmap.Bitmap) bitmap.Bitmap {
		for w := range words {
			c.counted[w] = rows[w] &^ one[w] &^ other[w]
		}
		return c.counted
	}
	for version := range r.versions {
		from, scope := version*r.countsInVersion, c.outcome(r.scope, version)
		c.count(r, from+possibleMembers, scope.CanPass)
		c.count(r, from+sureMembers, without(scope.CanPass, scope.CanSkip, scope.CanSkip))
		for _, m := range r.measures {
			if m.of == nil || m.ofValues() {
				continue
			}
			o := c.outcome(m.logical, version)
			c.count(r, from+m.at+surelyTrue, without(o.CanPass, o.CanFail, o.CanSkip))
			c.count(r, from+m.at+surelyFalse, without(o.CanFail, o.CanPass, o.CanSkip))
			c.count(r, from+m.at+possiblyTrue, o.CanPass)
			c.count(r, from+m.at+possiblyFalse, o.CanFail)
		}
	}
	for i, index := range r.maskColumns {
		observed := c.batch.Columns[index].Observed
		c.count(r, r.versions*r.countsInVersion+i, without(c.judge.WithoutKnowledge(r.scope).CanPass, observed, observed))
	}
	for i, m := range r.measures {
		if m.ofValues() {
			c.takeValues(r, m, r.readers[i])
		}
	}
	if r.UsesKnowledge {
		c.countContradictions()
	}
}

// count adds the marked records to one count of their rows.
func (c *counter) count(r *ruleCounter, at int, marked bitmap.Bitmap) {
	if !marked.Any(0, c.batch.Len) {
		return
	}
	for i := range c.runs {
		run := &c.runs[i]
		if run.To > run.From+1 {
			run.table.counts[run.row*r.counts+at] += int64(marked.Count(run.From, run.To))
		} else if marked.Get(run.From) {
			run.table.counts[run.row*r.counts+at]++
		}
	}
}

func (c *counter) takeValues(r *ruleCounter, m *measure, reader *reason.ValueReader) {
	reader.Read(c.batch.Batch)
	var value derive.Bounds
	for version := range r.versions {
		scope, narrows := c.outcome(r.scope, version), version == informed && r.UsesKnowledge
		for i := range c.runs {
			run := &c.runs[i]
			own := run.table.values[run.row*len(r.folds)+version*r.valuesInVersion+m.at:]
			for row := run.From; row < run.To; row++ {
				if !scope.CanPass.Get(row) {
					continue
				}
				if exact := reader.At(row, &value); !exact && narrows {
					value = reader.Narrow(row, value)
				}
				m.take(own, &value, !scope.CanSkip.Get(row))
			}
		}
	}
}

func (c *counter) countContradictions() {
	for _, p := range c.periods {
		p.table.contradictions += int64(c.judge.Contradictions().Count(p.From, p.To))
	}
	for line, rows := range c.judge.Broken() {
		for _, p := range c.periods {
			operators.AddCount(&p.table.broken, c.lines[line], int64(rows.Count(p.From, p.To)))
		}
	}
}

package loss

import (
	"math"

	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// chunkRows are scored together, so that their outputs stay in the cache.
const chunkRows = 64

type counter []*checkCounter

type checkCounter struct {
	*check
	hash                   string
	scorer                 *circuit.Scorer
	columns                []int
	beyondColumn           int // or -1
	byColumns, showColumns []int
	numbers, losses        []float64 // of a chunk
	faults                 []int     // of a chunk: the listed field that makes each row unknown, or -1
	key                    []byte
}

// NewCounter makes the counter of one worker.
func (o *Operator) NewCounter(schema *column.Schema, _ operators.Plans) (operators.Counter[*Tally], error) {
	var all counter
	for i := range o.checks {
		check := &o.checks[i]
		c := &checkCounter{
			check: check, hash: check.HashText(), scorer: check.loss.NewScorer(check.scale), beyondColumn: -1,
			byColumns: o.background.TextColumns(schema, check.by), showColumns: o.background.TextColumns(schema, check.show),
			numbers: make([]float64, chunkRows*len(check.outputs)), losses: make([]float64, chunkRows), faults: make([]int, chunkRows),
		}
		for _, path := range check.outputs {
			field := o.background.AsText(path)
			field.Kind = column.Number
			c.columns = append(c.columns, schema.Add(field))
		}
		if check.beyond != nil {
			c.beyondColumn = schema.Add(column.Field{Path: check.beyond})
		}
		all = append(all, c)
	}
	return all, nil
}

// Stamp is constant, because a tally names each check that it counts.
func (counter) Stamp() uint64 { return 0 }

func (all counter) Count(b *operators.Batch, spans []operators.Span, _ func(schemas.Published)) []*Tally {
	tallies := make([]*Tally, len(spans))
	for i, span := range spans {
		tallies[i] = &Tally{}
		if span.From == span.To {
			continue
		}
		tallies[i].checks = make(map[string]groups, len(all))
		for _, c := range all {
			tallies[i].checks[c.hash] = c.count(b, span)
		}
	}
	return tallies
}

// gather copies the outputs of some rows. An unknown one gets a value that is quick to score.
func (c *checkCounter) gather(b *column.Batch, from, rows int) {
	low, high := c.scale.Range()
	for i := range rows {
		c.faults[i] = -1
		if c.beyondColumn >= 0 && b.Columns[c.beyondColumn].Named.Get(from+i) {
			c.faults[i] = 0
		}
	}
	for output, index := range c.columns {
		col := &b.Columns[index]
		for i, number := range col.Numbers[from : from+rows] {
			if usable := col.Observed.Get(from+i) && low <= number && number <= high; !usable {
				number, c.faults[i] = 0.5, c.listed(output)
			}
			c.numbers[i*len(c.columns)+output] = number
		}
	}
}

func (c *checkCounter) count(b *operators.Batch, span operators.Span) groups {
	all := groups{}
	var g *group
	for from := span.From; from < span.To; from += chunkRows {
		losses := c.losses[:min(chunkRows, span.To-from)]
		c.gather(b.Batch, from, len(losses))
		c.scorer.Score(c.numbers, losses, nil)
		for i, loss := range losses {
			if g == nil || len(c.by) > 0 {
				g = c.groupOf(all, b, from+i)
			}
			if c.faults[i] >= 0 {
				g.counts = g.counts.Plus(verdict.Counts{Outcomes: schemas.Outcomes{Unknown: 1}, MayFail: 1, MayPass: 1})
				g.masked[c.faults[i]]++
				continue
			}
			probability := math.Exp(-loss)
			g.counts = g.counts.Plus(verdict.Graded(probability))
			g.loss.add(newFixed(loss))
			if probability < c.Rule.Validity && (len(g.worst) < verdict.MaxSamples || loss >= g.worst[len(g.worst)-1].loss) {
				g.admit(scored{Sample: verdict.Sample{Position: b.Position(from + i), Show: c.Show}, loss: loss, row: from + i})
			}
		}
	}
	for _, g := range all {
		for i := range g.worst {
			record := &g.worst[i]
			c.gather(b.Batch, record.row, 1)
			c.key, _ = verdict.AppendKey(c.key[:0], b.Batch, c.showColumns, record.row)
			record.Values, record.best = verdict.Key(c.key), c.scorer.DecodeString(c.numbers[:len(c.columns)])
		}
	}
	return all
}

func (c *checkCounter) groupOf(all groups, b *operators.Batch, row int) *group {
	var whole bool
	c.key, whole = verdict.AppendKey(c.key[:0], b.Batch, c.byColumns, row)
	if !whole {
		c.key = append(c.key[:0], verdict.OverflowKey...)
	}
	g := all[string(c.key)]
	if g == nil {
		g = &group{first: b.Position(row), masked: make([]int64, len(c.Fields))}
		all[string(c.key)] = g
	}
	return g
}

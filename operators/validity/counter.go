package validity

import (
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/knowledge"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

type counter struct {
	*Operator
	judge   *reason.Judge
	columns []ruleColumns
	*subtotals
	assumer     *assumer // nil unless masking is independent
	yardstick   *reason.Yardstick
	lineCounter *knowledge.Counter

	outcomes        [outcomeCounters]whole
	unknown, masked bitmap.Bitmap
	key             []byte

	// The batch at hand.
	batch *operators.Batch
	spans []operators.Span
}

// whole is a bitmap as an array, which spares the inner loop its bounds checks.
type whole = [column.MaxRows / 64]uint64

type ruleColumns struct {
	by, show, masks []int
	record          int // only with whole_record
}

// longestRecord keeps a refuted record, once it is quoted, within what a topic takes by default.
const longestRecord = 256 << 10

// NewCounter makes the counter of one worker.
func (o *Operator) NewCounter(schema *column.Schema, plans operators.Plans) (operators.Counter[*Tally], error) {
	c := &counter{
		Operator: o, judge: o.program.NewJudge(schema), columns: make([]ruleColumns, len(o.rules)), subtotals: newSubtotals(),
		unknown: bitmap.New(column.MaxRows), masked: bitmap.New(column.MaxRows),
	}
	c.yardstick, c.lineCounter = o.threeValued.NewYardstick(c.judge), o.knowledge.NewCounter(schema, c.judge)
	for i, r := range o.rules {
		schema.Removals = schema.Removals || r.removals
		c.columns[i] = ruleColumns{by: o.background.TextColumns(schema, r.by), show: o.background.TextColumns(schema, r.show)}
		if r.Claim.Rule.WholeRecord {
			c.columns[i].record = schema.Add(column.Field{Kind: column.Document})
		}
		c.columns[i].masks = lists.Map(r.masks, schema.Add)
	}
	var err error
	c.assumer, err = o.newAssumer(schema, plans)
	return c, err
}

// Stamp is constant, because a tally names each rule that it counts.
func (*counter) Stamp() uint64 { return 0 }

func (c *counter) Count(b *operators.Batch, spans []operators.Span, emit func(schemas.Published)) []*Tally {
	tallies := c.countRecords(b, spans, emit)
	if b.RemovalSpans == nil || b.Removals == nil || b.Removals.Len == 0 {
		return tallies
	}
	c.read(&operators.Batch{Batch: b.Removals, Source: b.Source}, b.RemovalSpans)
	removals := make([]*Tally, len(spans))
	for i, span := range c.spans {
		removals[i] = &Tally{removals: int64(span.To - span.From)}
	}
	c.countTables(removals, true, emit)
	for i, tally := range tallies {
		tally.Merge(removals[i])
	}
	return tallies
}

func (c *counter) read(b *operators.Batch, spans []operators.Span) {
	c.judge.Judge(b.Batch)
	c.yardstick.Read()
	if c.assumer != nil {
		c.assumer.judge(b.Batch)
	}
	c.batch, c.spans = b, spans
}

func (c *counter) countRecords(b *operators.Batch, spans []operators.Span, emit func(schemas.Published)) []*Tally {
	c.read(b, spans)
	tallies := make([]*Tally, len(spans))
	lines := c.lineCounter.Count(b, spans)
	for i, span := range spans {
		tallies[i] = &Tally{
			lines:          lines[i],
			records:        int64(span.To - span.From),
			contradictions: int64(c.judge.Contradictions().Count(span.From, span.To)),
		}
	}
	for line, rows := range c.judge.Broken() {
		for i, span := range spans {
			operators.AddCount(&tallies[i].broken, c.lines[line], int64(rows.Count(span.From, span.To)))
		}
	}
	c.countByRule(tallies, c.judge.OverBudget, func(t *Tally) *map[string]int64 { return &t.overBudget })
	c.countByRule(tallies, c.judge.OffByRounding, func(t *Tally) *map[string]int64 { return &t.offByRounding })
	c.countTables(tallies, false, emit)
	return tallies
}

// countTables counts the batch at hand for every rule, or if it holds removals, for the rules that ask about those.
func (c *counter) countTables(tallies []*Tally, removals bool, emit func(schemas.Published)) {
	for _, tally := range tallies {
		tally.tables = make([]table, len(c.groupings))
	}
	for g, grouping := range c.groupings {
		if removals && !grouping.removals {
			for _, tally := range tallies {
				tally.tables[g].layout = grouping.layout
			}
			continue
		}
		c.reset()
		var bulky []int // spans
		for i, span := range c.spans {
			t := &tallies[i].tables[g]
			t.layout = grouping.layout
			if firsts := c.firstRows(&grouping, span); grouping.layout.rowsInPart(len(firsts)) > 0 {
				bulky = append(bulky, i)
			} else {
				*t = c.newTable(&grouping, firsts)
				c.add(span, t)
			}
		}
		c.countParts(&grouping, emit)
		for _, i := range bulky {
			c.countPacked(&grouping, c.spans[i], &tallies[i].tables[g], emit)
		}
	}
}

// countParts counts the spans that were added to the subtotals.
func (c *counter) countParts(g *grouping, emit func(schemas.Published)) {
	if len(c.parts) == 0 {
		return
	}
	c.count(contradictionsCounter, c.judge.Contradictions())
	for section, rule := range g.rules {
		c.countRule(rule, section, g.layout.sections[section].from, emit)
	}
}

func (c *counter) countPacked(g *grouping, span operators.Span, into *table, emit func(schemas.Published)) {
	rows := g.layout.rowsInPart(span.To - span.From)
	for from := span.From; from < span.To; from += rows {
		some := operators.Span{From: from, To: min(from+rows, span.To)}
		part := c.newTable(g, c.firstRows(g, some))
		c.reset()
		c.add(some, &part)
		c.countParts(g, emit)
		into.pack(&part)
	}
}

// firstRows numbers the groups of a span, and returns the first row of each. They are valid until the next call.
func (c *counter) firstRows(g *grouping, span operators.Span) []int32 {
	switch by := c.columns[g.rules[0]].by; {
	case span.From == span.To:
		return nil
	case len(by) == 0:
		return []int32{int32(span.From)}
	default:
		c.grouper.number(c.batch.Batch, by, span)
		return c.grouper.firsts
	}
}

func (c *counter) newTable(g *grouping, firsts []int32) table {
	if len(firsts) == 0 {
		return table{layout: g.layout}
	}
	t, by := emptyTable(g.layout, c.batch.Source, len(firsts)), c.columns[g.rules[0]].by
	if c.batch.Origins != nil {
		t.sources = slices.Clone(c.batch.Sources)
	}
	for _, row := range firsts {
		t.addGroup(c.groupKey(by, int(row)), c.placeOf(row))
	}
	return t
}

func (c *counter) placeOf(row int32) place {
	if c.batch.Origins != nil {
		return place{c.batch.Offsets[row], c.batch.Origins[row]}
	}
	return place{offset: c.batch.Offsets[row]}
}

// groupKey is valid until the next key is made.
func (c *counter) groupKey(by []int, row int) []byte {
	var whole bool
	c.key, whole = verdict.AppendKey(c.key[:0], c.batch.Batch, by, row)
	if !whole {
		return []byte(verdict.OverflowKey)
	}
	return c.key
}

func (c *counter) countRule(i, section, from int, emit func(schemas.Published)) {
	r := &c.rules[i]
	if r.UsesKnowledge {
		c.countOutcomes(from+outcomeCounters, c.judge.WithoutKnowledge(i))
	}
	if r.Independent {
		c.countAssumed(i, from+r.assumedFrom())
	}
	c.countOutcomes(from, c.judge.Outcome(i))
	if r.outdoes && c.yardstick.Reasoned(i, c.unknown, c.masked) {
		c.count(from+r.reasonedAt(), c.masked)
	}
	for field, index := range c.columns[i].masks {
		masked := c.masked[:(c.batch.Len+63)/64]
		unknown, observed := c.unknown[:len(masked)], c.batch.Columns[index].Observed[:len(masked)]
		for w := range masked {
			masked[w] = unknown[w] &^ observed[w]
		}
		c.count(from+r.masksFrom()+field, c.masked)
	}
	c.countMistyped(i, from+r.mistypedAt())
	for _, p := range c.parts {
		c.sample(i, section, from, &p)
		if r.Claim.Rule.Refuted != "" {
			c.emitRefuted(i, p.Span, emit)
		}
	}
}

func (c *counter) countOutcomes(from int, o reason.Outcome) {
	words, outcomes, unknown := (c.batch.Len+63)/64, &c.outcomes, (*whole)(c.unknown)
	canFail, canSkip := o.CanFail[:words], o.CanSkip[:words]
	for i, pass := range o.CanPass[:words] {
		w, fail, skip := uint(i)%uint(len(whole{})), canFail[i], canSkip[i]
		outcomes[provedCounter][w] = pass &^ fail &^ skip
		outcomes[refutedCounter][w] = fail &^ pass &^ skip
		outcomes[outOfScopeCounter][w] = skip &^ pass &^ fail
		outcomes[mayFailCounter][w] = fail & (pass | skip)
		outcomes[mayPassCounter][w] = pass & (fail | skip)
		unknown[w] = fail&(pass|skip) | pass&skip
	}
	for i := range outcomes {
		c.count(from+i, outcomes[i][:])
	}
}

func (c *counter) refuted() bitmap.Bitmap { return c.outcomes[refutedCounter][:] }

// sample keeps the last few refuted records of each group.
func (c *counter) sample(i, section, from int, p *part) {
	t := p.table
	found := c.lastRows(p, from+refutedCounter, c.refuted())
	t.samples = spareSamples.Grow(t.samples, len(found))
	for _, row := range found {
		var values *shown
		if names := c.rules[i].Show; len(names) > 0 {
			values = &shown{names, c.shown(i, int(row))}
		}
		t.addSample(c.groupOf(p, int(row)), section, c.placeOf(row), values)
	}
}

func (c *counter) shown(i, row int) verdict.Key {
	c.key, _ = verdict.AppendKey(c.key[:0], c.batch.Batch, c.columns[i].show, row)
	return verdict.Key(c.key)
}

func (c *counter) emitRefuted(i int, span operators.Span, emit func(schemas.Published)) {
	r := &c.rules[i]
	for row := range c.refuted().Ones(span.From, span.To) {
		emit(schemas.Refuted{
			Type: "refuted", Version: schemas.Version, Monitor: c.background.Rules.Name, Rule: r.Claim.Rule.Name.Value,
			RuleHash: r.HashText(), Group: verdict.Key(c.groupKey(c.columns[i].by, row)).Group(r.By),
			Sample: c.batch.Position(row).Sample(c.shown(i, row).Values(r.Show)), Destination: r.Claim.Rule.Refuted,
			Record: c.wholeRecord(i, row),
		})
	}
}

func (c *counter) wholeRecord(i, row int) string {
	if !c.rules[i].Claim.Rule.WholeRecord {
		return ""
	}
	records := &c.batch.Columns[c.columns[i].record]
	if !records.Observed.Get(row) || len(records.Bytes(row)) > longestRecord {
		return ""
	}
	return string(records.Bytes(row))
}

// countMistyped counts the records that have a value of the wrong type in one of the rule's fields, and that their
// other values do not settle by three-valued logic. It overwrites the counter's scratch bitmaps.
func (c *counter) countMistyped(i, index int) {
	fields := c.columns[i].masks
	if !slices.ContainsFunc(fields, func(field int) bool { return c.batch.Columns[field].Wrong.Any(0, c.batch.Len) }) {
		return
	}
	bare, words := c.judge.WithoutKnowledge(i), (c.batch.Len+63)/64
	for w := range words {
		c.unknown[w] = bare.CanFail[w]&(bare.CanPass[w]|bare.CanSkip[w]) | bare.CanPass[w]&bare.CanSkip[w]
	}
	if !c.rules[i].outdoes || !c.yardstick.Reasoned(i, c.unknown, c.masked) {
		clear(c.masked[:words])
	}
	for w := range words {
		var wrong uint64
		for _, field := range fields {
			wrong |= c.batch.Columns[field].Wrong[w]
		}
		c.masked[w] = wrong & (c.unknown[w] | c.masked[w])
	}
	c.count(index, c.masked)
}

// countByRule adds, to a map of each span's tally, each rule's rows in a bitmap that may be nil.
func (c *counter) countByRule(tallies []*Tally, rowsOf func(rule int) bitmap.Bitmap, counts func(*Tally) *map[string]int64) {
	for i := range c.rules {
		rows := rowsOf(i)
		for s := 0; rows != nil && s < len(c.spans); s++ {
			operators.AddCount(counts(tallies[s]), c.rules[i].Claim.Rule.Name.Value, int64(rows.Count(c.spans[s].From, c.spans[s].To)))
		}
	}
}

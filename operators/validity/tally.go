package validity

import (
	"maps"
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// Tally counts some records for every rule and group.
//
// During a rolling restart, instances count under different rules files. A merge keeps only the rules that both sides
// counted: what some partitions say of a rule is not evidence about the topic.
type Tally struct {
	records, contradictions int64
	broken                  map[string]int64 // contradictions by line of knowledge
	overBudget              map[string]int64 // by rule
	tables                  []table
}

// table holds the counters of the rules that share a `by`.
type table struct {
	layout  *layout
	groups  []member
	counts  []int64 // a row for each group
	samples map[cell][]verdict.Sample

	index    map[verdict.Key]int // of groups; made by the first merge
	keyBytes int
}

type member struct {
	key   verdict.Key
	first operators.Position // new groups are admitted in this order, which no batch size changes
}

type cell struct{ group, section int }

func (t *table) row(group int) []int64 { return t.counts[group*t.layout.width:][:t.layout.width] }

func (t *table) addSamples(at cell, samples ...verdict.Sample) {
	if t.samples == nil {
		t.samples = map[cell][]verdict.Sample{}
	}
	t.samples[at] = verdict.Latest(t.samples[at], samples...)
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	if other.records == 0 {
		return
	}
	if t.records == 0 {
		*t = *other
		return
	}
	t.records += other.records
	t.contradictions += other.contradictions
	operators.AddCounts(&t.broken, other.broken)
	operators.AddCounts(&t.overBudget, other.overBudget)
	t.tables = slices.DeleteFunc(t.tables, func(own table) bool { return other.table(own.layout.by) == nil })
	for i := range t.tables {
		t.tables[i].merge(other.table(t.tables[i].layout.by))
	}
}

func (t *Tally) table(by uint64) *table {
	for i := range t.tables {
		if t.tables[i].layout.by == by {
			return &t.tables[i]
		}
	}
	return nil
}

func (t *table) merge(other *table) {
	if !t.layout.equal(other.layout) {
		common := t.layout.common(other.layout)
		t.narrow(common)
		other.narrow(common)
	}
	if t.index == nil {
		t.index = make(map[verdict.Key]int, len(t.groups))
		for g, m := range t.groups {
			t.index[m.key] = g
		}
	}
	places := make([]int, len(other.groups))
	for g, m := range other.groups {
		place, known := t.index[m.key]
		if known {
			row := t.row(place)
			for i, n := range other.row(g) {
				row[i] += n
			}
			if m.first.Compare(t.groups[place].first) < 0 {
				t.groups[place].first = m.first
			}
		} else {
			place = len(t.groups)
			t.index[m.key], t.groups, t.counts = place, append(t.groups, m), append(t.counts, other.row(g)...)
			t.keyBytes += len(m.key)
		}
		places[g] = place
	}
	for at, samples := range other.samples {
		t.addSamples(cell{places[at.group], at.section}, samples...)
	}
}

// narrow keeps only the rules of a layout that is part of the table's own.
func (t *table) narrow(to *layout) {
	index := t.layout.index()
	narrowed := table{layout: to, groups: t.groups, index: t.index, keyBytes: t.keyBytes}
	for g := range t.groups {
		row := t.row(g)
		narrowed.counts = append(narrowed.counts, row[:sharedCounters]...)
		for i, s := range to.sections {
			own := index[s.rule]
			narrowed.counts = append(narrowed.counts, row[t.layout.sections[own].from:][:s.width]...)
			if samples := t.samples[cell{g, own}]; samples != nil {
				narrowed.addSamples(cell{g, i}, samples...)
			}
		}
	}
	*t = narrowed
}

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() int {
	const perCounter, perGroup, perSampledCell = 8, 100, 300
	size := 0
	for _, table := range t.tables {
		size += perCounter*len(table.counts) + perGroup*len(table.groups) + table.keyBytes + perSampledCell*len(table.samples)
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	c.Ints(&t.records, &t.contradictions)
	wire.Map(c, &t.broken, wire.Int)
	wire.Map(c, &t.overBudget, wire.Int)
	wire.Slice(c, &t.tables, codeTable)
}

func codeTable(c *wire.Codec, t *table) {
	codeLayout(c, &t.layout)
	wire.Slice(c, &t.groups, func(c *wire.Codec, m *member) {
		wire.Text(c, &m.key)
		m.first.Code(c)
	})
	wire.Slice(c, &t.counts, wire.Int)
	c.Require(len(t.counts) == len(t.groups)*t.layout.width)
	cells := slices.Collect(maps.Keys(t.samples))
	wire.Slice(c, &cells, func(c *wire.Codec, at *cell) {
		wire.Int(c, &at.group)
		wire.Int(c, &at.section)
		samples := t.samples[*at]
		wire.Slice(c, &samples, func(c *wire.Codec, s *verdict.Sample) { s.Code(c) })
		if c.Reading() && c.Require(uint(at.group) < uint(len(t.groups)) && uint(at.section) < uint(len(t.layout.sections))) {
			t.addSamples(*at, samples...)
		}
	})
}

package validity

import (
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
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

// Release hands the tally's memory to later ones.
func (t *Tally) Release() {
	for i := range t.tables {
		t.tables[i].release()
	}
}

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() int {
	size := 0
	for i := range t.tables {
		size += t.tables[i].size()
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

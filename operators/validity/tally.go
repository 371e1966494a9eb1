package validity

import (
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/knowledge"
)

// Tally counts some records for every rule and group.
//
// During a rolling restart, instances count under different rules files. A merge keeps only the rules that both sides
// counted: what some partitions say of a rule is not evidence about the topic.
type Tally struct {
	records, contradictions   int64
	broken                    map[string]int64 // contradictions by line of knowledge
	overBudget, offByRounding map[string]int64 // by rule
	removals                  int64            // the deletes and truncates that were judged besides
	tables                    []table
	lines                     knowledge.Tally
	across                    *across   // nil unless the rules are across records
	reader                    *Operator // that reads it, for its migration
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	t.across = t.across.plus(other.across)
	if other.empty() {
		return
	}
	if t.empty() {
		other.across = t.across
		*t = *other
		return
	}
	t.records += other.records
	t.removals += other.removals
	t.lines.Merge(&other.lines)
	t.contradictions += other.contradictions
	operators.AddCounts(&t.broken, other.broken)
	operators.AddCounts(&t.overBudget, other.overBudget)
	operators.AddCounts(&t.offByRounding, other.offByRounding)
	t.tables = slices.DeleteFunc(t.tables, func(own table) bool { return other.table(own.layout.by) == nil })
	for i := range t.tables {
		t.tables[i].merge(other.table(t.tables[i].layout.by))
	}
}

func (t *Tally) empty() bool { return t.records+t.removals == 0 }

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
	size := t.lines.Size()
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
	if c.Since(wire.Guarded) {
		c.Ints(&t.removals)
		wire.Map(c, &t.offByRounding, wire.Int)
		t.lines.Code(c)
		wire.Optional(c, &t.across, (*across).code)
	} else if c.Require(true) {
		t.tables = t.reader.migrate(t.tables)
	}
}

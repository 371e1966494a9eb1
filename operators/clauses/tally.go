package clauses

import (
	"maps"
	"slices"

	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/profile"
)

// sampleRecords shows a clause of three atoms, each masked in 70% of the records, some 200 times.
const sampleRecords = 8192

// Tally counts the clauses that the plan names and, while the plan asks for one, holds atoms or a sample.
type Tally struct {
	records int64
	counts  map[uint64]mining.Counts // by the clause's id, so that they count under whichever plan they were made
	choice  profile.Choice
	sample  operators.Lowest[operators.Packed] // of the atom bits of records
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	t.records += other.records
	if t.counts == nil {
		t.counts = other.counts
	} else {
		for id, counts := range other.counts {
			t.counts[id] = t.counts[id].Plus(counts)
		}
	}
	t.choice.Merge(&other.choice)
	t.sample.Merge(&other.sample)
}

// Size estimates the tally's bytes.
func (t *Tally) Size() int {
	const perClause, perSampled = 32, 32
	size := perClause*len(t.counts) + t.choice.Size()
	if held := t.sample.Held(); len(held) > 0 {
		size += len(held) * (perSampled + len(held[0].Item))
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	c.Ints(&t.records)
	ids := slices.Sorted(maps.Keys(t.counts))
	if c.Reading() {
		t.counts = map[uint64]mining.Counts{}
	}
	wire.Slice(c, &ids, func(c *wire.Codec, id *uint64) {
		c.Uint64(id)
		counts := t.counts[*id]
		codeCounts(c, &counts)
		t.counts[*id] = counts
	})
	t.choice.Code(c)
	t.sample.Room = sampleRecords
	t.sample.Code(c, func(c *wire.Codec, d *operators.Draw[operators.Packed]) {
		c.Uint64(&d.Rank)
		wire.Text(c, &d.Item)
	})
}

func codeCounts(c *wire.Codec, counts *mining.Counts) { c.Ints(&counts.Observed, &counts.Violations) }

package clauses

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"pacstream/engine/mining"
	"pacstream/engine/wire"
	"pacstream/operators/profile"
)

// sampleRecords shows a clause of three atoms, each masked in 70% of the records, some 200 times.
const sampleRecords = 8192

// Tally counts the clauses that the plan names and, while the plan asks for one, holds a profile or a sample.
type Tally struct {
	records int64
	counts  map[uint64]mining.Counts // by the clause's id, so that they count under whichever plan they were made
	profile profile.Tally
	sample  []sampled // those of lowest rank count; others may linger until trim
}

// sampled is the atom bits of one record.
type sampled struct {
	rank uint64
	bits []byte
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	if t.records += other.records; t.counts == nil {
		t.counts = other.counts
	} else {
		for id, counts := range other.counts {
			t.counts[id] = t.counts[id].Plus(counts)
		}
	}
	t.profile.Merge(&other.profile)
	if t.sample = append(t.sample, other.sample...); len(t.sample) >= 2*sampleRecords {
		t.trim()
	}
}

func (t *Tally) trim() {
	slices.SortFunc(t.sample, func(a, b sampled) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return bytes.Compare(a.bits, b.bits)
	})
	t.sample = slices.Delete(t.sample, min(len(t.sample), sampleRecords), len(t.sample))
}

// Size estimates the tally's bytes.
func (t *Tally) Size() int {
	const perClause, perSampled = 32, 32
	size := perClause*len(t.counts) + t.profile.Size()
	if len(t.sample) > 0 {
		size += len(t.sample) * (perSampled + len(t.sample[0].bits))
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
	t.profile.Code(c)
	t.trim()
	wire.Slice(c, &t.sample, func(c *wire.Codec, s *sampled) {
		c.Uint64(&s.rank)
		wire.Text(c, &s.bits)
	})
}

func codeCounts(c *wire.Codec, counts *mining.Counts) { c.Ints(&counts.Observed, &counts.Violations) }

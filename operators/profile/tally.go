// Package profile chooses atoms from the data: Booleans, frequent categories, round thresholds near quantiles, and
// has(f). It leaves out identifiers, dates and free text.
//
// On a stream, a coarse operator embeds a Survey in its decider, a Plan in its plan and a Tally in its tally. Those
// travel through Kafka, so a tally holds a value or a field's name as a hash until the survey has found it frequent,
// and numbers only as a histogram to two significant digits. A finite input is profiled from a Sample instead.
package profile

import (
	"maps"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/wire"
)

// Tally describes the fields of some records. The zero value counts none.
type Tally struct {
	Records int64
	fields  map[uint64]*field // by the hash of the path
}

type field struct {
	path  column.Path // nil while it is not known to be frequent
	place int64       // the earliest among a record's fields, which keeps atoms in the order of the columns

	present, placeholders int64
	numbers, integers     int64
	booleans, trues       int64
	spellings             int64 // a bit for each way to spell a Boolean that was met

	buckets map[float64]int64 // numbers, rounded up
	values  map[uint64]*value // by the hash of the path and the text
}

type value struct {
	count int64
	named bool
	text  string
}

func (t *Tally) field(hash uint64, place int64) *field {
	f := t.fields[hash]
	if f == nil {
		if t.fields == nil {
			t.fields = map[uint64]*field{}
		}
		f = &field{place: place, buckets: map[float64]int64{}, values: map[uint64]*value{}}
		t.fields[hash] = f
	}
	f.place = min(f.place, place)
	return f
}

func (f *field) value(hash uint64) *value {
	v := f.values[hash]
	if v == nil {
		v = &value{}
		f.values[hash] = v
	}
	return v
}

func (f *field) counters() []*int64 {
	return []*int64{&f.present, &f.placeholders, &f.numbers, &f.integers, &f.booleans, &f.trues}
}

// Merge adds another tally.
func (t *Tally) Merge(other *Tally) {
	t.Records += other.Records
	for hash, from := range other.fields {
		to := t.field(hash, from.place)
		if to.spellings |= from.spellings; to.path == nil {
			to.path = from.path
		}
		sums := to.counters()
		for i, n := range from.counters() {
			*sums[i] += *n
		}
		for bound, n := range from.buckets {
			to.buckets[bound] += n
		}
		for hash, v := range from.values {
			sum := to.value(hash)
			if sum.count += v.count; v.named {
				sum.named, sum.text = true, v.text
			}
		}
	}
}

// Size estimates the tally's bytes.
func (t *Tally) Size() int {
	const perField, perEntry = 200, 50
	size := 0
	for _, f := range t.fields {
		size += perField + perEntry*(len(f.values)+len(f.buckets))
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	if c.Ints(&t.Records); c.Reading() {
		t.fields = nil
	}
	hashes := slices.Sorted(maps.Keys(t.fields))
	wire.Slice(c, &hashes, func(c *wire.Codec, hash *uint64) {
		const last = 1 << 62
		c.Uint64(hash)
		t.field(*hash, last).code(c)
	})
}

func (f *field) code(c *wire.Codec) {
	wire.Slice(c, (*[]column.Step)(&f.path), func(c *wire.Codec, step *column.Step) {
		wire.Text(c, &step.Key)
		wire.Int(c, &step.Index)
		c.Bool(&step.Element)
	})
	c.Ints(append(f.counters(), &f.place, &f.spellings)...)
	bounds := slices.Sorted(maps.Keys(f.buckets))
	wire.Slice(c, &bounds, func(c *wire.Codec, bound *float64) {
		c.Float(bound)
		n := f.buckets[*bound]
		c.Ints(&n)
		f.buckets[*bound] = n
	})
	hashes := slices.Sorted(maps.Keys(f.values))
	wire.Slice(c, &hashes, func(c *wire.Codec, hash *uint64) {
		c.Uint64(hash)
		v := f.value(*hash)
		c.Ints(&v.count)
		if c.Bool(&v.named); v.named {
			wire.Text(c, &v.text)
		}
	})
}

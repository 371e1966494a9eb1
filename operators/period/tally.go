package period

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"pacstream/engine/wire"
	"pacstream/operators"
)

// Tally holds the sums of some records for each rule and period, and says how far each source has come.
type Tally struct {
	operator *Operator
	sums     []sums // by rule
	sources  map[operators.Source]*progress
}

// sums is one rule's part of a tally.
type sums struct {
	messages int64 // the records, rejected ones too, that were counted under this version of the rule
	tables   map[int64]*table
	rows     int
}

// progress is one source's part of a tally.
type progress struct {
	firstOffset int64
	latest      []stamp // by offset: the last few records that have a time
	unread      int64   // the records that were rejected, or have no time
}

type stamp struct{ offset, time int64 }

// NewTally returns the tally of no records.
func (o *Operator) NewTally() *Tally {
	return &Tally{operator: o, sums: make([]sums, len(o.rules)), sources: map[operators.Source]*progress{}}
}

func (s *sums) add(l *layout, t *table) {
	if known := s.tables[t.period]; known != nil {
		s.rows += known.merge(l, t)
		return
	}
	if s.tables == nil {
		s.tables = map[int64]*table{}
	}
	s.tables[t.period], s.rows = t, s.rows+t.size()
}

// Merge adds another tally, which must not be used again.
func (t *Tally) Merge(other *Tally) {
	for i, more := range other.sums {
		t.sums[i].messages += more.messages
		for _, table := range more.tables {
			t.sums[i].add(&t.operator.rules[i].layout, table)
		}
	}
	for source, more := range other.sources {
		p := cmp.Or(t.sources[source], &progress{firstOffset: math.MaxInt64})
		p.firstOffset, p.unread, p.latest = min(p.firstOffset, more.firstOffset), p.unread+more.unread, append(p.latest, more.latest...)
		slices.SortFunc(p.latest, func(a, b stamp) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.time, b.time)) })
		p.latest, t.sources[source] = lastFew(p.latest), p
	}
}

func lastFew[T any](all []T) []T { return slices.Delete(all, 0, max(len(all)-recentRecords, 0)) }

// Size estimates the tally's bytes.
func (t *Tally) Size() (size int) {
	const perRow, perCount, perValue = 80, 8, 48
	for i, s := range t.sums {
		l := &t.operator.rules[i].layout
		size += s.rows * (perRow + perCount*l.counts + perValue*len(l.folds))
	}
	return size
}

func (t *Tally) sourcesInOrder() []operators.Source {
	return slices.SortedFunc(maps.Keys(t.sources), compareSources)
}

func compareSources(a, b operators.Source) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Partition, b.Partition))
}

// Code writes or reads the tally. A reader passes over the rules that it does not have.
func (t *Tally) Code(c *wire.Codec) {
	sources := t.sourcesInOrder()
	wire.Slice(c, &sources, func(c *wire.Codec, source *operators.Source) {
		codeSource(c, source)
		p := cmp.Or(t.sources[*source], &progress{})
		c.Ints(&p.firstOffset, &p.unread)
		var before stamp
		wire.Slice(c, &p.latest, func(c *wire.Codec, s *stamp) {
			step := stamp{s.offset - before.offset, s.time - before.time}
			c.Ints(&step.offset, &step.time)
			*s = stamp{before.offset + step.offset, before.time + step.time}
			before = *s
		})
		t.sources[*source] = p
	})
	coded := map[string][]byte{}
	if !c.Reading() {
		for i, r := range t.operator.rules {
			coded[r.sumsHash] = wire.Append(nil, func(c *wire.Codec) { t.sums[i].code(c, &r.layout) })
		}
	}
	wire.Map(c, &coded, (*wire.Codec).Nested)
	for i, r := range t.operator.rules {
		if c.Reading() && coded[r.sumsHash] != nil {
			c.Require(wire.Read(coded[r.sumsHash], func(c *wire.Codec) { t.sums[i].code(c, &r.layout) }) == nil)
		}
	}
}

func codeSource(c *wire.Codec, source *operators.Source) {
	wire.Text(c, &source.Name)
	wire.Int(c, &source.Partition)
}

func (s *sums) code(c *wire.Codec, l *layout) {
	c.Ints(&s.messages)
	tables := inOrder(s.tables)
	wire.Slice(c, &tables, func(c *wire.Codec, t **table) {
		if !c.Reading() {
			(*t).code(c, l)
			return
		}
		read := &table{}
		read.code(c, l)
		s.add(l, read)
	})
}

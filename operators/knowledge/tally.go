package knowledge

import (
	"strconv"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// Tally counts some records for each scope. The zero value counts none.
type Tally struct {
	scopes map[string]*scopeTally // by hash
	// Offsets say which records came last only if all have one source.
	source operators.Source
	mixed  bool
}

type scopeTally struct {
	records, inScope int64
	lines            []lineTally
	// These two are of the scope of every record.
	hidden  []int64                     // by field
	samples map[string][]verdict.Sample // by the number of a line
}

type lineTally struct {
	lineCounts
	lastTested, lastSettled, lastAssumed int64 // offsets
}

// lineCounts counts records by what they are for a line.
type lineCounts struct {
	tested  int64 // break it alone, or meet its premise and show all its fields
	settled int64 // may meet its premise, and show enough to settle the rest
	assumed int64 // hide what might break it
	broken  int64 // break it, alone or with others
	jointly int64 // break it only with others
}

func (c *lineCounts) add(other *lineCounts) {
	c.tested, c.settled, c.assumed = c.tested+other.tested, c.settled+other.settled, c.assumed+other.assumed
	c.broken, c.jointly = c.broken+other.broken, c.jointly+other.jointly
}

func (c *lineCounts) code(w *wire.Codec) {
	w.Ints(&c.tested, &c.settled, &c.assumed, &c.broken, &c.jointly)
}

// Merge adds another tally, which must not be used again.
func (t *Tally) Merge(other *Tally) {
	switch {
	case other.scopes == nil:
		return
	case t.scopes == nil:
		*t = *other
		return
	}
	t.mixed = t.mixed || other.mixed || t.source != other.source
	if t.mixed {
		t.source = operators.Source{}
	}
	for hash, more := range other.scopes {
		if own := t.scopes[hash]; own != nil {
			own.merge(more)
		} else {
			t.scopes[hash] = more
		}
	}
}

func (s *scopeTally) merge(other *scopeTally) {
	s.records, s.inScope = s.records+other.records, s.inScope+other.inScope
	for i := range min(len(s.lines), len(other.lines)) {
		own, more := &s.lines[i], &other.lines[i]
		own.add(&more.lineCounts)
		own.lastTested, own.lastSettled = max(own.lastTested, more.lastTested), max(own.lastSettled, more.lastSettled)
		own.lastAssumed = max(own.lastAssumed, more.lastAssumed)
	}
	for i := range min(len(s.hidden), len(other.hidden)) {
		s.hidden[i] += other.hidden[i]
	}
	for line, samples := range other.samples {
		s.addSamples(line, samples)
	}
}

func (s *scopeTally) addSamples(line string, samples []verdict.Sample) {
	if s.samples == nil {
		s.samples = map[string][]verdict.Sample{}
	}
	s.samples[line] = verdict.Latest(s.samples[line], samples...)
}

func sampleKey(line int) string { return strconv.Itoa(line) }

// Size estimates the tally's bytes in memory.
func (t *Tally) Size() (size int) {
	const perLine, perSampled = 64, 400
	for _, s := range t.scopes {
		size += perLine*len(s.lines) + perSampled*len(s.samples)
	}
	return size
}

// Code writes or reads the tally.
func (t *Tally) Code(c *wire.Codec) {
	wire.Text(c, &t.source.Name)
	wire.Int(c, &t.source.Partition)
	c.Bool(&t.mixed)
	wire.Map(c, &t.scopes, wire.Pointer(func(s *scopeTally, c *wire.Codec) {
		c.Ints(&s.records, &s.inScope)
		wire.Slice(c, &s.lines, func(c *wire.Codec, l *lineTally) {
			l.code(c)
			c.Ints(&l.lastTested, &l.lastSettled, &l.lastAssumed)
		})
		c.Counters(&s.hidden)
		wire.Map(c, &s.samples, func(c *wire.Codec, samples *[]verdict.Sample) {
			wire.Slice(c, samples, func(c *wire.Codec, s *verdict.Sample) { s.Code(c) })
		})
	}))
}

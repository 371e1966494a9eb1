package validity

import (
	"pacstream/engine/wire"
	"pacstream/operators/verdict"
)

// sample is a refuted record, in a list of the latest few of its cell, latest first.
// It holds no pointer, since a table of many rules is mostly samples.
type sample struct {
	offset int64
	source int32
	next   link
}

// link is an index of the table's samples that counts from 1. Zero ends a list.
type link int32

// shown carries its own names, since instances may differ in a rule's `show`.
type shown struct {
	names  []string
	values verdict.Key
}

func (s *sample) place() place { return place{s.offset, s.source} }

func (t *table) sample(at link) *sample { return &t.samples[at-1] }

// shownBy returns a sample's values, or nil if its rule shows no field.
func (t *table) shownBy(at link) *shown {
	if int(at) > len(t.shown) {
		return nil
	}
	return t.shown[at-1]
}

// swapShown gives a sample other values, and returns those that it had.
func (t *table) swapShown(at link, values *shown) (old *shown) {
	if t.shows {
		t.shown = append(t.shown, make([]*shown, max(int(at)-len(t.shown), 0))...)
		old, t.shown[at-1] = t.shown[at-1], values
	}
	return old
}

// cells returns the heads of a group's lists, or nil if it has none.
func (t *table) cells(group int) []link {
	sections := len(t.layout.sections)
	if group*sections >= len(t.heads) {
		return nil
	}
	return t.heads[group*sections:][:sections]
}

// addSample keeps a record if it is among the latest few of its cell.
func (t *table) addSample(group, section int, p place, values *shown) {
	sections := len(t.layout.sections)
	if group*sections >= len(t.heads) {
		more := len(t.groups)*sections - len(t.heads)
		t.heads = append(spareHeads.Grow(t.heads, more), make([]link, more)...)
	}
	t.shows = t.shows || values != nil
	// The new record sinks to its place, and pushes the earlier ones down.
	held := sample{offset: p.offset, source: p.source}
	tail := &t.heads[group*sections+section]
	for range verdict.MaxSamples {
		if *tail == 0 {
			*tail = link(len(t.samples) + 1)
			t.samples = append(spareSamples.Grow(t.samples, 1), held)
			t.swapShown(link(len(t.samples)), values)
			return
		}
		s := t.sample(*tail)
		if t.compare(s.place(), held.place()) < 0 {
			held.next, s.next = s.next, 0
			held, *s, values = *s, held, t.swapShown(*tail, values)
		}
		tail = &s.next
	}
}

// addSamples is addSample for a list of another table, whose sources have the given numbers here.
func (t *table) addSamples(group, section int, other *table, at link, sources []int32) {
	if cells := t.cells(group); cells != nil && !t.shows && !other.shows {
		// Tables mostly come in order, so one full list takes the place of another.
		own, full := t.fullList(cells[section])
		if later, alsoFull := other.fullList(at); full && alsoFull && later[len(later)-1].offset > own[0].offset {
			for i, s := range later {
				own[i].offset, own[i].source = s.offset, sources[s.source]
			}
			return
		}
	}
	for ; at != 0; at = other.sample(at).next {
		s := other.sample(at)
		t.addSample(group, section, place{s.offset, sources[s.source]}, other.shownBy(at))
	}
}

func (t *table) fullList(at link) (list [verdict.MaxSamples]*sample, full bool) {
	for i := range list {
		if at == 0 {
			return list, false
		}
		list[i] = t.sample(at)
		at = list[i].next
	}
	return list, true
}

// appendSamples appends those of one cell.
func (t *table) appendSamples(samples []verdict.Sample, group, section int) []verdict.Sample {
	cells := t.cells(group)
	if cells == nil {
		return samples
	}
	for at := cells[section]; at != 0; at = t.sample(at).next {
		s := t.sample(at)
		whole := verdict.Sample{Position: t.position(s.place())}
		if shown := t.shownBy(at); shown != nil {
			whole.Show, whole.Values = shown.names, shown.values
		}
		samples = append(samples, whole)
	}
	return samples
}

// codeSamples codes each sample with the distance from the last one's cell.
func (t *table) codeSamples(c *wire.Codec) {
	count, sections := c.Len(len(t.samples)), len(t.layout.sections)
	c.Bool(&t.shows)
	if !c.Reading() {
		last := 0
		for cell, at := range t.heads {
			for ; at != 0; at = t.sample(at).next {
				distance, s := cell-last, t.sample(at)
				wire.Int(c, &distance)
				t.codeSample(c, cell/sections, new(s.place()), new(t.shownBy(at)))
				last = cell
			}
		}
		return
	}
	t.samples = spareSamples.Grow(t.samples, count)
	for cell := 0; count > 0; count-- {
		var distance int
		wire.Int(c, &distance)
		cell += distance
		if !c.Require(uint(cell) < uint(len(t.groups)*sections)) {
			return
		}
		var p place
		var values *shown
		t.codeSample(c, cell/sections, &p, &values)
		if c.Require(true) {
			t.addSample(cell/sections, cell%sections, p, values)
		}
	}
}

func (t *table) codeSample(c *wire.Codec, group int, p *place, values **shown) {
	t.codePlace(c, p, t.groups[group].first)
	if t.shows {
		wire.Optional(c, values, (*shown).code)
	}
}

func (s *shown) code(c *wire.Codec) {
	wire.Slice(c, &s.names, wire.Text)
	wire.Text(c, &s.values)
}

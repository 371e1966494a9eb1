package validity

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"pacstream/engine/keyindex"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// table holds the counters of the rules that share a `by`. It is a few flat arrays, however many groups it has.
type table struct {
	layout  *layout
	sources []operators.Source
	groups  []member
	keys    []byte  // of all groups, end to end
	counts  []int64 // a row for each group

	// A cell is one rule of one group. heads starts the list of each cell's samples, as far as any cell has one.
	heads   []link
	samples []sample
	shows   bool // some sample has values

	packed []packedPart // further rows

	index keyindex.Index // of groups; made by the first merge
}

type member struct {
	first  place // new groups are admitted in this order, which no batch size changes
	keyEnd int
}

// place is a position whose source is one of the table's.
type place struct {
	offset int64
	source int32
}

// emptyTable has room for some groups from one source.
func emptyTable(l *layout, source operators.Source, groups int) table {
	const usualKey = 8
	return table{
		layout: l, sources: []operators.Source{source}, groups: spareGroups.take(groups),
		keys: spareKeys.take(groups * usualKey), counts: spareCounts.zeros(groups * l.width),
	}
}

// addGroup adds a group's key and first record, but no row.
func (t *table) addGroup(key []byte, first place) {
	t.keys = append(t.keys, key...)
	t.groups = append(t.groups, member{first, len(t.keys)})
}

func (t *table) row(group int) []int64 { return t.counts[group*t.layout.width:][:t.layout.width] }

func (t *table) keyStart(group int) int {
	if group == 0 {
		return 0
	}
	return t.groups[group-1].keyEnd
}

func (t *table) key(group int) []byte { return t.keys[t.keyStart(group):t.groups[group].keyEnd] }

func (t *table) position(p place) operators.Position {
	return operators.Position{Source: t.sources[p.source], Offset: p.offset}
}

// compare orders places as their positions are.
func (t *table) compare(a, b place) int {
	if a.offset != b.offset {
		return cmp.Compare(a.offset, b.offset)
	}
	return t.position(a).Compare(t.position(b))
}

// byArrival lists the groups in the order of their first records.
func (t *table) byArrival() []int32 {
	order := make([]int32, len(t.groups))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return t.compare(t.groups[a].first, t.groups[b].first) })
	return order
}

func (t *table) merge(other *table) {
	if !t.layout.equal(other.layout) {
		common := t.layout.common(other.layout)
		t.narrow(common)
		other.narrow(common)
	}
	t.packed = append(t.packed, other.packed...)
	sources := make([]int32, len(other.sources))
	for i, source := range other.sources {
		own := slices.Index(t.sources, source)
		if own < 0 {
			own, t.sources = len(t.sources), append(t.sources, source)
		}
		sources[i] = int32(own)
	}
	t.index.Reserve(len(t.groups))
	for g := t.index.Len(); g < len(t.groups); g++ {
		t.index.Add(keyindex.Hash(t.key(g)))
	}
	var hashes [mergedAtOnce]uint32
	for g, m := range other.groups {
		if g%mergedAtOnce == 0 {
			next := hashes[:min(mergedAtOnce, len(other.groups)-g)]
			for i := range next {
				next[i] = keyindex.Hash(other.key(g + i))
			}
			t.fetch(next)
		}
		key, first := other.key(g), place{m.first.offset, sources[m.first.source]}
		own := t.find(key, hashes[g%mergedAtOnce])
		if own < 0 {
			own, t.groups, t.keys = len(t.groups), spareGroups.grow(t.groups, 1), spareKeys.grow(t.keys, len(key))
			t.index.Reserve(cap(t.groups))
			t.index.Add(hashes[g%mergedAtOnce])
			t.addGroup(key, first)
			t.counts = append(spareCounts.grow(t.counts, t.layout.width), other.row(g)...)
		} else {
			row := t.row(own)
			for i, n := range other.row(g) {
				row[i] += n
			}
			if t.compare(first, t.groups[own].first) < 0 {
				t.groups[own].first = first
			}
		}
		for section, at := range other.cells(g) {
			for ; at != 0; at = other.sample(at).next {
				s := other.sample(at)
				t.addSample(own, section, place{s.offset, sources[s.source]}, s.shown)
			}
		}
	}
	other.release()
	t.packOwn()
}

// release hands the table's arrays to later tables.
func (t *table) release() {
	spareGroups.give(t.groups)
	spareKeys.give(t.keys)
	spareCounts.give(t.counts)
	spareHeads.give(t.heads)
	spareSamples.give(t.samples)
	*t = table{layout: t.layout}
}

const mergedAtOnce = 64

// fetch brings into the processor's cache the groups that are likely to have these hashes. In loops this tight, the
// waits for memory overlap.
func (t *table) fetch(hashes []uint32) {
	const fewGroups = 2048
	if len(t.groups) < fewGroups || len(t.keys) == 0 {
		return
	}
	var likely [mergedAtOnce]uint32
	t.index.Guess(likely[:copy(likely[:], hashes)])
	var sum int64
	for _, group := range likely[:len(hashes)] {
		row := t.row(int(group))
		sum += row[0] + row[len(row)-1] + int64(t.keys[max(t.groups[group].keyEnd, 1)-1])
	}
	runtime.KeepAlive(sum)
}

// find returns the group with a key, or -1.
func (t *table) find(key []byte, hash uint32) int {
	for group := range t.index.Matches(hash) {
		if bytes.Equal(t.key(group), key) {
			return group
		}
	}
	return -1
}

// narrow keeps only the rules of a layout that is part of the table's own.
func (t *table) narrow(to *layout) {
	index, wide := t.layout.index(), *t
	t.layout, t.counts, t.heads, t.samples = to, nil, nil, nil
	for g := range t.groups {
		row, cells := wide.row(g), wide.cells(g)
		t.counts = append(t.counts, row[:sharedCounters]...)
		for i, s := range to.sections {
			own := index[s.rule]
			t.counts = append(t.counts, row[wide.layout.sections[own].from:][:s.width]...)
			if cells == nil {
				continue
			}
			for at := cells[own]; at != 0; at = wide.sample(at).next {
				t.addSample(g, i, wide.sample(at).place(), wide.sample(at).shown)
			}
		}
	}
}

func (t *table) size() int {
	const perShown, perIndexed = 100, 16
	size := bytesOf(t.groups) + bytesOf(t.keys) + bytesOf(t.counts) + bytesOf(t.heads) + bytesOf(t.samples) + t.index.Len()*perIndexed
	for _, part := range t.packed {
		size += packedWeight * len(part.bytes)
	}
	if t.shows {
		size += perShown * len(t.samples)
	}
	return size
}

func bytesOf[T any](items []T) int {
	var item T
	return len(items) * int(unsafe.Sizeof(item))
}

func codeTable(c *wire.Codec, t *table) {
	codeRows(c, t)
	if c.Since(wire.Guarded) {
		t.codePacked(c)
	}
}

func codeRows(c *wire.Codec, t *table) {
	codeLayout(c, &t.layout)
	wire.Slice(c, &t.sources, func(c *wire.Codec, s *operators.Source) {
		wire.Text(c, &s.Name)
		wire.Int(c, &s.Partition)
	})
	wire.Text(c, &t.keys)
	if groups := c.Len(len(t.groups)); c.Reading() {
		t.groups = spareGroups.zeros(groups)
	}
	var last member
	for i := range t.groups {
		m := &t.groups[i]
		keyLength := m.keyEnd - last.keyEnd
		wire.Int(c, &keyLength)
		c.Require(keyLength >= 0 && keyLength <= len(t.keys)-last.keyEnd)
		m.keyEnd = last.keyEnd + keyLength
		t.codePlace(c, &m.first, last.first)
		last = *m
	}
	if counters := c.Len(len(t.counts)); c.Reading() {
		t.counts = spareCounts.zeros(counters)
	}
	c.Row(t.counts)
	if c.Require(len(t.counts) == len(t.groups)*t.layout.width) {
		t.codeSamples(c)
	}
}

// codePlace codes a place by its distance from one that is likely to be near.
func (t *table) codePlace(c *wire.Codec, p *place, near place) {
	distance := p.offset - near.offset
	wire.Int(c, &distance)
	p.offset = near.offset + distance
	wire.Int(c, &p.source)
	c.Require(uint(p.source) < uint(len(t.sources)))
}

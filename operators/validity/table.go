package validity

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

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

	index []indexed // of groups, by open addressing; made by the first merge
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

type indexed struct{ hash, group uint32 } // the group counts from 1

var indexSeed = maphash.MakeSeed()

// emptyTable has room for some groups from one source.
func emptyTable(l *layout, source operators.Source, groups int) table {
	const usualKey = 8
	return table{
		layout: l, sources: []operators.Source{source}, groups: make([]member, 0, groups),
		keys: make([]byte, 0, groups*usualKey), counts: make([]int64, groups*l.width),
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

func (t *table) before(a, b place) bool {
	return a.offset < b.offset || a.offset == b.offset && t.position(a).Compare(t.position(b)) < 0
}

// byArrival lists the groups in the order of their first records.
func (t *table) byArrival() []int32 {
	order := make([]int32, len(t.groups))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		p, q := t.groups[a].first, t.groups[b].first
		if p.offset != q.offset {
			return cmp.Compare(p.offset, q.offset)
		}
		return t.position(p).Compare(t.position(q))
	})
	return order
}

func (t *table) merge(other *table) {
	if !t.layout.equal(other.layout) {
		common := t.layout.common(other.layout)
		t.narrow(common)
		other.narrow(common)
	}
	sources := make([]int32, len(other.sources))
	for i, source := range other.sources {
		own := slices.Index(t.sources, source)
		if own < 0 {
			own, t.sources = len(t.sources), append(t.sources, source)
		}
		sources[i] = int32(own)
	}
	t.reserve(len(other.groups))
	for g, m := range other.groups {
		key, first := other.key(g), place{m.first.offset, sources[m.first.source]}
		own := t.find(key)
		if own == len(t.groups) {
			t.groups, t.keys = grow(t.groups, 1), grow(t.keys, len(key))
			t.addGroup(key, first)
			t.counts = append(grow(t.counts, t.layout.width), other.row(g)...)
		} else {
			row := t.row(own)
			for i, n := range other.row(g) {
				row[i] += n
			}
			if t.before(first, t.groups[own].first) {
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
}

// grow doubles a full slice. Append would copy a large one four times as often.
func grow[T any](items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return append(make([]T, 0, 2*len(items)+more), items...)
}

// reserve keeps the index at most two thirds full with so many more groups.
func (t *table) reserve(more int) {
	needed := uint(len(t.groups)+more)*3/2 + 1
	if needed <= uint(len(t.index)) {
		return
	}
	old := t.index
	t.index = make([]indexed, 1<<bits.Len(needed))
	if old == nil {
		for g := range t.groups {
			t.insert(indexed{hashKey(t.key(g)), uint32(g + 1)})
		}
	}
	for _, entry := range old {
		if entry.group != 0 {
			t.insert(entry)
		}
	}
}

func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(indexSeed, key)) }

func (t *table) insert(entry indexed) {
	mask := uint32(len(t.index) - 1)
	i := entry.hash & mask
	for t.index[i].group != 0 {
		i = (i + 1) & mask
	}
	t.index[i] = entry
}

// find returns the group with a key. If there is none, it indexes the key as that of the next group to be added.
func (t *table) find(key []byte) int {
	hash, mask := hashKey(key), uint32(len(t.index)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		entry := &t.index[i]
		if entry.group == 0 {
			*entry = indexed{hash, uint32(len(t.groups) + 1)}
			return len(t.groups)
		}
		if group := int(entry.group - 1); entry.hash == hash && bytes.Equal(t.key(group), key) {
			return group
		}
	}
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
			if t.counts = append(t.counts, row[wide.layout.sections[own].from:][:s.width]...); cells == nil {
				continue
			}
			for at := cells[own]; at != 0; at = wide.sample(at).next {
				t.addSample(g, i, wide.sample(at).place(), wide.sample(at).shown)
			}
		}
	}
}

func (t *table) size() int {
	const perShown = 100
	size := bytesOf(t.groups) + bytesOf(t.keys) + bytesOf(t.counts) + bytesOf(t.heads) + bytesOf(t.samples) + bytesOf(t.index)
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
	codeLayout(c, &t.layout)
	wire.Slice(c, &t.sources, func(c *wire.Codec, s *operators.Source) {
		wire.Text(c, &s.Name)
		wire.Int(c, &s.Partition)
	})
	wire.Text(c, &t.keys)
	var last member
	wire.Slice(c, &t.groups, func(c *wire.Codec, m *member) {
		keyLength := m.keyEnd - last.keyEnd
		wire.Int(c, &keyLength)
		c.Require(keyLength >= 0 && keyLength <= len(t.keys)-last.keyEnd)
		m.keyEnd = last.keyEnd + keyLength
		t.codePlace(c, &m.first, last.first)
		last = *m
	})
	c.Counters(&t.counts)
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

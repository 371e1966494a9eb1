package validity

import (
	"bytes"
	"cmp"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"pacstream/engine/keyindex"
	"pacstream/engine/lists"
	"pacstream/engine/spare"
	"pacstream/engine/wire"
	"pacstream/operators"
)

// table holds the counters of the rules that share a `by`. It is a few flat arrays, however many groups it has.
type table struct {
	layout  *layout
	sources []operators.Source
	groups  []member
	keys    []byte  // of all groups, end to end
	counts  []int32 // a row for each group; 32 bits halve the memory that merging waits for

	// A cell is one rule of one group. heads starts the list of each cell's samples, as far as any cell has one.
	heads   []link
	samples []sample
	shown   []*shown // by sample, as far as any has values
	shows   bool     // some sample has values

	packed []packedPart // further rows

	index keyindex.Index // of groups; made by the first merge
}

// A table lives for one batch or one tick, so without these most of a monitor's garbage would be tables.
var (
	spareGroups  spare.Pool[member]
	spareKeys    spare.Pool[byte]
	spareCounts  spare.Pool[int32]
	spareHeads   spare.Pool[link]
	spareSamples spare.Pool[sample]
)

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
		layout: l, sources: []operators.Source{source}, groups: spareGroups.Take(groups),
		keys: spareKeys.Take(groups * usualKey), counts: spareCounts.Zeros(groups * l.width),
	}
}

// addGroup adds a group's key and first record, but no row.
func (t *table) addGroup(key []byte, first place) {
	t.keys = append(t.keys, key...)
	t.groups = append(t.groups, member{first, len(t.keys)})
}

func (t *table) row(group int) []int32 { return t.counts[group*t.layout.width:][:t.layout.width] }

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
	order := lists.Indexes(int32(len(t.groups)))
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
	if t.index.Len() == 0 {
		t.prepareToGrow(len(other.groups))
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
		own := t.find(key, hashes[g%mergedAtOnce], other.row(g)[recordsCounter])
		if own < 0 {
			own, t.groups, t.keys = len(t.groups), spareGroups.Grow(t.groups, 1), spareKeys.Grow(t.keys, len(key))
			t.index.Add(hashes[g%mergedAtOnce])
			t.addGroup(key, first)
			t.counts = append(spareCounts.Grow(t.counts, t.layout.width), other.row(g)...)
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
			if at != 0 {
				t.addSamples(own, section, other, at, sources)
			}
		}
	}
	other.release()
	t.packOwn()
}

// prepareToGrow indexes the groups, and makes room for as many as tables have lately come to, so that few are copied.
func (t *table) prepareToGrow(more int) {
	own := len(t.groups)
	room := min(max(own+more, int(t.layout.lateGroups.Load())*9/8), max(own, t.layout.mostGroups+1))
	t.groups, t.counts = spareGroups.Reserve(t.groups, room), spareCounts.Reserve(t.counts, room*t.layout.width)
	t.index.Reserve(room)
	for g := range t.groups {
		t.index.Add(keyindex.Hash(t.key(g)))
	}
}

// release hands the table's arrays to later tables.
func (t *table) release() {
	if t.index.Len() > 0 {
		t.layout.lateGroups.Store(max(int64(len(t.groups)), t.layout.lateGroups.Load()*3/4))
	}
	spareGroups.Give(t.groups)
	spareKeys.Give(t.keys)
	spareCounts.Give(t.counts)
	spareHeads.Give(t.heads)
	spareSamples.Give(t.samples)
	t.index.Release()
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
	var sum int64
	for _, group := range t.index.Guess(make([]int, 0, mergedAtOnce), hashes) {
		row := t.row(group)
		sum += int64(row[0]+row[len(row)-1]) + t.groups[group].first.offset + int64(t.keys[min(t.keyStart(group), len(t.keys)-1)])
	}
	runtime.KeepAlive(sum)
}

// find returns a group that has the key, and room for so many more records, or -1.
// A key that has filled its row gets another, which the decider weighs as more of the same tick.
func (t *table) find(key []byte, hash uint32, records int32) int {
	for group := range t.index.Matches(hash) {
		if bytes.Equal(t.key(group), key) && t.row(group)[recordsCounter] <= math.MaxInt32-records {
			return group
		}
	}
	return -1
}

// narrow keeps only the rules of a layout that is part of the table's own.
func (t *table) narrow(to *layout) {
	index, wide := t.layout.index(), *t
	t.layout, t.counts, t.heads, t.samples, t.shown = to, nil, nil, nil, nil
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
				t.addSample(g, i, wide.sample(at).place(), wide.shownBy(at))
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
		t.groups = spareGroups.Zeros(groups)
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
		t.counts = spareCounts.Zeros(counters)
	}
	wire.Row(c, t.counts)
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

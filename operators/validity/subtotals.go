package validity

import (
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/verdict"
)

// subtotals counts the rows of bitmaps by group, into the table of each span.
type subtotals struct {
	grouper *grouper
	counts  [mostTiledGroups]uint32
	wanted  []uint8 // by group
	found   []int32
	parts   []part
	pool    []*members
	pooled  int // how many are in use

	// Counters in a row often have the same rows, such as the unknown ones and those where a field is masked.
	last      bitmap.Bitmap
	lastIndex int
}

type part struct {
	operators.Span
	table   *table
	members *members // nil unless the span is long and has few groups
}

// members holds the rows of each group, a tile at a time.
type members [column.MaxRows / tileRows][]bitmap.Tile

const (
	tileRows = 64 * bitmap.TileWords
	// Counting a group's tile costs about as much as visiting this many scattered rows.
	visitsPerTile = 6
	// Beyond these, the tiles would cost more to make than they save.
	mostTiledGroups, fewestTiledRows = 128, tileRows / 2
)

func newSubtotals() *subtotals {
	return &subtotals{grouper: newGrouper()}
}

func (s *subtotals) reset() { s.parts, s.pooled, s.last = s.parts[:0], 0, s.last[:0] }

// add takes the next span, whose groups the grouper has just numbered if there are several, and counts its records.
func (s *subtotals) add(span operators.Span, t *table) {
	p := part{Span: span, table: t}
	if groups := len(t.groups); groups > 1 && groups <= mostTiledGroups && span.To-span.From >= fewestTiledRows {
		if s.pooled == len(s.pool) {
			s.pool = append(s.pool, new(members))
		}
		p.members, s.pooled = s.pool[s.pooled], s.pooled+1
		p.members.fill(span, groups, &s.grouper.groupOf)
	}
	s.parts = append(s.parts, p)
	switch {
	case len(t.groups) == 1:
		t.counts[recordsCounter] = int32(span.To - span.From)
	case p.members != nil:
		s.countTiles(&p, recordsCounter, everyRow)
	default:
		for _, group := range s.grouper.groupOf[span.From:span.To] {
			t.row(int(group))[recordsCounter]++
		}
	}
}

var everyRow = slices.Repeat(bitmap.Bitmap{^uint64(0)}, column.MaxRows/64)

func (s *subtotals) groupOf(p *part, row int) int {
	if len(p.table.groups) == 1 {
		return 0
	}
	return int(s.grouper.groupOf[row])
}

func (m *members) fill(span operators.Span, groups int, groupOf *[column.MaxRows]int32) {
	for t := range m {
		from, to := max(span.From, t*tileRows), min(span.To, (t+1)*tileRows)
		m[t] = m[t][:0]
		if from >= to {
			continue
		}
		m[t] = append(m[t], make([]bitmap.Tile, groups)...)
		for ; from < to; from = (from | 63) + 1 {
			addMembers(m[t], groupOf[from:min(to, (from|63)+1)], uint(from))
		}
	}
}

// addMembers takes the groups of rows that lie in one word. Inlined, its variables would not all stay in registers.
//
//go:noinline
func addMembers(tiles []bitmap.Tile, groups []int32, first uint) {
	word, bit := first/64%bitmap.TileWords, uint64(1)<<(first%64)
	for _, group := range groups {
		tiles[group][word] |= bit
		bit <<= 1
	}
}

// count sets one counter of each group, in every span's table. The bitmap has room for column.MaxRows.
func (s *subtotals) count(index int, rows bitmap.Bitmap) {
	words := rows[:(s.parts[len(s.parts)-1].To+63)/64]
	if words.Equal(s.last) {
		for _, p := range s.parts {
			p.table.copyCounter(index, s.lastIndex)
		}
		return
	}
	total := 0
	for i := range s.parts {
		p := &s.parts[i]
		n, size := rows.Count(p.From, p.To), p.To-p.From
		total += n
		switch {
		case n == 0:
		case n == size:
			p.table.copyCounter(index, recordsCounter)
		case len(p.table.groups) == 1:
			p.table.counts[index] = int32(n)
		case p.members != nil && min(n, size-n) > visitsPerTile*(len(p.members[0])+len(p.members[1])):
			s.countTiles(p, index, rows)
		default:
			s.visit(p, index, rows, 2*n > size)
		}
	}
	if total > 0 {
		s.last, s.lastIndex = append(s.last[:0], words...), index
	}
}

func (t *table) copyCounter(to, from int) {
	for at := 0; at < len(t.counts); at += t.layout.width {
		t.counts[at+to] = t.counts[at+from]
	}
}

func (s *subtotals) countTiles(p *part, index int, rows bitmap.Bitmap) {
	kernel, counts := bitmap.CountKernels()[0], s.counts[:len(p.table.groups)]
	clear(counts)
	for t, tiles := range p.members {
		kernel.Count((*bitmap.Tile)(rows[t*bitmap.TileWords:]), tiles, counts)
	}
	for group, n := range counts {
		p.table.row(group)[index] = int32(n)
	}
}

// visit goes only to the rows that differ from the majority, which for a rule that mostly holds are few.
func (s *subtotals) visit(p *part, index int, rows bitmap.Bitmap, most bool) {
	counts, width, flip, step := p.table.counts, p.table.layout.width, uint64(0), int32(1)
	if most {
		flip, step = ^uint64(0), -1
		p.table.copyCounter(index, recordsCounter)
	}
	for w := p.From >> 6; w<<6 < p.To; w++ {
		for word := (rows[w] ^ flip) & bitmap.Range(w, p.From, p.To); word != 0; word &= word - 1 {
			counts[int(s.grouper.groupOf[w<<6+bits.TrailingZeros64(word)])*width+index] += step
		}
	}
}

// lastRows returns the last few of each group's rows in a bitmap that was counted at the index. A group's latest comes
// first. They are valid until the next call.
func (s *subtotals) lastRows(p *part, index int, rows bitmap.Bitmap) []int32 {
	s.found, s.wanted = s.found[:0], s.wanted[:0]
	total := 0
	for group := range p.table.groups {
		wanted := int(min(p.table.row(group)[index], verdict.MaxSamples))
		s.wanted, total = append(s.wanted, uint8(wanted)), total+wanted
		for w := (p.To - 1) >> 6; p.members != nil && wanted > 0; w-- {
			for word := rows[w] & p.members[w/bitmap.TileWords][group][w%bitmap.TileWords]; word != 0 && wanted > 0; wanted-- {
				bit := bits.Len64(word) - 1
				s.found, word = append(s.found, int32(w<<6+bit)), word&^(1<<bit)
			}
		}
	}
	for w := (p.To - 1) >> 6; len(s.found) < total; w-- {
		for word := rows.Within(w, p.From, p.To); word != 0; {
			bit := bits.Len64(word) - 1
			word &^= 1 << bit
			if wanted := &s.wanted[s.groupOf(p, w<<6+bit)]; *wanted > 0 {
				s.found, *wanted = append(s.found, int32(w<<6+bit)), *wanted-1
			}
		}
	}
	return s.found
}

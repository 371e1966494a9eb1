package validity

import (
	"slices"
	"sync/atomic"

	"pacstream/engine/wire"
	"pacstream/operators/verdict"
)

// A table has a row of counters for each group. The row starts with these.
const (
	recordsCounter = iota
	contradictionsCounter
	sharedCounters
)

// Each rule then has these, the same again without knowledge if it uses any, one for the records that only reasoning
// settles unless those give that, one for each field that it compares, and one for the mistyped records.
const (
	provedCounter = iota
	refutedCounter
	outOfScopeCounter
	mayFailCounter
	mayPassCounter
	outcomeCounters
)

func (r *rule) masksFrom() int {
	if r.outdoes {
		return r.reasonedAt() + 1
	}
	return r.reasonedAt()
}

func (r *rule) reasonedAt() int {
	if r.UsesKnowledge {
		return 2 * outcomeCounters
	}
	return outcomeCounters
}

func (r *rule) mistypedAt() int { return r.masksFrom() + len(r.masks) }

func (r *rule) assumedFrom() int { return r.mistypedAt() + 1 }

func (r *rule) width() int {
	if r.Independent {
		return r.assumedFrom() + assumedCounters
	}
	return r.assumedFrom()
}

func readCounts(records int32, counters []int32) (c verdict.Counts) {
	c.Proved, c.Refuted, c.OutOfScope = int64(counters[provedCounter]), int64(counters[refutedCounter]), int64(counters[outOfScopeCounter])
	c.Unknown = int64(records) - c.Proved - c.Refuted - c.OutOfScope
	c.MayFail, c.MayPass = int64(counters[mayFailCounter]), int64(counters[mayPassCounter])
	return c
}

// layout says which rules a table's rows count, and where. It is shared, and no result sees it change once built.
type layout struct {
	by         uint64
	sections   []section
	width      int
	mostGroups int // the largest `max_groups` of the rules, or 0 if that is not known

	lateGroups atomic.Int64 // about how many its merged tables have lately had
}

type section struct {
	rule        uint64
	from, width int
}

func newLayout(by uint64) *layout { return &layout{by: by, width: sharedCounters} }

func (l *layout) add(rule uint64, width int) {
	l.sections = append(l.sections, section{rule, l.width, width})
	l.width += width
}

func (l *layout) equal(other *layout) bool {
	return l == other || slices.Equal(l.sections, other.sections)
}

// index maps the hash of each rule to its section.
func (l *layout) index() map[uint64]int {
	index := make(map[uint64]int, len(l.sections))
	for i, s := range l.sections {
		index[s.rule] = i
	}
	return index
}

// common returns the layout of the rules that both have.
func (l *layout) common(other *layout) *layout {
	both, index := newLayout(l.by), other.index()
	both.mostGroups = max(l.mostGroups, other.mostGroups)
	for _, s := range l.sections {
		if i, ok := index[s.rule]; ok && other.sections[i].width == s.width {
			both.add(s.rule, s.width)
		}
	}
	return both
}

// maxSectionWidth is far above the fields of any rule, and keeps a corrupt width from overflowing the sum.
const maxSectionWidth = 1 << 24

func codeLayout(c *wire.Codec, shared **layout) {
	var l layout
	if !c.Reading() {
		l.by, l.sections, l.mostGroups = (*shared).by, (*shared).sections, (*shared).mostGroups
	}
	c.Uint64(&l.by)
	wire.Slice(c, &l.sections, func(c *wire.Codec, s *section) {
		c.Uint64(&s.rule)
		wire.Int(c, &s.width)
		c.Require(s.width >= outcomeCounters && s.width < maxSectionWidth)
	})
	if c.Since(wire.Guarded) {
		wire.Int(c, &l.mostGroups)
	}
	if c.Reading() {
		*shared = newLayout(l.by)
		(*shared).mostGroups = l.mostGroups
		for _, s := range l.sections {
			(*shared).add(s.rule, s.width)
		}
	}
}

package cause

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"pacstream/engine/lists"
	"pacstream/operators"
)

// draw is the position of a sampled record.
type draw struct {
	rank   uint64
	moment int64 // its time, or else its number from 1
	offset int64
	source int32 // an index in the inquiry's
	wanted int32 // an index in records.rows, once the records are chosen
}

// stratum is a fair sample of the records that have some outcome: those of lowest rank, in whatever order they come.
type stratum struct {
	records int64
	room    int
	bar     uint64 // the highest rank that may still get in
	// ofKeys says that records with the same key have the same rank, and that only one of them counts.
	ofKeys bool
	draws  []draw // until it is settled, others linger among them
}

func newStratum(room int) stratum { return stratum{room: room, bar: math.MaxUint64} }

func (s *stratum) add(d draw) {
	most := s.room + s.room/4 + 1
	if len(s.draws) == cap(s.draws) {
		s.draws = append(make([]draw, 0, max(min(8*len(s.draws), most), len(s.draws)+8)), s.draws...)
	}
	s.draws = append(s.draws, d)
	if len(s.draws) >= most {
		s.lowerBar()
	}
}

// lowerBar drops most of the draws for which there is no room. Ranks are spread evenly, so that needs no sorting.
func (s *stratum) lowerBar() {
	if s.ofKeys {
		s.settle()
		if len(s.draws) < s.room {
			return
		}
	}
	var buckets [256]int
	shift := max(bits.Len64(s.bar)-8, 0)
	for i := range s.draws {
		buckets[uint8(s.draws[i].rank>>shift)]++
	}
	last := uint64(0)
	for kept := buckets[0]; kept < s.room; kept += buckets[last] {
		last++
	}
	s.bar = min(s.bar, last<<shift|(1<<shift-1))
	s.draws = slices.DeleteFunc(s.draws, func(d draw) bool { return d.rank > s.bar })
}

// settle keeps the draws for which there is room, lowest first.
func (s *stratum) settle() {
	slices.SortFunc(s.draws, func(a, b draw) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Compare(operators.Position{Offset: a.offset ^ a.moment<<20}.Rank(), operators.Position{Offset: b.offset ^ b.moment<<20}.Rank())
	})
	if s.ofKeys {
		s.draws = slices.CompactFunc(s.draws, func(a, b draw) bool { return a.rank == b.rank })
	}
	s.draws = lists.First(s.draws, s.room)
}

// contrast is the records that fail in some way, and those that they are compared with.
type contrast struct {
	failed, others stratum
	keys           *contrast // nil unless the rule is across records
}

func (c *contrast) stratum(failed bool) *stratum {
	if failed {
		return &c.failed
	}
	return &c.others
}

func (c *contrast) strata() []*stratum {
	if c.keys == nil {
		return []*stratum{&c.failed, &c.others}
	}
	return append(c.keys.strata(), &c.failed, &c.others)
}

// newContrast has more room for the other records, as it takes many to show which conditions a small segment needs.
func newContrast(room int, keyed bool) *contrast {
	if keyed {
		c := newContrast(room/2, false)
		c.keys = newContrast(room/2, false)
		c.keys.failed.ofKeys, c.keys.others.ofKeys = true, true
		return c
	}
	return &contrast{failed: newStratum(room / 4), others: newStratum(room - room/4)}
}

// dropUnlessBoth spares reading a sample that has nothing to be compared with.
func (c *contrast) dropUnlessBoth() {
	for _, s := range c.strata() {
		if c.failed.records == 0 || c.others.records == 0 {
			s.draws = nil
		}
	}
}

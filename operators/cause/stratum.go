package cause

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// draw is the position of a sampled record.
type draw struct {
	rank   uint64
	moment int64 // its time, or else its number from 1
	offset int64
	source int32 // an index in the inquiry's
}

// stratum is a fair sample of the records that have some outcome: those of lowest rank, in whatever order they come.
type stratum struct {
	records int64
	room    int
	bar     uint64 // the highest rank that may still get in
	draws   []draw // until it is settled, others linger among them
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
	slices.SortFunc(s.draws, func(a, b draw) int { return cmp.Compare(a.rank, b.rank) })
	s.draws = s.draws[:min(len(s.draws), s.room)]
}

// contrast is the records that fail in some way, and those that they are compared with.
type contrast struct{ failed, others stratum }

// newContrast has more room for the other records, as it takes many to show which conditions a small segment needs.
func newContrast(room int) *contrast {
	return &contrast{newStratum(room / 4), newStratum(room - room/4)}
}

// dropUnlessBoth spares reading a sample that has nothing to be compared with.
func (c *contrast) dropUnlessBoth() {
	if c.failed.records == 0 || c.others.records == 0 {
		c.failed.draws, c.others.draws = nil, nil
	}
}

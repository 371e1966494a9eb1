package mining

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"

	"pacstream/engine/logic"
)

// Found is a clause with its counts.
type Found struct {
	Counts
	// Expected is the violations there would be if one literal were independent of the others, for the literal that
	// predicts fewest. So a literal that adds nothing to the others makes no surprise.
	Expected float64
	// Surprise is the logarithm of how much likelier the violations are at their own rate than at that one. It is zero
	// for a clause that holds only because a literal is rare, or for no better reason than chance.
	Surprise float64

	lits  [MaxWidth]int16 // in ascending order of atoms
	width uint8
}

// Clause returns the literals, in the order of their atoms.
func (f *Found) Clause() logic.Clause {
	clause := make(logic.Clause, f.width)
	for i := range clause {
		clause[i] = logic.Lit(f.lits[i])
	}
	return clause
}

// dull reports whether the clause says nothing that its literals' frequencies do not.
func (f *Found) dull() bool { return f.Surprise == 0 && f.width > 1 }

// bySurprise puts first the clauses that surprise most, and after all of those the narrowest.
func bySurprise(a, b Found) int {
	if a.Surprise != b.Surprise {
		return cmp.Compare(b.Surprise, a.Surprise)
	}
	if a.width != b.width {
		return int(a.width) - int(b.width)
	}
	if x, y := a.Expected-float64(a.Violations), b.Expected-float64(b.Violations); x != y {
		return cmp.Compare(y, x)
	}
	return slices.Compare(a.lits[:], b.lits[:])
}

// Standing is what counts show of a clause.
type Standing uint8

// The standings.
const (
	Dead     Standing = iota
	Doubtful          // it is listed, and so may be the clauses that extend it
	Valid
)

// Search says which clauses to list.
type Search struct {
	Epsilon float64
	// Judge is asked only of clauses that fail on no more than Epsilon of their records. If it finds some counts
	// dead, it must find so any with more violations or fewer records.
	Judge func(Counts) Standing
	// Shortlist, unless zero, keeps only so many of the most surprising, and none that is dull.
	Shortlist int
}

type search struct {
	Search
	*cube
	significant float64
	tolerated   int64 // no clause with more violations is alive
	// covered has, by stem and last atom, a bit for each pattern that is valid, or has a valid part.
	covered map[uint64][]uint64
	parts   [MaxWidth][]uint64 // of covered: for the stem without each of its atoms
	alive   []uint64           // by place among the last atoms: the patterns that are worth a closer look
	found   []Found
	worst   *Found // of those kept, once there are too many
}

// Minimal lists the clauses that are not dead and have no valid part, most surprising first. It leaves out constant atoms.
func (t *Table) Minimal(settings Search) []Found {
	s := &search{Search: settings, cube: t.newCube(), significant: math.Log(t.space.Candidates()), covered: map[uint64][]uint64{}}
	s.found = make([]Found, 0, min(int(t.space.Candidates()), 1<<15))
	s.tolerated = int64(sort.Search(int(s.Epsilon*float64(t.Records)), func(k int) bool { return s.Judge(Counts{t.Records, int64(k) + 1}) == Dead }))
	var varying []int
	for atom := range t.space.Atoms {
		if t.varies(atom) {
			varying = append(varying, atom)
		}
	}
	for size := 1; size <= min(t.space.Width, len(varying)); size++ {
		if size == t.space.Width && t.survivors != nil {
			s.eachSurvivor(s.visit)
		} else {
			s.each(size, varying, s.visit)
		}
	}
	s.trim()
	return s.found
}

func (s *search) trim() {
	slices.SortFunc(s.found, bySurprise)
	if s.Shortlist > 0 && len(s.found) > s.Shortlist {
		s.found, s.worst = s.found[:s.Shortlist], new(s.found[s.Shortlist-1])
	}
}

// visit judges the clauses over the stem and each of the last atoms.
func (s *search) visit() {
	size := len(s.stem)
	var ofStem uint64
	for i := range s.stem {
		s.parts[i] = s.covered[s.without(i)]
	}
	if size > 0 && s.stem[size-1] < len(s.parts[size-1]) {
		ofStem = s.parts[size-1][s.stem[size-1]]
	}
	var kept []uint64
	if size+1 < s.space.Width {
		kept = make([]uint64, s.last[len(s.last)-1]+1)
		s.covered[s.without(-1)] = kept
	}
	s.sift(ofStem)
	for i, alive := range s.alive {
		if alive == 0 && kept == nil {
			continue
		}
		covered := ofStem | ofStem<<(1<<size) | s.inherited(s.last[i])
		for alive &^= covered; alive != 0; alive &= alive - 1 {
			if pattern := bits.TrailingZeros64(alive); s.judge(pattern, i) == Valid {
				covered |= 1 << pattern
			}
		}
		if kept != nil {
			kept[s.last[i]] = covered
		}
	}
}

// sift fills alive, passing over the given patterns of the stem.
func (s *search) sift(covered uint64) {
	s.alive = append(s.alive[:0], make([]uint64, len(s.last))...)
	most := min(s.tolerated, int64(s.Epsilon*float64(slices.Max(s.row(0)[len(s.last):]))))
	for pattern := range 1 << len(s.stem) {
		if covered>>pattern&1 != 0 {
			continue
		}
		row, affirmed, negated := s.row(s.violating(pattern)), uint64(1)<<pattern, uint64(1)<<(pattern+1<<len(s.stem))
		alive, whereTrue := s.alive[:len(s.knownAt)], row[:len(s.knownAt)]
		for i, column := range s.knownAt {
			// The sign of a difference, spread over a word, is set for too many violations.
			alive[i] |= affirmed&^uint64((most-int64(row[column]-whereTrue[i]))>>63) | negated&^uint64((most-int64(whereTrue[i]))>>63)
		}
	}
}

// without packs the stem's atoms, but for the one in the given place.
func (s *search) without(place int) (set uint64) {
	const atomBits = 11
	for i, atom := range s.stem {
		if i != place {
			set = set<<atomBits | uint64(atom+1)
		}
	}
	return set
}

// inherited returns the patterns that have a valid part with the last atom in it.
func (s *search) inherited(last int) (covered uint64) {
	// affirming[i] has the patterns in which bit i is clear.
	affirming := &[...]uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f, 0x00ff00ff00ff00ff, 0x0000ffff0000ffff}
	for i, parts := range s.parts[:len(s.stem)] {
		if last >= len(parts) {
			continue
		}
		// The atoms from i on move up by one place, and the atom that fills the gap may have either sign.
		part := parts[last]
		for j := len(s.stem) - 1; j >= i; j-- {
			part = (part | part<<(1<<j)) & affirming[j]
		}
		covered |= part | part<<(1<<i)
	}
	return covered
}

func (s *search) judge(pattern, i int) Standing {
	counts := s.counts(pattern, i)
	if counts.Observed == 0 || counts.Violations > int64(s.Epsilon*float64(counts.Observed)) {
		return Dead
	}
	standing := s.Judge(counts)
	if standing != Dead {
		s.list(pattern, i, counts)
	}
	return standing
}

func (s *search) list(pattern, last int, counts Counts) {
	size := len(s.stem)
	f := Found{Counts: counts, Expected: math.Inf(1), width: uint8(size + 1)}
	observed, violations := float64(counts.Observed), float64(counts.Violations)
	cell, digit := s.violating(pattern), falsifying(pattern, size)
	rare, oneField := false, true
	literal := func(i, atom int, alone, others int64) {
		f.lits[size-i] = int16((atom + 1) * (1 - 2*(pattern>>i&1)))
		f.Expected, rare = min(f.Expected, float64(alone)*float64(others)/observed), rare || float64(alone) <= s.Epsilon*observed
		a := &s.space.Atoms[atom]
		oneField = oneField && len(a.Compares) == 1 && a.Group == s.space.Atoms[s.last[last]].Group
	}
	for i, atom := range s.stem {
		own := falsifying(pattern, i) * cells[i]
		literal(i, atom, s.solved(own, last, isKnown), s.solved(cell-own, last, digit))
	}
	literal(size, s.last[last], s.solved(0, last, digit), s.solved(cell, last, isKnown))
	if !rare && !oneField && 2*violations <= f.Expected && f.Expected >= s.significant {
		if surprise := f.Expected - violations - float64(violations*math.Log(f.Expected/max(violations, 1))); surprise >= s.significant {
			f.Surprise = surprise
		}
	}
	if s.Shortlist > 0 && f.dull() || s.worst != nil && bySurprise(f, *s.worst) > 0 {
		return
	}
	s.found = append(s.found, f)
	if len(s.found) == 2*s.Shortlist {
		s.trim()
	}
}

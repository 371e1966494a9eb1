package mining

import (
	"cmp"
	"math"
	"slices"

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
	// Judge is asked only of clauses that fail on no more than Epsilon of their records.
	Judge func(Counts) Standing
	// Shortlist, unless zero, keeps only so many of the most surprising, and none that is dull.
	Shortlist int
}

type search struct {
	Search
	*cube
	significant float64
	covered     map[uint64]uint64 // by set of atoms: a bit for each pattern that is valid, or has a valid part
	found       []Found
	worst       *Found // of those kept, once there are too many
}

// Minimal lists the clauses that are not dead and have no valid part, most surprising first. It leaves out constant atoms.
func (t *Table) Minimal(settings Search) []Found {
	s := &search{Search: settings, cube: t.newCube(), significant: math.Log(t.space.Candidates()), covered: map[uint64]uint64{}}
	var varying []int
	for atom := range t.space.Atoms {
		if t.varies(atom) {
			varying = append(varying, atom)
		}
	}
	for size := 1; size <= t.space.Width; size++ {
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
	if slices.SortFunc(s.found, bySurprise); s.Shortlist > 0 && len(s.found) > s.Shortlist {
		s.found, s.worst = s.found[:s.Shortlist], new(s.found[s.Shortlist-1])
	}
}

func (s *search) visit() {
	observed := s.solved[0]
	allowed := int64(s.Epsilon * float64(observed))
	var alive uint64
	for pattern := range 1 << len(s.atoms) {
		if observed > 0 && s.solved[s.violating(pattern)] <= allowed {
			alive |= 1 << pattern
		}
	}
	widest := len(s.atoms) == s.space.Width
	if alive == 0 && widest {
		return
	}
	covered := s.inherited()
	for pattern := range 1 << len(s.atoms) {
		if (alive&^covered)>>pattern&1 == 0 {
			continue
		}
		counts := Counts{observed, s.solved[s.violating(pattern)]}
		standing := s.Judge(counts)
		if standing == Valid {
			covered |= 1 << pattern
		}
		if standing != Dead {
			s.list(pattern, counts)
		}
	}
	if covered != 0 && !widest {
		s.covered[s.without(-1)] = covered
	}
}

// without packs the cube's atoms, but for the one in the given place.
func (s *search) without(place int) (set uint64) {
	const atomBits = 11
	for i, atom := range s.atoms {
		if i != place {
			set = set<<atomBits | uint64(atom+1)
		}
	}
	return set
}

// inherited returns the patterns that have a valid part.
func (s *search) inherited() (covered uint64) {
	for i := range s.atoms {
		part := s.covered[s.without(i)]
		for pattern := 0; pattern < 1<<len(s.atoms) && part != 0; pattern++ {
			low := 1<<i - 1
			covered |= part >> (pattern&low | pattern>>1&^low) & 1 << pattern
		}
	}
	return covered
}

func (s *search) list(pattern int, counts Counts) {
	f := Found{Counts: counts, Expected: math.Inf(1), width: uint8(len(s.atoms))}
	observed, violations, cell := float64(counts.Observed), float64(counts.Violations), s.violating(pattern)
	rare, oneField := false, true
	for i, atom := range s.atoms {
		f.lits[len(s.atoms)-1-i] = int16((atom + 1) * (1 - 2*(pattern>>i&1)))
		alone, others := float64(s.solved[falsifying(pattern, i)]), float64(s.solved[cell-falsifying(pattern, i)])
		f.Expected, rare = min(f.Expected, alone*others/observed), rare || alone <= s.Epsilon*observed
		a, first := &s.space.Atoms[atom], &s.space.Atoms[s.atoms[0]]
		oneField = oneField && len(a.Compares) == 1 && a.Group == first.Group
	}
	if !rare && !oneField && 2*violations <= f.Expected && f.Expected >= s.significant {
		if surprise := f.Expected - violations - float64(violations*math.Log(f.Expected/max(violations, 1))); surprise >= s.significant {
			f.Surprise = surprise
		}
	}
	if s.Shortlist > 0 && f.dull() || s.worst != nil && bySurprise(f, *s.worst) > 0 {
		return
	}
	if s.found = append(s.found, f); len(s.found) == 2*s.Shortlist {
		s.trim()
	}
}

package search

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/prooftest"
)

// These twins follow the definitions with no index, subsumption or shortcut, to show that the searches miss nothing.

// A litSet has bits 2v and 2v+1 for the literals of variable v+1.
type litSet uint32

func (s litSet) size() int       { return bits.OnesCount32(uint32(s)) }
func (s litSet) negated() litSet { return s&0x55555555<<1 | s>>1&0x55555555 }
func (s litSet) clashes() bool   { return s&s.negated() != 0 }

// randomClauses has clauses of 2 or 3 distinct variables.
func randomClauses(random *rand.Rand, vars, count int) (f proof.Formula, sets []litSet) {
	for range count {
		var c proof.Clause
		var set litSet
		for _, v := range random.Perm(vars)[:2+min(random.IntN(5), 1)] {
			sign := random.IntN(2)
			c, set = append(c, logic.Lit((v+1)*(1-2*sign))), set|1<<(2*v+sign)
		}
		f, sets = append(f, c), append(sets, set)
	}
	return f, sets
}

// closure says whether the goal can be derived. The rules are given each ordered pair of lines.
func closure[L comparable](lines []L, goal func(L) bool, rules func(a, b L, derive func(L))) bool {
	seen, found := map[L]bool{}, slices.ContainsFunc(lines, goal)
	derive := func(l L) {
		if !seen[l] {
			seen[l], lines, found = true, append(lines, l), found || goal(l)
		}
	}
	for i := 0; i < len(lines) && !found; i++ {
		for _, other := range lines[:i+1] {
			rules(lines[i], other, derive)
			rules(other, lines[i], derive)
		}
	}
	return found
}

func agree(t *testing.T, system proof.System, formulas int, next func(*rand.Rand) (f proof.Formula, refutable bool)) {
	t.Helper()
	random, refuted := rand.New(rand.NewPCG(6, 6)), 0
	for range formulas {
		f, want := next(random)
		p := newVerified(t, f, system)
		p.walker = nil
		if p.refutes(nil) != want {
			t.Fatalf("%v: refuted should be %v for %v", system, want, f)
		}
		if want {
			refuted++
		}
	}
	if refuted == 0 || refuted == formulas {
		t.Errorf("%v: %d of %d refuted", system, refuted, formulas)
	}
}

func naiveTreelike(clauses []litSet, vars int, assigned litSet, space int64) bool {
	if slices.ContainsFunc(clauses, func(c litSet) bool { return c&^assigned.negated() == 0 }) {
		return true
	}
	for l := litSet(1); l < 1<<(2*vars) && space > 1; l <<= 1 {
		if (assigned|assigned.negated())&l == 0 && naiveTreelike(clauses, vars, assigned|l, space-1) {
			return naiveTreelike(clauses, vars, assigned|l.negated(), space)
		}
	}
	return false
}

func TestTreelikeAgreesWithItsDefinition(t *testing.T) {
	for s := int64(3); s <= 4; s++ {
		agree(t, space(s), 200, func(random *rand.Rand) (proof.Formula, bool) {
			f, sets := randomClauses(random, 9, 34)
			return f, naiveTreelike(sets, 9, 0, s)
		})
	}
}

func TestResolutionAgreesWithItsDefinition(t *testing.T) {
	for w := 1; w <= 3; w++ {
		agree(t, width(int64(w)), 200, func(random *rand.Rand) (proof.Formula, bool) {
			f, sets := randomClauses(random, 6, 24)
			return f, closure(sets, func(c litSet) bool { return c == 0 }, func(a, b litSet, derive func(litSet)) {
				if on := a & b.negated(); on.size() == 1 && (a&^on|b&^on.negated()).size() <= w {
					derive(a&^on | b&^on.negated())
				}
			})
		})
	}
}

// A naiveDNF has up to three terms, greatest first.
type naiveDNF [3]litSet

func (d naiveDNF) terms() []litSet { return d[:slices.Index(append(d[:], 0), 0)] }

func (d naiveDNF) without(lost ...litSet) []litSet {
	return slices.DeleteFunc(d.terms(), func(t litSet) bool { return slices.Contains(lost, t) })
}

func singletons(s litSet) (terms []litSet) {
	for ; s != 0; s &= s - 1 {
		terms = append(terms, s&-s)
	}
	return terms
}

func dnfOf(terms []litSet) (d naiveDNF, size int) {
	slices.Sort(terms)
	terms = slices.Compact(terms)
	slices.Reverse(terms)
	copy(d[:], terms)
	return d, len(terms)
}

// subsumed says whether one of the lines has no term but those of d.
func (d naiveDNF) subsumed(lines map[naiveDNF]bool) bool {
	return lines[d] || slices.ContainsFunc(d.terms(), func(t litSet) bool {
		shorter, _ := dnfOf(d.without(t))
		return shorter.subsumed(lines)
	})
}

func kdnfRules(a, b naiveDNF, k int, conclude func(terms ...[]litSet)) {
	for _, s := range a.terms() {
		if lost := singletons(s.negated()); len(b.without(lost...))+len(lost) == len(b.terms()) {
			conclude(a.without(s), b.without(lost...))
		}
		for _, u := range b.terms() {
			if (s|u).size() <= k && !(s | u).clashes() {
				conclude(a.without(s), b.without(u), []litSet{s | u})
			}
		}
		for _, l := range singletons(s) {
			if l != s {
				conclude(a.without(s), []litSet{s &^ l})
			}
		}
	}
}

// Small formulas are refuted without conjunctions, so this compares all that is derived instead.
func TestKDNFDerivesAllThatItsRulesAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, c := range slices.Repeat([]struct{ vars, k, w int }{{5, 2, 2}, {4, 3, 2}, {4, 2, 3}, {3, 3, 3}}, 3) {
		f, _ := randomClauses(random, c.vars, c.vars)
		p := newVerified(t, f, kdnf(int64(c.k), int64(c.w)))
		p.walker = nil
		p.refutes(nil)
		r, derived := p.searcher.(*resolution), map[naiveDNF]bool{}
		var lines []naiveDNF
		for i, line := range r.lines {
			var terms []litSet
			for _, term := range r.termsOf(int32(i)) {
				var set litSet
				for _, l := range r.litsOf(term) {
					set |= 1 << l
				}
				terms = append(terms, set)
			}
			d, _ := dnfOf(terms)
			derived[d] = true
			if line.rule <= byAxiom || !r.kept.hasSubset(0, r.termsOf(int32(i)), len(terms)-1, r.meter) {
				lines = append(lines, d)
			}
		}
		closure(lines, func(naiveDNF) bool { return false }, func(a, b naiveDNF, _ func(naiveDNF)) {
			kdnfRules(a, b, c.k, func(terms ...[]litSet) {
				if d, size := dnfOf(slices.Concat(terms...)); size <= c.w && !d.subsumed(derived) {
					t.Fatalf("%+v on %v: %b and %b give %b", c, f, a, b, d)
				}
			})
		})
	}
}

// A naivePlane is the coefficients of three variables, then the bound.
type naivePlane [4]int64

func (p naivePlane) within(w, norm int64) bool {
	for i, c := range p {
		norm -= magnitude(c)
		if c != 0 && i < 3 {
			w--
		}
	}
	return w >= 0 && norm >= 0
}

func naiveCuttingPlanes(lines []naivePlane, w, norm int64) bool {
	var shapes []naivePlane
	side := 2*norm + 1
	for i := range side * side * side {
		if p := (naivePlane{i%side - norm, i/side%side - norm, i/side/side - norm}); p.within(w, norm) {
			shapes = append(shapes, p)
		}
	}
	isFalse := func(p naivePlane) bool { return p == naivePlane{3: p[3]} && p[3] > 0 }
	return closure(lines, isFalse, func(a, b naivePlane, derive func(naivePlane)) {
		conclude := func(p naivePlane) {
			for p[3] > 0 && !p.within(w, norm) {
				p[3]--
			}
			if p.within(w, norm) {
				derive(p)
			}
		}
		conclude(naivePlane{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]})
		if a != b {
			return
		}
		for _, p := range shapes {
			p[3] = a[3] + min(p[0]-a[0], 0) + min(p[1]-a[1], 0) + min(p[2]-a[2], 0)
			conclude(p)
		}
		for d := int64(2); d <= 3*norm; d++ {
			if a[0]%d == 0 && a[1]%d == 0 && a[2]%d == 0 {
				conclude(naivePlane{a[0] / d, a[1] / d, a[2] / d, (a[3]+100*d+d-1)/d - 100})
			}
		}
	})
}

func TestCuttingPlanesAgreesWithItsDefinition(t *testing.T) {
	for _, s := range []proof.System{planes(1, 3), planes(2, 3), planes(2, 5), planes(3, 4)} {
		agree(t, s, 150, func(random *rand.Rand) (f proof.Formula, _ bool) {
			var lines []naivePlane
			for range 4 {
				p := naivePlane{random.Int64N(5) - 2, random.Int64N(5) - 2, random.Int64N(5) - 2}
				p[3] = max(p[0], 0) + max(p[1], 0) + max(p[2], 0) - random.Int64N(4)
				terms := slices.Concat(prooftest.Sum(p[0], 1), prooftest.Sum(p[1], 2), prooftest.Sum(p[2], 3))
				f, lines = append(f, proof.Inequality{Terms: terms, Bound: p[3]}), append(lines, p)
			}
			return f, naiveCuttingPlanes(lines, s.Width, s.Norm)
		})
	}
}

// A naivePolynomial is over GF(2) and six variables: bit m says that it has the monomial whose variables are m's bits.
type naivePolynomial uint64

func (p naivePolynomial) times(variable int) (product naivePolynomial) {
	for m := range 64 {
		product ^= p >> m & 1 << (m | 1<<variable)
	}
	return product
}

func (p naivePolynomial) leading() (lead int) {
	for m := range 64 {
		if p>>m&1 == 1 && bits.OnesCount(uint(m)) >= bits.OnesCount(uint(lead)) {
			lead = m
		}
	}
	return lead
}

func TestPolynomialCalculusAgreesWithItsDefinition(t *testing.T) {
	for d := 2; d <= 4; d++ {
		agree(t, parity(int64(d)), 300, func(random *rand.Rand) (f proof.Formula, _ bool) {
			var queue []naivePolynomial
			for range 6 {
				e := proof.Equation{Value: random.Int64N(2)}
				p := naivePolynomial(e.Value)
				for range 4 {
					a, b := random.IntN(6), random.IntN(6)
					e.Terms = append(e.Terms, logic.Term{Coefficient: 1, Lits: []logic.Lit{logic.Lit(a + 1), logic.Lit(b + 1)}})
					p ^= 1 << (1<<a | 1<<b)
				}
				f, queue = append(f, e), append(queue, p)
			}
			var basis [64]naivePolynomial
			for i := 0; i < len(queue); i++ {
				p := queue[i]
				for p != 0 && basis[p.leading()] != 0 {
					p ^= basis[p.leading()]
				}
				if p == 0 {
					continue
				}
				basis[p.leading()] = p
				for v := 0; v < 6 && bits.OnesCount(uint(p.leading())) < d; v++ {
					queue = append(queue, p.times(v))
				}
			}
			return f, basis[0] != 0
		})
	}
}

package reals

import (
	"math"
	"slices"

	"pacstream/engine/lists"
)

// span holds every number from low to high. Each operation rounds outward, so no value is ever lost.
type span struct{ low, high float64 }

var everything = span{math.Inf(-1), math.Inf(1)}

// widened allows for one rounding of each end.
func (s span) widened() span {
	const share, least = 0x1p-51, 0x1p-1000
	if s.low > math.MaxFloat64 {
		s.low = math.MaxFloat64
	}
	if s.high < -math.MaxFloat64 {
		s.high = -math.MaxFloat64
	}
	return span{s.low - (math.Abs(s.low)*share + least), s.high + (math.Abs(s.high)*share + least)}
}

func (s span) plus(t span) span { return span{s.low + t.low, s.high + t.high}.widened() }

func (s span) minus(t span) span { return s.plus(span{-t.high, -t.low}) }

// scaled multiplies by a rounded factor that is neither zero nor infinite.
func (s span) scaled(factor float64) span {
	if factor < 0 {
		s.low, s.high = s.high, s.low
	}
	return span{s.low * factor, s.high * factor}.widened().widened()
}

func (s span) times(t span) span {
	a, b, c, d := s.low*t.low, s.low*t.high, s.high*t.low, s.high*t.high
	if product := (span{min(a, b, c, d), max(a, b, c, d)}); product.low <= product.high { // false after zero times infinity
		return product.widened()
	}
	return everything
}

// Box holds bounds on each variable for one record. Propagating them takes time in proportion to the formulas, and
// finds fewer of them impossible than elimination would.
type Box struct {
	spans  []span
	masked []bool
	before []span // by term of the comparison at hand: the sum of the earlier ones

	narrowed []narrowing
	source   int
}

// narrowing notes that a formula tightened a variable's bounds.
type narrowing struct{ formula, variable int }

// NewBox returns a box for so many variables. Each must be given by Show or Mask before a formula uses it.
func NewBox(variables int) *Box {
	return &Box{spans: make([]span, variables), masked: make([]bool, variables)}
}

// Show gives a variable the value that a float is nearest to.
func (b *Box) Show(v int, nearest float64) {
	b.spans[v], b.masked[v] = span{nearest, nearest}.widened(), false
}

// Mask lets a variable have any value.
func (b *Box) Mask(v int) { b.spans[v], b.masked[v] = everything, true }

// Narrow tightens the bounds by formulas that must all hold. If they cannot, it returns the indexes of some that conflict.
func (b *Box) Narrow(checks []*Check) (conflict []int) {
	const mostRounds = 4
	b.narrowed = b.narrowed[:0]
	for round, known := 0, -1; round < mostRounds && known < len(b.narrowed); round++ {
		known = len(b.narrowed)
		for i, c := range checks {
			b.source = i
			if !b.narrow(c) {
				return b.blame(checks, i)
			}
		}
	}
	return nil
}

// blame goes back from a formula that cannot hold to those that narrowed its variables.
func (b *Box) blame(checks []*Check, failed int) []int {
	blamed, used := []int{failed}, map[int]bool{}
	checks[failed].note(used)
	for _, n := range slices.Backward(b.narrowed) {
		if used[n.variable] {
			blamed = append(blamed, n.formula)
			checks[n.formula].note(used)
		}
	}
	return lists.SortedSet(blamed)
}

func (c *Check) note(used map[int]bool) {
	if c.kind == comparison {
		c.exact.eachVariable(func(v int) { used[v] = true })
	}
	for i := range c.args {
		c.args[i].note(used)
	}
}

// Allows is false only if no values within the bounds satisfy the formula.
func (b *Box) Allows(c *Check) bool {
	for i := range c.args {
		if allowed := b.Allows(&c.args[i]); allowed == (c.kind == disjunction) {
			return allowed
		}
	}
	if c.kind != comparison {
		return c.kind == conjunction
	}
	if math.IsInf(c.endSize, 1) {
		return true
	}
	var sum span
	b.before = b.before[:0]
	for i := range c.terms {
		b.before = append(b.before, sum)
		sum = sum.plus(b.term(c, i))
	}
	ends := span{c.low, c.high}.widened()
	return sum.low <= ends.high && ends.low <= sum.high
}

func (b *Box) term(c *Check, i int) span {
	product := b.spans[c.terms[i].first].scaled(c.terms[i].coefficient)
	for _, v := range c.otherFactors(i) {
		product = product.times(b.spans[v])
	}
	return product
}

func (b *Box) narrow(c *Check) bool {
	switch c.kind {
	case conjunction:
		for i := range c.args {
			if !b.narrow(&c.args[i]) {
				return false
			}
		}
		return true
	case disjunction:
		var only *Check
		for i := range c.args {
			if !b.Allows(&c.args[i]) {
				continue
			}
			if only != nil {
				return true
			}
			only = &c.args[i]
		}
		return only != nil && b.narrow(only)
	}
	if !b.Allows(c) {
		return false
	}
	left := span{c.low, c.high}.widened() // for the terms up to the one at hand
	for i := len(c.terms) - 1; i >= 0 && !math.IsInf(c.endSize, 1); i-- {
		t := &c.terms[i]
		if !t.product && b.masked[t.first] {
			b.tighten(int(t.first), left.minus(b.before[i]).scaled(1/t.coefficient))
		}
		left = left.minus(b.term(c, i))
	}
	return true
}

// tighten never empties a span: the comparison that would do so fails when it is next looked at, if ever.
func (b *Box) tighten(v int, to span) {
	old := b.spans[v]
	if both := (span{max(old.low, to.low), min(old.high, to.high)}); both != old && both.low <= both.high {
		b.spans[v], b.narrowed = both, append(b.narrowed, narrowing{b.source, v})
	}
}

package reals

import (
	"math"
	"math/big"
	"math/bits"
)

// Check is a formula with its numbers rounded to floats, ready to be applied to records. It never changes once made.
type Check struct {
	kind      kind
	args      []Check
	terms     []roundedTerm
	low, high float64 // infinite where there is no end
	tolerance float64 // twice what rounding can lose, as a share of the total size of the terms and ends
	endSize   float64
	exact     *Formula
}

type roundedTerm struct {
	coefficient float64
	first       int   // factor
	others      []int // factors
}

// tiny is far above all that underflow can lose, for coefficients within 2⁻²⁰⁰ to 2²⁰⁰.
const tiny = 0x1p-500

// NewCheck rounds a formula.
func NewCheck(f *Formula) Check {
	c := Check{kind: f.kind}
	if f.kind != comparison {
		c.args = make([]Check, len(f.args))
		for i, arg := range f.args {
			c.args[i] = NewCheck(arg)
		}
		return c
	}
	c.exact, c.terms, c.tolerance = f, make([]roundedTerm, len(f.sum)), float64(len(f.sum)+2*f.sum.Degree()+3)*0x1p-52
	for i, t := range f.sum {
		c.terms[i] = roundedTerm{nearestFloat(t.Coefficient), t.Factors[0], t.Factors[1:]}
		if size := math.Abs(c.terms[i].coefficient); size < 0x1p-200 || size > 0x1p200 {
			c.endSize = math.Inf(1) // so floats are never trusted
		}
	}
	round := func(e End, side int) float64 {
		if e.Value == nil {
			return math.Inf(side)
		}
		nearest := nearestFloat(e.Value)
		c.endSize += math.Abs(nearest)
		return nearest
	}
	c.low, c.high = round(f.interval.Low, lowSide), round(f.interval.High, highSide)
	return c
}

// Records is the values that checks are applied to.
type Records struct {
	// Floats has, by variable and row, the float nearest to each value.
	Floats [][]float64
	// Compare gives the exact order of a sum and a number in one row. It is asked only where floats cannot tell.
	Compare func(sum Polynomial, number *big.Rat, row int) int
}

// Holds applies a check to some of up to 64 rows: bit i of wanted, and of the result, stands for rows[i].
func (r *Records) Holds(c *Check, rows *[64]int32, wanted uint64) uint64 {
	switch c.kind {
	case conjunction:
		for i := 0; i < len(c.args) && wanted != 0; i++ {
			wanted = r.Holds(&c.args[i], rows, wanted)
		}
		return wanted
	case disjunction:
		left := wanted
		for i := 0; i < len(c.args) && left != 0; i++ {
			left &^= r.Holds(&c.args[i], rows, left)
		}
		return wanted &^ left
	}
	var inside, outside uint64
	for rest := wanted; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest) & 63
		row, sum, size := rows[i], 0.0, c.endSize
		for k := range c.terms {
			t := &c.terms[k]
			product := t.coefficient * r.Floats[t.first][row]
			for _, v := range t.others {
				factor := r.Floats[v][row]
				if math.Abs(product) < tiny || math.Abs(factor) < tiny { // a later factor could magnify an underflow
					size = math.Inf(1)
				}
				product *= factor
			}
			sum, size = sum+product, size+math.Abs(product)
		}
		margin, above, below := size*c.tolerance+tiny, sum-c.low, c.high-sum
		inside |= uint64(count(above > margin)&count(below > margin)) << i
		outside |= uint64(count(above < -margin)|count(below < -margin)) << i
	}
	for doubt := wanted &^ (inside | outside); doubt != 0; doubt &= doubt - 1 {
		if i := bits.TrailingZeros64(doubt) & 63; r.holdsExactly(c.exact, int(rows[i])) {
			inside |= 1 << i
		}
	}
	return inside
}

func (r *Records) holdsExactly(f *Formula, row int) bool {
	low, high := f.interval.Low, f.interval.High
	if f.interval.IsPoint() {
		return r.Compare(f.sum, low.Value, row) == 0
	}
	return (low.Value == nil || r.Compare(f.sum, low.Value, row) >= count(low.Open)) &&
		(high.Value == nil || r.Compare(f.sum, high.Value, row) <= -count(high.Open))
}

// Nearly reports whether a row would pass the check but for errors such as floating-point arithmetic makes. Large whole
// numbers, such as times, that differ by one are not near.
func (r *Records) Nearly(c *Check, row int) bool {
	const share, most = 1e-12, 0.001
	for i := range c.args {
		if near := r.Nearly(&c.args[i], row); near == (c.kind == disjunction) {
			return near
		}
	}
	if c.kind != comparison {
		return c.kind == conjunction
	}
	sum, size := 0.0, c.endSize
	for _, t := range c.terms {
		product := t.coefficient * r.Floats[t.first][row]
		for _, v := range t.others {
			product *= r.Floats[v][row]
		}
		sum, size = sum+product, size+math.Abs(product)
	}
	slack := min(share*size, most)
	return size < most*0x1p52 && c.low-slack <= sum && sum <= c.high+slack
}

package reals

import (
	"math"
	"math/big"
	"math/bits"

	"pacstream/engine/lists"
)

// Check is a formula with its numbers rounded to floats, ready to be applied to records. It never changes once made.
type Check struct {
	kind              kind
	lowOpen, highOpen bool
	args              []Check
	terms             []roundedTerm
	low, high         float64 // infinite where there is no end
	tolerance         float64 // twice what rounding can lose, as a share of the total size of the terms and ends
	endSize           float64
	// grain divides the distance from the sum to either end, if every value is a multiple of a millionth. It is zero for
	// a sum with products.
	grain float64
	exact *Formula
}

// roundedTerm is kept small, since a batch reads thousands of checks. A product's other factors are in the exact formula.
type roundedTerm struct {
	coefficient float64
	first       int32
	product     bool
}

func (c *Check) otherFactors(term int) []int {
	if !c.terms[term].product {
		return nil
	}
	return c.exact.sum[term].Factors[1:]
}

// tiny is far above all that underflow can lose, for coefficients within 2⁻²⁰⁰ to 2²⁰⁰.
const tiny = 0x1p-500

// NewCheck rounds a formula.
func NewCheck(f *Formula) Check {
	c := Check{kind: f.kind}
	if f.kind != comparison {
		c.args = lists.Map(f.args, NewCheck)
		return c
	}
	c.exact, c.terms, c.tolerance = f, make([]roundedTerm, len(f.sum)), float64(len(f.sum)+2*f.sum.Degree()+3)*0x1p-52
	for i, t := range f.sum {
		c.terms[i] = roundedTerm{nearestFloat(t.Coefficient), int32(t.Factors[0]), len(t.Factors) > 1}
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
	c.lowOpen, c.highOpen, c.grain = f.interval.Low.Open, f.interval.High.Open, grain(f)
	return c
}

const million = 1e6

func grain(f *Formula) float64 {
	if f.sum.Degree() > 1 {
		return 0
	}
	common := int64(1)
	include := func(x *big.Rat) {
		if x == nil || x.IsInt() || common == 0 {
			return
		}
		switch _, denominator, ok := small(x); {
		case !ok || common > math.MaxInt32:
			common = 0
		case common%denominator != 0:
			common *= denominator
		}
	}
	for _, t := range f.sum {
		include(t.Coefficient)
	}
	include(f.interval.Low.Value)
	include(f.interval.High.Value)
	if common == 0 {
		return 0
	}
	return 1 / (million * float64(common))
}

// Records is the values that checks are applied to.
type Records struct {
	// Floats has, by variable and row, the float nearest to each value. It stands for the shortest decimal that rounds
	// to it, except in the rows that Long has a bit for.
	Floats [][]float64
	Long   []uint64
	// Compare gives the exact order of a sum and a number in one row. It is asked only where floats cannot tell.
	Compare func(sum Polynomial, number *big.Rat, row int) int

	estimates [64]struct{ sum, size float64 }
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
	return r.within(c, rows, wanted)
}

// estimate adds up a sum, and the sizes of its terms and ends, a term at a time.
func (r *Records) estimate(c *Check, rows *[64]int32, wanted uint64) {
	for k, t := range c.terms {
		floats := r.Floats[t.first]
		for rest := wanted; rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest) & 63
			e, product := &r.estimates[i], t.coefficient*floats[rows[i]]
			if k == 0 {
				e.sum, e.size = 0, c.endSize
			}
			if t.product {
				product = r.multiply(product, c.otherFactors(k), rows[i])
			}
			e.sum, e.size = e.sum+product, e.size+math.Abs(product)
		}
	}
}

// multiply gives NaN, which is never trusted, where a later factor could magnify an underflow.
func (r *Records) multiply(product float64, factors []int, row int32) float64 {
	for _, v := range factors {
		factor := r.Floats[v][row]
		if math.Abs(product) < tiny || math.Abs(factor) < tiny {
			return math.NaN()
		}
		product *= factor
	}
	return product
}

func (r *Records) within(c *Check, rows *[64]int32, wanted uint64) (inside uint64) {
	r.estimate(c, rows, wanted)
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted) & 63
		row, e := rows[i], &r.estimates[i]
		margin, above, below := e.size*c.tolerance+tiny, e.sum-c.low, c.high-e.sum
		switch {
		case math.Abs(above) > margin && math.Abs(below) > margin:
		case 4*margin < c.grain && r.coarse(c, row): // so the sum is right at an end
			if math.Abs(above) <= margin {
				above = float64(count(!c.lowOpen))
			}
			if math.Abs(below) <= margin {
				below = float64(count(!c.highOpen))
			}
		default:
			above, below = float64(count(r.holdsExactly(c.exact, int(row)))), 1
		}
		inside |= uint64(count(above > 0)&count(below > 0)) << i
	}
	return inside
}

// coarse reports whether every value in a sum is a multiple of a millionth. A decimal of at most 15 digits that rounds
// to a float is the shortest that does.
func (r *Records) coarse(c *Check, row int32) bool {
	for k := range c.terms {
		value := r.Floats[c.terms[k].first][row]
		if math.Abs(value) >= 1e15/million || math.RoundToEven(value*million)/million != value {
			return false
		}
	}
	return r.Long[row>>6]>>(row&63)&1 == 0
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
	for k, t := range c.terms {
		product := t.coefficient * r.Floats[t.first][row]
		for _, v := range c.otherFactors(k) {
			product *= r.Floats[v][row]
		}
		sum, size = sum+product, size+math.Abs(product)
	}
	slack := min(share*size, most)
	return size < most*0x1p52 && c.low-slack <= sum && sum <= c.high+slack
}

package derive

import (
	"math"
	"math/big"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reals"
	"pacstream/engine/wire"
)

// Bounds hold all the values that a number can have, exactly, and with their ends. The zero value is not valid.
type Bounds struct{ interval }

// Zero starts a sum, Highest a search for the least value, and Nothing a hull.
var (
	Zero    = Exactly(0)
	Highest = Bounds{point(anyNumber.high)}
	Nothing = Bounds{interval{anyNumber.high, anyNumber.low}}
)

// Exactly returns the bounds of a whole number below 2⁵³.
func Exactly(n int64) Bounds { return Bounds{point(wholeNumber(float64(n)))} }

// IsPoint reports whether the bounds hold one number.
func (b Bounds) IsPoint() bool { return b.isPoint() }

// Negated bounds the number with the opposite sign.
func (b Bounds) Negated() Bounds { return Bounds{b.negated()} }

// Times bounds a product.
func (b Bounds) Times(other Bounds) Bounds { return Bounds{b.times(other.interval)} }

// Over bounds a quotient.
func (b Bounds) Over(other Bounds) Bounds { return Bounds{b.over(other.interval)} }

// Least bounds the lesser of two numbers.
func (b Bounds) Least(other Bounds) Bounds { return Bounds{least.bounds(b.interval, other.interval)} }

// Hull bounds a number that is one or the other.
func (b Bounds) Hull(other Bounds) Bounds {
	return Bounds{interval{lesser(b.low, other.low), greater(b.high, other.high)}}
}

// Within narrows the bounds. An open end counts as closed.
func (b Bounds) Within(i reals.Interval) Bounds { return Bounds{b.within(i.Low.Value, i.High.Value)} }

// Interval returns the same bounds in fractions.
func (b Bounds) Interval() (i reals.Interval) {
	if !b.low.infinite() {
		i.Low.Value = b.low.exact()
	}
	if b.high == b.low {
		i.High = i.Low
	} else if !b.high.infinite() {
		i.High.Value = b.high.exact()
	}
	return i
}

// Add adds a number to a sum. The result does not depend on the order of the additions. It is exact for numbers of up to
// 40 decimals; others are rounded outwards to those, or a sum of quotients would grow without limit.
func (b *Bounds) Add(addend *Bounds) {
	if x := &addend.low; *x == addend.high && b.low == b.high && x.short() && b.low.large == nil {
		if sum := b.low.small.plus(x.small); sum.valid() {
			b.low.small, b.high.small = sum, sum
			return
		}
	}
	b.low, b.high = b.low.plus(addend.low.roundedDown()), b.high.plus(addend.high.negated().roundedDown().negated())
}

// short reports whether the number is small, and has at most 18 decimals.
func (n *number) short() bool {
	denominator := n.small.denominator
	return n.large == nil && (denominator == 1 || denominator == 100 || 1e18%int64(denominator) == 0)
}

var decimalScale, _ = new(big.Rat).SetString("1e40")

func (n number) roundedDown() number {
	if n.short() {
		return n
	}
	scaled := number{large: new(big.Rat).Mul(n.exact(), decimalScale)}.floor()
	return numberOf(new(big.Rat).Quo(scaled.exact(), decimalScale))
}

// Code writes or reads the bounds. Equal ones have equal bytes.
func (b *Bounds) Code(c *wire.Codec) {
	single := !c.Reading() && !b.low.less(b.high) && !b.high.less(b.low)
	c.Bool(&single)
	b.low.code(c)
	if !single {
		b.high.code(c)
	} else if c.Reading() {
		b.high = b.low
	}
}

// code writes a denominator of 0 for an infinity, and of -1 before the text of a large number.
func (n *number) code(c *wire.Codec) {
	var numerator, denominator int64
	var text string
	switch {
	case c.Reading():
	case n.infinite():
		numerator = int64(n.sign())
	case n.large == nil && n.small.denominator == 1:
		numerator, denominator = int64(n.small.numerator), 1
	default:
		if reduced := numberOf(n.exact()); reduced.large == nil {
			numerator, denominator = int64(reduced.small.numerator), int64(reduced.small.denominator)
		} else {
			denominator, text = -1, reduced.large.String()
		}
	}
	c.Ints(&numerator, &denominator)
	if denominator < 0 {
		wire.Text(c, &text)
	}
	switch {
	case !c.Reading():
	case denominator > 0:
		*n = number{small: fraction{float64(numerator), float64(denominator)}}
	case denominator == 0:
		*n = wholeNumber(math.Inf(int(numerator)))
	default:
		large, ok := new(big.Rat).SetString(text)
		c.Require(ok)
		*n = number{large: large}
	}
}

// Value works out one number for each record. It is for one goroutine.
type Value struct {
	bare, informed         *Evaluator
	bareTerm, informedTerm *term

	batch     *column.Batch
	fractions []fraction
	filled    bool // the informed evaluator has seen the batch
}

// PrepareValue compiles a number, for a program that is Knowing. Its result makes the Value of one worker, and adds the
// fields that it reads to the schema.
func (p *Program) PrepareValue(e *lang.Expr) (func(*column.Schema) *Value, error) {
	if err := p.Prepare(e); err != nil {
		return nil, err
	}
	return func(schema *column.Schema) *Value {
		v := &Value{bare: p.NewEvaluator(schema), informed: p.informed.NewEvaluator(schema), fractions: make([]fraction, column.MaxRows)}
		v.bareTerm, v.informedTerm = v.bare.newTerm(e), v.informed.newTerm(e)
		return v
	}, p.informed.Prepare(e)
}

// Read takes the next sealed batch.
func (v *Value) Read(b *column.Batch) {
	v.batch, v.filled = b, false
	v.bare.Fill(b)
	for from := 0; from < b.Len; from += tile {
		v.bareTerm.fractions(b, from, v.fractions[from:min(from+tile, b.Len)])
	}
}

// At sets the bounds of the number in a row, with no knowledge, and reports whether they are one number.
func (v *Value) At(row int, bounds *Bounds) (exact bool) {
	if f := v.fractions[row]; f.valid() {
		bounds.low, bounds.high = number{small: f}, number{small: f}
		return true
	}
	bounds.interval = v.bareTerm.bounds(v.batch, row)
	return bounds.isPoint()
}

// Knowing bounds the number in a row by what the knowledge says of each masked field on its own.
func (v *Value) Knowing(row int) Bounds {
	if !v.filled {
		v.informed.Fill(v.batch)
		v.filled = true
	}
	return Bounds{v.informedTerm.bounds(v.batch, row)}
}

// Unseen bounds the number in a record of which nothing is shown.
func (v *Value) Unseen() (informed, bare Bounds) {
	return Bounds{v.informedTerm.bounds(nil, noRow)}, Bounds{v.bareTerm.bounds(nil, noRow)}
}

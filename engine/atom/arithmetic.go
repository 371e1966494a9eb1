package atom

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// term is arithmetic bound to columns. Its sign is found in up to three ways, each dearer and rarer than the last:
// floats with a bound on their error, fractions of machine words, and fractions of any size.
type term struct {
	op          lang.Op // Number, Field, Add, Subtract, Multiply or Divide; or Call, for abs, min and max
	side        int     // of a Call: -1 for the lesser operand, 1 for the greater, and 0 for the size of the only one
	left, right *term
	column      int
	constant    value
	small       fraction
}

func constantTerm(number *big.Rat) *term {
	return &term{op: lang.Number, constant: *newNumber(number), small: smallFraction(number)}
}

func (r *Reader) bind(e *lang.Expr, columns *[]int) *term {
	switch {
	case e.Value != nil:
		return constantTerm(e.Value)
	case e.Op == lang.Negate:
		return &term{op: lang.Subtract, left: constantTerm(new(big.Rat)), right: r.bind(e.Args[0], columns)}
	case e.Calls("abs"):
		return &term{op: lang.Call, left: r.bind(e.Args[0], columns), right: constantTerm(new(big.Rat))}
	case e.Op.Arithmetic() || e.PiecewiseLinear():
		t := r.bind(e.Args[0], columns)
		for _, arg := range e.Args[1:] {
			t = &term{op: e.Op, side: int(bit(e.Calls("max"))) - int(bit(e.Calls("min"))), left: t, right: r.bind(arg, columns)}
		}
		return t
	}
	*columns = append(*columns, r.column(e))
	return &term{op: lang.Field, column: r.column(e)}
}

func (r *Reader) readArithmetic(left, right *lang.Expr) readFunc {
	var columns []int
	difference := &term{op: lang.Subtract, left: r.bind(left, &columns), right: r.bind(right, &columns)}
	var signs signFunc
	var amounts *amountSum
	if !left.Contains((*lang.Expr).PiecewiseLinear) && !right.Contains((*lang.Expr).PiecewiseLinear) {
		sum := difference.linear()
		signs, amounts = sum.signs(), sum.amounts()
	}
	if signs == nil {
		signs = difference.signs()
	}
	return func(b *column.Batch, out []bitmap.Bitmap) bitmap.Bitmap {
		observed, sure := r.scratch[0], r.scratch[1]
		signs(b, out[0], sure)
		for w := range (b.Len + 63) / 64 {
			observed[w], out[1][w] = ^uint64(0), 0
			for _, index := range columns {
				observed[w] &= b.Columns[index].Observed[w]
			}
			doubt := observed.Within(w, 0, b.Len) &^ sure[w]
			if amounts != nil && bits.OnesCount64(doubt) >= manyTies {
				ties := doubt & amounts.zeros(b, w)
				out[0][w], out[1][w], doubt = out[0][w]&^ties, ties, doubt&^ties // which is the class equal
			}
			for ; doubt != 0; doubt &= doubt - 1 {
				row := 64*w + bits.TrailingZeros64(doubt)
				if sign, defined := r.sign(difference, b, row); defined {
					put(out, row, equal+sign)
				} else {
					observed.Clear(row)
				}
			}
		}
		return observed
	}
}

// signs works for any term, linear or not.
func (t *term) signs() signFunc {
	stack := make([]estimates, t.depth())
	return func(b *column.Batch, positive, sure bitmap.Bitmap) {
		for w := range (b.Len + 63) / 64 {
			t.estimate(b, w, stack)
			var above, far uint64
			for i := range stack[0] {
				e := &stack[0][i]
				above |= bit(e.value > 0) << i
				far |= bit(math.Abs(e.value) > 2*e.error) << i // the 2 covers the rounding of the bound itself
			}
			positive[w], sure[w] = above, far
		}
	}
}

func (t *term) depth() int {
	if t.left == nil {
		return 1
	}
	return max(t.left.depth(), t.right.depth()+1)
}

// estimates holds, for the 64 rows of a word, a float and a bound on its distance from the exact value.
type estimates [64]struct{ value, error float64 }

// rounding bounds what is lost in storing a value as a float, underflow included.
func rounding(value float64) float64 { return math.Abs(value)*0x1p-53 + 0x1p-500 }

// estimate leaves its result in stack[0], and uses the rest for operands.
func (t *term) estimate(b *column.Batch, w int, stack []estimates) {
	x := &stack[0]
	switch t.op {
	case lang.Number:
		for i := range x {
			x[i].value, x[i].error = t.constant.nearest, rounding(t.constant.nearest)
		}
		return
	case lang.Field:
		for i, number := range (*[64]float64)(b.Columns[t.column].Numbers[64*w:]) {
			x[i].value, x[i].error = number, rounding(number)
		}
		return
	}
	t.left.estimate(b, w, stack)
	t.right.estimate(b, w, stack[1:])
	switch y := &stack[1]; t.op {
	case lang.Call:
		for i := range x {
			x[i].error += y[i].error
			switch t.side {
			case 0:
				x[i].value = math.Abs(x[i].value)
			case 1:
				x[i].value = max(x[i].value, y[i].value)
			default:
				x[i].value = min(x[i].value, y[i].value)
			}
		}
	case lang.Multiply:
		for i := range x {
			product := x[i].value * y[i].value
			x[i].error = math.Abs(x[i].value)*y[i].error + (math.Abs(y[i].value)+y[i].error)*x[i].error + rounding(product)
			x[i].value = product
		}
	case lang.Divide:
		for i := range x {
			quotient := x[i].value / y[i].value
			least := max(math.Abs(y[i].value)-2*y[i].error, 0) // a divisor that may be zero makes the bound infinite
			x[i].value, x[i].error = quotient, (x[i].error+math.Abs(quotient)*y[i].error)/least+rounding(quotient)
		}
	default:
		sign := 1 - 2*float64(bit(t.op == lang.Subtract))
		for i := range x {
			x[i].value += sign * y[i].value
			x[i].error += y[i].error + rounding(x[i].value)
		}
	}
}

// sign is exact. It is undefined after a division by zero, or with an infinite operand.
func (r *Reader) sign(t *term, b *column.Batch, row int) (sign int, defined bool) {
	switch f := r.fraction(t, b, row); {
	case f == undefined:
		return 0, false
	case f != tooLarge:
		return int(bit(f.numerator > 0)) - int(bit(f.numerator < 0)), true
	}
	if exact := t.exact(b, row); exact != nil {
		return exact.Sign(), true
	}
	return 0, false
}

func (t *term) exact(b *column.Batch, row int) *big.Rat {
	switch t.op {
	case lang.Number:
		return t.constant.number
	case lang.Field:
		return b.Columns[t.column].Exact(row)
	}
	switch x, y := t.left.exact(b, row), t.right.exact(b, row); {
	case t.op != lang.Call:
		return lang.Apply(t.op, x, y)
	case x == nil || y == nil:
		return nil
	case t.side == 0:
		return new(big.Rat).Abs(x)
	case y.Cmp(x) == t.side:
		return y
	default:
		return x
	}
}

// fraction has a positive denominator, and is not reduced.
type fraction struct{ numerator, denominator int64 }

var tooLarge, undefined = fraction{}, fraction{numerator: 1}

func (r *Reader) fraction(t *term, b *column.Batch, row int) fraction {
	switch t.op {
	case lang.Number:
		return t.small
	case lang.Field:
		return r.fractionOf(&b.Columns[t.column], row)
	}
	x, y := r.fraction(t.left, b, row), r.fraction(t.right, b, row)
	switch {
	case x.denominator == 0:
		return x
	case y.denominator == 0:
		return y
	case t.op == lang.Divide && y.numerator == 0:
		return undefined
	}
	var c checked
	switch t.op {
	case lang.Call:
		order := cmp.Compare(c.multiply(y.numerator, x.denominator), c.multiply(x.numerator, y.denominator))
		if t.side == 0 {
			x.numerator = c.multiply(x.numerator, int64(-order))
		} else if order == t.side {
			x = y
		}
	case lang.Multiply:
		x = fraction{c.multiply(x.numerator, y.numerator), c.multiply(x.denominator, y.denominator)}
	case lang.Divide:
		x = fraction{c.multiply(x.numerator, y.denominator), c.multiply(x.denominator, y.numerator)}
		if y.numerator < 0 {
			x = fraction{-x.numerator, -x.denominator}
		}
	case lang.Subtract:
		x = c.sum(x, fraction{c.multiply(y.numerator, -1), y.denominator})
	default:
		x = c.sum(x, y)
	}
	if c.overflowed {
		return tooLarge
	}
	return x
}

// fractionOf first tries a few decimal places: a decimal of at most 15 digits that rounds to a float is the shortest
// that does.
func (r *Reader) fractionOf(c *column.Column, row int) fraction {
	if number := c.Numbers[row]; c.States[row] != column.Long {
		if whole := int64(number); float64(whole) == number && math.Abs(number) <= 1<<53 {
			return fraction{whole, 1}
		}
		for scale := 100.0; scale <= 1e8 && math.Abs(number)*scale < 1e15; scale *= 100 {
			if scaled := math.RoundToEven(number * scale); scaled/scale == number {
				return fraction{int64(scaled), int64(scale)}
			}
		}
	}
	const mostDigits = 19
	d, f := r.decimal(0, c, row), fraction{0, 1}
	if max(d.Exponent, d.Length(), d.Length()-d.Exponent) > mostDigits {
		return tooLarge
	}
	var checks checked
	var magnitude uint64
	for i := range max(d.Length(), d.Exponent) {
		magnitude = 10*magnitude + uint64(d.Digit(i))
	}
	f.numerator, checks.overflowed = int64(d.Sign)*int64(magnitude), magnitude > math.MaxInt64
	for range d.Length() - d.Exponent {
		f.denominator = checks.multiply(f.denominator, 10)
	}
	if checks.overflowed {
		return tooLarge
	}
	return f
}

// checked does arithmetic on words, and notes whether any result did not fit.
type checked struct{ overflowed bool }

func (c *checked) multiply(x, y int64) int64 {
	high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
	c.overflowed = c.overflowed || high|low>>63 != 0
	return x * y
}

func (c *checked) add(x, y int64) int64 {
	sum := x + y
	c.overflowed = c.overflowed || (sum^x)&(sum^y) < 0
	return sum
}

// sum keeps the larger denominator when the other divides it, as it does for decimals.
func (c *checked) sum(x, y fraction) fraction {
	if x.denominator < y.denominator {
		x, y = y, x
	}
	switch {
	case x.denominator == y.denominator:
		return fraction{c.add(x.numerator, y.numerator), x.denominator}
	case x.denominator%y.denominator == 0:
		return fraction{c.add(x.numerator, c.multiply(y.numerator, x.denominator/y.denominator)), x.denominator}
	}
	return fraction{
		c.add(c.multiply(x.numerator, y.denominator), c.multiply(y.numerator, x.denominator)),
		c.multiply(x.denominator, y.denominator),
	}
}

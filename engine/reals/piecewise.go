package reals

import (
	"math/big"
	"slices"
)

// These bound what one expression may grow to when it is multiplied out.
const (
	mostPieces = 256
	mostTerms  = 4096
	mostDegree = 8
)

type shape uint8

const (
	quotient shape = iota // of the numerator and the denominator
	greatest              // of left and right
	least
	choice // left where test is not negative, and right elsewhere
)

// Piecewise is the value of an expression made of arithmetic, minima and maxima. Nil stands for one that is too large
// to multiply out, and any operation on nil gives nil.
type Piecewise struct {
	shape                  shape
	numerator, denominator Polynomial
	test, left, right      *Piecewise
	pieces                 int
}

var unit = Constant(one)

// Piece returns the value of a polynomial.
func Piece(p Polynomial) *Piecewise { return over(p, unit) }

func over(numerator, denominator Polynomial) *Piecewise {
	if c, rest := denominator.constant(); len(rest) == 0 && c.Sign() != 0 {
		numerator, denominator = numerator.scaled(invert(c)), unit
	}
	if max(numerator.weight(), denominator.weight()) > mostTerms || max(numerator.Degree(), denominator.Degree()) > mostDegree {
		return nil
	}
	return &Piecewise{numerator: numerator, denominator: denominator, pieces: 1}
}

func branch(s shape, test, left, right *Piecewise) *Piecewise {
	if left == nil || right == nil || s == choice && test == nil {
		return nil
	}
	v := &Piecewise{shape: s, test: test, left: left, right: right, pieces: left.pieces + right.pieces}
	if test != nil {
		v.pieces += 2 * test.pieces
	}
	if v.pieces > mostPieces {
		return nil
	}
	return v
}

// Max returns the greater of two values.
func (v *Piecewise) Max(w *Piecewise) *Piecewise { return branch(greatest, nil, v, w) }

// Min returns the lesser of two values.
func (v *Piecewise) Min(w *Piecewise) *Piecewise { return branch(least, nil, v, w) }

// Polynomial returns the value as one polynomial, if it is that.
func (v *Piecewise) Polynomial() (Polynomial, bool) {
	return v.numerator, v.shape == quotient && len(v.denominator) == 1 && v.denominator.isConstant()
}

// Linear reports whether no piece multiplies variables or divides by one.
func (v *Piecewise) Linear() bool {
	if v.shape == quotient {
		return v.numerator.Degree() <= 1 && v.denominator.isConstant()
	}
	return v.left.Linear() && v.right.Linear() && (v.test == nil || v.test.Linear())
}

// each applies a function to every piece. If the function is known to rise (1) or fall (-1), minima and maxima stay so.
// They are worth keeping: abs(x) <= 1 is then two bounds, and not two cases.
func (v *Piecewise) each(trend int, apply func(piece *Piecewise) *Piecewise) *Piecewise {
	if v.shape == quotient {
		return apply(v)
	}
	s, test := v.shape, v.test
	switch {
	case s == choice || trend > 0:
	case trend < 0:
		s = greatest + least - s
	case s == greatest:
		s, test = choice, v.left.Minus(v.right)
	default:
		s, test = choice, v.right.Minus(v.left)
	}
	return branch(s, test, v.left.each(trend, apply), v.right.each(trend, apply))
}

func tooLarge(v, w *Piecewise) bool { return v == nil || w == nil || v.pieces*w.pieces > mostPieces }

// affordable reports whether two pieces are small enough to multiply.
func affordable(a, b *Piecewise) bool {
	return max(len(a.numerator), len(a.denominator))*max(len(b.numerator), len(b.denominator)) <= mostTerms
}

// Plus returns a sum.
func (v *Piecewise) Plus(w *Piecewise) *Piecewise {
	if tooLarge(v, w) {
		return nil
	}
	return v.each(1, func(a *Piecewise) *Piecewise {
		return w.each(1, func(b *Piecewise) *Piecewise {
			switch {
			case a.denominator.key() == b.denominator.key():
				return over(a.numerator.plus(b.numerator), a.denominator)
			case !affordable(a, b):
				return nil
			}
			return over(a.numerator.times(b.denominator).plus(b.numerator.times(a.denominator)), a.denominator.times(b.denominator))
		})
	})
}

// Negated returns the value with the opposite sign.
func (v *Piecewise) Negated() *Piecewise { return v.Times(Piece(Constant(minusOne))) }

// Minus returns a difference.
func (v *Piecewise) Minus(w *Piecewise) *Piecewise { return v.Plus(w.Negated()) }

// trend is the sign of a constant, and 0 for any other value.
func (v *Piecewise) trend() int {
	if p, ok := v.Polynomial(); ok && len(p) == 1 && p.isConstant() {
		return p[0].Coefficient.Sign()
	}
	return 0
}

// Times returns a product.
func (v *Piecewise) Times(w *Piecewise) *Piecewise {
	if tooLarge(v, w) {
		return nil
	}
	return v.each(w.trend(), func(a *Piecewise) *Piecewise {
		return w.each(a.trend(), func(b *Piecewise) *Piecewise {
			if !affordable(a, b) {
				return nil
			}
			return over(a.numerator.times(b.numerator), a.denominator.times(b.denominator))
		})
	})
}

// Over returns a quotient. Where the divisor is zero it means nothing, and the caller must allow for that.
func (v *Piecewise) Over(w *Piecewise) *Piecewise {
	if w == nil {
		return nil
	}
	return v.Times(w.each(0, func(b *Piecewise) *Piecewise { return over(b.denominator, b.numerator) }))
}

// At returns the value where every variable has one, and no divisor is zero.
func (v *Piecewise) At(valueOf func(v int) *big.Rat) *big.Rat {
	if v.shape == quotient {
		numerator, _ := v.numerator.substitute(valueOf).constant()
		denominator, _ := v.denominator.substitute(valueOf).constant()
		return multiply(numerator, invert(denominator))
	}
	if v.shape == choice {
		if v.test.At(valueOf).Sign() >= 0 {
			return v.left.At(valueOf)
		}
		return v.right.At(valueOf)
	}
	left, right := v.left.At(valueOf), v.right.At(valueOf)
	if compare(left, right) > 0 == (v.shape == greatest) {
		return left
	}
	return right
}

// Within says that the value is in an interval. Comparisons of whole variables are tightened to whole numbers.
func (v *Piecewise) Within(interval Interval, isWhole func(v int) bool) *Formula {
	if p, ok := v.Polynomial(); ok {
		return tightened(p, interval, isWhole)
	}
	return And(v.reaches(interval.Low, one, isWhole), v.reaches(interval.High, minusOne, isWhole))
}

// reaches says that the value is past an end, going up (1) or down (-1).
func (v *Piecewise) reaches(end End, direction *big.Rat, isWhole func(v int) bool) *Formula {
	switch {
	case end.Value == nil:
		return True
	case v.shape == quotient:
		excess := v.numerator.plus(v.denominator.scaled(negate(end.Value))).scaled(direction)
		return Or(
			And(positive(v.denominator, true), tightened(excess, Above(zero, end.Open), isWhole)),
			And(Within(v.denominator, Below(zero, true)), tightened(excess, Below(zero, end.Open), isWhole)))
	}
	left, right := v.left.reaches(end, direction, isWhole), v.right.reaches(end, direction, isWhole)
	switch {
	case v.shape == choice:
		return Or(And(v.test.Within(Above(zero, false), isWhole), left), And(v.test.Within(Below(zero, true), isWhole), right))
	case (v.shape == greatest) == (direction.Sign() > 0):
		return Or(left, right)
	}
	return And(left, right)
}

func tightened(p Polynomial, interval Interval, isWhole func(v int) bool) *Formula {
	constant, sum := p.constant()
	fractional := func(t Term) bool { return slices.ContainsFunc(t.Factors, func(v int) bool { return !isWhole(v) }) }
	if len(sum) == 0 || slices.ContainsFunc(sum, fractional) {
		return Within(p, interval)
	}
	factor := sum.Primitive()
	return Within(sum.scaled(factor), interval.mapped(negate(constant), factor).Whole())
}

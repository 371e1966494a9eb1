package derive

import (
	"math"
	"math/big"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// maxBits bounds the numerator and the denominator of a result, past which it counts as unknown.
const maxBits = 4096

// number is a fraction of any size, or else, as the end of an interval, an infinity.
type number struct {
	small fraction
	large *big.Rat // if it is not nil, small means nothing
}

func wholeNumber(n float64) number { return number{small: fraction{n, 1}} }

func numberOf(r *big.Rat) number {
	if r.Num().BitLen() <= 53 && r.Denom().BitLen() <= 53 {
		return number{small: fraction{float64(r.Num().Int64()), float64(r.Denom().Int64())}}
	}
	return number{large: r}
}

func (n number) infinite() bool { return n.large == nil && math.IsInf(n.small.numerator, 0) }

func (n number) exact() *big.Rat {
	if n.large != nil {
		return n.large
	}
	return big.NewRat(int64(n.small.numerator), int64(n.small.denominator))
}

func (n number) nearest() float64 {
	if n.large != nil {
		nearest, _ := n.large.Float64()
		return nearest
	}
	return n.small.numerator / n.small.denominator
}

func (n number) sign() float64 {
	switch {
	case n.large != nil:
		return float64(n.large.Sign())
	case n.small.numerator == 0:
		return 0
	}
	return math.Copysign(1, n.small.numerator)
}

func (n number) negated() number {
	if n.large != nil {
		return number{large: new(big.Rat).Neg(n.large)}
	}
	return number{small: n.small.negated()}
}

// combine tries the fractions before the general case.
func (n number) combine(m number, small fraction, op lang.Op) number {
	if n.large == nil && m.large == nil && small.valid() {
		return number{small: small}
	}
	return numberOf(lang.Apply(op, n.exact(), m.exact()))
}

// plus must not be given opposite infinities.
func (n number) plus(m number) number {
	switch {
	case n.infinite():
		return n
	case m.infinite():
		return m
	}
	return n.combine(m, n.small.plus(m.small), lang.Add)
}

// times takes zero times an infinity for zero, since the infinity is only ever approached.
func (n number) times(m number) number {
	switch sign := n.sign() * m.sign(); {
	case sign == 0:
		return wholeNumber(0)
	case n.infinite() || m.infinite():
		return wholeNumber(math.Inf(int(sign)))
	}
	return n.combine(m, n.small.times(m.small), lang.Multiply)
}

// inverse must not be given zero.
func (n number) inverse() number {
	switch {
	case n.infinite():
		return wholeNumber(0)
	case n.large != nil:
		return number{large: new(big.Rat).Inv(n.large)}
	}
	return number{small: n.small.inverse()}
}

func (n number) floor() number {
	if n.large != nil {
		return numberOf(new(big.Rat).SetInt(new(big.Int).Div(n.large.Num(), n.large.Denom())))
	}
	return number{small: n.small.floor()}
}

func (n number) truncated() number {
	if n.sign() < 0 {
		return n.negated().floor().negated()
	}
	return n.floor()
}

func (n number) rounded() number { return n.plus(number{small: fraction{n.sign(), 2}}).truncated() }

func (n number) less(m number) bool {
	if n.infinite() && m.infinite() {
		return n.sign() < m.sign()
	}
	return n.plus(m.negated()).sign() < 0
}

func lesser(n, m number) number {
	if m.less(n) {
		return m
	}
	return n
}

func greater(n, m number) number { return lesser(n.negated(), m.negated()).negated() }

// store writes a finite number, unless it has no finite decimal form or is past a column's limits.
func (n number) store(out *column.Column, row int) {
	if f := n.small; n.large == nil {
		nearest := f.nearest()
		if f.isShortDecimal() || fractionOf(nearest).plus(f.negated()).numerator == 0 {
			out.PutNumber(row, nearest)
			return
		}
	}
	if places, finite := n.exact().FloatPrec(); finite {
		out.PutDigits(row, []byte(n.exact().FloatString(places)))
	}
	if out.States[row] == column.Wrong { // which would count as a field's type error
		out.States[row] = column.Unnamed
	}
}

// interval holds all the values that something can have, its ends included.
type interval struct{ low, high number }

var anyNumber = interval{wholeNumber(math.Inf(-1)), wholeNumber(math.Inf(1))}

func point(n number) interval { return interval{n, n} }

func (i interval) isPoint() bool { return i.low == i.high || !i.low.less(i.high) }

func (i interval) negated() interval { return interval{i.high.negated(), i.low.negated()} }

// bounded gives up on an interval whose ends have grown too long to work with.
func (i interval) bounded() interval {
	for _, end := range [...]*big.Rat{i.low.large, i.high.large} {
		if end != nil && max(end.Num().BitLen(), end.Denom().BitLen()) > maxBits {
			return anyNumber
		}
	}
	return i
}

func (i interval) plus(j interval) interval {
	sum := point(i.low.plus(j.low))
	if i.low != i.high || j.low != j.high {
		sum.high = i.high.plus(j.high)
	}
	return sum.bounded()
}

func (i interval) times(j interval) interval {
	product := point(i.low.times(j.low))
	if i.low != i.high || j.low != j.high {
		for _, corner := range [...]number{i.low.times(j.high), i.high.times(j.low), i.high.times(j.high)} {
			product = interval{lesser(product.low, corner), greater(product.high, corner)}
		}
	}
	return product.bounded()
}

func (i interval) holdsZero() bool { return i.low.sign() <= 0 && i.high.sign() >= 0 }

// over knows nothing of a quotient whose divisor may be zero.
func (i interval) over(j interval) interval {
	if j.holdsZero() {
		return anyNumber
	}
	return i.times(interval{j.high.inverse(), j.low.inverse()})
}

func (i interval) size() interval {
	return interval{greater(wholeNumber(0), greater(i.low, i.high.negated())), greater(i.high, i.low.negated())}
}

// remainder has the sign of the dividend, and is no larger than the divisor.
func (i interval) remainder(j interval) interval {
	if j.holdsZero() {
		return anyNumber
	}
	if quotient := i.over(j); j.isPoint() && quotient.isPoint() {
		return i.plus(j.times(point(quotient.low.truncated())).negated())
	}
	zero, most := wholeNumber(0), j.size().high
	return interval{lesser(zero, greater(i.low, most.negated())), greater(zero, lesser(i.high, most))}
}

// repeated holds the sum of any number of values from the interval, or of none.
func (i interval) repeated() interval { return i.times(interval{wholeNumber(0), anyNumber.high}) }

// within narrows the interval to another. Nil is no bound.
func (i interval) within(low, high *big.Rat) interval {
	if low != nil {
		i.low = greater(i.low, numberOf(low))
	}
	if high != nil {
		i.high = lesser(i.high, numberOf(high))
	}
	return i
}

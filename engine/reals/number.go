package reals

import (
	"cmp"
	"encoding/binary"
	"math/big"
)

// Numbers never change once made, so they are shared. Most are small and whole, and those take shortcuts.
var (
	zero, one, minusOne = whole(0), whole(1), whole(-1)

	smallNumbers = func() (numbers [2*largestShared + 1]*big.Rat) {
		for i := range numbers {
			numbers[i] = big.NewRat(int64(i-largestShared), 1)
		}
		return numbers
	}()
)

const largestShared = 64

func whole(n int64) *big.Rat {
	if -largestShared <= n && n <= largestShared {
		return smallNumbers[n+largestShared]
	}
	return new(big.Rat).SetInt64(n)
}

// small returns a number's parts, if products of two such and sums of two products fit in a word.
func small(x *big.Rat) (numerator, denominator int64, ok bool) {
	const mostBits = 31
	if x.Num().BitLen() > mostBits {
		return 0, 0, false
	}
	if x.IsInt() {
		return x.Num().Int64(), 1, true
	}
	return x.Num().Int64(), x.Denom().Int64(), x.Denom().BitLen() <= mostBits
}

func fraction(numerator, denominator int64) *big.Rat {
	if numerator%denominator == 0 {
		return whole(numerator / denominator)
	}
	return big.NewRat(numerator, denominator)
}

func isOne(x *big.Rat) bool { return x.IsInt() && x.Num().IsInt64() && x.Num().Int64() == 1 }

func add(x, y *big.Rat) *big.Rat {
	a, b, xSmall := small(x)
	c, d, ySmall := small(y)
	switch {
	case x.Sign() == 0:
		return y
	case y.Sign() == 0:
		return x
	case xSmall && ySmall:
		return fraction(a*d+c*b, b*d)
	}
	return new(big.Rat).Add(x, y)
}

func multiply(x, y *big.Rat) *big.Rat {
	a, b, xSmall := small(x)
	c, d, ySmall := small(y)
	switch {
	case isOne(x):
		return y
	case isOne(y):
		return x
	case xSmall && ySmall:
		return fraction(a*c, b*d)
	}
	return new(big.Rat).Mul(x, y)
}

func negate(x *big.Rat) *big.Rat { return multiply(x, minusOne) }

func invert(x *big.Rat) *big.Rat {
	if a, b, ok := small(x); ok {
		return fraction(b, a)
	}
	return new(big.Rat).Inv(x)
}

func compare(x, y *big.Rat) int {
	a, b, xSmall := small(x)
	c, d, ySmall := small(y)
	if xSmall && ySmall {
		return cmp.Compare(a*d, c*b)
	}
	return x.Cmp(y)
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

func nearestFloat(x *big.Rat) float64 {
	if a, b, ok := small(x); ok {
		return float64(a) / float64(b)
	}
	nearest, _ := x.Float64()
	return nearest
}

func appendNumber(key []byte, x *big.Rat) []byte {
	if a, b, ok := small(x); ok {
		return binary.AppendVarint(binary.AppendVarint(key, b), a)
	}
	return append(append(append(key, 0), x.String()...), 0)
}

func extraWords(x *big.Rat) int { return (x.Num().BitLen() + x.Denom().BitLen()) / 64 }

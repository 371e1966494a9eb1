package search

import (
	"math/big"
	"math/bits"

	"pacstream/engine/proof"
)

// A field is the integers modulo a prime. Its elements run from 0 up.
type field int64

func (f field) of(n int64) int64 { return f.plus(n%int64(f), 0) }

// plus adds numbers whose sum is within the modulus of an element.
func (f field) plus(a, b int64) int64 {
	switch sum := a + b; {
	case sum < 0:
		return sum + int64(f)
	case sum >= int64(f):
		return sum - int64(f)
	default:
		return sum
	}
}

func (f field) times(a, b int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if f == proof.LargePrime {
		return f.plus(int64(high<<3|low>>61), int64(low&proof.LargePrime))
	}
	return int64(bits.Rem64(high, low, uint64(f)))
}

func (f field) inverse(a int64) int64 {
	if a == 1 || a == int64(f)-1 {
		return a
	}
	return new(big.Int).ModInverse(big.NewInt(a), big.NewInt(int64(f))).Int64()
}

// signed returns the integer nearest to zero that stands for the element.
func (f field) signed(a int64) int64 {
	if a > int64(f)/2 {
		return a - int64(f)
	}
	return a
}

// denominator returns a factor that turns the coefficients into small integers, if they stand for small fractions.
// It finds each fraction by stopping Euclid's algorithm half way.
func (f field) denominator(p polynomial) int64 {
	const small = 1 << 28
	common := int64(1)
	for _, t := range p {
		rest, next, multiple, nextMultiple := int64(f), f.times(t.value, common), int64(0), int64(1)
		for next >= small {
			quotient := rest / next
			rest, next, multiple, nextMultiple = next, rest%next, nextMultiple, multiple-quotient*nextMultiple
		}
		if magnitude(nextMultiple) > small/common {
			return 1
		}
		common *= magnitude(nextMultiple)
	}
	return f.of(common)
}

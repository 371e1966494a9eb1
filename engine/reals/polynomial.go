package reals

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// Term is a coefficient times some variables, which are in order. Neither ever changes.
type Term struct {
	Coefficient *big.Rat
	Factors     []int
}

// Polynomial is a sum of terms in order of their factors, so a constant comes first. No coefficient is zero.
type Polynomial []Term

// Constant returns the polynomial that is a number.
func Constant(value *big.Rat) Polynomial {
	if value.Sign() == 0 {
		return nil
	}
	return Polynomial{{Coefficient: value}}
}

// Variable returns the polynomial that is one variable.
func Variable(v int) Polynomial { return Polynomial{{one, []int{v}}} }

// constant returns the constant term, and the others.
func (p Polynomial) constant() (*big.Rat, Polynomial) {
	if len(p) > 0 && len(p[0].Factors) == 0 {
		return p[0].Coefficient, p[1:]
	}
	return zero, p
}

func (p Polynomial) isConstant() bool { return len(p) == 0 || len(p) == 1 && len(p[0].Factors) == 0 }

// Degree is the most factors that a term has.
func (p Polynomial) Degree() (degree int) {
	for _, t := range p {
		degree = max(degree, len(t.Factors))
	}
	return degree
}

func (p Polynomial) plus(q Polynomial) Polynomial {
	sum := make(Polynomial, 0, len(p)+len(q))
	for len(p) > 0 && len(q) > 0 {
		switch order := slices.Compare(p[0].Factors, q[0].Factors); {
		case order < 0:
			sum, p = append(sum, p[0]), p[1:]
		case order > 0:
			sum, q = append(sum, q[0]), q[1:]
		default:
			if c := add(p[0].Coefficient, q[0].Coefficient); c.Sign() != 0 {
				sum = append(sum, Term{c, p[0].Factors})
			}
			p, q = p[1:], q[1:]
		}
	}
	return append(append(sum, p...), q...)
}

func (p Polynomial) scaled(by *big.Rat) Polynomial {
	switch {
	case by.Sign() == 0:
		return nil
	case isOne(by):
		return p
	}
	scaled := make(Polynomial, len(p))
	for i, t := range p {
		scaled[i] = Term{multiply(t.Coefficient, by), t.Factors}
	}
	return scaled
}

func (p Polynomial) negated() Polynomial { return p.scaled(minusOne) }

func (p Polynomial) times(q Polynomial) Polynomial {
	if p.isConstant() {
		p, q = q, p
	}
	if c, rest := q.constant(); len(rest) == 0 {
		return p.scaled(c)
	}
	terms := make([]Term, 0, len(p)*len(q))
	for _, a := range p {
		for _, b := range q {
			terms = append(terms, Term{multiply(a.Coefficient, b.Coefficient), slices.Concat(a.Factors, b.Factors)})
			slices.Sort(terms[len(terms)-1].Factors)
		}
	}
	return collect(terms)
}

// collect adds up terms that may be in any order.
func collect(terms []Term) Polynomial {
	slices.SortFunc(terms, func(a, b Term) int { return slices.Compare(a.Factors, b.Factors) })
	sum := terms[:0]
	for _, t := range terms {
		if last := len(sum) - 1; last >= 0 && slices.Equal(sum[last].Factors, t.Factors) {
			sum[last].Coefficient = add(sum[last].Coefficient, t.Coefficient)
		} else {
			sum = append(sum, t)
		}
	}
	return slices.DeleteFunc(sum, func(t Term) bool { return t.Coefficient.Sign() == 0 })
}

// substitute puts in the value of each variable that has one.
func (p Polynomial) substitute(valueOf func(v int) *big.Rat) Polynomial {
	terms := make([]Term, len(p))
	for i, t := range p {
		terms[i].Coefficient = t.Coefficient
		for _, v := range t.Factors {
			if value := valueOf(v); value != nil {
				terms[i].Coefficient = multiply(terms[i].Coefficient, value)
			} else {
				terms[i].Factors = append(terms[i].Factors, v)
			}
		}
	}
	return collect(terms)
}

func (p Polynomial) mentions(x int) bool {
	return slices.ContainsFunc(p, func(t Term) bool { return slices.Contains(t.Factors, x) })
}

// split writes a polynomial that is linear in x as slope × x + rest.
func (p Polynomial) split(x int) (slope, rest Polynomial) {
	rest = make(Polynomial, 0, len(p))
	for _, t := range p {
		if i := slices.Index(t.Factors, x); i >= 0 {
			slope = append(slope, Term{t.Coefficient, slices.Concat(t.Factors[:i], t.Factors[i+1:])})
		} else {
			rest = append(rest, t)
		}
	}
	return collect(slope), rest
}

// key is the same for equal polynomials, and for no others.
func (p Polynomial) key() string {
	key := make([]byte, 0, 64)
	for _, t := range p {
		key = binary.AppendUvarint(key, uint64(len(t.Factors)))
		for _, v := range t.Factors {
			key = binary.AppendVarint(key, int64(v))
		}
		key = appendNumber(key, t.Coefficient)
	}
	return string(key)
}

// weight is the number of terms, each counted once more for each word that its coefficient takes beyond the usual.
func (p Polynomial) weight() int {
	weight := len(p)
	for _, t := range p {
		weight += extraWords(t.Coefficient)
	}
	return weight
}

// Primitive returns the positive factor that makes the coefficients whole numbers with no common divisor.
func (p Polynomial) Primitive() *big.Rat {
	numerators, denominators := new(big.Int), big.NewInt(1)
	for _, t := range p {
		numerators.GCD(nil, nil, numerators, t.Coefficient.Num())
		shared := new(big.Int).GCD(nil, nil, denominators, t.Coefficient.Denom())
		denominators.Mul(denominators, shared.Quo(t.Coefficient.Denom(), shared))
	}
	return new(big.Rat).SetFrac(denominators, numerators)
}

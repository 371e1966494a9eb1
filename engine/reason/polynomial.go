package reason

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
)

const (
	maxMonomials  = 100_000
	maxWeightBits = 59 // of all the weights of a sum together, which leaves room to add and subtract them
)

var one = big.NewRat(1, 1)

// monomial counts its weight where its condition holds.
type monomial struct {
	condition ref
	weight    *big.Rat
}

type polynomial []monomial

func (p polynomial) times(factor *big.Rat) polynomial {
	return lists.Map(p, func(m monomial) monomial { return monomial{m.condition, new(big.Rat).Mul(m.weight, factor)} })
}

// collected leaves one monomial for each condition that has a weight, in order of condition.
func (p polynomial) collected() polynomial {
	slices.SortFunc(p, func(a, b monomial) int { return cmp.Compare(a.condition, b.condition) })
	var sum polynomial
	for _, m := range p {
		if last := len(sum) - 1; last >= 0 && sum[last].condition == m.condition {
			sum[last].weight = new(big.Rat).Add(sum[last].weight, m.weight)
		} else {
			sum = append(sum, m)
		}
	}
	return slices.DeleteFunc(sum, func(m monomial) bool { return m.condition == falsity || m.weight.Sign() == 0 })
}

func (l *lowerer) fail(e *lang.Expr, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("%s: %s", e.Place(), fmt.Sprintf(format, args...))
	}
}

// polynomial multiplies out arithmetic on conditions.
func (l *lowerer) polynomial(e *lang.Expr) polynomial {
	switch e.Op {
	case lang.Number, lang.Time, lang.Duration:
		return polynomial{{truth, e.Value}}
	case lang.Negate:
		return l.polynomial(e.Args[0]).times(big.NewRat(-1, 1))
	case lang.Add:
		return append(l.polynomial(e.Args[0]), l.polynomial(e.Args[1])...)
	case lang.Subtract:
		return append(l.polynomial(e.Args[0]), l.polynomial(e.Args[1]).times(big.NewRat(-1, 1))...)
	case lang.Multiply:
		return l.product(e, l.polynomial(e.Args[0]).collected(), l.polynomial(e.Args[1]).collected())
	case lang.Divide:
		divisor, _ := e.Args[1].Fold()
		if divisor == nil || divisor.Sign() == 0 {
			l.fail(e.Args[1], "a sum of conditions can be divided only by a constant other than zero")
			return nil
		}
		return l.polynomial(e.Args[0]).times(new(big.Rat).Inv(divisor))
	}
	return polynomial{{l.lower(e), one}}
}

func (l *lowerer) product(e *lang.Expr, left, right polynomial) (product polynomial) {
	if len(left)*len(right) > maxMonomials {
		l.fail(e, "this product has more than %d terms when multiplied out", maxMonomials)
		return nil
	}
	for _, a := range left {
		for _, b := range right.times(a.weight) {
			factors := append(l.conjuncts(a.condition), l.conjuncts(b.condition)...)
			product = append(product, monomial{l.and(factors...), b.weight})
		}
	}
	return product
}

// compare returns the formula that compares a polynomial with zero.
func (l *lowerer) compare(e *lang.Expr, op lang.Op, p polynomial) ref {
	if op == lang.Less || op == lang.LessEqual {
		p = p.times(big.NewRat(-1, 1))
	}
	p = p.collected()
	scale := big.NewRat(1, 1)
	for _, m := range p {
		scale.Mul(scale, new(big.Rat).SetInt(new(big.Rat).Mul(m.weight, scale).Denom()))
	}
	g, total := gate{kind: atLeastGate}, new(big.Int)
	for _, m := range p.times(scale) {
		if total.Add(total, new(big.Int).Abs(m.weight.Num())).BitLen() > maxWeightBits {
			l.fail(e, "the weights of this sum, as whole numbers, add up to more than 2^%d", maxWeightBits)
			return falsity
		}
		if weight := m.weight.Num().Int64(); m.condition == truth {
			g.bound = -weight
		} else {
			g.args, g.weights = append(g.args, m.condition), append(g.weights, weight)
		}
	}
	switch op {
	case lang.Less, lang.Greater:
		g.bound++
	case lang.Equal, lang.NotEqual, lang.In, lang.NotIn:
		g.kind = equationGate
	}
	switch least, most := g.extremes(); {
	case g.bound > most || g.kind == equationGate && g.bound < least:
		return falsity
	case len(g.args) == 0 || g.kind == atLeastGate && g.bound <= least:
		return truth
	}
	return l.intern(g)
}

// extremes returns the range of a sum.
func (g *gate) extremes() (least, most int64) {
	for _, weight := range g.weights {
		least, most = least+min(weight, 0), most+max(weight, 0)
	}
	return least, most
}

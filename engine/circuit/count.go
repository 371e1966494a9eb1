package circuit

import (
	"math/big"
	"slices"

	"pacstream/engine/logic"
)

// Implies reports whether every model of a is a model of b.
func (m *Manager) Implies(a, b Node) bool { return m.And(a, b^1) == False }

// Model returns a literal for each variable that n needs fixed, in order, such that together they make n true.
// It returns false if there is no model.
func (m *Manager) Model(n Node) ([]logic.Lit, bool) {
	var model []logic.Lit
	var satisfy func(n Node)
	satisfy = func(n Node) {
		if n > True && !m.isDecision(n) {
			model = append(model, n.literal())
		}
		for prime, sub := range m.cases(n) {
			if sub != False {
				satisfy(prime)
				satisfy(sub)
				return
			}
		}
	}
	satisfy(n)
	slices.SortFunc(model, func(a, b logic.Lit) int { return a.Var() - b.Var() })
	return model, n != False
}

// Size returns the number of decisions under n, and of their elements.
func (m *Manager) Size(n Node) (decisions, elements int) {
	order, _ := m.reachable([]Node{n}, true)
	for _, n := range order {
		if m.isDecision(n) {
			decisions, elements = decisions+1, elements+len(m.stored(n))
		}
	}
	return decisions, elements
}

// Count returns the number of models, over all the variables of the vtree.
func (m *Manager) Count(n Node) *big.Int {
	// Every share of the assignments is a multiple of 2^-vars, so this precision is exact.
	count, _ := m.weigh(n, uint(m.vtree.Vars()+1), func(logic.Lit) float64 { return 1 }).Int(nil)
	return count
}

// WeightedCount returns the sum, over the models, of the product of their literals' weights. These are finite and not
// negative. The result has a wider exponent than a float64, so it neither underflows nor overflows.
func (m *Manager) WeightedCount(n Node, weight func(logic.Lit) float64) *big.Float {
	return m.weigh(n, 128, weight)
}

// weigh scales each variable's two weights to sum to 1. A node that skips a variable then needs no factor for it.
func (m *Manager) weigh(root Node, precision uint, weight func(logic.Lit) float64) *big.Float {
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }
	both := func(l logic.Lit) *big.Float {
		sum := number(weight(l))
		return sum.Add(sum, number(weight(-l)))
	}
	total := number(1)
	for v := 0; v < len(m.vtree.nodes); v += 2 {
		total.Mul(total, both(logic.Lit(m.vtree.nodes[v].variable)))
		trim(total)
	}
	if total.Sign() == 0 {
		return total
	}
	order, place := m.reachable([]Node{root}, false)
	shares, product := make([]*big.Float, len(order)), number(0)
	for i, n := range order {
		share := number(0)
		switch {
		case n <= True:
			share.SetInt64(int64(n))
		case !m.isDecision(n):
			sum := both(n.literal())
			share.SetPrec(min(precision, 128)).Quo(number(weight(n.literal())), sum)
		}
		for prime, sub := range m.cases(n) {
			if sub != False {
				share.Add(share, product.Mul(shares[place[prime]], shares[place[sub]]))
			}
		}
		shares[i] = trim(share)
	}
	return total.Mul(total, shares[place[root]])
}

// trim drops the zeros that products leave at the end of a mantissa, which would make later products slow.
func trim(x *big.Float) *big.Float {
	precision := x.Prec()
	return x.SetPrec(max(x.MinPrec(), 1)).SetPrec(precision)
}

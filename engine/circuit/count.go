package circuit

import (
	"math/big"
	"slices"

	"pacstream/engine/logic"
)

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
func (m *Manager) Count(n Node) *big.Int { return m.Models(n).Count() }

// Models is a function that has been compiled far enough to be counted.
type Models struct {
	variables []int
	share     func(weights) *big.Float // of the total weight
}

// Models returns those of a node, over all the variables of the vtree.
func (m *Manager) Models(root Node) *Models {
	models := &Models{share: func(w weights) *big.Float { return m.share(root, w) }}
	for v := 0; v < len(m.vtree.nodes); v += 2 {
		models.variables = append(models.variables, m.vtree.Variable(Vnode(v)))
	}
	return models
}

// CompileModels compiles a CNF from the bottom up, on the vtree if that is not nil, or else from the top down. Its error
// is ErrBudget.
func CompileModels(budget int, cnf logic.CNF, vtree *Vtree) (*Models, error) {
	f := CNF(cnf)
	f.Vtree = vtree
	if vtree == nil {
		f.Vtree = AutoVtree(f.Vars, f.Groups)
	}
	// Most formulas that fit at all fit in far less, so the search need not wait for the whole budget to be spent.
	const trial = 16
	m, roots, err := Compile(budget/trial, f)
	if err == nil {
		return m.Models(roots[0]), nil
	}
	s := newSearch(cnf, budget)
	root := s.compile(logic.CNF{})
	if !s.spent() {
		return s.models(root, cnf.Vars), nil
	}
	m, roots, err = Compile(budget, f)
	if err != nil {
		return nil, err
	}
	return m.Models(roots[0]), nil
}

// Vars returns the number of variables.
func (ms *Models) Vars() int { return len(ms.variables) }

// Count returns the number of models.
func (ms *Models) Count() *big.Int {
	// Every share of the assignments is a multiple of 2^-vars, so this precision is exact.
	count, _ := ms.weigh(weights{uint(ms.Vars() + 1), func(logic.Lit) float64 { return 1 }}).Int(nil)
	return count
}

// WeightedCount returns the sum, over the models, of the product of their literals' weights. These are finite and not
// negative. The result has a wider exponent than a float64, so it neither underflows nor overflows.
func (ms *Models) WeightedCount(weight func(logic.Lit) float64) *big.Float {
	return ms.weigh(weights{128, weight})
}

func (ms *Models) weigh(w weights) *big.Float {
	total := w.number(1)
	for _, v := range ms.variables {
		trim(total.Mul(total, w.both(logic.Lit(v))))
	}
	if total.Sign() == 0 {
		return total
	}
	return total.Mul(total, ms.share(w))
}

// weights scales each variable's two weights to sum to 1. A node that skips a variable then needs no factor for it.
type weights struct {
	precision uint
	of        func(logic.Lit) float64
}

func (w weights) number(x float64) *big.Float {
	return new(big.Float).SetPrec(w.precision).SetFloat64(x)
}

func (w weights) both(l logic.Lit) *big.Float {
	sum := w.number(w.of(l))
	return sum.Add(sum, w.number(w.of(-l)))
}

func (w weights) share(l logic.Lit) *big.Float {
	return trim(new(big.Float).SetPrec(min(w.precision, 128)).Quo(w.number(w.of(l)), w.both(l)))
}

func (m *Manager) share(root Node, w weights) *big.Float {
	order, place := m.reachable([]Node{root}, false)
	shares, product := make([]*big.Float, len(order)), w.number(0)
	for i, n := range order {
		share := w.number(0)
		switch {
		case n <= True:
			share.SetInt64(int64(n))
		case !m.isDecision(n):
			share = w.share(n.literal())
		}
		for prime, sub := range m.cases(n) {
			if sub != False {
				share.Add(share, product.Mul(shares[place[prime]], shares[place[sub]]))
			}
		}
		shares[i] = trim(share)
	}
	return shares[place[root]]
}

// trim drops the zeros that products leave at the end of a mantissa, which would make later products slow.
func trim(x *big.Float) *big.Float {
	precision := x.Prec()
	return x.SetPrec(max(x.MinPrec(), 1)).SetPrec(precision)
}

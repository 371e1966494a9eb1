package circuit

import (
	"math/big"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// dnnf is a decision-DNNF: the trace of a search. Unlike an SDD it follows no vtree, so it can be counted and
// evaluated, but not combined with another.
type dnnf struct {
	conjunctions []conjunction
	decisions    [][2]conjunctionID // of which one has a variable true, and the other false
	literals     []logic.Lit
	parts        []decisionID
}

// conjunction is some literals and decisions that share no variable. It gives where they end; they start where those
// of the conjunction before it do.
type conjunction struct{ literals, parts int32 }

type (
	conjunctionID int32
	decisionID    int32
)

// The first of each has no models.
const (
	contradiction conjunctionID = 0
	unsatisfiable decisionID    = 0
)

func newDNNF() dnnf {
	return dnnf{conjunctions: make([]conjunction, 1), decisions: make([][2]conjunctionID, 1)}
}

func (d *dnnf) size() int { return len(d.literals) + len(d.parts) }

func (d *dnnf) conjoin(literals []logic.Lit, parts []decisionID) conjunctionID {
	d.literals, d.parts = append(doubled(d.literals, len(literals)), literals...), append(doubled(d.parts, len(parts)), parts...)
	d.conjunctions = append(doubled(d.conjunctions, 1), conjunction{int32(len(d.literals)), int32(len(d.parts))})
	return conjunctionID(len(d.conjunctions) - 1)
}

func (d *dnnf) disjoin(a, b conjunctionID) decisionID {
	if a == contradiction && b == contradiction {
		return unsatisfiable
	}
	d.decisions = append(doubled(d.decisions, 1), [2]conjunctionID{a, b})
	return decisionID(len(d.decisions) - 1)
}

func (d *dnnf) operands(id conjunctionID) ([]logic.Lit, []decisionID) {
	from, to := d.conjunctions[id-1], d.conjunctions[id]
	return d.literals[from.literals:to.literals], d.parts[from.parts:to.parts]
}

// models returns those of a root, over the variables 1..vars.
func (d *dnnf) models(root conjunctionID, vars int) *Models {
	return &Models{lists.Indexes(vars + 1)[1:], func(w weights) *big.Float { return d.share(root, w) }}
}

// share returns the part of the total weight that the models of a root have.
func (d *dnnf) share(root conjunctionID, w weights) *big.Float {
	ofDecision, ofLiteral := make([]*big.Float, len(d.decisions)), map[logic.Lit]*big.Float{}
	var share func(id conjunctionID) *big.Float
	share = func(id conjunctionID) *big.Float {
		if id == contradiction {
			return w.number(0)
		}
		product := w.number(1)
		literals, parts := d.operands(id)
		for _, l := range literals {
			if ofLiteral[l] == nil {
				ofLiteral[l] = w.share(l)
			}
			product.Mul(product, ofLiteral[l])
		}
		for _, part := range parts {
			if ofDecision[part] == nil {
				sum := share(d.decisions[part][0])
				ofDecision[part] = trim(sum.Add(sum, share(d.decisions[part][1])))
			}
			trim(product).Mul(product, ofDecision[part])
		}
		return trim(product)
	}
	return share(root)
}

// netlist translates the roots. A variable past the given number is taken to be free.
func (d *dnnf) netlist(roots []conjunctionID, vars int) *netlist {
	n := newNetlist()
	ofDecision, ofLiteral := make([]wire, len(d.decisions)), map[logic.Lit]wire{}
	var translate func(id conjunctionID) product
	translate = func(id conjunctionID) product {
		var factors []wire
		literals, parts := d.operands(id)
		for _, l := range literals {
			if l.Var() > vars {
				continue
			}
			if ofLiteral[l] == zero {
				ofLiteral[l] = n.input(l)
			}
			factors = append(factors, ofLiteral[l])
		}
		slices.Sort(factors) // so that conjunctions with the same literals share their gates
		for _, part := range parts {
			if ofDecision[part] == zero {
				var terms []product
				for _, branch := range d.decisions[part] {
					if branch != contradiction {
						terms = append(terms, translate(branch))
					}
				}
				ofDecision[part] = n.sum(terms)
			}
			factors = append(factors, ofDecision[part])
		}
		all := product{one, one}
		for _, factor := range factors {
			all = product{n.sum([]product{all}), factor}
		}
		return all
	}
	for _, root := range roots {
		output := zero
		if root != contradiction {
			output = n.sum([]product{translate(root)})
		}
		n.outputs = append(n.outputs, output)
	}
	return &n
}

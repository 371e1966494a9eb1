package reason

import (
	"math/big"

	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// largestTranslation is the size past which a part of a formula is left out, which can only weaken the whole.
const largestTranslation = 1 << 13

// formula returns a condition on unknowns that holds wherever a propositional formula does.
func (a *algebra) formula(r ref) *reals.Formula {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.translate(r)
}

// whole reports whether every formula so far was translated with nothing left out.
func (a *algebra) whole() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return !a.weakened
}

func (a *algebra) translate(r ref) *reals.Formula {
	f, ok := a.translated[r]
	if !ok {
		f = a.translateGate(a.gate(r), r&1)
		if f.Size() > largestTranslation {
			f, a.weakened = reals.True, true
		}
		a.translated[r] = f
	}
	return f
}

// translateGate negates the gate if sign is 1.
func (a *algebra) translateGate(g *gate, sign ref) *reals.Formula {
	all, some := reals.And, reals.Or
	if sign != 0 {
		all, some = some, all
	}
	switch g.kind {
	case constantGate:
		return some()
	case cutGate:
		return a.cutFormula(g.variable, int(g.bound), sign == 0)
	case xorGate:
		x, y := g.args[0]^sign, g.args[1]
		return reals.Or(reals.And(a.translate(x), a.translate(y.not())), reals.And(a.translate(x.not()), a.translate(y)))
	case atLeastGate:
		return a.sumFormula(g, g.bound, sign == 0)
	case equationGate:
		return all(a.sumFormula(g, g.bound, sign == 0), a.sumFormula(g, g.bound+1, sign != 0))
	}
	args := lists.Map(g.args, func(arg ref) *reals.Formula { return a.translate(arg ^ sign) })
	return all(args...)
}

// cutFormula says that a variable's class reaches the given one, or that it does not.
func (a *algebra) cutFormula(variable, class int, reaches bool) *reals.Formula {
	r := &a.readings[variable]
	if r.value == nil {
		between := big.NewRat(int64(2*class-1), 2) // no class ties with it
		if reaches {
			return reals.Within(reals.Variable(variable), reals.Above(between, false))
		}
		return reals.Within(reals.Variable(variable), reals.Below(between, true))
	}
	cases := []*reals.Formula{a.undefined(r)}
	for _, interval := range a.table.Variables[variable].Intervals(func(c int) bool { return c >= class == reaches }) {
		cases = append(cases, r.value.Within(interval, a.isWhole))
	}
	return reals.Or(cases...)
}

// sumFormula says that the weights of a gate's true arguments reach a bound, or that they do not.
func (a *algebra) sumFormula(g *gate, bound int64, reaches bool) *reals.Formula {
	direction := int64(1)
	if !reaches {
		direction, bound = -1, 1-bound
	}
	args, weights, rest := make([]ref, len(g.args)), make([]int64, len(g.args)), int64(0)
	for i, weight := range g.weights {
		args[i], weights[i] = g.args[i], direction*weight
		if weights[i] < 0 {
			args[i], weights[i], bound = args[i].not(), -weights[i], bound-weights[i]
		}
		rest += weights[i]
	}
	built := map[[2]int64]*reals.Formula{}
	var from func(i int, bound, rest int64) *reals.Formula
	from = func(i int, bound, rest int64) *reals.Formula {
		key := [2]int64{int64(i), bound}
		switch {
		case bound <= 0:
			return reals.True
		case bound > rest:
			return reals.False
		case len(built) > largestTranslation:
			a.weakened = true
			return reals.True
		case built[key] == nil:
			with, without := from(i+1, bound-weights[i], rest-weights[i]), from(i+1, bound, rest-weights[i])
			built[key] = reals.Or(reals.And(a.translate(args[i]), with), without)
		}
		return built[key]
	}
	return from(0, bound, rest)
}

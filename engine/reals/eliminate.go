package reals

import (
	"maps"
	"slices"

	"pacstream/engine/lists"
)

// Budget is the work that may still be done, counted in the terms that are read or written.
type Budget struct{ Steps int }

// Spent reports whether some work was cut short.
func (b *Budget) Spent() bool { return b.Steps < 0 }

func (b *Budget) spend(steps int) (affordable bool) {
	b.Steps -= steps
	return b.Steps >= 0
}

// Eliminate returns a formula over the other variables, which holds just where some real values of the masked ones
// make f hold. A product of several masked variables counts as a variable of its own, which can only weaken the result.
// The result is True if the budget is Spent.
func Eliminate(f *Formula, masked func(v int) bool, budget *Budget) *Formula {
	if !budget.spend(f.size) {
		return True
	}
	e := eliminator{budget, func(v int) bool { return v < 0 || masked(v) }}
	f = e.simplify(e.exists(e.simplify(linearize(f, masked))))
	if budget.Spent() {
		return True
	}
	return f
}

// linearize gives each product of masked variables a negative variable in its place.
func linearize(f *Formula, masked func(v int) bool) *Formula {
	products := map[string]int{}
	return f.rewrite(func(c *Formula) *Formula {
		if c.sum.Degree() == 1 {
			return c
		}
		terms := slices.Clone(c.sum)
		for i, t := range terms {
			hidden := lists.Without(t.Factors, func(v int) bool { return !masked(v) })
			if len(hidden) < 2 {
				continue
			}
			key := Polynomial{{one, hidden}}.key()
			if products[key] == 0 {
				products[key] = -1 - len(products)
			}
			terms[i].Factors = append([]int{products[key]}, lists.Without(t.Factors, masked)...)
		}
		return Within(collect(terms), c.interval)
	})
}

// eliminator works on formulas in which no term has more than one masked factor.
type eliminator struct {
	*Budget
	masked func(v int) bool
}

func (e *eliminator) simplify(f *Formula) *Formula {
	if !e.spend(f.size) {
		return True
	}
	return f.Assuming(True)
}

func (e *eliminator) exists(f *Formula) *Formula {
	if e.Spent() {
		return True
	}
	var results []*Formula
	if f.kind == disjunction {
		for _, arg := range f.args {
			results = append(results, e.exists(arg))
			if results[len(results)-1] == True {
				return True
			}
		}
		return Or(results...)
	}
	results, groups := e.separate(f.conjuncts())
	for _, group := range groups {
		results = append(results, e.exists(e.simplify(e.step(group))))
		if results[len(results)-1] == False {
			return False
		}
	}
	return And(results...)
}

// separate sets aside the formulas with no masked variable, and puts the others in groups that share none.
func (e *eliminator) separate(formulas []*Formula) (visible []*Formula, groups [][]*Formula) {
	parent, first := make([]int, len(formulas)), map[int]int{}
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	hides := make([]bool, len(formulas))
	for i, f := range formulas {
		parent[i] = i
		f.eachVariable(func(v int) {
			if !e.masked(v) {
				return
			}
			hides[i] = true
			if other, seen := first[v]; seen {
				parent[root(i)] = root(other)
			} else {
				first[v] = i
			}
		})
	}
	byRoot := make([][]*Formula, len(formulas))
	for i, f := range formulas {
		if hides[i] {
			byRoot[root(i)] = append(byRoot[root(i)], f)
		} else {
			visible = append(visible, f)
		}
	}
	return visible, slices.DeleteFunc(byRoot, func(group []*Formula) bool { return group == nil })
}

// step eliminates at least one variable from a conjunction, or else splits it into cases.
func (e *eliminator) step(group []*Formula) *Formula {
	if len(group) == 1 && group[0].kind == disjunction {
		return group[0]
	}
	if x, value, ok := e.solve(group); ok {
		return And(group...).rewrite(func(c *Formula) *Formula {
			if !c.sum.mentions(x) || !e.spend(c.size*len(value)) {
				return c
			}
			slope, rest := c.sum.split(x)
			return Within(rest.plus(slope.times(value)), c.interval)
		})
	}
	var plain, others []*Formula
	for _, f := range group {
		if f.kind == comparison && !slices.ContainsFunc(f.sum, e.variesInSlope) {
			plain = append(plain, f)
		} else {
			others = append(others, f)
		}
	}
	uses, entangled := e.uses(plain), e.uses(others)
	maps.DeleteFunc(uses, func(v int, _ use) bool { return entangled[v] != use{} })
	if len(uses) > 0 {
		return And(append(others, e.project(plain, uses))...)
	}
	if cases := splitCases(group, fewCases); cases != nil {
		return cases
	}
	x := cheapest(e.uses(group))
	var with, without []*Formula
	for _, f := range group {
		if f.mentions(x) {
			with = append(with, f)
		} else {
			without = append(without, f)
		}
	}
	if left, ok := e.fourierMotzkin(x, And(with...)); ok {
		return And(append(without, left)...)
	}
	if cases := splitCases(group, manyCases); cases != nil {
		return cases
	}
	return And(append(without, e.byTestPoints(x, And(with...)))...)
}

// Splitting is tried first if it gives few cases. Up to many, it still beats test points, whose formulas grow fast.
const fewCases, manyCases = 16, 1 << 16

// splitCases splits a conjunction at its shortest disjunction, unless splitting at all of them would give more than so
// many cases. Each case may then have equations to solve, and rows to prune.
func splitCases(formulas []*Formula, most int) *Formula {
	count, at := 1, -1
	for i, f := range formulas {
		if f.kind != disjunction {
			continue
		}
		count = min(count*len(f.args), hugeSize)
		if at < 0 || len(f.args) < len(formulas[at].args) {
			at = i
		}
	}
	if at < 0 || count > most {
		return nil
	}
	var cases []*Formula
	for _, arg := range formulas[at].args {
		cases = append(cases, And(slices.Concat(formulas[:at], []*Formula{arg}, formulas[at+1:])...))
	}
	return Or(cases...)
}

// variesInSlope reports whether the term multiplies a masked variable by a visible one.
func (e *eliminator) variesInSlope(t Term) bool {
	return len(t.Factors) > 1 && slices.ContainsFunc(t.Factors, e.masked)
}

// solve finds the shortest equation that gives the value of a masked variable without dividing by another variable.
func (e *eliminator) solve(formulas []*Formula) (x int, value Polynomial, ok bool) {
	for _, f := range formulas {
		if f.kind != comparison || !f.interval.IsPoint() || ok && len(f.sum) > len(value) {
			continue
		}
		for _, t := range f.sum {
			if len(t.Factors) > 1 || !e.masked(t.Factors[0]) {
				continue
			}
			if slope, rest := f.inequalities()[0].split(t.Factors[0]); slope.isConstant() {
				x, value, ok = t.Factors[0], rest.scaled(negate(invert(t.Coefficient))), true
				break
			}
		}
	}
	return x, value, ok
}

// use counts the bounds that comparisons put on a variable.
type use struct{ lower, upper int }

func (e *eliminator) uses(formulas []*Formula) map[int]use {
	uses := map[int]use{}
	note := func(c *Formula) bool {
		for _, t := range c.sum {
			i := slices.IndexFunc(t.Factors, e.masked)
			if i < 0 {
				continue
			}
			lower, upper := count(c.interval.Low.Value != nil), count(c.interval.High.Value != nil)
			if len(t.Factors) > 1 {
				lower, upper = lower+upper, lower+upper
			} else if t.Coefficient.Sign() < 0 {
				lower, upper = upper, lower
			}
			u := uses[t.Factors[i]]
			uses[t.Factors[i]] = use{u.lower + lower, u.upper + upper}
		}
		return false
	}
	for _, f := range formulas {
		f.some(note)
	}
	return uses
}

// cheapest returns the variable whose elimination adds the fewest comparisons, and of several the lowest.
func cheapest(uses map[int]use) int {
	best, least := 0, hugeSize
	for v, u := range uses {
		if growth := u.lower*u.upper - u.lower - u.upper; growth < least || growth == least && v < best {
			best, least = v, growth
		}
	}
	return best
}

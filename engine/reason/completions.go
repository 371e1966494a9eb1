package reason

import (
	"cmp"
	"maps"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// disagree finds completions with different results, and a few masked fields that decide between them.
func (p *Program) disagree(q *question, classOf func(int) int) (completions []Completion, collect []column.Path) {
	e := newEncoding(p.formulas, q.given, false)
	outcomes, observed := e.literals(q.formulas), e.observe(classOf, nil)
	shown := func(v int) bool { return classOf(v) != atom.Masked }
	own := lists.Without(q.variables, shown)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(e.cuts)), func(v int) bool { return shown(v) || slices.Contains(own, v) })
	s := e.newSolver()
	for result, outcome := range outcomes {
		found := s.solve(append(observed, outcome), everyLine)
		if found.verdict != satisfiable || len(completions) == 2 {
			continue
		}
		c := Completion{Result: Result(result)}
		for _, v := range slices.Concat(own, others) {
			class := 0
			for _, cut := range e.cuts[v] {
				if found.model[e.variables[cut].Code()] {
					class = int(p.gate(cut).bound)
				}
			}
			c.Values = append(c.Values, p.table.Variables[v].Example(class))
		}
		completions = append(completions, c)
	}
	for _, o := range p.observations(p.deciding(e, outcomes, observed, own)) {
		for _, field := range o.Fields() {
			if !slices.ContainsFunc(collect, func(other column.Path) bool { return slices.Equal(field, other) }) {
				collect = append(collect, field)
			}
		}
	}
	return completions, collect
}

// deciding shrinks a set of masked variables for as long as no two completions that agree on it have different
// results. It searches two copies of the encoding, tied together at those variables.
func (p *Program) deciding(e *encoding, outcomes, observed []logic.Lit, masked []int) []int {
	size := logic.Lit(len(e.meanings) - 1)
	twin := func(l logic.Lit) logic.Lit { return l + size*logic.Lit(cmp.Compare(l, 0)) }
	constraints := e.linears()
	for _, c := range constraints {
		c.literals = slices.Clone(c.literals)
		for i := range c.literals {
			c.literals[i] += logic.Code(2 * size)
		}
		constraints = append(constraints, c)
	}
	for _, v := range masked {
		for _, cut := range e.cuts[v] {
			for _, l := range []logic.Lit{e.variables[cut], -e.variables[cut]} {
				constraints = append(constraints, linear{literals: []logic.Code{l.Code(), twin(l).Not().Code()}, bound: 1, origin: len(p.lines) + v})
			}
		}
	}
	both := slices.Concat(observed, lists.Map(observed, twin))
	s := newSolver(constraints, 2*int(size)+1)
	return shrink(masked, func(tied []int) bool {
		inUse := func(origin int) bool { return origin < len(p.lines) || slices.Contains(tied, origin-len(p.lines)) }
		return len(tied) > 0 && !slices.ContainsFunc(outcomes[:2], func(outcome logic.Lit) bool {
			return s.solve(append(both, outcome, -twin(outcome)), inUse).verdict != unsatisfiable
		})
	})
}

// mayOverlook reports whether the knowledge might rule out a completion in a way that no search here can see: a masked
// field is under a pattern or a call that is taken for a value of its own, and a condition names it elsewhere too.
func (j *Judge) mayOverlook(q *question, n *inquiry, row int) bool {
	p := j.program
	bearing := slices.Concat(q.variables, variablesOf(factsOf(q.given)))
	for i := 0; n != nil && i < len(n.given); i++ {
		bearing = append(bearing, p.support(p.arithmetic.facts[n.given[i]].formula)...)
	}
	shown := func(v int) bool { return j.classes(row)(v) != atom.Masked }
	all := append(slices.Collect(maps.Keys(p.knowledge.componentOf)), q.variables...)
	return p.overlap(slices.DeleteFunc(bearing, shown), p.routesOf(slices.DeleteFunc(all, shown)))
}

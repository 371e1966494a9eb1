package reason

import (
	"maps"
	"math/bits"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// The proof systems of rules whose outcomes are not known to be exact.
const (
	UnitPropagation = "unit propagation"
	// LinearArithmetic is exact for every record that is not counted as over budget.
	LinearArithmetic = "linear arithmetic"
	// LinearRelaxation also takes whole numbers for reals, and some products and calls for numbers of their own.
	LinearRelaxation = "linear relaxation"
	// FreePropositions takes each pattern, call or quantifier over a masked field to be independent of the rest.
	FreePropositions = "free propositions"
)

// trialSteps bounds the work of trying every pattern of a program's rules, at about a tenth of a second.
const trialSteps = 500_000

// ProofSystem names the incomplete reasoning that the rule's outcomes rest on. It is empty if they are exact.
func (p *Program) ProofSystem(rule int) string {
	switch r := p.rules[rule]; {
	case r.Search != nil:
		return r.Search.System.String()
	case r.informed.propagated:
		return UnitPropagation
	}
	return p.weakerSystems()[rule]
}

// findWeakerSystems says, for each rule, why a circuit might not be enough to make its outcomes exact.
func (p *Program) findWeakerSystems() []string {
	systems := make([]string, len(p.rules))
	if p.arithmetic != nil {
		systems = p.findArithmeticSystems()
	}
	known := p.routesOf(slices.Collect(maps.Keys(p.knowledge.componentOf)))
	isFree := func(variables []int, others ...routes) bool {
		return slices.ContainsFunc(variables, p.rangesOverArray) || p.overlap(variables, others...)
	}
	free := map[int]bool{} // by line
	for _, f := range factsOf(p.knowledge.components) {
		free[f.line] = free[f.line] || isFree(f.variables, known)
	}
	maps.DeleteFunc(free, func(_ int, is bool) bool { return !is })
	for i, r := range p.rules {
		if own := r.informed.variables; systems[i] != LinearRelaxation &&
			(isFree(own, known, p.routesOf(own)) || len(free) > 0 && slices.ContainsFunc(p.LinesOf(i), func(line int) bool { return free[line] })) {
			systems[i] = FreePropositions
		}
	}
	return systems
}

func (p *Program) findArithmeticSystems() []string {
	a := p.arithmetic
	for _, r := range p.rules {
		if q := r.informed.linear; q != nil {
			q.checks()
			for _, part := range q.parts {
				part.checks()
			}
		}
	}
	systems := make([]string, len(p.rules))
	t := &trial{patterns: a.newPatterns(), steps: trialSteps, tried: map[*linearQuestion]bool{}}
	relaxed := map[*component]bool{}
	for _, c := range p.knowledge.components {
		relaxed[c] = slices.ContainsFunc(c.facts, func(f fact) bool { return a.relaxes(f.variables) })
	}
	for i, r := range p.rules {
		switch q := r.informed.linear; {
		case a.relaxes(r.informed.variables) || slices.ContainsFunc(r.informed.given, func(c *component) bool { return relaxed[c] }):
			systems[i] = LinearRelaxation
		case q == nil:
		case !a.exactOverReals(q):
			systems[i] = LinearRelaxation
		case !t.fits(q) || !t.fits(r.uninformed.linear) || slices.ContainsFunc(q.parts, func(p *part) bool { return !t.fits(p.consistency) }):
			systems[i] = LinearArithmetic
		}
	}
	return systems
}

func (a *algebra) relaxes(variables []int) bool {
	return slices.ContainsFunc(variables, func(v int) bool { return a.readings[v].relaxed })
}

func (a *arithmetic) exactOverReals(q *linearQuestion) bool {
	return a.whole() && !slices.ContainsFunc(q.parts, func(p *part) bool { return a.relaxes(p.variables) }) &&
		!slices.ContainsFunc(q.all, func(unknown int) bool {
			n := a.number(unknown)
			return n != nil && (n.opaque || n.Integer && q.links(unknown))
		})
}

// trial eliminates every pattern that a question can meet, if it has few unknowns.
type trial struct {
	*patterns
	steps  int
	tried  map[*linearQuestion]bool
	failed bool
}

// fits reports whether no record can be over budget.
func (t *trial) fits(q *linearQuestion) bool {
	if fits, done := t.tried[q]; done || q == nil {
		return fits || q == nil
	}
	if len(q.all) >= bits.Len(column.MaxRows) || t.steps < 0 {
		return false
	}
	rows := 1 << len(q.all)
	for i, unknown := range q.all {
		t.masks[unknown] = bitmap.New(rows)
		for row := range rows {
			if row>>i&1 != 0 {
				t.masks[unknown].Set(row)
			}
		}
	}
	for _, p := range q.parts {
		t.findSolvable(p, rows)
	}
	t.failed = false
	t.group(q, slices.Repeat(bitmap.Bitmap{^uint64(0)}, bitmap.Words(rows)), rows, t)
	t.tried[q] = !t.failed
	return !t.failed
}

func (t *trial) visit(_ rowSet, tooLarge bool) {
	t.failed = t.failed || tooLarge || t.steps < 0
	if !t.failed {
		left := t.residual(nil)
		t.steps, t.failed = t.steps-left.steps, left.checks == nil
	}
}

package reason

import (
	"slices"
	"sync"

	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

// arithmetic is the knowledge as conditions on real unknowns. A circuit takes each comparison for a proposition of its
// own, and so finds outcomes possible that the numbers rule out. That happens only where a record masks a linking
// number: one that several variables of the table name, or that is under abs, min, max or a product.
type arithmetic struct {
	*algebra
	facts   []fact  // whose variables are unknowns
	factsOf [][]int // by unknown
	partOf  []*part // by unknown
	namedBy []int   // by unknown: the one variable of the knowledge that names it, or several, or 0 for none
	parts   []*part

	definitions   []definition
	definitionsOf [][]int // by unknown

	residuals *residualCache
}

const several = -1

// The classes of a comparison.
const (
	less = iota
	equal
	greater
)

// definition is a linear equation that the knowledge states outright. It gives the value of any one of its unknowns.
type definition struct {
	facts    [2]int // one for each direction
	unknowns []int
}

// part is knowledge that shares no unknown with the rest.
type part struct {
	facts       []int
	definitions []int
	variables   []int // of the table
	unknowns    []int
	// consistency asks whether a record has a completion. It is nil if no number links.
	consistency *linearQuestion
	checks      func() []*reals.Check // by fact
}

// linearQuestion asks of each of some formulas whether it can be true, given some parts of the knowledge.
type linearQuestion struct {
	formulas  []ref
	variables []int // of the table, in the formulas
	own       []int // the unknowns of those
	parts     []*part
	linking   []int // in order
	all       []int // the unknowns of the formulas and the parts
	checks    func() []*reals.Check
}

func (q *linearQuestion) links(unknown int) bool {
	_, found := slices.BinarySearch(q.linking, unknown)
	return found
}

// newArithmetic returns nil if no condition names a number.
func newArithmetic(algebra *algebra, known knowledge) *arithmetic {
	if len(algebra.numbers) == 0 && !slices.ContainsFunc(algebra.readings, func(r reading) bool { return r.relaxed }) {
		return nil
	}
	n := algebra.unknowns()
	a := &arithmetic{
		algebra: algebra, factsOf: make([][]int, n), partOf: make([]*part, n), namedBy: make([]int, n),
		definitionsOf: make([][]int, n), residuals: newResidualCache(),
	}
	var facts []fact
	for _, f := range factsOf(known.components) {
		for _, v := range f.variables {
			a.name(v, func(unknown int) *int { return &a.namedBy[unknown] })
		}
		unknowns := a.unknownsOf(f.variables)
		if len(unknowns) == 0 { // it compares constants, and divides by zero
			unknowns = []int{0}
		}
		facts = append(facts, fact{f.formula, f.line, unknowns})
	}
	a.parts = lists.Map(partition(facts, n).components, func(c *component) *part { return a.newPart(c.facts) })
	return a
}

// name notes that a variable names its unknowns.
func (a *algebra) name(variable int, namedBy func(unknown int) *int) {
	for _, unknown := range a.readings[variable].unknowns {
		if by := namedBy(unknown); !a.readings[variable].free || *by != 0 && *by != variable {
			*by = several
		} else {
			*by = variable
		}
	}
}

func (a *arithmetic) newPart(facts []fact) *part {
	p := &part{}
	var formulas []ref
	for _, f := range facts {
		for _, unknown := range f.variables {
			if a.partOf[unknown] == nil {
				a.partOf[unknown], p.unknowns = p, append(p.unknowns, unknown)
			}
			a.factsOf[unknown] = append(a.factsOf[unknown], len(a.facts))
		}
		p.facts, a.facts, formulas = append(p.facts, len(a.facts)), append(a.facts, f), append(formulas, f.formula)
	}
	slices.Sort(p.unknowns)
	a.findDefinitions(p)
	p.variables, p.checks = a.support(formulas...), a.lazyChecks(formulas)
	linking := lists.Without(p.unknowns, func(unknown int) bool { return a.namedBy[unknown] != several })
	if len(linking) > 0 {
		p.consistency = &linearQuestion{formulas: []ref{truth}, parts: []*part{p}, linking: linking, all: p.unknowns}
	}
	return p
}

func (a *arithmetic) findDefinitions(p *part) {
	notLess := map[int]int{} // by variable: the fact that says so
	for _, f := range p.facts {
		if r := a.facts[f].formula; a.gate(r).kind == cutGate && a.gate(r).bound == equal && !r.negated() {
			notLess[a.gate(r).variable] = f
		}
	}
	for _, f := range p.facts {
		r := a.facts[f].formula
		g := a.gate(r)
		other, found := notLess[g.variable]
		if !found || g.kind != cutGate || g.bound != greater || !r.negated() {
			continue
		}
		if reading := &a.readings[g.variable]; reading.value != nil && reading.free && a.table.Variables[g.variable].Against != nil {
			for _, unknown := range reading.unknowns {
				a.definitionsOf[unknown] = append(a.definitionsOf[unknown], len(a.definitions))
			}
			p.definitions, a.definitions = append(p.definitions, len(a.definitions)), append(a.definitions, definition{[2]int{other, f}, reading.unknowns})
		}
	}
}

func (a *algebra) lazyChecks(formulas []ref) func() []*reals.Check {
	return sync.OnceValue(func() []*reals.Check {
		return lists.Map(formulas, func(r ref) *reals.Check { return new(reals.NewCheck(a.formula(r))) })
	})
}

// question returns the question, with or without the knowledge, whether or not any number links.
func (a *arithmetic) question(formulas []ref, informed bool) *linearQuestion {
	q := &linearQuestion{formulas: formulas, variables: a.support(formulas...), checks: a.lazyChecks(formulas)}
	q.own = a.unknownsOf(q.variables)
	q.all = slices.Clone(q.own)
	namedBy := make([]int, len(q.own))
	for i, unknown := range q.own {
		p := a.partOf[unknown]
		if !informed || p == nil {
			continue
		}
		namedBy[i] = a.namedBy[unknown]
		if !slices.Contains(q.parts, p) {
			q.parts = append(q.parts, p)
		}
	}
	for _, v := range q.variables {
		a.name(v, func(unknown int) *int {
			i, _ := slices.BinarySearch(q.own, unknown)
			return &namedBy[i]
		})
	}
	for i, unknown := range q.own {
		if namedBy[i] == several {
			q.linking = append(q.linking, unknown)
		}
	}
	for _, p := range q.parts {
		q.all = append(q.all, p.unknowns...)
		if p.consistency != nil {
			q.linking = append(q.linking, p.consistency.linking...)
		}
	}
	q.linking, q.all = lists.SortedSet(q.linking), lists.SortedSet(q.all)
	return q
}

// ask returns nil if a circuit answers the question as well as arithmetic would.
func (a *arithmetic) ask(formulas []ref, informed bool) *linearQuestion {
	if a == nil {
		return nil
	}
	if q := a.question(formulas, informed); len(q.linking) > 0 {
		return q
	}
	return nil
}

// facts returns the indexes of all the facts that the question is given.
func (q *linearQuestion) facts() []int {
	return lists.FlatMap(q.parts, func(p *part) []int { return p.facts })
}

// linesOf returns, in order, the lines that some facts are from.
func (a *arithmetic) linesOf(facts []int) []int {
	return lists.SortedSet(lists.Map(facts, func(f int) int { return a.facts[f].line }))
}

// from returns those of the facts that are from some lines, which are in order.
func (a *arithmetic) from(facts, lines []int) []int {
	inUse := among(lines)
	return lists.Without(facts, func(f int) bool { return !inUse(a.facts[f].line) })
}

// known conjoins some facts, and the axioms of some unknowns that are masked.
func (a *arithmetic) known(facts, masked []int) *reals.Formula {
	all := lists.Map(facts, func(f int) *reals.Formula { return a.formula(a.facts[f].formula) })
	for _, unknown := range masked {
		if n := a.number(unknown); n != nil {
			all = append(all, n.axiom)
		}
	}
	return reals.And(all...)
}

// impossible reports whether no record at all satisfies some facts and a formula.
func (a *arithmetic) impossible(facts []int, formula ref, budget *reals.Budget) bool {
	return !budget.Spent() && reals.Impossible(reals.And(a.known(facts, nil), a.formula(formula)), budget)
}

// conflict returns a few lines of a part that no record can satisfy together, if a search finds such.
func (a *arithmetic) conflict(p *part) []int {
	if p.consistency == nil || !a.impossible(p.facts, truth, &reals.Budget{Steps: searchSteps}) {
		return nil
	}
	budget := &reals.Budget{Steps: 10 * searchSteps}
	return shrink(a.linesOf(p.facts), func(fewer []int) bool { return a.impossible(a.from(p.facts, fewer), truth, budget) })
}

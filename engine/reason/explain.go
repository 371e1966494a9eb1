package reason

import (
	"cmp"
	"maps"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/logic"
)

// Result is what a record counts as for a rule.
type Result uint8

// The results. The first three are in the order of an Outcome's bitmaps.
const (
	Proved Result = iota
	Refuted
	OutOfScope
	Unknown
)

func (r Result) String() string {
	return [...]string{"proved", "refuted", "out_of_scope", "unknown"}[r]
}

// At returns the result of one row.
func (o Outcome) At(row int) Result {
	switch {
	case o.unknown(row/64)>>(row%64)&1 != 0:
		return Unknown
	case o.CanPass.Get(row):
		return Proved
	case o.CanFail.Get(row):
		return Refuted
	}
	return OutOfScope
}

// Explanation says why a record counts as it does.
type Explanation struct {
	Result Result
	// Contradiction shows that the record has no completion. All else then leaves the knowledge out.
	Contradiction *Argument
	// Argument shows that the record is Shown. That is Result, unless a bounded proof system left it unknown.
	Argument *Argument
	Shown    Result
	// Completions disagree about an unknown record. Values for the fields to Collect would settle it.
	Completions []Completion
	Collect     []column.Path
}

// Argument leads from a few of a record's values, by a few lines of knowledge, to a conclusion.
type Argument struct {
	Observed []Observation
	Steps    []Step
}

// Observation is a field whose value, or only whose presence, an argument uses.
type Observation struct {
	Field    column.Path
	Presence bool
}

// Completion gives values to the masked fields that bear on a rule, the rule's own first.
type Completion struct {
	Result Result
	Values []string
}

// Explain accounts for one row of the last batch. Each search has a budget, so for very hard knowledge parts of the
// explanation may be missing.
func (j *Judge) Explain(rule, row int) Explanation {
	p, classOf := j.program, j.classes(row)
	x := Explanation{Result: j.Outcome(rule).At(row)}
	q := p.rules[rule].informed
	// Propagation can miss a contradiction that a full search finds.
	if x.Contradiction = p.argue(p.knowledge.components, truth, classOf); x.Contradiction != nil || j.contradictions.Get(row) {
		q = p.rules[rule].uninformed
	}
	for shown, formula := range q.formulas {
		if x.Argument = p.argue(q.given, formula.not(), classOf); x.Argument != nil {
			x.Shown = Result(shown)
			return x
		}
	}
	x.Completions, x.Collect = p.disagree(q, classOf)
	return x
}

// argue shows that a record leaves no room for a formula, or returns nil.
func (p *Program) argue(given []*component, denied ref, classOf func(int) int) *Argument {
	e := newEncoding(p.formulas, given, false)
	denial := e.literal(denied)
	s := newSolver(e.linears(), len(e.meanings))
	assumed := append(e.observe(classOf, nil), denial)
	var lines []int
	if s.solve(assumed, among(nil)).verdict != unsatisfiable {
		found := s.solve(assumed, everyLine)
		if found.verdict != unsatisfiable {
			return nil
		}
		lines = s.fewestLines(assumed, found.origins)
	}
	only := func(variables []int) func(int) int {
		return func(v int) int {
			if _, found := slices.BinarySearch(variables, v); !found {
				return atom.Masked
			}
			return classOf(v)
		}
	}
	var variables []int
	for _, l := range s.solve(assumed, among(lines)).assumptions {
		if g := p.gate(e.meanings[l.Var()]); g.kind == cutGate && classOf(g.variable) != atom.Masked {
			variables = append(variables, g.variable)
		}
	}
	slices.Sort(variables)
	variables = shrink(slices.Compact(variables), func(fewer []int) bool {
		return s.solve(append(e.observe(only(fewer), nil), denial), among(lines)).verdict == unsatisfiable
	})
	return &Argument{p.observations(variables), p.narrate(lines, denied, only(variables))}
}

func (p *Program) observations(variables []int) (observed []Observation) {
	seen := map[string]bool{}
	for _, presence := range []bool{false, true} {
		for _, index := range variables {
			v := p.table.Variables[index]
			for _, field := range v.Fields() {
				if name := lang.FieldName(field); presence == (v.Subject.Op == lang.Has) && !seen[name] {
					seen[name], observed = true, append(observed, Observation{field, presence})
				}
			}
		}
	}
	return observed
}

// disagree finds completions with different results, and a few masked fields that decide between them.
func (p *Program) disagree(q *question, classOf func(int) int) (completions []Completion, collect []column.Path) {
	e := newEncoding(p.formulas, q.given, false)
	outcomes, observed := e.literals(q.formulas), e.observe(classOf, nil)
	shown := func(v int) bool { return classOf(v) != atom.Masked }
	own := slices.DeleteFunc(slices.Clone(q.variables), shown)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(e.cuts)), func(v int) bool { return shown(v) || slices.Contains(own, v) })
	s := newSolver(e.linears(), len(e.meanings))
	for result, outcome := range outcomes {
		found := s.solve(append(observed, outcome), everyLine)
		if found.verdict != satisfiable || len(completions) == 2 {
			continue
		}
		c := Completion{Result: Result(result)}
		for _, v := range slices.Concat(own, others) {
			class := 0
			for _, cut := range e.cuts[v] {
				if found.model[codeOf(e.variables[cut])] {
					class = int(p.gate(cut).bound)
				}
			}
			c.Values = append(c.Values, p.table.Variables[v].Example(class))
		}
		completions = append(completions, c)
	}
	for _, o := range p.observations(p.deciding(e, outcomes, observed, own)) {
		collect = append(collect, o.Field)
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
			c.literals[i] += code(2 * size)
		}
		constraints = append(constraints, c)
	}
	for _, v := range masked {
		for _, cut := range e.cuts[v] {
			for _, l := range []logic.Lit{e.variables[cut], -e.variables[cut]} {
				constraints = append(constraints, linear{literals: []code{codeOf(l), codeOf(-twin(l))}, bound: 1, origin: len(p.lines) + v})
			}
		}
	}
	both := slices.Clone(observed)
	for _, l := range observed {
		both = append(both, twin(l))
	}
	s := newSolver(constraints, 2*int(size)+1)
	return shrink(masked, func(tied []int) bool {
		inUse := func(origin int) bool { return origin < len(p.lines) || slices.Contains(tied, origin-len(p.lines)) }
		return len(tied) > 0 && !slices.ContainsFunc(outcomes[:2], func(outcome logic.Lit) bool {
			return s.solve(append(both, outcome, -twin(outcome)), inUse).verdict != unsatisfiable
		})
	})
}

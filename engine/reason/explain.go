package reason

import (
	"cmp"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reals"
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
	Ranges      []Range
	// NearMisses are in a rule that is refuted, or in lines that are contradicted.
	NearMisses []NearMiss
}

// Argument leads from a few of a record's values, by a few lines of knowledge, to a conclusion.
type Argument struct {
	Observed []Observation
	Steps    []Step
}

// Observation is a field whose value, or only whose presence, an argument uses; or else the value of a call, as a Claim;
// or else something Derived from fields, for which Judge.Evidence has the words.
type Observation struct {
	Field    column.Path
	Presence bool
	Claim    *lang.Expr
	Derived  *lang.Expr
}

// Fields returns the fields from which the observation comes.
func (o Observation) Fields() []column.Path {
	if e := cmp.Or(o.Claim, o.Derived); e != nil {
		return e.Fields()
	}
	return []column.Path{o.Field}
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
	x := Explanation{Result: j.Outcome(rule).At(row), Contradiction: j.argueContradiction(row)}
	q, informed := p.rules[rule].informed, x.Contradiction == nil && !j.contradictions.Get(row)
	if !informed {
		q = p.rules[rule].uninformed
	}
	var n *inquiry
	var linear *linearQuestion
	if p.arithmetic != nil {
		linear = p.arithmetic.question(q.formulas, informed)
		n = j.inquire(row, linear.own, informed)
	}
	byArithmetic := n != nil && slices.ContainsFunc(n.hidden, linear.links)
	for shown := 0; shown < len(q.formulas) && x.Argument == nil; shown++ {
		x.Shown, x.Argument = Result(shown), p.argue(q.given, q.formulas[shown].not(), classOf)
		if x.Argument == nil && byArithmetic {
			x.Argument = n.argue(q.formulas[shown].not())
		}
	}
	var passing *reals.Formula
	if x.Argument == nil {
		x.Shown = Unknown
		x.Completions, x.Collect = p.disagree(q, classOf)
		if byArithmetic {
			x.Completions = n.completions(linear)
		}
		if j.mayOverlook(q, n, row) {
			x.Completions = nil
		}
		if n != nil {
			passing = n.formula(q.formulas[Proved])
		}
	}
	if n != nil {
		x.Ranges = n.ranges(linear.own, passing)
	}
	var suspects []*lang.Expr
	if x.Result == Refuted {
		suspects = append(suspects, p.rules[rule].Expect)
	}
	for _, step := range cmp.Or(x.Contradiction, &Argument{}).Steps {
		suspects = append(suspects, step.Lines...)
	}
	x.NearMisses = j.nearMisses(row, suspects...)
	return x
}

// argueContradiction may find one that the judge's bounded reasoning missed.
func (j *Judge) argueContradiction(row int) *Argument {
	p := j.program
	if found := p.argue(p.knowledge.components, truth, j.classes(row)); found != nil || p.arithmetic == nil {
		return found
	}
	for _, t := range j.refiner.consistency {
		if n := j.inquire(row, t.question.linking, true); n != nil {
			if found := n.argue(truth); found != nil {
				return found
			}
		}
	}
	return nil
}

// argue shows that a record leaves no room for a formula, or returns nil.
func (p *Program) argue(given []*component, denied ref, classOf func(int) int) *Argument {
	e := newEncoding(p.formulas, given, false)
	denial := e.literal(denied)
	s := e.newSolver()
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
	variables = shrink(lists.SortedSet(variables), func(fewer []int) bool {
		return s.solve(append(e.observe(only(fewer), nil), denial), among(lines)).verdict == unsatisfiable
	})
	return &Argument{p.observations(variables), p.narrate(lines, denied, only(variables))}
}

func (p *Program) observations(variables []int) (observed []Observation) {
	seen := map[string]bool{}
	for _, presence := range []bool{false, true} {
		for _, index := range variables {
			v := p.table.Variables[index]
			if derived := v.Derived(); derived != nil {
				if presence {
					observed = append(observed, Observation{Derived: derived})
				}
				continue
			}
			for _, field := range v.Fields() {
				if name := lang.FieldName(field); presence == (v.Subject.Op == lang.Has) && !seen[name] {
					seen[name], observed = true, append(observed, Observation{Field: field, Presence: presence})
				}
			}
		}
	}
	return observed
}

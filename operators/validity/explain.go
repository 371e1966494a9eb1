package validity

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/schemas"
)

// Explainer accounts for what records count as for one rule.
type Explainer struct {
	operator *Operator
	index    int
	judge    *reason.Judge
	survey   *reason.Survey
	columns  map[string]int  // by lang.FieldName
	named    map[string]bool // the fields that some surveyed record has
}

// NewExplainer adds the fields that it reads to the schema.
func (o *Operator) NewExplainer(name string, schema *column.Schema) (*Explainer, error) {
	if j := o.JoinOf(name); j != nil {
		return j.part.NewExplainer(name, schema)
	}
	index, err := o.indexOf(name)
	if err != nil {
		return nil, err
	}
	schema.Removals = o.rules[index].removals
	x := o.newExplainer(schema)
	x.index, x.survey = index, x.judge.NewSurvey(index)
	return x, nil
}

func (o *Operator) newExplainer(schema *column.Schema) *Explainer {
	x := &Explainer{operator: o, judge: o.program.NewJudge(schema), columns: map[string]int{}, named: map[string]bool{}}
	for i, field := range schema.Fields {
		// A field may have several columns, of which that for len, type or keys has no value to show.
		name, shape := lang.FieldName(field.Path), field.Kind == column.Size || field.Kind == column.Type || field.Kind == column.Keyset
		if _, known := x.columns[name]; !known || !shape {
			x.columns[name] = i
		}
	}
	return x
}

func (x *Explainer) subject() schemas.Subject {
	r := &x.operator.rules[x.index]
	s := schemas.Subject{Rule: r.Claim.Rule.Name.Value, Expect: r.Expect.String(), ProofSystem: cmp.Or(r.ProofSystem, schemas.Exact)}
	if r.When != nil {
		s.When = r.When.String()
	}
	return s
}

// Explain accounts for one row of a sealed batch.
func (x *Explainer) Explain(b *column.Batch, row int) schemas.Explanation {
	x.judge.Judge(b)
	found := x.judge.Explain(x.index, row)
	e := schemas.Explanation{
		Subject: x.subject(), Outcome: found.Result.String(),
		Contradiction: x.steps(found.Contradiction, b, row), Steps: x.steps(found.Argument, b, row),
	}
	if over := x.judge.OverBudget(x.index); over != nil {
		e.OverBudget = over.Get(row)
	}
	if found.Argument != nil {
		e.Shown = found.Shown.String()
	}
	for _, c := range found.Completions {
		e.Completions = append(e.Completions, schemas.Completion{Outcome: c.Result.String(), Values: c.Values})
	}
	for _, path := range found.Collect {
		name := lang.FieldName(path)
		if why := maskedBecause(&b.Columns[x.columns[name]], row); why != "" {
			e.Collect = append(e.Collect, schemas.MaskedField{Field: name, Because: why})
		}
	}
	for _, r := range found.Ranges {
		if shown := (schemas.MaskedNumber{Known: spell(r.Known), Needed: spell(r.Needed)}); shown.Needed != "" || !claims(e.Steps, shown.Known) {
			e.Ranges = append(e.Ranges, shown)
		}
	}
	for _, miss := range found.NearMisses {
		difference := miss.Equation.Combine(lang.Subtract, miss.Equation.Args...)
		e.NearMisses = append(e.NearMisses, schemas.NearMiss{
			Equation: miss.Equation.String(), By: new(big.Float).SetRat(miss.By).Text('g', 2), Instead: fmt.Sprintf("abs(%s) <= 0.005", difference),
		})
	}
	return e
}

func claims(steps []schemas.Step, claim string) bool {
	return slices.ContainsFunc(steps, func(s schemas.Step) bool { return s.Claim == claim })
}

func spell(condition *lang.Expr) string {
	if condition == nil {
		return ""
	}
	return condition.String()
}

func maskedBecause(c *column.Column, row int) string {
	state := c.States[row]
	if c.Path.InElements() && !c.Observed.Get(row) && !c.Wrong.Get(row) {
		return "not shown by every element"
	}
	return map[column.State]string{
		column.Unnamed: "not in the record", column.Null: "absent", column.Redacted: "redacted", column.Wrong: "of the wrong type",
	}[state]
}

var moves = map[reason.Move]schemas.Move{
	reason.Follows: schemas.Follows, reason.Computes: schemas.Computes,
	reason.Supposes: schemas.Supposes, reason.Breaks: schemas.Breaks, reason.Concludes: schemas.Concludes,
}

func (x *Explainer) steps(a *reason.Argument, b *column.Batch, row int) (steps []schemas.Step) {
	if a == nil {
		return nil
	}
	for _, o := range a.Observed {
		for _, claim := range x.observations(o, b, row) {
			if !claims(steps, claim) {
				steps = append(steps, schemas.Step{Move: schemas.Observes, Claim: claim})
			}
		}
	}
	for _, s := range a.Steps {
		steps = append(steps, schemas.Step{Move: moves[s.Move], Depth: s.Depth, Claim: spell(s.Claim), Knowledge: knowledgeLines(s.Lines)})
	}
	return steps
}

func (x *Explainer) observations(o reason.Observation, b *column.Batch, row int) []string {
	if o.Derived != nil {
		return x.judge.Evidence(o.Derived, b, row)
	}
	return []string{x.observation(o, b, row)}
}

func (x *Explainer) observation(o reason.Observation, b *column.Batch, row int) string {
	if o.Claim != nil {
		return o.Claim.String()
	}
	name := lang.FieldName(o.Field)
	c := &b.Columns[x.columns[name]]
	switch {
	case o.Presence && c.Present.Get(row):
		return "has(" + name + ")"
	case o.Presence:
		return "not has(" + name + ")"
	case c.Kind == column.Boolean:
		return fmt.Sprintf("%s = %v", name, c.True.Get(row))
	case c.Kind == column.Text:
		return name + " = " + lang.Quote(string(c.Bytes(row)))
	case c.Kind == column.Number || math.IsInf(c.Numbers[row], 0):
		return name + " = " + string(c.AppendDigits(nil, row))
	}
	return name + " = " + lang.Constant(c.Kind, c.Exact(row))
}

func knowledgeLines(lines []*lang.Expr) []schemas.KnowledgeLine {
	return lists.Map(lines, knowledgeLine)
}

func knowledgeLine(line *lang.Expr) schemas.KnowledgeLine {
	return schemas.KnowledgeLine{Text: line.String(), Place: line.Place()}
}

// Survey takes in a sealed batch for Premises, and reports whether there is room for more.
func (x *Explainer) Survey(b *column.Batch) bool {
	x.judge.Judge(b)
	for i := range b.Columns {
		name := b.Columns[i].Path.String()
		x.named[name] = x.named[name] || b.Columns[i].Named.Any(0, b.Len)
	}
	return x.survey.Add()
}

// CheckNames fails if the rule names a field that no surveyed record has, which is most likely a typo.
func (x *Explainer) CheckNames() error {
	r := &x.operator.rules[x.index]
	if r.AcrossRecords {
		return nil // The reading of each source has checked its own.
	}
	for _, name := range r.Undescribed {
		if named, read := x.named[name]; read && !named && x.survey.Records > 0 {
			return fmt.Errorf("%s: no record has the field `%s`; correct the name, or list it under fields if it is that rare", x.operator.Locate(name), name)
		}
	}
	return nil
}

// Premises returns the conditions that the surveyed records supplied, and from which the rule follows.
func (x *Explainer) Premises() schemas.Premises {
	s := x.survey
	all := schemas.Premises{Subject: x.subject(), Records: s.Records, InScope: s.InScope, Proved: s.Proved, Computed: s.Computed, Premises: []schemas.Premise{}}
	for _, p := range s.Premises() {
		all.Premises = append(all.Premises, schemas.Premise{
			Condition: lang.Conjunction(p.Conditions).String(), Support: p.Support, Added: p.Added, Knowledge: knowledgeLines(p.Lines),
		})
	}
	all.Contradictions = s.Contradictions
	for line, records := range s.Broken() {
		all.Contradicted = append(all.Contradicted, schemas.ContradictedLine{KnowledgeLine: knowledgeLine(line), Records: records})
	}
	return all
}

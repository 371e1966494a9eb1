package learn

import (
	"context"
	"math"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/classic"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// numberAtoms returns a threshold on each field, which has it read as a number and found by numericFields.
func numberAtoms(fields []spec.Text) ([]spec.Text, error) {
	paths, _, err := operators.ParseFields(fields)
	atoms := slices.Clone(fields)
	for i, path := range paths {
		atoms[i].Value = lang.FieldName(path) + " > 0"
	}
	return atoms, err
}

// numericFields returns those that the atoms compare with a threshold, in order.
func numericFields(atoms []*lang.Expr) (fields []column.Path) {
	for _, atom := range atoms {
		if atom.Op != lang.Greater || atom.Args[0].Op != lang.Field {
			continue
		}
		if path := atom.Args[0].Path; !slices.ContainsFunc(fields, path.Equal) {
			fields = append(fields, path)
		}
	}
	return fields
}

// learnHalfspace learns an inequality over the numbers. Unless those were listed it also learns a vote of the atoms, and
// keeps the one of less learn.Cost.
func (r atomDomain) learnHalfspace(ctx context.Context, atoms []*lang.Expr, examples []example) (*hypothesis, error) {
	var learner classic.Hyperplane
	learner.Fields = lists.Map(numericFields(atoms), lang.FieldName)
	l, h, err := fit(ctx, r.entry, learner, examples, func(x instance) classic.Point { return x.point })
	if err != nil {
		return nil, err
	}
	inequality, score := h.(classic.Inequality), scoreOf(l.Training)
	class := inequality.VC()
	if len(r.Numbers) == 0 {
		vote, err := r.learnFormula(ctx, atoms, examples)
		if err != nil {
			return nil, err
		}
		// Each bound pays a bit for the choice between the two.
		if length := vote.Occam.LogClass; learn.Cost(length, scoreOf(vote.Training)) < learn.Cost(inequality.Length, score) {
			vote.Occam = r.occam(length+math.Ln2, vote.Training)
			return vote, nil
		}
		class.Choice += math.Ln2
	}
	delta := 1 - r.Confidence
	l.Occam = &schemas.Occam{
		VCDimension: class.Dimension, LogClass: class.LogLabellings(score.Total()),
		Needed: int64(class.Needed(1-r.Validity, delta)), Promise: class.Promise(score, delta),
	}
	// To counters the inequality is an atom like any other.
	l.Atoms, l.Model, l.Expect = []string{l.Rule}, schemas.Marshal(learn.Formula{Literal: learn.Is(0)}), operand(r.label.Expect)+" <-> "+l.Rule
	return l, nil
}

package validity

import (
	"slices"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

// SampleExplainer explains refuted records from the values that may be shown. It never sees another value, so it can
// give none away. It is for one goroutine at a time.
type SampleExplainer struct {
	*Explainer
	schema column.Schema
	batch  *column.Batch
}

// NewSampleExplainer returns an explainer for all the rules.
func (o *Operator) NewSampleExplainer() *SampleExplainer {
	x := &SampleExplainer{}
	x.Explainer = o.newExplainer(&x.schema)
	x.batch = column.NewBatch(&x.schema)
	return x
}

// Refutation returns the steps by which these values refute the named rule. If they do not suffice, it returns the
// rule's other fields instead. A nil value is masked.
func (x *SampleExplainer) Refutation(name string, values map[string]*string) (steps []schemas.Step, hidden []string) {
	index := slices.IndexFunc(x.operator.rules, func(r rule) bool { return r.Claim.Rule.Name.Value == name })
	if index < 0 {
		return nil, nil
	}
	// has() is never unknown, so the other fields must pass for present or for absent. Neither guess may be used.
	for _, guess := range []column.State{column.Redacted, column.Null} {
		x.fill(values, guess)
		x.judge.Judge(x.batch)
		found := x.judge.Explain(index, 0)
		if found.Argument != nil && found.Shown == reason.Refuted && !slices.ContainsFunc(found.Argument.Observed, x.guessed) {
			return x.steps(found.Argument, x.batch, 0), nil
		}
	}
	for _, path := range lang.FieldsOf(x.operator.rules[index].Conditions()) {
		if _, shown := values[path.String()]; !shown {
			hidden = operators.Union(hidden, path.String())
		}
	}
	return nil, hidden
}

func (x *SampleExplainer) fill(values map[string]*string, others column.State) {
	x.batch.Reset()
	for i, field := range x.schema.Fields {
		x.batch.Columns[i].States[0] = others
		// A value of about the longest length may have been cut, and text does not tell with which type it was sent.
		if value := values[field.Path.String()]; value != nil && len(*value) <= verdict.MaxValueBytes-utf8.UTFMax && field.Kind != column.Type {
			writer := column.NewWriter(field, nil)
			writer.Column = &x.batch.Columns[i]
			writer.String(0, []byte(*value))
		}
	}
	x.batch.Accept(0)
	x.batch.Seal()
}

func (x *SampleExplainer) guessed(o reason.Observation) bool {
	return slices.ContainsFunc(o.Fields(), func(field column.Path) bool {
		return !x.batch.Columns[x.columns[lang.FieldName(field)]].Observed.Get(0)
	})
}

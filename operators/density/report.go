package density

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/schemas"
)

func (s *state) estimates() schemas.Estimates {
	f := &s.findings
	e := schemas.Estimates{
		Name: s.Name.Value, Basis: schemas.ModelBasis, Records: f.records, Sampled: f.sampled, Scored: s.scored, Improbable: s.improbable,
		Unobserved: append([]string{}, f.unobserved...), Queries: make([]schemas.Answer, len(s.queries)),
		LeastProbable: []schemas.EstimatedRecord{}, Filled: []schemas.EstimatedRecord{},
	}
	for i, q := range s.queries {
		e.Queries[i].Query = q.text
		if f.sampled > 0 && !math.IsNaN(f.answers[i]) && !s.asksOfUnobserved(q) {
			e.Queries[i].Probability = new(f.answers[i])
		}
	}
	for _, r := range s.suspects {
		e.LeastProbable = append(e.LeastProbable, s.publish(fill{record: r}))
	}
	for i := 0; s.Fill && i < len(f.gapped); i++ {
		e.Filled = append(e.Filled, s.publish(f.gapped[i]))
	}
	switch {
	case f.records == 0:
		e.Summary = e.Name + " has no model yet."
	case f.sampled == 0:
		e.Summary = e.Name + " has no model: every sampled record contradicts its constraint or the knowledge."
	default:
		e.LogLikelihood = new(f.logLikelihood)
		e.Summary = fmt.Sprintf("%s is a model learned from %s of %s records; its figures are estimates, not certified.",
			e.Name, humanize.Comma(f.sampled), humanize.Comma(f.records))
	}
	if len(f.unobserved) > 0 {
		e.Summary += fmt.Sprintf(" No record shows `%s`; a field that is not a Boolean needs its values declared, or conditions on it.",
			strings.Join(lists.First(f.unobserved, examples), "`, `"))
	}
	return e
}

// asksOfUnobserved reports whether the answer to a query would come from the prior, and not from any record.
func (s *state) asksOfUnobserved(q query) bool {
	unobserved := func(path column.Path) bool { return slices.Contains(s.findings.unobserved, path.String()) }
	return slices.ContainsFunc(lang.FieldsOf(q.conditions), unobserved)
}

// Describe says where a record is, and what a model makes of it.
func Describe(r schemas.EstimatedRecord) string {
	if r.FillProbability != nil {
		return fmt.Sprintf("%s most probably hides %s (%.3g)", r.Place(), schemas.Marshal(r.Filled), *r.FillProbability)
	}
	return fmt.Sprintf("%s has probability %.3g", r.Place(), r.Probability)
}

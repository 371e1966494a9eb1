package validity

import (
	"pacstream/engine/bitmap"
	"pacstream/engine/proof"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

func parseProof(settings *spec.Proof) (search *reason.Search, err error) {
	if settings != nil {
		search = &reason.Search{Steps: int64(settings.Steps), System: proof.System{
			Kind: proof.Kind(settings.System.Value), Space: int64(settings.Space), Width: int64(settings.Width), Terms: int64(settings.Terms),
			Norm: int64(settings.Norm), Degree: int64(settings.Degree), Modulus: int64(settings.Modulus),
		}}
		search.System, err = search.System.Complete()
		if err != nil {
			return nil, settings.System.Errorf("%w", err)
		}
	}
	return search, nil
}

// countByRule adds, to a map of each span's tally, each rule's rows in a bitmap that may be nil.
func (c *counter) countByRule(tallies []*Tally, rowsOf func(rule int) bitmap.Bitmap, counts func(*Tally) *map[string]int64) {
	for i := range c.rules {
		rows := rowsOf(i)
		for s := 0; rows != nil && s < len(c.spans); s++ {
			operators.AddCount(counts(tallies[s]), c.rules[i].Claim.Rule.Name.Value, int64(rows.Count(c.spans[s].From, c.spans[s].To)))
		}
	}
}

package profile

import (
	"cmp"
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// SampledField is one field of every record in a Sample.
type SampledField struct {
	// Field has the kind that the rules file gives it, or else the one that its atoms have.
	column.Field
	Texts   []string       // by record; empty where there is no value
	Counts  map[string]int // of those that are not empty
	Present int
	// Identifier says that it is named like one, and Serial that it holds integers that never repeat.
	Identifier, Serial bool
}

// Fields returns those that are not rare, given the sample's own profile.
func (s *Sample) Fields(profile *Summary, types *lang.Types) (fields []SampledField) {
	records, columns := s.records.Items(), map[string]*Column{}
	for _, c := range Tabulate(len(records), func(row int) []string { return []string{string(records[row])} }) {
		columns[lang.FieldName(c.Path)] = c
	}
	for _, f := range profile.frequentFields() {
		sampled := SampledField{
			Field: types.Field(f.path), Texts: make([]string, len(records)), Counts: map[string]int{},
			Identifier: identifierName.MatchString(f.path[len(f.path)-1].Key), Serial: f.serial(),
		}
		sampled.Kind = cmp.Or(sampled.Kind, f.kind())
		sampled.fill(columns[lang.FieldName(f.path)])
		fields = append(fields, sampled)
	}
	return fields
}

func (f *SampledField) fill(c *Column) {
	shown := make([]string, len(c.Values))
	for i, text := range c.Values {
		if f.Kind != column.Text && slices.Contains(placeholders, text) {
			continue
		}
		f.Present += int(c.counts[i])
		if text != "" && text != column.Unavailable && !slices.Contains(f.Redacted, text) {
			shown[i], f.Counts[text] = text, int(c.counts[i])
		}
	}
	for _, cell := range c.Cells {
		f.Texts[cell.Row] = shown[cell.Value]
	}
}

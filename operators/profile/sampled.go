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
	t := s.scanned()
	shown, texts := make([]string, len(t.Values)), make([][]string, len(t.Columns))
	for _, f := range profile.frequentFields() {
		c := t.Columns[f.column]
		sampled := SampledField{
			Field: types.Field(f.path), Texts: make([]string, t.Len()), Counts: make(map[string]int, len(c.Values)),
			Identifier: identifierName.MatchString(f.path[len(f.path)-1].Key), Serial: f.serial(),
		}
		sampled.Kind = cmp.Or(sampled.Kind, f.kind())
		sampled.count(t, c, shown)
		fields, texts[c.number] = append(fields, sampled), sampled.Texts
	}
	for row := range t.Len() {
		for _, i := range t.Row(row) {
			if of := texts[t.Values[i].Column]; of != nil {
				of[row] = shown[i]
			}
		}
	}
	return fields
}

// count also notes the text of each value that is not masked.
func (f *SampledField) count(t *Table, c *Column, shown []string) {
	for _, i := range c.Values {
		text, rows := t.Values[i].Text, int(t.Values[i].Rows)
		if f.Kind != column.Text && slices.Contains(placeholders, text) {
			continue
		}
		f.Present += rows
		if text != "" && text != column.Unavailable && !slices.Contains(f.Redacted, text) {
			shown[i], f.Counts[text] = text, rows
		}
	}
}

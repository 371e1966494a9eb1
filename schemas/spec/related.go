package spec

import (
	"math"
	"slices"
	"time"
)

// Related names the records that belong with each record of the input.
type Related struct {
	Name     Text           `yaml:"-" key:"true"`
	From     Text           `yaml:"from"` // a source; empty for the input itself
	Match    Match          `yaml:"match" required:"true"`
	Before   *time.Duration `yaml:"before" as:"window"` // nil when unset
	After    *time.Duration `yaml:"after" as:"window"`
	Where    *Formula       `yaml:"where"`
	Complete bool           `yaml:"complete"` // no such record lies outside what is read
}

// Match lists the fields that must be equal. In the file it is a field, a list of them, or a mapping from theirs to ours.
type Match []FieldPair

// FieldPair is a field of the related record, and one of the record that is judged.
type FieldPair struct{ Theirs, Ours Text }

// IsRelated reports whether `related` has an entry of the name.
func (r *Rules) IsRelated(name string) bool {
	return slices.ContainsFunc(r.Related, func(entry Related) bool { return entry.Name.Value == name })
}

// TestSource gives the records of one source in a unit test.
type TestSource struct {
	Name    Text     `yaml:"-" key:"true"`
	Records []Record `yaml:"records" short:"true"`
	File    string   `yaml:"file" as:"path"`
}

// All is the window that has no bound.
const All time.Duration = math.MaxInt64

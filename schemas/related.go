package schemas

import (
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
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

// All is the window that has no bound.
const All time.Duration = math.MaxInt64

// Match lists the fields that must be equal. In the file it is a field, a list of them, or a mapping from theirs to ours.
type Match []FieldPair

// FieldPair is a field of the related record, and one of the record that is judged.
type FieldPair struct{ Theirs, Ours Text }

// IsRelated reports whether `related` has an entry of the name.
func (r *Rules) IsRelated(name string) bool {
	return slices.ContainsFunc(r.Related, func(entry Related) bool { return entry.Name.Value == name })
}

// Gaps counts what a rule across records could not see whole.
type Gaps struct {
	Keyless    int64 `json:"keyless"`    // records that could have been related, but hide their key or time, or were rejected
	Late       int64 `json:"late"`       // records that came later than `lateness`
	Incomplete int64 `json:"incomplete"` // judged records whose window reaches outside what was read and kept
}

// Notes says in a sentence each what the counts that are not zero mean.
func (g Gaps) Notes() (notes []string) {
	const charged = "Each is charged as one record against the verdict that it could overturn, which is exact for one-to-one keys."
	for _, kind := range []struct {
		n       int64
		meaning string
	}{
		{g.Incomplete, "incomplete, with a window that reaches outside what was read. They are no evidence that it holds. " +
			"If no related record lies outside, add complete: true."},
		{g.Keyless, "keyless, with no key or time to relate them by. " + charged},
		{g.Late, "late, by more than lateness. " + charged},
	} {
		if kind.n > 0 {
			notes = append(notes, humanize.Comma(kind.n)+" "+kind.meaning)
		}
	}
	return notes
}

// Collection is the records that one entry of `related`, or one `unique`, held for a record that is explained.
type Collection struct {
	Name    string   `json:"name"`
	Records []Sample `json:"records"`
	// Unseen says why there may be further records. It is empty if there are none.
	Unseen string `json:"unseen,omitempty"`
}

// TestSource gives the records of one source in a unit test.
type TestSource struct {
	Name    Text     `yaml:"-" key:"true"`
	Records []Record `yaml:"records" short:"true"`
	File    string   `yaml:"file" as:"path"`
}

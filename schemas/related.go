package schemas

import (
	"github.com/dustin/go-humanize"
)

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

package operators

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Report is a status document, with the parts that read a live decider and so are never published.
type Report struct {
	*schemas.Status
	// Unless Details is nil, Rules has only the worst group of each rule, and this the rule's details at the same index.
	Details []RuleDetails
	// Streamed, unless it is nil, makes the entries that go before those of Rules.
	Streamed iter.Seq[schemas.Standing]
}

// RuleDetails sums up one rule over all its groups, and gives its details on demand. Its functions read the decider that
// made it, so they must not be called once that has moved on.
type RuleDetails struct {
	Rule      spec.Rule
	By        []string
	Groups    map[schemas.State]int
	Incidents int  // that are open
	Silent    bool // the rule as a whole has no data
	schemas.Outcomes
	// Reasoned is the records that three-valued logic leaves unknown and reasoning settles. ByKnowledge is those of them
	// that need the knowledge.
	Reasoned, ByKnowledge int64
	// Masked counts, for each field, the unknown records in which it is masked.
	Masked map[string]int64
	// Graded says that records pass with a probability, so that proved and refuted are expected numbers.
	Graded bool

	// Worst lists some of the groups whose JSON holds the text, in any letter case, and says how many do.
	Worst func(text string, skip, most int) (groups []schemas.Standing, matching int)
	// History gives about so many periods of the last stretch of event time, or of all time if that is zero.
	History func(last time.Duration, most int) []schemas.Period
}

// Standings yields the entries of `rules`.
func (r *Report) Standings() iter.Seq[schemas.Standing] {
	return func(yield func(schemas.Standing) bool) {
		for _, part := range []iter.Seq[schemas.Standing]{r.Streamed, slices.Values(r.Rules)} {
			if part == nil {
				continue
			}
			for entry := range part {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// WriteJSON writes what an encoder would if Rules held all the Standings, but holds only one of those at a time.
func (r *Report) WriteJSON(to io.Writer, indent string) error {
	var text bytes.Buffer
	frame := *r.Status
	frame.Rules = []schemas.Standing{}
	if err := schemas.NewEncoder(&text, indent).Encode(frame); err != nil {
		return err
	}
	// No earlier member is a list, and no string has an unescaped quote.
	opening, line := `"rules":[`, func(int) string { return "" }
	if indent != "" {
		opening, line = `"rules": [`, func(depth int) string { return "\n" + strings.Repeat(indent, depth) }
	}
	head, tail, _ := strings.Cut(text.String(), opening)
	out := bufio.NewWriterSize(to, 32<<10)
	_, _ = out.WriteString(head + opening) // A later write, or Flush, returns the same error.
	encoder := schemas.NewEncoder(&text, indent)
	encoder.SetIndent(indent+indent, indent)
	before, between, after := line(2), ","+line(2), ""
	var entry schemas.Standing
	for entry = range r.Standings() {
		text.Reset()
		if err := encoder.Encode(&entry); err != nil {
			return err
		}
		_, _ = out.WriteString(before)
		if _, err := out.Write(text.Bytes()[:text.Len()-1]); err != nil {
			return err
		}
		if after == "" {
			before, after = between, line(1)
		}
	}
	_, _ = out.WriteString(after + tail)
	return out.Flush()
}

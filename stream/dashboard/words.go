package dashboard

import (
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/loss"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

// words are the templates' functions. All return plain text or data, which the templates escape.
var words = template.FuncMap{
	"number":       humanize.Comma,
	"count":        func(n int) string { return humanize.Comma(int64(n)) },
	"plural":       func(n int, noun string) string { return wording.Count(int64(n), noun) },
	"percent":      wording.Percent,
	"share":        share,
	"bounds":       bounds,
	"spaced":       spaced,
	"short":        func(text string) string { return schemas.Visible(lang.Shorten(strings.Map(spaceForBreak, text), 600)) },
	"probability":  func(p float64) string { return fmt.Sprintf("%.4g", p) },
	"moment":       moment,
	"seconds":      func(s float64) time.Duration { return time.Duration(max(s, 0)) * time.Second },
	"worstFirst":   worstFirst,
	"groupValues":  groupValues,
	"states":       func() []schemas.State { return schemas.WorstFirst },
	"records":      wording.Records,
	"counts":       counts,
	"in":           func(unit, text string) string { return strings.Replace(text, "record", unit, 1) },
	"covered":      covered,
	"since":        since,
	"unsaidSince":  unsaidSince,
	"phrases":      phrases,
	"plain":        plain,
	"value":        shownValue,
	"identify":     identify[schemas.Group],
	"isWebAddress": func(text string) bool { return webAddress.MatchString(text) },
	"slices":       outcomeSlices,
	"ranked":       ranked,
	"settling":     settling,
	"estimate":     wording.Share,
	"history":      wording.History,
	"explain":      explainCommand,
	"loss":         loss.Sentence,
}

var webAddress = regexp.MustCompile(`^https?://\S+$`)

// identify makes an element's id of any name, so that a refresh finds the element again.
func identify[T ~string](name T) string { return fmt.Sprintf("k%x", operators.Hash(string(name))) }

// share never rounds some records to none, or most to all.
func share(n, of int64) string {
	switch p := 100 * float64(n) / float64(max(of, 1)); {
	case n > 0 && p < 0.1:
		return "<0.1%"
	case n < of && p > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.3g%%", math.Round(10*p)/10)
	}
}

func bounds(v schemas.Validity, target float64) string {
	low, high := wording.Bounds(v, target)
	if low == high {
		return low
	}
	return low + " to " + high
}

// bar is a count as a part of a whole, in percent.
type bar struct {
	Name     string
	Count    int64
	Share    string
	X, Width float64
}

// newBar gives any record at all enough width to be seen.
func newBar(name string, n, of int64) bar {
	b := bar{Name: name, Count: n, Share: share(n, of)}
	if n > 0 {
		b.Width = max(math.Round(1000*float64(n)/float64(max(of, n)))/10, 0.5)
	}
	return b
}

func outcomeSlices(o schemas.Outcomes) []bar {
	proved, refuted, unknown := newBar("proved", o.Proved, o.InScope()), newBar("refuted", o.Refuted, o.InScope()), newBar("unknown", o.Unknown, o.InScope())
	proved.Width = min(proved.Width, math.Round(10*(100-refuted.Width-unknown.Width))/10)
	proved.Width = max(proved.Width, 0)
	unknown.X, refuted.X = proved.Width, math.Round(10*(100-refuted.Width))/10
	return []bar{proved, unknown, refuted}
}

// ranked lists the largest counts.
func ranked(counts map[string]int64, of int64) []bar {
	const most = 12
	names := operators.Ranked(counts)
	return lists.Map(lists.First(names, most), func(name string) bar { return newBar(name, counts[name], of) })
}

// settling divides all of a rule's records by what settles them.
func settling(d *card) []bar {
	records := d.InScope() + d.OutOfScope
	return []bar{
		newBar("Three-valued logic, as in SQL", records-d.Unknown-d.Reasoned, records),
		newBar("Reasoning about the rule", d.Reasoned-d.ByKnowledge, records),
		newBar("Reasoning with the knowledge", d.ByKnowledge, records),
		newBar("Nothing: unknown", d.Unknown, records),
	}
}

// explainCommand can be pasted into a shell, whatever the names hold.
func explainCommand(rule string, s schemas.Sample) string {
	quote := schemas.ShellWord
	if s.FilePosition != nil {
		return fmt.Sprintf("pacstream explain RULES %s %s --line %d", quote(rule), quote(s.File), s.Line)
	}
	return fmt.Sprintf("pacstream explain RULES %s --topic %s --partition %d --offset %d", quote(rule), quote(s.Topic), s.Partition, s.Offset)
}

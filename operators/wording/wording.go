// Package wording writes the sentences of verdicts, for a person on call: what is the case, on what grounds, and what to do.
package wording

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Grounds is all that a sentence says.
type Grounds struct {
	Rule          *spec.Rule
	Graded        bool // each record passes with a probability
	AcrossRecords bool

	// The group: its fields and their values, the overflow group, or a rule with groups as a whole.
	By                []string
	Values            []*string // nil where one is masked
	Overflow, Overall bool

	State    schemas.State
	Reason   schemas.Reason
	Validity *schemas.Validity
	Window   schemas.Window
	// Incident runs from the start of a violation's first window, and Latest is its last period.
	Incident *schemas.Window
	Latest   schemas.Outcomes
	Failures float64 // of Incident or else Window, before any rounding
	Example  *operators.Position
	Observed string // in the latest period that bears out the state, for a rule with per
	// OffByRounding counts, over all the rule's groups and time, the refuted records that miss an equation only by that.
	OffByRounding int64

	BlockedBy []string
	Types     map[string]string // by field
	Causes    map[string]int64  // of the reason
	Assumes   []string
}

// Sentence leads with what was observed, since a window ends as soon as its bound has passed the target.
func (g *Grounds) Sentence() string {
	sentence := g.title() + " " + g.finding() + g.assumption()
	if g.Reason == schemas.Contradicted {
		sentence += "; it is judged without the knowledge, because the data breaks " + topCauses(g.Causes)
	}
	return sentence + "."
}

func (g *Grounds) title() string {
	name := g.Rule.Name.Value
	if name == schemas.KnowledgeRule && len(g.Values) > 0 && g.Values[0] != nil {
		return "The knowledge «" + schemas.Visible(*g.Values[0]) + "»"
	}
	if g.Overflow {
		return name + " for the overflow group"
	}
	separator := " for "
	for i, value := range g.Values {
		name, separator = name+separator+g.By[i]+" = "+quote(value), ", "
	}
	return name
}

func quote(value *string) string {
	if value == nil {
		return "null"
	}
	return schemas.Quoted(*value)
}

func (g *Grounds) finding() string {
	if text := g.findingOfPeriods(); text != "" {
		return text
	}
	switch g.Reason {
	case schemas.Edited, schemas.Removed:
		return fmt.Sprintf("is retired: the rule was %s", g.Reason)
	case schemas.GroupGone:
		return "is retired: the group has long been silent while others flowed"
	case schemas.GroupDisplaced:
		return "is retired: a failing group took its place, and it now counts in the overflow group; raise max_groups to keep both"
	case schemas.Silence:
		return fmt.Sprintf("has no data: nothing in scope has arrived for %s; check the producer", g.Rule.NoDataAfter)
	case schemas.UnseenField:
		suspect := "the name"
		if g.AcrossRecords {
			suspect = "the name or the match"
		}
		return fmt.Sprintf("cannot be told: no record has %s; correct %s, or list it under fields if it is that rare", fields(g.BlockedBy, nil), suspect)
	case schemas.VanishedField:
		return fmt.Sprintf("cannot be told: records no longer show %s, so only the knowledge proves them; check whether the producer renamed or dropped it",
			fields(g.BlockedBy, nil))
	case schemas.Undecodable:
		if g.State == schemas.Pending {
			return "is pending: records that cannot be decoded may be this group's, and are too many for it to hold; see the rejected records"
		}
		return "cannot be told: too many records cannot be decoded, from " + topCauses(g.Causes)
	case schemas.LostRecords:
		return "cannot be told: too many records were lost, as the records_lost events say"
	case schemas.Mistyped:
		return "cannot be told: too many records have a value of the wrong type in " + fields(g.BlockedBy, g.Types) +
			"; correct the data, or say under fields how to read it"
	}
	w, target := g.Window, Percent(g.Rule.Validity)
	switch {
	case g.Overall:
		return "has data again, and is judged group by group"
	case g.Reason == schemas.Recovering:
		return "is recovering: " + g.holding() + "; its incident closes if that lasts"
	case g.State == schemas.Holds:
		return "holds: " + g.holding()
	case g.State == schemas.Violated:
		return g.violated()
	case g.State == schemas.CannotTell:
		low, high := Bounds(*g.Validity, g.Rule.Validity)
		return fmt.Sprintf("cannot be told: %s of %s unknown%s, so its validity lies between %s and %s against a target of %s; collect %s, or add knowledge about it",
			humanize.Comma(w.Unknown), Records(w.InScope()), span(w), low, high, target, fields(g.BlockedBy, nil))
	case w.InScope() == 0:
		return "is pending: there are no records in scope to judge"
	}
	return fmt.Sprintf("is pending: %s of %s refuted and %s unknown%s, which does not settle a target of %s",
		humanize.Comma(w.Refuted), g.judged(w.InScope()), humanize.Comma(w.Unknown), span(w), target)
}

func (g *Grounds) holding() string {
	w, target := g.Window, g.Rule.Validity
	if g.Graded {
		return g.meanProbability(w) + span(w)
	}
	judged := g.evidence(w)
	return fmt.Sprintf("%s of %s%s proved, where %s must be", rate(float64(w.Proved)/float64(judged), target), g.judged(judged), span(w), Percent(target))
}

// evidence counts the records that a rate is out of: only the complete ones, if they speak for the others.
func (g *Grounds) evidence(w schemas.Window) int64 {
	if len(g.Assumes) == 1 {
		return w.Proved + w.Refuted
	}
	return w.InScope()
}

func (g *Grounds) meanProbability(w schemas.Window) string {
	scored := w.Proved + w.Refuted
	return fmt.Sprintf("the mean probability of satisfying its constraint is %s, against a target of %s, over %s",
		rate(1-g.Failures/float64(scored), g.Rule.Validity), Percent(g.Rule.Validity), Records(scored))
}

func (g *Grounds) violated() string {
	w, allowed, text := g.Window, 1-g.Rule.Validity, "is violated"
	if g.Incident != nil {
		w = *g.Incident
	}
	if !w.From.IsZero() {
		text += " since " + clock(w.From, w.To)
	}
	judged := g.evidence(w)
	failed := g.Failures / float64(judged)
	switch {
	case g.Graded:
		text += ": " + g.meanProbability(w)
	case allowed == 0:
		text += fmt.Sprintf(": %s of %s failed, where none may", humanize.Comma(w.Refuted), g.judged(judged))
	default:
		text += fmt.Sprintf(": %s of %s failed, where %s may", rate(failed, allowed), g.judged(judged), Percent(allowed))
	}
	// A long window hides how bad a sudden fault is.
	const fewestFailures = 5
	if latest := float64(g.Latest.Refuted) / float64(g.Latest.InScope()); g.Latest.Refuted >= fewestFailures && latest > 2*failed {
		text += fmt.Sprintf(", and %s of the latest %s", rate(latest, allowed), humanize.Comma(g.Latest.InScope()))
	}
	if g.OffByRounding > 0 {
		text += "; a rounding error is all that is wrong with " + Records(g.OffByRounding) + " so far, so allow a tolerance, as in abs(a - b) <= 0.005"
	}
	switch p := g.Example; {
	case p == nil:
		return text + g.observed()
	case p.Partition == operators.NoPartition:
		return fmt.Sprintf("%s; see %s:%d", text, p.Name, p.Offset)
	default:
		return fmt.Sprintf("%s; see topic %s, partition %d, offset %d", text, p.Name, p.Partition, p.Offset)
	}
}

func (g *Grounds) assumption() string {
	switch {
	case len(g.Assumes) == 1:
		return "; this assumes independent masking, so that the records which show all of its fields speak for the others"
	case len(g.Assumes) > 1:
		return "; this assumes independent masking and " + english.Plural(len(g.Assumes)-1, "learned clause", "") + ", whose error is included"
	}
	return ""
}

// Overflowed says that a rule's overflow group has its first record.
func Overflowed(rule *spec.Rule, longestValue int) string {
	return fmt.Sprintf("%s has more than %s groups, or a group value over %d bytes; these now share the overflow group.",
		rule.Name.Value, humanize.Comma(int64(rule.MaxGroups)), longestValue)
}

// span says which records a window covers, if they have times.
func span(w schemas.Window) string {
	if w.From.IsZero() {
		return ""
	}
	if sameDay(w.From, w.To) {
		return " from " + w.From.UTC().Format(time.TimeOnly) + " to " + clock(w.To, w.To)
	}
	return " from " + clock(w.From, w.To) + " to " + clock(w.To, w.From)
}

const day = 24 * time.Hour

func sameDay(a, b time.Time) bool { return a.Truncate(day).Equal(b.Truncate(day)) }

// clock leaves out the date if that is today's, and the time of day if that is midnight.
func clock(t, today time.Time) string {
	t = t.UTC()
	switch {
	case sameDay(t, today):
		return t.Format(time.TimeOnly) + " UTC"
	case t.Truncate(day).Equal(t):
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime) + " UTC"
}

// Records counts them in words.
func Records(n int64) string { return Count(n, "record") }

// Count gives a number with its unit.
func Count(n int64, unit string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), unit, "")
}

// A sentence names no more than this many fields or causes.
const mostNamed = 3

// fields names each with its type, if that is given.
func fields(names []string, types map[string]string) string {
	var named []string
	for _, name := range lists.First(names, mostNamed) {
		text := "`" + name + "`"
		if types[name] != "" {
			text += " (read as " + types[name] + ")"
		}
		named = append(named, text)
	}
	return english.WordSeries(named, "or")
}

func topCauses(causes map[string]int64) string {
	ranked := lists.First(operators.Ranked(causes), mostNamed)
	for i, cause := range ranked {
		ranked[i] = fmt.Sprintf("«%s» (%s)", schemas.Visible(cause), Records(causes[cause]))
	}
	return english.WordSeries(ranked, "and")
}

package dashboard

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/operators/wording"
	"pacstream/schemas"
)

func spaced(state schemas.State) string { return strings.ReplaceAll(string(state), "_", " ") }

func moment(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func counts(o schemas.Outcomes) string {
	return fmt.Sprintf("%s proved, %s refuted, %s unknown", humanize.Comma(o.Proved), humanize.Comma(o.Refuted), humanize.Comma(o.Unknown))
}

// covered says which records a figure is about.
func covered(w schemas.Window) string {
	if w.From.IsZero() || w.To.IsZero() {
		return wording.Records(w.InScope())
	}
	from, to := w.From.UTC(), w.To.UTC()
	fromLayout, toLayout := time.DateTime, time.DateTime
	switch {
	case from.Equal(from.Truncate(day)) && to.Equal(to.Truncate(day)):
		fromLayout, toLayout = time.DateOnly, time.DateOnly
	case from.Truncate(day).Equal(to.Truncate(day)):
		toLayout = time.TimeOnly
	}
	return fmt.Sprintf("%s from %s to %s UTC", wording.Records(w.InScope()), from.Format(fromLayout), to.Format(toLayout))
}

// since says when a group's incident began, if it has one and its records have times.
func since(s *schemas.Standing) string {
	if s.Incident == nil || s.Incident.Since.IsZero() {
		return ""
	}
	return "since " + moment(s.Incident.Since)
}

// unsaidSince is a sentence about the start of an incident, unless the summary has it, as that of a timed violation does.
func unsaidSince(s *schemas.Standing) string {
	switch start := since(s); {
	case start == "" || s.State == schemas.Violated && s.Window != nil && !s.Window.From.IsZero():
		return ""
	case s.State == schemas.Violated:
		return "Violated " + start + "."
	default:
		return "An incident has been open " + start + "."
	}
}

// phrase is part of a sentence.
type phrase struct {
	Text string
	Code bool
}

// A sentence has fields between backticks, and values between quotes. A backtick in a value is only text.
var valueOrField = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]+`")

func phrases(sentence string) (parts []phrase) {
	sentence = schemas.Visible(sentence)
	from := 0
	for _, at := range valueOrField.FindAllStringIndex(sentence, -1) {
		if sentence[at[0]] == '`' {
			parts = append(parts, phrase{Text: sentence[from:at[0]]}, phrase{sentence[at[0]+1 : at[1]-1], true})
			from = at[1]
		}
	}
	return append(parts, phrase{Text: sentence[from:]})
}

func plain(sentence string) string {
	var text strings.Builder
	for _, part := range phrases(sentence) {
		text.WriteString(part.Text)
	}
	return text.String()
}

// shownValue tells apart the values that would otherwise look alike.
func shownValue(value *string) phrase {
	switch {
	case value == nil:
		return phrase{Text: "masked"}
	case *value == "":
		return phrase{Text: "empty"}
	case strings.TrimSpace(*value) != *value:
		return phrase{schemas.Quoted(*value), true}
	}
	return phrase{schemas.Visible(schemas.Abridged(*value)), true}
}

// spaceForBreak keeps a condition that was typed on several lines readable.
func spaceForBreak(char rune) rune {
	if char == '\n' || char == '\r' || char == '\t' {
		return ' '
	}
	return char
}

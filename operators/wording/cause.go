package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pacstream/engine/lists"
	"pacstream/schemas"
)

// Association ends whatever names a segment.
const Association = "This is an association, and no proof of a cause."

// Cause sums up where a rule's failures are.
func Cause(c *schemas.Cause) string {
	if len(c.Segments) == 0 {
		return noSegment(c)
	}
	var sentences []string
	for i, s := range lists.First(c.Segments, mostNamed) {
		opening := Share(s.Share) + " are"
		if i == 0 {
			opening = fmt.Sprintf("%s of the %s records are", Share(s.Share), c.Of)
		}
		when := ""
		if history := History(s); history != "" {
			when = " (" + history + ")"
		}
		sentences = append(sentences, fmt.Sprintf("%s where %s%s: %s are %s there, and %s elsewhere.", opening, Where(s), when, Share(s.Inside), c.Of, Share(s.Outside)))
	}
	sentences = append(sentences, Association)
	if slices.ContainsFunc(c.Segments, func(s schemas.Segment) bool { return len(s.Withheld) > 0 }) {
		sentences = append(sentences, "For the values, run: "+c.Command)
	}
	return strings.Join(sentences, " ")
}

func noSegment(c *schemas.Cause) string {
	const fewFailures = 20
	switch c.Failed {
	case 0:
		return fmt.Sprintf("No record is %s, of the %s compared.", c.Of, humanize.Comma(c.Records))
	case c.Records:
		return fmt.Sprintf("No segment stands out, since every record compared is %s (%s).", c.Of, humanize.Comma(c.Records))
	}
	text := fmt.Sprintf("No segment stands out: %s of %s %s %s", humanize.Comma(c.Failed), Records(c.Records), english.PluralWord(int(min(c.Failed, 2)), "is", "are"), c.Of)
	switch {
	case c.Stretch != schemas.Stretch{}:
		text += ", more often " + stretch(c.Stretch)
	case c.Failed < fewFailures:
		text += ", which may be too few to tell"
	}
	if c.Copies > 0 {
		text += fmt.Sprintf("; %s did not count, as copies of others", Records(c.Copies))
	}
	return text + "."
}

// Share shows an estimated share, which it never rounds to nothing or to all.
func Share(share float64) string { return rate(share, 0) }

// Where spells a segment's condition, and names the fields whose part of it is withheld.
func Where(s schemas.Segment) string {
	var parts []string
	if s.Where != "" {
		parts = append(parts, s.Where)
	}
	for _, name := range s.Withheld {
		parts = append(parts, "`"+name+"` has certain values")
	}
	return schemas.Visible(strings.Join(parts, " and "))
}

// History says whether a segment is new, and when it failed. It is empty for one that has failed all along.
func History(s schemas.Segment) string {
	switch {
	case s.New:
		return "new " + stretch(s.Stretch)
	case s.Stretch != schemas.Stretch{}:
		return "failing " + stretch(s.Stretch)
	}
	return ""
}

func stretch(s schemas.Stretch) string {
	var bounds []string
	add := func(word string, at time.Time, record int64) {
		if !at.IsZero() {
			bounds = append(bounds, word+" "+clock(at, time.Time{}))
		} else if record > 0 {
			bounds = append(bounds, word+" record "+humanize.Comma(record))
		}
	}
	add("since", s.Since, s.SinceRecord)
	add("until", s.Until, s.UntilRecord)
	return strings.Join(bounds, " and ")
}

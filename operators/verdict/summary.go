package verdict

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pacstream/operators"
	"pacstream/schemas"
)

// summary is one sentence for a person on call: what is the case, on what grounds, and what to do.
func (c conclusion) summary() string {
	sentence := c.group.title() + " " + c.grounds() + c.assumption()
	if c.reason == schemas.Contradicted {
		sentence += "; it is judged without the knowledge, because the data breaks " + topCauses(c.causes)
	}
	return sentence + "."
}

func (c conclusion) grounds() string {
	b, w := c.group.book, c.window
	switch c.reason {
	case schemas.Edited, schemas.Removed:
		return fmt.Sprintf("is retired: the rule was %s", c.reason)
	case schemas.Silence:
		return fmt.Sprintf("has no data: nothing in scope has arrived for %s; check the producer", b.Rule.NoDataAfter)
	case schemas.UnseenField:
		return fmt.Sprintf("cannot be told: no record has %s; correct the name, or list it under fields if it is that rare",
			quoted(c.blockedBy, "or"))
	case schemas.Undecodable:
		return "cannot be told: too many records cannot be decoded, from " + topCauses(c.causes)
	case schemas.Mistyped:
		return "cannot be told: too many records have a value of the wrong type in " + b.wrongTypes(c.blockedBy) +
			"; correct the data, or say under fields how to read it"
	}
	if c.group == b.overall {
		return "has data again, and is judged group by group"
	}
	target := b.target
	var low, high string
	if c.validity != nil && c.state != schemas.Pending {
		low, high = Bounds(*c.validity, b.Rule.Validity)
	}
	outOf := func(n int64) string { return humanize.Comma(n) + " of " + records(w.InScope()) }
	if b.Graded && (c.state == schemas.Holds || c.state == schemas.Violated) {
		sentence := "%s: over %s, the mean probability of satisfying its constraint is %s against a target of %s%s"
		if c.state == schemas.Holds {
			return fmt.Sprintf(sentence, "holds", records(w.InScope()), "at least "+low, target, "")
		}
		return fmt.Sprintf(sentence, "is violated", records(w.InScope()), "at most "+high, target, c.example())
	}
	switch c.state {
	case schemas.Holds:
		return fmt.Sprintf("holds: %s proved, so its validity is at least %s against a target of %s", outOf(w.Proved), low, target)
	case schemas.Violated:
		return fmt.Sprintf("is violated: %s refuted, so its validity is at most %s against a target of %s%s",
			outOf(w.Refuted), high, target, c.example())
	case schemas.CannotTell:
		return fmt.Sprintf("cannot be told: %s unknown, so its validity lies between %s and %s against a target of %s; collect %s, or add knowledge about it",
			outOf(w.Unknown), low, high, target, quoted(c.blockedBy, "or"))
	}
	if w.InScope() == 0 {
		return "is pending: there are no records in scope to judge"
	}
	return "is pending: " + outOf(w.Refuted) + " refuted and " + humanize.Comma(w.Unknown) + " unknown, which does not settle a target of " + target
}

func (c conclusion) example() string {
	samples := c.group.samples
	if len(samples) == 0 || samples[0].tick <= c.after {
		return ""
	}
	p := samples[0].Position
	if p.Partition == operators.NoPartition {
		return fmt.Sprintf("; see %s:%d", p.Name, p.Offset)
	}
	return fmt.Sprintf("; see topic %s, partition %d, offset %d", p.Name, p.Partition, p.Offset)
}

func (g *group) title() string {
	name := g.book.Rule.Name.Value
	if g.key == OverflowKey {
		return name + " for the overflow group"
	}
	const usual = 128
	title, separator := append(make([]byte, 0, usual), name...), " for "
	for field, value := range g.key.values(g.book.By) {
		title, separator = value.appendJSON(append(append(append(title, separator...), field...), " = "...)), ", "
	}
	return string(title)
}

func (b *book) overflowed() schemas.Event {
	return schemas.Event{
		Type: "groups_overflowed", Version: schemas.Version, Time: b.time, Monitor: b.ledger.monitor, Rule: b.Rule.Name.Value,
		Summary: fmt.Sprintf("%s has more than %s groups, or a group value over %d bytes; these now share the overflow group.",
			b.Rule.Name.Value, humanize.Comma(int64(b.Rule.MaxGroups)), MaxValueBytes),
	}
}

func records(n int64) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), "record", "")
}

// A sentence names no more than this many fields or causes.
const mostNamed = 3

func quoted(fields []string, conjunction string) string {
	var names []string
	for _, field := range fields[:min(len(fields), mostNamed)] {
		names = append(names, "`"+field+"`")
	}
	return english.WordSeries(names, conjunction)
}

func topCauses(causes map[string]int64) string {
	ranked := operators.Ranked(causes)
	ranked = ranked[:min(len(ranked), mostNamed)]
	for i, cause := range ranked {
		ranked[i] = fmt.Sprintf("«%s» (%s)", cause, records(causes[cause]))
	}
	return english.WordSeries(ranked, "and")
}

// Percent shows a share as it would be typed in a rules file.
func Percent(share float64) string { return strconv.FormatFloat(share*100, 'g', 12, 64) + "%" }

// Bounds shows validity as percentages, rounded outwards, with enough digits to stay on the same side of the target.
func Bounds(v schemas.Validity, target float64) (low, high string) {
	show := func(share float64, round func(float64) float64) string {
		rounded := share
		for scale := 1e3; scale < 1e12; scale *= 10 {
			if rounded = round(share*scale) / scale; (rounded < target) == (share < target) && (rounded > target) == (share > target) {
				break
			}
		}
		return Percent(rounded)
	}
	return show(v.Low, math.Floor), show(v.High, math.Ceil)
}

package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/schemas"
)

// Periods counts them in words.
func Periods(n int64) string { return Count(n, "period") }

// Duration spells a length of time as a rules file would.
func Duration(d time.Duration) string {
	if d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	text := strings.Replace(d.String(), "m0s", "m", 1)
	return strings.Replace(text, "h0m", "h", 1)
}

// Span names a period. It always gives the date, since no other part of a sentence may.
func Span(from, to time.Time) string {
	const clock = "15:04:05.999"
	from, to = from.UTC(), to.UTC()
	switch {
	case from.Equal(from.Truncate(day)) && to.Sub(from) == day:
		return "on " + from.Format(time.DateOnly)
	case sameDay(from, to):
		return "from " + from.Format(time.DateOnly+" "+clock) + " to " + to.Format(clock) + " UTC"
	}
	return "from " + from.Format(time.DateOnly+" "+clock) + " to " + to.Format(time.DateOnly+" "+clock) + " UTC"
}

// judged counts what the rule judges.
func (g *Grounds) judged(n int64) string {
	if g.Rule.OfPeriods() {
		return Periods(n)
	}
	return Records(n)
}

func (g *Grounds) observed() string {
	if g.Observed == "" {
		return ""
	}
	return "; " + g.Observed
}

// findingOfPeriods words what differs for a rule with per. It returns "" for all else.
func (g *Grounds) findingOfPeriods() string {
	const scope = "a period must be finished, lie with its ago wholly within the history, and have records for any share, mean, min or max"
	switch w := g.Window; {
	case !g.Rule.OfPeriods() || g.Reason.Broken() || g.Overall && g.State != schemas.NoData:
	case g.State == schemas.NoData:
		return fmt.Sprintf("has no data: no period has been in scope for %s; %s", Duration(g.Rule.NoDataAfter), scope)
	case g.State == schemas.CannotTell:
		return fmt.Sprintf("cannot be told: %s of %s unknown%s", humanize.Comma(w.Unknown), Periods(w.InScope()), g.observed())
	case g.State == schemas.Pending && w.InScope() == 0:
		return "is pending: there is no period in scope to judge; " + scope
	}
	return ""
}

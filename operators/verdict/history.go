package verdict

import (
	"math"
	"slices"
	"time"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
)

// history is a claim's counts over time, summed over its groups, so that its size does not depend on them. Periods are
// joined as they age, which loses detail and no count. Their number grows with the logarithm of the ticks.
type history struct {
	// The fresh periods are stored with the claim on each commit, and the past only when they join it.
	past, fresh []period
	ticks       int64
	unstored    bool
}

type period struct {
	Counts
	from, to             time.Time
	fromRecord, toRecord int64
	ticks                int64
	severity             int // of the worst state, or 0
}

const (
	// A period may cover this fraction of all ticks. While it is open it covers at most a minute, and later at most
	// the second fraction of its age.
	wholeFraction, ageFraction = 64, 12
	longestOpen                = time.Minute
	mostFresh                  = 8
)

func severity(state schemas.State) int {
	return len(schemas.WorstFirst) - slices.Index(schemas.WorstFirst, state)
}

func (p *period) join(later *period) {
	if p.from.IsZero() {
		p.from = later.from
	}
	p.Counts, p.to, p.toRecord = p.Plus(later.Counts), later.to, later.toRecord
	p.ticks, p.severity = p.ticks+later.ticks, max(p.severity, later.severity)
}

// open returns the period that a tick counts in.
func (h *history) open(tick *operators.Tick) *period {
	h.ticks++
	next := period{from: tick.From, to: tick.To, fromRecord: tick.Total - tick.Records, toRecord: tick.Total, ticks: 1}
	if last := h.last(); last != nil && last.ticks < h.ticks/wholeFraction && tick.To.Sub(last.from).Abs() <= longestOpen {
		last.join(&next)
		return last
	}
	if len(h.fresh) >= mostFresh {
		h.past, h.fresh, h.unstored = h.thin(append(h.past, h.fresh...)), h.fresh[:0], true
	}
	h.fresh = append(h.fresh, next)
	return h.last()
}

func (h *history) last() *period {
	if len(h.fresh) == 0 {
		return nil
	}
	return &h.fresh[len(h.fresh)-1]
}

func (h *history) thin(periods []period) []period {
	kept, age := 0, h.ticks-periods[0].ticks
	for i := 1; i < len(periods); i++ {
		age -= periods[i].ticks
		if periods[kept].ticks+periods[i].ticks <= min(h.ticks/wholeFraction, age/ageFraction) {
			periods[kept].join(&periods[i])
		} else {
			kept++
			periods[kept] = periods[i]
		}
	}
	return periods[:kept+1]
}

// note records that a group was found in a state.
func (h *history) note(state schemas.State) {
	if last := h.last(); last != nil {
		last.severity = max(last.severity, severity(state))
	}
}

func codePeriod(c *wire.Codec, p *period) {
	p.Code(c)
	c.Time(&p.from)
	c.Time(&p.to)
	c.Ints(&p.fromRecord, &p.toRecord, &p.ticks)
	wire.Int(c, &p.severity)
	c.Require(p.severity >= 0 && p.severity <= len(schemas.WorstFirst))
}

// periods joins the history of the last stretch of time into about so many periods.
func (r *ruleState) periods(last time.Duration, most int) []schemas.Period {
	all := slices.Concat(r.history.past, r.history.fresh)
	if len(all) == 0 {
		return nil
	}
	end := all[len(all)-1]
	if last > 0 {
		all = all[slices.IndexFunc(all, func(p period) bool { return end.to.Sub(p.to).Abs() < last }):]
	}
	// The bins are of event time, unless that is missing or stands still.
	at := func(p *period) float64 { return float64(p.to.UnixMilli() - all[0].from.UnixMilli()) }
	if all[0].from.IsZero() || !end.to.After(all[0].to) {
		at = func(p *period) float64 { return float64(p.toRecord - all[0].fromRecord) }
	}
	bin := func(p *period) float64 { return math.Ceil(float64(most) * at(p) / max(at(&end), 1)) }
	var shown []schemas.Period
	for i := 0; i < len(all); {
		p, own := all[i], bin(&all[i])
		for i++; i < len(all) && bin(&all[i]) == own; i++ {
			p.join(&all[i])
		}
		shown = append(shown, r.show(&p))
	}
	return shown
}

func (r *ruleState) show(p *period) schemas.Period {
	shown := schemas.Period{From: p.from, To: p.to, FromRecord: p.fromRecord, ToRecord: p.toRecord, Outcomes: p.Outcomes}
	if p.severity > 0 {
		shown.State = schemas.WorstFirst[len(schemas.WorstFirst)-p.severity]
	}
	_, shown.Seen = p.observed()
	shown.Margin = shown.Seen
	if !r.invariant() {
		shown.Margin = p.bounds(r.alpha())
	}
	return shown
}

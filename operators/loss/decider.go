package loss

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

const (
	summaryPrefix = "summary/"
	// Besides each verdict, a summary is published once this much event time has passed and so many records have come.
	period, periodRecords = time.Minute, 100
)

type decider struct {
	*verdict.Ledger
	*Operator
	histories map[string]*history // by the hash of a check, present or former
	unstored  operators.Unstored
}

// history is what a check keeps beside its states.
type history struct {
	total, open summary // all records, and those since the last event
	opened      time.Duration
}

func (h *history) code(c *wire.Codec) {
	h.total.code(c)
	h.open.code(c)
	wire.Int(c, &h.opened)
}

// NewDecider returns a decider that has seen no records.
func (o *Operator) NewDecider() (operators.Decider[*Tally], operators.Roles) {
	d := &decider{Operator: o, histories: map[string]*history{}, unstored: operators.Unstored{}}
	claims := make([]verdict.Claim, len(o.checks))
	for i, c := range o.checks {
		claims[i], d.histories[c.HashText()] = c.Claim, &history{}
	}
	d.Ledger = verdict.NewLedger(o.background.Rules.Name, claims)
	return d, operators.Roles{State: d, Claims: d, Advance: d.Advance, End: d.End, Report: d.Report}
}

func (d *decider) Decide(tick operators.Tick, _ uint64, sum *Tally, step *operators.Step) {
	for i := range d.checks {
		c := &d.checks[i]
		hash := c.HashText()
		all, h := sum.checks[hash], d.histories[hash]
		if all == nil && sum.checks != nil {
			continue // some partition counted under another rules file
		}
		var keys []verdict.Key
		var observations []*verdict.Observation
		for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return all[a].first.Compare(all[b].first) }) {
			g := all[key]
			o := &verdict.Observation{Counts: g.counts, Masked: g.masked}
			o.Samples = lists.Map(g.worst, func(record scored) verdict.Sample { return record.Sample })
			keys, observations = append(keys, verdict.Key(key)), append(observations, o)
			h.total.add(&g.summary)
			h.open.add(&g.summary)
		}
		if len(keys) > 0 {
			d.unstored[summaryPrefix+hash] = h.code
		}
		before := len(step.Outputs)
		d.Weigh(i, &tick, verdict.Tallied{Keys: keys, Observe: func(i int) *verdict.Observation { return observations[i] }}, step)
		records := h.open.counts.InScope()
		if records > 0 && len(step.Outputs) > before || records >= periodRecords && tick.Elapsed-h.opened >= period {
			step.Publish(d.event(h.open.published(c), tick.To))
			h.open, h.opened, d.unstored[summaryPrefix+hash] = summary{}, tick.Elapsed, h.code
		}
	}
}

func (d *decider) event(s schemas.LossSummary, now time.Time) schemas.Event {
	return schemas.Event{Type: "loss", Version: schemas.Version, Time: now.UTC(), Monitor: d.background.Rules.Name, Summary: Sentence(s), Loss: &s}
}

// Sentence says what a summary holds.
func Sentence(s schemas.LossSummary) string {
	if s.MeanLoss == nil {
		return fmt.Sprintf("%s has scored no record: each needs one number in range for every variable of the constraint.", s.Name)
	}
	return fmt.Sprintf("%s has a mean loss of %.4g, and a mean probability of %.4g, over %s scored records.",
		s.Name, *s.MeanLoss, *s.MeanProbability, humanize.Comma(s.Scored))
}

func (d *decider) Restore(key string, value []byte) error {
	hash, isSummary := strings.CutPrefix(key, summaryPrefix)
	switch {
	case !isSummary:
		return d.Ledger.Restore(key, value)
	case value == nil:
		return nil
	case d.histories[hash] == nil:
		d.unstored[key] = nil // to be deleted
		return nil
	}
	return wire.Read(value, d.histories[hash].code)
}

// Resume also deletes the values that `show` no longer lists.
func (d *decider) Resume(now time.Time, step *operators.Step) {
	d.Ledger.Resume(now, step)
	for _, c := range d.checks {
		h := d.histories[c.HashText()]
		for _, worst := range [][]scored{h.total.worst, h.open.worst} {
			for i := range worst {
				if worst[i].Restrict(c.Show) {
					d.unstored[summaryPrefix+c.HashText()] = h.code
				}
			}
		}
	}
}

func (d *decider) Changes(store func(string, []byte)) {
	d.unstored.Changes(store)
	d.Ledger.Changes(store)
}

func (d *decider) Report(status *operators.Report, view operators.View) {
	d.Ledger.Report(status, view)
	for i := range d.checks {
		c := &d.checks[i]
		status.Loss = append(status.Loss, d.histories[c.HashText()].total.published(c))
	}
}

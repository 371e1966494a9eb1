package verdict

import (
	"slices"
	"testing"
	"time"

	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

func TestHistoryStaysSmallKeepsEveryCountAndIsRestored(t *testing.T) {
	claims := func(hash uint64) []Claim {
		return []Claim{{Hash: hash, Rule: spec.Rule{Name: spec.Text{Value: "r"}, Validity: 1, Confidence: 0.99}}}
	}
	l, stored := NewLedger("m", claims(1)), map[string][]byte{}
	store := func(key string, value []byte) { stored[key] = value }
	l.Resume(time.Time{}, &operators.Step{})
	const ticks = 7 * 24 * 3600
	for i := range int64(ticks) {
		o := &Observation{Counts: Counts{Outcomes: schemas.Outcomes{Proved: 1}}}
		if i == ticks-600 {
			o.Counts.Outcomes = schemas.Outcomes{Refuted: 1}
		}
		tick := &operators.Tick{Slice: operators.Slice{From: time.Unix(i, 0), To: time.Unix(i+1, 0)}, Records: 1, Total: i + 1}
		l.Weigh(0, tick, Tallied{Keys: []Key{""}, Observe: func(int) *Observation { return o }}, &operators.Step{})
	}
	l.Changes(store)
	if size := len(stored[historyPrefix+"r"]); size > 8<<10 {
		t.Errorf("a week of ticks takes %d bytes", size)
	}
	restored := func(claims []Claim) *Ledger {
		l := NewLedger("m", claims)
		for key, value := range stored {
			if err := l.Restore(key, value); err != nil {
				t.Fatal(err)
			}
		}
		l.Resume(time.Time{}, &operators.Step{})
		l.Changes(store)
		return l
	}
	r := restored(claims(1)).rules[0]
	var total int64
	for _, p := range r.periods(0, 50) {
		total += p.InScope()
	}
	hour := r.periods(time.Hour, 60)
	i := slices.IndexFunc(hour, func(p schemas.Period) bool { return p.State == schemas.Violated })
	if total != ticks || len(hour) < 20 || i < 0 || hour[i].Refuted != 1 || hour[i].To.Sub(hour[i].From) > 2*time.Minute {
		t.Errorf("%d records; the last hour is %+v", total, hour)
	}
	if periods := restored(claims(2)).rules[0].periods(0, 50); periods != nil || len(stored[historyPrefix+"r"]) > 20 {
		t.Errorf("an edited rule has the history %v", periods)
	}
	restored(nil)
	if stored[historyPrefix+"r"] != nil {
		t.Error("a removed rule keeps its history")
	}
}

package validity_test

import (
	"slices"
	"testing"
	"time"

	"pacstream/operators"
	"pacstream/schemas"
)

func TestAnIncidentOutlivesAnEditUntilTheEditedRuleHolds(t *testing.T) {
	for _, by := range []string{"", ", by: [g]"} {
		d := start(t, "rules: [{name: r, expect: ok"+by+"}]")
		d.Tick(times(100, of("a", false))...)
		edited := compile(t, "rules: [{name: r, expect: ok, validity: 99.5%, owner: payments"+by+"}]")
		d.Restart(edited)
		d.Restart(edited)
		v := wantStates(t, d, "violated retired pending")
		if firing := d.Firing(); *v[1].Incident != *v[0].Incident || *v[2].Incident != *v[0].Incident ||
			len(firing) != 1 || firing[0].ID != v[0].ID || firing[0].Owner != "payments" {
			t.Errorf("%+v fire after %+v", firing, v)
		}
		d.Wait(5 * time.Minute)
		d.Tick(times(9000, of("a", true))...)
		if closed := wantStates(t, d, "violated retired pending holds")[3].Incident; closed.Open || closed.ID != v[0].ID {
			t.Errorf("%+v", closed)
		}
	}
}

func TestARuleThatOnlyJustHoldsClosesSlowly(t *testing.T) {
	d := start(t, "tick: 1m\n"+okRule)
	d.Tick(times(100, bad)...)
	nearly := slices.Concat(times(19_880, good), times(120, bad))
	for range 55 {
		d.Tick(nearly...)
	}
	if v := wantStates(t, d, "violated pending")[1]; v.Reason != schemas.Recovering || !v.Incident.Open {
		t.Errorf("%+v", v)
	}
	for range 7 {
		d.Tick(nearly...)
	}
	wantStates(t, d, "violated pending holds")
}

func TestAPageSaysHowBadAndSinceWhen(t *testing.T) {
	d := start(t, okRule)
	d.Wait(10 * time.Hour)
	for range 600 {
		d.Tick(times(100, good)...)
	}
	for len(d.Verdicts()) < 2 {
		d.Tick(times(100, bad)...)
	}
	v := wantStates(t, d, "holds violated")[1]
	wantText(t, v.Summary, "ok is violated since "+v.Incident.Since.Format(time.TimeOnly), "records failed, where 1% may, and 100% of the latest 100")
	if !v.Incident.Since.Equal(v.Window.From) || v.Window.To.Sub(v.Window.From) < 5*time.Minute || !v.Samples[0].Time.Equal(v.Time.Add(-time.Second)) {
		t.Errorf("%+v", v)
	}
	for range 400 {
		d.Tick(times(100, bad)...)
	}
	s := d.Status(operators.Latest).Rules[0]
	if *s.Incident != *v.Incident || s.Window.Proved > 0 || s.Proved != 60_000 || s.Recent.Proved > 0 || s.Recent.Validity.High > 0.01 {
		t.Errorf("%s", schemas.Marshal(s))
	}
}

func TestAPendingRuleHasFiguresForItsLatestOver(t *testing.T) {
	d := start(t, "rules: [{name: ok, expect: ok, over: 10s}]")
	for range 30 {
		d.Tick(append(times(99, good), bad)...)
	}
	s := d.Status(operators.Latest).Rules[0]
	if r := s.Recent; s.State != schemas.Pending || r.Refuted != 10 || r.To.Sub(r.From) != 10*time.Second || r.Validity.Low > 0.99 || r.Validity.High < 0.99 {
		t.Errorf("%s", schemas.Marshal(s))
	}
	d.Restart(compile(t, okRule))
	if kept := d.Status(operators.Latest).Rules[0]; kept.Refuted != 30 {
		t.Errorf("editing over lost the counts: %+v", kept)
	}
}

func TestTheHistoryOfAnAddedTopicIsCountedAndNotJudged(t *testing.T) {
	d := start(t, okRule)
	d.Tick(times(5000, good)...)
	d.Backfill = true
	d.Tick(times(5000, bad)...)
	d.Backfill = false
	d.Tick(times(5000, good)...)
	wantStates(t, d, "holds")
	if d.Status(operators.Latest).Rules[0].Refuted != 5000 {
		t.Error("the history is not in the totals")
	}
}

func TestASummaryPointsOutRoundingErrors(t *testing.T) {
	d := start(t, "rules: [{name: r, expect: total = price * qty, validity: 100%}]")
	d.Tick(record{"total": "0.30000000000000004", "price": "0.1", "qty": "3"}, record{"total": "7", "price": "0.1", "qty": "3"})
	wantText(t, wantStates(t, d, "violated")[0].Summary, "2 of 2 records failed", "a rounding error is all that is wrong with 1 record")
}

package validity_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

// wantStanding checks a rule's first entry both as a stream and as `check` sees it, and returns the stream's.
func wantStanding(t *testing.T, d *operatortest.Driver, name string, state schemas.State, summary ...string) (s schemas.Standing) {
	t.Helper()
	for _, view := range []operators.View{operators.Whole, operators.Latest} {
		rules := d.Status(view).Rules
		at := slices.IndexFunc(rules, func(s schemas.Standing) bool { return s.Name == name })
		if at < 0 {
			t.Fatalf("view %d has no entry for %s", view, name)
		}
		s = rules[at]
		if s.State != state {
			t.Errorf("view %d: %s", view, s.Summary)
		}
		wantText(t, s.Summary, summary...)
	}
	return s
}

func TestKnowledgeIsWeighedOnTheRecordsThatCouldBreakIt(t *testing.T) {
	for _, c := range []struct {
		rule        string
		gold, shown float64
	}{
		{"when: gold, expect: verified", 1, 0.005}, {"when: gold, expect: verified", 0.1, 0.05},
		{"expect: gold -> verified", 1, 0.005}, {"expect: gold -> verified", 0.1, 0.05},
	} {
		for _, knowledge := range []string{"gold -> verified", "not gold or verified", "not verified -> not gold", "gold -> checked, checked -> verified"} {
			d, random := start(t, "knowledge: ["+knowledge+"]\nrules: [{name: r, "+c.rule+"}]"), rand.New(rand.NewPCG(1, 1))
			for range 30 {
				records := make([]record, 2000)
				for i := range records {
					records[i] = record{"gold": coin(random, c.gold, 0), "verified": coin(random, 0.85, 1-c.shown)}
				}
				d.Tick(records...)
			}
			for _, view := range []operators.View{operators.Whole, operators.Latest} {
				if s := d.Status(view).Rules[0]; s.State == schemas.Holds || !strings.Contains(s.Summary, "the data breaks «") {
					t.Errorf("%s, %+v: %s", knowledge, c, s.Summary)
				}
			}
		}
	}
}

func TestKnowledgeThatIsBrokenOnlyWithinAScopeIsDistrustedThere(t *testing.T) {
	d := start(t, "fields: {qty: {min: 1}}\nrules: [{name: gifts, when: gift, expect: qty > 0}, {name: others, when: not gift, expect: qty > 0}]")
	for range 10 {
		d.Tick(slices.Concat(times(8000, record{"gift": "0", "qty": "1"}, record{"gift": "0", "qty": "2"}),
			times(500, record{"gift": "1", "qty": ""}), []record{{"gift": "1", "qty": "0"}, {"gift": "1", "qty": "1"}})...)
	}
	wantStanding(t, d, "gifts", schemas.CannotTell, "qty >= 1")
	wantStanding(t, d, "others", schemas.Holds)
}

func TestBrokenKnowledgeHasAnIncidentOfItsOwn(t *testing.T) {
	const rule = "\nrules: [{name: ok, expect: ok}]"
	fine := record{"ok": "1", "size": "S", "qty": "1"}
	for declared, stray := range map[string]record{
		"size: {values: [S, M]}": {"ok": "1", "size": "XL", "qty": "1"}, "qty: {min: 1}": {"ok": "1", "size": "S", "qty": "0"},
	} {
		m := compile(t, "fields: {"+declared+"}"+rule)
		d := operatortest.New(t, m)
		d.Tick(append(times(9999, fine), stray)...)
		wantStates(t, d, "holds")
		if len(d.Status(operators.Whole).Rules) != 1 || len(d.Status(operators.Latest).Rules) != 1 {
			t.Errorf("%s: one stray record is reported", declared)
		}
		d.Tick(slices.Concat(times(9000, fine), times(1000, stray))...)
		d.Restart(m)
		v := wantStates(t, d, "holds violated")[1]
		if v.Rule != schemas.KnowledgeRule || !v.Alert || len(v.Samples) == 0 || len(d.Firing()) != 1 {
			t.Errorf("%+v", v)
		}
		wantStanding(t, d, "ok", schemas.Holds)
		wantStanding(t, d, schemas.KnowledgeRule, schemas.Violated, "The knowledge «"+strings.Split(declared, ":")[0], "% of 20,000 records failed")
		d.Wait(5 * time.Minute)
		d.Tick(times(9000, fine)...)
		d.Tick(fine)
		if closed := wantStates(t, d, "holds violated holds")[2]; closed.Incident.Open || len(d.Status(operators.Latest).Rules) != 1 {
			t.Errorf("%+v", closed)
		}
		// Taking the line out ends its incident, with or without other knowledge.
		for _, other := range []string{"knowledge: [a -> b]", ""} {
			d = operatortest.New(t, m)
			d.Tick(times(100, stray)...)
			d.Restart(compile(t, other+rule))
			if ended := wantStates(t, d, "violated retired")[1]; ended.Incident.Open || len(d.Firing()) > 0 {
				t.Errorf("%+v", ended)
			}
		}
	}
}

func TestKnowledgeDoesNotProveAFieldThatHasVanished(t *testing.T) {
	before, after := record{"kind": "order", "qty": "2"}, record{"kind": "order", "quantity": "2"}
	for _, knowledge := range []string{
		"fields: {qty: {min: 1}}", "fields: {qty: {values: [1, 2]}}", "knowledge: [qty >= 1]", `knowledge: [kind = "order" -> qty >= 1]`, `knowledge: [qty >= 1 or kind != "order"]`,
	} {
		for _, validity := range []string{"99%", "100%"} {
			m := compile(t, knowledge+"\nrules: [{name: r, expect: qty > 0, validity: "+validity+"}]")
			d := operatortest.New(t, m)
			d.Tick(times(5000, before)...)
			for range 10 {
				d.Tick(times(30, after)...)
				d.Restart(m)
			}
			if v := wantStates(t, d, "holds cannot_tell")[1]; v.Reason != schemas.VanishedField || !v.Alert || !slices.Equal(v.BlockedBy, []string{"qty"}) {
				t.Errorf("%s: %+v", knowledge, v)
			}
			wantStanding(t, d, "r", schemas.CannotTell, "no longer show `qty`")
			d.Wait(5 * time.Minute)
			d.Tick(times(5000, before)...)
			wantStates(t, d, "holds cannot_tell holds")

			inOneTick := operatortest.New(t, m)
			inOneTick.Tick(slices.Concat(times(5000, before), times(5000, after))...)
			wantStanding(t, inOneTick, "r", schemas.CannotTell, "no longer show `qty`")
		}
	}
}

func TestKnowledgeStillProvesAFieldThatWasNeverShownOrIsOftenHidden(t *testing.T) {
	parcel, pallet := record{"pallet": "0", "kg": "2"}, record{"pallet": "1"}
	for _, declared := range []string{"{}", "{min: 0}"} {
		d := start(t, "fields: {kg: "+declared+"}\nknowledge: [pallet -> kg > 30]\nrules: [{name: r, expect: kg > 0}]")
		d.Tick(times(5000, parcel)...)
		for range 10 {
			d.Tick(times(5000, pallet)...)
		}
		wantStates(t, d, "holds")
		wantStanding(t, d, "r", schemas.Holds)
	}
	for _, shown := range []float64{0, 0.002, 0.5} {
		d, random := start(t, "fields: {ok: {values: [true]}}\n"+okRule), rand.New(rand.NewPCG(2, 2))
		for range 200 {
			records := make([]record, 200)
			for i := range records {
				records[i] = record{"ok": coin(random, 1, 1-shown)}
			}
			d.Tick(records...)
		}
		wantStates(t, d, "holds")
	}
}

func tickWithRejected(d *operatortest.Driver, rejected int64, records ...record) {
	tally := d.Count(records...)
	tally.Rejected, tally.RejectedBy = rejected, map[string]int64{"malformed JSON": rejected}
	d.Weigh(tally)
}

func TestAnUnreadRecordMayBeAFailureInScope(t *testing.T) {
	payment, other := record{"kind": "payment", "ok": "1", "g": "a"}, record{"kind": "view", "ok": "1", "g": "a"}
	for _, by := range []string{"", ", by: [g]"} {
		d := start(t, `rules: [{name: r, when: kind = "payment", expect: ok`+by+"}]")
		d.Tick(times(5000, payment)...)
		for range 5 {
			tickWithRejected(d, 40, slices.Concat(times(10, payment), times(9950, other))...)
		}
		wantStanding(t, d, "r", schemas.CannotTell, "malformed JSON")

		d = start(t, `rules: [{name: r, when: kind = "payment", expect: ok`+by+"}]")
		d.Tick(times(5000, payment)...)
		d.Lose(200)
		d.Tick(times(50_000, other)...)
		if s := wantStanding(t, d, "r", schemas.CannotTell); s.Reason != schemas.LostRecords {
			t.Errorf("%+v", s)
		}
	}
	// Neither share is above the target's, but together they are.
	d := start(t, okRule)
	for range 100 {
		tickWithRejected(d, 8, slices.Concat(times(992, good), times(8, bad))...)
	}
	wantStanding(t, d, "ok", schemas.CannotTell, "malformed JSON")
}

func TestASmallGroupDoesNotHoldWhileRejectedRecordsMayBeItsOwn(t *testing.T) {
	of := func(group, ok string) record { return record{"g": group, "ok": ok} }
	d := start(t, `rules: [{name: r, expect: ok, by: [g]}]`)
	flow := func(seconds int, rejected int64, small record) (states map[string]schemas.State) {
		for second := range seconds {
			tickWithRejected(d, rejected, slices.Concat(times(1000, of("large", "1")), times(20*(second%2), small))...)
		}
		states = map[string]schemas.State{}
		for _, v := range d.Verdicts() {
			states[string(v.Group)] = v.State
		}
		return states
	}
	const large, small = `{"g":"large"}`, `{"g":"small"}`
	flow(400, 0, of("small", "1"))
	if states := flow(700, 1, of("small", "1")); states[large] != schemas.Holds || states[small] != schemas.Pending {
		t.Errorf("with a tenth as many rejected as the small group has: %v", states)
	}
	if i := slices.IndexFunc(d.Verdicts(), func(v schemas.Verdict) bool { return v.Alert }); i >= 0 {
		t.Errorf("it alerts: %s", d.Verdicts()[i].Summary)
	}
	for _, s := range d.Status(operators.Whole).Rules {
		if (s.State == schemas.Holds) != (string(s.Group) == large) {
			t.Errorf("over all its records, %s is %s", s.Group, s.State)
		}
	}
	if states := flow(400, 1, record{"g": "small"}); states[small] != schemas.CannotTell || !d.Verdicts()[len(d.Verdicts())-1].Alert {
		t.Errorf("the small group has gone blind, and should alert: %v", states)
	}
	flow(100, 1, of("small", "0"))
	flow(1200, 1, of("small", "1"))
	if !slices.ContainsFunc(d.Verdicts(), func(v schemas.Verdict) bool { return v.Incident != nil && !v.Incident.Open }) {
		t.Error("its incident should close all the same")
	}
	if states := flow(900, 0, of("small", "1")); states[small] != schemas.Holds {
		t.Errorf("with none rejected: %v", states)
	}
}

func TestAClumpOfUnreadOrMaskedRecordsPagesNobody(t *testing.T) {
	d := start(t, okRule)
	for second := range 900 {
		switch second {
		case 400:
			tickWithRejected(d, 100)
		case 800:
			d.Tick(times(100, hidden)...)
		default:
			d.Tick(times(100, good)...)
		}
	}
	wantStates(t, d, "holds")
}

func TestARuleThatGoesBlindAlertsUnlessAlertOnSaysOtherwise(t *testing.T) {
	for setting, want := range map[string]bool{"null": true, "[violated]": false, "[]": false, "[cannot_tell]": true} {
		for _, blind := range []record{{"n": ""}, {"m": "1"}, {"n": "one"}} {
			m := compile(t, "rules: [{name: r, expect: n > 0, alert_on: "+setting+"}]")
			d := operatortest.New(t, m)
			d.Tick(times(5000, record{"n": "1"})...)
			for range 5 {
				d.Restart(m)
				d.Tick(times(500, blind)...)
			}
			v := d.Verdicts()[len(d.Verdicts())-1]
			if firing := d.Firing(); v.State != schemas.CannotTell || v.Alert != want || (len(firing) == 1 && firing[0].ID == v.ID) != want {
				t.Errorf("alert_on: %s: %+v", setting, v)
			}
		}
	}
	d := start(t, okRule)
	d.Tick(times(5000, hidden)...)
	if v := wantStates(t, d, "cannot_tell")[0]; v.Alert {
		t.Error("a rule that never held alerts")
	}
}

func TestAnAlertForBlindnessDoesNotFlap(t *testing.T) {
	d := start(t, okRule)
	d.Tick(times(5000, good)...)
	for range 20 {
		d.Tick(times(1000, hidden)...)
		d.Tick(times(5000, good)...)
	}
	wantStates(t, d, "holds cannot_tell")
}

func TestAFieldIsMissedOnlyInRecordsThatAreInScope(t *testing.T) {
	d := start(t, `rules: [{name: r, when: kind = "payment", expect: amount > 0}]`)
	d.Tick(times(5000, record{"kind": "order"})...)
	wantStates(t, d, "")
	d.Tick(times(100, record{"kind": "payment"})...)
	wantText(t, wantStates(t, d, "cannot_tell")[0].Summary, "no record has `amount`")
}

func TestAGuardStaysUpBetweenClumpsThatKeepComing(t *testing.T) {
	for _, setting := range []string{"", ", by: [g]", ", over: 0s"} {
		d := start(t, "tick: 5s\nrules: [{name: r, expect: ok"+setting+"}]")
		clean := times(500, of("a", true))
		for tick := range 240 {
			if tick > 60 && tick%12 == 11 { // 5% of each minute
				tickWithRejected(d, 300, clean[:200]...)
			} else {
				d.Tick(clean...)
			}
		}
		wantStates(t, d, "holds cannot_tell")
		for range 61 {
			d.Tick(clean...)
		}
		wantStates(t, d, "holds cannot_tell holds")
	}
}

func TestALineThatIsWrittenTwiceIsWeighedOnce(t *testing.T) {
	d := start(t, "fields: {qty: {min: 1}}\nknowledge: [qty >= 1, qty <= 9, qty >= 1]\nrules: [{name: r, expect: qty > 0}]")
	d.Tick(slices.Concat(times(900, record{"qty": "1"}), times(100, record{"qty": "0"}))...)
	wantStanding(t, d, schemas.KnowledgeRule, schemas.Violated, "«qty >= 1»", "10% of 1,000 records failed")
}

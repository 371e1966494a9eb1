package validity_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

type record = operatortest.Record

var (
	good   = record{"ok": "true"}
	bad    = record{"ok": "false"}
	hidden = record{"ok": ""}
)

const okRule = "rules:\n- {name: ok, expect: ok}\n"

func compile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func start(t *testing.T, text string) *operatortest.Driver {
	return operatortest.New(t, compile(t, text))
}

func times(n int, records ...record) []record { return slices.Repeat(records, n) }

// wantStates compares the verdicts so far, and checks that each follows on from the one before it.
func wantStates(t *testing.T, d *operatortest.Driver, want string) []schemas.Verdict {
	t.Helper()
	var states []string
	last := map[string]schemas.Verdict{}
	for _, v := range d.Verdicts() {
		before, known := last[string(v.Key())]
		if !known {
			before.State = schemas.Pending
		}
		if v.Previous != before.State || v.Sequence != before.Sequence+1 {
			t.Errorf("%+v does not follow %+v", v, before)
		}
		last[string(v.Key())], states = v, append(states, string(v.State))
	}
	if got := strings.Join(states, " "); got != want {
		t.Fatalf("verdicts %q, want %q", got, want)
	}
	return d.Verdicts()
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func TestAnIncidentFromStartToEnd(t *testing.T) {
	d := start(t, "rules:\n- {name: ok, expect: ok, over: 0s, show: [id], labels: {severity: page}}")
	d.Tick(times(5000, good)...)
	began := d.Now
	d.Tick(append(times(1880, good), times(120, record{"ok": "false", "id": "A-17", "secret": "s"})...)...)
	d.Wait(5 * time.Minute)
	d.Tick(times(5000, good)...)
	v := wantStates(t, d, "holds violated holds")
	opened, closed := v[1], v[2]
	if !opened.Incident.Open || closed.Incident.Open || opened.Incident.ID != closed.Incident.ID || v[0].Incident != nil {
		t.Errorf("incidents %+v, %+v, %+v", v[0].Incident, opened.Incident, closed.Incident)
	}
	if w := opened.Window; w.Proved != 1880 || w.Refuted != 120 || !w.From.Equal(began) || opened.Validity.High >= 0.99 {
		t.Errorf("window %+v, validity %+v", w, opened.Validity)
	}
	if !opened.Alert || closed.Alert || len(closed.Samples) > 0 {
		t.Errorf("opened %+v, closed %+v", opened, closed)
	}
	wantText(t, string(opened.Key()), `{"monitor":"test","rule":"ok","group":{}}`)
	wantText(t, opened.Summary, "ok is violated since 00:00:01 UTC: 6% of 2,000 records failed, where 1% may", "offset 6999")
	wantText(t, string(schemas.Marshal(opened)), `"samples":[{"topic":"input","partition":0,"offset":6999,"values":{"id":"A-17"},`, `"labels":{"severity":"page"}`)
}

func TestOneFailureAmongTheFirstThreePagesNobody(t *testing.T) {
	d := start(t, okRule)
	d.Tick(good, bad, good)
	wantStates(t, d, "")
	if s := d.Status(operators.Latest).Rules[0]; s.State != schemas.Pending || s.Validity != nil || s.Refuted != 1 {
		t.Errorf("%+v", s)
	}
}

func TestViolationsLessThanHoldApartAreOneIncident(t *testing.T) {
	d := start(t, okRule)
	for range 4 {
		d.Tick(times(100, bad)...)
		d.Wait(4 * time.Minute)
		d.Tick(times(5000, good)...)
	}
	wantStates(t, d, "violated")
	d.Wait(time.Minute)
	d.Tick(good)
	wantStates(t, d, "violated holds")
}

func TestMaskingAndSilenceNeverCloseAnIncident(t *testing.T) {
	d := start(t, okRule)
	d.Tick(times(100, bad)...)
	d.Wait(10 * time.Minute)
	d.Tick(times(5000, hidden)...)
	v := wantStates(t, d, "violated no_data cannot_tell")
	for _, later := range v[1:] {
		if *later.Incident != *v[0].Incident {
			t.Errorf("%s has incident %+v", later.State, later.Incident)
		}
	}
	if !slices.Equal(v[2].BlockedBy, []string{"ok"}) {
		t.Errorf("blocked by %v", v[2].BlockedBy)
	}
}

func TestRecordsOutOfScopeAreNoData(t *testing.T) {
	d := start(t, "tick: 1m\nrules:\n- {name: r, when: shipped, expect: ok}")
	for range 12 {
		d.Tick(record{"shipped": "false", "ok": "true"})
	}
	wantStates(t, d, "no_data")
}

func TestARareScopeIsJudgedOnItsOwn(t *testing.T) {
	d := start(t, `rules: [{name: tracked, when: status = "shipped", expect: has(tracking)}]`)
	for range 20 {
		d.Tick(append(times(199, record{"status": "new", "tracking": ""}), record{"status": "shipped", "tracking": ""})...)
	}
	wantStates(t, d, "violated")
}

func TestBlockersAreRankedAndLeaveOutHas(t *testing.T) {
	d := start(t, "rules: [{name: r, expect: a and b and (has(c) or true)}]")
	d.Tick(times(1000, record{"a": "1", "b": "", "c": ""}, record{"a": "", "b": "", "c": ""})...)
	if v := wantStates(t, d, "cannot_tell"); !slices.Equal(v[0].BlockedBy, []string{"b", "a"}) {
		t.Errorf("blocked by %v", v[0].BlockedBy)
	}
}

func TestAnInvariantSpeaksOfTheLastHold(t *testing.T) {
	d := start(t, "rules: [{name: ok, expect: ok, validity: 100%}]")
	for _, r := range []record{good, bad, hidden, good, good, good} {
		d.Tick(r)
		d.Wait(3 * time.Minute)
	}
	wantStates(t, d, "holds violated cannot_tell holds")
}

func TestAContradictionMakesAnInvariantForgetNothing(t *testing.T) {
	const knowledge = "knowledge: [a -> b]\n"
	contradiction := record{"a": "1", "b": "0"}
	d := start(t, knowledge+"rules: [{name: r, expect: a, validity: 100%, tick: 1h}]")
	d.Tick(record{"a": "0", "b": "1"})
	d.Tick(contradiction)
	d.Wait(time.Hour)
	wantStates(t, d, "violated no_data")

	d = start(t, knowledge+"rules: [{name: r, expect: a, validity: 100%}]")
	d.Tick(record{"a": "", "b": "1"})
	d.Tick(contradiction)
	wantStates(t, d, "cannot_tell")

	// Only the knowledge proved the first record.
	m := compile(t, knowledge+"rules: [{name: r, when: c, expect: b, validity: 100%}]")
	d = operatortest.New(t, m)
	d.Tick(record{"a": "1", "b": "", "c": "1"})
	d.Restart(m)
	d.Tick(record{"a": "1", "b": "0", "c": "0"}, record{"a": "1", "b": "1", "c": "1"})
	wantText(t, wantStates(t, d, "holds cannot_tell")[1].Summary, "1 of 1 record unknown", "a -> b")
}

func TestRecordsAfterASilenceAreJudgedBeforeAnIncidentCloses(t *testing.T) {
	d := start(t, "rules: [{name: ok, expect: ok, tick: 2s}]")
	for _, records := range [][]record{times(100, bad), times(5000, good), times(100, bad)} {
		d.Tick(records...)
		d.Wait(2 * time.Second)
		if records[0]["ok"] == "true" {
			d.Wait(time.Hour)
		}
	}
	d.Tick(times(100, bad)...)
	v := d.Verdicts()
	if last := v[len(v)-1]; v[1].State != schemas.NoData || last.State != schemas.Violated || *last.Incident != *v[0].Incident {
		t.Errorf("%+v", v)
	}
}

func TestARuleWithItsOwnTickIsJudgedOverWholePeriods(t *testing.T) {
	d := start(t, "rules: [{name: ok, expect: ok, tick: 10s, over: 0s}]")
	d.Tick(times(50, bad)...)
	for range 9 {
		wantStates(t, d, "")
		d.Tick(times(5000, good)...)
	}
	if v := wantStates(t, d, "holds"); v[0].Window.Refuted != 50 {
		t.Errorf("window %+v", v[0].Window)
	}
	d.Tick(times(500, bad)...)
	wantStates(t, d, "holds")
	d.Wait(10 * time.Second)
	wantStates(t, d, "holds violated")
}

func TestAFieldThatNoRecordHasIsNamed(t *testing.T) {
	for _, rule := range []string{"expect: has(okk)", "expect: not has(okk)", "when: has(okk), expect: ok", "expect: ok, by: [okk]"} {
		d := start(t, "rules: [{name: r, "+rule+"}]")
		d.Tick(times(5000, good)...)
		v := wantStates(t, d, "cannot_tell")
		wantText(t, v[0].Summary, "no record has `okk`")
	}
	d := start(t, "fields: {okk: {type: string}}\nrules: [{name: r, expect: has(okk)}]")
	d.Tick(times(5000, good)...)
	wantStates(t, d, "violated")
}

func TestWrongKnowledgeNeverMakesARuleHold(t *testing.T) {
	const rules = "knowledge: [bird -> flies]\nrules: [{name: r, expect: flies}]"
	birds, penguin := times(5000, record{"bird": "1", "flies": ""}), record{"bird": "1", "flies": "0"}
	d := start(t, rules)
	d.Tick(birds...)
	for range 10 {
		d.Tick(append(times(25, penguin), birds...)...)
	}
	v := wantStates(t, d, "holds pending cannot_tell violated")
	wantText(t, v[1].Summary, "bird -> flies")
	whole := d.Status(operators.Whole).Rules[0]
	wantText(t, whole.Summary, "bird -> flies")
	if whole.State != schemas.CannotTell || whole.Reason != schemas.Contradicted {
		t.Errorf("%+v", whole)
	}
	d.Wait(5 * time.Minute)
	for range 10 {
		d.Tick(times(5000, record{"bird": "1", "flies": "1"})...)
	}
	wantStates(t, d, "holds pending cannot_tell violated holds holds")
}

func TestNoRuleHoldsWhileRecordsAreRejected(t *testing.T) {
	d := start(t, okRule)
	d.Tick(times(5000, good)...)
	tally := d.Count()
	tally.Rejected, tally.RejectedBy = 500, map[string]int64{"malformed JSON": 500}
	d.Weigh(tally)
	wantText(t, wantStates(t, d, "holds cannot_tell")[1].Summary, "malformed JSON")
	if s := d.Status(operators.Whole).Rules[0]; s.Reason != schemas.Undecodable {
		t.Errorf("%+v", s)
	}
	d.Wait(5 * time.Minute)
	d.Tick(times(5000, good)...)
	wantStates(t, d, "holds cannot_tell holds")
}

func TestAFieldThatCannotBeReadNeverMakesARuleHold(t *testing.T) {
	const knowledge = "knowledge: [pallet -> kg > 30]\n"
	readable, unreadable := record{"pallet": "1", "kg": "40", "g": "a"}, record{"pallet": "1", "kg": "12 kg", "g": "b"}
	for _, rule := range []string{"expect: kg > 20", "expect: kg > 20, validity: 100%, hold: 0s", "expect: kg > 20, tick: 1ms"} {
		m := compile(t, knowledge+"rules: [{name: r, "+rule+"}]")
		d := operatortest.New(t, m)
		d.Tick(times(5000, readable)...)
		d.Tick(times(5000, unreadable)...)
		d.Restart(m)
		v := wantStates(t, d, "holds cannot_tell")[1]
		if v.Reason != schemas.Mistyped || v.Validity != nil || !slices.Equal(v.BlockedBy, []string{"kg"}) {
			t.Errorf("%+v", v)
		}
		for _, view := range []operators.View{operators.Latest, operators.Whole} {
			s := d.Status(view).Rules[0]
			wantText(t, s.Summary, "wrong type in `kg` (read as number)")
			if s.State != schemas.CannotTell || s.Proved != 10_000 {
				t.Errorf("%s: %+v", rule, s)
			}
		}
		d.Wait(5 * time.Minute)
		d.Tick(times(5000, readable)...)
		wantStates(t, d, "holds cannot_tell holds")
	}

	// The share is of the rule's own scope or group, and only of the records that need the value.
	other := record{"pallet": "0", "kg": "n/a", "g": "a", "n": "0.5"}
	for rules, want := range map[string]string{
		"rules: [{name: r, expect: kg > 20}]":                                                       "holds",
		"rules: [{name: r, when: g = 'b', expect: kg > 20}]":                                        "cannot_tell",
		"rules: [{name: r, expect: kg > 20, by: [g]}]":                                              "holds cannot_tell",
		"rules: [{name: r, expect: pallet or kg > 20, validity: 100%, by: [g]}]":                    "cannot_tell holds",
		"rules: [{name: r, when: pallet and g = 'a', expect: kg > 20, validity: 100%}]":             "holds",
		"rules: [{name: r, expect: kg > 50}]":                                                       "violated",
		"fields: {n: {type: integer}}\nrules: [{name: r, expect: n > 0 -> n >= 1, validity: 100%}]": "cannot_tell",
	} {
		d := start(t, knowledge+rules)
		d.Tick(slices.Concat(times(10_000, readable), times(20, unreadable), times(1, other))...)
		wantStates(t, d, want)
		var whole []string
		for _, s := range d.Status(operators.Whole).Rules {
			whole = append(whole, string(s.State))
		}
		if got := strings.Join(whole, " "); got != want {
			t.Errorf("%s: %s as a whole, want %s", rules, got, want)
		}
	}
}

func TestARuleWithGroupsSaysOnceThatAllAreSilent(t *testing.T) {
	a, b := record{"ok": "1", "g": "a"}, record{"ok": "1", "g": "b"}
	m := compile(t, "rules: [{name: r, expect: ok, by: [g], alert_on: [no_data]}]")
	d := operatortest.New(t, m)
	d.Tick(times(5000, a, b)...)
	for range 3 {
		d.Wait(9 * time.Minute)
		d.Tick(a)
	}
	wantStates(t, d, "holds holds")
	d.Wait(5 * time.Minute)
	d.Restart(m)
	d.Wait(5 * time.Minute)
	d.Restart(m)
	d.Wait(time.Hour)
	v := wantStates(t, d, "holds holds no_data")[2]
	if s := d.Status(operators.Latest).Rules; v.Group != schemas.NoGroup || !v.Alert || len(s) != 3 || s[0].State != schemas.NoData {
		t.Errorf("%+v\n%+v", v, s)
	}
	d.Tick(b)
	wantText(t, wantStates(t, d, "holds holds no_data pending")[3].Summary, "r has data again")
	if s := d.Status(operators.Latest).Rules; len(s) != 2 {
		t.Errorf("%+v", s)
	}
	d.Restart(compile(t, okRule))
	wantStates(t, d, "holds holds no_data pending retired retired retired")

	for setting, want := range map[string]string{"null": "no_data", "1m": "no_data", "off": ""} {
		d = start(t, "rules: [{name: r, expect: ok, by: [g], no_data_after: "+setting+"}]")
		d.Wait(time.Second)
		d.Wait(time.Hour)
		wantStates(t, d, want)
	}
}

func TestEditsRetireOnlyTheRuleThatChanged(t *testing.T) {
	d := start(t, "rules: [{name: a, expect: ok, show: [ok]}, {name: b, expect: ok}, {name: c, expect: ok}]")
	d.Tick(times(100, bad)...)
	d.Restart(compile(t, "rules: [{name: a, expect: (ok), hold: 1h, labels: {x: y}}, {name: b, expect: ok, validity: 90%}]"))
	v := wantStates(t, d, "violated violated violated retired retired pending")
	for _, retired := range v[3:5] {
		if want := map[string]schemas.Reason{"b": schemas.Edited, "c": schemas.Removed}[retired.Rule]; retired.Reason != want || retired.Incident.Open != (want == schemas.Edited) {
			t.Errorf("%+v", retired)
		}
	}
	status := d.Status(operators.Latest).Rules
	if a, b := status[0], status[1]; a.Refuted != 100 || *a.Incident != *v[0].Incident || len(a.Samples[0].Values) > 0 || b.Refuted != 0 {
		t.Errorf("%+v", status)
	}
	d.Restart(compile(t, "rules: [{name: a, expect: ok}, {name: b, expect: ok, validity: 90%}, {name: c, expect: ok}]"))
	d.Tick(times(100, bad)...)
	wantStates(t, d, "violated violated violated retired retired pending pending violated violated")
}

func TestARuleThatSomeInstancesDoNotCountIsNotWeighed(t *testing.T) {
	newer := compile(t, "rules: [{name: new, expect: ok}, {name: kept, expect: ok}, {name: grouped, expect: ok, by: [ok]}]")
	older := compile(t, "rules: [{name: kept, expect: ok}, {name: old, expect: ok}]")
	d := operatortest.New(t, newer)
	theirs, err := newer.Decode(older.Encode(operatortest.New(t, older).Count(times(70, bad)...)))
	if err != nil {
		t.Fatal(err)
	}
	sum := d.Count(times(30, bad)...)
	sum.Merge(theirs)
	d.Weigh(sum)
	var got []string
	for _, s := range d.Status(operators.Latest).Rules {
		got = append(got, fmt.Sprint(s.Name, s.Refuted, len(s.Samples)))
	}
	if want := []string{"new0 0", "kept100 3", "grouped0 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGroupsBeyondTheLimitShareOne(t *testing.T) {
	d := start(t, "rules: [{name: r, expect: ok, by: [user], max_groups: 3}]")
	records := []record{{"ok": "1", "user": ""}, {"ok": "1", "user": strings.Repeat("x", 2000)}}
	for user := range 20_000 {
		records = append(records, record{"ok": "0", "user": fmt.Sprint("u", user)})
	}
	d.Tick(records...)
	var got []string
	for _, s := range d.Status(operators.Latest).Rules {
		got = append(got, fmt.Sprint(s.Group, " ", s.InScope()))
	}
	if want := []string{`{"user":"u0"} 1`, `{"user":"u1"} 1`, `{"user":null} 1`, `{"$overflow":true} 19999`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if event, _ := d.Outputs[0].(schemas.Event); event.Type != "groups_overflowed" || len(d.Stored) > 7 {
		t.Errorf("first output %+v, %d stored keys", d.Outputs[0], len(d.Stored))
	}
}

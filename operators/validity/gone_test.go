package validity_test

import (
	"slices"
	"testing"

	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

const podRule = "tick: 1m\nrules: [{name: r, expect: ok, by: [g]}]"

// flowFor lets only the group "steady" have records, for some ticks.
func flowFor(d *operatortest.Driver, ticks int) {
	for range ticks {
		d.Tick(of("steady", true))
	}
}

func wantFiring(t *testing.T, d *operatortest.Driver, groups ...string) {
	t.Helper()
	if got := firing(d); !slices.Equal(got, groups) {
		t.Fatalf("%q fire, want %q", got, groups)
	}
}

func TestABlindGroupThatFallsSilentKeepsItsGrounds(t *testing.T) {
	d := start(t, podRule)
	d.Tick(times(5000, of("pod", true))...)
	d.Tick(times(5000, record{"g": "pod", "ok": ""})...)
	d.Tick(times(5000, of("pod", true))...)
	flowFor(d, 7) // Its `hold` ends with no record to move it on.
	wantFiring(t, d, `{"g":"pod"}`)
	wantText(t, d.Status(operators.Latest).Rules[0].Summary, "cannot be told: 5,000 of")
}

func TestTheAlertOfABlindGroupEndsWhenItIsGone(t *testing.T) {
	m := compile(t, podRule)
	d := operatortest.New(t, m)
	d.Tick(times(5000, of("pod", true))...)
	d.Tick(times(5000, record{"g": "pod", "ok": ""})...)
	wantFiring(t, d, `{"g":"pod"}`)
	d.Restart(m)
	flowFor(d, 25)
	wantFiring(t, d)
	if v := wantStates(t, d, "holds cannot_tell retired")[2]; v.Reason != schemas.GroupGone {
		t.Errorf("%+v", v)
	}
	d.Restart(m)
	d.Tick(times(5000, of("pod", true))...)
	wantStates(t, d, "holds cannot_tell retired pending holds")
	if s := d.Status(operators.Latest).Rules[0]; s.Proved != 10_000 {
		t.Errorf("it lost its counts: %+v", s)
	}
}

func TestAGuardPagesForNoGroupThatIsGone(t *testing.T) {
	d := start(t, podRule)
	d.Tick(times(5000, of("dead", true), of("steady", true))...)
	flowFor(d, 15)
	tickWithRejected(d, 1000, of("steady", true))
	wantFiring(t, d, `{"g":"steady"}`)
	wantStates(t, d, "holds holds cannot_tell retired")
}

func TestTheOverflowGroupIsJudgedAgainAfterItWasGone(t *testing.T) {
	d := start(t, "tick: 1m\nrules: [{name: r, expect: ok, by: [g], max_groups: 1}]")
	d.Tick(times(100, of("steady", false), of("first", false))...)
	for range 15 {
		d.Tick(times(100, of("steady", false))...)
	}
	wantFiring(t, d, `{"g":"steady"}`)
	d.Tick(times(100, of("steady", false), of("second", false))...)
	wantFiring(t, d, `{"g":"steady"}`, string(schemas.Overflow))
}

func TestAGoneGroupBringsNoOldViolationBack(t *testing.T) {
	d := start(t, "tick: 1m\nrules: [{name: r, when: due, expect: ok, by: [g], max_groups: 1, validity: 100%}]")
	failing := func(group, due string) record { return record{"g": group, "due": due, "ok": "false"} }
	d.Tick(failing("steady", "true"), failing("other", "true"))
	for range 15 {
		d.Tick(failing("steady", "true"))
	}
	d.Tick(failing("other", "false"))
	wantStates(t, d, "violated violated retired pending")
}

func TestALongCleanPastDoesNotHideAFailingKeyInTheOverflow(t *testing.T) {
	d := start(t, "rules: [{name: r, expect: ok, by: [g], max_groups: 1}]")
	d.Tick(of("steady", true), of("shop", false))
	for range 40 {
		d.Tick(append(times(8000, of("shop", true)), of("steady", true))...)
	}
	for range 10 {
		d.Tick(times(100, of("shop", false))...)
	}
	if !slices.Contains(firing(d), `{"g":"shop"}`) {
		t.Errorf("%q fire", firing(d))
	}
}

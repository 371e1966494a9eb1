package validity_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

func of(group string, ok bool) record { return record{"g": group, "ok": fmt.Sprint(ok)} }

func firing(d *operatortest.Driver) (groups []string) {
	for _, v := range d.Firing() {
		groups = append(groups, string(v.Group))
	}
	return groups
}

func TestAFailingGroupCannotHideInTheOverflow(t *testing.T) {
	for _, ticks := range []int{1, 60, 1800} {
		d := start(t, "rules: [{name: r, expect: ok, by: [g], max_groups: 100}]")
		random := rand.New(rand.NewPCG(1, 1))
		var shops []record
		for shop := range 130 {
			shops = append(shops, of(fmt.Sprint("shop", shop), true))
		}
		d.Tick(shops...)
		for range ticks {
			records := times(1800/ticks, of("bad", false))
			for range 300_000 / ticks {
				records = append(records, shops[random.IntN(len(shops))])
			}
			if random.IntN(20) == 0 {
				records = append(records, of(fmt.Sprint("stray", random.Int()), false))
			}
			d.Tick(records...)
		}
		var records int64
		var violated []string
		for _, s := range d.Status(operators.Whole).Rules {
			records += s.InScope()
			if s.State == schemas.Violated {
				violated = append(violated, string(s.Group))
			}
		}
		want := []string{`{"g":"bad"}`}
		if !slices.Equal(violated, want) || !slices.Equal(firing(d), want) || records != d.Status(operators.Whole).Records {
			t.Errorf("in %d ticks: %q are violated, %q fire, and the groups have %d records", ticks, violated, firing(d), records)
		}
	}
}

// churn has each pod live for two ticks, beside one that stays.
func churn(pods int, ok func(pod int) bool) (ticks [][]record) {
	for pod := range pods {
		ticks = append(ticks, slices.Concat(times(20, of("steady", true)),
			times(20, of(fmt.Sprint("pod", pod), ok(pod)), of(fmt.Sprint("pod", max(pod-1, 0)), ok(max(pod-1, 0))))))
	}
	for range 60 {
		ticks = append(ticks, times(20, of("steady", true)))
	}
	return ticks
}

func TestDeadGroupsMakeRoomAndDoNotFire(t *testing.T) {
	d := start(t, "tick: 30m\nrules: [{name: r, expect: ok, by: [g]}]")
	for _, records := range churn(1200, func(pod int) bool { return pod%24 != 0 }) {
		d.Tick(records...)
	}
	if len(d.Firing()) > 0 || len(d.Stored) > 1010 {
		t.Errorf("%q fire, and %d keys are stored", firing(d), len(d.Stored))
	}
	d.Tick(times(20, of("new", false))...)
	if want := []string{`{"g":"new"}`}; !slices.Equal(firing(d), want) {
		t.Errorf("%q fire", firing(d))
	}
	if slices.ContainsFunc(d.Status(operators.Latest).Rules, func(s schemas.Standing) bool { return s.Group == schemas.Overflow }) {
		t.Error("a group overflowed")
	}
}

func TestGroupsThatComeAndGoConform(t *testing.T) {
	ticks := churn(60, func(pod int) bool { return pod%7 != 0 })
	ticks = slices.Concat(ticks, ticks)
	operatortest.Conform(t, compile(t, `
tick: 1m
rules:
- {name: roomy, expect: ok, by: [g], max_groups: 30, validity: 70%}
- {name: crowded, expect: ok, by: [g], max_groups: 4, validity: 70%, hold: 1m}
- {name: invariant, expect: ok, by: [g], max_groups: 4, validity: 100%}`), ticks)
}

func TestTheIncidentOfAGroupThatIsGoneCloses(t *testing.T) {
	const rules = "tick: 10s\nrules: [{name: r, expect: ok, by: [g], no_data_after: off}]"
	flow := func(d *operatortest.Driver, duration time.Duration) {
		for range duration / (10 * time.Second) {
			d.Tick(of("v1", true))
		}
	}
	d := start(t, rules)
	d.Tick(times(100, of("v2", false))...)
	d.Wait(24 * time.Hour)
	flow(d, 8*time.Minute)
	wantStates(t, d, "violated")
	flow(d, 3*time.Minute)
	if v := wantStates(t, d, "violated retired")[1]; v.Reason != schemas.GroupGone || v.Incident.Open || len(d.Firing()) > 0 {
		t.Errorf("%+v", v)
	}

	// A group that reports every five minutes is not gone after ten.
	d = start(t, rules)
	d.Tick(of("v2", true))
	for range 3 {
		flow(d, 5*time.Minute)
		d.Tick(times(100, of("v2", false))...)
	}
	flow(d, 90*time.Minute)
	wantStates(t, d, "violated")
	flow(d, 20*time.Minute)
	wantStates(t, d, "violated retired")
}

// Every group fails at exactly its target, so any certificate is false.
func TestGroupsThatAreDroppedAndComeBackMakeFewFalseClaims(t *testing.T) {
	m := compile(t, "tick: 1h\nrules: [{name: r, expect: ok, by: [g], max_groups: 3, validity: 50%, confidence: 80%}]")
	const runs = 100
	var wrong, dropped int
	for seed := range uint64(runs) {
		d, random := operatortest.New(t, m), rand.New(rand.NewPCG(seed, 4))
		for tick := range 150 {
			records := make([]record, 24)
			for i := range records {
				records[i] = of(fmt.Sprint(tick/2%40+i%2), random.IntN(2) == 0)
			}
			d.Tick(records...)
		}
		if slices.ContainsFunc(d.Verdicts(), func(v schemas.Verdict) bool { return v.Validity != nil }) {
			wrong++
		}
		dropped += len(tombstones(d))
	}
	t.Logf("%d of %d runs made a claim, and %d groups were dropped", wrong, runs, dropped)
	if wrong > runs/5 || dropped < 5*runs {
		t.Error("too many claims, or too few groups were dropped")
	}
}

func tombstones(d *operatortest.Driver) (keys []string) {
	for _, output := range d.Outputs {
		if _, is := output.(schemas.Tombstone); is {
			keys = append(keys, string(output.Key()))
		}
	}
	return keys
}

func TestValuesDoNotOutliveTheRuleThatAskedForThem(t *testing.T) {
	const secret = "ann@example.com"
	for _, c := range []struct{ before, after string }{
		{"by: [g]", "name: other"}, {"by: [g]", "name: r"}, {"by: [g]", "name: r, by: [ok]"}, {"show: [ok, g]", "name: r, show: [ok]"},
	} {
		d := start(t, "rules: [{name: r, expect: ok, "+c.before+"}]")
		d.Tick(times(100, of(secret, false))...)
		stored := func() bool { return strings.Contains(fmt.Sprintf("%s", d.Stored), secret) }
		if !stored() {
			t.Fatal("the value was never stored")
		}
		d.Restart(compile(t, "rules: [{expect: ok, "+c.after+"}]"))
		if stored() || strings.Contains(fmt.Sprint(tombstones(d)), secret) != strings.HasPrefix(c.before, "by") {
			t.Errorf("from %s to %s: stored %v, tombstones %q", c.before, c.after, stored(), tombstones(d))
		}
	}
}

func TestAMirrorDropsAGroupThatIsDeleted(t *testing.T) {
	m := compile(t, "rules: [{name: r, expect: ok, by: [g, h]}]")
	d, mirror := operatortest.New(t, m), m.NewDecider()
	d.Tick(record{"ok": "1", "g": `a"`, "h": ""})
	for _, deleted := range []bool{false, true} {
		for key, value := range d.Stored {
			if deleted && strings.Contains(key, "group/") {
				value = nil
			}
			if err := mirror.Restore(key, value); err != nil {
				t.Fatal(err)
			}
		}
		if group := mirror.Report(operators.Latest).Rules[0].Group; (group == schemas.NoGroup) != deleted {
			t.Errorf("deleted %v: %s", deleted, group)
		}
	}
}

// So many rules and keys take the path that packs rows. Each rule alone has rows too narrow for that.
func TestPackedRowsCountAsOthersDo(t *testing.T) {
	rule := func(i int) string {
		return fmt.Sprintf("\n- {name: r%d, when: n > 0, expect: n != %d, by: [g], max_groups: 5, show: [n], validity: 50%%}", i, i)
	}
	all, random := "rules:", rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		all += rule(i)
	}
	records := make([]record, 6000)
	for i := range records {
		records[i] = record{"g": fmt.Sprint(random.IntN(1 + i)), "n": strings.TrimPrefix(fmt.Sprint(random.IntN(60)), "5")}
	}
	wide := start(t, all)
	tally := wide.Count(records...)
	if size := tally.Size(); size > 2<<20 {
		t.Errorf("the rows were not packed: %d bytes", size)
	}
	m := compile(t, all)
	decoded, err := m.Decode(m.Encode(tally))
	if err != nil {
		t.Fatal(err)
	}
	wide.Weigh(decoded)
	for _, i := range []int{1, 33} {
		narrow := start(t, "rules:"+rule(i))
		narrow.Tick(records...)
		want := narrow.Status(operators.Latest).Rules
		got := slices.DeleteFunc(wide.Status(operators.Latest).Rules, func(s schemas.Standing) bool { return s.Name != want[0].Name })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

package validity_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

// coin is "1" with the given probability, unless it is masked.
func coin(random *rand.Rand, heads, masked float64) string {
	if random.Float64() < masked {
		return ""
	}
	if random.Float64() < heads {
		return "1"
	}
	return "0"
}

// driftingTicks passes through phases in which the rules hold, fail and cannot be told.
func driftingTicks(seed uint64) (ticks [][]record) {
	random := rand.New(rand.NewPCG(seed, 0))
	regions := []string{"eu", "us", "", "a region with a long name", "a region with a long tail", "\x00"}
	for tick := range 60 {
		passing, masked := []float64{0.999, 0.6, 0.999}[tick/10%3], []float64{0.001, 0.001, 0.4, 0.001}[tick/8%4]
		records := make([]record, random.IntN(400))
		for i := range records {
			records[i] = record{
				"a": coin(random, 0.7, masked), "b": coin(random, passing, masked), "c": coin(random, 0.1, 0),
				"region": regions[random.IntN(len(regions))], "id": fmt.Sprint(tick, "-", i),
			}
		}
		ticks = append(ticks, records)
	}
	return ticks
}

func TestConformance(t *testing.T) {
	operatortest.Conform(t, compile(t, `
knowledge: [c -> b]
rules:
- {name: plain, expect: b, validity: 90%, hold: 3s, show: [id, a], refuted: broken}
- {name: scoped, when: a, expect: b, validity: 90%, hold: 0s, by: [region], max_groups: 4}
- {name: slow, expect: a or b, validity: 95%, tick: 4s, by: [region, c], no_data_after: 2s}
- {name: invariant, expect: b, validity: 100%, hold: 2s}`), driftingTicks(1))
}

func TestGroupedCountsMatchANaiveCounter(t *testing.T) {
	d := start(t, "rules: [{name: one, when: a, expect: b, by: [region]}, {name: two, when: a, expect: b, by: [region, c]}]")
	d.Scatter = rand.New(rand.NewPCG(3, 4))
	quoted := func(text string) string {
		if text == "" {
			return "null"
		}
		return string(schemas.Marshal(text))
	}
	want := map[string]schemas.Outcomes{}
	for _, records := range driftingTicks(2) {
		d.Tick(records...)
		for _, r := range records {
			region := `{"region":` + quoted(r["region"])
			for _, key := range []string{"one" + region + "}", "two" + region + `,"c":` + quoted(r["c"]) + "}"} {
				counts := want[key]
				switch {
				case r["a"] == "0":
					counts.OutOfScope++
				case r["a"] == "" || r["b"] == "":
					counts.Unknown++
				case r["b"] == "1":
					counts.Proved++
				default:
					counts.Refuted++
				}
				want[key] = counts
			}
		}
	}
	got := map[string]schemas.Outcomes{}
	for _, s := range d.Status(operators.Whole).Rules {
		got[s.Name+string(s.Group)] = s.Outcomes
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// Failures in scope hide their scope, so every record that shows it passes. Then the hiding stops, and then the failures.
func TestHidingTheScopeOfFailuresNeverHoldsUnderDrift(t *testing.T) {
	m := compile(t, "rules: [{name: r, when: a, expect: b, validity: 95%, hold: 0s, over: 0s}]")
	for seed := range uint64(10) {
		random, d := rand.New(rand.NewPCG(seed, 0)), operatortest.New(t, m)
		for _, phase := range []struct {
			failing float64
			scope   string
			want    schemas.State
		}{{0, "1", schemas.Holds}, {0.2, "", schemas.CannotTell}, {0.2, "1", schemas.Violated}, {0, "1", schemas.Holds}} {
			earlier := len(d.Verdicts())
			for range 20 {
				records := times(400, record{"a": "0", "b": "0"})
				for i := range 40 {
					records[i] = record{"a": "1", "b": "1"}
					if random.Float64() < phase.failing {
						records[i] = record{"a": phase.scope, "b": "0"}
					}
				}
				d.Tick(records...)
			}
			verdicts := d.Verdicts()[earlier:]
			for i, v := range verdicts {
				if last := i == len(verdicts)-1; last != (v.State == phase.want) || !last && v.State != schemas.Pending {
					t.Fatalf("seed %d, phase %+v: %s", seed, phase, v.Summary)
				}
			}
			if len(verdicts) == 0 {
				t.Fatalf("seed %d, phase %+v: no verdict", seed, phase)
			}
		}
	}
}

func FuzzDecodeTally(f *testing.F) {
	m := compile(f, "rules: [{name: one, expect: b, by: [region], show: [id]}, {name: two, expect: a, by: [region]}]")
	f.Add(m.Encode(operatortest.New(f, m).Count(record{"a": "0", "b": "0", "region": "eu", "id": "7"}, record{"a": "1", "b": "0"})))
	f.Fuzz(func(t *testing.T, data []byte) {
		tally, err := m.Decode(data)
		if err != nil {
			return
		}
		again, err := m.Decode(m.Encode(tally))
		if err != nil {
			t.Fatalf("what was read does not survive being written: %v", err)
		}
		tally.Merge(again)
		operatortest.New(t, m).Weigh(tally)
	})
}

// So many groups take the paths that fetch them ahead.
func TestManyGroupsMatchANaiveCounter(t *testing.T) {
	m := compile(t, "rules: [{name: r, expect: ok, by: [user], max_groups: 10000}]")
	d, random := operatortest.New(t, m), rand.New(rand.NewPCG(5, 6))
	d.Scatter = random
	counts, refuted := map[schemas.Group]schemas.Outcomes{}, map[schemas.Group][]int64{}
	const perTick = 12_000
	for tick := range 3 {
		records := make([]record, perTick)
		for i := range records {
			user := fmt.Sprint("user", random.IntN(5000))
			group := schemas.Group(`{"user":"` + user + `"}`)
			c := counts[group]
			records[i] = record{"user": user, "ok": coin(random, 0.5, 0)}
			if records[i]["ok"] == "1" {
				c.Proved++
			} else {
				c.Refuted, refuted[group] = c.Refuted+1, append([]int64{int64(tick*perTick + i)}, refuted[group]...)
			}
			counts[group] = c
		}
		d.Tick(records...)
		if tick == 1 {
			d.Restart(m)
		}
	}
	mirror := m.NewDecider()
	for key, value := range d.Stored {
		if err := mirror.Restore(key, value); err != nil {
			t.Fatal(err)
		}
	}
	status := d.Status(operators.Latest)
	for _, indent := range []string{"", "  "} {
		var got, want strings.Builder
		if err := errors.Join(mirror.Stream(operators.Latest).WriteJSON(&got, indent), schemas.NewEncoder(&want, indent).Encode(status)); err != nil {
			t.Fatal(err)
		}
		if got.String() != want.String() {
			t.Errorf("with indent %q, a mirror streams another document than the decider reports", indent)
		}
	}
	if len(status.Rules) != len(counts) {
		t.Errorf("%d groups, want %d", len(status.Rules), len(counts))
	}
	for _, s := range status.Rules {
		var offsets []int64
		for _, sample := range s.Samples {
			offsets = append(offsets, sample.Offset)
		}
		if want := refuted[s.Group]; s.Outcomes != counts[s.Group] || !slices.Equal(offsets, want[:min(len(want), 3)]) {
			t.Fatalf("%s has %+v and samples %v, want %+v and the first of %v", s.Group, s.Outcomes, offsets, counts[s.Group], want)
		}
	}
}

func TestManyGroupsGetTheirVerdictsInOrderOfArrival(t *testing.T) {
	const groups = 3000
	d := operatortest.New(t, compile(t, "rules: [{name: r, expect: ok, by: [user], validity: 100%, max_groups: 10000}]"))
	records := make([]record, groups)
	for i := range records {
		records[i] = record{"user": fmt.Sprint(i), "ok": "1"}
	}
	d.Tick(records...)
	var want []schemas.Group
	for i := range records {
		user := fmt.Sprint(i * 7 % groups)
		records[i] = record{"user": user, "ok": fmt.Sprint(min(i%5, 1))}
		if i%5 == 0 {
			want = append(want, schemas.Group(`{"user":"`+user+`"}`))
		}
	}
	d.Tick(records...)
	var got []schemas.Group
	for _, v := range d.Verdicts() {
		if v.State == schemas.Violated {
			got = append(got, v.Group)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("violations of %v, want %v", got, want)
	}
}

func TestATickMayHaveMoreRecordsThanARowCounts(t *testing.T) {
	const doublings = 33
	m := compile(t, "rules: [{name: all, expect: ok}, {name: each, expect: ok, by: [g]}]")
	d := operatortest.New(t, m)
	tally := d.Count(record{"g": "a", "ok": "1"}, record{"g": "a", "ok": "1"}, record{"g": "a", "ok": "0"}, record{"g": "a"})
	for range doublings {
		again, err := m.Decode(m.Encode(tally))
		if err != nil {
			t.Fatal(err)
		}
		tally.Merge(again)
	}
	d.Weigh(tally)
	want := schemas.Outcomes{Proved: 2 << doublings, Refuted: 1 << doublings, Unknown: 1 << doublings}
	if rules := d.Status(operators.Whole).Rules; len(rules) != 2 || rules[0].Outcomes != want || rules[1].Outcomes != want {
		t.Errorf("got %+v, want two rules with %+v", rules, want)
	}
}

func TestAMirrorDropsTheGroupsOfAnEditedRule(t *testing.T) {
	before := compile(t, "rules: [{name: r, expect: ok, by: [g]}]")
	d, mirror := operatortest.New(t, before), before.NewDecider()
	follow := func(want ...schemas.Group) {
		t.Helper()
		for key, value := range d.Stored {
			if err := mirror.Restore(key, value); err != nil {
				t.Fatal(err)
			}
		}
		var got []schemas.Group
		for _, s := range mirror.Report(operators.Latest).Rules {
			got = append(got, s.Group)
		}
		if !slices.Equal(got, want) {
			t.Errorf("groups %v, want %v", got, want)
		}
	}
	a, b := record{"ok": "1", "g": "a", "h": "a"}, record{"ok": "1", "g": "b", "h": "b"}
	d.Tick(a, b)
	follow(`{"g":"a"}`, `{"g":"b"}`)
	d.Restart(compile(t, "rules: [{name: r, expect: not ok, by: [g]}]"))
	d.Tick(a)
	follow(schemas.NoGroup)
	d.Restart(compile(t, "rules: [{name: r, expect: ok, by: [h]}]"))
	d.Tick(b)
	d.Restart(before)
	d.Tick(b)
	follow(`{"g":"b"}`)
}

// BenchmarkGroupTick reads, weighs and stores a tick with one record of each group.
func BenchmarkGroupTick(b *testing.B) {
	for _, groups := range []int{1000, 100_000} {
		b.Run(fmt.Sprint("groups=", groups), func(b *testing.B) {
			m := compile(b, "rules: [{name: r, expect: ok, by: [user], max_groups: 100000}]")
			records := make([]record, groups)
			for i := range records {
				records[i] = record{"ok": "1", "user": fmt.Sprint("u", i)}
			}
			tally, decider := m.Encode(operatortest.New(b, m).Count(records...)), m.NewDecider()
			b.ReportAllocs()
			for b.Loop() {
				sum, err := m.Decode(tally)
				if err != nil {
					b.Fatal(err)
				}
				decider.Decide(operators.Slice{}, sum)
				decider.Outputs()
				decider.Changes(func(string, []byte) {})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*groups), "ns/group")
		})
	}
}

package period_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

type Record = operatortest.Record

func load(text string) (*monitor.Monitor, error) {
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return monitor.New(rules)
}

func compile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	m, err := load(text)
	must.Pass(t, err)
	return m
}

func inMemory(name, contents string) offline.Files {
	return offline.Files{Names: []string{name}, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }}
}

func counts(s schemas.Standing) string { return fmt.Sprint(s.State, " ", s.Outcomes) }

func want(t *testing.T, got schemas.Standing, wanted, summary string) {
	t.Helper()
	if counts(got) != wanted || !strings.Contains(got.Summary, summary) {
		t.Errorf("got %s: %s\nwant %s: %s", counts(got), got.Summary, wanted, summary)
	}
}

func TestFiles(t *testing.T) {
	const year = 365 * 86400
	dense := func(from, to int) (lines string) {
		for at := from; at < to; at++ {
			lines += fmt.Sprintf("%d,1,1\n", at)
		}
		return lines
	}
	// Counts are proved, refuted, unknown and out of scope.
	for name, c := range map[string]struct{ head, expect, lines, want, summary string }{
		"a drop": {"", "count() >= 0.5 * ago(20s, count())", dense(0, 40) + "45,1,1\n50,1,1\n", "violated {2 1 0 3}",
			"1 of 3 periods failed, where none may; from 1970-01-01 00:00:40 to 00:00:50 UTC, count() was 1, where 0.5 * ago(20s, count()) is 5."},
		"partial ends":     {"", "count() = 10", dense(5, 35), "holds {2 0 0 2}", "100% of 2 periods proved"},
		"no whole period":  {"", "count() = 10", dense(5, 15), "pending {0 0 0 2}", "no period in scope"},
		"an exact sum":     {"", "sum(x) = 0.3", "0,0.1,\n1,1e30,\n2,0.2,\n3,-1e30,\n10,0,\n", "holds {1 0 0 1}", ""},
		"quotients":        {"", "sum(x / y) > 0.999999 and max(x / y) = 2 / 3", "0,1,3\n1,2,3\n10,0,1\n", "holds {1 0 0 1}", ""},
		"a mean of none":   {"", "mean(x) > 0", "0,1,\n25,1,\n30,1,\n", "holds {2 0 0 2}", ""},
		"a zero divisor":   {"", "1 / count() < 2", "0,1,\n25,1,\n", "cannot_tell {1 0 1 1}", "count() is 0"},
		"a masked value":   {"", "mean(x) > 5", "0,9,\n1,,\n10,1,\n", "cannot_tell {0 0 1 1}", "mean(x) was unknown (`x` is masked in 1 record)"},
		"a shown maximum":  {"", "max(x) < 5", "0,9,\n1,,\n10,1,\n", "violated {0 1 0 1}", "max(x) was at least 9"},
		"an equation":      {"knowledge: [x = 2 * y]", "mean(x) > 8", "0,9,4.5\n1,,3\n10,2,1\n", "violated {0 1 0 1}", "mean(x) was 7.5"},
		"broken knowledge": {"knowledge: [x >= 5]", "min(x) > 0", "0,1,\n1,,\n10,7,\n", "cannot_tell {1 0 0 1}", "min(x) was at most 1"},
		"a rejected line":  {"", "count() >= 2", "0,1,1\n1,1,1\n10,1,1\n2,\"\"x,1,1,1\n30,1,1\n", "violated {1 1 1 1}", "count() was between 0 and 1"},
		"a masked time":    {"", "count() <= 1", "0,1,1\n,1,1\n20,1,1\n", "cannot_tell {1 0 1 1}", "1 record that could not be read or placed in time"},
		"wild timestamps":  {"", "count() = 10", "0,1,1\n" + dense(50*year, 50*year+31) + dense(200*year, 200*year+2), "holds {3 0 0 3}", ""},
		"a gap of years":   {"", "count() = 10", dense(0, 20) + dense(3*year, 3*year+21), "violated {4 9460798 0 1}", "count() was 0"},
	} {
		t.Run(name, func(t *testing.T) {
			m := compile(t, fmt.Sprintf("input: {time: {fields: [at], unit: s}}\n%s\nrules: [{name: r, per: 10s, expect: %q}]", c.head, c.expect))
			lines := slices.Collect(strings.Lines(c.lines))
			for _, ticks := range []bool{false, true} {
				files := inMemory("in.csv", "at,x,y\n"+strings.Join(lines, ""))
				files.Ticks = ticks
				want(t, must.Get(files.Decide(t.Context(), m)).Report(operators.Whole).Rules[0], c.want, c.summary)
				slices.Reverse(lines)
			}
		})
	}
}

func TestRulesThatCannotBeLoaded(t *testing.T) {
	for rule, message := range map[string]string{
		`per: 1s, expect: "count() > ago(1w, count())"`:   "reaches back 604800 periods, and at most 100000 are kept",
		`per: 1m, expect: count() > 1, show: [id]`:        "show is about single records",
		`per: 1m, when: count() > 1, expect: count() > 1`: "belongs in the expect",
		`per: 1.5ms, expect: count() > 1`:                 "whole number of milliseconds",
	} {
		if _, err := load("rules: [{name: r, " + rule + "}]"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: %v", rule, err)
		}
	}
	m := compile(t, "rules: [{name: r, per: 1m, expect: count() > 1}]")
	if _, err := inMemory("in.csv", "a\n1\n").Decide(t.Context(), m); err == nil || !strings.Contains(err.Error(), "add input: {time: FIELD}") {
		t.Errorf("a file with no time: %v", err)
	}
}

func TestRulesKeepTheOrderOfTheFile(t *testing.T) {
	d := must.Get(inMemory("in.csv", "at\n2024-01-01\n").Decide(t.Context(), compile(t, `
input: {time: at}
rules: [{name: a, per: 1m, expect: count() > 1}, {name: b, expect: has(at)}, {name: c, per: 1m, expect: count() > 1}, {name: d, expect: has(at)}, {name: e, per: 1m, expect: count() > 1}]`)))
	var names string
	for _, status := range []*operators.Report{{Status: d.Report(operators.Whole)}, d.Stream(operators.Whole), d.Details(operators.Whole)} {
		for entry := range status.Standings() {
			names += entry.Name
		}
		for _, details := range status.Details {
			names += details.Rule.Name.Value
		}
	}
	for _, rule := range d.Totals().Rules {
		names += rule.Name
	}
	if names != strings.Repeat("abcde", 5) {
		t.Error(names)
	}
}

func TestConformance(t *testing.T) {
	m := compile(t, `
input: {lateness: 2s}
fields: {x: {min: 0, max: 9}}
rules:
- {name: busy, per: 2s, hold: 0s, expect: "count() >= 0.8 * ago(4s, count())"}
- {name: sums, per: 3s, hold: 0s, when: a, by: [g], expect: "mean(x / 3) > 1.2 and max(x) > 7 and share(x > 4) > 0.3"}
- {name: mostly, per: 1s, validity: 50%, confidence: 90%, expect: sum(x) > 10}`)
	random := rand.New(rand.NewPCG(1, 1))
	ticks := make([][]Record, 120)
	for i := range ticks {
		for range random.IntN(30) * min(i/15%4, 1) {
			r := Record{"x": fmt.Sprint(random.IntN(90) / 10.0), "a": fmt.Sprint(random.IntN(4) > 0), "g": fmt.Sprint(random.IntN(11))}
			r[operatortest.Age] = fmt.Sprint(random.IntN(2)+10*max(random.IntN(30)-28, 0), "s")
			delete(r, []string{"x", "a", "", "", "", "", "", "", "", ""}[random.IntN(10)])
			ticks[i] = append(ticks[i], r)
		}
	}
	operatortest.Conform(t, m, ticks)
}

// flow weighs the same records in each of some ticks.
func flow(d *operatortest.Driver, ticks int, records ...Record) {
	for range ticks {
		d.Tick(records...)
	}
}

func latest(d *operatortest.Driver) schemas.Standing { return d.Status(operators.Latest).Rules[0] }

func TestALateRecordCannotPassUnseen(t *testing.T) {
	d := operatortest.New(t, compile(t, "input: {lateness: 5s}\nfields: {bad: boolean}\nrules: [{name: r, per: 10s, expect: count(bad) = 0}]"))
	good := Record{"bad": "false"}
	flow(d, 60, good)
	d.Tick(Record{"bad": "false", operatortest.Age: "30s"})
	want(t, latest(d), "holds {5 0 0 0}", "")
	d.Tick(Record{"bad": "true", operatortest.Age: "30s"})
	want(t, latest(d), "violated {5 1 0 0}", "from 2024-05-01 00:00:30 to 00:00:40 UTC, count(bad) was 1, once its late records are added")
	d.Wait(48 * time.Hour)
	d.Tick(good)
	d.Tick(Record{"bad": "false", operatortest.Age: "47h"})
	if s := d.Status(operators.Latest); s.Late["r"] != 3 || s.Rules[0].State != schemas.CannotTell || !strings.Contains(s.Rules[0].Summary, "too late to be added") {
		t.Errorf("%+v", s)
	}
}

func TestLostRecordsAreNoDropInVolume(t *testing.T) {
	d := operatortest.New(t, compile(t, "input: {lateness: 1s}\nrules: [{name: r, per: 10s, hold: 0s, expect: count() >= 10}]"))
	flow(d, 30, Record{})
	d.Lose(100)
	d.Now = d.Now.Add(100 * time.Second)
	flow(d, 35, Record{})
	want(t, latest(d), "holds {6 0 10 0}", "")
}

func TestASilentGroupHasEmptyPeriodsUntilItIsGone(t *testing.T) {
	d := operatortest.New(t, compile(t, "tick: 1m\ninput: {lateness: 1s}\nrules: [{name: r, per: 1m, by: [g], expect: count() > 0}]"))
	flow(d, 5, Record{"g": "a"}, Record{"g": "b"})
	flow(d, 5, Record{"g": "b"})
	want(t, latest(d), "violated {5 3 0 0}", `r for g = "a" is violated since 00:05:00 UTC`)
	flow(d, 60, Record{"g": "b"})
	if last := d.Verdicts()[len(d.Verdicts())-1]; last.Reason != schemas.GroupGone || last.Incident.Open || len(d.Firing()) > 0 {
		t.Errorf("%+v", last)
	}
	d.Wait(1000 * time.Hour) // While all are silent, none is gone.
	want(t, latest(d), "violated {70 59998 0 0}", `r for g = "b"`)
}

func TestEditsAndHistory(t *testing.T) {
	rules := func(rule string) *monitor.Monitor {
		return compile(t, "input: {lateness: 1s}\nrules: [{name: r, "+rule+"}]")
	}
	d := operatortest.New(t, rules(`expect: "true"`))
	flow(d, 15, Record{})
	d.Restart(rules(`per: 10s, expect: "count() >= 0.5 * ago(30s, count())"`))
	flow(d, 60, Record{})
	want(t, latest(d), "holds {1 0 0 5}", "") // Its first period lacks the records from before.
	d.Restart(rules(`per: 10s, expect: "count() >= 2 * ago(30s, count())"`))
	flow(d, 10, Record{})
	want(t, latest(d), "violated {0 1 0 0}", "") // A new threshold keeps the history.
	d.Restart(rules(`expect: "true"`))
	for key := range d.Stored {
		if strings.HasPrefix(key, "period/") && !strings.HasPrefix(key, "period/group/") {
			t.Errorf("%s is still stored", key)
		}
	}
}

func TestStateIsBounded(t *testing.T) {
	m := compile(t, `
tick: 1h
input: {lateness: 1s}
rules: [{name: r, per: 1h, hold: 0s, by: [g], expect: "count() >= ago(2h, count())"}]`)
	d := operatortest.New(t, m)
	flow(d, 50, Record{"g": "a"})
	stored := len(d.Stored)
	flow(d, 100, Record{"g": "a"}, Record{"g": "a", operatortest.Age: "-1000h"}, Record{"g": "a"})
	if len(d.Stored) > stored {
		t.Errorf("the state grew from %d keys to %d", stored, len(d.Stored))
	}
	m.Periods.LimitRows(50)
	crowd := []Record{{"g": "a"}}
	for i := range 100 {
		crowd = append(crowd, Record{"g": fmt.Sprint(i)})
	}
	before := latest(d).Outcomes
	d.Tick(crowd...)
	flow(d, 1, Record{"g": "a"}, Record{"g": "a"})
	if s := latest(d); s.State != schemas.CannotTell || s.Refuted > before.Refuted || !strings.Contains(s.Summary, "did not fit in memory") {
		t.Errorf("%s: %s", counts(s), s.Summary)
	}
}

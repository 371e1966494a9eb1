package loss_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

type record = operatortest.Record

func compile(text string) (*monitor.Monitor, error) {
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return monitor.New(rules)
}

// check is a monitor with one loss check, which has the given keys besides its name.
func check(t testing.TB, keys string) *monitor.Monitor {
	t.Helper()
	m, err := compile("loss: [{name: m, " + keys + "}]")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func scores(p ...float64) record {
	r := record{}
	for i, x := range p {
		r[fmt.Sprintf("p[%d]", i)] = fmt.Sprint(x)
	}
	return r
}

func times(n int, records ...record) []record { return slices.Repeat(records, n) }

const oneOfThree = "constraint: {exactly_one: 3}, probabilities: p, "

func TestEveryFormOfConstraint(t *testing.T) {
	named := record{"a": "0.1", "b": "0.7", "c": "0.3", "p.a": "0.1", "p.b": "0.7", "p.c": "0.3"}
	for keys, c := range map[string]struct {
		record
		probability float64
		best        string
	}{
		oneOfThree: {scores(0.1, 0.7, 0.3), 0.543, "010"},
		"constraint: 'exactly(1, x1, x2, x3)', probabilities: p":                          {scores(0.1, 0.7, 0.3), 0.543, "010"},
		"constraint: 'p[2] -> p[0]', probabilities: p":                                    {scores(0.4, 0.7, 0.9), 0.46, "11"},
		"constraint: 'exactly(1, b, a, c)', probabilities: p":                             {named, 0.543, "100"},
		"constraint: {exactly_one: 3}, probabilities: [a, c, b]":                          {named, 0.543, "001"},
		"constraint: a or c, probabilities: [a, b, c]":                                    {named, 0.37, "011"},
		"constraint: x1, probabilities: [a, b, c]":                                        {named, 0.1, "110"},
		"constraint: {ranking: 2}, probabilities: p":                                      {scores(0.5, 0.6, 0.5, 0.5), 0.125, "0110"},
		"constraint: {exactly_one: 2}, probabilities: p, logits: true":                    {scores(math.Log(3), 0), 0.5, "10"},
		"constraint: {path: {grid: 2x2, from: 0, to: 3}}, probabilities: p":               {scores(0.6, 0.5, 0.5, 0.5), 0.125, "1001"},
		"constraint: {path: {edges: [[a, b], [b, c]], from: a, to: c}}, probabilities: p": {scores(0.5, 0.2), 0.1, "11"},
	} {
		d := operatortest.New(t, check(t, keys))
		d.Tick(c.record)
		s := d.Status(operators.Whole).Loss[0]
		if s.Scored != 1 || math.Abs(*s.MeanProbability-c.probability) > 1e-9 || math.Abs(*s.MeanLoss+math.Log(c.probability)) > 1e-9 ||
			s.Worst[0].Best != c.best {
			t.Errorf("%s: %s", keys, schemas.Marshal(s))
		}
	}
}

func TestFaultyChecksAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"constraint: exactly_one, probabilities: p":                         "1:30: give the size, as in {exactly_one: 4}",
		"constraint: {exactly_one: 3}, probabilities: [a, b]":               "1:64: the constraint has 3 variables, but 2 fields are listed",
		"constraint: {exactly_one: 3, ranking: 2}, probabilities: p":        "a constraint is a condition, or one of",
		"constraint: {exactly_one: 5000}, probabilities: p":                 "more than the limit of 4096",
		"constraint: x9000, probabilities: p":                               "more than the limit of 4096",
		"constraint: x1 and not x1, probabilities: p":                       "1:30: nothing satisfies the constraint",
		"constraint: a -> z, probabilities: [a, b]":                         "1:35: expected only the listed fields, as Booleans; found z",
		"constraint: a > 0.5, probabilities: [a, b]":                        "expected only the listed fields, as Booleans; found a",
		"constraint: {path: {grid: 2x2, from: 0, to: 4}}, probabilities: p": `the graph has no vertex "4"`,
		"constraint: {path: {edges: [a, b]}}, probabilities: p":             "edge 1 is not a pair",
		oneOfThree + "validity: 100%":                                       "must be below 100%",
		oneOfThree + "}]\nrules: [{name: m, expect: ok":                     `"m" is already a name`,
	} {
		if _, err := compile("loss: [{name: m, " + text + "}]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAFieldIsLocatedWhereItIsFirstNamed(t *testing.T) {
	m, err := compile(`loss:
  - {name: a, constraint: {exactly_one: 2}, probabilities: p, by: [model]}
  - {name: b, constraint: {exactly_one: 3}, probabilities: p, show: [model]}`)
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]string{"p[1]": "test.yaml:2:60", "p[2]": "test.yaml:3:60", "model": "test.yaml:2:68", "other": ""} {
		if got := m.Locate(field); got != want {
			t.Errorf("%s is at %q, want %q", field, got, want)
		}
	}
}

func states(d *operatortest.Driver) (all []schemas.State) {
	for _, v := range d.Verdicts() {
		all = append(all, v.State)
	}
	return all
}

func TestVerdictsFollowTheMeanProbability(t *testing.T) {
	d := operatortest.New(t, check(t, oneOfThree+"validity: 90%, hold: 0s, over: 0s, show: [id]"))
	unsure := scores(0.1, 0.7, 0.3)
	unsure["id"] = "A-17"
	for _, r := range []record{scores(0.01, 0.98, 0.01), unsure, scores(0, 1)} {
		for range 30 {
			d.Tick(times(100, r)...)
		}
	}
	if got := slices.DeleteFunc(states(d), func(s schemas.State) bool { return s == schemas.Pending }); !slices.Equal(got,
		[]schemas.State{schemas.Holds, schemas.Violated, schemas.CannotTell}) {
		t.Fatal(got)
	}
	at := slices.IndexFunc(d.Outputs, func(p schemas.Published) bool { v, ok := p.(schemas.Verdict); return ok && v.State == schemas.Violated })
	v, event := d.Outputs[at].(schemas.Verdict), d.Outputs[at+1].(schemas.Event)
	if v.Window.Proved != 54 || v.Window.Refuted != 46 || !strings.Contains(v.Summary, "mean probability") || *v.Samples[0].Values["id"] != "A-17" {
		t.Errorf("%s", schemas.Marshal(v))
	}
	if worst := event.Loss.Worst[0]; worst.Best != "010" || *worst.Values["id"] != "A-17" {
		t.Errorf("%s", schemas.Marshal(event))
	}
	if blockers := d.Status(operators.Latest).Rules[0].BlockedBy; !slices.Equal(blockers, []string{"p"}) {
		t.Errorf("blocked by %v", blockers)
	}
}

func TestUnusableProbabilitiesAreUnknown(t *testing.T) {
	d := operatortest.New(t, check(t, oneOfThree))
	wrong := scores(0, 1, 0)
	wrong["p[2]"] = "high"
	d.Tick(scores(0, 1), scores(0, 1, 0, 0), scores(0, 1.01, 0), scores(-0.01, 1, 0), scores(0, math.NaN(), 0), wrong, record{}, scores(0, 0, 0))
	status := d.Status(operators.Whole)
	if got := status.Rules[0].Outcomes; got != (schemas.Outcomes{Refuted: 1, Unknown: 7}) || *status.Loss[0].MeanLoss < 600 {
		t.Errorf("%s", schemas.Marshal(status))
	}
}

// Rounding each record or each tick to a whole failure would see no failure here at all.
func TestSmallFailuresAddUp(t *testing.T) {
	for p, want := range map[float64]schemas.State{0.97: schemas.Violated, 0.998: schemas.Holds} {
		d := operatortest.New(t, check(t, "constraint: x1, probabilities: p"))
		for range 600 {
			d.Tick(times(8, scores(p))...)
		}
		if got := states(d); !slices.Equal(got, []schemas.State{want}) {
			t.Errorf("%v: %v", p, got)
		}
	}
}

func TestFalseVerdictsAtTheTargetAreRarerThanAllowed(t *testing.T) {
	const runs = 100
	m, random, wrong := check(t, "constraint: x1, probabilities: p, validity: 80%, confidence: 90%"), rand.New(rand.NewPCG(1, 1)), 0
	either := []record{scores(0.05), scores(0.9875)} // one in five of the first gives a mean of 0.8
	for range runs {
		d := operatortest.New(t, m)
		for range 50 {
			var records []record
			for range 20 {
				records = append(records, either[min(random.IntN(5), 1)])
			}
			d.Tick(records...)
		}
		wrong += min(len(d.Verdicts()), 1)
	}
	if wrong > runs/10 {
		t.Errorf("%d of %d runs", wrong, runs)
	}
}

func TestAnEditedCheckStartsAfresh(t *testing.T) {
	d := operatortest.New(t, check(t, oneOfThree))
	d.Tick(times(100, scores(0.5, 0.5, 0.5))...)
	d.Restart(check(t, oneOfThree+"labels: {team: a}"))
	if d.Status(operators.Latest).Loss[0].Scored != 100 {
		t.Error("new labels lost the totals")
	}
	d.Restart(check(t, oneOfThree+"logits: true"))
	if !slices.Contains(states(d), schemas.Retired) || d.Status(operators.Latest).Loss[0].Scored != 0 {
		t.Error(states(d))
	}
	for key := range d.Stored {
		if strings.Contains(key, "summary") {
			t.Errorf("%s is left over", key)
		}
	}
}

func TestConformance(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	ticks := make([][]record, 70)
	for i := range ticks {
		for range random.IntN(40) {
			r := scores(random.Float64()*float64(i)/200, 1-random.Float64()/50, 0.01)
			r["model"], r["id"] = fmt.Sprint(random.IntN(4)), fmt.Sprint(random.Int())
			if random.IntN(30) == 0 {
				r["p[2]"] = ""
			}
			ticks[i] = append(ticks[i], r)
		}
	}
	operatortest.Conform(t, check(t, oneOfThree+"validity: 80%, by: [model], max_groups: 2, show: [id]}, {name: n, "+oneOfThree), ticks)
}

func TestACheckDoesNotHoldWhileRecordsAreRejectedOrLost(t *testing.T) {
	for reason, trouble := range map[schemas.Reason]func(*operatortest.Driver){
		schemas.LostRecords: func(d *operatortest.Driver) { d.Lose(500); d.Tick(scores(0, 1, 0)) },
		schemas.Undecodable: func(d *operatortest.Driver) {
			tally := d.Count()
			tally.Rejected = 500
			d.Weigh(tally)
		},
	} {
		d := operatortest.New(t, check(t, oneOfThree+"validity: 90%"))
		d.Tick(times(1000, scores(0, 1, 0))...)
		trouble(d)
		if v := d.Verdicts(); len(v) != 2 || v[1].State != schemas.CannotTell || v[1].Reason != reason || !v[1].Alert {
			t.Errorf("%+v", v)
		}
	}
}

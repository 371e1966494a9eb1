package density_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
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

func compile(text string) (*monitor.Monitor, error) {
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return monitor.New(rules)
}

func mustCompile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	m, err := compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// parcels is a rules file that ends inside its density block.
const parcels = `
fields:
  carrier: {values: [post, van, pallet]}
knowledge:
  - carrier = "pallet" -> kg > 30
density:
  - name: parcels
    fields: [carrier, late, kg > 2]
    queries: ['late given carrier = "van"', kg <= 30, 'late given carrier = "pallet" and kg <= 2']
    show: [id]
`

// draw makes parcels of which 50% go by post, 30% by van and 20% on pallets. Vans are late with the given probability.
func draw(random *rand.Rand, n int, vansLate, masked float64) (records []record) {
	for range n {
		r := []record{{"carrier": "post", "kg": "1"}, {"carrier": "van", "kg": "10"}, {"carrier": "pallet", "kg": "90"}}[(random.IntN(10)+2)/7]
		if r["carrier"] == "van" && random.IntN(5) < 2 {
			r = record{"carrier": "pallet", "kg": "90"}
		}
		r["late"] = fmt.Sprint(random.Float64() < map[string]float64{"post": 0.1, "van": vansLate, "pallet": 0.1}[r["carrier"]])
		for _, name := range []string{"carrier", "kg", "late"} {
			if random.Float64() < masked {
				r[name] = ""
			}
		}
		records = append(records, r)
	}
	return records
}

func estimates(d *operatortest.Driver) schemas.Estimates {
	return d.Status(operators.Latest).Density[0]
}

func expect(t *testing.T, a schemas.Answer, want, tolerance float64) {
	t.Helper()
	if a.Probability == nil || math.Abs(*a.Probability-want) > tolerance {
		t.Errorf("%s, want %v", schemas.Marshal(a), want)
	}
}

func events(d *operatortest.Driver, kind string) (found []schemas.Event) {
	for _, output := range d.Outputs {
		if e, ok := output.(schemas.Event); ok && e.Type == kind {
			found = append(found, e)
		}
	}
	return found
}

func TestQueriesAreAnsweredDespiteGaps(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, parcels))
	if e := estimates(d); e.Queries[0].Probability != nil || !strings.Contains(e.Summary, "no model yet") {
		t.Errorf("%s", schemas.Marshal(e))
	}
	d.Tick(draw(rand.New(rand.NewPCG(1, 1)), 5000, 0.7, 0.3)...)
	e := estimates(d)
	expect(t, e.Queries[0], 0.7, 0.04)
	expect(t, e.Queries[1], 0.8, 0.02)
	if e.Queries[2].Probability != nil || e.Basis != "model_estimate" || e.Sampled != 5000 || len(events(d, "estimates")) != 1 || len(d.Verdicts()) > 0 {
		t.Errorf("%s", schemas.Marshal(e))
	}
}

func TestRecordsAreFilledInAndFlagged(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, parcels+"    fill: true"))
	random := rand.New(rand.NewPCG(2, 2))
	d.Tick(draw(random, 1000, 0.7, 0)...)
	d.Tick(draw(random, 500, 0.7, 0)...)
	d.Tick(
		record{"id": "a", "carrier": "van"}, record{"id": "b", "kg": "45", "late": "false"},
		record{"id": "c", "carrier": "post", "kg": "45", "late": "true"}, record{"id": "d", "carrier": "pallet", "kg": "1"},
	)
	filled, flagged := events(d, "filled_record"), events(d, "improbable_record")
	if len(filled) != 2 || !maps.Equal(filled[0].Record.Filled, map[string]string{"kg": "> 2 and <= 30", "late": "true"}) ||
		math.Abs(*filled[0].Record.FillProbability-0.7) > 0.06 || !maps.Equal(filled[1].Record.Filled, map[string]string{"carrier": "pallet"}) {
		t.Errorf("%s", schemas.Marshal(filled))
	}
	if len(flagged) != 2 || *flagged[0].Record.Values["id"] != "c" || flagged[0].Record.Probability == 0 || flagged[1].Record.Probability != 0 {
		t.Errorf("%s", schemas.Marshal(flagged))
	}
	if e := estimates(d); e.Scored != 504 || e.Improbable != 2 || *e.LeastProbable[0].Values["id"] != "d" {
		t.Errorf("%s", schemas.Marshal(e))
	}
}

func TestNothingIsFilledInUnlessAsked(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, parcels))
	for seed := range uint64(2) {
		d.Tick(draw(rand.New(rand.NewPCG(seed, 3)), 200, 0.7, 0.3)...)
	}
	if len(events(d, "filled_record"))+len(estimates(d).Filled) > 0 {
		t.Error("masked values were guessed")
	}
}

func TestTheModelFollowsDriftInBoundedState(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, parcels+"    sample: 1000\n    window: 5000\n    every: 10s"))
	random := rand.New(rand.NewPCG(4, 4))
	for _, late := range []float64{0.9, 0.2} {
		for range 20 {
			d.Tick(draw(random, 500, late, 0)...)
		}
		d.Wait(time.Minute)
		d.Wait(time.Minute)
		expect(t, estimates(d).Queries[0], late, 0.07)
		if len(d.Stored) > 1150 || estimates(d).Sampled < 900 {
			t.Errorf("%d keys, for a sample of %d", len(d.Stored), estimates(d).Sampled)
		}
	}
	d.Restart(mustCompile(t, "rules: [{name: ok, expect: ok}]"))
	for key := range d.Stored {
		if strings.Contains(key, "density") {
			t.Fatalf("%s outlives its block", key)
		}
	}
}

func TestRankingsAreModelledOverTheirConstraint(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, `density: [{name: r, fields: at, constraint: {ranking: 3}, fill: true, queries: ["at[4] given at[0]", "at[0] and at[1]"]}]`))
	ranking := func(cells string) record {
		r := record{}
		for i, cell := range cells {
			r[fmt.Sprintf("at[%d]", i)] = strings.Trim(string(cell), "*")
		}
		return r
	}
	d.Tick(slices.Repeat([]record{ranking("100010001"), ranking("100010001"), ranking("100010001"), ranking("100001010"), ranking("010100001")}, 100)...)
	d.Tick(ranking("0*1100***"))
	expect(t, estimates(d).Queries[0], 0.75, 0.01)
	expect(t, estimates(d).Queries[1], 0, 0)
	want := map[string]string{"at[1]": "false", "at[6]": "false", "at[7]": "true", "at[8]": "false"}
	if r := events(d, "filled_record")[0].Record; !maps.Equal(r.Filled, want) || math.Abs(*r.FillProbability-1) > 1e-9 {
		t.Errorf("%s", schemas.Marshal(r))
	}
}

func TestAFieldThatNoRecordShowsIsNamedAndNotGuessed(t *testing.T) {
	d := operatortest.New(t, mustCompile(t, "density: [{name: d, fields: [ok, Home Town], queries: ['`Home Town`'], fill: true}]"))
	for range 2 {
		d.Tick(slices.Repeat([]record{{"ok": "true", "Home Town": "York"}}, 100)...)
	}
	if e := estimates(d); !strings.Contains(e.Summary, "No record shows `Home Town`") || e.Queries[0].Probability != nil ||
		len(e.Filled)+len(events(d, "filled_record")) > 0 {
		t.Errorf("%s", schemas.Marshal(e))
	}
}

func TestFaultyBlocksAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"fields: [kg]}]\nfields: {kg: number}":                      "1:30: nothing tells the values of kg apart",
		"fields: [a], queries: [a given b >]}]":                     "1:55: ",
		"fields: [a, b], constraint: {exactly_one: 3}}]":            "the constraint has 3 variables, but 2 fields",
		"fields: [a, b], constraint: a or b}]\nknowledge: [a > 3]":  "a is a variable of the constraint, so it must be a Boolean",
		"fields: [a, b], constraint: a and b}]\nknowledge: [not a]": "d cannot be modelled under its constraint and the knowledge: nothing satisfies",
		`fields: [a], queries: ['s = "given" given a', "s > 1"]}]`:  "1:72: cannot compare s",
	} {
		if _, err := compile("density: [{name: d, " + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAFieldIsLocatedWhereItIsFirstNamed(t *testing.T) {
	m := mustCompile(t, `density:
  - name: a
    fields: [late, paid]
    queries: [late given paid]
    show: [id]
  - {name: b, fields: [paid], show: [id]}`)
	for field, want := range map[string]string{"late": "test.yaml:3:14", "paid": "test.yaml:3:20", "id": "test.yaml:5:12", "other": ""} {
		if got := m.Locate(field); got != want {
			t.Errorf("%s is at %q, want %q", field, got, want)
		}
	}
}

func TestConformance(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	ticks := make([][]record, 25)
	for i := range ticks {
		ticks[i] = append(draw(random, random.IntN(80), 0.7, 0.1), record{"carrier": "pallet", "kg": "1", "id": fmt.Sprint(i)})
	}
	ticks[0] = draw(random, 500, 0.7, 0.1)
	operatortest.Conform(t, mustCompile(t, parcels+"    fill: true\n    sample: 100\n    window: 600\n    every: 5s"), ticks)
}

func TestRemovingShowDeletesItsValuesFromTheState(t *testing.T) {
	d, records := operatortest.New(t, mustCompile(t, parcels)), draw(rand.New(rand.NewPCG(1, 1)), 300, 0.5, 0.1)
	for _, r := range records {
		r["id"] = "s3cr3t"
	}
	d.Tick(records...)
	stored := func() bool { return strings.Contains(fmt.Sprintf("%s", d.Stored), "s3cr3t") }
	before := stored()
	d.Restart(mustCompile(t, strings.Replace(parcels, "show: [id]", "", 1)))
	if !before || stored() {
		t.Errorf("the value is stored: %v with show, and %v without", before, stored())
	}
}

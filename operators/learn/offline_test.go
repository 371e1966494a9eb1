package learn_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/learn"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/operators/profile"
	"pacstream/schemas"
)

func bits(x, y int) record {
	return record{"a": strconv.Itoa(x & 1), "b": strconv.Itoa(x >> 1 & 1), "c": strconv.Itoa(x >> 2), "y": strconv.Itoa(y)}
}

func learnFrom(t *testing.T, m *monitor.Monitor, records []record, options learn.Options) *schemas.Learned {
	t.Helper()
	learned, err := m.Learn.LearnOffline(t.Context(), learn.Passes{
		Profile: func() (*profile.Summary, error) {
			var sample profile.Sample
			operatortest.New(t, monitor.Only(m, &sample)).Tick(records...)
			return sample.Profile(), nil
		},
		Run: func(pass operators.Operator[*learn.Tally]) error {
			operatortest.New(t, monitor.Only(m, pass)).Tick(records...)
			return nil
		},
	}, options)
	if err != nil {
		t.Fatal(err)
	}
	return learned
}

// coins returns records whose fields, each with so many values, say nothing of their label.
func coins(random *rand.Rand, count, fields, values int) []record {
	records := make([]record, count)
	for i := range records {
		records[i] = record{"y": strconv.Itoa(random.IntN(2))}
		for field := range fields {
			records[i][fmt.Sprint("f", field)] = strconv.Itoa(random.IntN(values))
		}
	}
	return records
}

func TestCopiesDoNotNarrowTheBounds(t *testing.T) {
	m, random := compile(t, "learn: [{name: a, target: y}]"), rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		records []record
		times   func() int
		ids     bool
	}{
		"numbers":      {coins(random, 60, 4, 1000), func() int { return 30 }, false},
		"few Booleans": {coins(random, 60, 4, 2), func() int { return 30 }, false},
		"unevenly":     {coins(random, 60, 10, 2), func() int { return 1 + random.IntN(60) }, false},
		"with new ids": {coins(random, 60, 4, 1000), func() int { return 1 + random.IntN(60) }, true},
	} {
		var records []record
		for _, r := range c.records {
			for range c.times() {
				copied := maps.Clone(r)
				if c.ids {
					copied["id"] = strconv.Itoa(len(records))
				}
				records = append(records, copied)
			}
		}
		l := learnFrom(t, m, records, learn.Options{})
		if l.Error.High < 0.5 || l.Error.Low > 0.5 || l.Copies == nil || l.Copies.Distinct > 60 || l.Occam.Promise < 0.5 {
			t.Errorf("%s: got %s", name, schemas.Marshal(l))
		}
		if trusting := learnFrom(t, m, records, learn.Options{EqualRecords: copies.Independent}); trusting.Error.High >= 0.5 {
			t.Errorf("%s: the copies do no harm even if they count: %+v", name, trusting.Error)
		}
	}
}

func TestRecordsThatAreEqualByChanceAllCount(t *testing.T) {
	m, random := compile(t, "learn: [{name: a, target: y}]"), rand.New(rand.NewPCG(1, 1))
	for _, fields := range []int{1, 2, 5, 10} {
		records := coins(random, 1500, fields, 2)
		if l := learnFrom(t, m, records, learn.Options{}); l.Copies != nil {
			t.Errorf("%d fields: %+v", fields, l.Copies)
		}
		if l := learnFrom(t, m, records, learn.Options{EqualRecords: copies.Copies}); l.Copies == nil || l.Copies.Distinct > 1<<fields {
			t.Errorf("%d fields, said to be copies: %+v", fields, l.Copies)
		}
	}
}

func TestAFrequentMistakeIsNotCountedOnce(t *testing.T) {
	records := coins(rand.New(rand.NewPCG(1, 1)), 1000, 3, 1000)
	for _, r := range records {
		r["y"] = "0"
	}
	records = append(records, slices.Repeat([]record{{"f0": "500", "f1": "500", "f2": "500", "y": "1"}}, 1000)...)
	if l := learnFrom(t, compile(t, "learn: [{name: a, target: y}]"), records, learn.Options{}); l.Rule != "false" || l.Error.High < 0.5 {
		t.Errorf("%s errs on half of the records, but its bounds are %+v", l.Rule, l.Error)
	}
}

// The labels are noisy, and masking hides half of the records on which the best rule errs.
func TestTheErrorIsWithinItsBoundsOver200Runs(t *testing.T) {
	const runs, delta, noise = 200, 0.05, 0.1
	m := compile(t, "learn: [{name: a, target: y, confidence: 95%, atoms: [a, b, c]}]")
	var truthTable []record
	for x := range 8 {
		truthTable = append(truthTable, bits(x, x&(x>>1)&1))
	}
	outside, actual := 0, map[string]float64{}
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 1))
		records := make([]record, 600)
		for i := range records {
			x := random.IntN(8)
			records[i] = truthTable[x]
			if random.Float64() < noise {
				records[i] = bits(x, 1-x&(x>>1)&1)
				if random.IntN(2) == 0 {
					records[i]["a"] = ""
				}
			}
		}
		learned := learnFrom(t, m, records, learn.Options{})
		if learned.Error.High > 0.4 {
			t.Fatalf("seed %d: got %+v", seed, learned)
		}
		if _, known := actual[learned.Expect]; !known {
			pasted := operatortest.New(t, compile(t, "rules: [{name: a, expect: '"+learned.Expect+"'}]"))
			pasted.Tick(truthTable...)
			off := float64(pasted.Status(operators.Whole).Rules[0].Refuted) / 8
			actual[learned.Expect] = off*(1-noise) + (1-off)*noise
		}
		if e := actual[learned.Expect]; e > learned.Error.High || e < learned.Error.Low {
			outside++
		}
	}
	t.Logf("%d of %d runs were outside their bounds", outside, runs)
	if outside > delta*runs {
		t.Fail()
	}
}

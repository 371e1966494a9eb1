package learn_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"pacstream/operators"
	"pacstream/operators/learn"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
)

func bits(x, y int) record {
	return record{"a": strconv.Itoa(x & 1), "b": strconv.Itoa(x >> 1 & 1), "c": strconv.Itoa(x >> 2), "y": strconv.Itoa(y)}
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
			if records[i] = truthTable[x]; random.Float64() < noise {
				if records[i] = bits(x, 1-x&(x>>1)&1); random.IntN(2) == 0 {
					records[i]["a"] = ""
				}
			}
		}
		learned, err := m.Learn.Study(t.Context(), learn.Passes{Run: func(pass operators.Operator[*learn.Tally]) error {
			operatortest.New(t, monitor.Only(m, pass)).Tick(records...)
			return nil
		}}, false)
		if err != nil || learned.Error.High > 0.4 {
			t.Fatalf("seed %d: got %+v, %v", seed, learned, err)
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
	if t.Logf("%d of %d runs were outside their bounds", outside, runs); outside > delta*runs {
		t.Fail()
	}
}

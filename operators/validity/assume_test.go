package validity_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

func independent(t *testing.T, rule string) *monitor.Monitor {
	rules, err := rulesfile.Parse("test.yaml", []byte("masking: independent\nrules: [{name: a, hold: 0s, "+rule+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// halfHidden draws a thousand records, half of them in scope, and hides `ok` at random.
func halfHidden(random *rand.Rand, failing, hiding float64) []operatortest.Record {
	records := make([]operatortest.Record, 1000)
	for i := range records {
		records[i] = operatortest.Record{"scope": strconv.Itoa(i % 2), "ok": strconv.FormatBool(random.Float64() >= failing)}
		if random.Float64() < hiding {
			records[i]["ok"] = ""
		}
	}
	return records
}

func TestCompleteRecordsSettleARuleUnderIndependentMasking(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var ticks [][]operatortest.Record
	m := independent(t, "when: scope, expect: ok, validity: 95%")
	d := operatortest.New(t, m)
	for _, stage := range []struct {
		failing, hiding float64
		state           schemas.State
		assumes         int
	}{
		{0.01, 0.8, schemas.Holds, 1}, {0.15, 0.8, schemas.Violated, 1}, {0, 0, schemas.Holds, 0},
		{0, 0.5, schemas.Holds, 1}, {0, 1, schemas.CannotTell, 0},
	} {
		for range 25 {
			ticks = append(ticks, halfHidden(random, stage.failing, stage.hiding))
			d.Tick(ticks[len(ticks)-1]...)
		}
		if got := d.Status(operators.Latest).Rules[0]; got.State != stage.state || len(got.Assumes) != stage.assumes {
			t.Fatalf("at %+v: %+v", stage, got)
		}
		if whole := d.Status(operators.Whole).Rules[0]; len(ticks) == 25 && (whole.State != schemas.Holds || whole.Validity.Low > 0.99 || whole.Assumes == nil) {
			t.Errorf("all the records together: %+v", whole)
		}
	}
	if i := slices.IndexFunc(d.Verdicts(), func(v schemas.Verdict) bool { return v.State == schemas.Holds }); d.Verdicts()[i].Assumes[0] != "masking: independent" {
		t.Errorf("the verdict is %+v", d.Verdicts()[i])
	}
	operatortest.Conform(t, m, ticks[15:35])
}

func TestCompleteRecordsDoNotSpeakForARuleAboutMasks(t *testing.T) {
	d, random := operatortest.New(t, independent(t, "expect: has(ok) or ok")), rand.New(rand.NewPCG(2, 2))
	for range 10 {
		d.Tick(halfHidden(random, 0, 0.5)...)
	}
	if got := d.Status(operators.Latest).Rules[0]; got.State != schemas.CannotTell {
		t.Errorf("%+v", got)
	}
}

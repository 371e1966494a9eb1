package learn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pacstream/operators"
	"pacstream/operators/learn"
	"pacstream/operators/operatortest"
)

func plane(ticks int) (all [][]record) {
	random := rand.New(rand.NewPCG(1, 1))
	for range ticks {
		records := make([]record, 500)
		for i := range records {
			x, y, z := 10*random.Float64(), 10*random.Float64()-5, random.Float64()
			records[i] = record{"x1": fmt.Sprint(x), "x2": fmt.Sprint(y), "z": fmt.Sprint(z), "above": strconv.FormatBool(x-0.5*y > 4)}
			records[i]["wet"] = strconv.FormatBool(random.IntN(2) == 0)
			records[i]["slow"] = strconv.FormatBool(records[i]["wet"] == "true" && x > 5)
		}
		all = append(all, records)
	}
	return all
}

func TestAHalfspaceIsALineOrAVoteWhicheverFits(t *testing.T) {
	records := slices.Concat(plane(2)...)
	line := learnFrom(t, compile(t, "learn: [{name: a, target: above, with: halfspace}]"), records, learn.Options{})
	if line.Rule != "x1 - 0.5 * x2 > 4" || line.Occam.VCDimension != 3 || line.Occam.Promise > 0.15 || line.Tested.Wrong+line.Tested.Abstained > 0 {
		t.Errorf("got %s, with %+v and %+v", line.Rule, line.Occam, line.Tested)
	}
	vote := learnFrom(t, compile(t, "learn: [{name: a, target: slow, with: halfspace}]"), records, learn.Options{})
	if vote.Rule != "at_least(2, wet, x1 > 5)" || vote.Occam.VCDimension != 0 {
		t.Errorf("got %s, with %+v", vote.Rule, vote.Occam)
	}
}

func TestAStreamStoresNumbersOnlyIfTheyAreListed(t *testing.T) {
	listed := compile(t, "learn: [{name: a, target: above, with: halfspace, sample: 1000, numbers: [x1, x2]}]")
	d := operatortest.New(t, listed)
	feed(d, plane(5))
	wantStory(t, d, "x1 - 0.5 * x2 > 4", "holds")
	operatortest.Conform(t, listed, plane(5))

	d = operatortest.New(t, compile(t, "learn: [{name: a, target: above, with: halfspace, sample: 1000}]"))
	feed(d, plane(7))
	if h := d.Status(operators.Latest).Learning[0].Hypothesis; h == nil || h.Occam.VCDimension != 0 {
		t.Errorf("with no numbers listed, got %+v", h)
	}
}

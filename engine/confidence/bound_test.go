package confidence

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"pacstream/stream/sharedtest"
)

func TestReferenceValues(t *testing.T) {
	file, err := os.Open(sharedtest.Path(t, "cases/statistics.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatal(len(rows), err)
	}
	for _, row := range rows[1:] {
		var v [8]float64
		for i := range v {
			v[i], err = strconv.ParseFloat(row[i], 64)
			if err != nil {
				t.Fatal(err)
			}
		}
		s, threshold, alpha := Sample{v[0], v[1]}, NewThreshold(v[2]), v[3]
		lo, hi := s.Interval(alpha)
		// The evidence is a difference of two terms of about the size of k, so its error grows with k.
		slack := 1e-12 + 1e-15*s.K
		for i, got := range []float64{threshold.LogEvidence(Above, s), threshold.LogEvidence(Below, s), lo, hi} {
			if i == 2 {
				slack = 0
			}
			if want := v[4+i]; math.Abs(got-want) > slack+1e-12*math.Abs(want) {
				t.Errorf("%v: %s is %v", row, rows[0][4+i], got)
			}
		}
		if threshold.Shows(Above, s, alpha) != (row[8] == "above") || threshold.Shows(Below, s, alpha) != (row[8] == "below") {
			t.Errorf("%v: wrong decision", row)
		}
	}
}

func TestNeededIsTheFirstCleanSampleThatHolds(t *testing.T) {
	for _, c := range []struct {
		epsilon, alpha float64
		want           int64
	}{{0.1, 0.05, 50}, {0.01, 0.001, 911}, {0.001, 0.001, 9151}} {
		threshold := NewThreshold(c.epsilon)
		n := threshold.Needed(c.alpha)
		if n != c.want || !threshold.Shows(Below, Sample{N: float64(n)}, c.alpha) || threshold.Shows(Below, Sample{N: float64(n - 1)}, c.alpha) {
			t.Errorf("%+v: got %d", c, n)
		}
	}
}

func TestWeightsSumToOne(t *testing.T) {
	const lengths = 16
	var sum float64
	for i := range int64(1<<lengths - 1) {
		sum += Weight(i)
		if math.Abs(logWeight(i)-math.Log(Weight(i))) > 1e-12 {
			t.Fatalf("the table is wrong at %d", i)
		}
	}
	if want := 1 - 1./(lengths+1); math.Abs(sum-want) > 1e-9 {
		t.Errorf("sum %v, want %v", sum, want)
	}
}

func TestLook(t *testing.T) {
	for _, c := range []struct {
		n, refuted, unproved float64
		want                 Finding
	}{{3, 1, 1, Undecided}, {5000, 0, 5, Holds}, {5000, 200, 200, Violated}, {5000, 5, 500, CannotTell}, {5000, 50, 500, Undecided}} {
		if got := NewTest(0.01).Look(Evidence{Sample{c.n, c.refuted}, Sample{c.n, c.unproved}}, 0.00025); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

package validity_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

// simulation feeds a decider one tally a second, of records that the real counter has counted.
type simulation struct {
	t       *testing.T
	monitor *monitor.Monitor
	tallies map[[2]int][]byte
}

func simulate(t *testing.T, rules string) *simulation {
	return &simulation{t, compile(t, rules), map[[2]int][]byte{}}
}

const day = 24 * 3600

// run returns the seconds at which incidents opened, and those at which they closed.
func (s *simulation) run(seconds, records int, failures func(second int) int) (opened, closed []int) {
	decider := s.monitor.NewDecider()
	decider.Resume(time.Unix(0, 0))
	for second := range seconds {
		failed := min(failures(second), records)
		key := [2]int{records, failed}
		if s.tallies[key] == nil {
			s.tallies[key] = s.monitor.Encode(operatortest.New(s.t, s.monitor).Count(slices.Concat(times(records-failed, good), times(failed, bad))...))
		}
		tally, err := s.monitor.Decode(s.tallies[key])
		if err != nil {
			s.t.Fatal(err)
		}
		decider.Decide(operators.Slice{From: time.Unix(int64(second), 0), To: time.Unix(int64(second+1), 0)}, tally)
		for _, output := range decider.Outputs() {
			switch v := output.(schemas.Verdict); {
			case v.Incident != nil && v.Incident.ID == v.ID:
				opened = append(opened, second+1)
			case v.Incident != nil && !v.Incident.Open:
				closed = append(closed, second+1)
			}
		}
	}
	return opened, closed
}

func binomial(random *rand.Rand, records int, rate float64) int {
	if rate >= 1 {
		return records
	}
	return int(distuv.Binomial{N: float64(records), P: rate, Src: random}.Rand())
}

// clumps fails 0.1% of the records, so many in a row.
func clumps(random *rand.Rand, records, size int) func(int) int {
	return func(int) int { return size * binomial(random, 1, 0.001*float64(records)/float64(size)) }
}

func TestClumpsOfFailuresOnAHealthyStreamPageNobody(t *testing.T) {
	days := 3
	if testing.Short() {
		days = 1
	}
	random := rand.New(rand.NewPCG(1, 1))
	streams := []struct {
		name     string
		records  int
		failures func(int) int
	}{
		{"clumps of 20", 100, clumps(random, 100, 20)},
		{"clumps of 10", 10, clumps(random, 10, 10)},
		{"a spike every half hour", 100, func(second int) int {
			if second%1800 == 900 {
				return binomial(random, 100, 0.3)
			}
			return binomial(random, 100, 0.0005)
		}},
	}
	calm, eager := simulate(t, okRule), simulate(t, "rules: [{name: ok, expect: ok, over: 0s}]")
	for _, s := range streams {
		opened, _ := calm.run(days*day, s.records, s.failures)
		atEveryTick, _ := eager.run(day/4, s.records, s.failures)
		t.Logf("%s: %d incidents in %d days, and %d in six hours with over: 0s", s.name, len(opened), days, len(atEveryTick))
		if len(opened) > 0 || len(atEveryTick) == 0 {
			t.Errorf("%s: incidents at the seconds %v", s.name, opened)
		}
	}
}

func TestARateThatHoversAboutItsTargetOpensFewIncidents(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates a fortnight")
	}
	random, s := rand.New(rand.NewPCG(2, 2)), simulate(t, okRule)
	const days, deviation, memory = 10, 0.2, 600
	var drift float64
	wandering, _ := s.run(days*day, 1000, func(int) int {
		kept := math.Exp(-1. / memory)
		drift = kept*drift + deviation*math.Sqrt(1-kept*kept)*random.NormFloat64()
		return binomial(random, 1000, 0.01*math.Exp(drift))
	})
	waves, _ := s.run(4*day, 100, func(second int) int {
		return binomial(random, 100, 0.008-0.004*math.Cos(2*math.Pi*float64(second)/day))
	})
	t.Logf("incidents a day: %.1f as it wanders, %.1f in a daily wave", float64(len(wandering))/days, float64(len(waves))/4)
	if len(wandering) > 6*days || len(wandering) == 0 || len(waves) != 4 {
		t.Error("too many or too few")
	}
}

func TestAFaultPagesSoonAndClosesSoonAfterItsRepair(t *testing.T) {
	const begins, ends, runs = 3600, 3600 + 1800, 21
	s := simulate(t, okRule)
	for _, c := range []struct{ rate, toPage, toClose float64 }{{1, 5, 343}, {0.05, 86, 404}, {0.02, 225, 253}} {
		var pages, closings []int
		for seed := range uint64(runs) {
			random := rand.New(rand.NewPCG(seed, 3))
			opened, closed := s.run(ends+1200, 100, func(second int) int {
				if begins <= second && second < ends {
					return binomial(random, 100, c.rate)
				}
				return binomial(random, 100, 0.001)
			})
			if len(opened) != 1 || len(closed) != 1 || closed[0] < ends {
				t.Fatalf("%v, seed %d: opened at %v, closed at %v", c.rate, seed, opened, closed)
			}
			pages, closings = append(pages, opened[0]-begins), append(closings, closed[0]-ends)
		}
		slices.Sort(pages)
		slices.Sort(closings)
		toPage, toClose := pages[runs/2], closings[runs/2]
		t.Logf("a rise to %v: %d s to the page, %d s from the repair to closing", c.rate, toPage, toClose)
		if float64(toPage) > 1.3*c.toPage || float64(toClose) > 1.3*c.toClose {
			t.Error("too slow")
		}
	}
}

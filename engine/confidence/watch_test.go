package confidence

import (
	"math"
	"math/rand/v2"
	"testing"

	"pacstream/engine/wire"
)

const tickRecords = 64

type totals struct{ n, refuted, unproved int64 }

func (a totals) Since(b totals) Evidence {
	n := float64(a.n - b.n)
	return Evidence{Sample{n, float64(a.refuted - b.refuted)}, Sample{n, float64(a.unproved - b.unproved)}}
}

func codeTotals(c *wire.Codec, t *totals) { c.Ints(&t.n, &t.refuted, &t.unproved) }

// simulation is a stream whose failures are hidden, as unknown records, at the rate hide.
type simulation struct {
	Watch[totals]
	test   Test
	level  Level
	random *rand.Rand
	seen   totals
}

func simulate(seed uint64, epsilon, alpha float64) *simulation {
	return &simulation{test: NewTest(epsilon), level: NewLevel(alpha), random: rand.New(rand.NewPCG(seed, 1))}
}

func (s *simulation) draw(rate, hide float64) (before totals) {
	before = s.seen
	s.seen.n += tickRecords
	gap := func() float64 { return math.Floor(s.random.ExpFloat64()/-math.Log1p(-rate)) + 1 }
	for at := gap(); at <= tickRecords; at += gap() {
		s.seen.unproved++
		if s.random.Float64() >= hide {
			s.seen.refuted++
		}
	}
	return before
}

func (s *simulation) tick(rate, hide float64) (certified bool) {
	before := s.draw(rate, hide)
	_, certified = s.Observe(s.test, s.level, before, s.seen)
	return certified
}

func TestFalseVerdictsStayUnderDeltaAtExactlyEpsilon(t *testing.T) {
	const runs, epsilon, delta = 400, 0.01, 0.05
	var wrong float64
	for seed := range uint64(runs) {
		s := simulate(seed, epsilon, delta/4)
		for range 100_000 / tickRecords {
			if s.tick(epsilon, 0) {
				wrong++
				break
			}
		}
	}
	t.Logf("%v of %d runs made a claim", wrong, runs)
	if wrong/runs >= delta {
		t.Fail()
	}
}

func TestHiddenFailuresNeverHold(t *testing.T) {
	for seed := range uint64(200) {
		s := simulate(seed, 0.01, 0.001)
		for range 500 {
			s.tick(0.05, 1)
			if s.Finding == Holds {
				t.Fatalf("seed %d: holds at five times ε", seed)
			}
		}
		if s.Finding != CannotTell {
			t.Fatalf("seed %d: ends as %v", seed, s.Finding)
		}
	}
}

func TestDelayAfterAJump(t *testing.T) {
	const runs, epsilon, reference = 1000, 0.01, 864
	var delay int64
	for seed := range uint64(runs) {
		s := simulate(seed, epsilon, 0.001)
		// The past reaches a detector only through its tick's weight and its recent level.
		s.ticks = 1e9 / tickRecords
		for range 100 + seed%64 {
			s.tick(epsilon/10, 0)
		}
		jump := s.seen.n
		for s.Finding != Violated {
			s.tick(5*epsilon, 0)
		}
		delay += s.seen.n - jump
	}
	mean := float64(delay) / runs
	t.Logf("mean delay %.0f records", mean)
	if mean > 1.3*reference {
		t.Fail()
	}
}

func TestAFindingLapsesWithoutFreshEvidence(t *testing.T) {
	s := simulate(1, 0.01, 0.001)
	for s.Finding != Holds {
		s.tick(1e-9, 0)
	}
	for range 10_000 {
		s.tick(0.01, 0)
	}
	if s.Finding != Undecided {
		t.Errorf("still %v at a rate of exactly ε", s.Finding)
	}
}

// Shared starts and a reload at every tick must name the same windows as detectors that each keep their own start.
func TestWindowsMatchNaiveDetectors(t *testing.T) {
	s := simulate(7, 0.05, 0.01)
	var logs [families][len(tilts)]float64
	var starts [families][len(tilts)]totals
	reset := func(f int) {
		for i := range tilts {
			logs[f][i] = math.Inf(-1)
		}
	}
	certified, certificates := true, 0
	for tick := range int64(5000) {
		before := s.draw([]float64{0.01, 0.06, 0.2, 0.04}[tick/50%4], []float64{0, 0.9, 0.3}[tick/200%3])
		e := s.seen.Since(before)
		var want []totals
		for f, sample := range []Sample{e.Refuted, e.Unproved, e.Unproved, e.Refuted} {
			if certified {
				reset(f)
			}
			best := 0
			for i := range tilts {
				if floor := math.Log(Weight(tick)); logs[f][i] < floor {
					logs[f][i], starts[f][i] = floor, before
				}
				logs[f][i] += s.test.Refuted.logRatio(Side(f%2), i, sample)
				if logs[f][i] > logs[f][best] {
					best = i
				}
			}
			if from := starts[f][best]; logs[f][best] > math.Log(8/s.level.Alpha) {
				if conclude(s.test, f, s.seen.Since(from), s.level.Alpha*Weight(from.n/tickRecords)) != Undecided {
					want = append(want, from)
				}
				reset(f)
			}
		}
		var got Certificate[totals]
		got, certified = s.Observe(s.test, s.level, before, s.seen)
		if certified != (len(want) > 0) || certified && got.From != want[0] {
			t.Fatalf("tick %d: got %v %v, want %v", tick, got, certified, want)
		}
		if certified {
			certificates++
		}
		code := func(c *wire.Codec) { s.Code(c, codeTotals) }
		stored := wire.Append(nil, code)
		s.Watch = Watch[totals]{}
		if err := wire.Read(stored, code); err != nil {
			t.Fatal(err)
		}
	}
	if certificates < 100 {
		t.Errorf("only %d certificates were compared", certificates)
	}
}

func TestAlarmRisesAndFalls(t *testing.T) {
	var alarm Alarm
	threshold := NewThreshold(0.01)
	for _, phase := range []struct {
		failures float64
		want     bool
	}{{0, false}, {10, true}, {1, true}, {0, false}} {
		for range 100 {
			alarm.Observe(threshold, Sample{100, phase.failures}, 0.001)
		}
		if alarm.Raised != phase.want {
			t.Errorf("%+v: raised is %v", phase, alarm.Raised)
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	s := simulate(1, 0.01, 0.001)
	for b.Loop() {
		before := s.seen
		s.seen.n += tickRecords
		s.Observe(s.test, s.level, before, s.seen)
	}
}

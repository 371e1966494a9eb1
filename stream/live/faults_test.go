package live

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/stream/kafka"
	"pacstream/stream/live/livetest"
)

var (
	simulatedFaults = flag.Int("faults", 1000, "how many faults to simulate")
	firstSeed       = flag.Uint64("seed", 0, "the seed of the first simulation")
)

// faultsPerSeed keeps each log short, so that a takeover is quick and a failure small.
const faultsPerSeed = 50

func faultRules(t *testing.T) *monitor.Monitor {
	return simRules(t, "input: {topics: in, "+livetest.Input+"}\noutput: {every: 2s}\n"+livetest.Rules("m", 120))
}

// faults strikes at requests, mostly at the steps of transactions.
type faults struct {
	*simulation
	rules *monitor.Monitor
	left  int
	next  time.Time
	kinds map[string]int
}

func (f *faults) upTo(d time.Duration) time.Time {
	return time.Now().Add(time.Duration(f.random.Int64N(int64(d))))
}

func (f *faults) strikeAt(r *request) (served bool) {
	if odds := map[bool]int{true: 3, false: 40}[r.owner != nil]; f.left == 0 || time.Now().Before(f.next) || f.random.IntN(odds) > 0 {
		return false
	}
	kind := []string{"crash", "stall", "stall", "fence", "lost answer", "lost request", "restart"}[f.random.IntN(7)]
	if n := r.node; kind == "fence" && r.owner == nil || kind == "restart" && n.replaced || kind == "crash" && n.replaced {
		return false
	}
	f.left, f.next = f.left-1, f.upTo(5*time.Second)
	f.kinds[kind]++
	switch n := r.node; kind {
	case "crash":
		n.crash()
		f.replace(n)
	case "restart":
		n.stop()
		f.replace(n)
	case "stall": // If it outlasts the session, the instance goes on for a while as a zombie.
		n.silentSince, n.stalledUntil = time.Now(), f.upTo(3*simSession)
		n.deafUntil = n.stalledUntil.Add(2 * time.Second)
	case "fence":
		r.owner.fence()
	case "lost answer":
		f.answer(r, cmp.Or(r.serve(), errCut))
	case "lost request":
		f.answer(r, errCut)
	}
	return true
}

func (f *faults) replace(n *node) {
	n.replaced = true
	f.start(f.rules)
}

// survive runs three instances through some faults, and notes whatever breaks a guarantee.
func survive(s *simulation, rules *monitor.Monitor, count int, kinds map[string]int) {
	const partitions = 4
	s.create("in", partitions)
	f, traffic := &faults{simulation: s, rules: rules, left: count, kinds: kinds}, rand.New(rand.NewPCG(s.random.Uint64(), 0))
	var sent strings.Builder
	s.each = func() {
		now, values := time.Now(), make([]string, 3)
		for i := range values {
			values[i] = livetest.Record(traffic, now.Unix())
			sent.WriteString(values[i] + "\n")
		}
		s.produce("in", traffic.IntN(partitions-int(now.Unix()/10%2)), now, values...) // The last is idle for half of the time.
	}
	for range 3 {
		s.start(rules)
	}
	for s.strike = f.strikeAt; f.left > 0 && len(s.problems) == 0; {
		s.run(time.Second)
	}
	s.each = nil
	sent.WriteString(livetest.Last())
	s.produce("in", 0, time.Now(), livetest.Last())
	s.run(60 * time.Second)
	if len(s.problems) > 0 {
		return
	}
	want := must.Get(inMemory("in.jsonl", sent.String()).Decide(s.t.Context(), rules)).Report(operators.Whole)
	outcome := livetest.Outcome{Want: want, Published: func(topic string) []kafka.Message { return s.log.committed("m." + topic) }}
	for _, n := range s.group {
		outcome.Statuses = append(outcome.Statuses, n.status())
	}
	if err := outcome.Check(kinds); err != nil {
		s.problems = append(s.problems, err)
	}
}

func TestExactlyOnceThroughSimulatedFaults(t *testing.T) {
	rules, counts := faultRules(t), map[string]int{}
	for seed, left := *firstSeed, *simulatedFaults; left > 0 && !t.Failed(); seed, left = seed+1, left-faultsPerSeed {
		simulate(t, seed, func(s *simulation) { survive(s, rules, min(left, faultsPerSeed), counts) })
	}
	t.Log(counts)
	must.Pass(t, livetest.AllAtWork(counts))
}

func TestTheSimulationCatchesATaskThatRestoresBeforeItFences(t *testing.T) {
	rules, caught := faultRules(t), false
	for seed := uint64(0); seed < 20 && !caught; seed++ {
		simulate(t, seed, func(s *simulation) {
			s.fencesLate = true
			survive(s, rules, faultsPerSeed, map[string]int{})
			t.Log(seed, s.problems)
			caught, s.problems = len(s.problems) > 0, nil
		})
	}
	if !caught {
		t.Error("no seed showed the bug")
	}
}

func TestASeedRepeatsItself(t *testing.T) {
	rules := faultRules(t)
	transcript := func() (lines []string) {
		simulate(t, *firstSeed, func(s *simulation) {
			survive(s, rules, 20, map[string]int{})
			for _, m := range slices.Concat(s.log.committed("m.verdicts"), s.log.committed("m.events"), s.log.committed("m.stats")) {
				lines = append(lines, string(m.Value))
			}
		})
		return lines
	}
	first, second := transcript(), transcript()
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			t.Fatalf("record %d is\n%s, and then\n%s", i, first[i], second[i])
		}
	}
	if len(first) != len(second) {
		t.Errorf("%d records, and then %d", len(first), len(second))
	}
}

package live

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
)

const volumeRule = "input: {topics: in, lateness: 2s%s}\nrules: [{name: busy, per: 5s, hold: 0s, expect: count() >= 100}]"

// steadily produces 40 records a second, in turn to each of two partitions.
func (s *simulation) steadily(behind time.Duration) {
	const partitions = 2
	sent := 0
	s.each = func() {
		s.produce("in", sent%partitions, time.Now().Add(-behind*time.Duration(sent%partitions)), good)
		sent++
	}
}

func TestARuleOnVolumeFiresWhenEverythingIsSilent(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 3) // The last never has a record.
		n := s.start(simRules(t, fmt.Sprintf(volumeRule, "")))
		s.steadily(0)
		s.run(20 * time.Second)
		s.each = nil
		s.run(11 * time.Second)
		s.wantStates(schemas.Holds, schemas.Violated)
		if summary := n.status().Rules[0].Summary; !strings.Contains(summary, "count() was 0") {
			t.Error(summary)
		}
		s.steadily(0)
		s.run(15 * time.Second)
		s.wantStates(schemas.Holds, schemas.Violated, schemas.Holds)
	})
}

func TestARuleOnVolumeFiresOnATopicThatWasSilentFromTheStart(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 2)
		s.start(simRules(t, fmt.Sprintf(volumeRule, "")))
		s.run(16 * time.Second)
		s.wantStates(schemas.Violated)
	})
}

func TestNoPeriodIsEmptyForAStallOrABacklog(t *testing.T) {
	rules := simRules(t, fmt.Sprintf(volumeRule, ""))
	for name, trouble := range map[string]func(*simulation){
		"the monitor is down": func(s *simulation) {
			s.nodes[0].crash()
			s.run(40 * time.Second)
			s.start(rules)
		},
		"one counter is stalled": func(s *simulation) {
			s.start(rules)
			s.run(5 * time.Second)
			s.nodes[0].stalledUntil = time.Now().Add(40 * time.Second) // It stays in the group, so nobody takes over.
			s.run(40 * time.Second)
		},
		"the brokers are down, and producers catch up afterwards": func(s *simulation) {
			from := time.Now()
			s.each, s.downUntil = nil, from.Add(40*time.Second)
			s.run(41 * time.Second)
			for i := 0; from.Before(time.Now()); i, from = i+1, from.Add(clockStep) {
				s.produce("in", i%2, from, good)
			}
			s.steadily(0)
		},
		"a partition's timestamps run behind": func(s *simulation) { s.run(20 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(s *simulation) {
				s.create("in", 2)
				s.start(rules)
				s.steadily(map[bool]time.Duration{true: 15 * time.Second}[strings.Contains(name, "behind")])
				s.run(20 * time.Second)
				trouble(s)
				s.run(15 * time.Second)
				s.wantStates(schemas.Holds)
				if status := s.nodes[len(s.nodes)-1].status(); status.Late != nil || status.Rules[0].Proved < 6 {
					t.Errorf("%+v", status)
				}
			})
		})
	}
}

// The producers are out of order by up to the lateness, and each partition has its own pace. Old records are a backfill,
// which runs a hundred times as fast as the clock.
func TestPeriodsOnAStreamAreThoseOfCheck(t *testing.T) {
	rules := simRules(t, `
input: {topics: in, time: at, lateness: 3s}
fields: {x: {min: 0, max: 9}}
rules:
- {name: some, per: 2s, when: a, expect: "count() = 0 or count() > ago(4s, count())"}
- {name: mean, per: 3s, when: a, by: [g], expect: mean(x) > 4.5}
- {name: share, per: 1s, when: a, expect: "share(x > 4) >= 0.5 or sum(x) > 20"}`)
	for seed := range uint64(12) {
		simulate(t, seed, func(s *simulation) {
			random := rand.New(rand.NewPCG(seed, 7))
			partitions, pace, start := 1+random.IntN(4), time.Duration(1), time.Now()
			if seed%2 == 0 {
				pace, start = 100, start.AddDate(-3, 0, 0)
			}
			s.create("in", partitions)
			for range 1 + seed%3 {
				s.start(rules)
			}
			s.run(2 * time.Second)
			var sent strings.Builder
			send := func(partition int, at time.Time, a string) {
				x := []string{"null", fmt.Sprint(random.IntN(10))}[min(random.IntN(8), 1)]
				value := fmt.Sprintf(`{"at":%q,"a":%s,"x":%s,"g":"g%d"}`, at.Truncate(500*time.Millisecond).UTC().Format(time.RFC3339Nano), a, x, random.IntN(2))
				sent.WriteString(value + "\n")
				s.produce("in", partition, time.Now(), value)
			}
			clocks, end := slices.Repeat([]time.Time{start.Add(2 * time.Second)}, partitions), start.Add(20*time.Second*min(pace, 15))
			s.each = func() {
				for p := range clocks {
					for range pace / time.Duration(1+p*int(min(pace-1, 1))) {
						clocks[p] = clocks[p].Add(clockStep)
						if clocks[p].Before(end) && random.IntN(8*partitions) == 0 {
							at := clocks[p].Add(-time.Duration(random.Int64N(int64(2 * time.Second))))
							send(p, at, []string{"null", "false", "true"}[min(random.IntN(10), 2)])
						}
					}
				}
			}
			s.run(25 * time.Second)
			s.each = nil
			send(0, later(end, start.Add(27*time.Second)).Add(min(pace-1, 1)*time.Minute), "false")
			s.run(10 * time.Second)
			got, want := s.nodes[0].status(), must.Get(inMemory("in.jsonl", sent.String()).Decide(s.t.Context(), rules)).Report(operators.Whole)
			for i, w := range want.Rules {
				g := got.Rules[i]
				// The stream goes on to have empty periods, which prove the first rule and are out of the others' scope.
				if g.Refuted != w.Refuted || g.Unknown != w.Unknown || g.Proved != w.Proved && (i > 0 || g.Proved < w.Proved) || w.InScope() == 0 || got.Late != nil {
					t.Errorf("seed %d, %s%s: got %+v and %v late, want %+v", seed, w.Name, w.Group, g.Outcomes, got.Late, w.Outcomes)
				}
			}
		})
	}
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func TestWildTimestampsFinishNoPeriod(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 2)
		s.start(simRules(t, fmt.Sprintf(volumeRule, ", time: at")))
		at, sent := time.Now().AddDate(-1, 0, 0), 0
		s.each = func() {
			at, sent = at.Add(clockStep), sent+1
			stamp := at
			if sent%7 == 0 {
				stamp = at.AddDate([]int{-20, 0, 70}[sent%3], 1, 0)
			}
			s.produce("in", sent%2, time.Now(), fmt.Sprintf(`{"at":%q}`, stamp.UTC().Format(time.RFC3339Nano)))
		}
		s.run(30 * time.Second)
		s.wantStates(schemas.Holds)
	})
}

func TestARejectedRecordWidensOnlyThePeriodsAroundIt(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 2)
		n := s.start(simRules(t, "input: {topics: in, lateness: 2s}\nrules: [{name: exact, per: 5s, hold: 0s, expect: count() = 200}]"))
		s.steadily(0)
		s.run(17 * time.Second)
		s.produce("in", 0, time.Now(), "not a record")
		s.run(20 * time.Second)
		s.wantStates(schemas.Holds, schemas.CannotTell, schemas.Holds)
		if rule := n.status().Rules[0]; rule.Unknown > 3 {
			t.Errorf("%+v", rule)
		}
	})
}

func TestReplayAndRunJudgeThePeriodsOfAHistory(t *testing.T) {
	const rules = "input: {topics: NAME, time: at, lateness: 1s}\nrules: [{name: r, per: 10s, hold: 0s, expect: count(not ok) < 300}]\n"
	c := newCluster(t, 4)
	c.sendPlanted()
	verdicts, _, _ := replayed(t, c.compile(rules), 2)
	var got []string
	for _, v := range verdicts {
		got = append(got, fmt.Sprint(v.State, " ", v.Time.Unix()-1_700_000_000))
	}
	if want := []string{"holds 10", "violated 30", "holds 50"}; !slices.Equal(got, want) {
		t.Errorf("replay gives %v, want %v", got, want)
	}
	c.start(rules).await(func(s *schemas.Status) bool { return s.Rules[0].Proved >= 3 && s.Rules[0].Refuted == 2 })
}

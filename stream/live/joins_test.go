package live

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators/related/relatedtest"
	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// arrivals notes the records of one topic as the naive twin needs them.
type arrivals struct {
	topic   string
	fronts  []int // by partition
	records []relatedtest.Record
}

func (a *arrivals) produce(s *simulation, random *rand.Rand, r relatedtest.Record, lateness int) {
	partition := random.IntN(len(a.fronts))
	r.Place = int(s.log.topics[a.topic].partitions[partition].end)*len(a.fronts) + partition
	r.Late = r.Time != relatedtest.Masked && r.Time < a.fronts[partition]-lateness
	a.fronts[partition], a.records = max(a.fronts[partition], r.Time), append(a.records, r)
	s.produce(a.topic, partition, time.Now(), r.String())
}

func TestJoinsAgreeWithANaiveTwinThroughFaults(t *testing.T) {
	const lateness = 6
	for seed := *firstSeed; seed < *firstSeed+6 && !t.Failed(); seed++ {
		rules := simRules(t, fmt.Sprintf("input: {topics: in, lateness: %ds, %s}\nsources: {payments: {topics: payments, %[2]s}}\n%s",
			lateness, relatedtest.Time, relatedtest.Rules(true)))
		simulate(t, seed, func(s *simulation) {
			random := rand.New(rand.NewPCG(seed, 1))
			topics := []*arrivals{{topic: "in", fronts: make([]int, 1+random.IntN(4))}, {topic: "payments", fronts: make([]int, 1+random.IntN(3))}}
			for _, a := range topics {
				s.create(a.topic, len(a.fronts))
			}
			s.each = func() {
				behind := random.IntN(3)
				if random.IntN(20) == 0 {
					behind = random.IntN(3 * lateness)
				}
				topics[random.IntN(2)].produce(s, random, relatedtest.Random(random, int(time.Now().Unix())-behind, 60, 30), lateness)
			}
			for range 1 + seed%3 {
				s.start(rules)
			}
			f := &faults{simulation: s, rules: rules, left: 25, kinds: map[string]int{}}
			for s.strike = f.strikeAt; f.left > 0 && len(s.problems) == 0; {
				s.run(time.Second)
			}
			s.each = nil
			s.run(45 * time.Second)
			status := s.group[0].status()
			if got, want := relatedtest.OutcomesOf(status), relatedtest.Outcomes(topics[0].records, topics[1].records, true); !maps.Equal(got, want) {
				s.errorf("got\n%v, want\n%v", got, want)
			}
			if status.Gaps["paid"].Late == 0 || !slices.ContainsFunc(s.log.committed("m.related-state"), isSnapshot) {
				s.errorf("no late record or no snapshot was at stake: %v", status.Gaps)
			}
		})
	}
}

func isSnapshot(m kafka.Message) bool { return strings.HasSuffix(string(m.Key), snapshotKey) }

const paidInTime = `
input: {topics: in, lateness: 2s}
sources: {payments: {topics: payments}}
related: {payment: {from: payments, match: id, after: 10s}}
rules: [{name: paid, expect: has(payment), validity: 100%}]
`

func shop(s *simulation, rules string) *node {
	s.create("in", 2)
	s.create("payments", 3)
	n := s.start(simRules(s.t, rules))
	s.run(2 * time.Second)
	return n
}

func (n *node) wantOutcomes(want string) *schemas.Status {
	n.t.Helper()
	status := n.status()
	if got := fmt.Sprint(status.Rules[0].Outcomes, status.Gaps[status.Rules[0].Name]); got != want {
		n.t.Errorf("got %s, want %s", got, want)
	}
	return status
}

func TestNoOrderIsRefutedWhilePaymentsAreStalled(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		n := shop(s, paidInTime)
		s.run(5 * time.Second) // Payments have said that they are idle.
		stalled, id := true, 0
		s.strike = func(r *request) bool {
			if !stalled || !strings.HasPrefix(r.name, "fetch") || !strings.HasSuffix(r.name, " payments/1") {
				return false
			}
			r.ready = func() bool { return !stalled }
			return true
		}
		s.each = func() {
			id++
			s.produce("in", id%2, time.Now(), fmt.Sprintf(`{"id":%d}`, id))
			s.produce("payments", 1, time.Now(), fmt.Sprintf(`{"id":%d}`, id))
		}
		s.run(40 * time.Second)
		s.each = nil
		if status := n.wantOutcomes("{0 0 0 0} {0 0 0}"); !slices.Equal(status.Progress.Stalled, []string{"payments/1"}) {
			t.Errorf("stalled: %v", status.Progress.Stalled)
		}
		stalled = false
		s.run(40 * time.Second)
		n.wantOutcomes(fmt.Sprintf("{%d 0 0 0} {0 0 0}", id))
		s.wantStates(schemas.Holds)
	})
}

func TestAMisspeltFieldKeepsARuleAcrossRecordsFromHolding(t *testing.T) {
	const rules = `
sources: {payments: {topics: payments}}
related:
  payment: {from: payments, match: id, after: 2s, complete: true}
  failure: {from: payments, match: id, after: 2s, complete: true, where: has(CODE) and id < 0}
  earlier: {match: id, before: 1m, complete: true}
rules: [{name: r, expect: '%s', validity: 90%%}]
input: {topics: in, lateness: 2s}
`
	for _, expect := range []string{
		"not exists(p in payment, has(p.CODE) and p.id < 0)", "not has(failure)", "not has(last(earlier).CODE)",
		"not exists(e in earlier, has(e.CODE))", "has(CODE) -> has(payment)",
	} {
		for field, want := range map[string]schemas.State{"code": schemas.Holds, "cdoe": schemas.CannotTell} {
			t.Run(expect+"/"+field, func(t *testing.T) {
				simulate(t, 1, func(s *simulation) {
					shop(s, strings.ReplaceAll(fmt.Sprintf(rules, expect), "CODE", field))
					for id := range 500 {
						s.produce("in", id%2, time.Now(), fmt.Sprintf(`{"id":%d,"code":7}`, id))
						s.produce("payments", id%3, time.Now(), fmt.Sprintf(`{"id":%d,"code":7}`, id))
					}
					s.run(20 * time.Second)
					s.wantStates(want)
				})
			})
		}
	}
}

func TestDeadlinesPassWhenAllIsSilent(t *testing.T) {
	for _, age := range []time.Duration{0, 400 * 24 * time.Hour} {
		simulate(t, 1, func(s *simulation) {
			n := shop(s, strings.Replace(paidInTime, "after: 10s", "after: 10s, complete: true", 1))
			s.run(10 * time.Second) // A backfill that starts after this silence is not late.
			at := time.Now().Add(-age)
			s.produce("in", 0, at, `{"id":1}`, `{"id":2}`)
			s.produce("payments", 2, at, `{"id":1}`)
			s.run(9 * time.Second)
			n.wantOutcomes("{0 0 0 0} {0 0 0}")
			s.run(9 * time.Second)
			n.wantOutcomes("{1 1 0 0} {0 0 0}")
			s.wantStates(schemas.Violated)
			// These come after their time has passed.
			s.produce("in", 1, at, `{"id":3}`)
			s.produce("payments", 0, at, `{"id":2}`)
			s.run(5 * time.Second)
			n.wantOutcomes("{1 1 1 0} {0 2 0}")
		})
	}
}

func TestAWildTimestampMakesNoOtherRecordLate(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		for i := range 100 {
			at := time.Now().Add(time.Duration(i)*time.Second - time.Hour)
			if i == 50 {
				at = time.Now().Add(-time.Second)
			}
			s.produce("in", 0, at, fmt.Sprintf(`{"id":%d}`, i))
		}
		n := s.start(simRules(t, "input: {topics: in, lateness: 2s}\nrules: [{name: once, expect: 'unique(id, 1m)'}]"))
		s.run(10 * time.Second)
		n.wantOutcomes("{99 0 0 0} {0 0 0}")
	})
}

func TestAJoinThatIsAddedLaterKnowsItsHistoryIsShort(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		const input = "input: {topics: in, lateness: 1s}\n"
		s.create("in", 1)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		old := s.start(simRules(t, input+"rules: [{name: once, expect: has(id)}]"))
		s.run(3 * time.Second)
		if topics := slices.Sorted(maps.Keys(s.log.topics)); slices.ContainsFunc(topics, func(name string) bool { return strings.Contains(name, "related") }) {
			t.Errorf("a monitor with no rule across records has the topics %v", topics)
		}
		old.stop()
		n := s.start(simRules(t, input+"rules: [{name: once, expect: 'unique(id, 10s)'}]"))
		s.run(3 * time.Second)
		s.produce("in", 0, time.Now(), `{"id":1}`, `{"id":2}`, `{"id":2}`)
		s.run(20 * time.Second)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.run(5 * time.Second)
		n.wantOutcomes("{1 1 2 0} {0 0 3}")
	})
}

func TestTablesOnKafka(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 2)
		s.create("customers", 1)
		rules := `
input: {topics: in, lateness: 1s}
sources:
  customers: {topics: customers, key: id}
  countries: {file: ` + tempFile(t, "countries.csv", "code,open\nDE,false\nFR,true\nDE,true\n") + `, key: code}
related:
  customer: {from: customers, match: {id: customer}}
  market: {from: countries, match: {code: country}}
rules:
  - {name: known, expect: '%s'}
  - {name: open, expect: last(market).open}
`
		change := func(value []byte) {
			m := kafka.Message{Partition: kafka.Partition{Topic: "customers"}, Key: []byte("7"), Value: value, Time: time.Now()}
			must.Pass(t, s.log.write([]kafka.Message{m}, nil))
		}
		order := func() {
			s.run(100 * time.Millisecond)
			s.produce("in", 0, time.Now(), `{"customer":7,"country":"DE"}`)
			s.run(100 * time.Millisecond)
		}
		n := s.start(simRules(t, fmt.Sprintf(rules, "exists(c in customer, c.country = country)")))
		for _, row := range [][]byte{[]byte(`{"id":7,"country":"DE"}`), []byte(`{"id":7,"country":"FR"}`), nil, []byte(`{"id":7,"country":"DE","vip":true}`)} {
			change(row)
			order()
		}
		s.run(10 * time.Second)
		n.crash()
		n = s.start(n.monitor.monitor)
		s.run(5 * time.Second)
		order()
		s.run(5 * time.Second)
		if status := n.wantOutcomes("{3 2 0 0} {0 0 0}"); status.Rules[1].Proved != 5 {
			t.Errorf("the file's table gives %v", status.Rules[1].Outcomes)
		}
		// The edited rule reads another field, so the table is read again.
		n.stop()
		n = s.start(simRules(t, fmt.Sprintf(rules, "last(customer).vip")))
		s.run(5 * time.Second)
		order()
		s.run(5 * time.Second)
		n.wantOutcomes("{1 0 0 0} {0 0 0}")
	})
}

func TestASourceThatRunsAheadWaits(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		const orders = 60_000
		s.create("in", 1)
		s.create("payments", 1)
		for id := 0; id < orders; id += 20 {
			values := make([]string, 20)
			for i := range values {
				values[i] = fmt.Sprintf(`{"id":%d}`, id+i)
			}
			at := time.Now().Add(time.Duration(id)*10*time.Millisecond - time.Hour)
			s.produce("in", 0, at, values...)
			s.produce("payments", 0, at, values...)
		}
		late := time.Now().Add(5 * time.Second)
		s.strike = func(r *request) bool {
			if !time.Now().Before(late) || !strings.HasSuffix(r.name, " payments/0") || !strings.HasPrefix(r.name, "fetch") {
				return false
			}
			r.ready = func() bool { return !time.Now().Before(late) }
			return true
		}
		n := s.start(simRules(t, "memory: 1500KiB\n"+strings.Replace(paidInTime, "after: 10s", "after: 1s", 1)))
		s.run(40 * time.Second)
		n.wantOutcomes(fmt.Sprintf("{%d 0 0 0} {0 0 0}", orders))
	})
}

func TestWhatAStreamCannotKeepIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"input: {topics: in}\nrules: [{name: r, expect: unique(id)}]":            "on a stream unique(id) needs a duration",
		"input: {topics: 'in*'}\nrules: [{name: r, expect: 'unique(id, 1h)'}]":   "list those of in* by name",
		strings.Replace(paidInTime, "topics: payments", "topics: in", 1):         `the topic "in" is read twice`,
		strings.Replace(paidInTime, "topics: payments", "file: payments.csv", 1): "a source needs topics, or else a file and a key",
	} {
		if _, err := NewHost().Connect(t.Context(), compile(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAWindowHasNoRowTwiceWhenItsTableIsReadAgain(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		const rules = `
input: {topics: in, lateness: 5s}
sources: {customers: {topics: customers, key: id}}
related:
  change: {from: customers, match: id, before: 1m, complete: true}
  customer: {from: customers, match: id}
rules: [{name: once, expect: len(change) = 1}, {name: known, expect: %s}]
`
		s.create("in", 1)
		s.create("customers", 1)
		s.produce("customers", 0, time.Now(), `{"id":1,"vip":true}`)
		old := s.start(simRules(t, fmt.Sprintf(rules, "has(customer)")))
		s.run(3 * time.Second)
		old.stop()
		n := s.start(simRules(t, fmt.Sprintf(rules, "last(customer).vip")))
		s.run(time.Second)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.run(15 * time.Second)
		n.wantOutcomes("{1 0 0 0} {0 0 0}")
	})
}

package live

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/schemas"
)

func TestAPartitionWhoseRecordsHaveNoUsableTimeHoldsNoDeadlineBack(t *testing.T) {
	for _, at := range []string{"null", `"1970-01-02T00:00:00Z"`} {
		simulate(t, 1, func(s *simulation) {
			n := shop(s, strings.Replace(paidInTime, "topics: payments", "topics: payments, time: at", 1))
			s.produce("payments", 0, time.Now(), fmt.Sprintf(`{"id":0,"at":%d}`, time.Now().UnixMilli()))
			id := 0
			s.each = func() {
				id++
				s.produce("in", id%2, time.Now(), fmt.Sprintf(`{"id":%d}`, id))
				s.produce("payments", 0, time.Now(), fmt.Sprintf(`{"id":%d,"at":%s}`, id, at))
			}
			s.run(30 * time.Second)
			s.each = nil
			s.wantStates(schemas.CannotTell)
			if status := n.status(); status.Rules[0].Refuted < int64(id)/3 {
				t.Errorf("of %d orders: %v", id, status.Rules[0].Outcomes)
			}
		})
	}
}

func TestAChargeLapsesWithTheWindowsThatItCouldBeIn(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		n := shop(s, paidInTime)
		s.produce("payments", 0, time.Now(), `{}`, `{}`)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.run(40 * time.Second)
		s.wantStates(schemas.CannotTell)
		s.produce("in", 0, time.Now(), `{"id":2}`)
		s.run(20 * time.Second)
		s.wantStates(schemas.CannotTell, schemas.Violated)
		n.wantOutcomes("{0 2 0 0} {2 0 0}")
	})
}

func TestALatePaymentIsChargedAgainstARefutedOrder(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		n := shop(s, paidInTime)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.run(5 * time.Second)
		s.produce("payments", 0, time.Now(), `{"id":2}`)
		s.produce("payments", 0, time.Now().Add(-4*time.Second), `{"id":1}`)
		s.run(20 * time.Second)
		n.wantOutcomes("{0 1 0 0} {0 1 0}")
		s.wantStates(schemas.CannotTell)
	})
}

func TestARecordFromTheFarFutureIsNotPassedOverInSilence(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		n := shop(s, paidInTime)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.produce("in", 0, time.Now().AddDate(70, 0, 0), `{"id":2}`)
		s.produce("payments", 0, time.Now(), `{"id":1}`)
		s.run(20 * time.Second)
		if status := n.wantOutcomes("{1 0 1 0} {0 0 0}"); status.Rules[0].State == schemas.Holds {
			t.Errorf("%s, though an order was never paid", status.Rules[0].Summary)
		}
	})
}

// The first rule uses the rows and the state of the second.
func TestARuleThatSharesAJoinHasItsOwnWindowAndItsOwnGaps(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		rules := simRules(t, `
input: {topics: in, lateness: 1s}
related: {earlier: {match: id, before: 1h}}
rules: [{name: once, expect: 'unique(id, 10s)'}, {name: rises, when: has(earlier), expect: n > last(earlier).n}]
`)
		if hosts := rules.Related.Hosts(); len(hosts) != 1 {
			t.Fatalf("%d joins have state", len(hosts))
		}
		s.create("in", 2)
		n := s.start(rules)
		s.run(time.Second)
		s.produce("in", 0, time.Now(), `{"id":1,"n":1}`, `{"id":1,"n":2}`, `{"n":1}`)
		s.run(15 * time.Second)
		s.produce("in", 1, time.Now(), `{"id":1,"n":0}`)
		s.run(5 * time.Second)
		status := n.wantOutcomes("{2 1 1 0} {1 0 0}")
		if got := fmt.Sprint(status.Rules[1].Outcomes, status.Gaps["rises"]); got != "{1 1 2 0} {1 0 3}" {
			t.Errorf("the other rule has %s", got)
		}
	})
}

// sendAt sends a record with an id, stamped so many seconds after a time.
func (c *cluster) sendAt(topic string, began time.Time, seconds, id int) {
	c.send(&kgo.Record{Topic: topic, Timestamp: began.Add(time.Duration(seconds) * time.Second), Value: fmt.Appendf(nil, `{"id":%d}`, id)})
}

func (i *instance) awaitOutcomes(want schemas.Outcomes) {
	i.cluster.t.Helper()
	if got := i.await(func(s *schemas.Status) bool { return s.Rules[0].InScope() >= want.InScope() }).Rules[0].Outcomes; got != want {
		i.cluster.t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoOrderIsRefutedForPaymentsThatRetentionDeleted(t *testing.T) {
	t.Parallel()
	const rules = `
input: {topics: NAME, lateness: 1s}
sources: {payments: {topics: NAME-payments}}
related: {payment: {from: payments, match: id, after: 1s, complete: true}}
rules: [{name: paid, expect: has(payment)}]`
	c, began := newCluster(t, 1), time.Now().Add(-10*time.Hour)
	payments := c.name + "-payments"
	c.create(payments, 1)
	sell := func(id int) {
		c.sendAt(c.name, began, 3600*id, id)
		c.sendAt(payments, began, 3600*id, id)
	}
	sell(1)
	first := c.start(rules)
	first.awaitOutcomes(schemas.Outcomes{Proved: 1})
	first.stop()
	sell(2)
	c.expire(payments)
	sell(3)
	c.sendAt(c.name, began, 3600*4, 4)
	c.start(rules).awaitOutcomes(schemas.Outcomes{Proved: 2, Unknown: 1, Refuted: 1})
}

func TestNoRecordIsUniqueForRowsThatRetentionDeleted(t *testing.T) {
	t.Parallel()
	const rules = "input: {topics: NAME, lateness: 1s}\nrules: [{name: once, expect: 'unique(id, 2h)'}]"
	c, began := newCluster(t, 1), time.Now().Add(-10*time.Hour)
	c.sendAt(c.name, began, 0, 1)
	first := c.start(rules)
	first.awaitOutcomes(schemas.Outcomes{Proved: 1})
	first.stop()
	c.expire(c.name + ".related")
	c.sendAt(c.name, began, 3600, 1)
	c.start(rules).awaitOutcomes(schemas.Outcomes{Proved: 1, Unknown: 1})
}

// The join finds the log either shorter than it was, or already grown past the cut.
func TestNoRecordIsUniqueForRowsThatAnElectionTruncated(t *testing.T) {
	for _, stall := range []time.Duration{0, 8 * time.Second} {
		simulate(t, 1, func(s *simulation) {
			s.create("in", 1)
			n := s.start(simRules(t, "input: {topics: in, lateness: 1s}\nrules: [{name: once, expect: 'unique(id, 1h)'}]"))
			s.produce("in", 0, time.Now(), `{"id":1}`)
			s.run(5 * time.Second)
			rows := s.log.topics["m.related"].partitions[0]
			kept := rows.end
			s.produce("in", 0, time.Now(), `{"id":2}`)
			s.run(5 * time.Second)
			n.wantOutcomes("{2 0 0 0} {0 0 0}")
			until := time.Now().Add(stall)
			s.strike = func(r *request) bool {
				stalls := time.Now().Before(until) && strings.HasPrefix(r.name, "fetch") && strings.HasSuffix(r.name, " m.related/0")
				if stalls {
					r.ready = func() bool { return !time.Now().Before(until) }
				}
				return stalls
			}
			s.run(stall / 4)
			rows.truncate(kept)
			s.run(time.Second)
			for id := range 5 {
				s.produce("in", 0, time.Now(), fmt.Sprintf(`{"id":%d}`, 3+id))
				s.run(time.Second)
			}
			s.run(20 * time.Second)
			before := n.status().Rules[0]
			s.produce("in", 0, time.Now(), `{"id":2}`, `{"id":3}`)
			s.run(20 * time.Second)
			if got := n.status().Rules[0]; got.Proved != before.Proved || got.InScope() != before.InScope()+2 {
				t.Errorf("two duplicates took the counts from %v to %v", before.Outcomes, got.Outcomes)
			}
		})
	}
}

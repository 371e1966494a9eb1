package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAJoinThatStaysThroughARebalanceReadsNothingAgain(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 3)
		rules := simRules(t, "input: {topics: in, lateness: 1s}\nrules: [{name: once, expect: 'unique(id, 1h)'}]")
		sent := 0
		s.each = func() {
			s.produce("in", sent%3, time.Now(), fmt.Sprintf(`{"id":%d}`, sent%500))
			sent++
		}
		first := s.start(rules)
		s.run(10 * time.Second)
		var restored []string
		s.strike = func(r *request) bool {
			if _, partition, found := strings.Cut(r.name, " m.related-state/"); found && r.node == first && strings.HasPrefix(r.name, "fetch 0 ") {
				restored = append(restored, partition)
			}
			return false
		}
		second := s.start(rules)
		s.run(10 * time.Second)
		var moved []string
		for _, p := range second.share.Partitions {
			if p.Topic == "m.related" {
				moved = append(moved, fmt.Sprint(p.Index))
			}
		}
		second.stop()
		s.run(10 * time.Second)
		s.each = nil
		s.run(10 * time.Second)
		slices.Sort(restored)
		if len(moved) == 0 || len(moved) == 3 || !slices.Equal(restored, moved) {
			t.Errorf("the partitions %v moved away and back, and %v were restored", moved, restored)
		}
		first.wantOutcomes(fmt.Sprintf("{500 %d 0 0} {0 0 0}", sent-500))
	})
}

// An instance that is cut off keeps its memory while another does the work, and must not go on from there.
func TestAJoinThatOthersHaveMovedOnIsRestored(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		rules := simRules(t, "input: {topics: in, lateness: 1s}\nrules: [{name: once, expect: 'unique(id, 1h)'}]")
		first := s.start(rules)
		s.produce("in", 0, time.Now(), `{"id":1}`)
		s.run(5 * time.Second)
		var stale *restingJoin
		s.strike = func(*request) bool {
			stale = cmp.Or(stale, first.monitor.joins.resting.take(first.monitor.topics.rows(0)))
			return false
		}
		s.group = nil // which starts a generation
		s.run(time.Second)
		s.strike = nil
		s.produce("in", 0, time.Now(), `{"id":2}`)
		s.run(5 * time.Second)
		if stale == nil {
			t.Fatal("the task left no memory")
		}
		s.strike = func(*request) bool {
			if resting := &first.monitor.joins.resting; stale != nil && resting.take(first.monitor.topics.rows(0)) != nil {
				resting.put(first.monitor.topics.rows(0), stale)
				stale = nil
			}
			return false
		}
		s.group = nil
		s.run(time.Second)
		s.produce("in", 0, time.Now(), `{"id":2}`)
		s.run(5 * time.Second)
		if stale != nil {
			t.Fatal("the old memory was not offered")
		}
		first.wantOutcomes("{2 1 0 0} {0 0 0}")
	})
}

package live

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/schemas"
)

const oneRule = "input: {topics: in}\nrules: [{name: ok, expect: ok%s}]"

// The topic is 99.5% valid, and its second partition 95%.
func TestAPartitionWhoseTimestampsRunBehindIsNotJudgedAlone(t *testing.T) {
	for _, behind := range []time.Duration{500 * time.Millisecond, 2 * time.Second, time.Hour, -2 * time.Second, -time.Hour} {
		t.Run(fmt.Sprint(behind), func(t *testing.T) {
			simulate(t, 1, func(s *simulation) {
				s.create("in", 2)
				rules := simRules(t, fmt.Sprintf(oneRule, ", over: 0s"))
				s.start(rules)
				s.start(rules)
				s.run(2 * time.Second)
				sent := 0
				s.each = func() {
					s.produce("in", 0, time.Now(), slices.Repeat([]string{good}, 90)...)
					s.produce("in", 1, time.Now().Add(-behind), append(slices.Repeat([]string{good}, 9), []string{good, bad}[sent%2])...)
					sent++
				}
				s.run(10 * time.Second)
				for _, n := range s.nodes[:2] { // After each crash many slices of one partition, or of both, arrive at once.
					n.crash()
					s.run(8 * time.Second)
				}
				s.start(rules)
				s.run(10 * time.Second)
				s.wantStates(schemas.Holds)
			})
		})
	}
}

func TestAnOutageOfTheBrokersIsAStallAndNotSilence(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		simulate(t, 1, func(s *simulation) {
			s.create("in", 2)
			rules := simRules(t, fmt.Sprintf(oneRule, ", validity: 100%, no_data_after: 1m"))
			s.start(rules)
			s.produce("in", 0, time.Now(), good)
			s.run(20 * time.Second)
			s.downUntil = time.Now().Add(5 * time.Minute)
			if restarts {
				s.nodes[0].crash()
				s.start(rules)
			}
			s.run(5*time.Minute + 25*time.Second) // The producers take a while to come back.
			s.wantStates(schemas.Holds)
			s.run(30 * time.Second)
			s.wantStates(schemas.Holds, schemas.NoData)
		})
	}
}

func TestAMonitorThatCannotPublishIsNotReady(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		rules := simRules(t, fmt.Sprintf(oneRule, ", validity: 100%"))
		other := s.start(rules)
		s.run(time.Second)
		deciding := s.start(rules)
		s.produce("in", 0, time.Now(), good)
		s.run(5 * time.Second)
		s.log.topics["m.verdicts"].refusal = errors.New("the topic is full")
		s.produce("in", 0, time.Now(), bad)
		s.run(5 * time.Second)
		heartbeats := len(s.log.committed("m.stats"))
		s.run(3 * time.Minute)
		if h := deciding.health(); !slices.Equal(h.Unpublished, []string{"the topic is full"}) || !other.health().Undecided || len(s.log.committed("m.stats")) > heartbeats {
			t.Errorf("%+v, or the other instance is ready, or there are fresh heartbeats", h)
		}
		s.log.topics["m.verdicts"].refusal = nil
		s.run(20 * time.Second)
		if h := deciding.health(); h.Unpublished != nil || h.Undecided {
			t.Errorf("once it can publish: %+v", h)
		}
		s.wantStates(schemas.Holds, schemas.Violated)
	})
}

// written returns a function that gives what has been written to the topics with a prefix since.
func (s *simulation) written(prefix string) func() (messages, bytes int) {
	total := func() (messages, bytes int) {
		for name, topic := range s.log.topics {
			if strings.HasPrefix(name, prefix) {
				messages, bytes = messages+topic.messages, bytes+topic.bytes
			}
		}
		return messages, bytes
	}
	messagesBefore, bytesBefore := total()
	return func() (int, int) {
		messages, bytes := total()
		return messages - messagesBefore, bytes - bytesBefore
	}
}

func TestIdlePartitionsCostLittleAndDelayNoVerdict(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		const partitions, seconds = 100, 240
		s.create("in", partitions)
		s.start(simRules(t, fmt.Sprintf(oneRule, ", validity: 100%")))
		for partition := range partitions {
			s.produce("in", partition, time.Now(), slices.Repeat([]string{good}, 100)...)
		}
		s.run(10 * time.Second)
		written := s.written("m.")
		s.run(seconds * time.Second)
		if messages, _ := written(); messages > 3*seconds {
			t.Errorf("%d messages in %d seconds", messages, seconds)
		}
		s.produce("in", 7, time.Now(), bad)
		s.run(2500 * time.Millisecond)
		s.wantStates(schemas.Holds, schemas.Violated)
	})
}

func TestStateCostsLessThanTheInputAndEveryInstanceShowsItFresh(t *testing.T) {
	text := "input: {topics: in}\noutput: {every: 10m}\nrules:\n"
	for i := range 10 {
		text += fmt.Sprintf("- {name: r%d, expect: amount > %d, by: [shop]}\n", i, i)
	}
	rules := simRules(t, text)
	simulate(t, 1, func(s *simulation) {
		const perSecond = 300
		s.create("in", 1)
		other := s.start(rules)
		s.run(time.Second)
		s.start(rules)
		random, sent := rand.New(rand.NewPCG(1, 1)), int64(0)
		s.each = func() {
			if now := time.Now(); now.Nanosecond() == 0 {
				values := make([]string, perSecond)
				for i := range values {
					values[i] = fmt.Sprintf(`{"shop":"shop-%03d","amount":%d,"id":%d}`, random.IntN(1000), 10+random.IntN(990), 1e6+sent)
					sent++
				}
				s.produce("in", 0, now, values...)
			}
		}
		early := s.written("m.state")
		s.run(*stateWarmUp)
		_, earlyBytes := early()
		input, state := s.written("in"), s.written("m.state")
		s.run(*stateSpan)
		_, inputBytes := input()
		_, stateBytes := state()
		perDay := float64(24*time.Hour) / float64(*stateSpan) / 1e6
		t.Logf("%d MB of state while warming up; then, in MB a day, %.0f of input and %.0f of state", earlyBytes/1e6, float64(inputBytes)*perDay, float64(stateBytes)*perDay)
		if stateBytes >= inputBytes {
			t.Errorf("%d bytes of state for %d of input", stateBytes, inputBytes)
		}
		s.each = nil
		s.run(3 * time.Second)
		if status := other.status(); status.Records != sent || status.Progress.Lag != 0 {
			t.Errorf("the other instance shows %d of %d records, and a lag of %d", status.Records, sent, status.Progress.Lag)
		}
	})
}

var (
	stateWarmUp = flag.Duration("warm", 2*time.Minute, "how long to simulate before measuring the writing of state")
	stateSpan   = flag.Duration("span", 10*time.Minute, "and for how long to measure it")
)

func TestAnAddedTopicPagesOnlyForWhatStillFails(t *testing.T) {
	simulate(t, 1, func(s *simulation) {
		const rule = "rules: [{name: ok, expect: ok, over: 0s, hold: 0s}]"
		s.create("in", 1)
		s.create("added", 2)
		history := int64(0)
		for hour := range 240 { // with an outage on each day
			value := map[bool]string{true: bad, false: good}[hour%24 == 3]
			s.produce("added", hour%2, time.Now().Add(time.Duration(hour-240)*time.Hour), slices.Repeat([]string{value}, 200)...)
			history += 200
		}
		first := s.start(simRules(t, "input: {topics: in}\n"+rule))
		s.each = func() { s.produce("in", 0, time.Now(), slices.Repeat([]string{good}, 20)...) }
		s.run(5 * time.Second)
		first.stop()

		// The first decider of both topics crashes when it has weighed only a part of the history.
		both := simRules(t, "input: {topics: [in, added]}\n"+rule)
		s.strike = func(r *request) bool {
			if r.node.number == 1 && strings.HasPrefix(r.name, "fetch") && strings.HasSuffix(r.name, " added/1") {
				r.ready = func() bool { return false }
				return true
			}
			return false
		}
		second := s.start(both)
		s.run(3 * time.Second)
		weighed := second.status().Records
		second.crash()
		third := s.start(both)
		s.run(10 * time.Second)
		if refuted := third.status().Rules[0].Refuted; weighed < history/2 || weighed >= history || refuted != 2000 {
			t.Errorf("%d records were weighed before the crash, and %d are refuted", weighed, refuted)
		}
		s.wantStates(schemas.Holds)
		s.each = func() { s.produce("added", 0, time.Now(), bad, bad) }
		s.run(5 * time.Second)
		s.wantStates(schemas.Holds, schemas.Violated)
	})
}

func TestGroupsThatComeToHoldOneByOneDoNotEachStoreAllTheOthers(t *testing.T) {
	const groups, seconds = 1000, 120
	rules := simRules(t, fmt.Sprintf(oneRule, ", validity: 100%, by: [shop], max_groups: 2000"))
	simulate(t, 1, func(s *simulation) {
		s.create("in", 1)
		s.start(rules)
		shops, ok := groups, true
		s.each = func() {
			if now := time.Now(); now.Nanosecond() == 0 {
				shops++
				values := make([]string, shops)
				for shop := range values {
					values[shop] = fmt.Sprintf(`{"shop":%d,"ok":%v}`, shop, ok || shop > 0)
				}
				s.produce("in", 0, now, values...)
			}
		}
		s.run(5 * time.Second)
		state := s.written("m.state")
		s.run(seconds * time.Second)
		if messages, _ := state(); messages > groups*seconds/4 || len(s.log.committed("m.verdicts")) < shops-60 {
			t.Errorf("%d records of state, and %d verdicts for %d groups", messages, len(s.log.committed("m.verdicts")), shops)
		}
		ok = false
		s.run(2500 * time.Millisecond)
		if !slices.ContainsFunc(published[schemas.Verdict](s, "m.verdicts"), func(v schemas.Verdict) bool { return v.State == schemas.Violated }) {
			t.Error("a violation waited")
		}
	})
}

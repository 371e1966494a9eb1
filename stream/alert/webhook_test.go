package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// simulation is a webhook with no network and no broker, for a synctest bubble.
type simulation struct {
	*webhook
	t       *testing.T
	stop    func()
	state   map[string][]byte
	last    map[string]schemas.Verdict // by group
	latency time.Duration

	received sync.Mutex
	answer   func(*schemas.Verdict) int
	requests int
	accepted []schemas.Verdict
}

func simulate(t *testing.T, run func(*testing.T, *simulation)) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, state: map[string][]byte{}, last: map[string]schemas.Verdict{}, latency: 100 * time.Millisecond}
		s.answerWith(nil, 0)
		s.start()
		defer func() { s.stop() }()
		run(t, s)
	})
}

func (s *simulation) RoundTrip(r *http.Request) (*http.Response, error) {
	var v schemas.Verdict
	if err := json.NewDecoder(r.Body).Decode(&v); err != nil || v.ID == "" || r.Header.Get("Idempotency-Key") != v.ID {
		s.t.Errorf("the verdict %q cannot be read: %v", v.ID, err)
	}
	time.Sleep(s.latency)
	s.received.Lock()
	defer s.received.Unlock()
	s.requests++
	status := s.answer(&v)
	if status == http.StatusOK {
		s.accepted = append(s.accepted, v)
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(""))}, nil
}

// answerWith gives the status to the chosen verdicts, and takes all others.
func (s *simulation) answerWith(chosen func(*schemas.Verdict) bool, status int) {
	s.received.Lock()
	defer s.received.Unlock()
	s.answer = func(v *schemas.Verdict) int {
		if chosen != nil && chosen(v) {
			return status
		}
		return http.StatusOK
	}
}

func every(*schemas.Verdict) bool { return true }

func ofGroups(prefix string) func(*schemas.Verdict) bool {
	return func(v *schemas.Verdict) bool { return strings.HasPrefix(string(v.Group), `{"g":"`+prefix) }
}

func (s *simulation) start(firing ...schemas.Verdict) {
	r, err := newReceiver("webhook/w", spec.NewSecret("http://127.0.0.1/"), nil, nil, time.Minute, 32)
	if err != nil {
		s.t.Fatal(err)
	}
	r.client.Transport = s
	w := newWebhook(r, Verdicts{Topic: "v", Partitions: 1}, links{})
	for key, value := range s.state {
		if ours, err := w.restore(key, value); !ours || err != nil {
			s.t.Fatal(key, err)
		}
	}
	w.resume()
	w.expect(firing)
	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.deliver(ctx) })
	s.webhook, s.stop = w, func() { cancel(); running.Wait() }
}

func (s *simulation) commit() {
	s.changes(func(key string, value []byte) {
		s.state[key] = value
		if value == nil {
			delete(s.state, key)
		}
	})
}

func (s *simulation) restart(firing ...schemas.Verdict) {
	s.stop()
	s.commit()
	s.start(firing...)
}

func (s *simulation) catchUp() {
	if err := s.tellFromState(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

// verdict makes a group's next one. An incident closes at holds.
func (s *simulation) verdict(group string, state schemas.State) schemas.Verdict {
	last := s.last[group]
	v := schemas.Verdict{
		Monitor: "m", Rule: "r", Group: schemas.Group(`{"g":"` + group + `"}`), State: state, Alert: state == schemas.Violated,
		ID: fmt.Sprint(group, "-", last.Sequence+1), Sequence: last.Sequence + 1,
	}
	if incidentIsOpen(&last) {
		v.Incident = &schemas.Incident{ID: last.Incident.ID, Open: state != schemas.Holds}
	} else if v.Alert {
		v.Incident = &schemas.Incident{ID: v.ID, Open: true}
	}
	s.last[group] = v
	return v
}

func (s *simulation) publish(group string, states ...schemas.State) {
	for _, state := range states {
		v := s.verdict(group, state)
		if err := s.awaitRoom(s.t.Context()); err != nil {
			return
		}
		s.mutex.Lock()
		s.takePublished(&v, string(v.Key()), schemas.Marshal(v))
		s.mutex.Unlock()
	}
}

// after lets time pass, and returns the ids of the verdicts that were taken since the last call.
func (s *simulation) after(wait time.Duration) (ids []string) {
	time.Sleep(wait)
	s.received.Lock()
	defer s.received.Unlock()
	for _, v := range s.accepted {
		ids = append(ids, v.ID)
	}
	s.accepted = nil
	return ids
}

func (s *simulation) want(wait time.Duration, ids ...string) {
	s.t.Helper()
	if got := s.after(wait); !slices.Equal(got, ids) {
		s.t.Fatalf("within %s the webhook took %q, want %q", wait, got, ids)
	}
}

const violated, holds = schemas.Violated, schemas.Holds

func TestAVerdictThatFailsHoldsUpOnlyItsOwnGroupEvenOverARestart(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		s.answerWith(func(v *schemas.Verdict) bool { return v.ID == "a-1" }, http.StatusInternalServerError)
		s.publish("a", violated, holds, violated)
		s.want(time.Hour)
		s.publish("b", violated, holds)
		s.want(time.Second, "b-1", "b-2")
		s.restart()
		s.publish("a", holds)
		s.publish("b", violated)
		s.want(time.Second, "b-3")
		if s.Backlog.Load() != 4 {
			t.Errorf("the backlog is %d", s.Backlog.Load())
		}
		s.answerWith(nil, 0)
		s.want(time.Minute, "a-1", "a-2", "a-3", "a-4")
		s.publish("b", holds)
		s.want(time.Second, "b-4")
		s.commit()
		if len(s.state) > 0 || len(s.groups) > 0 || s.bytes != 0 || s.Backlog.Load() != 0 || s.Dropped.Load() != 0 {
			t.Errorf("left behind: %q, %v and %d bytes", s.state, s.groups, s.bytes)
		}
	})
}

func TestANewPageGetsPastManyVerdictsThatFail(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.answerWith(ofGroups("bad"), http.StatusInternalServerError)
		for i := range 1000 {
			s.publish(fmt.Sprint("bad", i), violated)
		}
		s.want(time.Minute)
		s.publish("good", violated)
		s.want(2*time.Second, "good-1")
	})
}

func TestAThousandIncidentsTakeAFewSeconds(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		for i := range 1000 {
			s.publish(fmt.Sprint(i), violated)
		}
		before := s.Backlog.Load()
		if got := len(s.after(3300 * time.Millisecond)); got != 1000 || before != 1000 || s.Backlog.Load() != 0 {
			t.Errorf("%d were taken, and the backlog went from %d to %d", got, before, s.Backlog.Load())
		}
	})
}

func TestAWebhookThatIsDownIsNotHammeredAndLosesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, s *simulation) {
		const groups, rounds = 200, 10
		s.latency, s.mostBytes = time.Millisecond, 200_000
		s.answerWith(every, http.StatusServiceUnavailable)
		go func() {
			for i := range groups * rounds {
				s.publish(fmt.Sprint(i%groups), violated, holds)
			}
		}()
		requestsIn := func(wait time.Duration) int {
			time.Sleep(wait)
			s.received.Lock()
			defer s.received.Unlock()
			n := s.requests
			s.requests = 0
			return n
		}
		minute, _, hour := requestsIn(time.Minute), requestsIn(10*time.Minute), requestsIn(time.Hour)
		s.mutex.Lock()
		if minute > 120 || hour > 140 || s.bytes > s.mostBytes+1000 {
			t.Errorf("%d requests in the first minute and %d in a later hour; %d bytes are queued", minute, hour, s.bytes)
		}
		s.mutex.Unlock()
		s.answerWith(nil, 0)
		ids, next := s.after(time.Minute), map[string]int{}
		for _, id := range ids {
			group, sequence, _ := strings.Cut(id, "-")
			next[group]++
			if sequence != fmt.Sprint(next[group]) {
				t.Fatalf("%s came in place %d", id, next[group])
			}
		}
		if len(ids) != 2*groups*rounds {
			t.Errorf("%d verdicts were taken", len(ids))
		}
	})
}

func TestVerdictsThatAreNeverTakenCannotFillTheQueue(t *testing.T) {
	for status, group := range map[int]func(int) string{
		http.StatusInternalServerError: func(int) string { return "bad" },
		http.StatusBadRequest:          func(i int) string { return fmt.Sprint("bad", i) },
	} {
		simulate(t, func(t *testing.T, s *simulation) {
			s.mostBytes = 20_000
			s.answerWith(ofGroups("bad"), status)
			for i := range 100 {
				s.publish(group(i), violated, holds)
				s.publish("good", violated, holds)
				s.want(10*time.Minute, fmt.Sprint("good-", 2*i+1), fmt.Sprint("good-", 2*i+2))
			}
			if s.Dropped.Load() == 0 {
				t.Error("nothing was counted as dropped")
			}
		})
	}
}

func TestARefusedResolutionIsOfferedAgain(t *testing.T) {
	for _, restart := range []bool{false, true} {
		simulate(t, func(t *testing.T, s *simulation) {
			s.answerWith(func(v *schemas.Verdict) bool { return !v.Alert }, http.StatusBadRequest)
			s.publish("a", violated, holds, violated, holds)
			s.want(time.Hour, "a-1", "a-3")
			if s.Dropped.Load() != 2 || s.Backlog.Load() != 0 {
				t.Errorf("%d dropped and %d queued", s.Dropped.Load(), s.Backlog.Load())
			}
			if restart {
				s.restart()
			}
			s.answerWith(nil, 0)
			s.want(15*time.Minute, "a-4")
		})
	}
}

func TestAnIncidentPagesOnceThroughEditsAndSilence(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.publish("a", violated, schemas.NoData, violated)
		s.want(time.Second, "a-1")
		s.restart(s.last["a"])
		s.publish("a", schemas.Retired, schemas.Pending, violated)
		s.catchUp()
		s.want(time.Minute)
		s.publish("a", holds)
		s.want(time.Second, "a-7")
	})
}

func TestTheStateTellsOnlyWhatTheTopicDidNot(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		s.publish("known", violated)
		s.publish("reopened", violated)
		s.after(time.Second)
		s.verdict("reopened", holds) // which retention deletes
		s.restart(s.last["known"], s.verdict("unknown", violated), s.verdict("ended", violated), s.verdict("reopened", violated))
		s.publish("ended", holds)
		s.catchUp()
		if got := slices.Sorted(slices.Values(s.after(time.Minute))); !slices.Equal(got, []string{"reopened-3", "unknown-1"}) {
			s.t.Error(got)
		}
	})
}

func TestAnAlertThatTheOriginalFormatHadStillToSendIsSent(t *testing.T) {
	simulate(t, func(_ *testing.T, s *simulation) {
		sent, unsent := s.verdict("sent", violated), s.verdict("unsent", violated)
		s.state["alerts/webhook/w:v/"+string(sent.Key())] = wire.Join(wire.Original, []byte{2})    // the varint of 1
		s.state["alerts/webhook/w:v/"+string(unsent.Key())] = wire.Join(wire.Original, []byte{10}) // and of 5
		unsent.ID = ""
		s.restart(sent, unsent)
		s.catchUp()
		s.want(time.Minute, "unsent-1")
	})
}

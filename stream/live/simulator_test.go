package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
)

// simulation runs the real tasks on a memoryLog, under synctest's clock. It waits until every goroutine is blocked, and
// then serves one of their requests, chosen by its seed.
type simulation struct {
	t      *testing.T
	random *rand.Rand
	log    *memoryLog
	nodes  []*node
	// each is called whenever the clock moves on, and strike before each request. It may serve the request itself.
	each   func()
	strike func(*request) (served bool)

	group      []*node
	generation int
	downUntil  time.Time
	fencesLate bool // plants a bug: a task takes its id only when it first writes, after it has restored
	problems   []error

	mutex   sync.Mutex
	waiting []*request
}

// node is one instance, with what the cluster knows of it.
type node struct {
	*simulation
	number  int
	monitor *Monitor
	stop    context.CancelFunc
	exited  chan error

	crashed, ended, replaced bool
	silentSince              time.Time // zero while it answers
	stalledUntil, deafUntil  time.Time // it makes no request; it hears of no rebalance
	membership               *kafka.Membership
	generation               int
	share                    kafka.Generation
}

type request struct {
	name  string
	ready func() bool // nil for always
	serve func() error
	owner *memoryOwner // if it is a step of a transaction

	node   *node
	ctx    context.Context
	answer chan error
}

const (
	clockStep  = 25 * time.Millisecond
	simSession = 3 * time.Second
)

var errCut = errors.New("the connection was cut")

func simulate(t *testing.T, seed uint64, test func(*simulation)) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	synctest.Test(t, func(t *testing.T) {
		s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), log: &memoryLog{map[string]*memoryTopic{}, map[string]*memoryOwner{}}}
		defer func() {
			for _, n := range s.nodes {
				n.crash()
			}
			s.each, s.strike = nil, nil
			s.run(commitGrace)
			if err := errors.Join(s.problems...); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}()
		test(s)
	})
}

func (s *simulation) errorf(format string, args ...any) {
	s.problems = append(s.problems, fmt.Errorf(format, args...))
}

// simRules completes a rules file for the monitor m.
func simRules(t testing.TB, text string) *monitor.Monitor {
	return compile(t, fmt.Sprintf("name: m\nkafka: {session_timeout: %s}\n%s", simSession, text))
}

func (s *simulation) create(topic string, partitions int) {
	s.log.ensure(kafka.Topic{Name: topic, Partitions: partitions})
}

func (s *simulation) produce(topic string, partition int, at time.Time, values ...string) {
	messages := make([]kafka.Message, len(values))
	for i, value := range values {
		messages[i] = kafka.Message{Partition: kafka.Partition{Topic: topic, Index: partition}, Value: []byte(value), Time: at}
	}
	must.Pass(s.t, s.log.write(messages, nil))
}

func (s *simulation) start(compiled *monitor.Monitor) *node {
	ctx, stop := context.WithCancel(context.Background())
	n := &node{simulation: s, number: len(s.nodes), stop: stop, exited: make(chan error, 1)}
	s.nodes = append(s.nodes, n)
	host := NewHost()
	host.runJob, host.jitter, host.dial = n.runJob, 0, func(context.Context, spec.Kafka) (client, error) { return n, nil }
	host.secret, host.snapshotEvery = func() [2]uint64 { return [2]uint64{1, 2} }, 7*time.Second
	go func() {
		err := errCut // after which a supervisor would start it again
		for errors.Is(err, errCut) && ctx.Err() == nil {
			n.monitor, err = host.Connect(ctx, compiled)
			if err == nil {
				err = n.monitor.Run(ctx)
			}
		}
		if ctx.Err() != nil {
			err = nil
		}
		n.exited <- err
	}()
	return n
}

// runJob takes long enough for faults to strike.
func (n *node) runJob(ctx context.Context, operator string, job operators.Job) (func(*operators.Step), error) {
	until := time.Now().Add(700 * time.Millisecond)
	if err := n.request(ctx, request{name: "job " + operator, ready: func() bool { return time.Now().After(until) }, serve: func() error { return nil }}); err != nil {
		return nil, err
	}
	return job(ctx)
}

func (n *node) crash() {
	n.crashed, n.silentSince = true, time.Now()
	n.stop()
}

func (n *node) request(ctx context.Context, r request) error {
	r.node, r.ctx, r.answer = n, ctx, make(chan error, 1)
	n.mutex.Lock()
	n.waiting = append(n.waiting, &r)
	n.mutex.Unlock()
	select {
	case err := <-r.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// serveOne reports whether any request could be served.
func (s *simulation) serveOne() bool {
	synctest.Wait()
	s.mutex.Lock()
	now := time.Now()
	s.waiting = slices.DeleteFunc(s.waiting, func(r *request) bool { return r.ctx.Err() != nil })
	var ready []*request
	for _, r := range s.waiting {
		if r.node.crashed || !now.Before(r.node.stalledUntil) && !now.Before(s.downUntil) && (r.ready == nil || r.ready()) {
			ready = append(ready, r)
		}
	}
	s.mutex.Unlock()
	if len(ready) == 0 {
		return false
	}
	slices.SortFunc(ready, func(a, b *request) int { return cmp.Or(a.node.number-b.node.number, cmp.Compare(a.name, b.name)) })
	r := ready[0]
	if !r.node.crashed {
		r = ready[s.random.IntN(len(ready))]
	}
	switch {
	case r.node.crashed:
		s.answer(r, errCut)
	case s.strike == nil || !s.strike(r):
		s.answer(r, r.serve())
	}
	return true
}

func (s *simulation) answer(r *request, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.waiting = slices.DeleteFunc(s.waiting, func(other *request) bool { return other == r })
	r.answer <- err
}

func (s *simulation) run(d time.Duration) {
	for until := time.Now().Add(d); time.Now().Before(until); time.Sleep(clockStep) {
		synctest.Wait()
		s.coordinate()
		if s.each != nil {
			s.each()
		}
		for more := true; more; {
			more = s.serveOne()
		}
	}
	synctest.Wait()
}

// coordinate does what brokers do unasked: it times out transactions and members, and shares out the work.
func (s *simulation) coordinate() {
	for _, owner := range s.log.owners {
		if owner.written != nil && time.Since(owner.began) > longestCommit {
			owner.fence()
		}
	}
	var members []*node
	for _, n := range s.nodes {
		if len(n.exited) > 0 {
			n.ended = true
			if err := <-n.exited; err != nil {
				s.errorf("instance %d stopped: %w", n.number, err)
			}
		}
		if !n.crashed && time.Now().After(n.stalledUntil) {
			n.silentSince = time.Time{}
		}
		left := n.ended && !n.crashed
		if n.membership != nil && !left && (n.silentSince.IsZero() || time.Since(n.silentSince) < simSession) {
			members = append(members, n)
		}
	}
	if !slices.Equal(members, s.group) {
		s.group, s.generation = members, s.generation+1
		s.rebalance()
	}
}

func (s *simulation) rebalance() {
	if len(s.group) == 0 {
		return
	}
	for _, n := range s.group {
		n.generation, n.share = s.generation, kafka.Generation{Advertise: func(map[kafka.Partition]int64) error { return nil }}
	}
	leader := slices.MaxFunc(s.group, func(a, b *node) int { return cmp.Compare(a.membership.Rank, b.membership.Rank) })
	leader.share.Leads = true
	for _, topic := range leader.membership.Topics {
		for index := range s.log.topics[topic].partitions {
			share := &s.group[(index+s.generation)%len(s.group)].share
			share.Partitions = append(share.Partitions, kafka.Partition{Topic: topic, Index: index})
		}
	}
}

// during runs the simulation for as long as a call of an instance takes.
func (s *simulation) during(call func()) {
	done := make(chan struct{}, 1)
	go func() { call(); done <- struct{}{} }()
	for len(done) == 0 {
		s.run(clockStep)
	}
}

func (n *node) status() (status *schemas.Status) {
	n.during(func() { status = must.Get(n.monitor.Status(n.t.Context())) })
	return status
}

func (n *node) health() (h Health) {
	n.during(func() { h = n.monitor.Health(n.t.Context()) })
	return h
}

func published[T any](s *simulation, topic string) (records []T) {
	for _, m := range s.log.committed(topic) {
		if m.Value != nil {
			var record T
			must.Pass(s.t, json.Unmarshal(m.Value, &record))
			records = append(records, record)
		}
	}
	return records
}

func (s *simulation) wantStates(want ...schemas.State) {
	s.t.Helper()
	var got []schemas.State
	for _, v := range published[schemas.Verdict](s, "m.verdicts") {
		got = append(got, v.State)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("verdicts %v, want %v", got, want)
	}
}

//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/kafka/kafkatest"
	"pacstream/stream/live"
	"pacstream/stream/live/livetest"
	"pacstream/stream/rulesfile"
)

const (
	// clusterVariable names the folder of a three-broker cluster that .ci/kafka started.
	clusterVariable = "PACSTREAM_TEST_CLUSTER"
	seedVariable    = "PACSTREAM_TEST_SEED"
	// faultsVariable asks for more faults than the usual 50, in steps of 50.
	faultsVariable = "PACSTREAM_TEST_FAULTS"
	cutVariable    = "PACSTREAM_TEST_CUT"
	sessionTimeout = time.Second
)

// In a monitor that this test starts, SIGUSR1 cuts the process's own connections to the brokers under its feet.
func init() {
	brokers := os.Getenv(cutVariable)
	if brokers == "" {
		return
	}
	cuts := make(chan os.Signal, 1)
	signal.Notify(cuts, syscall.SIGUSR1)
	go func() {
		for range cuts {
			for descriptor := range 1024 {
				peer, _ := syscall.Getpeername(descriptor)
				if tcp, ok := peer.(*syscall.SockaddrInet4); ok && strings.Contains(brokers+",", fmt.Sprintf(":%d,", tcp.Port)) {
					_ = syscall.Shutdown(descriptor, syscall.SHUT_RDWR)
				}
			}
		}
	}()
}

const faultSettings = `
kafka: {brokers: %q, session_timeout: %s}
input: {topics: %s, %s}
output: {every: 1s}
tick: 100ms
`

// traffic produces until the context ends, and returns all that it sent. It stays in its first phase until it may change.
func traffic(ctx context.Context, t *testing.T, client *kgo.Client, seed uint64, changing *atomic.Bool) []byte {
	const burstsInPhase = 15
	random := rand.New(rand.NewPCG(seed, 1))
	var sent []byte
	for burst := int64(0); ctx.Err() == nil; {
		if changing.Load() {
			burst++
		}
		for range 10 {
			value := livetest.Record(random, burst/burstsInPhase)
			sent = append(append(sent, value...), '\n')
			client.Produce(t.Context(), kgo.StringRecord(value), func(_ *kgo.Record, err error) {
				if err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(20 * time.Millisecond)
	}
	last := livetest.Last()
	if err := client.ProduceSync(t.Context(), kgo.StringRecord(last)).FirstErr(); err != nil {
		t.Error(err)
	}
	return append(sent, last...)
}

type faults struct {
	t        *testing.T
	random   *rand.Rand
	admin    *kadm.Client
	name     string
	start    func() *process
	monitors []*process
}

// victim is often the newest monitor, since that one decides.
func (f *faults) victim() int {
	return min(f.random.IntN(len(f.monitors)+1), len(f.monitors)-1)
}

func (f *faults) remove(s os.Signal) {
	i := f.victim()
	if status := f.monitors[i].end(s); s == syscall.SIGTERM && status != 0 {
		f.t.Errorf("exit status %d after SIGTERM", status)
	}
	f.monitors = slices.Delete(f.monitors, i, i+1)
}

func (f *faults) join() { f.monitors = append(f.monitors, f.start()) }

func (f *faults) kill() {
	f.remove(syscall.SIGKILL)
	f.join()
}

func (f *faults) joinAndLeave() {
	f.join()
	time.Sleep(time.Duration(f.random.IntN(600)) * time.Millisecond)
	f.remove(syscall.SIGTERM)
}

func (f *faults) pause() {
	p := f.monitors[f.victim()]
	p.signal(syscall.SIGSTOP)
	time.Sleep(sessionTimeout * 3 / 2)
	p.signal(syscall.SIGCONT)
}

func (f *faults) cut() {
	for range 5 {
		f.monitors[f.victim()].signal(syscall.SIGUSR1)
		time.Sleep(time.Duration(f.random.IntN(60)) * time.Millisecond)
	}
}

func (f *faults) restartBroker() {
	await(f.t, "every replica to be in sync", func() bool { return f.partitions() != nil })
	out, err := exec.Command("../../.ci/kafka", "restart", os.Getenv(clusterVariable), strconv.Itoa(1+f.random.IntN(3))).CombinedOutput()
	if err != nil {
		f.t.Fatalf("%v: %s", err, out)
	}
}

// partitions lists those of the monitor and of Kafka's coordinators, or nothing while some replica is behind.
func (f *faults) partitions() (all []kadm.PartitionDetail) {
	metadata, err := f.admin.Metadata(f.t.Context())
	if err != nil {
		return nil
	}
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			if len(p.ISR) < 3 {
				return nil
			}
			if topic.IsInternal || strings.HasPrefix(topic.Topic, f.name) {
				all = append(all, p)
			}
		}
	}
	return all
}

func (f *faults) moveLeaders() {
	await(f.t, "leaders to move", func() bool {
		var moves kadm.AlterPartitionAssignmentsReq
		var elect kadm.TopicsSet
		for _, p := range f.partitions() {
			next := (slices.Index(p.Replicas, p.Leader) + 1) % len(p.Replicas)
			moves.Assign(p.Topic, p.Partition, slices.Concat(p.Replicas[next:], p.Replicas[:next]))
			elect.Add(p.Topic, p.Partition)
		}
		if _, err := f.admin.AlterPartitionAssignments(f.t.Context(), moves); err != nil || elect == nil {
			return false
		}
		results, err := f.admin.ElectLeaders(f.t.Context(), kadm.ElectPreferredReplica, elect)
		result, moved := results[f.name][0]
		return err == nil && moved && result.Err == nil
	})
}

func TestExactlyOnceThroughFaults(t *testing.T) {
	if os.Getenv(clusterVariable) == "" {
		t.Skip("needs a three-broker Apache Kafka cluster; see .ci/run")
	}
	seed, _ := strconv.ParseUint(os.Getenv(seedVariable), 10, 64)
	count, _ := strconv.Atoi(os.Getenv(faultsVariable))
	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 6)
	rules := filepath.Join(t.TempDir(), name+".yaml")
	must.Pass(t, os.WriteFile(rules, fmt.Appendf(nil, faultSettings+"%s", strings.Join(brokers, ","), sessionTimeout, name, livetest.Input, livetest.Rules(name, 480)), 0o600))
	// Short segments keep the log cleaner at work under the takeovers.
	compacted := map[string]*string{"cleanup.policy": new("compact"), "segment.ms": new("10000")}
	for topic, partitions := range map[string]int32{".state": 2, ".positions": 6} {
		_, err := kadm.NewClient(client).CreateTopic(t.Context(), partitions, -1, compacted, name+topic)
		must.Pass(t, err)
	}

	ctx, stopTraffic := context.WithCancel(t.Context())
	defer stopTraffic()
	sent := make(chan []byte, 1)
	var changing atomic.Bool
	go func() { sent <- traffic(ctx, t, client, seed, &changing) }()
	f := &faults{t: t, random: rand.New(rand.NewPCG(seed, 2)), admin: kadm.NewClient(client), name: name}
	f.start = func() *process {
		p := startProcess(t, rules, cutVariable+"="+strings.Join(brokers, ","))
		p.awaitLog("msg=running")
		return p
	}
	for range 3 {
		f.join()
	}
	f.monitors[0].awaitStatus(func(s *schemas.Status) bool { return len(s.Clauses) > 0 })
	changing.Store(true)
	// Those that take longest are rarest.
	round := slices.Concat(
		slices.Repeat([]func(){f.kill, f.joinAndLeave, f.cut}, 13),
		slices.Repeat([]func(){f.pause}, 7), slices.Repeat([]func(){f.moveLeaders}, 3), []func(){f.restartBroker},
	)
	plan := slices.Repeat(round, max((count+len(round)-1)/len(round), 1))
	f.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for _, fault := range plan {
		// Half of the faults wait until records are being weighed again, so that they strike in the middle of work.
		if weighed := f.monitors[0].awaitStatus(func(*schemas.Status) bool { return true }).Records; f.random.IntN(2) > 0 {
			f.monitors[0].awaitStatus(func(s *schemas.Status) bool { return s.Records > weighed })
		}
		time.Sleep(time.Duration(f.random.IntN(200)) * time.Millisecond)
		fault()
	}
	stopTraffic()
	records := <-sent
	must.Pass(t, client.Flush(t.Context()))

	var want schemas.Status
	command := exec.Command("pacstream", "check", rules, "-", "--json")
	command.Stdin = bytes.NewReader(records)
	out, _ := command.Output()
	must.Pass(t, json.Unmarshal(out, &want))
	outcome := livetest.Outcome{Want: &want, Published: func(topic string) []kafka.Message { return readCommitted(t, client, name+"."+topic) }}
	for _, p := range f.monitors {
		p.awaitStatus(func(s *schemas.Status) bool {
			return s.Records+s.Rejected >= want.Records+want.Rejected && s.Progress.Lag == 0 && s.Density[0].Records >= want.Records &&
				livetest.Periods(s) >= livetest.Periods(&want) && livetest.AllJudged(s)
		})
	}
	// A job may still end and publish, so the status is read when nothing runs.
	for len(f.monitors) > 0 {
		f.remove(syscall.SIGTERM)
	}
	compiled, err := loadMonitor(rules, rulesfile.Load)
	must.Pass(t, err)
	onlooker, err := live.NewHost().Connect(t.Context(), compiled)
	must.Pass(t, err)
	defer onlooker.Close()
	final, err := onlooker.Status(t.Context())
	must.Pass(t, err)
	outcome.Statuses = []*schemas.Status{final}
	counts := map[string]int{}
	must.Pass(t, errors.Join(outcome.Check(counts), livetest.AllAtWork(counts)))
	t.Logf("%d faults, %d records, %d dead letters, %v", len(plan), want.Records, want.Rejected, counts)
}

// readCommitted reads a topic of one partition up to a marker that it writes.
func readCommitted(t *testing.T, client *kgo.Client, topic string) (messages []kafka.Message) {
	const marker = "end"
	must.Pass(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte(marker)}).FirstErr())
	client.AddConsumeTopics(topic)
	defer client.PurgeTopicsFromConsuming(topic)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for len(messages) == 0 || string(messages[len(messages)-1].Key) != marker {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			m := kafka.Message{Key: r.Key, Value: r.Value}
			for _, h := range r.Headers {
				m.Headers = append(m.Headers, kafka.Header{Key: []byte(h.Key), Value: h.Value})
			}
			messages = append(messages, m)
		})
		must.Pass(t, ctx.Err())
	}
	return messages[:len(messages)-1]
}

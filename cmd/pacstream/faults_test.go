//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
)

const (
	// clusterVariable names the folder of a three-broker cluster that .ci/kafka started.
	clusterVariable = "PACSTREAM_TEST_CLUSTER"
	seedVariable    = "PACSTREAM_TEST_SEED"
	cutVariable     = "PACSTREAM_TEST_CUT"
	sessionTimeout  = 3 * time.Second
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

const faultRules = `
kafka: {brokers: %q, session_timeout: %s}
input: {topics: %s}
output: {every: 1s}
tick: 100ms
knowledge: [heavy -> weight > 30]
rules:
  - {name: ok, expect: ok, validity: 90%%, hold: 0s}
  - {name: by-region, when: heavy, expect: ok, validity: 90%%, hold: 0s, by: [region]}
  - {name: weight, expect: weight > 1, refuted: %[3]s.refuted}
`

// traffic produces until the context ends, and returns all that it sent. Its phases keep the verdicts changing.
func traffic(ctx context.Context, t *testing.T, client *kgo.Client, seed uint64) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	var sent []byte
	for burst := 0; ctx.Err() == nil; burst++ {
		for range 100 {
			weight, ok := strconv.Itoa(random.IntN(100)), fmt.Sprint(random.Float64() > []float64{0.01, 0.4}[burst/50%2])
			if random.IntN(4) == 0 {
				weight = "null"
			}
			if burst/50%5 == 4 {
				ok = "null"
			}
			value := fmt.Appendf(nil, `{"ok":%s,"weight":%s,"heavy":%v,"region":"r%d"}`, ok, weight, weight == "null" && random.IntN(2) == 0, random.IntN(5))
			if random.IntN(2000) == 0 {
				value = []byte("not a record")
			}
			sent = append(append(sent, value...), '\n')
			client.Produce(t.Context(), &kgo.Record{Value: value}, func(_ *kgo.Record, err error) {
				if err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(20 * time.Millisecond)
	}
	return sent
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
	time.Sleep(time.Duration(f.random.IntN(1500)) * time.Millisecond)
	f.remove(syscall.SIGTERM)
}

func (f *faults) pause() {
	p := f.monitors[f.victim()]
	p.signal(syscall.SIGSTOP)
	time.Sleep(sessionTimeout + 2*time.Second)
	p.signal(syscall.SIGCONT)
}

func (f *faults) cut() {
	for range 5 {
		f.monitors[f.victim()].signal(syscall.SIGUSR1)
		time.Sleep(time.Duration(f.random.IntN(200)) * time.Millisecond)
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
	brokers := kafkatest.Brokers(t)
	name, client := newTopic(t, brokers, 6)
	rules := filepath.Join(t.TempDir(), name+".yaml")
	must(t, os.WriteFile(rules, fmt.Appendf(nil, faultRules, strings.Join(brokers, ","), sessionTimeout, name), 0o600))

	ctx, stopTraffic := context.WithCancel(t.Context())
	defer stopTraffic()
	sent := make(chan []byte, 1)
	go func() { sent <- traffic(ctx, t, client, seed) }()
	f := &faults{t: t, random: rand.New(rand.NewPCG(seed, 2)), admin: kadm.NewClient(client), name: name}
	f.start = func() *process {
		p := startProcess(t, rules, cutVariable+"="+strings.Join(brokers, ","))
		p.awaitLog("msg=running")
		return p
	}
	for range 3 {
		f.join()
	}
	plan := slices.Concat(
		slices.Repeat([]func(){f.kill, f.joinAndLeave, f.cut}, 11),
		slices.Repeat([]func(){f.pause, f.moveLeaders}, 8),
		slices.Repeat([]func(){f.restartBroker}, 3),
	)
	f.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	for _, fault := range plan {
		// Most faults wait until records are being weighed again, so that they strike in the middle of work.
		if weighed := f.monitors[0].awaitStatus(func(*schemas.Status) bool { return true }).Records; f.random.IntN(4) > 0 {
			f.monitors[0].awaitStatus(func(s *schemas.Status) bool { return s.Records > weighed })
		}
		time.Sleep(time.Duration(f.random.IntN(700)) * time.Millisecond)
		fault()
	}
	stopTraffic()
	records := <-sent
	must(t, client.Flush(t.Context()))

	var want schemas.Status
	command := exec.Command("pacstream", "check", rules, "-", "--json")
	command.Stdin = bytes.NewReader(records)
	out, _ := command.Output()
	must(t, json.Unmarshal(out, &want))
	for _, p := range f.monitors {
		got := p.awaitStatus(func(s *schemas.Status) bool {
			return s.Records+s.Rejected >= want.Records+want.Rejected && s.Progress.Lag == 0
		})
		if diff := cmp.Diff(totalsOf(&want), totalsOf(got)); diff != "" {
			t.Fatal(diff)
		}
	}
	final := f.monitors[0].awaitStatus(func(*schemas.Status) bool { return true })
	for len(f.monitors) > 0 {
		f.remove(syscall.SIGTERM)
	}
	verdicts := checkVerdicts(t, readCommitted(t, client, name+".verdicts"), final)
	checkOnce(t, readCommitted(t, client, name+".rejected"), want.Rejected, func(r *kgo.Record) string { return fmt.Sprint(r.Headers) })
	checkOnce(t, readCommitted(t, client, name+".refuted"), want.Rules[len(want.Rules)-1].Refuted, func(r *kgo.Record) string { return string(r.Value) })
	t.Logf("%d faults, %d records, %d dead letters, %d verdicts", len(plan), want.Records, want.Rejected, verdicts)
}

func totalsOf(s *schemas.Status) []string {
	totals := []string{fmt.Sprint(s.Records, s.Rejected, s.Contradictions, s.Lost)}
	for _, rule := range s.Rules {
		totals = append(totals, fmt.Sprint(rule.Name, rule.Group, rule.Outcomes))
	}
	return totals
}

// readCommitted reads a topic of one partition up to a marker that it writes.
func readCommitted(t *testing.T, client *kgo.Client, topic string) (records []*kgo.Record) {
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}).FirstErr())
	client.AddConsumeTopics(topic)
	defer client.PurgeTopicsFromConsuming(topic)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for len(records) == 0 || records[len(records)-1].Value != nil {
		records = append(records, client.PollFetches(ctx).Records()...)
		must(t, ctx.Err())
	}
	return records[:len(records)-1]
}

func checkVerdicts(t *testing.T, records []*kgo.Record, final *schemas.Status) int {
	last := map[string]schemas.Verdict{}
	for _, rule := range final.Rules {
		last[rule.Name+string(rule.Group)] = schemas.Verdict{State: schemas.Pending}
	}
	for _, r := range records {
		var v schemas.Verdict
		must(t, json.Unmarshal(r.Value, &v))
		key := v.Rule + string(v.Group)
		if before := last[key]; v.Sequence != before.Sequence+1 || v.Previous != before.State || v.State == v.Previous {
			t.Fatalf("%s does not follow %s", r.Value, schemas.Marshal(before))
		}
		last[key] = v
	}
	for _, rule := range final.Rules {
		if v := last[rule.Name+string(rule.Group)]; v.State != rule.State {
			t.Errorf("%s %s is %s, but its last verdict says %s", rule.Name, rule.Group, rule.State, v.State)
		}
	}
	if len(records) < 50 {
		t.Errorf("only %d verdicts were at stake", len(records))
	}
	return len(records)
}

func checkOnce(t *testing.T, records []*kgo.Record, want int64, identity func(*kgo.Record) string) {
	t.Helper()
	distinct := map[string]bool{}
	for _, r := range records {
		distinct[identity(r)] = true
	}
	if want == 0 || int64(len(records)) != want || len(distinct) != len(records) {
		t.Errorf("%d records, %d distinct, want %d", len(records), len(distinct), want)
	}
}

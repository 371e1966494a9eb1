package live

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/kafka/kafkatest"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
	"pacstream/stream/worker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait. It only matters when a test is about to fail.
const patience = 2 * time.Minute

func compile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	rules, err := rulesfile.Parse("test.yaml", []byte(text))
	must.Pass(t, err)
	return must.Get(monitor.New(rules))
}

func inMemory(name, contents string) offline.Files {
	return offline.Files{Names: []string{name}, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents)), nil }}
}

func onDisk(path string) offline.Files {
	return offline.Files{Names: []string{path}, Open: func(name string) (io.ReadCloser, error) { return os.Open(name) }}
}

func tempFile(t testing.TB, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	must.Pass(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// cluster is an input topic and a monitor's name. Its client is franz-go, which shares no code with the monitor's.
type cluster struct {
	t       testing.TB
	name    string
	brokers []string
	client  *kgo.Client
	admin   *kadm.Client
}

func newCluster(t testing.TB, partitions int32, config ...string) *cluster {
	c := &cluster{t: t, name: kafkatest.Name(t), brokers: kafkatest.Brokers(t)}
	c.client = c.newClient()
	c.admin = kadm.NewClient(c.client)
	c.create(c.name, partitions, config...)
	return c
}

func (c *cluster) newClient(options ...kgo.Opt) *kgo.Client {
	client := must.Get(kgo.NewClient(append(options, kgo.SeedBrokers(c.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.DefaultProduceTopic(c.name), kgo.MetadataMinAge(50*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond))...))
	c.t.Cleanup(client.Close)
	return client
}

func (c *cluster) create(topic string, partitions int32, config ...string) {
	settings := map[string]*string{"retention.ms": new("-1")}
	for _, setting := range config {
		key, value, _ := strings.Cut(setting, "=")
		settings[key] = &value
	}
	must.Get(c.admin.CreateTopic(c.t.Context(), partitions, -1, settings, topic))
	c.await("topic "+topic, func() bool {
		offsets, err := c.admin.ListEndOffsets(c.t.Context(), topic)
		return err == nil && offsets.Error() == nil
	})
}

// compile completes a rules file. NAME stands for the monitor's name, which is also that of the input topic.
func (c *cluster) compile(text string) *monitor.Monitor {
	head := "name: NAME\ntick: 50ms\nkafka: {brokers: \"" + strings.Join(c.brokers, ",") + "\", session_timeout: 6s}\n"
	if !strings.Contains(text, "input:") {
		head += "input: {topics: NAME}\n"
	}
	return compile(c.t, strings.ReplaceAll(head+text, "NAME", c.name))
}

type instance struct {
	*Monitor
	cluster *cluster
	stop    func()
}

func (c *cluster) start(text string) *instance { return c.run(c.compile(text)) }

func (c *cluster) run(m *monitor.Monitor) *instance {
	c.t.Helper()
	live, err := NewHost().Connect(c.t.Context(), m)
	must.Pass(c.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer live.Close()
		if err := live.Run(ctx); err != nil {
			c.t.Error(err)
		}
	}()
	i := &instance{live, c, func() { cancel(); <-done }}
	c.t.Cleanup(i.stop)
	return i
}

// byHand runs counters and a decider outside any consumer group.
type byHand struct {
	*Monitor
	ctx    context.Context
	team   *counters
	inputs []kafka.Partition
	tasks  sync.WaitGroup
	stop   func()
}

func (c *cluster) byHand(compiled *monitor.Monitor) *byHand {
	ctx, cancel := context.WithCancel(c.t.Context())
	h := &byHand{Monitor: must.Get(NewHost().Connect(ctx, compiled)), ctx: ctx}
	h.inputs = must.Get(h.Monitor.inputs(ctx))
	h.team = newCounters(&h.setup, h.host.pool.NewProgram(compiled, worker.Mask{}), len(h.inputs))
	h.host.partitions.Store(int64(len(h.inputs)))
	h.tasks.Go(func() { _ = h.team.reportIdle(ctx) })
	h.stop = sync.OnceFunc(func() {
		cancel()
		h.tasks.Wait()
		h.team.program.Wait()
		h.Close()
	})
	c.t.Cleanup(h.stop)
	return h
}

func (h *byHand) count() {
	for _, input := range h.inputs {
		h.tasks.Go(func() {
			_ = h.own(h.ctx, h.topics.counterID(input), func() task { return &counter{counters: h.team, input: input} })
		})
	}
}

func (h *byHand) decide(inputs []kafka.Partition) {
	h.tasks.Go(func() { _ = h.own(h.ctx, h.topics.deciderID(), func() task { return h.newDecider(inputs) }) })
}

// counted is the sum of the offsets that the counters have committed.
func (h *byHand) counted() (sum int64) {
	h.team.mutex.Lock()
	defer h.team.mutex.Unlock()
	for _, offset := range h.team.reached {
		sum += offset
	}
	return sum
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || c.t.Failed() {
			c.t.Fatal("gave up waiting for", what)
		}
	}
}

func (i *instance) await(done func(*schemas.Status) bool) (status *schemas.Status) {
	t := i.cluster.t
	t.Helper()
	defer func() {
		if t.Failed() && status != nil {
			t.Logf("last status: %.3000s", schemas.Marshal(status))
		}
	}()
	i.cluster.await("the status", func() bool {
		status = must.Get(i.Status(t.Context()))
		return done(status)
	})
	return status
}

// awaitRecords waits until so many records are weighed, and fails if there are more.
func (i *instance) awaitRecords(records int64) *schemas.Status {
	i.cluster.t.Helper()
	status := i.await(func(s *schemas.Status) bool { return s.Records >= records && s.Progress.Lag == 0 })
	if status.Records != records {
		i.cluster.t.Fatalf("%d records were counted, want %d", status.Records, records)
	}
	return status
}

func repeat(n int, partition int32, value string) []*kgo.Record {
	records := make([]*kgo.Record, n)
	for i := range records {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(value)}
	}
	return records
}

func (c *cluster) send(records ...*kgo.Record) {
	c.t.Helper()
	must.Pass(c.t, c.client.ProduceSync(c.t.Context(), records...).FirstErr())
}

// consume returns the first n committed records of one of the monitor's topics.
func (c *cluster) consume(suffix string, n int) (records []*kgo.Record) {
	c.t.Helper()
	client := c.newClient(kgo.ConsumeTopics(c.name+suffix), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer client.Close()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	for len(records) < n {
		fetches := client.PollRecords(ctx, n-len(records))
		must.Pass(c.t, ctx.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func parse[T any](t testing.TB, records []*kgo.Record) []T {
	t.Helper()
	parsed := make([]T, len(records))
	for i, r := range records {
		decoder := json.NewDecoder(bytes.NewReader(r.Value))
		decoder.DisallowUnknownFields()
		must.Pass(t, decoder.Decode(&parsed[i]))
	}
	return parsed
}

// wantVerdicts reads as many verdicts as are wanted, each given as "rule state".
func (c *cluster) wantVerdicts(want ...string) []schemas.Verdict {
	c.t.Helper()
	verdicts := parse[schemas.Verdict](c.t, c.consume(".verdicts", len(want)))
	for i, v := range verdicts {
		if got := v.Rule + " " + string(v.State); got != want[i] {
			c.t.Fatalf("verdict %d is %q, want %q", i, got, want[i])
		}
	}
	return verdicts
}

package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"pacstream/schemas/spec"
	"pacstream/stream/kafka/kafkatest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world is one test's view of a cluster, through our client and through franz-go as an independent one.
type world struct {
	testing.TB
	ctx     context.Context
	brokers []string
	client  *Client
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return worldOn(t, kafkatest.Brokers(t))
}

func worldOn(t testing.TB, brokers []string) *world {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	w := &world{TB: t, ctx: ctx, brokers: brokers}
	w.client = w.dial(spec.Kafka{Brokers: brokers})
	return w
}

func (w *world) dial(config spec.Kafka) *Client {
	w.Helper()
	client, err := Dial(w.ctx, config)
	w.ok(err)
	w.Cleanup(client.Close)
	return client
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// fails checks an error's kind, unless that is nil, and its words.
func fails(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v %q", err, kind, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q lacks %q", err, word)
		}
	}
}

// topic creates a topic with settings given as key=value, and returns its first partition.
func (w *world) topic(partitions int, settings ...string) Partition {
	w.Helper()
	topic := Topic{Name: kafkatest.Name(w), Partitions: partitions, Config: map[string]string{}}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.Config[key] = value
	}
	w.ok(w.client.Ensure(w.ctx, topic))
	return Partition{Topic: topic.Name}
}

func (w *world) own(id string) *Producer {
	w.Helper()
	producer, err := w.client.Own(w.ctx, id)
	w.ok(err)
	return producer
}

func (w *world) franz(options ...kgo.Opt) *kgo.Client {
	w.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(w.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.DisableClientMetrics(),
	}, options...)...)
	w.ok(err)
	w.Cleanup(client.Close)
	return client
}

func (w *world) franzWrite(client *kgo.Client, p Partition, values ...string) {
	w.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: p.Topic, Partition: int32(p.Index), Key: []byte(value), Value: []byte(value)})
	}
	w.ok(client.ProduceSync(w.ctx, records...).FirstErr())
}

// franzRead returns the committed records of a partition, as franz-go sees them.
func (w *world) franzRead(p Partition) (records []*kgo.Record) {
	w.Helper()
	end := w.settled(p)
	client := w.franz(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {int32(p.Index): kgo.NewOffset().AtStart()}}))
	for next := int64(0); next < end; {
		fetches := client.PollFetches(w.ctx)
		w.ok(fetches.Err())
		for _, record := range fetches.Records() {
			next = record.Offset + 1
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
		}
	}
	return records
}

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	for !holds() {
		if !sleep(w.ctx, 10*time.Millisecond) {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

// settled waits until no transaction is open, and returns the end of the partition.
func (w *world) settled(p Partition) (end int64) {
	w.Helper()
	w.eventually("transactions are settled", func() bool {
		offsets, err := w.client.Offsets(w.ctx, p)
		w.ok(err)
		end = offsets.End
		return offsets.Stable == end
	})
	return end
}

// scan visits the committed records between two offsets.
func (w *world) scan(p Partition, from, to int64, visit func(*Scanner)) {
	w.Helper()
	var f Fetch
	var s Scanner
	for f.Next = from; f.Next < to; {
		w.ok(w.client.Fetch(w.ctx, p, f.Next, Wait{For: 50 * time.Millisecond}, &f))
		for i := range f.Batches {
			w.ok(s.Start(&f.Batches[i]))
			for s.Next() {
				visit(&s)
			}
			w.ok(s.Err())
		}
	}
}

func (w *world) read(p Partition, from int64) (values []string) {
	w.Helper()
	w.scan(p, from, w.settled(p), func(s *Scanner) { values = append(values, string(s.Value)) })
	return values
}

// holds checks that both clients read exactly these values.
func (w *world) holds(p Partition, want ...string) {
	w.Helper()
	var independent []string
	for _, record := range w.franzRead(p) {
		independent = append(independent, string(record.Value))
	}
	same(w, independent, want)
	same(w, w.read(p, 0), want)
}

func same(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %d values %.20q, want %d values %.20q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

func messages(p Partition, values ...string) (list []Message) {
	for _, value := range values {
		list = append(list, Message{Partition: p, Key: []byte("key"), Value: []byte(value)})
	}
	return list
}

func numbered(count int) (values []string) {
	for i := range count {
		values = append(values, fmt.Sprintf(`{"id":%d,"amount":%d,"status":"shipped"}`, i, i*7919%10007))
	}
	return values
}

package kafka

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"pacstream/stream/kafka/kafkatest"
)

// These include the broker's time, which is in this process unless $PACSTREAM_TEST_BROKERS is set.

func perRecord(b *testing.B, records int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
}

func BenchmarkFetch(b *testing.B) {
	const records = 500_000
	w := worldOn(b, kafkatest.Brokers(b))
	p := w.topic(1)
	w.ok(w.client.Append(w.ctx, messages(p, numbered(records)...)))
	b.ReportAllocs()
	for b.Loop() {
		w.scan(p, 0, records, func(*Scanner) {})
	}
	perRecord(b, records)
}

func BenchmarkAppend(b *testing.B) {
	w := worldOn(b, kafkatest.Brokers(b))
	list := messages(w.topic(1), numbered(100_000)...)
	b.ReportAllocs()
	for b.Loop() {
		w.ok(w.client.Append(w.ctx, list))
	}
	perRecord(b, len(list))
}

func BenchmarkCommit(b *testing.B) {
	w := worldOn(b, kafkatest.Brokers(b))
	list := append(messages(w.topic(1), "tally"), messages(w.topic(1), "position")...)
	producer := w.own(kafkatest.Name(b))
	b.ReportAllocs()
	for b.Loop() {
		w.ok(producer.Commit(w.ctx, list))
	}
}

// BenchmarkIdleSockets does for five seconds what a monitor of 60 idle partitions does: it waits on each until the next
// second and then writes to another topic, whose partitions it follows.
func BenchmarkIdleSockets(b *testing.B) {
	const partitions = 60
	cluster, accepted := countedCluster(b)
	w := worldOn(b, cluster.ListenAddrs())
	input, tallies := w.topic(partitions).Topic, w.topic(partitions).Topic
	for b.Loop() {
		ctx, cancel := context.WithTimeout(w.ctx, 5*time.Second)
		var tasks sync.WaitGroup
		for index := range partitions {
			tasks.Go(func() { _, _ = w.follow(ctx, Partition{tallies, index}, "", Wait{For: time.Second}, math.MaxInt) })
			tasks.Go(func() {
				for f := new(Fetch); ctx.Err() == nil; {
					due := time.Now().Truncate(time.Second).Add(time.Second)
					if w.client.Fetch(ctx, Partition{input, index}, 0, Wait{For: time.Until(due), Bytes: pollBytes}, f) == nil && time.Now().After(due) {
						_ = w.client.Append(ctx, messages(Partition{tallies, index}, "at the end"))
					}
				}
			})
		}
		tasks.Wait()
		cancel()
	}
	b.ReportMetric(float64(accepted.Load()), "sockets")
}

// BenchmarkFetchQuota reads what the quota allows in 60 seconds.
func BenchmarkFetchQuota(b *testing.B) {
	if !kafkatest.External() {
		b.Skip("the embedded broker enforces no quota")
	}
	const rate, size, records = 200_000, 10_000, 1200
	w := worldOn(b, kafkatest.Brokers(b))
	w.ctx = b.Context()
	p, admin := w.topic(1), kadm.NewClient(w.franz())
	for range records {
		w.ok(w.client.Append(w.ctx, messages(p, noise(size))))
	}
	alter := func(op kadm.AlterClientQuotaOp) {
		altered, err := admin.AlterClientQuotas(w.ctx, []kadm.AlterClientQuotaEntry{
			{Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new(clientID)}}, Ops: []kadm.AlterClientQuotaOp{op}},
		})
		w.ok(err)
		w.ok(altered[0].Err)
	}
	alter(kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Value: rate})
	defer alter(kadm.AlterClientQuotaOp{Key: "consumer_byte_rate", Remove: true})
	time.Sleep(time.Second) // for the broker to hear of it
	for b.Loop() {
		_, err := w.follow(w.ctx, p, "", Wait{For: time.Second, AtMost: 4 << 20}, records)
		w.ok(err)
	}
}

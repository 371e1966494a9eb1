//go:build unix

package pipeline

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/kafka/kafkatest"
)

// These benchmarks measure the whole process, so they need the broker to be another one. Each runs once.
func externalCluster(b *testing.B, partitions int32) *cluster {
	if !kafkatest.External() {
		b.Skip("set PACSTREAM_TEST_BROKERS")
	}
	return newCluster(b, partitions)
}

const benchRules = `
knowledge: [distance > 2000 -> delay < 500]
rules:
- {name: plain, expect: delay < 95, validity: 90%}
- {name: grouped, when: distance > 500, expect: delay < 95, validity: 90%, by: [carrier], max_groups: 100000}`

var benchSchema = avroRecord("Flight", "delay", "int", "distance", "int", "carrier", "string")

// load writes Avro records in the given number of groups. Each second of event time has perSecond of them.
func (c *cluster) load(records, partitions, groups, perSecond int) (rules string) {
	codec := must(goavro.NewCodec(benchSchema))
	messages := make([]kafka.Message, 100_000)
	for i := range messages {
		messages[i] = kafka.Message{Partition: kafka.Partition{Topic: c.name, Index: i % partitions}, Value: must(codec.BinaryFromNative(nil, map[string]any{
			"delay": goavro.Union("int", i*7%101), "distance": goavro.Union("int", i*13%3001), "carrier": goavro.Union("string", fmt.Sprint("c", i%groups)),
		}))}
	}
	client := must(kafka.Dial(c.t.Context(), schemas.Kafka{Brokers: c.brokers}))
	defer client.Close()
	for sent, began := 0, time.Now().Add(-time.Hour).Truncate(time.Second); sent < records; sent += len(messages) {
		for i := range messages {
			messages[i].Time = began.Add(time.Duration((sent+i)/perSecond) * time.Second)
		}
		check(c.t, client.Append(c.t.Context(), messages))
	}
	return "input: {topics: NAME, format: avro, schema: " + tempFile(c.t, "flight.avsc", benchSchema) + "}" + benchRules
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBacklog reports the cost of a record, and the memory in use during each fifth of the backlog.
// With a stalled decider, one partition has no counter, so the tallies of the others pile up.
func BenchmarkBacklog(b *testing.B) {
	const records, partitions = 200_000_000, 4
	c := externalCluster(b, partitions)
	rules := c.load(records, partitions, 1000, 100_000)
	for _, stalled := range []bool{false, true} {
		b.Run(fmt.Sprint("stalled=", stalled), func(b *testing.B) {
			m := c.compile(rules)
			m.Rules.Name, m.Rules.Tick = fmt.Sprint(c.name, stalled), time.Second
			live := must(Connect(b.Context(), m))
			defer live.Close()
			inputs := must(live.inputs(b.Context()))
			ctx, workers, tasks, stop := aside(b, live)
			defer stop()
			reached := make(chan [2]int64, 1000)
			var before, now runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			began := cpuTime()
			for _, input := range inputs {
				tasks.Go(func() {
					_ = live.count(ctx, workers, input, fetchShare(len(inputs)), func(offset int64) { reached <- [2]int64{int64(input.Index), offset} })
				})
			}
			if stalled {
				inputs = append(inputs, kafka.Partition{Topic: c.name, Index: partitions})
				check(b, live.client.Ensure(ctx, kafka.Topic{Name: live.topics.tallies(inputs[0]).Topic, Partitions: partitions + 1}))
			}
			tasks.Go(func() { _ = live.decide(ctx, inputs) })
			var offsets [partitions]int64
			var peaks [5]uint64
			for counted := int64(0); counted < records; {
				r := <-reached
				counted, offsets[r[0]] = counted+r[1]-offsets[r[0]], r[1]
				runtime.ReadMemStats(&now)
				fifth := min(5*counted/records, 4)
				peaks[fifth] = max(peaks[fifth], now.Sys-now.HeapReleased)
			}
			b.ReportMetric(float64(cpuTime()-began)/records, "cpu-ns/record")
			b.ReportMetric(float64(now.Mallocs-before.Mallocs)/records, "allocs/record")
			for i, peak := range peaks {
				b.ReportMetric(float64(peak)/1e6, fmt.Sprint("MB-in-fifth-", i+1))
			}
		})
	}
}

// BenchmarkTakeOver reports how long a new instance takes to commit new records, with 100,000 groups of state.
func BenchmarkTakeOver(b *testing.B) {
	const groups, rounds = 100_000, 5
	c := externalCluster(b, 4)
	var rules string
	for round := range int64(rounds) { // Each round leaves a version of every group for the log cleaner.
		rules = c.load(groups, 4, groups, groups)
		first := c.start(rules)
		first.awaitRecords((round + 1) * groups)
		first.stop()
	}
	c.send(&kgo.Record{Value: []byte{0, 0, 0}})
	end, _ := must(c.admin.ListEndOffsets(b.Context(), c.name+".state")).Lookup(c.name+".state", 0)
	watcher := c.newClient(kgo.ConsumeTopics(c.name+".state"), kgo.ConsumeResetOffset(kgo.NewOffset().At(end.Offset)),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	began := time.Now()
	c.start(rules)
	for weighed := false; !weighed; {
		watcher.PollFetches(b.Context()).EachRecord(func(r *kgo.Record) { weighed = weighed || string(r.Key) == "totals" })
	}
	b.ReportMetric(time.Since(began).Seconds(), "s/takeover")
}

// BenchmarkDecider reports how many ticks of one group the decider alone weighs and commits in a second.
func BenchmarkDecider(b *testing.B) {
	const records = 3_000_000
	for _, groups := range []int{1000, 100_000} {
		b.Run(fmt.Sprint("groups=", groups), func(b *testing.B) {
			c := externalCluster(b, 1)
			live := must(Connect(b.Context(), c.compile(c.load(records, 1, groups, groups))))
			defer live.Close()
			inputs := must(live.inputs(b.Context()))
			ctx, workers, tasks, stop := aside(b, live)
			defer stop()
			var reached atomic.Int64
			tasks.Go(func() { _ = live.count(ctx, workers, inputs[0], fetchBytes, reached.Store) })
			c.await("the counter", func() bool { return reached.Load() == records })

			watcher := c.newClient(kgo.ConsumeTopics(c.name+".state"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
			began, totals := time.Now(), live.monitor.NewDecider()
			tasks.Go(func() { _ = live.decide(ctx, inputs) })
			for totals.Report(operators.Latest).Records < records {
				watcher.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
					if string(r.Key) == "totals" {
						check(b, totals.Restore("totals", bodyOf(r.Value)))
					}
				})
			}
			b.ReportMetric(records/time.Since(began).Seconds(), "group-ticks/s")
		})
	}
}

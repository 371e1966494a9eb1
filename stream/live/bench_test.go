//go:build unix

package live

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/schemas/spec"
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
	codec := must.Get(goavro.NewCodec(benchSchema))
	messages := make([]kafka.Message, 100_000)
	for i := range messages {
		messages[i] = kafka.Message{Partition: kafka.Partition{Topic: c.name, Index: i % partitions}, Value: must.Get(codec.BinaryFromNative(nil, map[string]any{
			"delay": goavro.Union("int", i*7%101), "distance": goavro.Union("int", i*13%3001), "carrier": goavro.Union("string", fmt.Sprint("c", i%groups)),
		}))}
	}
	client := must.Get(kafka.Dial(c.t.Context(), spec.Kafka{Brokers: c.brokers}))
	defer client.Close()
	for sent, began := 0, time.Now().Add(-time.Hour).Truncate(time.Second); sent < records; sent += len(messages) {
		for i := range messages {
			messages[i].Time = began.Add(time.Duration((sent+i)/perSecond) * time.Second)
		}
		must.Pass(c.t, client.Append(c.t.Context(), messages))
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
			h := c.byHand(m)
			var before, now runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			began := cpuTime()
			h.count()
			inputs := h.inputs
			if stalled {
				inputs = append(inputs, kafka.Partition{Topic: c.name, Index: partitions})
				must.Pass(b, h.client.Ensure(h.ctx, h.topics.internal(inputs)...))
			}
			h.decide(inputs)
			var peaks [5]uint64
			for counted := int64(0); counted < records; time.Sleep(100 * time.Millisecond) {
				counted = h.counted()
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
	end, _ := must.Get(c.admin.ListEndOffsets(b.Context(), c.name+".state")).Lookup(c.name+".state", 0)
	began := time.Now()
	c.start(rules)
	c.awaitWeighed(end.Offset, rounds*groups+1)
	b.ReportMetric(time.Since(began).Seconds(), "s/takeover")
}

// BenchmarkDecider reports how many ticks of one group the decider alone weighs and commits in a second.
func BenchmarkDecider(b *testing.B) {
	const records = 3_000_000
	for _, groups := range []int{1000, 100_000} {
		b.Run(fmt.Sprint("groups=", groups), func(b *testing.B) {
			c := externalCluster(b, 1)
			h := c.byHand(c.compile(c.load(records, 1, groups, groups)))
			h.count()
			c.await("the counter", func() bool { return h.counted() == records })
			began := time.Now()
			h.decide(h.inputs)
			c.awaitWeighed(0, records)
			b.ReportMetric(records/time.Since(began).Seconds(), "group-ticks/s")
		})
	}
}

// awaitWeighed follows the state from an offset on. Unlike a status request, that costs the decider nothing.
func (c *cluster) awaitWeighed(offset, messages int64) {
	watcher := c.newClient(kgo.ConsumeTopics(c.name+".state"), kgo.ConsumeResetOffset(kgo.NewOffset().At(offset)), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for p := (progress{}); p.weighed < messages; {
		watcher.PollFetches(c.t.Context()).EachRecord(func(r *kgo.Record) {
			if string(r.Key) == progressKey {
				must.Pass(c.t, wire.Read(bodyOf(r.Value), p.code))
			}
		})
	}
}

// BenchmarkAllRejected reports the most memory in use while a backlog on 96 partitions becomes dead letters, and while
// one of the same size is counted.
func BenchmarkAllRejected(b *testing.B) {
	const records, partitions = 2_000_000, 96
	c := externalCluster(b, partitions)
	sound := c.load(records, partitions, 1000, 100_000)
	for _, run := range [][2]string{{"sound", sound}, {"rejected", okRule}} {
		b.Run(run[0], func(b *testing.B) {
			m := c.compile(run[1])
			m.Rules.Name, m.Rules.Tick = c.name+run[0], time.Second
			debug.FreeOSMemory()
			defer debug.SetGCPercent(debug.SetGCPercent(25)) // as `run` has it where the heap is mostly buffers
			h, began := c.byHand(m), cpuTime()
			defer h.stop()
			h.count()
			h.decide(h.inputs)
			var peak uint64
			for stats := new(runtime.MemStats); h.counted() < records; time.Sleep(20 * time.Millisecond) {
				runtime.ReadMemStats(stats)
				peak = max(peak, stats.Sys-stats.HeapReleased)
			}
			b.ReportMetric(float64(peak)/1e6, "MB")
			b.ReportMetric(float64(cpuTime()-began)/records, "cpu-ns/record")
		})
	}
}

// BenchmarkIdle reports what a monitor of 100 idle partitions adds to its topics, as the broker stores it.
func BenchmarkIdle(b *testing.B) {
	const partitions = 100
	c := externalCluster(b, partitions)
	m := c.compile(c.load(100_000, partitions, 10, 100_000))
	m.Rules.Tick = time.Second
	c.run(m).awaitRecords(100_000)
	written := func() (offsets, bytes int64) {
		ours := func(topic string) bool { return strings.HasPrefix(topic, c.name+".") }
		must.Get(c.admin.ListEndOffsets(b.Context())).Each(func(end kadm.ListedOffset) {
			if ours(end.Topic) {
				offsets += end.Offset
			}
		})
		for _, dirs := range must.Get(c.admin.DescribeAllLogDirs(b.Context(), nil)) {
			dirs.EachPartition(func(p kadm.DescribedLogDirPartition) {
				if ours(p.Topic) {
					bytes += p.Size
				}
			})
		}
		return offsets, bytes
	}
	time.Sleep(5 * time.Second)
	offsetsBefore, bytesBefore := written()
	time.Sleep(idleFlush)
	offsets, bytes := written()
	b.ReportMetric(float64(offsets-offsetsBefore)/idleFlush.Seconds(), "messages/s")
	b.ReportMetric(float64(bytes-bytesBefore)/idleFlush.Hours()*24/1e6, "MB/day")
}

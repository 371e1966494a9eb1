//go:build unix

package live

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
)

const (
	benchOrders, benchPartitions = 10_000_000, 4
	// So many come in a second of event time, over less than three hours.
	ordersPerSecond = 1000
)

// rising gives one order in 50 the id of the one before it.
func rising(ordinal int) int { return ordinal - ordinal%50/49 }

func (c *cluster) loadOrders(began time.Time, id func(ordinal int) int) {
	client := must.Get(kafka.Dial(c.t.Context(), spec.Kafka{Brokers: c.brokers}))
	defer client.Close()
	messages := make([]kafka.Message, 100_000)
	for sent := 0; sent < benchOrders; sent += len(messages) {
		for i := range messages {
			m, ordinal := &messages[i], sent+i
			m.Value = strconv.AppendInt(append(m.Value[:0], `{"id":`...), int64(id(ordinal)), 10)
			m.Value = append(strconv.AppendInt(append(m.Value, `,"n":`...), int64(ordinal%1000), 10), '}')
			m.Partition, m.Time = kafka.Partition{Topic: c.name, Index: i % benchPartitions}, began.Add(time.Duration(ordinal)*time.Second/ordersPerSecond)
		}
		must.Pass(c.t, client.Append(c.t.Context(), messages))
	}
}

// judgeOrders starts an instance, and returns once it has judged so many. It also gives the most memory that the process held.
func (c *cluster) judgeOrders(m *monitor.Monitor, orders int64) (i *instance, peakBytes uint64) {
	// The last deadlines pass once an order of the present has come.
	c.send(&kgo.Record{Value: fmt.Appendf(nil, `{"id":%d}`, -orders)})
	debug.FreeOSMemory()
	i = c.run(m)
	for judged := false; !judged; time.Sleep(200 * time.Millisecond) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		peakBytes = max(peakBytes, stats.Sys-stats.HeapReleased)
		judged = must.Get(i.Status(c.t.Context())).Rules[0].InScope() >= orders
	}
	return i, peakBytes
}

func (c *cluster) compileJoin(text string) *monitor.Monitor {
	m := c.compile("input: {topics: NAME, lateness: 1s}\n" + text)
	m.Rules.Tick = time.Second
	return m
}

// BenchmarkTakeover gives how long a new instance takes, from its start, to judge an order against ten million keys.
func BenchmarkTakeover(b *testing.B) {
	c := externalCluster(b, benchPartitions)
	c.loadOrders(time.Now().Add(-4*time.Hour), rising)
	m := c.compileJoin("rules: [{name: once, expect: 'unique(id, 24h)'}]")
	first, _ := c.judgeOrders(m, benchOrders+1)
	first.stop()
	stopped, before := time.Now(), cpuTime()
	second, _ := c.judgeOrders(m, benchOrders+2)
	took := time.Since(stopped)
	b.ReportMetric(took.Seconds(), "s/takeover")
	b.ReportMetric((cpuTime() - before).Seconds(), "cpu-s/takeover")
	c.send(&kgo.Record{Value: []byte(`{"id":0}`)})
	second.awaitOutcomes(schemas.Outcomes{Proved: benchOrders - benchOrders/50 + 2, Refuted: benchOrders/50 + 1})
	if took > 15*time.Second {
		b.Errorf("it took %v", took)
	}
}

// BenchmarkBudget gives the most memory of a process whose joins may hold a tenth of what they are sent.
func BenchmarkBudget(b *testing.B) {
	const budget, rest = 24 << 20, 100 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(25)) // as `run` has it where the heap is mostly buffers
	for name, id := range map[string]func(int) int{"ten-times-the-keys": rising, "one-hot-key": func(int) int { return 1 }} {
		b.Run(name, func(b *testing.B) {
			c := externalCluster(b, benchPartitions)
			c.loadOrders(time.Now().Add(-4*time.Hour), id)
			_, peak := c.judgeOrders(c.compileJoin(fmt.Sprintf("memory: %dMiB\nrules: [{name: once, expect: 'unique(id, 24h)'}]", budget>>20)), benchOrders)
			b.ReportMetric(float64(peak)/1e6, "MB")
			if peak > budget+rest {
				b.Errorf("the process held %d bytes", peak)
			}
		})
	}
}

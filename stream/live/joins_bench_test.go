//go:build unix

package live

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
)

const (
	benchOrders, benchPartitions = 10_000_000, 4
	// So many come in a second of event time, over less than three hours.
	ordersPerSecond = 1000
)

// loadOrders writes JSON records with rising ids. One in 50 repeats the one before it.
func (c *cluster) loadOrders(topic string, began time.Time) {
	client := must.Get(kafka.Dial(c.t.Context(), spec.Kafka{Brokers: c.brokers}))
	defer client.Close()
	messages := make([]kafka.Message, 100_000)
	for sent := 0; sent < benchOrders; sent += len(messages) {
		for i := range messages {
			m, ordinal := &messages[i], sent+i
			m.Value = strconv.AppendInt(append(m.Value[:0], `{"id":`...), int64(ordinal-ordinal%50/49), 10)
			m.Value = append(strconv.AppendInt(append(m.Value, `,"n":`...), int64(ordinal%1000), 10), '}')
			m.Partition, m.Time = kafka.Partition{Topic: topic, Index: i % benchPartitions}, began.Add(time.Duration(ordinal)*time.Second/ordersPerSecond)
		}
		must.Pass(c.t, client.Append(c.t.Context(), messages))
	}
}

func (i *instance) awaitJudged(records int64) (peakBytes uint64) {
	for judged := false; !judged; time.Sleep(200 * time.Millisecond) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		peakBytes = max(peakBytes, stats.Sys-stats.HeapReleased)
		status := must.Get(i.Status(i.cluster.t.Context()))
		judged = !slices.ContainsFunc(status.Rules, func(r schemas.Standing) bool { return r.InScope()+r.OutOfScope < records })
	}
	return peakBytes
}

// BenchmarkJoins reports the cost of an order, and then how long a new instance takes to judge one more.
func BenchmarkJoins(b *testing.B) {
	for _, workload := range []struct{ name, rules string }{
		{"unique", "rules: [{name: once, expect: 'unique(id, 24h)'}]"},
		{"payments", `sources: {payments: {topics: NAME-payments}}
related:
  payment: {from: payments, match: id, after: 15m}
  earlier: {match: id, before: 24h, complete: true}
rules:
  - {name: once, expect: 'unique(id, 24h)'}
  - {name: paid, expect: 'exists(p in payment, p.n = n)'}
  - {name: rises, when: has(earlier), expect: n > last(earlier).n}`},
	} {
		b.Run(workload.name, func(b *testing.B) {
			c, began := externalCluster(b, benchPartitions), time.Now().Add(-4*time.Hour)
			c.loadOrders(c.name, began)
			m := c.compile("input: {topics: NAME, lateness: 1s}\nmemory: 4GiB\n" + workload.rules)
			m.Rules.Tick = time.Second
			if len(m.Rules.Sources) > 0 {
				c.create(c.name+"-payments", benchPartitions)
				c.loadOrders(c.name+"-payments", began.Add(time.Minute))
			}
			// The last deadlines pass once an order of the present has come.
			order := func(id int) { c.send(&kgo.Record{Value: fmt.Appendf(nil, `{"id":%d}`, id)}) }
			order(-1)
			before := cpuTime()
			first := c.run(m)
			b.ReportMetric(float64(first.awaitJudged(benchOrders))/1e6, "MB")
			b.ReportMetric(float64(cpuTime()-before)/benchOrders, "cpu-ns/order")
			first.stop()
			if len(m.Rules.Sources) > 0 {
				return
			}
			order(-2)
			stopped, before := time.Now(), cpuTime()
			c.run(m).awaitJudged(benchOrders + 2)
			b.ReportMetric(time.Since(stopped).Seconds(), "s/takeover")
			b.ReportMetric((cpuTime() - before).Seconds(), "cpu-s/takeover")
		})
	}
}

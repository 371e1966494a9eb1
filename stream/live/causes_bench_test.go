//go:build unix

package live

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/stream/sharedtest"
)

// sendFlights writes the table as the benchmarks of bench/ do, and returns their rules.
func (c *cluster) sendFlights(partitions int) (rules string) {
	rows := must.Get(csv.NewReader(must.Get(gzip.NewReader(strings.NewReader(sharedtest.Read(c.t, "data/tables/flights.csv.gz"))))).ReadAll())
	var pairs []string
	for _, name := range rows[0] {
		pairs = append(pairs, name, map[bool]string{true: "string", false: "int"}[slices.Contains([]string{"carrier", "tailnum", "origin", "dest"}, name)])
	}
	schema := avroRecord("Flight", pairs...)
	codec := must.Get(goavro.NewCodec(schema))
	var records []*kgo.Record
	for i, row := range rows[1:] {
		flight := map[string]any{}
		for j, cell := range row {
			if number, err := strconv.Atoi(cell); err == nil {
				flight[pairs[2*j]] = goavro.Union("int", number)
			} else if cell != "NA" && cell != "" {
				flight[pairs[2*j]] = goavro.Union("string", cell)
			}
		}
		records = append(records, &kgo.Record{Partition: int32(i % partitions), Value: must.Get(codec.BinaryFromNative(nil, flight))})
	}
	producer := c.newClient(kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerBatchMaxBytes(64<<10))
	must.Pass(c.t, producer.ProduceSync(c.t.Context(), records...).FirstErr())
	return "input: {topics: NAME, format: avro, schema: " + tempFile(c.t, "flight.avsc", schema) + "}\n" + string(must.Get(os.ReadFile("../../bench/flights.yaml")))
}

// BenchmarkLook reports the cost of one look at 262,144 flights, for one incident and for as many as a look serves.
func BenchmarkLook(b *testing.B) {
	const partitions = 4
	c := externalCluster(b, partitions)
	h := c.byHand(c.compile(c.sendFlights(partitions)))
	rules := h.monitor.Rules.Rules
	incidents := []verdict.OpenIncident{{Rule: &rules[7], Group: schemas.NoGroup}}
	for i, carrier := range strings.Fields(strings.Repeat("EV F9 YV 9E FL WN B6 MQ OO UA ", 4))[:incidentsAtOnce-1] {
		incidents = append(incidents, verdict.OpenIncident{Rule: &rules[10+i/5], Group: schemas.Group(`{"carrier":"` + carrier + `"}`)})
	}
	for _, looks := range []int64{0, 1} {
		for _, some := range [][]verdict.OpenIncident{incidents[:1], incidents[1:2], incidents} {
			b.Run(fmt.Sprintf("looks=%d/%s/incidents=%d", looks, some[0].Rule.Name.Value, len(some)), func(b *testing.B) {
				for i := range some {
					some[i].Looks = looks
				}
				b.ReportAllocs()
				began := cpuTime()
				for b.Loop() {
					must.Get(h.inquire(b.Context(), h.inputs, some))
				}
				b.ReportMetric(float64(cpuTime()-began)/1e6/float64(b.N), "cpu-ms/op")
			})
		}
	}
}

package decode

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// workload decodes its records once, and returns their number.
type workload func() int

func topicOf(t testing.TB, name, contents string, input spec.Input, words string) workload {
	encoder := must.Get(must.Get(NewFormat(input)).NewEncoder())
	var values []Message
	if err := eachBatch(name, []byte(contents), input, fields(":document"), func(b *column.Batch, _ []Skip) {
		for row := range b.Len {
			values = append(values, Message{Value: must.Get(encoder.Encode(nil, b.Columns[0].Bytes(row), nil))})
		}
	}); err != nil {
		t.Fatal(err)
	}
	m, ctx := newMessages(t, input, fields(words)), t.Context()
	var runs []*Run
	for some := range slices.Chunk(values, max(min(RunRecords, RunBytes/len(values[0].Value)), 1)) {
		runs = append(runs, newRun(some, "\x00\x40\x00\x02\x02\x02\x01"))
	}
	return func() int {
		for _, run := range runs {
			if m.batch.Room() < len(run.From) {
				m.batch.Reset()
			}
			_ = crc32.ChecksumIEEE(run.Data) // as for Kafka, which leaves the bytes in the cache
			m.Sweep(run, m.batch, func(i int) bool {
				if skip, err := m.Decode(ctx, run.Message(i), m.batch); skip != nil || err != nil {
					t.Fatal(skip, err)
				}
				return true
			})
		}
		return len(values)
	}
}

func chunksOf(t testing.TB, name, contents, words string) workload {
	file := must.Get(Open(name, strings.NewReader(contents), spec.Input{}))
	var chunks []*Chunk
	for chunk := new(Chunk); !errors.Is(file.Next(chunk), io.EOF); chunk = new(Chunk) {
		chunks = append(chunks, chunk)
	}
	reader, batch := must.Get(file.NewReader(fields(words))), column.NewBatch(fields(words))
	return func() (records int) {
		for _, chunk := range chunks {
			reader.Start(chunk)
			for more := true; more; records += batch.Len {
				var err error
				batch.Reset()
				_, more, err = reader.Read(batch)
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		return records
	}
}

// wide returns a table of integers, its Avro schema and its fields.
func wide(columns int) (table, schema, words string) {
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("field", i))
	}
	row := strings.Repeat(",123", columns)[1:] + "\n"
	return strings.Join(names, ",") + "\n" + strings.Repeat(row, 100),
		nullable(strings.Join(names, ":int ") + ":int"), strings.Join(names, ":number ") + ":number"
}

const (
	orderSchema = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"}, {"name":"customer","type":"string"},
		{"name":"placed","type":{"type":"long","logicalType":"timestamp-millis"}}, {"name":"updated","type":{"type":"long","logicalType":"timestamp-micros"}},
		{"name":"status","type":{"type":"enum","name":"Status","symbols":["open","paid","shipped"]}}, {"name":"total","type":["null","double"]},
		{"name":"tax","type":"double"}, {"name":"gift","type":"boolean"}, {"name":"items","type":"int"}, {"name":"note","type":["null","string"]},
		{"name":"address","type":{"type":"record","name":"Address","fields":[{"name":"street","type":"string"}, {"name":"country","type":"string"}]}}]}`
	orderFields = "customer:any placed:timestamp status:string total:number gift:boolean items:number address.country:string"
)

// orders has the kinds of field that the flights lack, as JSON lines.
func orders(rows int) string {
	random := rand.New(rand.NewPCG(7, 7))
	var lines strings.Builder
	for i := range rows {
		fmt.Fprintf(&lines, `{"id":%d,"customer":"%036x","placed":"%s","updated":"2024-05-01T10:00:00Z","status":%q,"total":%s,"tax":%.2f,"gift":%t,`+
			`"items":%d,"note":%s,"address":{"street":"%d Long Acre Road","country":%q}}`+"\n",
			1<<40+i, random.Uint64(), time.UnixMilli(1<<40+int64(i)).UTC().Format(time.RFC3339Nano), pick(random, "open", "paid", "shipped"),
			pick(random, "null", "19.99", "250", "7.5", "1020.35"), random.Float64()*20, random.IntN(9) == 0, random.IntN(12),
			pick(random, "null", "null", `"leave it at the back door"`), random.IntN(300), pick(random, "DE", "GB", "US"))
	}
	return lines.String()
}

const strikeFields = "Phase+of+flight:string Speed+IAS+in+knots:number Effect+Amount+of+damage:string Wildlife+Size:string Flight+Date:timestamp"

func workloads(rows int) map[string]func(testing.TB) workload {
	all := map[string]func(testing.TB) workload{
		"flights/csv": func(t testing.TB) workload { return chunksOf(t, "f.csv", flights(t, rows), flightsFields) },
		"flights/quoted": func(t testing.TB) workload {
			quoted := `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(flights(t, rows))
			return chunksOf(t, "f.csv", quoted[:len(quoted)-1], flightsFields)
		},
		"flights/json": func(t testing.TB) workload {
			return topicOf(t, "f.csv", flights(t, rows), spec.Input{}, flightsFields)
		},
		"flights/avro": func(t testing.TB) workload {
			return topicOf(t, "f.csv", flights(t, rows), avroInput(flightsSchema), flightsFields)
		},
		"orders/avro": func(t testing.TB) workload {
			return topicOf(t, "o.jsonl", orders(rows), avroInput(orderSchema), orderFields)
		},
		"orders/json":      func(t testing.TB) workload { return topicOf(t, "o.jsonl", orders(rows), spec.Input{}, orderFields) },
		"flights/document": func(t testing.TB) workload { return chunksOf(t, "f.csv", flights(t, rows), ":document") },
		"strikes/csv": func(t testing.TB) workload {
			return chunksOf(t, "s.csv", sample(t, "tables/birdstrikes.csv"), strikeFields)
		},
		"weather/csv": func(t testing.TB) workload {
			return chunksOf(t, "w.csv", sample(t, "tables/nyc_weather.csv.gz"), "temp:number humid:number wind_speed:number wind_gust:number time_hour:timestamp")
		},
		"quakes/json": func(t testing.TB) workload {
			return chunksOf(t, "-", sample(t, "events/earthquakes.jsonl"), quakeFields)
		},
		"quakes/document": func(t testing.TB) workload {
			return chunksOf(t, "-", sample(t, "events/earthquakes.jsonl"), ":document")
		},
		"connect/json": func(t testing.TB) workload {
			m := newMessages(t, spec.Input{Envelope: spec.Connect}, fields("price:number day:timestamp rates[0]:number"))
			message := Message{Value: []byte(`{"schema":` + connectSchema + `,"payload":{"price":"BNI=","day":19856,"rates":[{"scale":3,"value":"ew=="}]}}`)}
			return func() int {
				for m.batch.Reset(); !m.batch.Full(); {
					_, _ = m.Decode(t.Context(), &message, m.batch)
				}
				return m.batch.Len
			}
		},
		"64 variables/vector": func(t testing.TB) workload {
			var words bytes.Buffer
			for i := range 64 {
				fmt.Fprintf(&words, "x%d:boolean ", i+1)
			}
			return topicOf(t, "-", strings.Repeat(strings.Repeat("01*1", 16)+"\n", 100), spec.Input{Format: spec.Vector}, words.String())
		},
	}
	for _, columns := range []int{100, 1000} {
		table, schema, words := wide(columns)
		all[fmt.Sprint(columns, " fields/csv")] = func(t testing.TB) workload { return chunksOf(t, "w.csv", table, words) }
		all[fmt.Sprint(columns, " fields/json")] = func(t testing.TB) workload { return topicOf(t, "w.csv", table, spec.Input{}, words) }
		all[fmt.Sprint(columns, " fields/avro")] = func(t testing.TB) workload { return topicOf(t, "w.csv", table, avroInput(schema), words) }
	}
	return all
}

func TestNothingIsAllocatedPerRecord(t *testing.T) {
	for name, prepare := range workloads(1000) {
		t.Run(name, func(t *testing.T) {
			run := prepare(t)
			if allocations := testing.AllocsPerRun(2, func() { run() }); allocations > 0 {
				t.Errorf("%v allocations for %d records", allocations, run())
			}
		})
	}
}

// encodingCSV only splits the rows. It is the yardstick of the machine.
func encodingCSV(t testing.TB) workload {
	table := flights(t, 10000)
	return func() (records int) {
		r := csv.NewReader(strings.NewReader(table))
		for r.ReuseRecord = true; ; records++ {
			if _, err := r.Read(); err != nil {
				return records
			}
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	all := workloads(10000)
	all["flights/encoding-csv"] = encodingCSV
	for _, name := range slices.Sorted(maps.Keys(all)) {
		prepare := all[name]
		b.Run(name, func(b *testing.B) {
			// The fastest pass is the one that other processes disturbed least.
			run, fastest := prepare(b), math.Inf(1)
			for b.Loop() {
				start := time.Now()
				records := run()
				fastest = min(fastest, float64(time.Since(start))/float64(records))
			}
			b.ReportMetric(fastest, "ns/record")
		})
	}
}

// BenchmarkNext measures the part of reading a file that one goroutine does alone.
func BenchmarkNext(b *testing.B) {
	table := strings.Repeat(flights(b, 300000), 4)
	b.SetBytes(int64(len(table)))
	var chunk Chunk
	for b.Loop() {
		for file := must.Get(Open("f.csv", strings.NewReader(table), spec.Input{})); file.Next(&chunk) == nil; {
			continue
		}
	}
}

func BenchmarkEncodeAvro(b *testing.B) {
	documents := readFile("f.csv", flights(b, 100), spec.Input{}, fields(":document"))
	encoder, document := must.Get(must.Get(NewFormat(avroInput(flightsSchema))).NewEncoder()), []byte(documents[0])
	var value []byte
	for b.Loop() {
		value = must.Get(encoder.Encode(value[:0], document, nil))
	}
}

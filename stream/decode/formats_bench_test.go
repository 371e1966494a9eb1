package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	parquetgo "github.com/parquet-go/parquet-go"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// basket is an order of about 500 bytes as JSON.
type basket struct {
	ID      string       `json:"id"      parquet:"id,plain"`
	Placed  time.Time    `json:"placed"  parquet:"placed,timestamp(microsecond)"`
	Updated time.Time    `json:"updated" parquet:"updated,timestamp(microsecond)"`
	Status  string       `json:"status"  parquet:"status,dict"`
	Email   string       `json:"email"   parquet:"email,plain"`
	Note    *string      `json:"note"    parquet:"note,optional,dict"`
	Total   float64      `json:"total"   parquet:"total"`
	Gift    bool         `json:"gift"    parquet:"gift"`
	Address address      `json:"address" parquet:"address"`
	Items   []basketItem `json:"items"   parquet:"items,list"`
}

type basketItem struct {
	SKU   string  `json:"sku"   parquet:"sku,dict"`
	Name  string  `json:"name"  parquet:"name,dict"`
	Qty   int32   `json:"qty"   parquet:"qty,dict"`
	Price float64 `json:"price" parquet:"price,dict"`
}

const basketProto = `import "google/protobuf/timestamp.proto";
	message Order { string id = 1; google.protobuf.Timestamp placed = 2; google.protobuf.Timestamp updated = 3; Status status = 4; string email = 5;
		optional string note = 6; double total = 7; bool gift = 8; Address address = 9; repeated Item items = 10;
		enum Status { open = 0; paid = 1; shipped = 2; }
		message Address { string street = 1; optional string country = 2; }
		message Item { string sku = 1; string name = 2; int32 qty = 3; double price = 4; } }`

func baskets(n int) (all []basket, lines string) {
	random := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	for i := range n {
		placed := time.UnixMilli(1<<40 + int64(i)).UTC()
		b := basket{
			ID: fmt.Sprintf("%036x", random.Uint64()), Placed: placed, Updated: placed.Add(time.Hour), Status: pick(random, "open", "paid", "shipped"),
			Email: fmt.Sprintf("user%d@example.org", random.IntN(1e6)), Note: pick(random, nil, nil, new("Bitte an der Hintertür abgeben, danke")),
			Total: float64(random.IntN(1e5)) / 100, Gift: random.IntN(9) == 0, Address: address{fmt.Sprint(random.IntN(300), " Long Acre Road"), new(pick(random, "DE", "GB", "US"))},
		}
		for range pick(random, 1, 1, 2, 3, 4, 6) {
			sku := random.IntN(500)
			b.Items = append(b.Items, basketItem{fmt.Sprint("SKU-", sku), fmt.Sprint("An article of the kind ", sku), 1 + random.Int32N(4), float64(sku) + 0.99})
		}
		all = append(all, b)
		_ = json.NewEncoder(&text).Encode(b)
	}
	return all, text.String()
}

// wholeFile opens the file anew each time, so that no decoded page is left from the last.
func wholeFile(t testing.TB, contents []byte, schema *column.Schema) workload {
	b := column.NewBatch(schema)
	return func() (records int) {
		file := must.Get(Open("-", bytes.NewReader(contents), spec.Input{}))
		reader := must.Get(file.NewReader(schema))
		for chunk := new(Chunk); file.Next(chunk) == nil; {
			reader.Start(chunk)
			for more := true; more; records += b.Len {
				var err error
				b.Reset()
				_, more, err = reader.Read(b)
				must.Pass(t, err)
			}
		}
		return records
	}
}

const (
	basketFields = "id:string placed:timestamp status:string email:string note:any total:number gift:boolean address.country:string"
	itemFields   = " items[].sku:string items[].qty:number items[].price:number"
)

func TestProtobufAllocatesNothingPerRecord(t *testing.T) {
	_, lines := baskets(300)
	run := topicOf(t, "-", lines, protobufInput(basketProto), basketFields+itemFields)
	for range 2 * column.MaxRows / 300 { // until the batch has its full size
		run()
	}
	if allocations := testing.AllocsPerRun(2, func() { run() }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkDecodeBaskets(b *testing.B) {
	rows, _ := baskets(20000)
	_, lines := baskets(2000) // so that some pass is over before another process has its turn
	file := parquetOf(b, rows, parquetgo.Compression(&parquetgo.Snappy))
	for _, words := range []string{basketFields, basketFields + itemFields} {
		for _, c := range []struct {
			format  string
			prepare func() workload
		}{
			{"json", func() workload { return topicOf(b, "-", lines, spec.Input{}, words) }},
			{"protobuf", func() workload { return topicOf(b, "-", lines, protobufInput(basketProto), words) }},
			{"parquet", func() workload { return wholeFile(b, file, fields(words)) }},
		} {
			b.Run(fmt.Sprint(len(strings.Fields(words)), " fields/", c.format), func(b *testing.B) {
				run, fastest := c.prepare(), math.Inf(1)
				for b.Loop() {
					start := time.Now()
					records := run()
					fastest = min(fastest, float64(time.Since(start))/float64(records))
				}
				b.ReportMetric(fastest, "ns/record")
			})
		}
	}
}

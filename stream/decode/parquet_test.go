package decode

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// everyWay returns a schema that reads each place in the records in each way that suits it.
func everyWay(records []string, documents bool) *column.Schema {
	schema := &column.Schema{}
	var add func(path column.Path, value gjson.Result)
	add = func(path column.Path, value gjson.Result) {
		kinds := []column.Kind{column.Presence}
		step := func(s column.Step) column.Path { return append(slices.Clip(path), s) }
		_, err := time.Parse(time.RFC3339, value.Str)
		switch {
		case value.IsArray():
			kinds = append(kinds, column.Size)
			for i, element := range value.Array() {
				add(step(column.Step{Each: true}), element)
				if i == 1 {
					add(step(column.Step{Element: true, Index: i}), element)
				}
			}
		case value.IsObject():
			if documents {
				schema.Add(column.Field{Path: step(column.EachKey), Kind: column.Text})
				kinds = append(kinds, column.Document)
			}
			for key, member := range value.ForEach {
				add(step(column.Step{Key: key.Str}), member)
			}
		case value.Type == gjson.Number:
			kinds = append(kinds, column.Number)
		case value.IsBool():
			kinds = append(kinds, column.Boolean)
		case err == nil:
			kinds = append(kinds, column.Time)
		case value.Type == gjson.String:
			kinds = append(kinds, column.Text)
		}
		for _, kind := range kinds {
			if len(path) > 0 || kind == column.Document {
				schema.Add(column.Field{Path: path, Kind: kind})
			}
		}
	}
	for _, record := range records {
		add(nil, gjson.Parse(record))
	}
	return schema
}

// describeDeep shows the elements of lists too. It does not tell a null from a missing key.
func describeDeep(schema *column.Schema, b *column.Batch, row int) string {
	var cells []string
	for i, field := range schema.Decoded() {
		c, shown := &b.Columns[i], ""
		switch {
		case c.States[row] <= column.Null:
			continue
		case c.States[row] == column.Observed && field.Kind == column.Size:
			shown = fmt.Sprint(c.Numbers[row])
		case c.States[row] == column.Observed && field.Kind.IsList():
			for element := c.Members(row).From; element < c.Members(row).To; element++ {
				shown += "(" + describeDeep(schema.Elements(i), c.Elements, element) + ")"
			}
		default:
			shown = describe(&column.Batch{Columns: b.Columns[i : i+1]}, row)
		}
		cells = append(cells, field.Path.String()+"="+shown)
	}
	return strings.Join(cells, " ")
}

func readDeep(t *testing.T, name string, contents []byte, schema *column.Schema) (rows []string) {
	t.Helper()
	err := eachBatch(name, contents, spec.Input{}, schema, func(b *column.Batch, _ []Skip) {
		for row := range b.Len {
			rows = append(rows, describeDeep(schema, b, row))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func expectSameAsJSON(t *testing.T, name string, contents []byte, records []string) {
	t.Helper()
	some := records[:min(len(records), 200)]
	values := &column.Schema{} // without what makes a list be read a row at a time
	for _, field := range everyWay(some, false).Fields {
		if field.Kind != column.Presence && field.Kind != column.Size && !slices.ContainsFunc(field.Path, func(s column.Step) bool { return s.Element }) {
			values.Add(field)
		}
	}
	for _, schema := range []*column.Schema{values, everyWay(some, false), everyWay(some, true)} {
		got, want := readDeep(t, name, contents, schema), readDeep(t, "f.json", []byte("["+strings.Join(records, ",")+"]"), schema)
		if len(got) != len(records) || len(want) != len(records) || len(records) == 0 {
			t.Fatalf("%d rows, and %d as JSON, of %d records", len(got), len(want), len(records))
		}
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("record %d:\n got %s\nwant %s", i+1, got[i], want[i])
			}
		}
	}
}

type lineItem struct {
	SKU   string   `json:"sku"   parquet:"sku,dict"`
	Qty   *int32   `json:"qty"   parquet:"qty,optional"`
	Price float64  `json:"price" parquet:"price"`
	Tags  []string `json:"tags"  parquet:"tags"`
}

type address struct {
	Street  string  `json:"street"  parquet:"street,delta"`
	Country *string `json:"country" parquet:"country,optional,dict"`
}

type sale struct {
	ID      int64            `json:"id"      parquet:"id,delta"`
	Placed  time.Time        `json:"placed"  parquet:"placed,timestamp(millisecond)"`
	Status  string           `json:"status"  parquet:"status,dict"`
	Note    *string          `json:"note"    parquet:"note,optional,plain"`
	Total   *float64         `json:"total"   parquet:"total,optional"`
	Tax     float32          `json:"tax"     parquet:"tax,split"`
	Gift    bool             `json:"gift"    parquet:"gift"`
	Address *address         `json:"address" parquet:"address,optional"`
	Items   []lineItem       `json:"items"   parquet:"items,list"`
	Labels  map[string]int32 `json:"labels"  parquet:"labels"`
}

func sales(n int) []sale {
	random, all := rand.New(rand.NewPCG(3, 4)), make([]sale, n)
	for i := range all {
		all[i] = sale{
			ID: int64(i) << pick(random, 0, 0, 3), Placed: time.UnixMilli(1<<40 + int64(i)).UTC(), Status: pick(random, "open", "paid", "shipped"),
			Note: pick(random, nil, new("ok"), new("leave it at the back door"), new("NaN")), Total: pick(random, nil, new(19.99), new(float64(i))),
			Tax: random.Float32(), Gift: random.IntN(9) == 0, Items: []lineItem{}, Labels: pick(random, map[string]int32{}, map[string]int32{"a": 1}, map[string]int32{"b": 2}),
			Address: pick(random, nil, &address{"Long Acre", nil}, &address{"Long Lane", new("GB")}),
		}
		for range random.IntN(5) {
			all[i].Items = append(all[i].Items, lineItem{
				fmt.Sprint("s", random.IntN(99)), pick(random, nil, new(random.Int32N(9))), float64(random.IntN(9999)) / 100, []string{"x", "y"}[:random.IntN(3)],
			})
		}
	}
	return all
}

func parquetOf[T any](t testing.TB, rows []T, options ...parquetgo.WriterOption) []byte {
	var file bytes.Buffer
	w := parquetgo.NewGenericWriter[T](&file, options...)
	for some := range slices.Chunk(rows, 7) { // a page ends only between calls
		must.Get(w.Write(some))
	}
	must.Pass(t, w.Close())
	return file.Bytes()
}

func TestParquetReadsAsItsJSONDoes(t *testing.T) {
	rows := sales(5000) // with more items than the rows of a batch
	var records []string
	for _, row := range rows {
		records = append(records, string(must.Get(json.Marshal(row))))
	}
	flat := fields("items[].sku:string items[].qty:number items[].qty:any items[].price:number") // which is read a column at a time
	want := readDeep(t, "-", []byte(strings.Join(records, "\n")), flat)
	for _, options := range [][]parquetgo.WriterOption{
		{parquetgo.DataPageVersion(1), parquetgo.PageBufferSize(300), parquetgo.Compression(&parquetgo.Snappy)},
		{parquetgo.DataPageVersion(2), parquetgo.PageBufferSize(2000), parquetgo.MaxRowsPerRowGroup(1500), parquetgo.Compression(&parquetgo.Zstd)},
		{},
	} {
		file := parquetOf(t, rows, options...)
		expectSameAsJSON(t, "-", file, records)
		expectRows(t, readDeep(t, "-", file, flat), want...)
	}
}

func TestParquetChunksAreReadByAnyoneInAnyOrder(t *testing.T) {
	contents := parquetOf(t, sales(3*column.MaxRows), parquetgo.DataPageVersion(1), parquetgo.PageBufferSize(20_000), parquetgo.MaxRowsPerRowGroup(20_000))
	schema := everyWay([]string{`{"id":1,"status":"","address":{"country":""},"items":[{"qty":1,"tags":[""]}]}`}, false)
	want := readDeep(t, "-", contents, schema)
	file := must.Get(Open("-", bytes.NewReader(contents), spec.Input{}))
	var chunks []*Chunk
	for chunk := new(Chunk); file.Next(chunk) == nil; chunk = new(Chunk) {
		chunks = append(chunks, chunk)
	}
	var readers sync.WaitGroup
	for seed := range uint64(3) {
		reader, b := must.Get(file.NewReader(schema)), column.NewBatch(schema)
		readers.Go(func() {
			seen := 0
			for _, i := range rand.New(rand.NewPCG(seed, 1)).Perm(len(chunks)) {
				runtime.GC() // which drops the pages that nobody holds
				reader.Start(chunks[i])
				for more := true; more; seen += b.Len {
					b.Reset()
					b.Limit(1000 + int(seed))
					_, more, _ = reader.Read(b)
					for row := range b.Len {
						if got := describeDeep(schema, b, row); got != want[b.Offsets[row]-1] {
							t.Errorf("record %d is %s", b.Offsets[row], got)
							return
						}
					}
				}
			}
			if seen != len(want) {
				t.Errorf("%d of %d records", seen, len(want))
			}
		})
	}
	readers.Wait()
}

type countingReader struct {
	*bytes.Reader
	read int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.read += len(p)
	return c.Reader.ReadAt(p, offset)
}

func TestParquetReadsOnlyTheColumnsThatAreNeeded(t *testing.T) {
	contents, schema := &countingReader{Reader: bytes.NewReader(parquetOf(t, sales(5000)))}, fields("gift:boolean")
	file, chunk, b := must.Get(Open("-", contents, spec.Input{})), new(Chunk), column.NewBatch(schema)
	reader := must.Get(file.NewReader(schema))
	must.Pass(t, file.Next(chunk))
	reader.Start(chunk)
	if _, _, err := reader.Read(b); err != nil || b.Len != 5000 || contents.read > int(contents.Size()/20) {
		t.Errorf("%d rows from %d of %d bytes: %v", b.Len, contents.read, contents.Size(), err)
	}
}

func TestDamagedParquet(t *testing.T) {
	schema := everyWay([]string{string(must.Get(json.Marshal(sales(30)[29]))), `{"items":[{"qty":1,"tags":[""]}],"labels":{"a":1}}`}, true)
	read := func(contents []byte) error {
		return eachBatch("f.parquet", contents, spec.Input{}, schema, func(*column.Batch, []Skip) {})
	}
	whole := parquetOf(t, sales(30), parquetgo.DataPageVersion(1))
	nested := append([]byte("PAR1"), bytes.Repeat([]byte{0x19}, 1<<20)...)
	for want, contents := range map[string][]byte{
		"it is cut short, still being written, or of another format": whole[:len(whole)-1],
		"does not end as Parquet does":                               {},
		"is encrypted":                                               []byte("PARE....PARE"),
		"its footer is longer than the file":                         []byte("PAR1\xff\xff\xff\x7fPAR1"),
		"its footer cannot be decoded":                               append(binary.LittleEndian.AppendUint32(nested, 1<<20), "PAR1"...),
		"f.parquet: record 1: the Parquet file is damaged: the column `note`: a page has the wrong checksum": bytes.ReplaceAll(whole, []byte("back door"), []byte("back dour")),
	} {
		if err := read(contents); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, source := range []io.Reader{strings.NewReader(gzipped(string(whole))), io.MultiReader(bytes.NewReader(whole))} {
		_, err := Open("f", source, spec.Input{})
		expectRows(t, []string{fmt.Sprint("!", err)}, "!f: this format cannot be read from a pipe")
	}
}

// Few writers add checksums, so a wrong byte reaches every part of the reader.
func FuzzParquet(f *testing.F) {
	for version := 1; version <= 2; version++ {
		whole := withoutChecksums(parquetOf(f, sales(12), parquetgo.DataPageVersion(version)))
		altered := bytes.ReplaceAll(whole, []byte("back door"), []byte("back dour"))
		if rows := readFile("f", string(altered), spec.Input{}, fields(":document")); !strings.Contains(strings.Join(rows, ""), "back dour") {
			f.Fatal("the checksums are still heeded:", rows)
		}
		f.Add(whole, uint64(2*version))
		f.Add(whole, uint64(2*version+1))
	}
	both := []*column.Schema{fields(":document items[1].qty:number labels.a:number"), fields("id:number status:string items[].sku:string items[].qty:number")}
	f.Fuzz(func(t *testing.T, whole []byte, seed uint64) {
		schema := both[seed%2]
		random, b := rand.New(rand.NewPCG(seed, 0)), column.NewBatch(schema)
		for at := range whole {
			damaged := slices.Clone(whole)
			damaged[at] = pick(random, 0, 0x7f, 0xff, damaged[at]+1, damaged[at]-2, byte(random.Uint32()))
			file, err := Open("f.parquet", bytes.NewReader(damaged), spec.Input{})
			for chunk := new(Chunk); err == nil && file.Next(chunk) == nil; {
				reader := must.Get(file.NewReader(schema))
				reader.Start(chunk)
				b.Reset()
				_, _, err = reader.Read(b)
			}
			if err != nil && !strings.HasPrefix(err.Error(), "f.parquet: ") {
				t.Errorf("byte %d: %v", at, err)
			}
		}
	})
}

// withoutChecksums gives each page's checksum the type of a long, so that it is passed over.
func withoutChecksums(contents []byte) []byte {
	const nextInt, nextLong = 0x15, 0x16 // in Thrift, for the field that follows the last
	file := must.Get(parquetgo.OpenFile(bytes.NewReader(contents), int64(len(contents))))
	var pages []int64
	for i, chunk := range file.Metadata().RowGroups[0].Columns {
		pages = append(pages, chunk.MetaData.DictionaryPageOffset)
		for _, page := range file.OffsetIndexes()[i].PageLocations {
			pages = append(pages, page.Offset)
		}
	}
	for _, at := range slices.DeleteFunc(pages, func(at int64) bool { return at == 0 }) {
		for range 3 { // the page's type and its two sizes
			_, size := binary.Uvarint(contents[at+1:])
			at += 1 + int64(size)
		}
		if contents[at] == nextInt {
			contents[at] = nextLong
		}
	}
	return contents
}

func TestParquetStopsAtAnAmbiguousValue(t *testing.T) {
	type row struct{ T string }
	rows := append(slices.Repeat([]row{{"2024-05-13"}}, 20), row{"01/02/2024"}, row{"2024-05-13"})
	expectRows(t, readFile("f", string(parquetOf(t, rows)), spec.Input{}, fields("T:timestamp")), "!f: record 21: T holds a date like")
}

func TestParquetTakesMissingSpellingsAndFlatNames(t *testing.T) {
	type row struct {
		Code string `parquet:"a.code,dict"`
		N    int32  `parquet:"n"`
	}
	got := readFile("f", string(parquetOf(t, []row{{"x", 1}, {"NA", -999}})), spec.Input{Missing: []string{"NA", "-999"}}, fields("a.code:string n:number n:any"))
	expectRows(t, got, "x|1|there", "null|null|null")
}

func TestParquetInPartitionFolders(t *testing.T) {
	type row struct{ Day int32 }
	got := readFile("t/year=2024/city=New%20York/Day=9/kind=__HIVE_DEFAULT_PARTITION__/part-0.parquet", string(parquetOf(t, []row{{1}})),
		spec.Input{}, fields("year:number city:string Day:number kind:any :document"))
	expectRows(t, got, `2024|New York|1|null|{"Day":1,"kind":null,"city":"New York","year":2024}`)
}

func TestChangeEventsInParquet(t *testing.T) {
	type row struct {
		N int32 `parquet:"n"`
	}
	type event struct {
		After *row   `parquet:"after,optional"`
		Op    string `parquet:"op"`
	}
	got := readFile("f", string(parquetOf(t, []event{{&row{1}, "c"}, {nil, "d"}, {nil, "u"}, {&row{2}, "u"}})), spec.Input{Envelope: spec.Debezium}, fields("n:number"))
	expectRows(t, got, "1", "!2: delete", "!3: not a change event", "2")
}

func TestZstd(t *testing.T) {
	packed := string(must.Get(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte("a\tb\n1,5\t2\n"), nil))
	expectRows(t, readFile("f.TSV.zst", packed, spec.Input{}, fields("b:number")), "2")
	expectRows(t, readFile("f.tsv.zst", packed[:len(packed)-3], spec.Input{}, fields("b:number")), "!f.tsv.zst: the file is cut short")
}

package decode

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// readAt returns the whole records at some offsets.
func readAt(t *testing.T, name, contents string, schema *column.Schema, offsets []int64) (records []string) {
	file := must.Get(Open(name, strings.NewReader(contents), spec.Input{}))
	reader, batch := must.Get(file.NewReader(schema)), column.NewBatch(schema)
	for chunk := new(Chunk); len(offsets) > 0; {
		if err := file.Next(chunk); err != nil {
			t.Fatal(err)
		}
		for reader.Start(chunk); len(offsets) > 0 && must.Get(reader.ReadAt(offsets[0], batch)); offsets = offsets[1:] {
			records = append(records, fmt.Sprint(batch.Offsets[0], string(batch.Columns[0].Bytes(0))))
			batch.Reset()
		}
	}
	return records
}

func TestReadAtAgreesWithReadingEverything(t *testing.T) {
	const records = 12000
	var lines, table, pretty strings.Builder
	var blocks [][]any
	for i := range records {
		text := fmt.Sprint("some text that makes the file long: ", i*i)
		fmt.Fprintf(&lines, "{\"a\":%q}\n%s", text, []string{"", "\n", "broken\r\n"}[i%3])
		fmt.Fprintf(&table, "%d,\"%s%s\"\n%s", i, text, []string{"", "\nmore"}[i%2], []string{"", "\n", "1,2,3\n"}[i%3])
		fmt.Fprintf(&pretty, "{\n\"a\":%q}\n", text)
		if i%700 == 0 {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], map[string]any{"a": text})
	}
	schema := &column.Schema{}
	schema.Add(column.Field{Kind: column.Document})
	for name, contents := range map[string]string{
		"a.jsonl": lines.String(), "a.csv": "number,text\n" + table.String(), "a.json": pretty.String(),
		"a.avro":    container(t, "snappy", `{"type":"record","name":"r","fields":[{"name":"a","type":"string"}]}`, blocks...),
		"a.parquet": string(parquetOf(t, sales(records), parquetgo.PageBufferSize(2000), parquetgo.MaxRowsPerRowGroup(5000))),
	} {
		var offsets []int64
		var want []string
		random := rand.New(rand.NewPCG(1, 1))
		err := eachBatch(name, []byte(contents), spec.Input{}, schema, func(b *column.Batch, _ []Skip) {
			for row, offset := range b.Offsets[:b.Len] {
				if random.IntN([]int{2, 40, 1000}[offset/2000%3]) == 0 || row == b.Len-1 {
					offsets, want = append(offsets, offset), append(want, fmt.Sprint(offset, string(b.Columns[0].Bytes(row))))
				}
			}
		})
		if got := readAt(t, name, contents, schema, offsets); err != nil || len(want) < 1000 || !slices.Equal(got, want) {
			t.Errorf("%s: got %d records for %d, or other ones: %v", name, len(got), len(want), err)
		}
	}
}

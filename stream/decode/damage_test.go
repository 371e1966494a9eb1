package decode

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/schemas/spec"
)

// damageBudget is far more than small inputs need, and far less than any of the claims.
const damageBudget = 16 << 20

// claims are lengths as varints, with and without a zigzag: one within every limit, and others of gigabytes.
var claims = []uint64{1 << 27, 1<<32 - 2, 1 << 40}

// eachDamage visits the data cut at each byte, and with each claim in place of the varint or the four bytes that start there.
func eachDamage(whole []byte, visit func(at int, damaged []byte)) {
	for at := range whole {
		visit(at, whole[:at:at])
		_, size := binary.Uvarint(whole[at:])
		for _, claim := range claims {
			visit(at, slices.Concat(whole[:at], binary.AppendUvarint(nil, claim), whole[at+max(size, 1):]))
		}
		overwritten := slices.Clone(whole)
		copy(overwritten[at:], "\xf0\xff\xff\x7f")
		visit(at, overwritten)
	}
}

func allocatedBy(work func()) uint64 {
	total := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(total)
	before := total[0].Value.Uint64()
	work()
	metrics.Read(total)
	return total[0].Value.Uint64() - before
}

// expectFrugalParquet damages the pages and the footer apart, so that the file still ends with the footer's true length.
func expectFrugalParquet(t *testing.T, whole []byte, schema *column.Schema) {
	t.Helper()
	whole = withoutChecksums(whole)
	end := len(whole) - len("....PAR1")
	start := end - int(binary.LittleEndian.Uint32(whole[end:]))
	pages, footer, b, stopped := whole[:start], whole[start:end], column.NewBatch(schema), 0
	read := func(at int, pages, footer []byte) {
		contents := slices.Concat(pages, footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
		allocated := allocatedBy(func() {
			file, err := Open("f.parquet", bytes.NewReader(contents), spec.Input{})
			for chunk := new(Chunk); err == nil && file.Next(chunk) == nil; {
				reader := must.Get(file.NewReader(schema))
				reader.Start(chunk)
				b.Reset()
				_, _, err = reader.Read(b)
			}
			if err != nil {
				stopped++
			}
		})
		if allocated > damageBudget {
			t.Errorf("damage at byte %d of %d took %d bytes", at, len(whole), allocated)
		}
	}
	eachDamage(pages, func(at int, damaged []byte) { read(at, damaged, footer) })
	eachDamage(footer, func(at int, damaged []byte) { read(start+at, pages, damaged) })
	if stopped < len(footer) {
		t.Errorf("only %d files stopped", stopped)
	}
}

func TestDamagedParquetTakesNoMemoryForItsClaims(t *testing.T) {
	type encoded struct {
		ID     int64   `parquet:"id,delta"`
		Street string  `parquet:"street,delta"`
		Code   string  `parquet:"code"`
		Note   *string `parquet:"note,optional,plain"`
		Tags   []int32 `parquet:"tags,dict"`
	}
	rows := []encoded{{1, "Long Acre", "a", new("ok"), []int32{1, 2}}, {5, "Long Lane", "bc", nil, nil}, {6, "Mall", "", new(""), []int32{2}}}
	for version := 1; version <= 2; version++ {
		expectFrugalParquet(t, parquetOf(t, rows, parquetgo.DataPageVersion(version)), fields("id:number street:string code:string note:string tags[]:number"))
	}
	for _, codec := range []compress.Codec{&parquetgo.Snappy, &parquetgo.Gzip, &parquetgo.Zstd, &parquetgo.Lz4Raw, &parquetgo.Brotli} {
		t.Run(codec.String(), func(t *testing.T) {
			expectFrugalParquet(t, parquetOf(t, []struct{ N int64 }{{1}, {2}}, parquetgo.Compression(codec)), fields("N:number"))
		})
	}
}

func TestDamagedProtobufTakesNoMemoryForItsClaims(t *testing.T) {
	const text = proto3 + `import "google/protobuf/timestamp.proto";
		message M { string s = 1; google.protobuf.Timestamp at = 2; repeated Item items = 3; repeated int32 packed = 4; map<string, Item> byName = 5;
			repeated double wide = 6; bytes unread = 7; }
		message Item { string sku = 1; repeated string tags = 2; }`
	const words = "s:string at:timestamp items[].sku:string packed[]:number byName:any wide[]:number"
	values := someMessages(rand.New(rand.NewPCG(1, 1)), firstMessage(t, text), 4)
	for _, words := range []string{words, words + " :document"} { // a document has every message read alone
		twins := newSweepTwins(t, spec.Input{Format: spec.Protobuf, Schema: text, Message: "M"}, fields(words))
		for _, whole := range values {
			eachDamage(whole, func(at int, damaged []byte) {
				run := slices.Repeat([]Message{{Value: whole}}, 2*shortestRun)
				run[1].Value = damaged
				if allocated := allocatedBy(func() { twins.compare(t, run, "") }); allocated > damageBudget {
					t.Errorf("damage at byte %d of %q took %d bytes", at, whole, allocated)
				}
			})
		}
		if twins.alone == 0 {
			t.Error("no damage was noticed")
		}
	}
}

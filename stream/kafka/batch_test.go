package kafka

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// packing is one way in which producers compress.
type packing struct {
	name  string
	codec codec
	pack  func([]byte) []byte
}

func streamed[W io.WriteCloser](open func(io.Writer) W) func([]byte) []byte {
	return func(src []byte) []byte {
		var packed bytes.Buffer
		w := open(&packed)
		_, _ = w.Write(src)
		_ = w.Close()
		return packed.Bytes()
	}
}

func lz4With(options ...lz4.Option) func([]byte) []byte {
	return streamed(func(dst io.Writer) *lz4.Writer {
		w := lz4.NewWriter(dst)
		_ = w.Apply(options...)
		return w
	})
}

// linkedLZ4 makes a frame whose blocks refer to the ones before them.
func linkedLZ4(src []byte) []byte {
	frame := []byte{0x04, 0x22, 0x4d, 0x18, 0x40, 0x40, 0xc0}
	for at := 0; at < len(src); at += 1000 {
		block := make([]byte, lz4.CompressBlockBound(1000))
		n, _ := lz4.CompressBlockWithDict(src[at:min(at+1000, len(src))], block, src[max(at-4000, 0):at])
		frame = append(binary.LittleEndian.AppendUint32(frame, uint32(n)), block[:n]...)
	}
	return append(frame, 0, 0, 0, 0)
}

var (
	zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))

	plainly  = packing{"none", uncompressed, bytes.Clone}
	packings = []packing{
		plainly,
		{"gzip", gzipCodec, streamed(gzip.NewWriter)},
		{"snappy", snappyCodec, func(src []byte) []byte { return snappy.Encode(nil, src) }},
		{"snappy-xerial", snappyCodec, func(src []byte) []byte { return xerial.Encode(nil, src) }},
		{"lz4", lz4Codec, lz4With(lz4.BlockSizeOption(lz4.Block64Kb))},
		{"lz4-extras", lz4Codec, func(src []byte) []byte {
			return lz4With(lz4.BlockSizeOption(lz4.Block256Kb), lz4.BlockChecksumOption(true), lz4.SizeOption(uint64(len(src))))(src)
		}},
		{"lz4-linked", lz4Codec, linkedLZ4},
		{"zstd", zstdCodec, func(src []byte) []byte { return zstdEncoder.EncodeAll(src, nil) }},
		{"zstd-streamed", zstdCodec, streamed(func(dst io.Writer) *zstd.Encoder {
			w, _ := zstd.NewWriter(dst, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
			return w
		})},
	}
)

// craft builds a batch with franz-go's encoder. An empty value leaves a gap, as compaction does.
func craft(header kmsg.RecordBatch, p packing, values ...string) []byte {
	var records []byte
	for i, value := range values {
		if value == "" {
			continue
		}
		r := kmsg.Record{OffsetDelta: int32(i), TimestampDelta64: int64(i), Value: []byte(value)}
		if header.Attributes&controlBit != 0 {
			r.Key = r.Value
		}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		records = r.AppendTo(records)
		header.NumRecords++
	}
	header.Records = p.pack(records)
	header.Magic, header.Attributes = magic, header.Attributes|int16(p.codec)
	header.LastOffsetDelta, header.Length = int32(len(values)-1), int32(atRecords-atLeaderEpoch+len(header.Records))
	batch := header.AppendTo(nil)
	seal(batch)
	return batch
}

func at(offset int64) kmsg.RecordBatch { return kmsg.RecordBatch{FirstOffset: offset} }

func by(producer, offset int64) kmsg.RecordBatch {
	return kmsg.RecordBatch{FirstOffset: offset, ProducerID: producer, Attributes: transactionalBit}
}

const abortKey, commitKey = "\x00\x00\x00\x00", "\x00\x00\x00\x01"

func marker(producer, offset int64, key string) []byte {
	header := by(producer, offset)
	header.Attributes |= controlBit
	return craft(header, plainly, key)
}

// visitAll reads a response as the pipeline does.
func visitAll(f *Fetch, s *Scanner, from *origin, data []byte, aborted []abortedTransaction, visit func()) error {
	if err := f.walk(from, data, aborted); err != nil {
		return err
	}
	for i := range f.Batches {
		if err := s.Start(&f.Batches[i]); err != nil {
			return err
		}
		for s.Next() {
			visit()
		}
		if s.Err() != nil {
			return s.Err()
		}
	}
	return nil
}

func valuesOf(from int64, data []byte, aborted ...abortedTransaction) (values []string, next int64, err error) {
	var f Fetch
	var s Scanner
	err = visitAll(&f, &s, &origin{Partition{"orders", 2}, from}, data, aborted, func() { values = append(values, string(s.Value)) })
	return values, f.Next, err
}

func TestWalk(t *testing.T) {
	whole := craft(at(0), plainly, "a", "b")
	for name, c := range map[string]struct {
		from    int64
		batches [][]byte
		aborted []abortedTransaction
		want    []string
		next    int64
	}{
		"nothing":            {from: 5, next: 5},
		"only empty batches": {batches: [][]byte{craft(at(0), plainly, "", ""), craft(at(7), plainly, "")}, next: 8},
		"gaps":               {from: 3, batches: [][]byte{craft(at(2), plainly, "a", "", "b", ""), craft(at(9), plainly, "", "c", "")}, want: []string{"b", "c"}, next: 12},
		"cut in the header":  {batches: [][]byte{whole, craft(at(2), plainly, "c")[:5]}, want: []string{"a", "b"}, next: 2},
		"cut in the records": {batches: [][]byte{whole, craft(at(2), plainly, "c")[:atRecords+1]}, want: []string{"a", "b"}, next: 2},
		"transactions": {
			batches: [][]byte{
				craft(by(1, 0), plainly, "x"), craft(by(2, 1), plainly, "a"), marker(1, 2, abortKey), craft(by(1, 3), plainly, "b"),
				marker(1, 4, commitKey), marker(2, 5, commitKey), craft(by(1, 6), plainly, "x"), marker(1, 7, ""),
			},
			aborted: []abortedTransaction{{ProducerID: 1, FirstOffset: 6}, {ProducerID: 1, FirstOffset: 0}},
			want:    []string{"a", "b"}, next: 8,
		},
		"an abort marker before the offset": {
			from: 5, batches: [][]byte{marker(1, 4, abortKey), craft(by(1, 5), plainly, "a")},
			aborted: []abortedTransaction{{ProducerID: 1}}, want: []string{"a"}, next: 6,
		},
	} {
		got, next, err := valuesOf(c.from, slices.Concat(c.batches...), c.aborted...)
		if err != nil || next != c.next || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, next %d, error %v; want %q, next %d", name, got, next, err, c.want, c.next)
		}
	}
}

func TestTimestamps(t *testing.T) {
	for attributes, want := range map[int16][]int64{0: {100, 101}, logAppendTimeBit: {500, 500}} {
		var s Scanner
		var got []int64
		data := craft(kmsg.RecordBatch{Attributes: attributes, FirstTimestamp: 100, MaxTimestamp: 500}, plainly, "a", "b")
		if err := visitAll(new(Fetch), &s, &origin{}, data, nil, func() { got = append(got, s.Timestamp) }); err != nil || !slices.Equal(got, want) {
			t.Errorf("attributes %d: got %v, %v, want %v", attributes, got, err, want)
		}
	}
}

func TestEveryPackingReadsWithoutAllocating(t *testing.T) {
	values := append(numbered(3000), noise(150_000))
	for _, p := range packings {
		t.Run(p.name, func(t *testing.T) {
			data := slices.Concat(craft(at(0), p, values[0]), craft(at(1), p, values[1:]...))
			got, _, err := valuesOf(0, data)
			if err != nil {
				t.Fatal(err)
			}
			same(t, got, values)
			if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
				return // under the race detector, the codecs' pools drop things on purpose
			}
			f, s, from := new(Fetch), new(Scanner), new(origin)
			// The count is of the whole process, where other goroutines may allocate too. They cannot lower it.
			allocations := math.Inf(1)
			for range 10 {
				allocations = min(allocations, testing.AllocsPerRun(1, func() { _ = visitAll(f, s, from, data, nil, func() { s.Headers() }) }))
			}
			if allocations > 0 {
				t.Errorf("%v allocations", allocations)
			}
		})
	}
}

func TestDamageIsReportedWithItsPlace(t *testing.T) {
	const place = `topic "orders" partition 2: cannot read the batch at offset 9`
	for _, batch := range [][]byte{craft(at(9), plainly, "a", "b"), marker(1, 9, commitKey)} {
		for i := atMagic; i < len(batch); i++ {
			damaged := bytes.Clone(batch)
			damaged[i] ^= 0x21
			_, _, err := valuesOf(9, damaged)
			fails(t, err, nil, place)
		}
		_, _, err := valuesOf(9, batch[:len(batch)-1])
		fails(t, err, nil, place, "cut off")
	}
	for _, p := range packings {
		halved := packing{codec: p.codec, pack: func(src []byte) []byte { packed := p.pack(src); return packed[:len(packed)/2] }}
		_, _, err := valuesOf(9, craft(at(9), halved, numbered(100)...))
		fails(t, err, nil, place)
	}
}

func TestBatchPastTheLimitIsRefused(t *testing.T) {
	// A frame that declares a terabyte.
	bomb := binary.LittleEndian.AppendUint64([]byte{0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0}, 1<<40)
	_, _, err := valuesOf(0, craft(at(0), packing{codec: zstdCodec, pack: func([]byte) []byte { return bomb }}, "a"))
	fails(t, err, ErrBatchTooLarge)
}

func TestFindingABatchTooLargeTakesLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks 260 MiB")
	}
	zeros := make([]byte, 1<<20)
	for _, p := range packings {
		if p.codec != gzipCodec && p.name != "zstd-streamed" {
			continue
		}
		// Both formats allow one stream after another.
		bomb := craft(at(0), packing{codec: p.codec, pack: func([]byte) []byte { return bytes.Repeat(p.pack(zeros), 260) }}, "a")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := valuesOf(0, bomb)
		runtime.ReadMemStats(&after)
		fails(t, err, ErrBatchTooLarge)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 16<<20 {
			t.Errorf("%s: %d bytes were allocated", p.name, allocated)
		}
	}
}

func TestVarintMatchesTheStandardLibrary(t *testing.T) {
	for _, around := range []int64{0, 1 << 6, 1 << 13, 1 << 20, 1 << 62} {
		for _, value := range []int64{around - 1, around, around + 1, -around - 1, -around, -around + 1} {
			encoded := binary.AppendVarint([]byte{0xff}, value)
			for _, b := range [][]byte{encoded, append(slices.Clone(encoded), 0xff, 0xff)} {
				if got, next := varint(b, 1); got != value || next != len(encoded) {
					t.Errorf("%d: got %d, ending at %d", value, got, next)
				}
			}
		}
	}
}

func FuzzWalk(f *testing.F) {
	for _, p := range packings {
		f.Add(slices.Concat(craft(by(1, 0), p, "x"), marker(1, 1, abortKey), craft(at(2), p, numbered(4)...)), int64(0))
	}
	withHeaders, _, _ := encodeBatch([]*Message{{Key: []byte("k"), Headers: []Header{{Key: []byte("h")}}}}, batchBytes, true, stamp{})
	f.Add(withHeaders[4:], int64(0))
	var s Scanner
	f.Fuzz(func(t *testing.T, data []byte, from int64) {
		// Mend the checksums, or no mutation would get past them.
		data = bytes.Clone(data)
		for rest := data; len(rest) >= atRecords; {
			size := atLeaderEpoch + int(binary.BigEndian.Uint32(rest[atLength:]))
			if size < atRecords || size > len(rest) {
				break
			}
			seal(rest[:size])
			rest = rest[size:]
		}
		var fetched Fetch
		last := int64(-1)
		_ = visitAll(&fetched, &s, &origin{offset: from}, data, []abortedTransaction{{ProducerID: 1}}, func() {
			if s.Offset < from || s.Offset <= last || s.Offset >= fetched.Next {
				t.Fatalf("offset %d after %d, in a fetch from %d to %d", s.Offset, last, from, fetched.Next)
			}
			last = s.Offset
			s.Headers()
		})
	})
}

func BenchmarkScan(b *testing.B) {
	values := numbered(10_000)
	for _, p := range packings {
		for _, size := range []int{1, 300, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", p.name, size), func(b *testing.B) {
				var data []byte
				records := max(size, 900)
				for first := 0; first < records; first += size {
					data = append(data, craft(at(int64(first)), p, values[first:first+size]...)...)
				}
				f, s, from := new(Fetch), new(Scanner), new(origin)
				b.ReportAllocs()
				for b.Loop() {
					if err := visitAll(f, s, from, data, nil, func() {}); err != nil {
						b.Fatal(err)
					}
				}
				perRecord(b, records)
			})
		}
	}
}

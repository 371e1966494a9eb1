package kafka

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The records' varints have every length, so that they go both the usual way and the general one.
func TestScannerFindsWhatFranzGoWrote(t *testing.T) {
	type seen struct {
		Record
		Headers int
	}
	random := rand.New(rand.NewPCG(1, 1))
	text := func() []byte {
		if size := []int{-1, 0, 3, 3, 50, 63, 64, 70, 9000}[random.IntN(9)]; size >= 0 {
			return bytes.Repeat([]byte{byte(random.Uint32())}, size)
		}
		return nil
	}
	for round := range 60 {
		header := kmsg.RecordBatch{Magic: magic, FirstOffset: 1000, FirstTimestamp: 1 << 40, LastOffsetDelta: int32(random.IntN(2) * 8000)}
		from := header.FirstOffset + int64(random.IntN(2)*random.IntN(100))
		var want, got []seen
		var r kmsg.Record
		for range 1 + random.IntN(600) {
			header.LastOffsetDelta++
			r.Length, r.Value, r.Headers = 0, bytes.Repeat([]byte{2}, 40+random.IntN(40)), nil
			if round < 30 || random.IntN(round) == 0 { // otherwise it goes on with a series
				header.LastOffsetDelta += int32(random.IntN(10) / 9 * random.IntN(5))
				r = kmsg.Record{TimestampDelta64: random.Int64N(1<<random.IntN(16)) - 2, Key: text(), Value: text()}
			}
			if round%2 == 1 && random.IntN(round) == 0 {
				r.Headers = make([]kmsg.Header, 1)
			}
			r.OffsetDelta = header.LastOffsetDelta
			r.Length = int32(len(r.AppendTo(nil)) - 1)
			header.Records, header.NumRecords = r.AppendTo(header.Records), header.NumRecords+1
			if offset := header.FirstOffset + int64(r.OffsetDelta); offset >= from {
				want = append(want, seen{Record{offset, header.FirstTimestamp + r.TimestampDelta64, r.Key, r.Value}, len(r.Headers)})
			}
		}
		header.Length = int32(atRecords - atLeaderEpoch + len(header.Records))
		batch, s := header.AppendTo(nil), new(Scanner)
		seal(batch)
		err := visitAll(new(Fetch), s, &origin{offset: from}, batch, nil, func() {
			got = append(got, seen{s.Record, len(s.Headers())})
			if len(s.Headers()) > 0 && !s.Run.HasHeaders {
				t.Fatalf("round %d: the run of offset %d is said to have no headers", round, s.Offset)
			}
		})
		same := cmp.Comparer(func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) })
		if diff := cmp.Diff(want, got, same); err != nil || diff != "" {
			t.Fatalf("round %d: %v\n%.2000s", round, err, diff)
		}
	}
}

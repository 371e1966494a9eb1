package kafka

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// someBatch may be damaged behind its checksum.
func someBatch(random *rand.Rand, offset int64, damaged bool) (batch []byte, next int64) {
	header := kmsg.RecordBatch{Magic: magic, FirstOffset: offset, FirstTimestamp: 1<<40 + offset, NumRecords: []int32{1, 1, 1, 3, 20, 100}[random.IntN(6)]}
	for i := range header.NumRecords {
		r := kmsg.Record{OffsetDelta: i, TimestampDelta64: int64(i), Key: fmt.Append(nil, offset), Headers: make([]kmsg.Header, random.IntN(9)/8)}
		if random.IntN(9) > 0 {
			r.Value = bytes.Repeat([]byte{byte(i)}, random.IntN(200))
		}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		header.Records, header.LastOffsetDelta = r.AppendTo(header.Records), i
	}
	if damaged {
		header.Records[[]int{0, len(header.Records) - 1}[random.IntN(2)]] += 2
	}
	if random.IntN(2) == 0 {
		header.Attributes, header.Records = int16(lz4Codec), lz4With()(header.Records)
	}
	header.Length = int32(atRecords - atLeaderEpoch + len(header.Records))
	batch = header.AppendTo(nil)
	seal(batch)
	return batch, offset + int64(header.NumRecords)
}

func TestGatheredBatchesReadAsTheyDoAlone(t *testing.T) {
	random, gathered := rand.New(rand.NewPCG(1, 1)), 0
	var g Gatherer
	for round := range 20 {
		var data, batch []byte
		for n, offset := 0, int64(0); n < 40; n++ {
			batch, offset = someBatch(random, offset, round%2 == 0 && n == 30)
			data = append(data, batch...)
		}
		var f Fetch
		if err := f.walk(&origin{offset: int64(round % 3)}, data, nil); err != nil {
			t.Fatal(err)
		}
		read := func(gathers bool) (seen []string) {
			var s Scanner
			note := func() { seen = append(seen, fmt.Sprint(s.Record, s.Value == nil, s.Headers())) }
			for batches := f.Batches; len(batches) > 0 && s.Err() == nil; {
				taken, most := 0, 1+random.IntN(300)
				if gathers {
					taken = g.Gather(&s, batches, most, 4000)
				}
				for i := 0; taken > 0 && i < min(s.Run.Len, most); i++ {
					s.Select(i)
					note()
					if len(s.Headers()) > 0 && !s.Run.HasHeaders {
						t.Fatalf("round %d: the run of offset %d is said to have no headers", round, s.Offset)
					}
				}
				for ok := taken == 0 && s.Start(&batches[0]) == nil; ok && s.Next(); {
					note()
				}
				batches, gathered = batches[max(taken, 1):], gathered+taken
			}
			return append(seen, fmt.Sprint(s.Err()))
		}
		if got, want := read(true), read(false); !slices.Equal(got, want) {
			t.Fatalf("round %d:\n got %.2000q\nwant %.2000q", round, got, want)
		}
	}
	if gathered < 400 {
		t.Errorf("only %d batches were gathered", gathered)
	}
}

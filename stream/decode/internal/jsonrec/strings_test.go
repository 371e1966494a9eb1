package jsonrec

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/stream/decode/internal/route"
)

func TestPlainLengthsStopAtTheFirstSpecialByte(t *testing.T) {
	const specials = "\"\\\x00\x1f\x80\xff"
	random := rand.New(rand.NewPCG(1, 1))
	data := bytes.Repeat([]byte(" !#[]a~\x7f"), 2000)
	for range 150 {
		data[random.IntN(len(data)*3/4)] = specials[random.IntN(len(specials))]
	}
	var places, lengths [route.RunRecords]uint32
	var run route.Run
	run.Start(data, places[:], places[:], 0)
	portable := func(data []byte, some records, places, lengths *[route.RunRecords]uint32) {
		plainLengthsPortable(data, some, places, lengths, longestSwept)
	}
	for range 20 {
		for i := range places {
			places[i] = random.Uint32N(uint32(len(data)) + 1)
		}
		for _, kernel := range []func([]byte, records, *[route.RunRecords]uint32, *[route.RunRecords]uint32){plainLengths, portable} {
			kernel(data, run.All(), &places, &lengths)
			for i, place := range places {
				rest, got := data[min(int(place)+1, len(data)):], int(lengths[i])
				want := slices.IndexFunc(append(slices.Clip(rest), 0), func(c byte) bool { return c < ' ' || c >= 0x80 || c == '"' || c == '\\' })
				if mayStopShort := got > longestSwept || got+32 > len(rest); got > want || got < want && !mayStopShort {
					t.Fatalf("from %d there are %d plain bytes, not %d", place, want, got)
				}
			}
		}
	}
}

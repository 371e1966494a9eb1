package jsonrec

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/stream/decode/internal/route"
)

func TestALeadMatchesWhereItIsAPrefix(t *testing.T) {
	random, data := rand.New(rand.NewPCG(1, 1)), make([]byte, 300)
	for i := range data {
		data[i] = "aaaaaaaaab"[random.IntN(10)]
	}
	for size := 1; size < 24; size++ {
		var l lead
		l.set(data[size : 2*size])
		var starts [route.RunRecords]uint32
		for i := range starts {
			starts[i] = random.Uint32N(uint32(len(data) - 24))
		}
		for _, match := range []func(*route.Run, records, *[route.RunRecords]uint8) records{l.match, l.matchPortable} {
			var run route.Run
			run.Start(data, starts[:], starts[:], 0)
			matched := match(&run, run.All(), new([route.RunRecords]uint8))
			for i, start := range starts {
				want, place := bytes.HasPrefix(data[start:], l.text), start
				if want {
					place += uint32(size)
				}
				if slices.Contains(matched, uint8(i)) != want || run.At[i] != place {
					t.Fatalf("%q at %d: the record stands at %d, not %d", l.text, start, run.At[i], place)
				}
			}
		}
	}
}

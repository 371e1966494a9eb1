package column

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestSkipASCIILeavesEveryOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		data := bytes.Repeat([]byte{'a'}, 400+Padding)
		for range random.IntN(8) {
			data[random.IntN(len(data))] = 0x80
		}
		var spans []uint64
		for range random.IntN(Overrun + 1) {
			to := random.IntN(401)
			spans = append(spans, Span(random.IntN(to+1), to))
		}
		for _, skip := range []func(*Rests, []byte, []uint64) int{(*Rests).SkipASCII, (*Rests).skipASCIIPortable} {
			var rests Rests
			left := map[int]uint64{}
			for n := range skip(&rests, data, spans) {
				left[int(rests.Indexes[n])] = rests.Spans[n]
			}
			for i, span := range spans {
				from, to := Bounds(span)
				rest, end := Bounds(cmp.Or(left[i], Span(to, to)))
				needless := rest < to && to-from <= 4*Padding && utf8.Valid(data[from:to])
				if rest < from || end != to || !utf8.Valid(data[from:rest]) || needless {
					t.Fatalf("%q has the rest %d..%d", data[from:to], rest-from, end-from)
				}
			}
		}
	}
}

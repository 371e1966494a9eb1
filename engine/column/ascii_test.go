package column

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNotASCIIFindsEveryOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		data := bytes.Repeat([]byte{'a'}, 400+Padding)
		for range random.IntN(8) {
			data[random.IntN(len(data))] = 0x80
		}
		var spans []uint64
		var want []uint8
		for i := range random.IntN(Overrun + 1) {
			to := random.IntN(401)
			from := random.IntN(to + 1)
			spans = append(spans, Span(from, to))
			if slices.Contains(data[from:to], 0x80) {
				want = append(want, uint8(i))
			}
		}
		got, portable := NotASCII(data, spans, new(Indexes)), notASCIIPortable(data, spans, new(Indexes))
		if !slices.Equal(got, want) || !slices.Equal(portable, want) {
			t.Fatalf("%q at %x: got %v and %v, want %v", data, spans, got, portable, want)
		}
	}
}

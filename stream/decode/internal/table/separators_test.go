package table

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

func TestKernelsFindEverySeparator(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text, sparseness, start := make([]byte, block*random.IntN(8)), 1+random.IntN(12), random.IntN(1<<20)
		var want []uint32
		for i := range text {
			text[i] = ",-\xac\x00abcdefgh"[random.IntN(sparseness)]
			if text[i] == ',' {
				want = append(want, uint32(start+i))
			}
		}
		found := make([]uint32, len(text)+8)
		if got := found[:separatorsPortable(text, ',', start, found)]; !slices.Equal(got, want) {
			t.Fatalf("%q: the portable kernel finds %v, not %v", text, got, want)
		}
		clear(found)
		if bitmap.HasAVX2 && !slices.Equal(found[:separatorsAVX2(text, ',', start, found, &setBits)], want) {
			t.Fatalf("%q: the vector kernel finds %v, not %v", text, found, want)
		}
	}
}

func TestKernelsFindEqualPlaces(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for count := range column.Overrun + 1 {
		var places, others [column.Overrun]uint32
		var want, portable column.Selection
		for i := range places {
			places[i] = random.Uint32()
			others[i] = places[i] ^ random.Uint32N(2)<<random.IntN(32)
			if i < count && places[i] == others[i] {
				want.Add(uint8(i))
			}
		}
		equalPortable(places[:count], &others, &portable)
		if got := whereEqual(places[:count], &others, new(column.SelectFirst(count))); got != want || portable != want {
			t.Fatalf("of %d places, %x and %x are found equal, not %x", count, got, portable, want)
		}
	}
}

package bitmap

import (
	"math/rand/v2"
	"testing"
)

func TestEveryCountKernelAgreesWithCountingBits(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	tiles := make([]Tile, 21)
	for i := range tiles {
		for row := range 64 * TileWords {
			if random.IntN(len(tiles)-1) < i {
				Bitmap(tiles[i][:]).Set(row)
			}
		}
	}
	if usable, offered := len(CountKernels()), len(vectorCountKernels())+1; usable != offered {
		t.Errorf("only %d of this processor's %d kernels passed their check", usable, offered)
	}
	for _, kernel := range CountKernels() {
		t.Run(kernel.Name, func(t *testing.T) {
			for i := range tiles {
				counts := make([]uint32, len(tiles))
				kernel.Count(&tiles[i], tiles, counts)
				kernel.Count(&tiles[i], tiles, counts)
				for j, got := range counts {
					var both Tile
					some, want := Intersect(&both, &tiles[i], &tiles[j]), uint32(0)
					for row := range 64 * TileWords {
						if Bitmap(tiles[i][:]).Get(row) && Bitmap(tiles[j][:]).Get(row) {
							want++
						}
					}
					if got != 2*want || some != (want > 0) || Bitmap(both[:]).Count(0, 64*TileWords) != int(want) {
						t.Fatalf("tiles %d and %d: counted %d in two calls, and they share %d", i, j, got, want)
					}
				}
			}
		})
	}
}

func TestCommonCountsRowByRow(t *testing.T) {
	random := rand.NewPCG(3, 4)
	for _, words := range []int{0, 1, TileWords - 1, TileWords, 3*TileWords + 5} {
		a, b, want := make(Bitmap, words), make(Bitmap, words+2), 0
		for w := range a {
			a[w], b[w] = random.Uint64(), random.Uint64()
		}
		for row := range 64 * words {
			want += int(bit(a.Get(row) && b.Get(row)))
		}
		if got := Common(a, b); got != want {
			t.Errorf("%d words share %d rows, not %d", words, want, got)
		}
	}
}

func TestAKernelThatMissesOneWordIsFaulty(t *testing.T) {
	for w := range TileWords {
		kernel := CountKernel{run: func(within *Tile, tiles []Tile, counts []uint32) {
			short := *within
			short[w] = 0
			countPortable(&short, tiles, counts)
		}}
		if !kernel.faulty() {
			t.Errorf("the check overlooks word %d", w)
		}
	}
}

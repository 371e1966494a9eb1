package bitmap

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"unsafe"
)

// TileWords is the length of a Tile: long enough that summing a vector's lanes costs little beside counting.
const TileWords = 64

// Tile holds the bits of 4,096 rows.
type Tile = [TileWords]uint64

// Intersect sets a tile to the rows that two others share, and reports whether there are any.
func Intersect(to, a, b *Tile) bool {
	var some uint64
	for w := 0; w < TileWords; w += 4 {
		w0, w1, w2, w3 := a[w]&b[w], a[w+1]&b[w+1], a[w+2]&b[w+2], a[w+3]&b[w+3]
		to[w], to[w+1], to[w+2], to[w+3] = w0, w1, w2, w3
		some |= w0 | w1 | w2 | w3
	}
	return some != 0
}

// A CountKernel counts the rows that tiles share. All kernels give the same counts.
type CountKernel struct {
	Name string
	run  func(within *Tile, tiles []Tile, counts []uint32)
}

// Count adds to counts[i] the number of rows that are set both in within and in tiles[i].
func (k CountKernel) Count(within *Tile, tiles []Tile, counts []uint32) {
	k.run(within, tiles, counts[:len(tiles)])
}

// CountKernels lists the kernels that this processor runs, fastest first. Few test machines have AVX-512, so each
// vector kernel must first agree with the portable one, here, or it is left out.
var CountKernels = sync.OnceValue(func() []CountKernel {
	return append(slices.DeleteFunc(vectorCountKernels(), CountKernel.faulty), CountKernel{"portable", countPortable})
})

// Common counts the rows that are in both a and b, which must be no shorter.
func Common(a, b Bitmap) (n int) {
	if len(a) >= TileWords {
		kernel, count := CountKernels()[0], make([]uint32, 1)
		for ; len(a) >= TileWords; a, b = a[TileWords:], b[TileWords:] {
			kernel.run((*Tile)(a), unsafe.Slice((*Tile)(b), 1), count)
		}
		n = int(count[0])
	}
	for w, word := range a {
		n += bits.OnesCount64(word & b[w])
	}
	return n
}

func countPortable(within *Tile, tiles []Tile, counts []uint32) {
	for i := range tiles {
		tile, n := &tiles[i], 0
		for w := 0; w < TileWords; w += 4 {
			n += bits.OnesCount64(within[w]&tile[w]) + bits.OnesCount64(within[w+1]&tile[w+1]) +
				bits.OnesCount64(within[w+2]&tile[w+2]) + bits.OnesCount64(within[w+3]&tile[w+3])
		}
		counts[i] += uint32(n)
	}
}

// faulty tries the kernel on an empty tile, a full one, one for each single word, and random ones.
func (k CountKernel) faulty() bool {
	random := rand.NewPCG(1, 2)
	tiles := make([]Tile, 2+TileWords+8)
	for w := range TileWords {
		tiles[1][w], tiles[2+w][w] = ^uint64(0), ^uint64(0)
		for i := 2 + TileWords; i < len(tiles); i++ {
			tiles[i][w] = random.Uint64()
		}
	}
	got, want := make([]uint32, len(tiles)), make([]uint32, len(tiles))
	for _, i := range []int{0, 1, len(tiles) - 2, len(tiles) - 1} {
		for _, some := range [][]Tile{tiles, tiles[:i]} {
			k.Count(&tiles[i], some, got)
			countPortable(&tiles[i], some, want)
		}
		if !slices.Equal(got, want) {
			return true
		}
	}
	return false
}

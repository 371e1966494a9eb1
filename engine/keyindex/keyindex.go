// Package keyindex is a hash table for lists of keys that are too long to be held in a map.
package keyindex

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"runtime"

	"pacstream/engine/spare"
)

// Index finds the number of a key in a list that its owner keeps. Unlike a map it holds no pointers, and it can say
// where a key is likely to be without waiting to compare it. The zero value is empty.
type Index struct {
	slots []slot // at most two thirds full
	used  int
}

type slot struct{ hash, number uint32 } // the number counts from 1

var (
	indexSeed  = maphash.MakeSeed()
	spareSlots spare.Pool[slot]
)

// Hash returns the hash under which an Index keeps a key.
func Hash(key []byte) uint32 { return uint32(maphash.Bytes(indexSeed, key)) }

// HashString is Hash for a string.
func HashString(key string) uint32 { return uint32(maphash.String(indexSeed, key)) }

// Len is the number of keys.
func (x *Index) Len() int { return x.used }

// Reserve makes room for so many keys in all.
func (x *Index) Reserve(keys int) {
	needed := uint(keys)*3/2 + 1
	if needed <= uint(len(x.slots)) {
		return
	}
	old := x.slots
	x.slots = spareSlots.Zeros(1 << bits.Len(needed))
	for _, s := range old {
		if s.number != 0 {
			x.place(s)
		}
	}
	spareSlots.Give(old)
}

// Release empties the index, and hands its memory to later ones. No copy of it may be used again.
func (x *Index) Release() {
	spareSlots.Give(x.slots)
	*x = Index{}
}

// Add gives the next number, counting from 0, to a key.
func (x *Index) Add(hash uint32) {
	x.used++
	x.Reserve(x.used)
	x.place(slot{hash, uint32(x.used)})
}

func (x *Index) place(s slot) {
	mask := uint32(len(x.slots) - 1)
	i := s.hash & mask
	for x.slots[i].number != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = s
}

// Matches yields the numbers of the keys that have a hash.
func (x *Index) Matches(hash uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		mask := uint32(len(x.slots) - 1)
		for i := hash & mask; x.used > 0 && x.slots[i].number != 0; i = (i + 1) & mask {
			if s := x.slots[i]; s.hash == hash && !yield(int(s.number-1)) {
				return
			}
		}
	}
}

// Guess appends, for each hash that some key has, the number of the first such key. The index must not be empty.
// The first loop is so tight that its waits for memory overlap, which makes this far quicker than Matches on each.
func (x *Index) Guess(numbers []int, hashes []uint32) []int {
	mask, sum := uint32(len(x.slots)-1), uint32(0)
	for _, hash := range hashes {
		sum += x.slots[hash&mask].number
	}
	runtime.KeepAlive(sum)
	for _, hash := range hashes {
		for number := range x.Matches(hash) {
			numbers = append(numbers, number)
			break
		}
	}
	return numbers
}

// Package keyindex is a hash table for lists of keys that are too long to be held in a map.
package keyindex

import (
	"hash/maphash"
	"iter"
	"math/bits"
)

// Index finds the number of a key in a list that its owner keeps. Unlike a map it holds no pointers, and it can say
// where a key is likely to be without waiting to compare it. The zero value is empty.
type Index struct {
	slots []slot // at most two thirds full
	used  int
}

type slot struct{ hash, number uint32 } // the number counts from 1

var indexSeed = maphash.MakeSeed()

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
	x.slots = make([]slot, 1<<bits.Len(needed))
	for _, s := range old {
		if s.number != 0 {
			x.place(s)
		}
	}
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

// Guess replaces each hash with the number of the key that most likely has it. The index must not be empty.
func (x *Index) Guess(hashes []uint32) {
	mask := uint32(len(x.slots) - 1)
	for i, hash := range hashes {
		number, second := x.slots[hash&mask].number, x.slots[(hash+1)&mask]
		if second.hash == hash {
			number = second.number
		}
		hashes[i] = max(number, 1) - 1
	}
}

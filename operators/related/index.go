package related

import (
	"encoding/binary"
	"math/bits"
)

// index leads from a key to the latest of its entries in a log. It holds only a few bits of each key, so a match must be
// checked against the entry, and it grows by reading the log again. Nothing is ever removed: a slot whose entry was
// dropped stays until then.
type index struct {
	// The buckets are in pages, so that an index grows by adding some and leaves no garbage of its own size.
	pages   [][]bucket
	buckets int
	used    int // slots
	// A slot's word has, in the bits of this mask, a reference that counts from base. The others are from its key.
	mask uint32
	base int64
}

// bucket fills a line of the processor's cache. Keys that find it full go to the next.
type bucket struct {
	tags  [bucketSlots]byte
	used  uint32
	words [bucketSlots]uint32
}

const (
	bucketSlots = 12
	pageBuckets = 1 << 12
	// An index is built with so many keys for each bucket, and built again at so many.
	fewestPerBucket, mostPerBucket = 7, 10
	// indexBytes is about what it takes for a key when it has just been built.
	indexBytes = 10
)

// slot is where a key is, or where it would go.
type slot struct {
	bucket   *bucket
	position uint32
}

func (k key) tag() byte { return byte(k.high) }

// reference returns that in a slot, or zero if the slot cannot be the key's.
func (x *index) reference(b *bucket, position uint32, k key) int64 {
	if word := b.words[position] ^ uint32(k.high)&^x.mask; word <= x.mask {
		return x.base + int64(word)
	}
	return 0
}

// needsRoom reports whether it must be built again before it takes an entry.
func (x *index) needsRoom(reference int64) bool {
	return x.used >= mostPerBucket*x.buckets || reference-x.base > int64(x.mask)
}

func (x *index) home(k key) int { return int(k.high >> 32 * uint64(x.buckets) >> 32) }

func (x *index) bucket(at int) *bucket { return &x.pages[uint(at)/pageBuckets][uint(at)%pageBuckets] }

func (x *index) after(at int) int {
	if at+1 == x.buckets {
		return 0
	}
	return at + 1
}

// matches has a bit for each position whose tag may be the key's.
func (b *bucket) matches(k key) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	wanted := uint64(k.tag()) * ones
	low, high := binary.LittleEndian.Uint64(b.tags[:8])^wanted, uint64(binary.LittleEndian.Uint32(b.tags[8:]))^wanted
	return (low-ones)&^low&tops>>7 | (high-ones)&^high&(tops>>32)>>3
}

func firstPosition(matches uint64) uint32 {
	bit := uint32(bits.TrailingZeros64(matches))
	return bit/8 + bit&4*2
}

// free returns where a key goes that is known to be new.
func (x *index) free(k key) slot {
	at := x.home(k)
	for x.bucket(at).used == bucketSlots {
		at = x.after(at)
	}
	return slot{x.bucket(at), x.bucket(at).used}
}

func (x *index) set(s slot, k key, reference int64) {
	if s.position == s.bucket.used {
		s.bucket.used++
		x.used++
	}
	s.bucket.tags[s.position], s.bucket.words[s.position] = k.tag(), uint32(k.high)&^x.mask|uint32(reference-x.base)
}

// countFrom returns the slots whose references are not before a given one.
func (x *index) countFrom(reference int64) (slots int64) {
	if reference <= x.base+1 {
		return int64(x.used)
	}
	for at := range x.buckets {
		for _, word := range &x.bucket(at).words {
			slots += (reference - x.base - 1 - int64(word&x.mask)) >> 63 & 1
		}
	}
	return slots
}

// reset empties the index for so many keys, whose references come after base, and by up to some distance.
func (x *index) reset(keys, base, distance int64) {
	x.buckets = int(keys/fewestPerBucket) + 4
	former := x.pages
	x.pages = make([][]bucket, (x.buckets+pageBuckets-1)/pageBuckets)
	copy(x.pages, former)
	for i := range x.pages {
		if size := min(x.buckets, pageBuckets); len(x.pages[i]) < size || len(x.pages[i]) > 2*size {
			x.pages[i] = make([]bucket, size)
		}
		// New memory too: if its first use were a read, the system would map it twice.
		clear(x.pages[i])
	}
	x.used, x.base, x.mask = 0, base, uint32(1<<min(bits.Len64(uint64(distance)), 32)-1)
}

// Package recycle keeps large buffers for another use, so that bytes on their way through make no garbage.
package recycle

import (
	"math/bits"
	"sync"
)

// Sizes go up by quarters of a power of two. Smaller and larger buffers are left to the collector.
const smallest, largest = 1 << 12, 1 << 20

var pools [4 * 21]sync.Pool

// classOf rounds a size up.
func classOf(size int) (pool *sync.Pool, capacity int) {
	shift := bits.Len(uint(size-1)) - 3
	quarters := (size-1)>>shift + 1
	return &pools[4*shift+quarters], quarters << shift
}

// Get returns an empty buffer with room for so many bytes, and up to a quarter more.
func Get(size int) []byte {
	if size < smallest || size > largest {
		return make([]byte, 0, size)
	}
	pool, capacity := classOf(size)
	if spare, found := pool.Get().(*[]byte); found {
		return *spare
	}
	return make([]byte, 0, capacity)
}

// Put takes a buffer of whose memory nothing is used any more. It need not have come from Get.
func Put(buffer []byte) {
	if cap(buffer) < smallest || cap(buffer) > largest {
		return
	}
	if pool, capacity := classOf(cap(buffer)); capacity == cap(buffer) {
		pool.Put(new(buffer[:0]))
	}
}

// Shared is a buffer that is put back by the last of its users. They must be of one goroutine. A nil one does nothing.
type Shared struct {
	buffer []byte
	users  int
}

// Share makes the caller the first user.
func Share(buffer []byte) *Shared { return &Shared{buffer, 1} }

// Use adds a user.
func (s *Shared) Use() {
	if s != nil {
		s.users++
	}
}

// Done takes one away.
func (s *Shared) Done() {
	if s == nil {
		return
	}
	s.users--
	if s.users == 0 {
		Put(s.buffer)
	}
}

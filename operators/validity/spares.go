package validity

import (
	"math/bits"
	"sync"
)

// spares keeps the arrays of tables that are done with, by capacity. A table lives for one batch or one tick, so
// without this most of a monitor's garbage would be tables.
type spares[T any] struct {
	byClass [64 * classesPerDoubling]sync.Pool
}

var (
	spareGroups  spares[member]
	spareKeys    spares[byte]
	spareCounts  spares[int64]
	spareHeads   spares[link]
	spareSamples spares[sample]
)

const (
	classesPerDoubling = 4
	// Shorter arrays cost less to make than to keep.
	shortestSpare = 64
)

// classOf rounds a capacity down to three significant bits.
func classOf(capacity int) (class, rounded int) {
	shift := bits.Len(uint(capacity)) - 3
	return shift*classesPerDoubling + capacity>>shift - classesPerDoubling, capacity >> shift << shift
}

// take returns an empty slice with room for so many items.
func (s *spares[T]) take(room int) []T {
	if room <= shortestSpare {
		return make([]T, 0, room)
	}
	class, below := classOf(room - 1)
	if items := s.get(class + 1); items != nil {
		return items
	}
	return make([]T, 0, below+1<<(class/classesPerDoubling))
}

func (s *spares[T]) zeros(n int) []T {
	items := s.take(n)[:n]
	clear(items)
	return items
}

// give takes a slice that nothing refers to any more.
func (s *spares[T]) give(items []T) {
	if cap(items) > shortestSpare {
		class, _ := classOf(cap(items))
		s.byClass[class].Put(new(items[:0]))
	}
}

// grow makes room for more items, by doubling. Nothing else may refer to the slice.
func (s *spares[T]) grow(items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return s.double(items, more)
}

// double prefers a spare that is much larger, since a table that grows is likely to end as large as the last one did.
func (s *spares[T]) double(items []T, more int) []T {
	const mostDoublings = 5
	room := max(2*len(items), len(items)+more)
	var grown []T
	if room > shortestSpare {
		class, _ := classOf(room - 1)
		for larger := class + mostDoublings*classesPerDoubling; grown == nil && larger > class; larger-- {
			grown = s.get(larger)
		}
	}
	if grown == nil {
		grown = s.take(room)
	}
	grown = append(grown, items...)
	s.give(items)
	return grown
}

func (s *spares[T]) get(class int) []T {
	if items, ok := s.byClass[class].Get().(*[]T); ok {
		return *items
	}
	return nil
}

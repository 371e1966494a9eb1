// Package spare keeps large arrays that are done with, so that what lives for one batch or one tick makes no garbage.
package spare

import (
	"math/bits"
	"sync"
)

// Pool keeps arrays by capacity. The zero value is empty, and it is safe for concurrent use.
type Pool[T any] struct {
	byClass [64 * classesPerDoubling]sync.Pool
}

const (
	classesPerDoubling = 4
	// Shorter arrays cost less to make than to keep.
	shortest = 64
)

// classOf rounds a capacity down to three significant bits.
func classOf(capacity int) (class, rounded int) {
	shift := bits.Len(uint(capacity)) - 3
	return shift*classesPerDoubling + capacity>>shift - classesPerDoubling, capacity >> shift << shift
}

// Take returns an empty slice with room for so many items, and for at most about twice as many.
func (p *Pool[T]) Take(room int) []T {
	if room <= shortest {
		return make([]T, 0, room)
	}
	class, below := classOf(room - 1)
	for larger := class + 1; larger <= class+classesPerDoubling; larger++ {
		if items := p.get(larger); items != nil {
			return items
		}
	}
	return make([]T, 0, below+1<<(class/classesPerDoubling))
}

// Zeros returns so many zero items.
func (p *Pool[T]) Zeros(n int) []T {
	items := p.Take(n)[:n]
	clear(items)
	return items
}

// Give takes a slice that nothing refers to any more.
func (p *Pool[T]) Give(items []T) {
	if cap(items) > shortest {
		class, _ := classOf(cap(items))
		p.byClass[class].Put(new(items[:0]))
	}
}

// Grow makes room for more items, by doubling. Nothing else may refer to the slice.
func (p *Pool[T]) Grow(items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return p.Reserve(items, max(2*len(items), len(items)+more))
}

// Reserve makes room for so many items in all. Nothing else may refer to the slice.
func (p *Pool[T]) Reserve(items []T, room int) []T {
	if room <= cap(items) {
		return items
	}
	grown := append(p.Take(room), items...)
	p.Give(items)
	return grown
}

func (p *Pool[T]) get(class int) []T {
	if items, ok := p.byClass[class].Get().(*[]T); ok {
		return *items
	}
	return nil
}

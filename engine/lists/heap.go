package lists

import "slices"

// Heap is a heap.Interface whose first item comes before all others.
type Heap[T interface{ Before(T) bool }] []T

func (h Heap[T]) Len() int           { return len(h) }
func (h Heap[T]) Less(i, j int) bool { return h[i].Before(h[j]) }
func (h Heap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

// Push is for heap.Push.
func (h *Heap[T]) Push(item any) { *h = append(*h, item.(T)) }

// Pop is for heap.Pop. It returns nil, which saves an allocation: read the first item beforehand.
func (h *Heap[T]) Pop() any {
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return nil
}

package operators

import (
	"cmp"
	"slices"
)

// Draw is an item with its rank.
type Draw[T cmp.Ordered] struct {
	Rank uint64
	Item T
}

// Lowest is a fair sample that does not depend on the order of its items: it keeps those of lowest rank.
type Lowest[T cmp.Ordered] struct {
	Room int
	// Distinct keeps only one of draws that are equal.
	Distinct bool

	draws []Draw[T] // the first Room count; others may linger
	full  bool
	bar   uint64 // once full, the highest rank that may still get in
}

// Admits reports whether an item of that rank may get in, and so is worth making.
func (l *Lowest[T]) Admits(rank uint64) bool { return !l.full || rank <= l.bar }

// Add offers items to the sample.
func (l *Lowest[T]) Add(draws ...Draw[T]) {
	if l.draws = append(l.draws, draws...); len(l.draws) >= 2*l.Room {
		l.Draws()
	}
}

// Merge adds another sample, whose room it takes if that is larger.
func (l *Lowest[T]) Merge(other *Lowest[T]) {
	l.Room = max(l.Room, other.Room)
	l.Add(other.draws...)
}

// Draws returns the sample, lowest first.
func (l *Lowest[T]) Draws() []Draw[T] {
	slices.SortFunc(l.draws, func(a, b Draw[T]) int {
		if a.Rank != b.Rank {
			return cmp.Compare(a.Rank, b.Rank)
		}
		return cmp.Compare(a.Item, b.Item)
	})
	if l.Distinct {
		l.draws = slices.Compact(l.draws)
	}
	if len(l.draws) > l.Room {
		l.full, l.bar = true, l.draws[l.Room].Rank
		l.draws = slices.Delete(l.draws, l.Room, len(l.draws))
	}
	return l.draws
}

// Partial reports whether Draws has left an item out.
func (l *Lowest[T]) Partial() bool { return l.full }

// Held returns the draws that take up memory, in no order.
func (l *Lowest[T]) Held() []Draw[T] { return l.draws }

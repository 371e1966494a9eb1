package operators

import (
	"cmp"
	"math"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/wire"
)

// Item is what a sample holds. Its order breaks ties of rank, which records of different sources can share.
type Item[T any] interface{ Compare(T) int }

// Packed is an Item that is only bytes.
type Packed string

// Compare orders by bytes.
func (p Packed) Compare(other Packed) int { return cmp.Compare(p, other) }

// Draw is an item with its rank.
type Draw[T Item[T]] struct {
	Rank uint64
	Item T
}

// Compare orders draws by rank, and then by item.
func (d Draw[T]) Compare(other Draw[T]) int {
	if d.Rank != other.Rank {
		return cmp.Compare(d.Rank, other.Rank)
	}
	return d.Item.Compare(other.Item)
}

// Lowest is a fair sample that does not depend on the order of its items: it keeps those of lowest rank.
type Lowest[T Item[T]] struct {
	Room int
	// Distinct keeps only one of draws that are equal.
	Distinct bool

	draws []Draw[T] // the first Room count; others may linger
	full  bool
	bar   uint64 // once full, the highest rank that may still get in
}

// Admits reports whether an item of that rank may get in, and so is worth making.
func (l *Lowest[T]) Admits(rank uint64) bool { return rank <= l.Bar() }

// Bar is the highest rank that may still get in.
func (l *Lowest[T]) Bar() uint64 {
	if !l.full {
		return math.MaxUint64
	}
	return l.bar
}

// Add offers items to the sample.
func (l *Lowest[T]) Add(draws ...Draw[T]) {
	l.draws = append(l.draws, draws...)
	if len(l.draws) >= 2*l.Room {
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
	slices.SortFunc(l.draws, Draw[T].Compare)
	if l.Distinct {
		l.draws = slices.CompactFunc(l.draws, func(a, b Draw[T]) bool { return a.Compare(b) == 0 })
	}
	if len(l.draws) > l.Room {
		l.full, l.bar = true, l.draws[l.Room].Rank
		l.draws = slices.Delete(l.draws, l.Room, len(l.draws))
	}
	return l.draws
}

// Items returns the sample without its ranks, lowest first.
func (l *Lowest[T]) Items() []T {
	return lists.Map(l.Draws(), func(d Draw[T]) T { return d.Item })
}

// Code writes or reads the draws, but not the Room, which must be set before.
func (l *Lowest[T]) Code(c *wire.Codec, draw func(*wire.Codec, *Draw[T])) {
	draws := l.Draws()
	wire.Slice(c, &draws, draw)
	if c.Reading() {
		*l = Lowest[T]{Room: l.Room, Distinct: l.Distinct, draws: draws}
	}
}

// Partial reports whether Draws has left an item out.
func (l *Lowest[T]) Partial() bool { return l.full }

// Held returns the draws that take up memory, in no order.
func (l *Lowest[T]) Held() []Draw[T] { return l.draws }

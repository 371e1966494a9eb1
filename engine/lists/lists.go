// Package lists has the operations on slices that the standard library lacks. A list that is built up from no items is nil.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what convert makes of each item, in order.
func Map[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// TryMap is Map for a conversion that may fail. It stops at the first error.
func TryMap[From, To any](items []From, convert func(From) (To, error)) (converted []To, err error) {
	for _, item := range items {
		next, err := convert(item)
		if err != nil {
			return nil, err
		}
		converted = append(converted, next)
	}
	return converted, nil
}

// FlatMap returns the parts of all items, end to end, in a new list.
func FlatMap[From, To any](items []From, parts func(From) []To) (all []To) {
	for _, item := range items {
		all = append(all, parts(item)...)
	}
	return all
}

// Without returns a copy of the items, less those that drop accepts.
func Without[S ~[]T, T any](items S, drop func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// First returns the first n items, or all if there are fewer, in the same array.
func First[S ~[]T, T any](items S, n int) S { return items[:min(len(items), n)] }

// Sum adds up the amounts of the items, in order.
func Sum[T any, N ~int | ~int64 | ~float64](items []T, amount func(T) N) (total N) {
	for _, item := range items {
		total += amount(item)
	}
	return total
}

// SortedSet sorts the items and drops the repeats, in place.
func SortedSet[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}

// Indexes returns the numbers from 0 to n-1.
func Indexes[T ~int | ~int32](n T) []T {
	indexes := slices.Grow([]T(nil), int(n))[:n]
	for i := range indexes {
		indexes[i] = T(i)
	}
	return indexes
}

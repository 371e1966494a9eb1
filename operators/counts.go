package operators

import (
	"cmp"
	"maps"
	"slices"
)

// AddCounts adds one map of counters to another, which it creates if need be.
func AddCounts(sum *map[string]int64, more map[string]int64) {
	for name, n := range more {
		AddCount(sum, name, n)
	}
}

// AddCount adds to one counter of a map that holds only those above zero, and is nil until it has one.
func AddCount(sum *map[string]int64, name string, n int64) {
	if n == 0 {
		return
	}
	if *sum == nil {
		*sum = map[string]int64{}
	}
	(*sum)[name] += n
}

// Ranked returns the names of the counters, largest first.
func Ranked(counts map[string]int64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

// Union appends the names that a short list lacks.
func Union(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

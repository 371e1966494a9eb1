package verdict

import (
	"iter"
	"runtime"
)

// With more groups than the processor's cache holds, nearly all the time goes on waiting for memory, one group after
// another. Reading a little of several groups in one tight loop makes those waits overlap. It changes no result.
const (
	fewGroups     = 2048
	fetchedAtOnce = 32
)

// fetch brings some groups into the cache.
func fetch(groups []*group) {
	var sum int64
	for _, g := range groups {
		sum += int64(len(g.key)+len(g.samples)) + g.now.Proved + g.now.total + g.counts.Unknown + g.withoutKnowledge.Unknown + g.number + g.presence.ticks
	}
	for _, g := range groups {
		if len(g.masked) > 0 {
			sum += g.masked[0]
		}
		sum += int64(g.label[0])
		if g.weighing != nil {
			sum += int64(g.watch.Finding) + g.from.Proved + int64(g.from.time)
		}
	}
	runtime.KeepAlive(sum)
}

// fetching yields the groups, and fetches them ahead.
func fetching(groups []*group) iter.Seq[*group] {
	return func(yield func(*group) bool) {
		for i, g := range groups {
			if i%fetchedAtOnce == 0 && len(groups) > fewGroups {
				fetch(groups[i:min(i+fetchedAtOnce, len(groups))])
			}
			if !yield(g) {
				return
			}
		}
	}
}

// fetchKeys fetches the groups of the first few keys.
func (r *ruleState) fetchKeys(keys []Key) {
	keys = keys[:min(len(keys), fetchedAtOnce)]
	var hashes [fetchedAtOnce]uint32
	for i, key := range keys {
		hashes[i] = key.hash()
	}
	found := make([]*group, 0, fetchedAtOnce)
	for _, place := range r.groups.index.Guess(make([]int, 0, fetchedAtOnce), hashes[:len(keys)]) {
		if g := r.groups.list[place]; g != nil {
			found = append(found, g)
		}
	}
	fetch(found)
}

package search

import "iter"

// A key is two numbers, as one word because maps are fastest with those.
type key uint64

func keyOf[A, B ~int32 | ~int](a A, b B) key { return key(uint32(a))<<32 | key(uint32(b)) }

// emptied returns the map with nothing in it. A large one is replaced, lest every later search pay to clear it.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if m == nil || len(m) > 1<<12 {
		return map[K]V{}
	}
	clear(m)
	return m
}

// postings files lines under keys.
type postings struct {
	lists map[key]int32
	lines [][]int32
}

func (p *postings) reset() { p.lists, p.lines = emptied(p.lists), p.lines[:0] }

func (p *postings) add(k key, line int32, m *meter) {
	list, ok := p.lists[k]
	if !ok {
		list = int32(len(p.lines))
		p.lists[k] = list
		p.lines = extended(p.lines)
		m.keep(56)
	}
	p.lines[list] = append(p.lines[list], line)
	m.spend(lookupSteps)
	m.keep(6)
}

// lookupSteps is the price of using a map.
const lookupSteps = 4

// extended adds an empty list, reusing the memory of one that was there before.
func extended(lists [][]int32) [][]int32 {
	if len(lists) == cap(lists) {
		return append(lists, nil)
	}
	lists = lists[:len(lists)+1]
	lists[len(lists)-1] = lists[len(lists)-1][:0]
	return lists
}

// under returns the lines filed under the key.
func (p *postings) under(k key, m *meter) []int32 {
	m.spend(lookupSteps)
	list, ok := p.lists[k]
	if !ok {
		return nil
	}
	m.spend(len(p.lines[list]))
	return p.lines[list]
}

// A queue hands out lines of the lowest rank first, and in order of arrival within a rank.
type queue struct {
	ranks  [][]int32
	taken  []int
	lowest int
}

func (q *queue) reset() { q.ranks, q.taken, q.lowest = q.ranks[:0], q.taken[:0], 0 }

func (q *queue) push(line int32, rank int) {
	for len(q.ranks) <= rank {
		q.ranks, q.taken = extended(q.ranks), append(q.taken, 0)
	}
	q.ranks[rank] = append(q.ranks[rank], line)
	q.lowest = min(q.lowest, rank)
}

// drain yields lines, including those pushed meanwhile, until none is left or the meter stops it.
func (q *queue) drain(m *meter) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for q.lowest < len(q.ranks) && !m.stopped() {
			m.spend(1)
			rank := q.lowest
			if q.taken[rank] == len(q.ranks[rank]) {
				q.lowest++
				continue
			}
			q.taken[rank]++
			if !yield(q.ranks[rank][q.taken[rank]-1]) {
				return
			}
		}
	}
}

// A trie holds sorted sets, and finds whether one is a subset of another set without looking at the rest.
type trie struct {
	edges map[key]int32 // from a node, by an element
	nodes []trieNode
}

type trieNode struct {
	ends     bool   // a set ends here
	children uint32 // a filter that saves most lookups: bit e%32 for each element e that leads on
}

func (t *trie) reset() { t.edges, t.nodes = emptied(t.edges), append(t.nodes[:0], trieNode{}) }

func (t *trie) add(set []lit, m *meter) {
	var node int32
	for _, e := range set {
		next, ok := t.edges[keyOf(node, e)]
		if !ok {
			next = int32(len(t.nodes))
			t.edges[keyOf(node, e)] = next
			t.nodes[node].children |= 1 << (e & 31)
			t.nodes = append(t.nodes, trieNode{})
			m.keep(40)
		}
		node = next
	}
	m.spend(lookupSteps * len(set))
	t.nodes[node].ends = true
}

// hasSubset says whether the trie holds, below the node, a subset of the set with at most the given size.
// It may miss one if the meter stops it.
func (t *trie) hasSubset(node int32, set []lit, size int, m *meter) bool {
	n := t.nodes[node]
	if n.ends || size == 0 {
		return n.ends
	}
	m.spend(len(set) / 4)
	if len(set) > 8 && m.stopped() {
		return false
	}
	for i, e := range set {
		if n.children&(1<<(e&31)) == 0 {
			continue
		}
		m.spend(lookupSteps)
		if m.overrun {
			return false
		}
		if next, ok := t.edges[keyOf(node, e)]; ok && t.hasSubset(next, set[i+1:], size-1, m) {
			return true
		}
	}
	return false
}

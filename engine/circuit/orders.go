package circuit

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"

	"pacstream/engine/lists"
)

// queue yields vertices by lowest score, then lowest tie. A vertex's score may change while it waits.
type queue struct {
	entries lists.Heap[queued]
	current []queued // by vertex
	gone    []bool
}

type queued struct{ score, tie, vertex int }

func newQueue(vertices int) *queue {
	return &queue{current: make([]queued, vertices), gone: make([]bool, vertices)}
}

func (a queued) Before(b queued) bool {
	return cmp.Or(a.score-b.score, a.tie-b.tie, a.vertex-b.vertex) < 0
}

func (q *queue) set(vertex, score, tie int) {
	q.current[vertex] = queued{score, tie, vertex}
	heap.Push(&q.entries, q.current[vertex])
}

// take removes the best vertex. There must be one.
func (q *queue) take() int {
	for {
		best := q.entries[0]
		heap.Pop(&q.entries)
		if !q.gone[best.vertex] && q.current[best.vertex] == best {
			q.gone[best.vertex] = true
			return best.vertex
		}
	}
}

// narrowFrontier orders the vertices so that few groups are begun and unfinished at any point, which follows a chain from one
// end to the other and interleaves fields whose values are tied pairwise. Ties go to the vertex touched
// last, and then by the given order.
func (h *hypergraph) narrowFrontier(given []int) []int {
	rank := positions(given)
	q := newQueue(len(given))
	// A vertex's score is the number of groups that placing it would begin, less those it would continue or finish.
	score, placed := make([]int, len(given)), make([]int, len(h.groups))
	for x, groups := range h.groupsOf {
		score[x] = len(groups)
	}
	start := h.farthest(h.farthest(given[0]))
	if end := h.farthest(start); rank[end] < rank[start] {
		start = end
	}
	q.set(start, 0, 0)
	order := make([]int, len(given))
	for i := range order {
		order[i] = q.take()
		for _, g := range h.groupsOf[order[i]] {
			placed[g]++
			gain := 0
			if placed[g] == 1 {
				gain++
			}
			if placed[g] == len(h.groups[g])-1 {
				gain++
			}
			if gain == 0 {
				continue
			}
			for _, y := range h.groups[g] {
				if !q.gone[y] {
					score[y] -= gain
					q.set(y, score[y], rank[y]-i*len(rank))
				}
			}
		}
	}
	return order
}

// farthest returns the last vertex that a breadth-first search reaches.
func (h *hypergraph) farthest(from int) int {
	reached, crossed := make([]bool, len(h.variables)), make([]bool, len(h.groups))
	visits := []int{from}
	reached[from] = true
	for i := 0; i < len(visits); i++ {
		for _, g := range h.groupsOf[visits[i]] {
			if crossed[g] {
				continue
			}
			crossed[g] = true
			for _, y := range h.groups[g] {
				if !reached[y] {
					reached[y], visits = true, append(visits, y)
				}
			}
		}
	}
	return visits[len(visits)-1]
}

// graph holds each vertex's neighbours.
type graph []map[int]bool

// maxDegree is the number of neighbours beyond which eliminating a vertex is of no use.
const maxDegree = hopeless / 2

// connect makes a clique of the vertices.
func (g graph) connect(vertices []int) {
	for i, x := range vertices {
		for _, y := range vertices[:i] {
			g[x][y], g[y][x] = true, true
		}
	}
}

// fill counts the edges that eliminating x would add.
func (g graph) fill(x int) int {
	if len(g[x]) > maxDegree {
		return maxDegree * len(g[x])
	}
	missing := 0
	neighbours := slices.AppendSeq(make([]int, 0, maxDegree), maps.Keys(g[x]))
	for i, y := range neighbours {
		for _, z := range neighbours[:i] {
			if !g[y][z] {
				missing++
			}
		}
	}
	return missing
}

// eliminate orders whole blocks by the min-fill heuristic, last eliminated first, which suits anything like a tree.
func (h *hypergraph) eliminate(blocks [][]int) []int {
	g := make(graph, len(blocks))
	blockOf := make([]int, len(h.variables))
	for b, block := range blocks {
		g[b] = map[int]bool{}
		for _, x := range block {
			blockOf[x] = b
		}
	}
	var touched []int
	for _, group := range h.groups {
		touched = touched[:0]
		for _, x := range group {
			touched = append(touched, blockOf[x])
		}
		for clique := range slices.Chunk(lists.SortedSet(touched), maxDegree) {
			g.connect(clique)
		}
	}
	// Among equals the lowest subtree goes first, so that a chain is eaten from both ends and the tree stays low.
	q, height := newQueue(len(blocks)), make([]int, len(blocks))
	for b := range blocks {
		q.set(b, g.fill(b), 0)
	}
	ordered := make([][]int, len(blocks))
	for i := range slices.Backward(ordered) {
		b := q.take()
		ordered[i] = blocks[b]
		neighbours := slices.Collect(maps.Keys(g[b]))
		for _, x := range neighbours {
			delete(g[x], b)
			height[x] = max(height[x], height[b]+len(blocks[b]))
		}
		if len(neighbours) <= maxDegree {
			g.connect(neighbours)
		}
		for _, x := range neighbours {
			q.set(x, g.fill(x), height[x])
		}
	}
	return slices.Concat(ordered...)
}

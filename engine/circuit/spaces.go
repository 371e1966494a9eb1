package circuit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// ExactlyOne returns the constraint that exactly one of the variables 1..n is true.
func ExactlyOne(n int) (Formula, error) {
	if n < 1 || n > logic.MaxVars {
		return Formula{}, fmt.Errorf("exactly one takes from 1 to %d choices, not %d", logic.MaxVars, n)
	}
	return inOrder(lists.Indexes(n + 1)[1:], func(m *Manager) Node { return m.Between(1, 1, m.Variables(lists.Indexes(n + 1)[1:])) }), nil
}

// inOrder returns a formula that is best built by testing its variables in the given order.
func inOrder(order []int, build func(m *Manager) Node) Formula {
	return Formula{len(order), RightLinear(order), [][]int{order}, build}
}

// maxRanked is where the 2ⁿ sets of positions outgrow any budget.
const maxRanked = 20

// Ranking returns the constraint that n×n variables are a permutation matrix. Variable i·n+j+1 says that item i is at
// position j, both counted from 0.
func Ranking(n int) (Formula, error) {
	if n < 1 || n > maxRanked {
		return Formula{}, fmt.Errorf("a ranking takes from 1 to %d items, not %d", maxRanked, n)
	}
	return inOrder(lists.Indexes(n*n + 1)[1:], func(m *Manager) Node {
		known := map[[2]uint32]Node{}
		// rest is what the cells from this one on must satisfy, given the set of positions that are taken.
		var rest func(cell int, taken uint32) Node
		rest = func(cell int, taken uint32) Node {
			item, position, placed := cell/n, uint32(1)<<(cell%n), bits.OnesCount32(taken)
			switch {
			case placed < item || !m.spend(1):
				return False
			case item == n:
				return True
			}
			node, ok := known[[2]uint32{uint32(cell), taken}]
			if ok {
				return node
			}
			if placed == item && taken&position == 0 {
				node = rest(cell+1, taken|position)
			}
			node = m.choose(m.Literal(logic.Lit(cell+1)), node, rest(cell+1, taken))
			known[[2]uint32{uint32(cell), taken}] = node
			return node
		}
		return rest(0, 0)
	}), nil
}

// Graph is an undirected graph. Its edges join indexes into Vertices, which are names.
type Graph struct {
	Vertices []string
	Edges    [][2]int
}

// NewGraph returns the graph with the given edges, and its vertices in order of first mention.
func NewGraph(edges [][2]string) Graph {
	g, index := Graph{Edges: make([][2]int, len(edges))}, map[string]int{}
	for e, edge := range edges {
		for i, name := range edge {
			if _, ok := index[name]; !ok {
				index[name], g.Vertices = len(g.Vertices), append(g.Vertices, name)
			}
			g.Edges[e][i] = index[name]
		}
	}
	return g
}

// maxEdges bounds the plan of a path's circuit, which holds a frontier for each edge.
const maxEdges = 10_000

// Grid returns the grid with vertices numbered from 0, row by row. Its horizontal edges come first, row by row,
// and then the vertical ones, column by column.
func Grid(rows, columns int) (Graph, error) {
	if min(rows, columns) < 1 || max(rows, columns) > maxEdges || 2*rows*columns-rows-columns > maxEdges {
		return Graph{}, fmt.Errorf("a grid has at least one row and column and at most %d edges, unlike %d×%d", maxEdges, rows, columns)
	}
	g := Graph{Vertices: make([]string, rows*columns)}
	for v := range g.Vertices {
		g.Vertices[v] = strconv.Itoa(v)
		if v%columns < columns-1 {
			g.Edges = append(g.Edges, [2]int{v, v + 1})
		}
	}
	for column := range columns {
		for v := column; v+columns < len(g.Vertices); v += columns {
			g.Edges = append(g.Edges, [2]int{v, v + columns})
		}
	}
	return g, nil
}

// ErrNoGrid says that a text is not the size of a grid.
var ErrNoGrid = errors.New("a grid's size is ROWSxCOLUMNS, such as 4x4")

var gridSize = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,9}) ?[xX×] ?(\d{1,9})$`) })

// ParseGrid returns the Grid of a size such as 4x4.
func ParseGrid(text string) (Graph, error) {
	size := gridSize().FindStringSubmatch(text)
	if size == nil {
		return Graph{}, ErrNoGrid
	}
	rows, _ := strconv.Atoi(size[1])
	columns, _ := strconv.Atoi(size[2])
	return Grid(rows, columns)
}

// Path returns the constraint that the true edges form a simple path between two vertices. Variable i+1 is edge i.
// If both names are empty the ends are open: after the edges comes a variable for each vertex, true at the two ends.
func (g Graph) Path(from, to string) (Formula, error) {
	if from == "" && to == "" {
		return g.path(len(g.Edges)+len(g.Vertices), func(m *Manager, vertex int) Node {
			return m.Literal(logic.Lit(len(g.Edges) + vertex + 1))
		})
	}
	if from == to || from == "" || to == "" {
		return Formula{}, errors.New("a path goes from one vertex to another; name both, or neither to leave them open")
	}
	for _, end := range []string{from, to} {
		if !slices.Contains(g.Vertices, end) {
			return Formula{}, fmt.Errorf("the graph has no vertex %q", end)
		}
	}
	return g.path(len(g.Edges), func(_ *Manager, vertex int) Node {
		if g.Vertices[vertex] == from || g.Vertices[vertex] == to {
			return True
		}
		return False
	})
}

func (g Graph) path(vars int, isEnd func(m *Manager, vertex int) Node) (Formula, error) {
	if len(g.Edges) < 1 || len(g.Edges) > maxEdges {
		return Formula{}, fmt.Errorf("a graph takes from 1 to %d edges, not %d", maxEdges, len(g.Edges))
	}
	if loop := slices.IndexFunc(g.Edges, func(e [2]int) bool { return e[0] == e[1] }); loop >= 0 {
		return Formula{}, fmt.Errorf("edge %d joins a vertex to itself", loop+1)
	}
	plan := g.plan()
	var order []int
	for _, move := range plan {
		if move.edge >= 0 {
			order = append(order, move.edge+1)
		} else if vars > len(g.Edges) {
			order = append(order, len(g.Edges)+move.leaving+1)
		}
	}
	return inOrder(order, func(m *Manager) Node {
		s := pathSearch{m, g, plan, isEnd, lists.Indexes(len(g.Vertices)), map[string]Node{}}
		return s.rest(0, 0)
	}), nil
}

// move decides an edge or, if that is negative, leaves behind a vertex whose edges are all decided.
type move struct {
	edge, leaving int
	frontier      []int // the vertices met before this move and not yet left
}

// plan moves across the graph so that the frontier stays narrow.
func (g Graph) plan() (moves []move) {
	ends := make([][]int, len(g.Edges))
	edgesOf := make([][]int, len(g.Vertices))
	for e, edge := range g.Edges {
		ends[e] = []int{edge[0] + 1, edge[1] + 1}
		edgesOf[edge[0]], edgesOf[edge[1]] = append(edgesOf[edge[0]], e), append(edgesOf[edge[1]], e)
	}
	var frontier []int
	decided := make([]bool, len(g.Edges))
	for _, part := range connectedParts(len(g.Vertices), ends) {
		for _, x := range part.narrowFrontier(lists.Indexes(len(part.variables))) {
			vertex := part.variables[x] - 1
			for _, e := range edgesOf[vertex] {
				if decided[e] {
					continue
				}
				decided[e], moves = true, append(moves, move{edge: e, frontier: frontier})
				for _, end := range g.Edges[e] {
					if !slices.Contains(frontier, end) {
						frontier = append(frontier, end)
					}
				}
			}
			moves = append(moves, move{-1, vertex, frontier})
			frontier = lists.Without(frontier, func(v int) bool { return v == vertex })
		}
	}
	return moves
}

// pathSearch is frontier-based search (Nishino, Yasuda, Minato and Nagata, 2017). Edges with no cycle, no three at a
// vertex and exactly two loose ends are a simple path.
type pathSearch struct {
	m     *Manager
	graph Graph
	plan  []move
	isEnd func(m *Manager, vertex int) Node
	mate  []int // by vertex: the other end of its piece of path; itself if it has no edge; else passed or behind
	known map[string]Node
}

const (
	passed = -1 // the vertex has two edges
	behind = -2 // the piece's other end has been left, and so ends the path
)

// rest returns what the moves from the i-th on must satisfy, with the given number of loose ends left behind.
func (s *pathSearch) rest(i, ends int) Node {
	if i == len(s.plan) && ends == 2 {
		return True
	}
	if i == len(s.plan) || ends > 2 || !s.m.spend(4+len(s.plan[i].frontier)) {
		return False
	}
	move := s.plan[i]
	key := binary.AppendUvarint(nil, uint64(3*i+ends))
	for _, v := range move.frontier {
		key = binary.AppendVarint(key, int64(s.mate[v]))
	}
	n, ok := s.known[string(key)]
	if ok {
		return n
	}
	if move.edge >= 0 {
		n = s.m.choose(s.m.Literal(logic.Lit(move.edge+1)), s.take(i, ends), s.rest(i+1, ends))
	} else {
		n = s.leave(i, ends)
	}
	s.known[string(key)] = n
	return n
}

func (s *pathSearch) take(i, ends int) Node {
	u, v := s.graph.Edges[s.plan[i].edge][0], s.graph.Edges[s.plan[i].edge][1]
	a, b := s.mate[u], s.mate[v]
	if a == passed || b == passed || a == v {
		return False
	}
	s.mate[u], s.mate[v] = passed, passed
	s.link(a, b)
	s.link(b, a)
	n := s.rest(i+1, ends)
	s.link(a, u)
	s.link(b, v)
	s.mate[u], s.mate[v] = a, b
	return n
}

func (s *pathSearch) leave(i, ends int) Node {
	v := s.plan[i].leaving
	mate, isEnd := s.mate[v], s.isEnd(s.m, v)
	loose := mate != v && mate != passed
	switch {
	case loose && isEnd == False || !loose && isEnd == True:
		return False
	case !loose:
		return s.m.And(isEnd^1, s.rest(i+1, ends))
	}
	s.link(mate, behind)
	defer s.link(mate, v)
	return s.m.And(isEnd, s.rest(i+1, ends+1))
}

func (s *pathSearch) link(vertex, mate int) {
	if vertex != behind {
		s.mate[vertex] = mate
	}
}

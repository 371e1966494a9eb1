// Package graph learns first-order rules with parameters over a background graph of low degree, by local access alone
// (Grohe and Ritzert 2017). Its work depends on the examples and the degree, and not on the size of the graph.
package graph

import "slices"

// Node identifies a node.
type Node int32

// Tuple is an instance. All tuples of one task have the same length.
type Tuple []Node

// Edge leads to a neighbour. A directed edge is listed at both ends, at its head as Reversed.
type Edge struct {
	Relation string
	To       Node
	Reversed bool
}

// Graph gives local access, and nothing else: there is no way to count or list the nodes.
type Graph interface {
	Name(Node) string
	// Labels returns the names of the unary predicates that are true of the node.
	Labels(Node) []string
	// Edges returns the node's edges, none of them twice.
	Edges(Node) []Edge
}

// Stored is a graph in memory. Its zero value is empty.
type Stored struct {
	nodes  []storedNode
	byName map[string]Node
}

type storedNode struct {
	name   string
	labels []string
	edges  []Edge
}

// Find returns the node of the given name.
func (s *Stored) Find(name string) (Node, bool) {
	node, found := s.byName[name]
	return node, found
}

// Add returns the node of the given name, which is new if there was none, and gives it the labels.
func (s *Stored) Add(name string, labels ...string) Node {
	node, found := s.byName[name]
	if !found {
		if s.byName == nil {
			s.byName = map[string]Node{}
		}
		node = Node(len(s.nodes))
		s.byName[name], s.nodes = node, append(s.nodes, storedNode{name: name})
	}
	s.nodes[node].labels = append(s.nodes[node].labels, labels...)
	return node
}

// Join adds an edge, unless it is there already.
func (s *Stored) Join(from, to Node, relation string, directed bool) {
	tail, head := &s.nodes[from].edges, &s.nodes[to].edges
	forth, back := Edge{To: to, Relation: relation}, Edge{To: from, Relation: relation, Reversed: directed}
	// Looking at the end with fewer edges keeps a hub cheap.
	if len(*tail) <= len(*head) && slices.Contains(*tail, forth) || len(*tail) > len(*head) && slices.Contains(*head, back) {
		return
	}
	*tail = append(*tail, forth)
	if back != forth {
		*head = append(*head, back)
	}
}

// Name implements Graph.
func (s *Stored) Name(n Node) string { return s.nodes[n].name }

// Labels implements Graph.
func (s *Stored) Labels(n Node) []string { return s.nodes[n].labels }

// Edges implements Graph.
func (s *Stored) Edges(n Node) []Edge { return s.nodes[n].edges }

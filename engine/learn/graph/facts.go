package graph

import (
	"fmt"
	"slices"
	"strconv"

	"pacstream/engine/lists"
)

const (
	noParameter Node = -1
	// maxCount is the largest c in "at least c neighbours".
	maxCount = 4
)

// Fact is a local formula about a tuple. If it has a parameter, that node's name goes between Before and After.
type Fact struct {
	Before, After string
	Parameter     Node
	Depth         int // of its quantifiers
}

func closed(text string) Fact { return Fact{Before: text, Parameter: noParameter} }

func (f Fact) text(g Graph) string {
	if f.Parameter == noParameter {
		return f.Before + f.After
	}
	return f.Before + strconv.Quote(g.Name(f.Parameter)) + f.After
}

// Locality bounds how far a rule looks.
type Locality struct {
	// Radius is how deep quantifiers nest. Distances go up to twice as far, where two neighbourhoods still meet.
	Radius int
	// MaxDegree marks a node with more edges as a hub. A hub can be reached, but no edge is followed out of it.
	MaxDegree int
}

// explorer finds the facts that are true of tuples.
type explorer struct {
	Graph
	Locality
	parameters bool // whether facts may have one
	hubs       map[Node]bool
}

func (e *explorer) edges(n Node) []Edge {
	edges := e.Edges(n)
	if len(edges) > e.MaxDegree {
		e.hubs[n] = true
		return nil
	}
	return edges
}

// facts lists what is true of a tuple, in an order that depends only on the graph.
func (e *explorer) facts(tuple Tuple) []Fact {
	names := []string{"x"}
	if len(tuple) > 1 {
		names = nil
		for i := range tuple {
			names = append(names, fmt.Sprint("x", i+1))
		}
	}
	var facts []Fact
	for i, node := range tuple {
		// To begin with, every node that is reached stands as a parameter. Then the tuple's own nodes take their names.
		for _, fact := range append(e.about(node, names[i], 0), e.distances(node, names[i])...) {
			if fact.Parameter == noParameter || e.parameters {
				facts = append(facts, fact)
			}
			for j, other := range tuple {
				if j != i && other == fact.Parameter {
					facts = append(facts, Fact{fact.Before + names[j], fact.After, noParameter, fact.Depth})
				}
			}
		}
	}
	return facts
}

// about lists the facts about one node, which the variable names, within so many quantifiers already.
func (e *explorer) about(node Node, variable string, nesting int) []Fact {
	facts := lists.Map(e.Labels(node), func(label string) Fact { return closed(label + "(" + variable + ")") })
	if nesting == e.Radius {
		return facts
	}
	bound := []string{"y", "z", "w", "u"}[nesting]
	witnesses := map[Fact]int{}
	for _, edge := range e.edges(node) {
		direct := Fact{edge.Relation + "(" + variable + ", ", ")", edge.To, 0}
		if edge.Reversed {
			direct.Before, direct.After = edge.Relation+"(", ", "+variable+")"
		}
		facts = append(facts, direct)
		step := direct.Before + bound + direct.After
		bodies := []Fact{closed(step)}
		for _, inner := range e.about(edge.To, bound, nesting+1) {
			inner.Before = step + " and " + inner.Before
			bodies = append(bodies, inner)
		}
		for _, body := range bodies {
			witnesses[body]++
			quantifier := "exists"
			if count := witnesses[body]; count > maxCount {
				continue
			} else if count > 1 {
				quantifier = "at_least " + strconv.Itoa(count)
			}
			facts = append(facts, Fact{quantifier + " " + bound + " (" + body.Before, body.After + ")", body.Parameter, body.Depth + 1})
		}
	}
	return facts
}

// distances lists, for each node within twice the radius, every bound on its distance that holds.
func (e *explorer) distances(from Node, variable string) []Fact {
	facts := []Fact{{variable + " = ", "", from, 0}}
	before := "distance(" + variable + ", "
	ball, seen, rim := []Node{from}, map[Node]bool{from: true}, 0
	for distance := 1; distance <= 2*e.Radius; distance++ {
		frontier := slices.Clone(ball[rim:])
		rim = len(ball)
		for _, node := range frontier {
			for _, edge := range e.edges(node) {
				if !seen[edge.To] {
					seen[edge.To], ball = true, append(ball, edge.To)
				}
			}
		}
		after := ") <= " + strconv.Itoa(distance)
		for _, node := range ball {
			facts = append(facts, Fact{before, after, node, 0})
		}
	}
	return facts
}

package operators

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/logic"
	"pacstream/schemas/spec"
)

const (
	// maxVariables bounds the columns that one constraint adds to every batch.
	maxVariables = 4096
	// NodeBudget is enough for rankings of 17 items, or the corner-to-corner paths of a 10×10 grid.
	NodeBudget = 1 << 22
)

// parseStructure compiles a ranking, a path or a choice of one that stands as a condition.
func parseStructure(s *spec.Structure, at spec.Text) (*lang.Expr, error) {
	c := spec.Constraint{Place: at, ExactlyOne: s.ExactlyOne, Ranking: s.Ranking, Path: s.Path}
	b, err := Bind(c, s.Fields)
	if err != nil {
		_, ownFault := Bind(c, nil) // It is reported before a fault in the fields.
		return nil, cmp.Or(ownFault, err)
	}
	m, roots, err := circuit.Compile(NodeBudget, b.Formula)
	if err != nil {
		return nil, at.Errorf("the constraint is too large to compile: %w", err)
	}
	name := lang.Source{Text: structureName(s), Locate: func(int) string { return at.Locate(0) }}
	return lang.Constraint(name, m.Program([]circuit.Node{roots[0], m.Not(roots[0])}), b.Fields, b.Beyond), nil
}

// structureName goes into the hash of a rule, so it must never change for the same constraint.
func structureName(s *spec.Structure) string {
	switch p := s.Path; {
	case s.ExactlyOne > 0:
		return fmt.Sprintf("exactly_one[%d]", s.ExactlyOne)
	case s.Ranking > 0:
		return fmt.Sprintf("ranking[%d]", s.Ranking)
	case p.Grid != "":
		return fmt.Sprintf("path[%s from %q to %q]", p.Grid, p.From, p.To)
	default:
		return fmt.Sprintf("path[%q from %q to %q]", p.Edges, p.From, p.To)
	}
}

// element returns the path to one element of an array.
func element(array column.Path, index int) column.Path {
	return append(slices.Clip(array), column.Step{Index: index, Element: true})
}

// elements returns the paths to the first n, up to maxVariables.
func elements(array column.Path, n int) []column.Path {
	paths := make([]column.Path, min(n, maxVariables))
	for i := range paths {
		paths[i] = element(array, i)
	}
	return paths
}

// sizedConstraint returns the formula of any constraint but a condition.
func sizedConstraint(c spec.Constraint) (circuit.Formula, error) {
	switch {
	case c.ExactlyOne > 0:
		return circuit.ExactlyOne(c.ExactlyOne)
	case c.Ranking > 0:
		return circuit.Ranking(c.Ranking)
	case c.Path != nil:
		g, err := graph(c.Path)
		if err != nil {
			return circuit.Formula{}, err
		}
		return g.Path(c.Path.From, c.Path.To)
	case c.SDD != "":
		return circuit.ReadSDD(strings.NewReader(c.SDD), nil)
	case c.DIMACS != "":
		cnf, err := logic.ReadDIMACS(strings.NewReader(c.DIMACS))
		return circuit.CNF(cnf), err
	}
	return circuit.Formula{}, errors.New("the constraint is empty")
}

func graph(p *spec.Path) (circuit.Graph, error) {
	if (p.Grid == "") == (p.Edges == nil) {
		return circuit.Graph{}, errors.New("a path takes either grid: 4x4 or edges: [[a, b], [b, c]]")
	}
	if p.Grid != "" {
		return circuit.ParseGrid(p.Grid)
	}
	edges := make([][2]string, len(p.Edges))
	for i, edge := range p.Edges {
		if len(edge) != 2 {
			return circuit.Graph{}, fmt.Errorf("edge %d is not a pair of vertices, such as [a, b]", i+1)
		}
		edges[i] = [2]string(edge)
	}
	return circuit.NewGraph(edges), nil
}

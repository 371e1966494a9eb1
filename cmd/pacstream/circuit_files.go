package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pacstream/engine/circuit"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/psdd"
)

// formatOf returns a file's extension, under any .gz.
func formatOf(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// readInput opens a file, or standard input for "-", and puts its name before any error in reading it.
func readInput[T any](c *circuits, path string, read func(io.Reader) (T, error)) (value T, err error) {
	r := c.in
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return value, err
		}
		defer file.Close()
		r = file
	}
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		r, err = gzip.NewReader(r)
	}
	if err == nil {
		value, err = read(r)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return value, err
}

func writeOutput(path string, write func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := write(&contents); err != nil {
		return err
	}
	return os.WriteFile(path, contents.Bytes(), 0o666)
}

func (c *circuits) readFormula(path string) (circuit.Formula, error) {
	vtree, err := c.vtreeFor(path)
	if err != nil {
		return circuit.Formula{}, err
	}
	return readInput(c, path, func(r io.Reader) (circuit.Formula, error) {
		switch formatOf(path) {
		case ".sdd":
			f, err := circuit.ReadSDD(r, vtree)
			if err == nil && vtree == nil {
				fmt.Fprintf(c.log, "pacstream: %s has no vtree beside it, so its variables are taken to be 1 to %d\n", path, f.Vars)
			}
			return f, err
		case ".psdd":
			p, err := psdd.Read(r)
			if err != nil {
				return circuit.Formula{}, err
			}
			return p.Support(), nil
		case ".dnf":
			terms, err := logic.ReadDIMACS(r)
			return circuit.DNF(terms), err
		}
		cnf, err := logic.ReadDIMACS(r)
		return circuit.CNF(cnf), err
	})
}

// vtreeFor returns the vtree that says which variables an SDD has: that of --vtree, or else the one beside it.
func (c *circuits) vtreeFor(path string) (*circuit.Vtree, error) {
	if formatOf(path) != ".sdd" {
		return nil, nil
	}
	if c.vtreePath == "" {
		beside := path[:strings.LastIndex(strings.ToLower(path), ".sdd")] + ".vtree"
		if _, err := os.Stat(beside); err == nil {
			return readInput(c, beside, circuit.ReadVtree)
		}
	}
	return c.chosenVtree()
}

// chosenVtree returns the vtree of --vtree, or nil.
func (c *circuits) chosenVtree() (*circuit.Vtree, error) {
	if c.vtreePath == "" {
		return nil, nil
	}
	return readInput(c, c.vtreePath, circuit.ReadVtree)
}

// onChosenVtree puts a formula on the vtree of --vtree, if that is given.
func (c *circuits) onChosenVtree(f circuit.Formula) (circuit.Formula, error) {
	vtree, err := c.chosenVtree()
	if vtree != nil && vtree.Vars() != f.Vars {
		err = fmt.Errorf("%s has %d variables, but the formula has %d", c.vtreePath, vtree.Vars(), f.Vars)
	}
	f.Vtree = cmp.Or(vtree, f.Vtree)
	return f, err
}

func (c *circuits) build(formulas ...circuit.Formula) (m *circuit.Manager, nodes []circuit.Node, err error) {
	formulas[0], err = c.onChosenVtree(formulas[0])
	if err != nil {
		return nil, nil, err
	}
	return circuit.Compile(c.budget, formulas...)
}

func (c *circuits) compile(paths ...string) (m *circuit.Manager, nodes []circuit.Node, err error) {
	formulas, err := lists.TryMap(paths, c.readFormula)
	if err != nil {
		return nil, nil, err
	}
	return c.build(formulas...)
}

// models compiles a file far enough to count it, which for a CNF need not give an SDD.
func (c *circuits) models(path string) (*circuit.Models, error) {
	if slices.Contains([]string{".sdd", ".psdd", ".dnf"}, formatOf(path)) {
		m, nodes, err := c.compile(path)
		if err != nil {
			return nil, err
		}
		return m.Models(nodes[0]), nil
	}
	cnf, err := readInput(c, path, logic.ReadDIMACS)
	if err != nil {
		return nil, err
	}
	f, err := c.onChosenVtree(circuit.Formula{Vars: cnf.Vars})
	if err != nil {
		return nil, err
	}
	return circuit.CompileModels(c.budget, cnf, f.Vtree)
}

func readWeights(r io.Reader, vars int) (func(logic.Lit) float64, error) {
	weights := map[logic.Lit]float64{}
	lines := logic.NewTable(r)
	for lines.Next() {
		l, err := lines.Lit(0, vars)
		if err != nil {
			return nil, err
		}
		if _, again := weights[l]; again || len(lines.Words) != 2 {
			return nil, lines.Errorf("expected a literal that has no weight yet, and its weight")
		}
		weights[l], err = lines.Float(1, "a weight of 0 or more", 0, math.MaxFloat64)
		if err != nil {
			return nil, err
		}
	}
	return func(l logic.Lit) float64 {
		if weight, ok := weights[l]; ok {
			return weight
		}
		return 1
	}, lines.Err()
}

// readGraph takes the size of a grid, or the path of a file with the two vertices of an edge on each line.
func (c *circuits) readGraph(graph string) (circuit.Graph, error) {
	if g, err := circuit.ParseGrid(graph); !errors.Is(err, circuit.ErrNoGrid) {
		return g, err
	}
	return readInput(c, graph, func(r io.Reader) (circuit.Graph, error) {
		var edges [][2]string
		lines := logic.NewTable(r)
		for lines.Next() {
			if len(lines.Words) != 2 || slices.Contains(lines.Words, "") {
				return circuit.Graph{}, lines.Errorf("expected the two vertices of an edge")
			}
			edges = append(edges, [2]string(lines.Words))
		}
		g := circuit.NewGraph(edges)
		if len(edges) > 1 && !slices.ContainsFunc(g.Edges[1:], func(e [2]int) bool { return min(e[0], e[1]) < 2 }) {
			return g, fmt.Errorf("the first edge, %q, meets no other; if it is a header, remove it", edges[0])
		}
		return g, lines.Err()
	})
}

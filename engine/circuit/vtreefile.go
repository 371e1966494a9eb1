package circuit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"pacstream/engine/logic"
)

// MaxID is the highest number that a file may give a node.
const MaxID = math.MaxInt32

// ReadHeader reads the line that opens a vtree, sdd or psdd file, and returns the number of nodes that it declares.
func ReadHeader(lines *logic.Lines, format string) (int, error) {
	if !lines.Next() && lines.Err() != nil {
		return 0, lines.Err()
	}
	if len(lines.Words) != 2 || lines.Words[0] != format {
		return 0, lines.Errorf(`expected the header "%s NODES"`, format)
	}
	return lines.Int(1, "a number of nodes", 1, MaxID)
}

// Nodes holds the nodes of a file, which each line names by number before later lines refer to them.
type Nodes[T any] map[int]T

// At returns the node that word i of the line refers to.
func (n Nodes[T]) At(lines *logic.Lines, i int) (node T, err error) {
	id, err := lines.Int(i, "a node", 0, MaxID)
	if err != nil {
		return node, err
	}
	node, ok := n[id]
	if !ok {
		return node, lines.Errorf("node %d is not defined on an earlier line", id)
	}
	return node, nil
}

// Read calls define for each remaining line, whose second word numbers its node, and returns the last node: the root.
// Define also returns how many words the line should have.
func (n Nodes[T]) Read(lines *logic.Lines, define func() (node T, words int, err error)) (root T, err error) {
	for lines.Next() {
		id, err := lines.Int(1, "a node", 0, MaxID)
		if err != nil {
			return root, err
		}
		if _, taken := n[id]; taken {
			return root, lines.Errorf("node %d is defined twice", id)
		}
		var words int
		root, words, err = define()
		if err != nil {
			return root, err
		}
		if len(lines.Words) != words {
			return root, lines.Errorf("expected %d words on the line, found %d", words, len(lines.Words))
		}
		n[id] = root
	}
	if lines.Err() == nil && len(n) == 0 {
		return root, lines.Errorf("the file has no nodes")
	}
	return root, lines.Err()
}

// ReadVtree reads the .vtree format of the UCLA SDD package. The variables must be 1..n.
func ReadVtree(r io.Reader) (*Vtree, error) {
	lines := logic.NewLines(r)
	declared, err := ReadHeader(lines, "vtree")
	if err != nil {
		return nil, err
	}
	vars := min((declared+1)/2, logic.MaxVars)
	shapes, hasLeaf, hasParent := Nodes[*Shape]{}, map[int]bool{}, map[*Shape]bool{}
	root, err := shapes.Read(lines, func() (*Shape, int, error) {
		switch lines.Words[0] {
		case "L":
			variable, err := lines.Int(2, "a variable", 1, vars)
			if err == nil && hasLeaf[variable] {
				err = lines.Errorf("variable %d has two leaves", variable)
			}
			hasLeaf[variable] = true
			return &Shape{Variable: variable}, 3, err
		case "I":
			var children [2]*Shape
			for i := range children {
				children[i], err = shapes.At(lines, 2+i)
				if err != nil {
					return nil, 0, err
				}
				if hasParent[children[i]] {
					return nil, 0, lines.Errorf("node %s has two parents", lines.Words[2+i])
				}
				hasParent[children[i]] = true
			}
			return pair(children[0], children[1]), 4, nil
		}
		return nil, 0, lines.Errorf("expected L or I, found %.40q", lines.Words[0])
	})
	if err != nil {
		return nil, err
	}
	if len(shapes) != declared || len(hasParent) != declared-1 {
		return nil, lines.Errorf("the header declares %d nodes, but the file has %d, in %d trees", declared, len(shapes), len(shapes)-len(hasParent))
	}
	return NewVtree(root), nil
}

// Write writes the vtree in the format of ReadVtree.
func (t *Vtree) Write(w io.Writer) error {
	if t.Vars() == 0 {
		return errors.New("a vtree file needs at least one variable")
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "vtree", len(t.nodes))
	var write func(v Vnode)
	write = func(v Vnode) {
		if variable := t.Variable(v); variable != 0 {
			fmt.Fprintln(out, "L", v, variable)
			return
		}
		left, right := t.Children(v)
		write(left)
		write(right)
		fmt.Fprintln(out, "I", v, left, right)
	}
	write(t.root)
	return out.Flush()
}

package circuit

import "slices"

// Vtree is a binary tree with a variable at each leaf. It fixes the shape, and so the size, of every circuit built on
// it. Its nodes are numbered from left to right, so leaves are even and each subtree is a range. It is immutable.
type Vtree struct {
	nodes []vnode
	leaf  []int32 // by variable
	root  int32
}

const noVnode = -1

type vnode struct {
	left, right, parent int32
	first, last         int32 // the range of the subtree
	variable            int32 // at a leaf
}

// Shape describes a vtree to be built: a leaf with a Variable, or else a pair.
type Shape struct {
	Variable    int
	Left, Right *Shape
}

// NewVtree builds the vtree of a shape whose variables are distinct and positive. A nil shape has no variables.
func NewVtree(shape *Shape) *Vtree {
	t := &Vtree{root: noVnode}
	if shape != nil {
		t.root = t.add(shape)
	}
	var highest int32
	for _, n := range t.nodes {
		highest = max(highest, n.variable)
	}
	t.leaf = slices.Repeat([]int32{noVnode}, int(highest)+1)
	for v := 0; v < len(t.nodes); v += 2 {
		t.leaf[t.nodes[v].variable] = int32(v)
	}
	return t
}

func (t *Vtree) add(shape *Shape) int32 {
	first := int32(len(t.nodes))
	if shape.Left == nil {
		t.nodes = append(t.nodes, vnode{noVnode, noVnode, noVnode, first, first, int32(shape.Variable)})
		return first
	}
	left := t.add(shape.Left)
	v := int32(len(t.nodes))
	t.nodes = append(t.nodes, vnode{})
	right := t.add(shape.Right)
	t.nodes[v] = vnode{left, right, noVnode, first, int32(len(t.nodes) - 1), 0}
	t.nodes[left].parent, t.nodes[right].parent = v, v
	return v
}

// RightLinear returns the vtree on which an SDD is an ordered BDD that tests the variables in the given order.
func RightLinear(order []int) *Vtree {
	var shape *Shape
	for _, variable := range slices.Backward(order) {
		shape = pair(&Shape{Variable: variable}, shape)
	}
	return NewVtree(shape)
}

// pair joins two shapes, of which the right may be empty.
func pair(left, right *Shape) *Shape {
	if right == nil {
		return left
	}
	return &Shape{Left: left, Right: right}
}

// balanced joins shapes in a tree of least height.
func balanced(shapes []*Shape) *Shape {
	switch len(shapes) {
	case 0:
		return nil
	case 1:
		return shapes[0]
	}
	return pair(balanced(shapes[:len(shapes)/2]), balanced(shapes[len(shapes)/2:]))
}

// Vars returns the number of variables.
func (t *Vtree) Vars() int { return (len(t.nodes) + 1) / 2 }

func (t *Vtree) contains(v, w int32) bool { return t.nodes[v].first <= w && w <= t.nodes[v].last }

// ancestor returns the lowest node that contains both. Climbing from both sides keeps that quick in a linear vtree.
func (t *Vtree) ancestor(v, w int32) int32 {
	for x, y := v, w; ; x, y = t.nodes[x].parent, t.nodes[y].parent {
		if t.contains(x, w) {
			return x
		}
		if t.contains(y, v) {
			return y
		}
	}
}

package circuit

import "slices"

// Vtree is a binary tree with a variable at each leaf. It fixes the shape, and so the size, of every circuit built on
// it. Its nodes are numbered from left to right, so leaves are even and each subtree is a range. It is immutable.
type Vtree struct {
	nodes []vnode
	leaf  []Vnode // by variable
	root  Vnode
}

// Vnode is the number of a node in a vtree.
type Vnode int32

const noVnode Vnode = -1

type vnode struct {
	left, right, parent Vnode
	first, last         Vnode // the range of the subtree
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
	t.leaf = slices.Repeat([]Vnode{noVnode}, int(highest)+1)
	for v := 0; v < len(t.nodes); v += 2 {
		t.leaf[t.nodes[v].variable] = Vnode(v)
	}
	return t
}

func (t *Vtree) add(shape *Shape) Vnode {
	first := Vnode(len(t.nodes))
	if shape.Left == nil {
		t.nodes = append(t.nodes, vnode{noVnode, noVnode, noVnode, first, first, int32(shape.Variable)})
		return first
	}
	left := t.add(shape.Left)
	v := Vnode(len(t.nodes))
	t.nodes = append(t.nodes, vnode{})
	right := t.add(shape.Right)
	t.nodes[v] = vnode{left, right, noVnode, first, Vnode(len(t.nodes) - 1), 0}
	t.nodes[left].parent, t.nodes[right].parent = v, v
	return v
}

// RightLinear returns the vtree on which an SDD is an ordered BDD that tests the variables in the given order.
func RightLinear(order []int) *Vtree { return NewVtree(chained(order, nil)) }

func chained(order []int, rest *Shape) *Shape {
	for _, variable := range slices.Backward(order) {
		rest = pair(&Shape{Variable: variable}, rest)
	}
	return rest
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

// Root returns the root of a vtree that has variables.
func (t *Vtree) Root() Vnode { return t.root }

// Leaf returns the leaf of one of the vtree's variables.
func (t *Vtree) Leaf(variable int) Vnode { return t.leaf[variable] }

// Variable returns the variable of a leaf, and 0 for an inner node.
func (t *Vtree) Variable(v Vnode) int { return int(t.nodes[v].variable) }

// Children returns the children of an inner node.
func (t *Vtree) Children(v Vnode) (left, right Vnode) { return t.nodes[v].left, t.nodes[v].right }

// Expand returns the vtree that has, in place of each variable, some others tested one after another.
func (t *Vtree) Expand(into func(variable int) []int) *Vtree { return NewVtree(t.shape(t.root, into)) }

func (t *Vtree) shape(v Vnode, into func(variable int) []int) *Shape {
	switch {
	case v == noVnode:
		return nil
	case t.Variable(v) != 0:
		return chained(into(t.Variable(v)), nil)
	}
	left, right := t.Children(v)
	if t.Variable(left) != 0 {
		return chained(into(t.Variable(left)), t.shape(right, into))
	}
	return pair(t.shape(left, into), t.shape(right, into))
}

// Covering returns a vtree that has this one as a part, and all of the variables 1..vars.
func (t *Vtree) Covering(vars int) *Vtree {
	var parts []*Shape
	for variable := 1; variable <= vars; variable++ {
		if !t.has(variable) {
			parts = append(parts, &Shape{Variable: variable})
		}
	}
	if len(parts) == 0 {
		return t
	}
	return NewVtree(pair(balanced(parts), t.shape(t.root, func(variable int) []int { return []int{variable} })))
}

func (t *Vtree) has(variable int) bool { return variable < len(t.leaf) && t.leaf[variable] != noVnode }

// Contains reports whether w is in the subtree of v.
func (t *Vtree) Contains(v, w Vnode) bool { return t.nodes[v].first <= w && w <= t.nodes[v].last }

// ancestor returns the lowest node that contains both. Climbing from both sides keeps that quick in a linear vtree.
func (t *Vtree) ancestor(v, w Vnode) Vnode {
	for x, y := v, w; ; x, y = t.nodes[x].parent, t.nodes[y].parent {
		if t.Contains(x, w) {
			return x
		}
		if t.Contains(y, v) {
			return y
		}
	}
}

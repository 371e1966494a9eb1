package psdd

import (
	"bufio"
	"fmt"
	"io"
	"math"

	"pacstream/engine/circuit"
	"pacstream/engine/logic"
)

// rounding is how far the weights of a decision in a file may be from summing to 1.
const rounding = 1e-3

// line is a node of a .psdd file: a literal, a free variable or a decision.
type line struct {
	shape    *circuit.Shape // its part of the vtree
	literal  logic.Lit
	logTrue  float64
	children [][2]*line
	weights  []float64
	id       id
}

// reader interns the parts of the vtree that the lines imply.
type reader struct {
	lines  *logic.Lines
	nodes  circuit.Nodes[*line]
	shapes map[circuit.Shape]*circuit.Shape
	vars   int // the highest so far
}

// Read reads the .psdd format of the UCLA StarAI lab. It needs no .vtree file, since every node covers all the
// variables of its vtree node. Tools disagree on what the header counts, so that is not checked, and that the primes of
// a decision exclude one another is taken on trust.
func Read(file io.Reader) (*PSDD, error) {
	r := reader{lines: logic.NewLines(file), nodes: circuit.Nodes[*line]{}, shapes: map[circuit.Shape]*circuit.Shape{}}
	if _, err := circuit.ReadHeader(r.lines, "psdd"); err != nil {
		return nil, err
	}
	root, err := r.nodes.Read(r.lines, func() (*line, int, error) {
		n := &line{}
		words, err := r.read(n)
		return n, words, err
	})
	if err != nil {
		return nil, err
	}
	if seen := map[int]bool{}; !distinct(root.shape, seen) || len(seen) != r.vars {
		return nil, r.lines.Errorf("the last node does not cover each of the %d variables once; is the file cut short?", r.vars)
	}
	p := newPSDD(circuit.NewVtree(root.shape))
	p.root = p.addLine(root, p.vtree.Root())
	return p, nil
}

func distinct(shape *circuit.Shape, seen map[int]bool) bool {
	if shape.Left != nil {
		return distinct(shape.Left, seen) && distinct(shape.Right, seen)
	}
	again := seen[shape.Variable]
	seen[shape.Variable] = true
	return !again
}

func (p *PSDD) addLine(n *line, v circuit.Vnode) id {
	switch {
	case n.id != 0:
	case n.literal != 0:
		n.id = literalID(n.literal)
	case n.children == nil:
		n.id = p.addFree(n.shape.Variable, n.logTrue)
	default:
		left, right := p.vtree.Children(v)
		elements := make([]element, len(n.children))
		for i, pair := range n.children {
			elements[i] = element{p.addLine(pair[0], left), p.addLine(pair[1], right), n.weights[i]}
		}
		n.id = p.add(v, elements...)
	}
	return n.id
}

func (r *reader) intern(shape circuit.Shape) *circuit.Shape {
	if r.shapes[shape] == nil {
		r.shapes[shape], r.vars = &shape, max(r.vars, shape.Variable)
	}
	return r.shapes[shape]
}

func (r *reader) read(n *line) (words int, err error) {
	switch r.lines.Words[0] {
	case "L":
		n.literal, err = r.lines.Lit(3, logic.MaxVars)
		n.shape = r.intern(circuit.Shape{Variable: n.literal.Var()})
		return 4, err
	case "T":
		variable, err := r.lines.Int(3, "a variable", 1, logic.MaxVars)
		if err != nil {
			return 0, err
		}
		n.shape = r.intern(circuit.Shape{Variable: variable})
		n.logTrue, err = r.logProbability(4)
		return 5, err
	case "D":
		return r.readDecision(n)
	}
	return 0, r.lines.Errorf("expected L, T or D, found %.40q", r.lines.Words[0])
}

func (r *reader) logProbability(i int) (float64, error) {
	x, err := r.lines.Float(i, "the logarithm of a probability", impossible, rounding)
	return min(x, 0), err
}

func (r *reader) readDecision(n *line) (words int, err error) {
	count, err := r.lines.Int(3, "a number of elements", 1, len(r.lines.Words))
	if err != nil {
		return 0, err
	}
	n.children, n.weights = make([][2]*line, count), make([]float64, count)
	total := impossible
	for i := range count {
		for side := range 2 {
			if n.children[i][side], err = r.nodes.At(r.lines, 4+3*i+side); err != nil {
				return 0, err
			}
		}
		if n.weights[i], err = r.logProbability(6 + 3*i); err != nil {
			return 0, err
		}
		shape := r.intern(circuit.Shape{Left: n.children[i][0].shape, Right: n.children[i][1].shape})
		if i > 0 && shape != n.shape {
			return 0, r.lines.Errorf("element %d does not split the variables as the first does", i+1)
		}
		n.shape, total = shape, circuit.LogAdd(total, n.weights[i])
	}
	if math.Abs(total) > rounding {
		return 0, r.lines.Errorf("the weights sum to %.4g, not to 1", math.Exp(total))
	}
	return 4 + 3*count, nil
}

// Write writes the PSDD in the format of Read. Its vtree nodes are numbered as its vtree writes them.
func (p *PSDD) Write(w io.Writer) error {
	out := bufio.NewWriter(w)
	numbers := make([]int, len(p.nodes))
	for _, e := range p.elements {
		if e.sub != nothing {
			numbers[e.prime], numbers[e.sub] = 1, 1
		}
	}
	numbers[p.root] = 1
	var used []id
	for n := range p.root + 1 {
		if numbers[n] != 0 {
			numbers[n], used = len(used), append(used, n)
		}
	}
	fmt.Fprintln(out, "psdd", len(used))
	for number, n := range used {
		switch v, cases := p.nodes[n].vnode, p.cases(n); {
		case !p.isDecision(n):
			fmt.Fprintln(out, "L", number, v, n.literal())
		case p.vtree.Variable(v) != 0:
			fmt.Fprintln(out, "T", number, v, p.vtree.Variable(v), cases[0].logWeight)
		default:
			fmt.Fprint(out, "D ", number, v, len(cases))
			for _, e := range cases {
				fmt.Fprint(out, " ", numbers[e.prime], numbers[e.sub], e.logWeight)
			}
			fmt.Fprintln(out)
		}
	}
	return out.Flush()
}

// Draw writes the PSDD as a circuit.Drawing, with a probability on each element and free variable.
func (p *PSDD) Draw(w io.Writer) error {
	weight := func(e element) string { return fmt.Sprintf("%.3g", math.Exp(e.logWeight)) }
	box := func(n id) circuit.Box {
		if !p.isDecision(n) {
			return circuit.LiteralBox(n.literal())
		}
		if e := p.cases(n)[0]; e.sub == nothing {
			return circuit.Box{Text: circuit.LiteralBox(e.prime.literal()).Text + ": " + weight(e)}
		}
		return circuit.Box{Decision: int(n)}
	}
	d := circuit.NewDrawing(w, box(p.root))
	for n := nothing + 1; n <= p.root; n++ {
		if box(n).Text == "" {
			d.Decision(int(n), p.nodes[n].vnode)
			for _, e := range p.cases(n) {
				d.Element(int(n), weight(e), box(e.prime), box(e.sub))
			}
		}
	}
	return d.Close()
}

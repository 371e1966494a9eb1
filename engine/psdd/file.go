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

// Read reads the .psdd format of the UCLA StarAI lab. Tools disagree on what the header counts and on how vtree nodes
// are numbered, so neither is relied on: each node's place follows from its children. That the primes of a decision
// exclude one another is taken on trust.
func Read(r io.Reader, vtree *circuit.Vtree) (*PSDD, error) {
	lines := logic.NewLines(r)
	if _, err := circuit.ReadHeader(lines, "psdd"); err != nil {
		return nil, err
	}
	p, nodes := newPSDD(vtree), circuit.Nodes[id]{}
	root, err := nodes.Read(lines, func() (id, int, error) {
		switch lines.Words[0] {
		case "L":
			l, err := lines.Lit(3, p.Vars())
			return literalID(l), 4, err
		case "T":
			variable, err := lines.Int(3, "a variable", 1, p.Vars())
			if err != nil {
				return 0, 0, err
			}
			logProbability, err := readLogProbability(lines, 4)
			return p.addFree(variable, logProbability), 5, err
		case "D":
			return p.readDecision(lines, nodes)
		}
		return 0, 0, lines.Errorf("expected L, T or D, found %.40q", lines.Words[0])
	})
	if err != nil {
		return nil, err
	}
	if p.root = root; p.nodes[root].vnode != vtree.Root() {
		return nil, lines.Errorf("the last node does not cover all %d variables: the file is cut short, or is for another vtree", p.Vars())
	}
	return p, nil
}

func readLogProbability(lines *logic.Lines, i int) (float64, error) {
	x, err := lines.Float(i, "the logarithm of a probability", impossible, rounding)
	return min(x, 0), err
}

func (p *PSDD) readDecision(lines *logic.Lines, nodes circuit.Nodes[id]) (n id, words int, err error) {
	count, err := lines.Int(3, "a number of elements", 1, len(lines.Words))
	if err != nil {
		return 0, 0, err
	}
	elements, total := make([]element, count), impossible
	var v circuit.Vnode
	for i := range elements {
		e := &elements[i]
		if e.prime, err = nodes.At(lines, 4+3*i); err != nil {
			return 0, 0, err
		}
		if e.sub, err = nodes.At(lines, 5+3*i); err != nil {
			return 0, 0, err
		}
		if e.logWeight, err = readLogProbability(lines, 6+3*i); err != nil {
			return 0, 0, err
		}
		parent, ok := p.vtree.Parent(p.nodes[e.prime].vnode, p.nodes[e.sub].vnode)
		if !ok || i > 0 && parent != v {
			return 0, 0, lines.Errorf("element %d does not split its variables as the vtree does", i+1)
		}
		v, total = parent, circuit.LogAdd(total, e.logWeight)
	}
	if math.Abs(total) > rounding {
		return 0, 0, lines.Errorf("the weights sum to %.4g, not to 1", math.Exp(total))
	}
	return p.add(v, elements...), 4 + 3*count, nil
}

// Write writes the PSDD in the format of Read. It goes with the file that its vtree writes.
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

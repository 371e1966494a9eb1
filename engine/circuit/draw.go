package circuit

import (
	"bufio"
	"fmt"
	"io"

	"pacstream/engine/logic"
)

// Drawing writes a circuit in Graphviz's DOT language, in the notation of the literature: a circle for each decision,
// holding its vtree node, and under it a pair of boxes for each element.
type Drawing struct {
	out      *bufio.Writer
	elements int
}

// Box is the prime or the sub of an element: some Text or, if that is empty, an arrow to a Decision.
type Box struct {
	Text     string
	Decision int
}

// LiteralBox returns the box that names a literal.
func LiteralBox(l logic.Lit) Box {
	if l < 0 {
		return Box{Text: fmt.Sprint("¬x", -l)}
	}
	return Box{Text: fmt.Sprint("x", l)}
}

// NewDrawing starts the drawing of a circuit with the given root.
func NewDrawing(w io.Writer, root Box) *Drawing {
	d := &Drawing{out: bufio.NewWriter(w)}
	fmt.Fprintln(d.out, "digraph circuit {\n  node [shape=record, height=0.3, width=0.6];")
	if root.Text != "" {
		fmt.Fprintf(d.out, "  root [label=\"%s\"];\n", root.Text)
	}
	return d
}

// Decision draws the circle of a decision.
func (d *Drawing) Decision(id int, v Vnode) {
	fmt.Fprintf(d.out, "  d%d [shape=circle, width=0.3, label=\"%d\"];\n", id, v)
}

// Element draws an element of a decision, with a label on the arrow to it.
func (d *Drawing) Element(decision int, label string, prime, sub Box) {
	d.elements++
	fmt.Fprintf(d.out, "  e%d [label=\"<0>%s|<1>%s\"];\n", d.elements, prime.Text, sub.Text)
	fmt.Fprintf(d.out, "  d%d -> e%d [label=\"%s\"];\n", decision, d.elements, label)
	for port, box := range [...]Box{prime, sub} {
		if box.Text == "" {
			fmt.Fprintf(d.out, "  e%d:%d:c -> d%d [tailclip=false, dir=both, arrowtail=dot];\n", d.elements, port, box.Decision)
		}
	}
}

// Close ends the drawing, and returns the first error in writing it.
func (d *Drawing) Close() error {
	fmt.Fprintln(d.out, "}")
	return d.out.Flush()
}

// Draw writes n as a Drawing.
func (m *Manager) Draw(w io.Writer, n Node) error {
	box := func(n Node) Box {
		switch {
		case n <= True:
			return Box{Text: [...]string{"⊥", "⊤"}[n]}
		case m.isDecision(n):
			return Box{Decision: int(n)}
		}
		return LiteralBox(n.literal())
	}
	d := NewDrawing(w, box(n))
	order, _ := m.reachable([]Node{n}, true)
	for _, n := range order {
		if m.isDecision(n) {
			d.Decision(int(n), m.vnode(n))
		}
		for prime, sub := range m.cases(n) {
			d.Element(int(n), "", box(prime), box(sub))
		}
	}
	return d.Close()
}

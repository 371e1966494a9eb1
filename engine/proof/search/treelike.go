package search

import (
	"math"
	"slices"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// treelike is Kullmann's search. Space 2 is unit propagation, and each further unit of space makes true the negation of
// any literal that the space below refutes.
type treelike struct {
	propagator
	space int
	// A literal whose trial failed, or that such a trial made true, is not worth a trial until something new is learned.
	tried [][]int64 // by space and lit: the round in which it was last of no use
	round int64

	nodes   []node
	lits    []lit
	links   []link
	pending []bool // by lit: in the clause being derived
	root    int32
}

// A node is a clause of the proof: from an input, or resolved from its links.
type node struct {
	lits, links span
	input       int32
}

type link struct {
	node int32
	on   lit
}

// A span is a range of an arena.
type span struct{ start, end int32 }

func spanFrom[T any](arena []T, start int) span { return span{int32(start), int32(len(arena))} }
func within[T any](arena []T, s span) []T       { return arena[s.start:s.end:s.end] }

func lemma(node int32) cause { return none - 1 - cause(node) }

func newTreelike(p *problem, m *meter, space int) *treelike {
	return &treelike{
		propagator: propagator{problem: p, meter: m},
		space:      min(space, len(p.variables)+1),
		pending:    make([]bool, len(p.known)),
	}
}

func (t *treelike) refute() bool {
	t.nodes, t.lits, t.links = t.nodes[:0], t.lits[:0], t.links[:0]
	conflict := t.begin()
	if conflict != none {
		t.undo(0)
	} else if t.space > 1 {
		conflict = t.deepen(t.space)
	}
	if conflict == none {
		t.stopped()
		return false
	}
	t.root = t.derive(conflict, 0)
	return t.root >= 0
}

// deepen extends the trail with all that follows in the given space, and returns a conflict if it meets one.
// It tries the smaller spaces first, which are far cheaper and give shorter proofs.
func (t *treelike) deepen(space int) cause {
	conflict := t.propagate()
	for s := 3; s <= space && conflict == none && !t.stopped(); s++ {
		conflict = t.probe(s)
	}
	return conflict
}

// probe tries each literal in the space below, until none is refuted.
func (t *treelike) probe(space int) cause {
	for len(t.tried) <= space-3 {
		t.tried = append(t.tried, make([]int64, len(t.value)))
	}
	t.round++
	tried, round := t.tried[space-3], t.round
	for l, left := lit(0), len(t.value); left > 0; l, left = l+1, left-1 {
		if int(l) == len(t.value) {
			l = 0
		}
		t.spend(1)
		if t.value[l] != proof.Hidden || tried[l] == round || !t.worthTrying(l, space-1) {
			continue
		}
		refutation := t.try(l, space-1, tried, round)
		if t.stopped() {
			return none
		}
		if refutation < 0 {
			continue
		}
		if !slices.Contains(within(t.lits, t.nodes[refutation].lits), l.Not()) {
			return lemma(refutation)
		}
		t.assign(l.Not(), lemma(refutation))
		if conflict := t.deepen(space - 1); conflict != none {
			return conflict
		}
		t.round++
		round, left = t.round, len(t.value)
	}
	return none
}

// worthTrying says whether the literal could force another, or, with space to spare, at least shorten an open row.
func (t *treelike) worthTrying(l lit, space int) bool {
	for _, o := range t.occurrencesOf(l.Not()) {
		t.spend(1)
		if space == 2 {
			if t.slack[o.row]-o.weight < t.rows[o.row].heaviest {
				return true
			}
		} else if t.inputs[t.rows[o.row].input].linear || !t.satisfied(cause(o.row)) {
			return true
		}
	}
	return false
}

func (t *treelike) satisfied(clause cause) bool {
	t.spend(len(t.entriesOf(clause)))
	return slices.ContainsFunc(t.entriesOf(clause), func(e entry) bool { return t.value[e.lit] == proof.True })
}

// try assumes the literal, and returns the node of a clause that is then false, or -1.
func (t *treelike) try(l lit, space int, tried []int64, round int64) int32 {
	base, nodes, lits, links, bytes := len(t.trail), len(t.nodes), len(t.lits), len(t.links), t.spent.Bytes
	defer t.undo(base)
	t.assign(l, none)
	if conflict := t.deepen(space); conflict != none {
		return t.derive(conflict, base+1)
	}
	for _, implied := range t.trail[base:] {
		tried[implied] = round
	}
	if !t.overrun {
		t.nodes, t.lits, t.links, t.spent.Bytes = t.nodes[:nodes], t.lits[:lits], t.links[:links], bytes
	}
	return -1
}

// derive resolves the conflict with the reasons of the literals from the given place on the trail, latest first.
// It returns the node of the result, or -1 if the budget runs out.
func (t *treelike) derive(conflict cause, from int) int32 {
	const noLit = math.MaxInt32
	firstLink := len(t.links)
	take := func(c cause, on lit, before int) {
		n := t.nodeFor(c, on, before)
		t.links = append(t.links, link{n, on})
		for _, l := range within(t.lits, t.nodes[n].lits) {
			t.pending[l] = l != on
		}
	}
	take(conflict, noLit, len(t.trail))
	for i := len(t.trail) - 1; i >= from; i-- {
		if l := t.trail[i]; t.pending[l.Not()] {
			t.pending[l.Not()] = false
			if !t.stopped() {
				take(t.reason[l], l, i)
			}
		}
	}
	start := len(t.lits)
	for _, k := range t.links[firstLink:] {
		for _, l := range within(t.lits, t.nodes[k.node].lits) {
			if t.pending[l] {
				t.pending[l] = false
				t.lits = append(t.lits, l)
			}
		}
	}
	t.keep(8 * (len(t.links) - firstLink))
	n := t.addNode(start, node{links: spanFrom(t.links, firstLink)})
	if t.stopped() {
		return -1
	}
	return n
}

// nodeFor returns the clause behind a cause. For a row, that is the literal forced and those false before it.
func (t *treelike) nodeFor(c cause, forced lit, before int) int32 {
	if c < none {
		return int32(none - 1 - c)
	}
	start := len(t.lits)
	t.spend(len(t.entriesOf(c)))
	for _, e := range t.entriesOf(c) {
		l := e.lit
		if l == forced || t.value[l] == proof.False && t.known[l] == proof.Hidden && int(t.position[l.Not()]) < before {
			t.lits = append(t.lits, l)
		}
	}
	return t.addNode(start, node{input: t.rows[c].input})
}

func (t *treelike) addNode(firstLit int, n node) int32 {
	n.lits = spanFrom(t.lits, firstLit)
	t.keep(20 + 4*(len(t.lits)-firstLit))
	t.nodes = append(t.nodes, n)
	return int32(len(t.nodes) - 1)
}

func (t *treelike) write(b *builder) { t.writeNode(b, t.root) }

func (t *treelike) writeNode(b *builder, index int32) int {
	n := t.nodes[index]
	clause, links := within(t.lits, n.lits), within(t.links, n.links)
	switch len(links) {
	case 0:
		return b.inputClause(n.input, clause)
	case 1:
		return t.writeNode(b, links[0].node)
	}
	from, on := make([]int, len(links)), make([]logic.Lit, len(links)-1)
	for i, k := range slices.Backward(links) { // the order in which they were forced
		from[i] = t.writeNode(b, k.node)
		if i > 0 {
			on[i-1] = t.name(k.on)
		}
	}
	return b.add(proof.Step{Line: proof.Clause(t.names(clause)), Rule: proof.Resolve, From: from, On: on})
}

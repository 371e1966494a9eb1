package search

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
)

// An origin records how a search came by a line.
type origin struct {
	rule inference
	from [2]int32 // the premises, or the input
	on   lit
}

type inference uint8

const (
	byInput inference = iota
	byAxiom
	byCut
	byIntroduction
	byElimination
	byRewriting
	byAddition
	byWeakening
	byDivision
	byMultiplication
)

// A builder turns a search's records into a proof.
type builder struct {
	*problem
	steps   proof.Proof
	written map[int32]int // the step for each of the search's lines
	read    map[reading]int
}

// A reading is a line taken from an input.
type reading struct {
	input int
	line  string
}

func newBuilder(p *problem) *builder {
	return &builder{problem: p, written: map[int32]int{}, read: map[reading]int{}}
}

func (b *builder) add(s proof.Step) int {
	b.steps = append(b.steps, s)
	return len(b.steps) - 1
}

// once returns the step for one of the search's lines, and calls write for it only the first time.
func (b *builder) once(line int32, write func() int) int {
	step, ok := b.written[line]
	if !ok {
		step = write()
		b.written[line] = step
	}
	return step
}

// input returns the step that takes the line from one of the problem's inputs.
func (b *builder) input(index int32, line proof.Line) int {
	in := &b.inputs[index]
	key := reading{in.index, line.Format(proof.Numbered)}
	if step, ok := b.read[key]; ok {
		return step
	}
	var given []lit
	for _, l := range in.mentions {
		switch b.known[l] {
		case proof.True:
			given = append(given, l)
		case proof.False:
			given = append(given, l.Not())
		}
	}
	b.read[key] = b.add(proof.Step{Line: line, Rule: proof.Input, Input: in.index, Given: b.names(given)})
	return b.read[key]
}

func (b *builder) inputClause(index int32, clause []lit) int {
	return b.input(index, proof.Clause(b.names(clause)))
}

// rewritten returns the step that takes a clause from an input and puts it in another form.
func (b *builder) rewritten(index int32, clause []lit, form proof.Line) int {
	return b.add(proof.Step{Line: form, Rule: proof.Rewrite, From: []int{b.inputClause(index, clause)}})
}

// published returns the terms over the formula's variables.
func (b *builder) published(terms []term) []logic.Term {
	published := lists.Map(terms, func(t term) logic.Term { return logic.Term{Coefficient: t.weight, Lits: b.names(t.lits)} })
	slices.SortFunc(published, func(s, t logic.Term) int {
		return cmp.Or(len(t.Lits)-len(s.Lits), slices.CompareFunc(s.Lits, t.Lits, byVariable))
	})
	return published
}

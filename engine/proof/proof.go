package proof

import (
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// A Rule justifies a Step.
type Rule string

// The rules of inference.
const (
	// Input: the line follows from one constraint of the formula, once the Given literals are put in.
	Input Rule = "input"
	// Rewrite: a clause as an inequality or an equation.
	Rewrite Rule = "rewrite"
	// Axiom: l or not l (kdnf), or an inequality of any size that is always true (cutting planes).
	Axiom Rule = "axiom"
	// Resolve: the first premise is resolved with each of the others in turn. Only treelike proofs have more than two.
	Resolve Rule = "resolve"
	// Cut: A or (l1 and l2 …), with B or not l1 or not l2 …, gives A or B.
	Cut Rule = "cut"
	// Introduce: A or t, with B or u, gives A or B or (t and u).
	Introduce Rule = "and-introduction"
	// Eliminate drops a literal from a term.
	Eliminate Rule = "and-elimination"
	// Add: the sum of the premises, each times its factor. An inequality's bound may also be lowered.
	Add Rule = "add"
	// Divide: an inequality over a common divisor of its coefficients, with the bound rounded up.
	Divide Rule = "divide"
	// Multiply: an equation times a variable.
	Multiply Rule = "multiply"
)

// A Step is one line of a proof with its justification.
type Step struct {
	Line Line
	Rule Rule
	From []int // the premises: indexes of earlier steps

	Input int         // Input: the index of the constraint
	Given []logic.Lit // Input: the literals of the assignment that the constraint mentions

	// On holds, for Resolve, the literal that each premise after the first contributes. Read from last to first, each
	// of those premises forces its literal, until the first premise is false but for the literals of Line.
	// For Cut it holds the term, and for Multiply the variable.
	On      []logic.Lit
	Factors []int64 // Add: one for each premise; Divide: the divisor
}

// A Proof derives a false line, its last, from a formula restricted by an assignment. Every step is needed for the last.
type Proof []Step

// Inputs returns, in order, the indexes of the constraints that the proof uses.
func (p Proof) Inputs() []int {
	var inputs []int
	for _, s := range p {
		if s.Rule == Input {
			inputs = append(inputs, s.Input)
		}
	}
	return lists.SortedSet(inputs)
}

// Package proof defines formulas, bounded proof systems and refutations, after Juba, "Implicit Learning of Common Sense
// for Reasoning" (IJCAI 2013). Package search finds refutations and package check verifies them; the two share only
// the types declared here.
package proof

import (
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// A Line is a statement about Boolean variables: a Clause, an Inequality, an Equation or a DNF.
type Line interface {
	// Format writes the line with the given name for each literal.
	Format(name Names) string
}

// A Constraint is a Line that can be an input. Every system reads every kind of constraint: one that the system has no
// line for stands for the clauses that it implies.
type Constraint interface {
	Line
	constraint()
}

// A Formula is a conjunction. Proofs name its constraints by index.
type Formula []Constraint

// A Clause says that one of its literals is true. The empty clause is false.
type Clause logic.Clause

// An Inequality says that its terms add up to Bound or more.
type Inequality struct {
	Terms []logic.Term
	Bound int64
}

// An Equation says that its terms add up to Value.
type Equation struct {
	Terms []logic.Term
	Value int64
}

// A DNF says that all the literals of one of its terms are true.
type DNF [][]logic.Lit

func (Clause) constraint()     {}
func (Inequality) constraint() {}
func (Equation) constraint()   {}

// FromClauses returns the formula of the clauses, which it does not copy.
func FromClauses(clauses []logic.Clause) Formula {
	return lists.Map(clauses, func(c logic.Clause) Constraint { return Clause(c) })
}

// FromOPB returns the formula with one constraint for each of the problem's.
func FromOPB(problem logic.OPB) Formula {
	f := make(Formula, len(problem.Constraints))
	for i, c := range problem.Constraints {
		if c.Equal {
			f[i] = Equation{c.Terms, c.Bound}
		} else {
			f[i] = Inequality{c.Terms, c.Bound}
		}
	}
	return f
}

// A Value is what is known of a variable or a literal.
type Value int8

// Negating a Value gives that of the opposite literal.
const (
	False  Value = -1
	Hidden Value = 0
	True   Value = 1
)

// An Assignment is a partial assignment, indexed by variable. Index 0 is unused, and variables past the end are Hidden.
type Assignment []Value

// Of returns the value of a literal.
func (a Assignment) Of(l logic.Lit) Value {
	switch {
	case l.Var() >= len(a):
		return Hidden
	case l < 0:
		return -a[-l]
	}
	return a[l]
}

// Set makes a literal true. Its variable must be within the assignment's length.
func (a Assignment) Set(l logic.Lit) {
	if l < 0 {
		a[-l] = False
	} else {
		a[l] = True
	}
}

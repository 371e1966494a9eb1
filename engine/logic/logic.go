// Package logic holds propositional literals and clauses, and reads the standard file formats for them.
package logic

import "fmt"

// MaxVars is the most variables that a file may declare.
const MaxVars = 1 << 20

// Lit is a literal as in DIMACS: +v for variable v, and -v for its negation. Variables start at 1.
type Lit int32

// Var returns the literal's variable.
func (l Lit) Var() int { return int(max(l, -l)) }

// Not returns the opposite literal.
func (l Lit) Not() Lit { return -l }

// Code numbers literals densely, for indexing: twice the variable, plus one for a negation.
type Code int32

// Code returns the literal's number.
func (l Lit) Code() Code { return Code(2*l.Var()) | Code(uint32(l)>>31) }

// Lit is the inverse of Lit.Code.
func (c Code) Lit() Lit { return Lit(c >> 1 * (1 - 2*(c&1))) }

// Var returns the literal's variable.
func (c Code) Var() int { return int(c >> 1) }

// Not returns the opposite literal.
func (c Code) Not() Code { return c ^ 1 }

// Positive returns the literal that says that the variable is true.
func (c Code) Positive() Code { return c &^ 1 }

// Negative reports whether the literal denies its variable.
func (c Code) Negative() bool { return c&1 == 1 }

// Clause is a disjunction of literals. The empty clause is false.
type Clause []Lit

// CNF is a conjunction of clauses over the variables 1..Vars, some of which may occur in no clause.
type CNF struct {
	Vars    int
	Clauses []Clause
}

// SyntaxError says where a file breaks its format, and how. Lines start at 1.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// CountClauses returns the number of clauses of 1 to width literals over so many variables.
func CountClauses(vars, width int) (total float64) {
	for size, clauses := 1, 1.; size <= min(width, vars); size++ {
		clauses *= 2 * float64(vars-size+1) / float64(size)
		total += clauses
	}
	return total
}

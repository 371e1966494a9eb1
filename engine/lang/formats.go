package lang

import (
	"errors"
	"math/big"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// ParseDIMACS reads a CNF as one condition, in which variable i is the Boolean field xi.
func ParseDIMACS(source Source) (*Expr, error) {
	cnf, err := logic.ReadDIMACS(strings.NewReader(source.Text))
	if err != nil {
		return nil, locateSyntaxError(&source, err)
	}
	at := place{&source, 0}
	literal := func(lit logic.Lit) *Expr { return numberedField(lit, at) }
	clauses := lists.Map(cnf.Clauses, func(clause logic.Clause) *Expr { return join(Or, at, lists.Map(clause, literal)) })
	return join(And, at, clauses), nil
}

func numberedField(lit logic.Lit, at place) *Expr {
	e := &Expr{Op: Field, Path: column.Keys("x" + strconv.Itoa(lit.Var())), at: at, counted: true}
	if lit < 0 {
		return node(Not, at, e)
	}
	return e
}

func locateSyntaxError(source *Source, err error) error {
	at := place{source, 0}
	syntax, ok := errors.AsType[*logic.SyntaxError](err)
	if !ok {
		return at.errorf("%w", err)
	}
	for range syntax.Line - 1 {
		at.offset += strings.IndexByte(source.Text[at.offset:], '\n') + 1
	}
	return at.errorf("%s", syntax.Message)
}

// ParseOPB reads pseudo-Boolean constraints as one condition, in which variable i is the Boolean field xi.
func ParseOPB(source Source) (*Expr, error) {
	problem, err := logic.ReadOPB(strings.NewReader(source.Text))
	if err != nil {
		return nil, locateSyntaxError(&source, err)
	}
	at := place{&source, 0}
	number := func(n int64) *Expr { return &Expr{Op: Number, Value: big.NewRat(n, 1), at: at} }
	constraints := make([]*Expr, len(problem.Constraints))
	for i, c := range problem.Constraints {
		terms := make([]*Expr, len(c.Terms))
		for j, term := range c.Terms {
			terms[j] = number(term.Coefficient)
			for _, lit := range term.Lits {
				terms[j] = node(Multiply, at, terms[j], numberedField(lit, at))
			}
		}
		constraints[i] = node(GreaterEqual, at, total(at, terms), number(c.Bound))
		if c.Equal {
			constraints[i].Op = Equal
		}
	}
	return join(And, at, constraints), nil
}

package lang

import (
	"errors"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/logic"
)

// ParseDIMACS reads a CNF as one condition, in which variable i is the Boolean field xi.
func ParseDIMACS(source Source) (*Expr, error) {
	cnf, err := logic.ReadDIMACS(strings.NewReader(source.Text))
	if err != nil {
		return nil, locateSyntaxError(&source, err)
	}
	at := place{&source, 0}
	clauses := make([]*Expr, len(cnf.Clauses))
	for i, clause := range cnf.Clauses {
		literals := make([]*Expr, len(clause))
		for j, lit := range clause {
			literals[j] = numberedField(lit, at)
		}
		clauses[i] = join(Or, at, literals)
	}
	return join(And, at, clauses), nil
}

func numberedField(lit logic.Lit, at place) *Expr {
	e := &Expr{Op: Field, Path: column.Keys("x" + strconv.Itoa(lit.Var())), at: at}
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

package lang

import (
	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// Constraint returns the condition that some Boolean fields satisfy a circuit, whose variable i is fields[i-1] and
// whose roots are the constraint and its negation. The source's text must identify the circuit, and is the
// condition's name. It is the one condition whose spelling does not parse back. If beyond is not nil, that field must
// also be absent.
func Constraint(source Source, compiled *circuit.Program, fields []column.Path, beyond column.Path) *Expr {
	at := place{&source, 0}
	e := node(Call, at)
	e.Function = &Function{Name: source.Text, Circuit: compiled, op: Call, parameters: takes(parameter{kinds: booleanKind}), repeats: true, result: booleanKind}
	e.Args = lists.Map(fields, func(path column.Path) *Expr { return &Expr{Op: Field, Path: path, at: at} })
	if beyond == nil {
		return e
	}
	longer := node(Has, at, &Expr{Op: Field, Path: beyond, at: at})
	longer.Function = functionNamed["has"]
	return node(And, at, e, longer.Negated())
}

// IsConstraint reports whether the expression is a call that Constraint has made.
func (e *Expr) IsConstraint() bool { return e.Op == Call && e.Function.Circuit != nil }

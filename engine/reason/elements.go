package reason

import (
	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
)

// newTable finds the variables of the lines of knowledge and of other conditions. With the lines come the shortcuts
// for quantifiers over arrays, which only a Judge can use.
func newTable(types *lang.Types, lines, conditions []*lang.Expr) (*atom.Table, error) {
	return atom.NewTable(derive.New(types, proveWithin).Knowing(lines), lines, conditions)
}

// newPlainTable has no variables but those that the conditions name.
func newPlainTable(types *lang.Types, conditions []*lang.Expr) (*atom.Table, error) {
	return atom.NewTable(derive.New(types, proveWithin), nil, conditions)
}

// proveWithin is the derive.Prover: the body of a quantifier is a rule, and each element a record.
func proveWithin(types *lang.Types, knowledge []*lang.Expr, condition *lang.Expr) (func(*column.Schema) derive.Judge, error) {
	p, err := Compile(types, knowledge, []Rule{{Expect: condition}})
	return func(schema *column.Schema) derive.Judge { return bodyJudge{p.NewJudge(schema)} }, err
}

type bodyJudge struct{ judge *Judge }

func (j bodyJudge) Truth(b *column.Batch) (canBeTrue, canBeFalse bitmap.Bitmap) {
	j.judge.Judge(b)
	outcome := j.judge.Outcome(0)
	return outcome.CanPass, outcome.CanFail
}

func (j bodyJudge) Evidence(b *column.Batch, row int) []string {
	return j.judge.Evidence(j.judge.program.rules[0].Expect, b, row)
}

// Evidence returns what a row of the last batch shows of an Observation's Derived, as conditions in the user's words.
func (j *Judge) Evidence(derived *lang.Expr, b *column.Batch, row int) []string {
	return j.atoms.Evidence(derived, b, row)
}

// withShortcuts returns a formula that has the same value as a predicate's in every completion, but is settled in more records.
func (l *lowerer) withShortcuts(e *lang.Expr, predicate ref) ref {
	for _, s := range l.table.Shortcuts(e) {
		given := l.and(l.lowerAll(s.Given)...)
		predicate = l.or(l.and(given, l.lower(s.True)), l.and(l.and(given, l.lower(s.False)).not(), predicate))
	}
	return predicate
}

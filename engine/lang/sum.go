package lang

import (
	"math/big"

	"pacstream/engine/column"
)

// IsCondition reports whether an expression is true or false, and not a value of some other type.
func (t *Types) IsCondition(e *Expr) bool {
	return !e.Op.Arithmetic() && t.Kind(e) == column.Boolean
}

// ComparesConditions reports whether a comparison is between conditions, or between arithmetic on them, in which true
// counts as 1 and false as 0.
func (t *Types) ComparesConditions(comparison *Expr) bool {
	return firstOperand(comparison, t.IsCondition) != nil
}

// firstOperand searches the leaves of the arithmetic on all sides of a comparison.
func firstOperand(e *Expr, wanted func(*Expr) bool) *Expr {
	for _, arg := range e.Args {
		if arg.Op.Arithmetic() {
			if found := firstOperand(arg, wanted); found != nil {
				return found
			}
		} else if wanted(arg) {
			return arg
		}
	}
	return nil
}

// checkSum refuses arithmetic that mixes conditions with fields that hold numbers.
func (t *Types) checkSum(comparison *Expr) error {
	condition := firstOperand(comparison, t.IsCondition)
	other := firstOperand(comparison, func(e *Expr) bool { return !e.Op.Constant() && !t.IsCondition(e) })
	if condition == nil || other == nil {
		return nil
	}
	if !other.Op.named() {
		return other.at.errorf("%s cannot share a sum with the condition %s", other.Brief(), condition.Brief())
	}
	return other.at.errorf("%s cannot share a sum with the condition %s; if it is true or false, give it type: boolean under fields",
		t.describe(other), condition.Brief())
}

// total adds terms up. Even one term makes arithmetic, in which a condition counts as 0 or 1.
func total(at place, terms []*Expr) *Expr {
	switch len(terms) {
	case 0:
		return &Expr{Op: Number, Value: new(big.Rat), at: at}
	case 1:
		return node(Multiply, at, &Expr{Op: Number, Value: big.NewRat(1, 1), at: at}, terms[0])
	}
	// Short runs read naturally, and pairing them keeps the tree low.
	const run = 64
	if len(terms) > run {
		return node(Add, at, total(at, terms[:len(terms)/2]), total(at, terms[len(terms)/2:]))
	}
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = node(Add, at, sum, term)
	}
	return sum
}

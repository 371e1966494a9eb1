package lang

import "pacstream/engine/column"

// IsCondition reports whether an expression is true or false, and not a value of some other type.
func (t *Types) IsCondition(e *Expr) bool {
	if e.Op == Field {
		return t.Field(e.Path).Kind == column.Boolean
	}
	return !e.Op.Arithmetic() && (!e.Op.Constant() || e.Op == True || e.Op == False)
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
	other := firstOperand(comparison, func(e *Expr) bool { return e.Op == Field && !t.IsCondition(e) })
	if condition == nil || other == nil {
		return nil
	}
	return other.at.errorf("%s cannot share a sum with the condition %s; if it is true or false, give it type: boolean under fields",
		t.describe(other), condition.Brief())
}

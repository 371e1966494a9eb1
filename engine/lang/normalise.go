package lang

import (
	"cmp"
	"slices"
	"strings"
)

// normalised drops the parts that grounding has made constant, so that "i < 9 -> wins[i + 1]" never names wins[10].
func (e *Expr) normalised() *Expr {
	for i, arg := range e.Args {
		e.Args[i] = arg.normalised()
	}
	for i, part := range e.Body {
		e.Body[i] = part.normalised()
	}
	is := func(op Op) func(*Expr) bool { return func(arg *Expr) bool { return arg.Op == op } }
	switch args := e.Args; {
	case e.Op == Not && (args[0].Op == True || args[0].Op == False):
		return truthOf(args[0].Op == False, e.at)
	case e.Op == Implies && args[0].Op == True:
		return args[1].asCondition()
	case e.Op == Implies && (args[0].Op == False || args[1].Op == True), e.Op == Or && slices.ContainsFunc(args, is(True)):
		return node(True, e.at)
	case e.Op == And && slices.ContainsFunc(args, is(False)):
		return node(False, e.at)
	case e.Op == And:
		return join(And, e.at, slices.DeleteFunc(args, is(True))).asCondition()
	case e.Op == Or:
		return join(Or, e.at, slices.DeleteFunc(args, is(False))).asCondition()
	case e.Op.Comparison():
		return cmp.Or(e.decided(), e)
	}
	return e
}

func (e *Expr) asCondition() *Expr {
	e.counted = true
	return e
}

// decided returns the outcome of a comparison of numbers, or of strings, that names no field.
func (e *Expr) decided() *Expr {
	left, _ := e.Args[0].Fold()
	holds := false
	for _, arg := range e.Args[1:] {
		order := strings.Compare(e.Args[0].Text, arg.Text)
		if right, _ := arg.Fold(); left != nil && right != nil {
			order = left.Cmp(right)
		} else if e.Args[0].Op != String || arg.Op != String {
			return nil
		}
		holds = holds || e.Op.Accepts(order)
	}
	return truthOf(holds != e.Op.Negative(), e.at)
}

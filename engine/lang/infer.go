package lang

import (
	"fmt"
	"slices"
)

func (t *Types) narrow(f *field, to kinds, at place) {
	before := f.kinds
	if !f.narrow(to, at) {
		return
	}
	t.revisit(f.uses)
	if f.kinds.counted() != before.counted() {
		t.revisit(f.sums)
	}
}

func (t *Types) revisit(uses []*Expr) {
	for _, use := range uses {
		if !t.queued[use] {
			t.queued[use], t.pending = true, append(t.pending, use)
		}
	}
}

// settle revisits each comparison or call whose fields were narrowed, until none is.
func (t *Types) settle() error {
	for len(t.pending) > 0 {
		e := t.pending[0]
		t.pending = t.pending[1:]
		delete(t.queued, e)
		settle := t.settleCall
		if e.Op.Comparison() {
			settle = t.settleComparison
		}
		if err := settle(e); err != nil {
			return err
		}
		clear(t.possible)
	}
	return nil
}

// settleCall is for a call that stands as a condition.
func (t *Types) settleCall(e *Expr) error {
	possible, err := t.infer(e)
	if err != nil {
		return err
	}
	if possible&booleanKind == 0 {
		return notCondition(e)
	}
	t.impose(e, booleanKind)
	return nil
}

func (t *Types) settleComparison(e *Expr) error {
	shared := anyKind
	if e.Op.Ordering() {
		shared &^= booleanKind
	}
	witness := e.Args[0]
	counting := slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op.Arithmetic() })
	for _, arg := range e.Args {
		possible, err := t.infer(arg)
		if counting {
			possible = possible.counted()
		}
		switch {
		case err != nil:
			return err
		case possible == listKind:
			return arg.at.errorf("cannot compare %s; compare its len, or its elements within forall or exists", t.describe(arg))
		case shared&possible == 0 && arg == witness:
			return arg.at.errorf("cannot put %s in order", t.describe(arg))
		case shared&possible == 0:
			return arg.at.errorf("cannot compare %s with %s%s", t.describe(witness), t.describe(arg), comparisonAdvice(shared, arg))
		case shared&possible != shared:
			shared, witness = shared&possible, arg
		}
	}
	if counting {
		shared = shared.uncounted()
	}
	for _, arg := range e.Args {
		t.impose(arg, shared)
	}
	return nil
}

func comparisonAdvice(wanted kinds, found *Expr) string {
	switch {
	case wanted&timeKind != 0 && found.Op == String:
		return "; write timestamp(" + found.Brief() + ")"
	case wanted == durationKind && found.Op == Number:
		return "; give it a unit, as in " + found.Brief() + "s"
	case wanted == booleanKind && found.Op.Constant():
		return "; write true or false"
	case wanted == textKind && found.Op.Constant():
		return "; write " + Quote(found.Brief())
	}
	return ""
}

// summable are the kinds that a sum over an array may have.
const summable = numberKind | durationKind

// values returns the parts of an expression whose kinds bear on its own, or on which it makes demands.
func (e *Expr) values() []*Expr {
	switch {
	case e.Op == Sum || e.Op == Distinct:
		return e.Body
	case e.Op.Arithmetic() || e.Op == Call || e.Op == Matches:
		return e.Args
	}
	return nil
}

// infer works out, from the leaves up, which kinds a value may have.
func (t *Types) infer(e *Expr) (possible kinds, err error) {
	values := e.values()
	if len(values) == 0 {
		return t.kindsOf(e), nil
	}
	for _, value := range values {
		if _, err := t.infer(value); err != nil {
			return 0, err
		}
	}
	left, right := values[0], values[len(values)-1]
	switch {
	case e.Op == Distinct:
		possible = booleanKind
		if i := slices.IndexFunc(values, func(value *Expr) bool { return t.kindsOf(value)&anyKind == 0 }); i >= 0 {
			err = values[i].at.errorf("distinct cannot compare %s", t.describe(values[i]))
		}
	case e.Op == Sum:
		possible = t.kindsOf(left).counted() & summable
		if possible == 0 {
			err = left.at.errorf("cannot add up %s", t.describe(left))
		}
	case e.Function != nil:
		possible, err = t.inferCall(e)
	default:
		possible = fit(e.Op, signature{t.kindsOf(left), t.kindsOf(right), anyKind}).result
		if possible == 0 && e.Op == Negate {
			err = e.at.errorf("cannot negate %s", t.describe(left))
		} else if possible == 0 {
			err = e.at.errorf("cannot apply %s to %s and %s", operators[e.Op].spelling, t.describe(left), t.describe(right))
		}
	}
	t.possible[e] = possible
	return possible, err
}

func (t *Types) inferCall(e *Expr) (kinds, error) {
	f := e.Function
	result := f.result
	for i, arg := range e.Args {
		wanted := f.parameter(i).kinds
		if f.polymorphic() {
			wanted = result
			result &= t.kindsOf(arg)
		}
		switch {
		case e.inspects(i) || t.kindsOf(arg)&wanted != 0:
		case arg.Op.named() && t.named(arg).kinds == listKind && f.Name == "contains":
			return 0, t.named(arg).misused(arg, wanted, fmt.Sprintf("; write %s in %s", e.Args[1].Brief(), arg))
		case arg.Op.named():
			return 0, t.named(arg).misused(arg, wanted, "")
		default:
			return 0, arg.at.errorf("%s takes %s here, not %s%s", f.Name, wanted, t.describe(arg), comparisonAdvice(wanted, arg))
		}
	}
	return result, nil
}

// kindsOf must follow infer, for a value that is computed from others.
func (t *Types) kindsOf(e *Expr) kinds {
	switch {
	case e.Op.Constant():
		return constantKinds[e.Op]
	case e.Op.named():
		return t.named(e).kinds
	case len(e.values()) > 0:
		return t.possible[e]
	case e.Op == Call:
		return e.Function.result
	case e.Op == Count:
		return numberKind
	}
	return booleanKind
}

// impose passes the kinds that a value must have down to its fields. A field named twice may have been narrowed past
// them on the way; its comparison is then pending again, and reports the clash.
func (t *Types) impose(e *Expr, required kinds) {
	switch {
	case e.Op.named():
		if f := t.named(e); f.kinds&required != 0 {
			t.narrow(f, required, e.at)
		}
	case e.Op.Arithmetic():
		left, right := e.Args[0], e.Args[len(e.Args)-1]
		fitting := fit(e.Op, signature{t.kindsOf(left), t.kindsOf(right), required})
		t.impose(left, fitting.left)
		if e.Op != Negate {
			t.impose(right, fitting.right)
		}
	case e.Op == Sum:
		t.impose(e.Body[0], (required & summable).uncounted())
	case e.Op == Distinct:
		for _, value := range e.Body {
			t.impose(value, anyKind)
		}
	case e.Op == Call || e.Op == Matches:
		for i, arg := range e.Args {
			if e.Function.polymorphic() {
				t.impose(arg, required&t.kindsOf(e))
			} else if !e.inspects(i) {
				t.impose(arg, e.Function.parameter(i).kinds)
			}
		}
	}
}

func (t *Types) describe(e *Expr) string {
	if e.Op.named() {
		if f := t.named(e); f.kinds&anyKind != anyKind {
			return fmt.Sprintf("%s (%s at %s)", f.name, f.kinds, f.reason)
		}
		return e.Brief()
	}
	return fmt.Sprintf("%s (%s)", e.Brief(), t.kindsOf(e))
}

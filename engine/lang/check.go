package lang

import (
	"fmt"
	"slices"

	"pacstream/engine/column"
)

// Types holds the type of every field that a set of declarations and conditions names.
type Types struct {
	byName map[string]*field
	fields []*field // in order of first mention
	lines  []*Expr

	// Inference narrows each field's kinds until all comparisons agree.
	comparisons []*Expr
	pending     []*Expr
	queued      map[*Expr]bool
	possible    map[*Expr]kinds // of the arithmetic in the comparison at hand
}

type field struct {
	path     column.Path
	name     string
	declared *Declaration
	values   []string // the declared ones, quoted and sorted
	kinds    kinds
	first    place
	reason   place   // where kinds was last narrowed
	uses     []*Expr // the comparisons that name it
	read     bool    // its value matters, not only its presence
	loose    bool
}

func (f *field) kind() column.Kind {
	if !f.read {
		return column.Presence
	}
	return f.kinds.likeliest()
}

func (f *field) narrow(to kinds, at place) bool {
	narrows := f.kinds&to != f.kinds
	if narrows {
		f.kinds, f.reason = f.kinds&to, at
	}
	return narrows
}

// Check infers the type of each field from its declaration and from all the conditions together.
func Check(declared []Declaration, conditions []*Expr) (*Types, error) {
	t := &Types{byName: map[string]*field{}, queued: map[*Expr]bool{}, possible: map[*Expr]kinds{}}
	declared = slices.Clone(declared)
	for i := range declared {
		if err := t.declare(&declared[i]); err != nil {
			return nil, err
		}
	}
	for _, e := range conditions {
		if err := t.condition(e); err != nil {
			return nil, err
		}
	}
	if err := t.applyDefaults(); err != nil {
		return nil, err
	}
	for _, e := range t.comparisons {
		if err := t.checkSum(e); err != nil {
			return nil, err
		}
	}
	for _, f := range t.fields {
		if f.kind() == column.Duration && (f.declared == nil || f.declared.Unit == 0 && f.declared.Type == "") {
			return nil, f.reason.errorf("%[1]s is used as a duration: say what it counts under fields, as in %[1]s: {unit: ms}, "+
				"or give it type: duration if it holds its own unit", f.name)
		}
		if f.declared != nil {
			t.lines = append(t.lines, f.lines()...)
		}
	}
	return t, nil
}

// Field says how to read a field. One whose type is not known has Kind Presence.
func (t *Types) Field(path column.Path) column.Field {
	result := column.Field{Path: path}
	f := t.byName[FieldName(path)]
	if f == nil {
		return result
	}
	result.Kind, result.Loose = f.kind(), f.loose
	if d := f.declared; d != nil {
		result.Integer, result.Unit, result.Layout, result.Redacted = d.Type == "integer", d.Unit, d.Layout, d.Redacted
	}
	return result
}

// Knowledge returns the declared values, min and max as conditions.
func (t *Types) Knowledge() []*Expr { return t.lines }

func (t *Types) field(path column.Path, at place) *field {
	name := FieldName(path)
	f := t.byName[name]
	if f == nil {
		f = &field{path: path, name: name, kinds: anyKind, first: at, reason: at}
		t.byName[name], t.fields = f, append(t.fields, f)
	}
	return f
}

func (t *Types) condition(e *Expr) error {
	args := e.Args
	switch {
	case e.Op == Field:
		return t.require(e, booleanKind, "; compare it with something, or ask has("+FieldName(e.Path)+")")
	case e.Op == Has:
		t.field(args[0].Path, args[0].at)
		return nil
	case e.Op == Matches:
		return t.require(args[0], textKind, "")
	case e.Op.Comparison():
		return t.comparison(e)
	case e.Op == String:
		return e.at.errorf("expected a condition, found the string %s; a field's name goes in `backticks`, not quotes", e.Brief())
	case e.Op.Arithmetic() || e.Value != nil:
		return e.at.errorf("expected a condition, found %s; compare it with something", e.Brief())
	case e.Op >= Exactly:
		args = args[1:]
	}
	for _, arg := range args {
		if err := t.condition(arg); err != nil {
			return err
		}
	}
	return nil
}

func (t *Types) require(named *Expr, kind kinds, advice string) error {
	f := t.field(named.Path, named.at)
	if f.kinds&kind == 0 {
		return named.at.errorf("%s is used as %s here, but is %s at %s%s", f.name, kind, f.kinds, f.reason, advice)
	}
	f.read = true
	t.narrow(f, kind, named.at)
	return t.settle()
}

func (t *Types) comparison(e *Expr) error {
	if a, b := e.Args[0], e.Args[1]; a.Op == String && b.Op.Constant() {
		return a.at.errorf("this compares two constants; a field's name goes in `backticks`, not quotes")
	}
	for _, arg := range e.Args {
		if err := t.operand(arg, e); err != nil {
			return err
		}
		if ordered := Less <= e.Op && e.Op <= GreaterEqual; ordered && arg.Op == String && numberPattern.MatchString(arg.Text) {
			return arg.at.errorf(`%s would be ordered as text, where "10" comes before "9": drop the quotes`, arg.Brief())
		}
	}
	t.comparisons, t.pending = append(t.comparisons, e), append(t.pending, e)
	if err := t.settle(); err != nil {
		return err
	}
	return t.checkValues(e)
}

// operand notes the fields that a comparison reads, and checks the conditions within it.
func (t *Types) operand(e, comparison *Expr) error {
	switch {
	case e.Op == Field:
		f := t.field(e.Path, e.at)
		if f.read, f.uses = true, append(f.uses, comparison); e.counted {
			return t.condition(e)
		}
	case e.Op.Arithmetic():
		for _, arg := range e.Args {
			if err := t.operand(arg, comparison); err != nil {
				return err
			}
		}
	case !e.Op.Constant():
		return t.condition(e)
	}
	return nil
}

func (t *Types) narrow(f *field, to kinds, at place) {
	if !f.narrow(to, at) {
		return
	}
	for _, use := range f.uses {
		if !t.queued[use] {
			t.queued[use], t.pending = true, append(t.pending, use)
		}
	}
}

// settle revisits each comparison whose fields were narrowed, until none is.
func (t *Types) settle() error {
	for len(t.pending) > 0 {
		e := t.pending[0]
		t.pending = t.pending[1:]
		delete(t.queued, e)
		shared := anyKind
		if Less <= e.Op && e.Op <= GreaterEqual {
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
		clear(t.possible)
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

// infer works out, from the leaves up, which kinds a value may have.
func (t *Types) infer(e *Expr) (kinds, error) {
	if !e.Op.Arithmetic() {
		return t.kindsOf(e), nil
	}
	for _, arg := range e.Args {
		if _, err := t.infer(arg); err != nil {
			return 0, err
		}
	}
	left, right := e.Args[0], e.Args[len(e.Args)-1]
	t.possible[e] = fit(e.Op, signature{t.kindsOf(left), t.kindsOf(right), anyKind}).result
	switch {
	case t.possible[e] != 0:
		return t.possible[e], nil
	case e.Op == Negate:
		return 0, e.at.errorf("cannot negate %s", t.describe(left))
	}
	return 0, e.at.errorf("cannot apply%sto %s and %s", spellings[e.Op], t.describe(left), t.describe(right))
}

func (t *Types) kindsOf(e *Expr) kinds {
	switch {
	case e.Op.Constant():
		return constantKinds[e.Op]
	case e.Op == Field:
		return t.field(e.Path, e.at).kinds
	case e.Op.Arithmetic():
		return t.possible[e]
	}
	return booleanKind
}

// impose passes the kinds that a value must have down to its fields. A field named twice may have been narrowed past
// them on the way; its comparison is then pending again, and reports the clash.
func (t *Types) impose(e *Expr, required kinds) {
	switch {
	case e.Op == Field:
		if f := t.field(e.Path, e.at); f.kinds&required != 0 {
			t.narrow(f, required, e.at)
		}
	case e.Op.Arithmetic():
		left, right := e.Args[0], e.Args[len(e.Args)-1]
		fitting := fit(e.Op, signature{t.kindsOf(left), t.kindsOf(right), required})
		t.impose(left, fitting.left)
		if e.Op != Negate {
			t.impose(right, fitting.right)
		}
	}
}

func (t *Types) describe(e *Expr) string {
	if e.Op == Field {
		if f := t.field(e.Path, e.at); f.kinds != anyKind {
			return fmt.Sprintf("%s (%s at %s)", f.name, f.kinds, f.reason)
		}
		return e.Brief()
	}
	return fmt.Sprintf("%s (%s)", e.Brief(), t.kindsOf(e))
}

// applyDefaults gives one kind to each field that could still have several. Fields with a unit or a layout go first,
// since those are hints.
func (t *Types) applyDefaults() error {
	for _, f := range t.fields {
		if d := f.declared; f.read && d != nil && (d.Unit != 0 || d.Layout != "") && f.kinds&(timeKind|durationKind) != 0 {
			t.narrow(f, only((f.kinds & (timeKind | durationKind)).likeliest()), f.first)
			if err := t.settle(); err != nil {
				return err
			}
		}
	}
	for _, f := range t.fields {
		f.loose = f.read && f.kinds == anyKind
	}
	for _, f := range t.fields {
		if f.loose {
			f.kinds = textKind
		}
		t.narrow(f, only(f.kinds.likeliest()), f.reason)
		if err := t.settle(); err != nil {
			return err
		}
	}
	return nil
}

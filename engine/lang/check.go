package lang

import (
	"slices"

	"pacstream/engine/column"
)

// Types holds the type of every field that a set of declarations and conditions names.
type Types struct {
	byName map[string]*field
	fields []*field // in order of first mention
	lines  []*Expr
	arrays []column.Path // by depth: the elements that the variables of the enclosing quantifiers stand for

	// Inference narrows each field's kinds until all comparisons and calls agree.
	comparisons []*Expr
	pending     []*Expr
	queued      map[*Expr]bool
	possible    map[*Expr]kinds // of the computed values in the comparison or call at hand
}

type field struct {
	path     column.Path
	name     string
	declared *Declaration
	values   []string // the declared ones, quoted and sorted
	kinds    kinds
	first    place
	reason   place   // where kinds was last narrowed
	uses     []*Expr // the comparisons and calls that name it
	sums     []*Expr // those in which it is an operand of arithmetic, where a Boolean is as good as a number
	read     bool    // its value matters, not only its presence
	loose    bool
	spaces   []*column.Spaces // nil, or one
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
	for _, e := range slices.Concat(t.lines, conditions) {
		t.noteSpaces(e)
	}
	return t, nil
}

// Field says how to read a field. One whose type is not known has Kind Presence.
func (t *Types) Field(path column.Path) column.Field {
	result := column.Field{Path: path}
	f := t.byName[FieldName(t.InRecord(path))]
	if f == nil {
		return result
	}
	result.Kind, result.Loose = f.kind(), f.loose
	if result.Kind == column.Text {
		result.Spaces = f.spaces
	}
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
		f = &field{path: path, name: name, kinds: anyKind | listKind, first: at, reason: at}
		switch {
		case name == "$timestamp":
			f.kinds = timeKind
		case path.IsKey():
			f.kinds = textKind
		}
		t.byName[name], t.fields = f, append(t.fields, f)
	}
	return f
}

// named returns the field that a Field or an Element reads.
func (t *Types) named(e *Expr) *field { return t.field(e.Source(), e.at) }

func (t *Types) condition(e *Expr) error {
	parts := e.Args
	switch {
	case e.Op.named():
		return t.require(e, booleanKind, "; compare it with something, or ask has("+e.String()+")")
	case e.Op.Comparison():
		return t.comparison(e)
	case e.Op == String:
		return e.at.errorf("expected a condition, found the string %s; a field's name goes in `backticks`, not quotes", e.Brief())
	case e.Op.Arithmetic() || e.Value != nil || e.Op == Count || e.Op == Sum:
		return notCondition(e)
	case e.Op == Call || e.Op == Has || e.Op == Matches || e.Op == Distinct:
		t.queued[e] = true
		if err := t.operands(e, e); err != nil {
			return err
		}
		t.pending = append(t.pending, e)
		return t.settle()
	case e.Op.Quantifier():
		return t.operands(e, e)
	case e.Op.Cardinality():
		parts = parts[1:]
	}
	for _, part := range parts {
		if err := t.condition(part); err != nil {
			return err
		}
	}
	return nil
}

func notCondition(e *Expr) error {
	return e.at.errorf("expected a condition, found %s; compare it with something", e.Brief())
}

func (t *Types) require(named *Expr, kind kinds, advice string) error {
	f := t.named(named)
	if f.kinds&kind == 0 {
		return f.misused(named, kind, advice)
	}
	f.read = true
	t.narrow(f, kind, named.at)
	return t.settle()
}

func (f *field) misused(named *Expr, as kinds, advice string) error {
	return named.at.errorf("%s is used as %s here, but is %s at %s%s", f.name, as, f.kinds, f.reason, advice)
}

func (t *Types) comparison(e *Expr) error {
	if a, b := e.Args[0], e.Args[1]; a.Op == String && b.Op.Constant() {
		return a.at.errorf("this compares two constants; a field's name goes in `backticks`, not quotes")
	}
	t.queued[e] = true // or each condition within a long sum would have it settled anew
	for _, arg := range e.Args {
		if err := t.operand(arg, e, false); err != nil {
			return err
		}
		if e.Op.Ordering() && arg.Op == String && numberPattern.MatchString(arg.Text) {
			return arg.at.errorf(`%s would be ordered as text, where "10" comes before "9": drop the quotes`, arg.Brief())
		}
	}
	t.comparisons, t.pending = append(t.comparisons, e), append(t.pending, e)
	if err := t.settle(); err != nil {
		return err
	}
	return t.checkValues(e)
}

// operand notes the fields that a comparison or a call reads, and checks the conditions within it.
func (t *Types) operand(e, reader *Expr, inArithmetic bool) error {
	switch {
	case e.Op.named():
		f := t.named(e)
		f.read = true
		if inArithmetic {
			f.sums = append(f.sums, reader)
		} else {
			f.uses = append(f.uses, reader)
		}
		if e.counted {
			return t.condition(e)
		}
	case e.Op.Arithmetic() || e.Op == Call || e.Op == Count || e.Op == Sum:
		return t.operands(e, reader)
	case !e.Op.Constant():
		return t.condition(e)
	}
	return nil
}

// operands is operand for the parts of arithmetic, of a call or of a quantifier.
func (t *Types) operands(e, reader *Expr) (err error) {
	for i, arg := range e.Args {
		switch {
		case e.Op.Quantifier() && arg.Op.named():
			err = t.require(arg, listKind, "")
		case e.inspects(i):
			t.named(arg)
		default:
			err = t.operand(arg, reader, e.Op.Arithmetic())
		}
		if err != nil {
			return err
		}
	}
	for _, part := range e.Body {
		if e.Op == Sum || e.Op == Distinct {
			err = t.operand(part, reader, false)
		} else {
			err = t.condition(part)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
		f.loose = f.read && f.kinds&anyKind == anyKind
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

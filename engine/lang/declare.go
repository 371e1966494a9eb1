package lang

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/spelling"
)

// Literal is a constant as it was typed in a declaration. Quoted makes it a string even if it looks like a number.
type Literal struct {
	Source Source
	Quoted bool
}

// Declaration is what the user states about one field.
type Declaration struct {
	Name     Source
	Path     column.Path // if set, it stands for what Name spells
	Type     string      // empty, or one of typeNames
	Values   []Literal
	Min, Max *Literal
	Redacted []string
	Unit     time.Duration
	Layout   string
}

var (
	typeNames = []string{"boolean", "number", "integer", "string", "timestamp", "duration", "array"}
	typeKinds = []column.Kind{column.Boolean, column.Number, column.Number, column.Text, column.Time, column.Duration, column.List}
)

// as reads the literal as a constant of the kind, or returns nil.
func (l *Literal) as(kind column.Kind) *Expr {
	text, at := l.Source.Text, place{&l.Source, 0}
	switch {
	case kind == column.Text:
		return &Expr{Op: String, Text: norm.NFC.String(text), at: at}
	case kind == column.Time:
		return parseTime(text, at)
	case kind == column.Duration:
		return parseDuration(text, at)
	case l.Quoted:
		return nil
	case kind == column.Number:
		number, _ := parseNumber(text, at)
		return number
	case strings.EqualFold(text, "true"):
		return node(True, at)
	case strings.EqualFold(text, "false"):
		return node(False, at)
	}
	return nil
}

func (t *Types) declare(d *Declaration) error {
	path, err := ParseField(d.Name)
	if err != nil {
		return err
	}
	if d.Path != nil {
		path = d.Path
	}
	at := place{&d.Name, 0}
	f := t.field(path, at)
	if f.declared != nil {
		return at.errorf("%s is already declared at %s", f.name, f.first)
	}
	f.declared = d
	for i, step := range path {
		if !step.Each {
			continue
		}
		if err := t.require(&Expr{Op: Field, Path: path[:i], at: at}, listKind, ""); err != nil {
			return err
		}
	}
	if d.Type != "" {
		i := slices.Index(typeNames, d.Type)
		if i < 0 {
			return at.errorf("%s has the unknown type %q%s", f.name, d.Type, suggest(d.Type, typeNames))
		}
		if f.kinds == listKind && typeKinds[i] != column.List {
			return at.errorf("%s is declared as a %s here, but is an array at %s", f.name, d.Type, f.reason)
		}
		f.kinds, f.read = only(typeKinds[i]), true
	}
	for i := range d.Values {
		if err := f.admit(&d.Values[i], anyKind); err != nil {
			return err
		}
	}
	for _, bound := range []*Literal{d.Min, d.Max} {
		if bound != nil {
			if err := f.admit(bound, numericKinds); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit narrows the field to the kinds under which the literal can be read.
func (f *field) admit(l *Literal, allowed kinds) error {
	var readable kinds
	for kind := range allowed.all() {
		if l.as(kind) != nil {
			readable |= only(kind)
		}
	}
	at := place{&l.Source, 0}
	if readable == 0 {
		return at.errorf("min and max take a number, a date or a duration, not %s", shorten(Quote(l.Source.Text)))
	}
	if f.kinds&readable == 0 {
		return at.errorf("%s is not %s, which %s is at %s", shorten(Quote(l.Source.Text)), f.kinds, f.name, f.reason)
	}
	f.narrow(readable, at)
	f.read = true
	return nil
}

// lines returns the knowledge that a field's values, min and max amount to.
func (f *field) lines() []*Expr {
	var lines []*Expr
	add := func(op Op, literals ...Literal) {
		at := place{&literals[0].Source, 0}
		lines = append(lines, ofEach(&Expr{Op: Field, Path: f.path, at: at}, 'i', func(value *Expr) *Expr {
			args := []*Expr{value}
			for i := range literals {
				args = append(args, literals[i].as(f.kind()))
			}
			return node(op, at, args...)
		}))
	}
	if len(f.declared.Values) > 0 {
		add(In, f.declared.Values...)
	}
	if f.declared.Min != nil {
		add(GreaterEqual, *f.declared.Min)
	}
	if f.declared.Max != nil {
		add(LessEqual, *f.declared.Max)
	}
	return lines
}

// ofEach states a condition of a field. For one such as items[].price, that takes a forall for each [].
func ofEach(named *Expr, letter rune, condition func(value *Expr) *Expr) *Expr {
	each := slices.IndexFunc(named.Path, func(step column.Step) bool { return step.Each })
	if each < 0 {
		return condition(named)
	}
	array := *named
	array.Path = named.Path[:each]
	v := &Variable{Name: string(letter), array: &array}
	return quantifier(Forall, named.at, v, ofEach(&Expr{Op: Element, Variable: v, Path: named.Path[each+1:], at: named.at}, letter+1, condition))
}

// checkValues refuses a test of a field against a string that is not among its declared values: that is a typo.
func (t *Types) checkValues(comparison *Expr) error {
	if op := comparison.Op; op != Equal && op != NotEqual && op != In && op != NotIn {
		return nil
	}
	for _, other := range comparison.Args[1:] {
		named, constant := comparison.Args[0], other
		if named.Op == String {
			named, constant = constant, named
		}
		if constant.Op != String {
			continue
		}
		if named.Op == Call && named.Function.values != nil && !slices.Contains(named.Function.values, Quote(constant.Text)) {
			return constant.at.errorf("%s is never %s%s", named.Brief(), constant.Brief(), suggest(Quote(constant.Text), named.Function.values))
		}
		if !named.Op.named() {
			continue
		}
		f := t.named(named)
		if f.declared == nil || len(f.declared.Values) == 0 {
			continue
		}
		if f.values == nil {
			f.values = lists.Map(f.declared.Values, func(value Literal) string { return Quote(value.as(column.Text).Text) })
			slices.Sort(f.values)
		}
		if _, found := slices.BinarySearch(f.values, Quote(constant.Text)); !found {
			return constant.at.errorf("%s is not among the values of %s declared at %s%s",
				constant.Brief(), f.name, f.first, suggest(Quote(constant.Text), f.values))
		}
	}
	return nil
}

func suggest(typed string, known []string) string {
	return "; " + spelling.Advice(shorten(typed), known, "%s", "the choices are "+shorten(strings.Join(known, ", ")))
}

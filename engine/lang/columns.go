package lang

import (
	"math/big"
	"slices"
	"strconv"

	"pacstream/engine/column"
)

// Kind returns the type of a value that has been checked.
func (t *Types) Kind(e *Expr) column.Kind {
	switch {
	case e.Op.Constant():
		return constantKinds[e.Op].likeliest()
	case e.Op.named():
		return t.Field(e.Source()).Kind
	case e.Op.Arithmetic():
		left := only(t.Kind(e.Args[0]))
		right := left
		if e.Op != Negate {
			right = only(t.Kind(e.Args[1]))
		}
		return fit(e.Op, signature{left, right, anyKind}).result.likeliest()
	case e.Op == Call && e.Function.polymorphic():
		return t.Kind(e.Args[0])
	case e.Op == Call:
		return e.Function.result.likeliest()
	case e.Op == Count || e.Op == Sum:
		return only(t.Kind(e.Body[0])).counted().likeliest()
	}
	return column.Boolean
}

// Column describes the column that holds a value: a field's own, or else a derived one.
func (t *Types) Column(e *Expr) column.Field {
	if e.Op.named() {
		return t.Field(e.Source())
	}
	kind := t.Kind(e)
	return column.Field{Kind: kind, Derived: true, Integer: kind == column.Number && t.whole(e), Loose: e.Calls("coalesce") && t.Column(e.Args[0]).Loose}
}

// Inspected returns the column in which a decoder leaves the value of a call, if it does: type, keys, and the len of a
// field that may be a text or an array.
func (t *Types) Inspected(e *Expr) (field column.Field, ok bool) {
	if e.Op != Call || len(e.Args) > 0 && !e.inspects(0) {
		return field, false
	}
	if len(e.Args) > 0 {
		field = t.Field(e.Args[0].Source())
	}
	kind, ok := inspection[e.Function.Name]
	if kind == column.Size && (field.Kind == column.Text || field.Kind == column.List) {
		return field, false
	}
	field = column.Field{Path: field.Path, Kind: kind, Redacted: field.Redacted, Textual: kind == column.Type && t.declaredString(field.Path)}
	if f := t.byName[FieldName(t.InRecord(field.Path))]; f != nil && kind == column.Size {
		field.Spaces = f.spaces
	}
	return field, ok
}

func (t *Types) declaredString(path column.Path) bool {
	f := t.byName[FieldName(t.InRecord(path))]
	return f != nil && f.declared != nil && f.declared.Type == "string"
}

// whole reports whether a number is an integer in every record.
func (t *Types) whole(e *Expr) bool {
	switch {
	case e.Value != nil:
		return e.Value.IsInt()
	case e.Op.named():
		field := t.Field(e.Source())
		return field.Integer || field.Kind == column.Boolean
	case e.Op == Divide:
		return false
	case e.Calls("round") && (len(e.Args) == 1 || e.Args[1].Value.Sign() <= 0), e.Op == Call && e.Function.whole:
		return true
	case e.Op == Call && e.Function.result == booleanKind:
		return true
	}
	return !slices.ContainsFunc(e.values(), func(part *Expr) bool { return e.Op != Distinct && e.Op != Matches && !t.whole(part) })
}

// Range returns bounds that a derived number keeps whatever the record and the knowledge. Nil is no bound.
func (t *Types) Range(e *Expr) (low, high *big.Rat) {
	switch e.Op {
	case Call:
		return e.Function.low, e.Function.high
	case Count:
		return whole(0), nil
	}
	return nil, nil
}

// WithoutKnowledge returns the same types with no declared values, min or max.
func (t *Types) WithoutKnowledge() *Types {
	bare := *t
	bare.lines = nil
	return &bare
}

// Within returns the types for judging a quantifier's body as if each element were a record, which has the fields of
// the record at hand and the element itself under the given key. They have no knowledge.
func (t *Types) Within(quantifier *Expr) (within *Types, key string) {
	within = t.WithoutKnowledge()
	elements := (&Variable{array: quantifier.Args[0]}).elements()
	within.arrays = append(slices.Clip(t.arrays), t.InRecord(elements))
	return within, elementKey(len(t.arrays))
}

// elementKey is a key that no condition can spell by accident.
func elementKey(depth int) string { return "element\x00" + strconv.Itoa(depth) }

// InRecord turns a path that starts at a key from Within into the path from the record, such as items[].price.
func (t *Types) InRecord(path column.Path) column.Path {
	for depth, elements := range t.arrays {
		if len(path) > 0 && path[0].Key == elementKey(depth) {
			return slices.Concat(elements, path[1:])
		}
	}
	return path
}

// BodyUnder returns a quantifier's body with its variable replaced by the field that has the given key.
func (e *Expr) BodyUnder(key string) []*Expr { return replaced(e.Body, e.Variable, key) }

func replaced(parts []*Expr, v *Variable, key string) (copies []*Expr) {
	for _, part := range parts {
		e := *part
		if e.Op == Element && e.Variable == v {
			e.Op, e.Variable, e.Path = Field, nil, append(column.Keys(key), e.Path...)
		}
		e.Args, e.Body = replaced(e.Args, v, key), replaced(e.Body, v, key)
		copies = append(copies, &e)
	}
	return copies
}

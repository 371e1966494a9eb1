package lang

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// Source returns the path from the record to a Field or an Element. That of an Element has a step for each element of
// an array, as in items[].price.
func (e *Expr) Source() column.Path {
	if e.Op == Element {
		return slices.Concat(e.Variable.elements(), e.Path)
	}
	return e.Path
}

// elements returns the path to all that the variable stands for.
func (v *Variable) elements() column.Path {
	switch array := v.array; {
	case array.Op != Call:
		return append(slices.Clip(array.Source()), column.Step{Each: true})
	case len(array.Args) > 0:
		return append(slices.Clip(array.Args[0].Source()), column.EachKey)
	}
	return column.Path{column.EachKey}
}

// Mentions returns the first mention of each field that the expression names, those within elements too.
func (e *Expr) Mentions() (mentions []*Expr) {
	seen := map[string]bool{}
	for part := range e.withBodies() {
		if !part.Op.named() || part.Source().IsKey() {
			continue
		}
		if name := FieldName(part.Source()); !seen[name] {
			seen[name], mentions = true, append(mentions, part)
		}
	}
	return mentions
}

// Fields returns the paths of the Mentions.
func (e *Expr) Fields() []column.Path {
	return lists.Map(e.Mentions(), (*Expr).Source)
}

// FieldsOf returns the Fields of each condition in turn, so a field may recur.
func FieldsOf(conditions []*Expr) []column.Path { return lists.FlatMap(conditions, (*Expr).Fields) }

// Locate returns where the field is first named, or else where the expression starts.
func (e *Expr) Locate(field column.Path) string {
	for part := range e.withBodies() {
		if part.Op.named() && slices.Equal(part.Source(), field) {
			return part.Place()
		}
	}
	return e.Place()
}

// DependsOnMasks reports whether the records that show all the expression's fields are no fair sample for it, even if
// values are masked at random: it asks whether a field is there, or it ranges over an array, of which long ones have
// gaps more often.
func (e *Expr) DependsOnMasks() bool {
	return e.Contains(func(part *Expr) bool { return part.Op.Quantifier() || part.Function != nil && part.Function.presence })
}

// Compared returns the fields whose masks can leave the conditions unknown, one for each name, as they are read.
// For a field within elements, such a column is observed where all the elements show it, and wrong where any has it wrong.
func (t *Types) Compared(conditions ...*Expr) (fields []column.Field) {
	places := map[string]int{}
	add := func(field column.Field, typed bool) {
		name := field.Path.String()
		switch i, seen := places[name]; {
		case len(field.Path) == 0 || field.Path.IsKey():
		case !seen:
			places[name], fields = len(fields), append(fields, field)
		case typed || fields[i].Kind == column.Type: // no value is wrong for a Type
			fields[i] = field
		}
	}
	var visit func(e *Expr)
	visit = func(e *Expr) {
		if field, ok := t.Inspected(e); ok {
			add(field, false)
		} else if e.Op.named() {
			add(t.Field(e.Source()), true)
		} else if len(e.Args) == 0 || !e.inspects(0) || !e.Function.presence {
			for _, part := range slices.Concat(e.Args, e.Body) {
				visit(part)
			}
		}
	}
	for _, e := range conditions {
		visit(e)
	}
	return fields
}

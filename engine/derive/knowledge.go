package derive

import (
	"math/big"
	"slices"

	"pacstream/engine/lang"
)

// knowledge finds the lines that bear on a value. To leave one out loses proofs, but is never wrong.
type knowledge struct {
	types *lang.Types
	lines []*lang.Expr

	// Made when first needed.
	fields  [][]string       // by line
	byField map[string][]int // the lines that name it
}

func (k *knowledge) fieldsOf(parts ...*lang.Expr) (names []string) {
	for _, e := range parts {
		for _, path := range e.Fields() {
			names = append(names, lang.FieldName(k.types.InRecord(path)))
		}
	}
	return names
}

// sharing returns, in order, the lines that name any of the fields.
func (k *knowledge) sharing(fields []string) (lines []int) {
	if k.byField == nil {
		k.byField = map[string][]int{}
		for i, line := range k.lines {
			k.fields = append(k.fields, k.fieldsOf(line))
			for _, name := range k.fields[i] {
				k.byField[name] = append(k.byField[name], i)
			}
		}
	}
	for _, name := range fields {
		lines = append(lines, k.byField[name]...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// about returns the lines that share a field with a condition.
func (k *knowledge) about(condition *lang.Expr) (lines []*lang.Expr) {
	if len(k.lines) == 0 {
		return nil
	}
	for _, i := range k.sharing(k.fieldsOf(condition)) {
		lines = append(lines, k.lines[i])
	}
	return lines
}

// within returns the knowledge for a quantifier's body, whose element has the given key, and the lines that it comes
// from: each forall over the same array that shares a field with the body, and each line on the body's fields alone.
func (k *knowledge) within(quantifier *lang.Expr, key string) (inner, used []*lang.Expr) {
	if len(k.lines) == 0 {
		return nil, nil
	}
	fields := k.fieldsOf(quantifier.Body...)
	isOther := func(name string) bool { return !slices.Contains(fields, name) }
	for _, i := range k.sharing(fields) {
		switch line := k.lines[i]; {
		case line.Op == lang.Forall && line.Args[0].String() == quantifier.Args[0].String():
			body := line.BodyUnder(key)[0]
			if body.Op == lang.And {
				inner = append(inner, body.Args...)
			} else {
				inner = append(inner, body)
			}
			used = append(used, line)
		case !slices.ContainsFunc(k.fields[i], isOther):
			inner, used = append(inner, line), append(used, line)
		}
	}
	return inner, used
}

// bound is a line that compares a field with constants. Nil is no bound, and a strict one counts as if it were not.
type bound struct {
	line      *lang.Expr
	low, high *big.Rat
}

func (k *knowledge) boundsOf(field *lang.Expr) (bounds []bound) {
	if field.Op != lang.Field {
		return nil
	}
	for _, line := range k.about(field) {
		if !line.Op.Comparison() || line.Op.Negative() || line.Args[0].Op != lang.Field || !slices.Equal(line.Args[0].Path, field.Path) {
			continue
		}
		var constants []*big.Rat
		for _, arg := range line.Args[1:] {
			constants = append(constants, arg.Value)
		}
		if slices.Contains(constants, nil) {
			continue
		}
		b := bound{line: line}
		if !line.Op.Accepts(-1) {
			b.low = slices.MinFunc(constants, (*big.Rat).Cmp)
		}
		if !line.Op.Accepts(1) {
			b.high = slices.MaxFunc(constants, (*big.Rat).Cmp)
		}
		bounds = append(bounds, b)
	}
	return bounds
}

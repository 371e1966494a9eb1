package operators

import (
	"fmt"
	"slices"

	"pacstream/engine/circuit"
	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
	"pacstream/schemas/spec"
)

// Bound is a constraint whose variables are fields of a record.
type Bound struct {
	circuit.Formula
	// Fields holds variable i at index i-1.
	Fields []column.Path
	// Beyond is the element after the last that a sized constraint reads from an array, if it does. A record that has
	// it was made for another constraint.
	Beyond column.Path
	// Definition is the same for the same constraint on the same fields.
	Definition string
}

// Bind gives the variables of a constraint the listed fields, in order. One field for many variables is an array, or
// else an object with the members that a condition names. With no fields, those of a sized constraint are x1, x2, ….
func Bind(c spec.Constraint, listed []spec.Text) (b Bound, err error) {
	if b.Fields, _, err = ParseFields(listed); err != nil {
		return b, err
	}
	if c.Condition != nil {
		err = b.bindCondition(*c.Condition)
	} else if b.Formula, err = sizedConstraint(c); err != nil {
		err = c.Place.Errorf("%w", err)
	} else {
		path := "%!q(*schemas.Path=<nil>)" // Stored state is filed under a hash of this spelling.
		if p := c.Path; p != nil {
			path = fmt.Sprintf("&{%q %q %q %q}", p.Grid, p.Edges, p.From, p.To)
		}
		b.Definition = fmt.Sprintf("%d %d %s %q %q", c.ExactlyOne, c.Ranking, path, c.DIMACS, c.SDD)
		if len(b.Fields) == 1 && b.Vars > 1 {
			b.Fields, b.Beyond = elements(b.Fields[0], b.Vars), element(b.Fields[0], b.Vars)
		}
		for i := 0; len(listed) == 0 && i < min(b.Vars, maxVariables); i++ {
			b.Fields = append(b.Fields, column.Keys(fmt.Sprint("x", i+1)))
		}
	}
	switch {
	case err != nil:
		return b, err
	case b.Vars > maxVariables:
		return b, c.Place.Errorf("the constraint has %d variables, more than the limit of %d", b.Vars, maxVariables)
	case b.Vars != len(b.Fields):
		return b, listed[0].Errorf("the constraint has %d variables, but %d fields are listed", b.Vars, len(b.Fields))
	}
	b.Definition += fmt.Sprintf("%q", b.Fields)
	return b, nil
}

// bindCondition lets a condition name its variables as x1, x2, …, or by their fields.
func (b *Bound) bindCondition(condition spec.Formula) error {
	e, err := ParseFormula(condition)
	if err != nil {
		return err
	}
	b.Definition = e.String()
	if e.Op == lang.Field && (b.Definition == "exactly_one" || b.Definition == "ranking") {
		return condition.Errorf("give the size, as in {%s: 4}", b.Definition)
	}
	named, container := e.Fields(), b.Fields[0]
	isListed := func(path column.Path) bool { return index(b.Fields, path) > 0 }
	isNumbered := !slices.ContainsFunc(named, func(path column.Path) bool { return reason.VectorIndex(path) == 0 })
	variable, contained := func(path column.Path) int { return index(b.Fields, path) }, len(b.Fields) == 1
	switch {
	case slices.ContainsFunc(named, isListed):
		contained = false
	case isNumbered:
		variable = reason.VectorIndex
	case contained:
		variable, contained, b.Fields = func(path column.Path) int { return index(named, path) }, false, nil
		for _, path := range named {
			if !path.Within(container) {
				path = slices.Concat(container, path)
			}
			b.Fields = append(b.Fields, path)
		}
	}
	b.Formula, err = reason.OverBooleans(e, "the listed fields", variable)
	if contained {
		b.Fields = elements(container, b.Vars)
	}
	b.Vars = max(b.Vars, len(b.Fields))
	return err
}

// index counts from 1, and gives 0 for a path that is not among them.
func index(paths []column.Path, path column.Path) int {
	return 1 + slices.IndexFunc(paths, path.Equal)
}

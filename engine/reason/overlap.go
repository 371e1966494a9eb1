package reason

import (
	"slices"
	"strconv"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// routes holds, by field, the value through which conditions name it: the field itself, or a call or predicate over it.
// Reasoning takes different values to be independent, so it is incomplete for a field with manyRoutes.
type routes map[string]string

const manyRoutes = "many routes"

func (p *Program) routesOf(variables []int) routes {
	r := routes{}
	for _, v := range variables {
		p.eachRoute(v, func(field, value string) {
			if other, found := r[field]; found && other != value {
				value = manyRoutes
			}
			r[field] = value
		})
	}
	return r
}

// overlap reports whether a variable names a field that some routes reach in another way.
func (p *Program) overlap(variables []int, others ...routes) (found bool) {
	for _, v := range variables {
		p.eachRoute(v, func(field, value string) {
			found = found || slices.ContainsFunc(others, func(r routes) bool { return r[field] != "" && r[field] != value })
		})
	}
	return found
}

func (p *Program) eachRoute(variable int, visit func(field, value string)) {
	through := func(value string, fields []column.Path) {
		for _, field := range fields {
			visit(lang.FieldName(field), value)
		}
	}
	switch v := p.table.Variables[variable]; {
	case v.Subject == nil || neverMasked(v.Subject):
	case p.arithmetic == nil || p.arithmetic.readings[variable].value == nil:
		through(strconv.Itoa(variable), v.Fields())
	default:
		for _, unknown := range p.arithmetic.readings[variable].unknowns {
			if n := p.arithmetic.number(unknown); n.opaque || n.Op == lang.Field {
				through(n.String(), n.Fields())
			}
		}
	}
}

func neverMasked(e *lang.Expr) bool {
	return e.Op == lang.Has || e.Op == lang.Surely || e.Op == lang.SurelyKnowing || e.Calls("shown", "redacted")
}

// rangesOverArray reports whether a variable ranges over an array, whose elements are judged one by one.
func (p *Program) rangesOverArray(variable int) bool {
	e := p.table.Variables[variable].Derived()
	return e != nil && e.Contains(func(part *lang.Expr) bool { return part.Op.Quantifier() })
}

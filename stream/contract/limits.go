package contract

import (
	"errors"
	"strconv"

	"pacstream/stream/rulesfile"
)

// limit is a keyword that bounds a value or its size. JSON Schema and ODCS have the same ones.
type limit struct {
	jsonType, comparison string
	madeStrictBy         string // in older versions of both, a Boolean beside it
}

var limits = map[string]limit{
	"minimum":          {"number", ">=", "exclusiveMinimum"},
	"maximum":          {"number", "<=", "exclusiveMaximum"},
	"exclusiveMinimum": {"number", ">", ""},
	"exclusiveMaximum": {"number", "<", ""},
	"multipleOf":       {"number", "%", ""},
	"minLength":        {"string", ">=", ""},
	"maxLength":        {"string", "<=", ""},
	"minItems":         {"array", ">=", ""},
	"maxItems":         {"array", "<=", ""},
	"minProperties":    {"object", ">=", ""},
	"maxProperties":    {"object", "<=", ""},
}

// apply gives the condition on a value of the limit's type. The limit stands among the options.
func (l limit) apply(p place, options, value *rulesfile.Value, spell func(*rulesfile.Value) (string, error)) (condition, error) {
	if is(value, "boolean") && (l.comparison == "<" || l.comparison == ">") {
		return always, nil // it only makes its neighbour strict
	}
	bound, err := spell(value)
	if err != nil {
		return never, err
	}
	size, _ := strconv.ParseFloat(bound, 64)
	switch {
	case l.comparison == "%" && size <= 0:
		return never, errors.New("it needs a number above 0")
	case l.comparison == "%":
		return atom(p.String(), "%", bound, "= 0"), nil
	case l.madeStrictBy != "" && isTrue(options.Get(l.madeStrictBy)):
		return atom(p.String(), l.comparison[:1], bound), nil
	case l.jsonType == "number":
		return atom(p.String(), l.comparison, bound), nil
	case l.comparison == ">=" && size == 0:
		return always, nil
	case l.jsonType == "object":
		return atom("len("+p.keys()+")", l.comparison, bound), nil
	}
	return atom(p.length(), l.comparison, bound).reading(p, l.jsonType), nil
}

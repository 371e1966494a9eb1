package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

func is(v *rulesfile.Value, jsonType string) bool { return v != nil && v.Type == jsonType }

func isSet(v *rulesfile.Value) bool { return v != nil && v.Type != "null" }

func isTrue(v *rulesfile.Value) bool { return is(v, "boolean") && strings.EqualFold(v.Value, "true") }

func isFalse(v *rulesfile.Value) bool { return is(v, "boolean") && !isTrue(v) }

// text is empty for all but a single value.
func text(v *rulesfile.Value) string {
	if !isSet(v) {
		return ""
	}
	return v.Value
}

// asList lets a single value stand for a list of one.
func asList(v *rulesfile.Value) []*rulesfile.Value {
	switch {
	case !isSet(v):
		return nil
	case v.Type == "array":
		return v.Items
	}
	return []*rulesfile.Value{v}
}

// texts reads a list of names.
func texts(v *rulesfile.Value) ([]string, error) {
	if !is(v, "array") || slices.ContainsFunc(v.Items, func(item *rulesfile.Value) bool { return !isScalar(item) }) {
		return nil, errors.New("it needs a list of names")
	}
	names := make([]string, len(v.Items))
	for i, item := range v.Items {
		names[i] = item.Value
	}
	return names, nil
}

func isScalar(v *rulesfile.Value) bool { return is(v, "string") || is(v, "number") || is(v, "boolean") }

var errNoNumber = errors.New("it needs a number, with no quotes")

// number returns a number as it was typed, which the rule language reads exactly.
func number(v *rulesfile.Value) (string, error) {
	if !is(v, "number") {
		return "", errNoNumber
	}
	return v.Value, nil
}

// flag reads an optional Boolean.
func flag(v *rulesfile.Value, unset bool) (bool, error) {
	if !isSet(v) {
		return unset, nil
	}
	if !is(v, "boolean") {
		return false, fmt.Errorf("write true or false for %s", lang.Quote(v.Value))
	}
	return isTrue(v), nil
}

// constant spells a single value in the rule language.
func constant(v *rulesfile.Value) string {
	if v.Type == "string" {
		return lang.Quote(v.Value)
	}
	return strings.ToLower(v.Value)
}

// constants spells values for a field of the given type. With none given, they are text unless all are of one type.
func constants(values []*rulesfile.Value, fieldType string) ([]string, error) {
	mixed := slices.ContainsFunc(values, func(v *rulesfile.Value) bool { return v.Type != values[0].Type })
	spelled := make([]string, len(values))
	for i, v := range values {
		switch {
		case !isScalar(v):
			return nil, errors.New("it needs single values")
		case fieldType == "timestamp":
			spelled[i] = timestamp(v.Value)
		case fieldType == "string" || mixed:
			spelled[i] = lang.Quote(v.Value)
		default:
			spelled[i] = constant(v)
		}
	}
	return spelled, nil
}

func timestamp(iso string) string { return "timestamp(" + lang.Quote(iso) + ")" }

// words is a set of keys, written with spaces between them.
type words string

func (w words) has(key string) bool {
	for word := range strings.FieldsSeq(string(w)) {
		if word == key {
			return true
		}
	}
	return false
}

// unknownKey fails if an object has a key that is not known, which may change what it means.
func unknownKey(v *rulesfile.Value, known words) error {
	if v == nil {
		return nil
	}
	for _, m := range v.Members {
		if !known.has(m.Key.Value) {
			return fmt.Errorf("%s is not understood", lang.Shorten(m.Key.Value, 80))
		}
	}
	return nil
}

func members(v *rulesfile.Value) []rulesfile.Member {
	if v == nil {
		return nil
	}
	return v.Members
}

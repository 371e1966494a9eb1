package avro

import (
	"encoding/json"
	"errors"
	"fmt"
)

// declaration is a schema, or a field of a record, as written: a name, a union or an object.
type declaration struct {
	reference string
	union     []*declaration
	// An object's attributes are case-sensitive, and any that its type has no use for are metadata of any shape.
	attributes map[string]json.RawMessage
}

func (d *declaration) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &d.reference)
	case '[':
		return json.Unmarshal(text, &d.union)
	case '{':
		return json.Unmarshal(text, &d.attributes)
	}
	return errors.New("a type is a name, a list or an object")
}

// required reads an attribute that the specification demands.
func required[T any](d *declaration, name string) (value T, err error) {
	text, found := d.attributes[name]
	if !found {
		return value, fmt.Errorf("%q is missing", name)
	}
	err = json.Unmarshal(text, &value)
	if err != nil {
		return value, fmt.Errorf("%q: %w", name, err)
	}
	return value, nil
}

// optional returns the zero value for an attribute that is absent or of another shape.
func optional[T any](d *declaration, name string) T {
	value, _ := required[T](d, name)
	return value
}

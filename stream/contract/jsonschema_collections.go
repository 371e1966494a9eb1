package contract

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"pacstream/engine/lang"
	"pacstream/stream/rulesfile"
)

func (u keywordUse) items() []check {
	switch prefix := u.schema.Get("prefixItems"); {
	case is(u.value, "array") && u.version != 2020:
		return u.prefixItems()
	case is(prefix, "array") && len(prefix.Items) > 0 && (u.version == 0 || u.version == 2020):
		return u.itemsFrom(len(prefix.Items))
	case u.place.isA("array").is(never):
		return nil
	}
	checks := u.checksOf(u.value, u.place.each())
	for i, c := range checks {
		checks[i].expect = u.place.forall(c.expect)
	}
	return provided(u.place.isA("array"), checks)
}

func (u keywordUse) prefixItems() (checks []check) {
	if !is(u.value, "array") {
		return u.one(never, errNoSchemas)
	}
	for i, schema := range u.value.Items {
		longEnough := atom(u.place.length(), ">", strconv.Itoa(i)).reading(u.place, "array")
		checks = append(checks, u.within(schema, u.place.element(i), and(u.place.isA("array"), longEnough))...)
	}
	return checks
}

func (u keywordUse) additionalItems() []check {
	if prefix := u.schema.Get("items"); is(prefix, "array") {
		return u.itemsFrom(len(prefix.Items))
	}
	return nil
}

// itemsFrom applies the keyword's schema to the elements after a prefix.
func (u keywordUse) itemsFrom(first int) []check {
	short := atom(u.place.length(), "<=", strconv.Itoa(first)).reading(u.place, "array")
	expect, err := u.allOrNone(u.value, short, "a rule cannot range over only some of an array's positions")
	return u.of("array", expect, err)
}

// allOrNone is for values that a rule cannot name. Their schema may allow any, or else none.
func (u keywordUse) allOrNone(schema *rulesfile.Value, none condition, otherwise string) (condition, error) {
	switch c, err := u.conditionOf(schema, u.place.each()); {
	case err == nil && c.is(always):
		return always, nil
	case err == nil && c.is(never):
		return none, nil
	}
	return never, errors.New(otherwise)
}

func (u keywordUse) contains() []check {
	body, err := u.conditionOf(u.value, u.place.each())
	least, most := u.schema.Get("minContains"), u.schema.Get("maxContains")
	if least == nil && most == nil || u.version != 0 && u.version < 2019 {
		return u.of("array", u.place.quantify("exists", body), err)
	}
	if least != nil && !is(least, "number") || most != nil && !is(most, "number") {
		return u.one(never, errors.New("minContains and maxContains need numbers"))
	}
	atLeast := u.place.quantify("count", body)
	atMost := atLeast
	atLeast.text += " >= " + cmp.Or(text(least), "1")
	atMost.text += " <= " + text(most)
	if most == nil {
		atMost = always
	}
	return u.of("array", and(atLeast, atMost), err)
}

var errUntypedItems = errors.New("distinct compares values of one type, so the items need one: string, number, integer or boolean")

// uniqueItems passes an array with an element of another type, which the type's own rule refutes.
func (u keywordUse) uniqueItems() []check {
	if unique, err := flag(u.value, false); !unique {
		return u.one(always, err)
	}
	itemType := u.scalarType(u.schema.Get("items"))
	if itemType == "" || u.schema.Get("prefixItems") != nil {
		return u.of("array", never, errUntypedItems)
	}
	each := u.place.each()
	typed := and(u.place.isA("array"), u.place.forall(each.isA(itemType)))
	return u.one(implies(typed, u.place.quantify("distinct", atom(each.String())).reading(each, itemType)), nil)
}

// scalarType returns the one type that a schema allows, if that is a string, a number or a Boolean.
func (r *schemaReader) scalarType(schema *rulesfile.Value) string {
	for range maxSchemaDepth {
		name, values := text(schema.Get("type")), asList(schema.Get("enum"))
		if name == "" && len(values) > 0 && !slices.ContainsFunc(values, func(v *rulesfile.Value) bool { return v.Type != values[0].Type }) {
			name = values[0].Type
		}
		if scalar := map[string]string{"string": "string", "number": "number", "integer": "number", "boolean": "boolean"}[name]; scalar != "" && !r.referenceStandsAlone(schema) {
			return scalar
		}
		if schema.Get("$ref") == nil {
			break
		}
		schema, _ = r.resolve(schema) // the reference's own check reports a failure
	}
	return ""
}

var errNoObject = errors.New("it needs keys with values")

// withKey is true of an object that has the key.
func (u keywordUse) withKey(key string) condition {
	return and(u.place.isA("object"), u.place.hasKey(key))
}

func (u keywordUse) properties() (checks []check) {
	if !is(u.value, "object") {
		return u.one(never, errNoObject)
	}
	for _, m := range u.value.Members {
		checks = append(checks, u.within(m.Value, u.place.member(m.Key.Value), u.withKey(m.Key.Value))...)
	}
	return checks
}

// requiring makes a check of each name in a list.
func (u keywordUse) requiring(list *rulesfile.Value) (checks []check) {
	keys, err := texts(list)
	if err != nil {
		return u.one(never, err)
	}
	for _, key := range keys {
		for _, c := range u.of("object", u.place.hasKey(key), nil) {
			c.subject, c.description = u.place.member(key).field(), describe(u.schema.Get("properties").Get(key))
			checks = append(checks, c)
		}
	}
	return checks
}

func (u keywordUse) dependencies() (checks []check) {
	if !is(u.value, "object") {
		return u.one(never, errNoObject)
	}
	for _, m := range u.value.Members {
		if is(m.Value, "array") {
			checks = append(checks, provided(u.withKey(m.Key.Value), u.requiring(m.Value))...)
		} else {
			checks = append(checks, provided(u.withKey(m.Key.Value), u.checksOf(m.Value, u.place))...)
		}
	}
	return checks
}

const unnamedMembers = "a rule reads a member by its name, so it cannot check the values under other keys"

func (u keywordUse) patternProperties() (checks []check) {
	if !is(u.value, "object") {
		return u.one(never, errNoObject)
	}
	for _, m := range u.value.Members {
		matching, badPattern := matches(u.place.eachKey(), m.Key.Value)
		expect, err := u.allOrNone(m.Value, u.place.forallKeys(not(matching)), unnamedMembers)
		for _, c := range u.of("object", expect, cmp.Or(badPattern, err)) {
			c.at = m.Key
			checks = append(checks, c)
		}
	}
	return checks
}

func (u keywordUse) additionalProperties() []check {
	key := u.place.eachKey()
	var named []string
	for _, m := range members(u.schema.Get("properties")) {
		named = append(named, lang.Quote(m.Key.Value))
	}
	known := []condition{among(key.String(), named)}
	var badPattern error
	for _, m := range members(u.schema.Get("patternProperties")) {
		matching, err := matches(key, m.Key.Value)
		known, badPattern = append(known, matching), cmp.Or(badPattern, err)
	}
	expect, err := u.allOrNone(u.value, u.place.forallKeys(or(known...)), unnamedMembers)
	if err == nil && expect.is(always) {
		return nil
	}
	return u.of("object", expect, cmp.Or(badPattern, err))
}

func (u keywordUse) propertyNames() []check {
	if u.place.isA("object").is(never) {
		return nil
	}
	checks := u.checksOf(u.value, u.place.eachKey())
	for i, c := range checks {
		checks[i].expect = u.place.forallKeys(c.expect)
	}
	return provided(u.place.isA("object"), checks)
}

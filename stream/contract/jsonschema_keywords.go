package contract

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"pacstream/stream/rulesfile"
)

// keyword is a row of the table of JSON Schema's assertions and applicators.
type keyword struct {
	translate    func(keywordUse) []check
	since, until int // the drafts that have it; zero for no bound
}

var keywords map[string]keyword

func init() {
	unsupported := func(reason string) func(keywordUse) []check {
		return func(u keywordUse) []check { return u.one(never, errors.New(reason)) }
	}
	dynamic := unsupported("its target depends on the way to it")
	withAnother := func(keywordUse) []check { return nil }
	keywords = map[string]keyword{
		"$ref":          {translate: keywordUse.reference},
		"$dynamicRef":   {translate: dynamic, since: 2020},
		"$recursiveRef": {translate: dynamic, since: 2019, until: 2019},

		"type":  {translate: keywordUse.types},
		"enum":  {translate: keywordUse.enum},
		"const": {translate: func(u keywordUse) []check { return u.oneOfValues(u.value) }, since: 6},
		"allOf": {translate: keywordUse.allOf},
		"anyOf": {translate: combining(or)},
		"oneOf": {translate: combining(exactlyOne)},
		"not":   {translate: keywordUse.not},
		"if":    {translate: keywordUse.conditional, since: 7},

		"pattern": {translate: keywordUse.pattern},

		"items":            {translate: keywordUse.items},
		"prefixItems":      {translate: keywordUse.prefixItems, since: 2020},
		"additionalItems":  {translate: keywordUse.additionalItems, until: 2019},
		"contains":         {translate: keywordUse.contains, since: 6},
		"minContains":      {translate: withAnother, since: 2019},
		"maxContains":      {translate: withAnother, since: 2019},
		"uniqueItems":      {translate: keywordUse.uniqueItems},
		"unevaluatedItems": {translate: keywordUse.unevaluated, since: 2019},

		"properties":            {translate: keywordUse.properties},
		"required":              {translate: func(u keywordUse) []check { return u.requiring(u.value) }},
		"patternProperties":     {translate: keywordUse.patternProperties},
		"additionalProperties":  {translate: keywordUse.additionalProperties},
		"propertyNames":         {translate: keywordUse.propertyNames, since: 6},
		"dependencies":          {translate: keywordUse.dependencies, until: 7},
		"dependentRequired":     {translate: keywordUse.dependencies, since: 2019},
		"dependentSchemas":      {translate: keywordUse.dependencies, since: 2019},
		"unevaluatedProperties": {translate: keywordUse.unevaluated, since: 2019},
	}
	for name := range limits {
		keywords[name] = keyword{translate: keywordUse.limit}
	}
}

// keywordUse is a keyword in a schema, applied to a place.
type keywordUse struct {
	*schemaReader
	schema, key, value *rulesfile.Value
	place              place
}

func (u keywordUse) one(expect condition, problem error) []check {
	return []check{{at: u.key, subject: u.place.field(), keyword: u.key.Value, expect: expect, problem: problem}}
}

// of applies a keyword only to the values of its type.
func (u keywordUse) of(jsonType string, expect condition, problem error) []check {
	applies := u.place.isA(jsonType)
	if applies.is(never) {
		return nil
	}
	return u.one(implies(applies, expect), problem)
}

func provided(premise condition, checks []check) []check {
	for i := range checks {
		checks[i].expect = implies(premise, checks[i].expect)
	}
	return checks
}

// within applies a schema to a member or an element, which is there if the condition holds.
func (u keywordUse) within(schema *rulesfile.Value, p place, there condition) []check {
	if there.is(never) {
		return nil
	}
	checks := u.checksOf(schema, p)
	for i, c := range checks {
		if !c.expect.onNull { // the others pass on an absent value as they are
			checks[i].expect = implies(there, c.expect)
		}
	}
	return checks
}

const jsonTypes words = "null boolean number integer string array object"

func (u keywordUse) types() []check {
	var types []string
	for _, name := range asList(u.value) {
		types = append(types, name.Value)
	}
	if len(types) == 0 || slices.ContainsFunc(types, func(name string) bool { return !jsonTypes.has(name) }) {
		return u.one(never, fmt.Errorf("the types are: %s", jsonTypes))
	}
	if slices.Contains(types, "string") {
		u.mayBeText[u.place.field()] = true
	}
	nullable := slices.Contains(types, "null")
	typed := u.place.typeIn(slices.DeleteFunc(types, func(name string) bool { return name == "null" })...)
	if nullable {
		return u.one(implies(u.place.has(), typed), nil)
	}
	return u.one(and(u.place.has(), typed), nil)
}

func (u keywordUse) enum() []check {
	if !is(u.value, "array") {
		return u.one(never, errors.New("it needs a list"))
	}
	return u.oneOfValues(u.value.Items...)
}

func (u keywordUse) oneOfValues(values ...*rulesfile.Value) []check {
	if slices.ContainsFunc(values, func(v *rulesfile.Value) bool { return norm.NFC.String(text(v)) != norm.NFD.String(text(v)) }) {
		u.omit(u.key, "the encoding of accents in "+u.key.Value, "the values are checked, but a composed accent equals a decomposed one")
	}
	return u.one(equalsAny(u.place, values...), nil)
}

// equalsAny compares as JSON Schema does: 1 is 1.0, but neither "1" nor true.
func equalsAny(p place, values ...*rulesfile.Value) condition {
	var choices []condition
	scalars := map[string][]string{}
	for _, v := range values {
		switch {
		case isScalar(v):
			scalars[v.Type] = append(scalars[v.Type], constant(v))
		case v.Type == "null":
			choices = append(choices, not(p.has()))
		case v.Type == "array":
			parts := []condition{p.isA("array"), atom(p.length(), "=", strconv.Itoa(len(v.Items))).reading(p, "array")}
			for i, item := range v.Items {
				parts = append(parts, equalsAny(p.element(i), item))
			}
			choices = append(choices, and(parts...))
		default:
			parts := []condition{p.isA("object"), atom("len("+p.keys()+") =", strconv.Itoa(len(v.Members)))}
			for _, m := range v.Members {
				if m.Value.Type == "null" {
					parts = append(parts, p.hasKey(m.Key.Value))
				}
				parts = append(parts, equalsAny(p.member(m.Key.Value), m.Value))
			}
			choices = append(choices, and(parts...))
		}
	}
	for _, jsonType := range []string{"string", "number", "boolean"} {
		choices = append(choices, and(p.isA(jsonType), among(p.String(), scalars[jsonType])))
	}
	return or(choices...)
}

var errNoSchemas = errors.New("it needs a list of schemas")

func (u keywordUse) allOf() (checks []check) {
	if len(u.value.Items) == 0 {
		return u.one(never, errNoSchemas)
	}
	for _, schema := range u.value.Items {
		checks = append(checks, u.checksOf(schema, u.place)...)
	}
	return checks
}

func combining(combine func(...condition) condition) func(keywordUse) []check {
	return func(u keywordUse) []check {
		if len(u.value.Items) == 0 {
			return u.one(never, errNoSchemas)
		}
		parts := make([]condition, len(u.value.Items))
		for i, schema := range u.value.Items {
			var err error
			parts[i], err = u.conditionOf(schema, u.place)
			if err != nil {
				return u.one(never, err)
			}
		}
		return u.one(combine(parts...), nil)
	}
}

func (u keywordUse) not() []check {
	c, err := u.conditionOf(u.value, u.place)
	return u.one(not(c), err)
}

func (u keywordUse) conditional() (checks []check) {
	then, otherwise := u.schema.Get("then"), u.schema.Get("else")
	if then == nil && otherwise == nil {
		return nil
	}
	premise, err := u.conditionOf(u.value, u.place)
	if err != nil {
		return u.one(never, err)
	}
	if then != nil {
		checks = provided(premise, u.checksOf(then, u.place))
	}
	if otherwise != nil {
		checks = append(checks, provided(not(premise), u.checksOf(otherwise, u.place))...)
	}
	return checks
}

func (u keywordUse) limit() []check {
	l := limits[u.key.Value]
	expect, err := l.apply(u.place, u.schema, u.value, number)
	return u.of(l.jsonType, expect, err)
}

func (u keywordUse) pattern() []check {
	if !is(u.value, "string") {
		return u.one(never, errors.New("it needs a text"))
	}
	expect, err := matches(u.place, u.value.Value)
	return u.of("string", expect, err)
}

func (u keywordUse) unevaluated() []check {
	if isTrue(u.value) {
		return nil
	}
	return u.one(never, errors.New("it depends on which other keywords have passed"))
}

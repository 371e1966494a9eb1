package contract

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestNullIsNotAbsent(t *testing.T) {
	j := imported(t, "{\n\t\"type\":\"object\",\n\t\"required\":[\"id\", \"note\"],\n\t\"properties\":{\n"+
		`"id": {"type": "integer", "minimum": 1}, "note": {"type": ["string", "null"], "maxLength": 2}, "tag": {"type": "string"}}}`)
	j.omits()
	j.expect(
		`{"id": 1.0, "note": null, "tag": "NaN"}`, "",
		`{"id": 1}`, "note-required",
		`{"id": null, "note": "abc", "tag": null}`, "id-type note-max-length tag-type",
		`{"id": "0", "note": 12345}`, "id-type note-type",
	)
}

func TestEachDraftKeepsItsMeaning(t *testing.T) {
	j := imported(t, `{"$schema": "http://json-schema.org/draft-04/schema#", "definitions": {"s": {"type": "string"}}, "properties": {
"a": {"minimum": 0, "exclusiveMinimum": true},
"b": {"$ref": "#/definitions/s", "maxLength": 1},
"c": {"items": [{"type": "number"}], "additionalItems": false},
"d": {"const": 1}}, "dependencies": {"d": ["a"]}}`)
	j.omits("3:35: maxLength: this draft ignores", "5:8: const: this draft has no such")
	j.expect(
		`{"a": 1, "b": "long", "c": [1], "d": 2}`, "",
		`{"a": 0, "b": 1, "c": ["x", 1]}`, "a-minimum b-type c-0-type c-additional-items",
		`{"d": 1}`, "a-dependencies",
	)
}

func TestWhatASchemaCannotCarryOverIsListed(t *testing.T) {
	j := imported(t, `properties:
  remote: {$ref: "https://example.com/other.json#/a"}
  tree: {$ref: "#"}
  ahead: {pattern: "(?=a)", minlength: 1, format: email}
  negated: {not: {type: string, pattern: "(a)\\1"}}
  mixed: {minimum: 1, pattern: a}
  $key: {type: string}
  kept: {maximum: 1}`)
	j.omits("2:12: $ref of remote: it leads out", "3:10: $ref of tree: the schema refers to itself", "4:11: pattern of ahead: RE2", "4:29: minlength",
		"4:43: format", "5:13: not of negated: it depends on pattern at line 5", "6:23: pattern of mixed: it would read", "7:10: type of $key")
	j.expect(`{"negated": "b", "kept": 2}`, "kept-maximum")
}

func TestLimitsOfASchema(t *testing.T) {
	chain := func(length int, link string) string {
		text := "$ref: '#/$defs/0'\n$defs:\n"
		for i := range length {
			text += fmt.Sprintf("  '%d': %s\n", i, strings.ReplaceAll(link, "NEXT", fmt.Sprintf("{$ref: '#/$defs/%d'}", i+1)))
		}
		return text + fmt.Sprintf("  '%d': {required: [a]}\n", length)
	}
	if _, err := tryImport(chain(30, "{allOf: [NEXT, NEXT]}"), Options{}); err == nil || !strings.Contains(err.Error(), "past the limit of 100000 subschemas") {
		t.Errorf("a billion uses: %v", err)
	}
	imported(t, chain(70, "NEXT")).omits("66:9: schema: it lies more than 64 schemas deep")
	imported(t, "properties: {a: "+strings.Repeat("{items: ", 7)+"{minimum: 1}"+strings.Repeat("}", 8)).omits("1:74: minimum of a[][][][][][][]: the rule language cannot")
}

func TestPatternsMeanWhatTheyDoInJavaScript(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{`^a.b$`, "a💩b", "a\rb"}, {`^\s$`, "\u00a0", "a"}, {`^[\s\S]$`, "\n", ""}, {`^[^]$`, "\n", ""}, {`a[]|b`, "b", "a"},
		{`^[[:alpha:]]$`, "a]", "b"}, {`^\u00e4\ud83d\udca9\u{41}$`, "ä💩A", "a"}, {`^[.(?=]\.(?<n>a)(?:b)$`, "=.ab", "x.ab"}, {`^\/\d$`, "/1", "/١"},
	} {
		translated, err := toRE2(c.pattern)
		if re := regexp.MustCompile(translated); err != nil || !re.MatchString(c.yes) || re.MatchString(c.no) {
			t.Errorf("%s became %s: %v", c.pattern, translated, err)
		}
	}
	for _, pattern := range []string{`(?i)a`, `(?<!a)b`, `\Aa`, `a\z`, `\Qa`, `(a)\1`, `\ud83d`, `a\`} {
		if _, err := matches(place{}.member("a"), pattern); err == nil {
			t.Errorf("%s is accepted", pattern)
		}
	}
	space, other := regexp.MustCompile("["+ecmaSpace+"]"), regexp.MustCompile("["+ecmaNonSpace+"]")
	for r := range rune(0x10000) {
		if space.MatchString(string(r)) == other.MatchString(string(r)) || unicode.Is(unicode.Zs, r) && other.MatchString(string(r)) {
			t.Fatalf("%U is in both classes or in the wrong one", r)
		}
	}
}

// random writes JSON.
type random struct{ *rand.Rand }

func (r random) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r random) value(depth int) string {
	switch kind := r.IntN(10); {
	case depth > 0 && kind < 3:
		return r.object(depth - 1)
	case depth > 0 && kind < 5:
		items := make([]string, r.IntN(3))
		for i := range items {
			items[i] = r.value(depth - 1)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return r.pick("null", "true", "false", "0", "1", "1.0", "2.5", "-3", `""`, `"a"`, `"1"`, `"1.0"`, `"abc"`, `"true"`, `"*"`)
}

func (r random) object(depth int) string {
	var members []string
	for _, key := range []string{`"a": `, `"b": `} {
		if r.IntN(3) > 0 {
			members = append(members, key+r.value(depth))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (r random) schema(depth int) string {
	if r.IntN(12) == 0 {
		return r.pick("true", "false")
	}
	byKeyword := map[string]bool{}
	var members []string
	for range 1 + r.IntN(2) {
		member := r.pick(`"type": "string"`, `"type": "integer"`, `"type": ["null", "number"]`, `"type": ["array", "boolean"]`, `"type": "object"`,
			`"const": VALUE`, `"enum": [VALUE, null]`, `"minimum": 1`, `"exclusiveMaximum": 1`, `"multipleOf": 0.5`, `"maxLength": 1`, `"pattern": "^a"`,
			`"minItems": 1`, `"required": ["a"]`, `"maxProperties": 1`, `"dependentRequired": {"a": ["b"]}`, `"additionalProperties": false`,
			`"items": {"type": "string"}, "uniqueItems": true`, `"propertyNames": {"const": "a"}`)
		if depth > 0 && r.IntN(3) > 0 {
			member = r.pick(`"properties": {"a": SCHEMA}`, `"properties": {"a": SCHEMA, "b": SCHEMA}`, `"items": SCHEMA`, `"prefixItems": [SCHEMA]`,
				`"contains": SCHEMA`, `"contains": SCHEMA, "maxContains": 1`, `"not": SCHEMA`, `"anyOf": [SCHEMA, SCHEMA]`, `"oneOf": [SCHEMA, SCHEMA]`,
				`"oneOf": [SCHEMA, SCHEMA, SCHEMA]`, `"allOf": [SCHEMA, SCHEMA]`, `"if": SCHEMA, "then": SCHEMA, "else": SCHEMA`, `"dependentSchemas": {"a": SCHEMA}`)
		}
		if keyword, _, _ := strings.Cut(member, ":"); !byKeyword[keyword] {
			for strings.Contains(member, "SCHEMA") {
				member = strings.Replace(member, "SCHEMA", r.schema(depth-1), 1)
			}
			byKeyword[keyword], members = true, append(members, strings.Replace(member, "VALUE", r.value(1), 1))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func TestRandomSchemasAgreeWithAValidator(t *testing.T) {
	const schemas = 150
	r, complete := random{rand.New(rand.NewPCG(17, 4))}, 0
	parse := func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	for range schemas {
		schema := fmt.Sprintf(`{"properties": {"a": %s}, "allOf": [%s]}`, r.schema(3), r.pick("true", r.schema(2)))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("schema.json", parse(schema)); err != nil {
			t.Fatal(err)
		}
		validator, j := compiler.MustCompile("schema.json"), imported(t, schema)
		if len(j.Omitted) == 0 {
			complete++
		}
		valid := ""
		for range 12 {
			if record := r.object(2); validator.Validate(parse(record)) == nil {
				valid += record + "\n"
			} else if len(j.Omitted) == 0 {
				j.agrees(record, false)
			}
		}
		if valid != "" {
			j.agrees(valid, true)
		}
		if t.Failed() {
			t.Fatal(schema)
		}
	}
	if complete < schemas/3 { // the others are tried only on valid records
		t.Errorf("only %d of %d schemas are carried over whole", complete, schemas)
	}
}

package rulesfile

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/lists"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// Schema is a JSON Schema, draft 7. It accepts whatever this package reads, and refuses most of what it does not.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Default     string             `json:"default,omitempty"`
	AnyOf       []*Schema          `json:"anyOf,omitempty"`
	Type        string             `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	MaxItems    int                `json:"maxItems,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Patterns    map[string]*Schema `json:"patternProperties,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	Definitions json.RawMessage    `json:"definitions,omitempty"`
}

// RulesSchema describes a rules file, from the tags by which it is read.
func RulesSchema() *Schema { return fileSchema[spec.Rules]("pacstream rules file") }

// TestsSchema describes a file of tests.
func TestsSchema() *Schema { return fileSchema[spec.Tests]("pacstream tests") }

func fileSchema[T any](title string) *Schema {
	s := blockSchema(reflect.TypeFor[T]())
	s.Draft, s.Title, s.Definitions = "http://json-schema.org/draft-07/schema#", title, json.RawMessage(schemas.ValuesSchema)
	return s
}

func form(name string) *Schema { return &Schema{Ref: "#/definitions/" + name} }

func anyOf(choices ...*Schema) *Schema {
	s := &Schema{}
	for _, choice := range choices {
		if choice.AnyOf != nil {
			s.AnyOf = append(s.AnyOf, choice.AnyOf...)
		} else {
			s.AnyOf = append(s.AnyOf, choice)
		}
	}
	return s
}

func orNull(s *Schema) *Schema { return anyOf(s, &Schema{Type: "null"}) }

func mappingOf(values *Schema) *Schema {
	return &Schema{Type: "object", Additional: schemas.Marshal(orNull(values))}
}

// schemaOf follows reader.read.
func schemaOf(t reflect.Type, k key) *Schema {
	switch {
	case t == reflect.TypeFor[spec.Formula]():
		return anyOf(form("formula"), schemaOf(reflect.TypeFor[spec.Structure](), k))
	case t == reflect.TypeFor[spec.Match]():
		return anyOf(listSchema(reflect.TypeFor[spec.Text](), k), mappingOf(form("text")))
	case t == reflect.TypeFor[spec.Record]():
		return &Schema{}
	case t == reflect.TypeFor[spec.Secret]() && k.Get("as") != "url":
		return anyOf(form("variable"), form("file"))
	case t.Kind() == reflect.Pointer && isBlock(t.Elem()):
		return anyOf(schemaOf(t.Elem(), k), &Schema{Type: "boolean"}, form("variable"))
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), k)
	case t.Kind() == reflect.Map:
		return mappingOf(schemaOf(t.Elem(), k))
	case t.Kind() == reflect.Slice:
		return listSchema(t.Elem(), k)
	case isBlock(t):
		if short, ok := flagged(t, "short"); ok {
			return anyOf(blockSchema(t), schemaOf(t.Field(short.index).Type, short))
		}
		return blockSchema(t)
	}
	return anyOf(scalarSchema(t, k), form("variable"))
}

func listSchema(item reflect.Type, k key) *Schema {
	one := schemaOf(item, k)
	if _, named := flagged(item, "key"); named {
		return mappingOf(one)
	}
	list := &Schema{Type: "array", Items: one}
	if k.Get("as") == "spelling" || item == reflect.TypeFor[spec.Literal]() {
		list.Items = orNull(one)
	}
	list.MaxItems, _ = strconv.Atoi(k.Get("most")) // zero, and so left out, without the tag
	return anyOf(list, one)
}

func blockSchema(t reflect.Type) *Schema {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}, Patterns: map[string]*Schema{"^x-": {}}, Additional: []byte("false")}
	for _, k := range keysOf(t) {
		if k.name == "" {
			continue
		}
		value := schemaOf(t.Field(k.index).Type, k)
		if k.is("required") && k.Get("default") == "" {
			s.Required = append(s.Required, k.name)
		} else {
			value = orNull(value)
			value.Default = k.Get("default")
		}
		s.Properties[k.name] = value
	}
	return s
}

func scalarSchema(t reflect.Type, k key) *Schema {
	switch as := k.Get("as"); {
	case k.Get("choices") != "":
		return choiceSchema(strings.Fields(k.Get("choices")))
	case as == "share" || as == "unit" || as == "optional" || as == "topic" || as == "pattern" || as == "url":
		return form(as)
	case as == "window":
		return anyOf(form("duration"), choiceSchema([]string{"all"}))
	case as == "bytes":
		return form("text")
	case t == reflect.TypeFor[time.Duration]():
		return form("duration")
	case t.Kind() == reflect.Bool:
		return anyOf(&Schema{Type: "boolean"}, choiceSchema([]string{"true", "false"}))
	case t.Kind() == reflect.Int || t.Kind() == reflect.Int64:
		return anyOf(numberSchema("integer", k), &Schema{Type: "string", Pattern: `^[-+]?[0-9_]+$`})
	case t.Kind() == reflect.Float64:
		return anyOf(numberSchema("number", k), &Schema{Type: "string", Pattern: `^[-+.0-9eE]+$`})
	}
	return form("text")
}

func numberSchema(kind string, k key) *Schema {
	bound := func(tag string) json.Number {
		if x, err := parseNumber(k.Get(tag)); err == nil {
			return json.Number(strconv.FormatFloat(x, 'f', -1, 64))
		}
		return ""
	}
	return &Schema{Type: kind, Minimum: bound("min"), Maximum: bound("max")}
}

var letter = regexp.MustCompile(`[a-z]`)

// choiceSchema has an enum for editors to offer, and a pattern for the same words in any case.
func choiceSchema(choices []string) *Schema {
	eitherCase := func(l string) string { return "[" + l + strings.ToUpper(l) + "]" }
	patterns := lists.Map(choices, func(choice string) string { return letter.ReplaceAllStringFunc(regexp.QuoteMeta(choice), eitherCase) })
	return anyOf(&Schema{Enum: choices}, &Schema{Type: "string", Pattern: "^(" + strings.Join(patterns, "|") + ")$"})
}

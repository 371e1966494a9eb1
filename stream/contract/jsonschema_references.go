package contract

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pacstream/stream/rulesfile"
)

// The keywords that hold schemas: one or a list of them, and one for each key.
const (
	holdSchemas words = "allOf anyOf oneOf not if then else items prefixItems additionalItems contains additionalProperties propertyNames " +
		"unevaluatedItems unevaluatedProperties contentSchema"
	holdNamedSchemas words = "$defs definitions properties patternProperties dependentSchemas dependencies"
)

// index notes the base URI of a schema and of those within it, and the identifiers that they declare.
func (r *schemaReader) index(schema *rulesfile.Value, base *url.URL) {
	if !is(schema, "object") || r.bases[schema] != nil {
		return
	}
	id := schema.Get("$id")
	if r.version == 4 {
		id = schema.Get("id")
	}
	if declared, err := base.Parse(text(id)); err == nil && text(id) != "" && !r.referenceStandsAlone(schema) {
		r.resources[declared.String()] = schema
		base = withFragment(declared, "")
	}
	for _, key := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := text(schema.Get(key)); anchor != "" {
			r.resources[withFragment(base, anchor).String()] = schema
		}
	}
	r.bases[schema] = base
	for _, m := range schema.Members {
		switch {
		case holdSchemas.has(m.Key.Value):
			for _, inner := range asList(m.Value) {
				r.index(inner, base)
			}
		case holdNamedSchemas.has(m.Key.Value):
			for _, inner := range m.Value.Members {
				r.index(inner.Value, base)
			}
		}
	}
}

func withFragment(uri *url.URL, fragment string) *url.URL {
	changed := *uri
	changed.Fragment, changed.RawFragment = fragment, ""
	return &changed
}

var (
	pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")
	errNoTarget    = errors.New("this file has no such schema")
)

// resolve finds the target of a schema's $ref within the file.
func (r *schemaReader) resolve(schema *rulesfile.Value) (*rulesfile.Value, error) {
	typed, err := url.Parse(text(schema.Get("$ref")))
	if err != nil || !is(schema.Get("$ref"), "string") {
		return nil, errors.New("it needs a URI")
	}
	uri := r.bases[schema].ResolveReference(typed)
	target := r.resources[withFragment(uri, "").String()]
	if target == nil {
		return nil, errors.New("it leads out of this file, and nothing is fetched; bundle the schema")
	}
	base := r.bases[target]
	if pointer, isPointer := strings.CutPrefix(uri.Fragment, "/"); isPointer {
		for token := range strings.SplitSeq(pointer, "/") {
			if i, err := strconv.Atoi(token); err == nil && is(target, "array") && 0 <= i && i < len(target.Items) {
				target = target.Items[i]
			} else {
				target = target.Get(pointerEscapes.Replace(token))
			}
			if inner := r.bases[target]; inner != nil {
				base = inner
			}
		}
	} else {
		target = r.resources[uri.String()]
	}
	if target == nil {
		return nil, errNoTarget
	}
	r.index(target, base) // a pointer may lead to where no keyword does
	return target, nil
}

func (u keywordUse) reference() []check {
	target, err := u.resolve(u.schema)
	if err == nil && slices.Contains(u.open, target) {
		err = errors.New("the schema refers to itself here, and a rule has a fixed depth")
	}
	if err != nil {
		return u.one(never, err)
	}
	return u.checksOf(target, u.place)
}

package contract

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"pacstream/stream/rulesfile"
)

// References are written out at each use, so a small schema can stand for a huge one.
const (
	maxSchemaDepth = 64
	maxSchemaUses  = 100_000
	maxWrittenOut  = 64 << 20
)

// drafts numbers each dialect, by its URI without the scheme and the fragment. Zero has the keywords of them all.
var drafts = map[string]int{
	"": 0, "json-schema.org/schema": 0,
	"json-schema.org/draft-04/schema": 4, "json-schema.org/draft-06/schema": 6, "json-schema.org/draft-07/schema": 7,
	"json-schema.org/draft/2019-09/schema": 2019, "json-schema.org/draft/2020-12/schema": 2020,
}

func draftOf(uri *rulesfile.Value) (version int, known bool) {
	address := strings.TrimPrefix(strings.TrimPrefix(text(uri), "http://"), "https://")
	version, known = drafts[strings.TrimSuffix(address, "#")]
	return version, known
}

// annotations assert nothing, or are read along with another keyword.
const annotations words = "$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions " +
	"title description default examples deprecated readOnly writeOnly then else"

func looksLikeJSONSchema(root *rulesfile.Value) bool {
	return slices.ContainsFunc(root.Members, func(m rulesfile.Member) bool {
		return m.Key.Value == "$schema" || keywords[m.Key.Value].translate != nil
	})
}

// schemaReader translates a JSON Schema.
type schemaReader struct {
	*draft
	version   int
	bases     map[*rulesfile.Value]*url.URL // against which each schema's references are resolved
	resources map[string]*rulesfile.Value   // by URI, with the anchor if there is one
	open      []*rulesfile.Value            // the schemas being translated, outermost first
	uses      int
	bytes     int
}

func (d *draft) readJSONSchema(root *rulesfile.Value) error {
	version, known := draftOf(root.Get("$schema"))
	switch {
	case !known:
		return root.Get("$schema").Errorf("this dialect is not known; drafts 4, 6, 7, 2019-09 and 2020-12 are")
	case text(root.Get("type")) == "record":
		return root.Errorf("this is an Avro schema, not a JSON Schema; name it as input.schema in a rules file")
	case d.Table != "":
		return errors.New("a JSON Schema has no tables, so --table does not apply")
	}
	r := &schemaReader{draft: d, version: version, bases: map[*rulesfile.Value]*url.URL{}, resources: map[string]*rulesfile.Value{}}
	base := &url.URL{Scheme: "file", Path: "/" + root.File}
	r.resources[base.String()] = root
	r.index(root, base)
	d.format, d.optionalFields, d.checks = "a JSON Schema", true, r.checksOf(root, place{})
	if r.exhausted() {
		return root.Errorf("with its references written out, this schema is past the limit of %d subschemas or %d MiB", maxSchemaUses, maxWrittenOut>>20)
	}
	for i, c := range d.checks {
		if c.problem == nil && c.expect.is(never) {
			d.checks[i].problem = errors.New("no record can meet it, since a record is an object")
		}
	}
	return nil
}

func (r *schemaReader) exhausted() bool { return r.uses > maxSchemaUses || r.bytes > maxWrittenOut }

// checksOf returns what a schema demands of a value that is there, and may be null.
func (r *schemaReader) checksOf(schema *rulesfile.Value, p place) (checks []check) {
	whole := check{at: schema, subject: p.field(), keyword: "schema"}
	r.uses++
	switch {
	case isTrue(schema) || r.exhausted():
		return nil
	case isFalse(schema):
		whole.keyword, whole.expect = "forbidden", never
		return []check{whole}
	}
	whole.problem = r.enterable(schema)
	if whole.problem != nil {
		return []check{whole}
	}
	r.open = append(r.open, schema)
	for _, m := range schema.Members {
		checks = append(checks, r.apply(keywordUse{r, schema, m.Key, m.Value, p})...)
	}
	r.open = r.open[:len(r.open)-1]
	for i := range checks {
		c := &checks[i]
		r.bytes += len(c.expect.text) + len(c.subject)
		if c.subject == whole.subject {
			c.description = cmp.Or(describe(schema), c.description)
		}
	}
	return slices.DeleteFunc(checks, func(c check) bool { return c.problem == nil && c.expect.is(always) })
}

func (r *schemaReader) enterable(schema *rulesfile.Value) error {
	dialect := schema.Get("$schema")
	switch version, known := draftOf(dialect); {
	case !is(schema, "object"):
		return errors.New("a schema is an object, true or false")
	case len(r.open) == maxSchemaDepth:
		return fmt.Errorf("it lies more than %d schemas deep", maxSchemaDepth)
	case dialect != nil && (!known || version != r.version):
		return errors.New("it has another dialect than the file")
	}
	return nil
}

func describe(schema *rulesfile.Value) string {
	return cmp.Or(text(schema.Get("description")), text(schema.Get("title")))
}

// referenceStandsAlone reports whether the other keywords of a schema are void, as they are beside $ref up to draft 7.
func (r *schemaReader) referenceStandsAlone(schema *rulesfile.Value) bool {
	return r.version != 0 && r.version <= 7 && schema.Get("$ref") != nil
}

// apply translates one keyword. One that no validator would assert is listed, and leaves the meaning of the rest alone.
func (r *schemaReader) apply(u keywordUse) []check {
	name := u.key.Value
	switch k := keywords[name]; {
	case annotations.has(name) || strings.HasPrefix(name, "x-"):
	case name == "format" || strings.HasPrefix(name, "content"):
		r.omit(u.key, name, formatAdvice(u.value))
	case k.translate == nil:
		r.omit(u.key, name, "JSON Schema has no such keyword")
	case r.version != 0 && (r.version < k.since || k.until != 0 && r.version > k.until):
		r.omit(u.key, name, "this draft has no such keyword")
	case name != "$ref" && r.referenceStandsAlone(u.schema):
		r.omit(u.key, name, "this draft ignores what stands beside $ref")
	default:
		return k.translate(u)
	}
	return nil
}

func formatAdvice(format *rulesfile.Value) string {
	const reason = "it describes the value, and validators need not check it"
	if function, found := map[string]string{"uuid": "is_uuid", "email": "is_email", "ipv4": "is_ip", "ipv6": "is_ip", "uri": "is_url"}[text(format)]; found {
		return reason + "; the nearest function is " + function
	}
	return reason
}

// conditionOf is a whole schema as one condition. Within not, anyOf and the like, a part that is left out changes the rest.
func (r *schemaReader) conditionOf(schema *rulesfile.Value, p place) (condition, error) {
	var parts []condition
	for _, c := range r.checksOf(schema, p) {
		if c.problem != nil {
			if _, nested := errors.AsType[partError](c.problem); nested {
				return never, c.problem
			}
			return never, partError{c}
		}
		parts = append(parts, c.expect)
	}
	return and(parts...), nil
}

// partError names the part for which a whole keyword is left out.
type partError struct{ part check }

func (e partError) Error() string {
	return fmt.Sprintf("it depends on %s at line %d, and %v", e.part.keyword, e.part.at.Marks[0].Line, e.part.problem)
}

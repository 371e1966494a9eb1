// Package avro reads Avro's binary encoding into columns, by a program compiled for each writer's schema.
package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/linkedin/goavro/v2"

	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// maxSchema bounds the text of a schema.
const maxSchema = 4 << 20

type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	recordKind
	enumKind
	arrayKind
	mapKind
	fixedKind
	unionKind
)

var kindNames = []string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "record", "enum", "array", "map", "fixed", "union"}

// datatype is one type of a schema. Named types are shared, so they may form cycles.
type datatype struct {
	kind        kind
	name        string // in full; of an unnamed type, its kind's
	logical     route.Logical
	logicalName string
	fields      []field
	stored      []*datatype // of the fields that take bytes
	branches    []*datatype
	items       *datatype // of an array; or a map's values
	symbols     [][]byte
	size        int
	empty       bool // takes no bytes
}

type field struct {
	name     []byte
	aliases  []string
	datatype *datatype
	fallback json.RawMessage // the default
}

// Schema is a valid schema. It is immutable.
type Schema struct {
	root *datatype
	// codec is for the canonical form, which has no logical types.
	codec        *goavro.Codec
	fingerprints []uint64
}

// Parse reads a schema that may use the named types of the referenced ones, each of which may use those before it.
func Parse(text string, references ...string) (*Schema, error) {
	p := parser{named: map[string]*datatype{}}
	var root *datatype
	for _, text := range append(slices.Clip(references), text) {
		if len(text) > maxSchema {
			return nil, fmt.Errorf("the Avro schema is larger than %d MiB", maxSchema>>20)
		}
		if rejected := jsonrec.Validate([]byte(text)); rejected != nil && rejected.Kind == route.TooDeep {
			return nil, fmt.Errorf("the Avro schema has more than %d levels", route.MaxDepth)
		}
		var source declaration
		if err := json.Unmarshal([]byte(text), &source); err != nil {
			return nil, fmt.Errorf("not an Avro schema: %w", err)
		}
		var err error
		if root, err = p.parse(&source, ""); err != nil {
			return nil, fmt.Errorf("not an Avro schema: %w", err)
		}
	}
	codec, err := goavro.NewCodec(string(root.appendCanonical(nil, map[*datatype]bool{})))
	if err != nil {
		return nil, fmt.Errorf("not an Avro schema: %w", err)
	}
	s := &Schema{root: root, codec: codec, fingerprints: []uint64{codec.Rabin}}
	// Producers that use goavro send another fingerprint for schemas with logical types.
	if asWritten, err := goavro.NewCodec(text); err == nil {
		s.fingerprints = append(s.fingerprints, asWritten.Rabin)
	}
	return s, nil
}

// HasFingerprint reports whether a single-object header with this fingerprint names the schema.
func (s *Schema) HasFingerprint(fingerprint uint64) bool {
	return slices.Contains(s.fingerprints, fingerprint)
}

// declaration is a schema, or a field of a record, as written: a name, a union or an object.
type declaration struct {
	reference string
	union     []*declaration
	attributes
}

type attributes struct {
	Type        *declaration   `json:"type"`
	Name        string         `json:"name"`
	Namespace   *string        `json:"namespace"`
	Aliases     []string       `json:"aliases"`
	Fields      []*declaration `json:"fields"`
	Items       *declaration   `json:"items"`
	Values      *declaration   `json:"values"`
	Symbols     []string       `json:"symbols"`
	Size        json.Number    `json:"size"`
	LogicalType string         `json:"logicalType"`
	Scale       json.Number    `json:"scale"`
	ConnectName string         `json:"connect.name"`
	Parameters  struct {
		Scale json.Number `json:"scale"`
	} `json:"connect.parameters"`
	Default json.RawMessage `json:"default"`
}

func (d *declaration) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &d.reference)
	case '[':
		return json.Unmarshal(text, &d.union)
	}
	return json.Unmarshal(text, &d.attributes)
}

type parser struct{ named map[string]*datatype }

func (p *parser) parse(d *declaration, namespace string) (*datatype, error) {
	switch {
	case d == nil || d.reference == "" && d.union == nil && d.Type == nil:
		return nil, errors.New("a type is missing")
	case d.reference != "":
		return p.lookUp(d.reference, namespace)
	case d.union != nil:
		t := &datatype{kind: unionKind, name: kindNames[unionKind]}
		for _, branch := range d.union {
			parsed, err := p.parse(branch, namespace)
			if err != nil {
				return nil, err
			}
			t.branches = append(t.branches, parsed)
		}
		return t, nil
	}
	name := d.Type.reference
	if name == "error" {
		name = "record"
	}
	k := slices.Index(kindNames[:unionKind], name)
	if k < 0 {
		return p.parse(d.Type, namespace)
	}
	t := &datatype{kind: kind(k), name: name, empty: kind(k) == nullKind}
	t.annotate(d)
	var err error
	switch t.kind {
	case arrayKind:
		t.items, err = p.parse(d.Items, namespace)
	case mapKind:
		t.items, err = p.parse(d.Values, namespace)
	case recordKind, enumKind, fixedKind:
		err = p.define(t, d, namespace)
	}
	return t, err
}

func (p *parser) lookUp(name, namespace string) (*datatype, error) {
	if k := slices.Index(kindNames[:recordKind], name); k >= 0 {
		return &datatype{kind: kind(k), name: name, empty: kind(k) == nullKind}, nil
	}
	for _, full := range []string{fullName(name, namespace), name} {
		if t := p.named[full]; t != nil {
			return t, nil
		}
	}
	return nil, fmt.Errorf("unknown type %q", name)
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (t *datatype) annotate(d *declaration) {
	name, digits := d.LogicalType, d.Scale
	if name == "" {
		name, digits = d.ConnectName, d.Parameters.Scale
	}
	scale, _ := strconv.Atoi(digits.String())
	t.logicalName, t.logical = name, route.LogicalNamed(name, scale)
	fits := t.kind == intKind || t.kind == longKind
	switch t.logical.Meaning {
	case route.Decimal:
		fits = t.kind == bytesKind || t.kind == fixedKind
	case route.VariableDecimal:
		fits = t.kind == recordKind
	}
	if !fits {
		t.logical = route.Logical{}
	}
}

func (p *parser) define(t *datatype, d *declaration, namespace string) error {
	if d.Namespace != nil {
		namespace = *d.Namespace
	}
	t.name = fullName(d.Name, namespace)
	namespace = t.name[:max(strings.LastIndexByte(t.name, '.'), 0)]
	p.named[t.name] = t
	for _, symbol := range d.Symbols {
		t.symbols = append(t.symbols, []byte(symbol))
	}
	if t.kind == fixedKind {
		var err error
		if t.size, err = strconv.Atoi(d.Size.String()); err != nil || t.size < 0 || t.size > route.MaxRecord {
			return fmt.Errorf("the fixed type %q has no usable size", t.name)
		}
		t.empty = t.size == 0
	}
	if t.kind != recordKind {
		return nil
	}
	for _, f := range d.Fields {
		if f == nil {
			return fmt.Errorf("a field of %q is null", t.name)
		}
		parsed, err := p.parse(f.Type, namespace)
		if err != nil {
			return fmt.Errorf("field %q: %w", f.Name, err)
		}
		t.fields = append(t.fields, field{[]byte(f.Name), f.Aliases, parsed, f.Default})
		if !parsed.empty {
			t.stored = append(t.stored, parsed)
		}
	}
	t.empty = len(t.stored) == 0
	if len(t.fields) != 2 || t.fields[0].datatype.kind != intKind || t.fields[1].datatype.kind != bytesKind {
		t.logical = route.Logical{}
	}
	return nil
}

// appendCanonical appends the specification's Parsing Canonical Form.
func (t *datatype) appendCanonical(dst []byte, defined map[*datatype]bool) []byte {
	list := func(n int, item func(int)) {
		dst = append(dst, '[')
		for i := range n {
			if i > 0 {
				dst = append(dst, ',')
			}
			item(i)
		}
		dst = append(dst, ']')
	}
	switch {
	case t.kind < recordKind || defined[t]:
		return strconv.AppendQuote(dst, t.name)
	case t.kind == unionKind:
		list(len(t.branches), func(i int) { dst = t.branches[i].appendCanonical(dst, defined) })
		return dst
	case t.kind == arrayKind:
		return append(t.items.appendCanonical(append(dst, `{"type":"array","items":`...), defined), '}')
	case t.kind == mapKind:
		return append(t.items.appendCanonical(append(dst, `{"type":"map","values":`...), defined), '}')
	}
	defined[t] = true
	dst = fmt.Appendf(dst, `{"name":%q,"type":%q,`, t.name, kindNames[t.kind])
	switch t.kind {
	case fixedKind:
		dst = fmt.Appendf(dst, `"size":%d`, t.size)
	case enumKind:
		dst = append(dst, `"symbols":`...)
		list(len(t.symbols), func(i int) { dst = fmt.Appendf(dst, "%q", t.symbols[i]) })
	default:
		dst = append(dst, `"fields":`...)
		list(len(t.fields), func(i int) {
			dst = fmt.Appendf(dst, `{"name":%q,"type":`, t.fields[i].name)
			dst = append(t.fields[i].datatype.appendCanonical(dst, defined), '}')
		})
	}
	return append(dst, '}')
}

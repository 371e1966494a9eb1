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

	"pacstream/engine/lists"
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
	names       route.Symbols // the same
	size        int
	empty       bool // takes no bytes
}

type field struct {
	name          []byte
	aliases, tags []string
	datatype      *datatype
	fallback      json.RawMessage // the default
}

// Schema is a valid schema. It is immutable.
type Schema struct {
	root    *datatype
	records []*datatype
	// codec is for the canonical form, which has no logical types, and for strict names.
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
		root, err = p.parse(&source, "")
		if err != nil {
			return nil, fmt.Errorf("not an Avro schema: %w", err)
		}
	}
	codec, err := goavro.NewCodec(string(root.appendCanonical(nil, map[*datatype]bool{}, strictName)))
	if err != nil {
		return nil, fmt.Errorf("not an Avro schema: %w", err)
	}
	s := &Schema{root: root, records: p.records, codec: codec}
	s.fingerprints = []uint64{fingerprint(root.appendCanonical(nil, map[*datatype]bool{}, asWritten))}
	// Producers that use goavro send another fingerprint for schemas with logical types.
	if whole, err := goavro.NewCodec(text); err == nil {
		s.fingerprints = append(s.fingerprints, whole.Rabin)
	}
	return s, nil
}

// HasFingerprint reports whether a single-object header with this fingerprint names the schema.
func (s *Schema) HasFingerprint(fingerprint uint64) bool {
	return slices.Contains(s.fingerprints, fingerprint)
}

// MarkEncrypted makes the strings and bytes of some fields read as redacted. It must come before any other use of the
// schema. Encrypts is given a field's name, after that of its record, and its tags.
func (s *Schema) MarkEncrypted(encrypts func(name string, tags []string) bool) {
	for _, record := range s.records {
		for _, f := range record.fields {
			if encrypts(record.name+"."+string(f.name), f.tags) {
				f.datatype.markEncrypted()
			}
		}
	}
}

func (t *datatype) markEncrypted() {
	switch t.kind {
	case stringKind, bytesKind:
		t.logical = route.Logical{Meaning: route.Encrypted}
	case arrayKind, mapKind:
		t.items.markEncrypted()
	case unionKind:
		for _, branch := range t.branches {
			branch.markEncrypted()
		}
	}
}

type parser struct {
	named   map[string]*datatype
	records []*datatype
}

func (p *parser) parse(d *declaration, namespace string) (*datatype, error) {
	switch {
	case d == nil || d.reference == "" && d.union == nil && d.attributes == nil:
		return nil, errors.New("a type is missing")
	case d.reference != "":
		return p.lookUp(d.reference, namespace)
	case d.union != nil:
		branches, err := lists.TryMap(d.union, func(branch *declaration) (*datatype, error) { return p.parse(branch, namespace) })
		return &datatype{kind: unionKind, name: kindNames[unionKind], branches: branches}, err
	}
	name := optional[string](d, "type")
	if name == "error" {
		name = "record"
	}
	k := slices.Index(kindNames[:unionKind], name)
	if k < 0 {
		return p.parseAttribute(d, "type", namespace)
	}
	t := &datatype{kind: kind(k), name: name, empty: kind(k) == nullKind}
	t.annotate(d)
	var err error
	switch t.kind {
	case arrayKind:
		t.items, err = p.parseAttribute(d, "items", namespace)
	case mapKind:
		t.items, err = p.parseAttribute(d, "values", namespace)
	case recordKind, enumKind, fixedKind:
		err = p.define(t, d, namespace)
	}
	return t, err
}

func (p *parser) parseAttribute(d *declaration, name, namespace string) (*datatype, error) {
	inner, err := required[*declaration](d, name)
	if err != nil {
		return nil, err
	}
	return p.parse(inner, namespace)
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
	name, digits := optional[string](d, "logicalType"), optional[json.Number](d, "scale")
	if name == "" {
		name, digits = optional[string](d, "connect.name"), optional[struct{ Scale json.Number }](d, "connect.parameters").Scale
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
	name, err := required[string](d, "name")
	if err != nil {
		return err
	}
	if own, err := required[*string](d, "namespace"); err == nil && own != nil {
		namespace = *own
	}
	t.name = fullName(name, namespace)
	p.named[t.name] = t
	switch t.kind {
	case enumKind:
		symbols, err := required[[]string](d, "symbols")
		t.symbols = lists.Map(symbols, func(symbol string) []byte { return []byte(symbol) })
		t.names = route.NewSymbols(t.symbols)
		return err
	case fixedKind:
		t.size, err = strconv.Atoi(optional[json.Number](d, "size").String())
		if err != nil || t.size < 0 || t.size > route.MaxRecord {
			return fmt.Errorf("the fixed type %q has no usable size", t.name)
		}
		t.empty = t.size == 0
		return nil
	}
	return p.defineFields(t, d, t.name[:max(strings.LastIndexByte(t.name, '.'), 0)])
}

func (p *parser) defineFields(t *datatype, d *declaration, namespace string) error {
	fields, err := required[[]*declaration](d, "fields")
	if err != nil {
		return err
	}
	for _, f := range fields {
		if f == nil {
			return fmt.Errorf("a field of %q is null", t.name)
		}
		name := optional[string](f, "name")
		parsed, err := p.parseAttribute(f, "type", namespace)
		if err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
		t.fields = append(t.fields, field{
			name: []byte(name), aliases: optional[[]string](f, "aliases"), tags: optional[[]string](f, "confluent:tags"),
			datatype: parsed, fallback: f.attributes["default"],
		})
		if !parsed.empty {
			t.stored = append(t.stored, parsed)
		}
	}
	t.empty = len(t.stored) == 0
	if len(t.fields) != 2 || t.fields[0].datatype.kind != intKind || t.fields[1].datatype.kind != bytesKind {
		t.logical = route.Logical{}
	}
	p.records = append(p.records, t)
	return nil
}

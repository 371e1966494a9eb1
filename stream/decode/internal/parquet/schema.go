package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"pacstream/stream/decode/internal/route"
)

type shapeKind uint8

const (
	leafShape   shapeKind = iota
	recordShape           // its children are its fields
	listShape             // its child is its element
	mapShape              // its children are its key and its value
)

// shape is a part of the schema, as its annotations say to read it.
type shape struct {
	kind     shapeKind
	name     []byte
	parent   *shape // as stored
	children []*shape
	from, to int // its columns

	defined uint8 // the definition level from which it is not null; a list or map has items from the next one on
	repeats uint8 // the repetition level of a list's or a map's items, or the greatest of a leaf

	// Of a leaf.
	physical format.Type
	size     int // of a value, or zero if that varies
	logical  route.Logical
	special  special
}

// special names the logical types that route.Logical lacks.
type special uint8

const (
	ordinary special = iota
	unsigned
	uuid
	float16
	interval
)

func (s *shape) path() string {
	if s.parent == nil || s.parent.parent == nil {
		return string(s.name)
	}
	return s.parent.path() + "." + string(s.name)
}

// schemaReader takes the elements of a schema, which are in depth-first order.
type schemaReader struct {
	elements []format.SchemaElement
	leaves   []*shape
}

func (f *File) readSchema() (err error) {
	r := schemaReader{elements: f.footer.Schema}
	if len(r.elements) == 0 || r.elements[0].NumChildren.V == 0 && r.elements[0].Type.Valid {
		return damaged("it has no schema")
	}
	r.elements[0] = format.SchemaElement{NumChildren: r.elements[0].NumChildren}
	f.root, err = r.read(nil, 0, 0, 0)
	f.leaves = r.leaves
	return err
}

// read returns a repeated field as a list.
func (r *schemaReader) read(parent *shape, defined, repeats uint8, depth int) (*shape, error) {
	switch {
	case len(r.elements) == 0:
		return nil, damaged("its schema is cut short")
	case depth > maxDepth:
		return nil, fmt.Errorf("the schema of the Parquet file has more than %d levels", maxDepth)
	}
	element := &r.elements[0]
	r.elements = r.elements[1:]
	repeated := element.RepetitionType.V == format.Repeated
	if repeated {
		repeats++
	}
	if element.RepetitionType.V != format.Required {
		defined++
	}
	s := &shape{kind: recordShape, name: []byte(element.Name), parent: parent, from: len(r.leaves), defined: defined, repeats: repeats}
	if element.Type.Valid && element.NumChildren.V == 0 {
		r.leaves = append(r.leaves, s)
		if err := s.describeLeaf(element); err != nil {
			return nil, err
		}
	}
	firstRepeats := len(r.elements) > 0 && r.elements[0].RepetitionType.V == format.Repeated
	for range element.NumChildren.V {
		child, err := r.read(s, defined, repeats, depth+1)
		if err != nil {
			return nil, err
		}
		if child.from < child.to { // a group with no column holds nothing
			s.children = append(s.children, child)
		}
	}
	s.to = len(r.leaves)
	if len(s.children) == 1 && element.NumChildren.V == 1 && firstRepeats {
		s.unwrap(element)
	}
	if repeated {
		return &shape{kind: listShape, name: s.name, children: []*shape{s}, from: s.from, to: s.to, defined: defined - 1, repeats: repeats}, nil
	}
	return s, nil
}

// unwrap makes a group, whose only field is repeated, the list or map that it is annotated as. It follows the format's
// rules for the layouts of older writers.
func (s *shape) unwrap(element *format.SchemaElement) {
	_, isList := element.LogicalType.Value.(*format.ListType)
	_, isMap := element.LogicalType.Value.(*format.MapType)
	if converted := element.ConvertedType; converted.Valid {
		isList = isList || converted.V == deprecated.List
		isMap = isMap || converted.V == deprecated.Map || converted.V == deprecated.MapKeyValue
	}
	if !isList && !isMap {
		return
	}
	item := s.children[0].children[0]
	s.kind, s.repeats, s.children = listShape, s.children[0].repeats, []*shape{item}
	name, fields := string(item.name), item.children
	switch {
	case item.kind != recordShape:
	case isMap && len(fields) == 2 && fields[0].kind == leafShape:
		s.kind, s.children = mapShape, fields
	case len(fields) == 1 && fields[0].parent != nil && name != "array" && name != string(s.name)+"_tuple": // that field is not repeated
		s.children = fields
	}
}

var (
	sizes = map[format.Type]int{format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8, format.ByteArray: 0}

	convertedTypes = map[deprecated.ConvertedType]route.Logical{
		deprecated.Date:            {Meaning: route.Timestamp, Unit: route.Day},
		deprecated.TimeMillis:      {Meaning: route.Span, Unit: time.Millisecond},
		deprecated.TimeMicros:      {Meaning: route.Span, Unit: time.Microsecond},
		deprecated.TimestampMillis: {Meaning: route.Timestamp, Unit: time.Millisecond},
		deprecated.TimestampMicros: {Meaning: route.Timestamp, Unit: time.Microsecond},
	}
)

func (s *shape) describeLeaf(element *format.SchemaElement) error {
	size, known := sizes[element.Type.V]
	if element.Type.V == format.FixedLenByteArray {
		size, known = int(element.TypeLength.V), element.TypeLength.V > 0
	}
	if !known {
		return damaged("the column `%s` has no valid type", s.path())
	}
	s.kind, s.physical, s.size = leafShape, element.Type.V, size
	switch converted := element.ConvertedType.V; {
	case !element.ConvertedType.Valid:
	case converted == deprecated.Decimal:
		s.logical = route.Logical{Meaning: route.Decimal, Scale: int(element.Scale.V)}
	case deprecated.Uint8 <= converted && converted <= deprecated.Uint64:
		s.special = unsigned
	case converted == deprecated.Interval:
		s.special = interval
	default:
		s.logical = convertedTypes[converted]
	}
	switch logical := element.LogicalType.Value.(type) {
	case *format.DecimalType:
		s.logical = route.Logical{Meaning: route.Decimal, Scale: int(logical.Scale)}
	case *format.DateType:
		s.logical = convertedTypes[deprecated.Date]
	case *format.TimeType:
		return s.setUnit(route.Span, logical.Unit)
	case *format.TimestampType:
		return s.setUnit(route.Timestamp, logical.Unit)
	case *format.IntType:
		if !logical.IsSigned {
			s.special = unsigned
		}
	case *format.UUIDType:
		s.special = uuid
	case *format.Float16Type:
		s.special = float16
	}
	return nil
}

func (s *shape) setUnit(meaning route.Meaning, unit format.TimeUnit) error {
	if unit.Value == nil {
		return fmt.Errorf("the column `%s` has a unit of time that is not supported", s.path())
	}
	s.logical = route.Logical{Meaning: meaning, Unit: unit.Value.Duration()}
	return nil
}

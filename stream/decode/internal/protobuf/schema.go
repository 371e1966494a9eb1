package protobuf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/protoutil"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Schema is some compiled files. It never changes, so goroutines share it.
type Schema struct {
	records   []*Record
	byIndexes map[string]*Record // of the last root file, by Record.Indexes
	messages  map[protoreflect.FullName]*Message
	enums     map[protoreflect.FullName]*enum
	encrypts  func(name string, tags []string) bool
}

// Record is a message that a topic may hold.
type Record struct {
	*Message
	File protoreflect.FileDescriptor
	// Indexes follows the schema's id in Confluent's framing, and says which message of the file this is.
	Indexes []byte
	nested  bool
}

// Message is a type of message.
type Message struct {
	Name     string
	meaning  meaning
	fields   []*field
	oneofs   []string
	names    route.Symbols // of the fields, if there is a oneof
	byNumber []*field      // the low numbers
	sparse   map[uint64]*field
	byName   map[string]*field // also by their names in JSON
	checked  []*field          // whose values have a structure that scanning the message does not look at
}

// field is a field of a message.
type field struct {
	name    []byte
	index   int // in the message's fields
	oneof   int // its place in a frame, behind the fields; zero if there is none
	number  protowire.Number
	kind    protoreflect.Kind
	wire    protowire.Type
	simple  protowire.Type // the same if its last value is all that counts, and otherwise no wire type
	message *Message       // for a map, its entry
	enum    *enum

	repeated, isMap, packed bool
	implicit                bool // it is zero when unset, and not absent
	utf8, encrypted         bool
}

type enum struct {
	names   map[int32][]byte
	low     [][]byte      // the names of the numbers from zero, up to the first gap
	symbols route.Symbols // the same
	numbers map[string]int32
	null    bool // it is google.protobuf.NullValue
}

const noWireType = protowire.Type(7 + 1)

// addRecords numbers the messages as the registry does, for which a map's entry counts only if it is spelled out.
func (s *Schema) addRecords(messages protoreflect.MessageDescriptors, path []int64, countEntries bool) {
	if path == nil {
		s.byIndexes = map[string]*Record{}
	}
	index := int64(0)
	for i := range messages.Len() {
		descriptor := messages.Get(i)
		if !descriptor.IsMapEntry() {
			own := append(slices.Clip(path), index)
			r := &Record{Message: s.message(descriptor).asRecord(), File: descriptor.ParentFile(), Indexes: appendIndexes(nil, own), nested: path != nil}
			s.records, s.byIndexes[string(r.Indexes)] = append(s.records, r), r
			s.addRecords(descriptor.Messages(), own, countEntries)
		}
		if countEntries || !descriptor.IsMapEntry() {
			index++
		}
	}
}

// asRecord keeps the fields of a well-known message that would otherwise be a single value.
func (m *Message) asRecord() *Message {
	if m.meaning == record || m.Name == "google.protobuf.Struct" {
		return m
	}
	plain := *m
	plain.meaning = record
	return &plain
}

func appendIndexes(dst []byte, path []int64) []byte {
	if slices.Equal(path, []int64{0}) {
		return append(dst, 0)
	}
	dst = binary.AppendVarint(dst, int64(len(path)))
	for _, index := range path {
		dst = binary.AppendVarint(dst, index)
	}
	return dst
}

// CutIndexes splits what follows a schema's id. The indexes are nil if they are malformed.
func CutIndexes(data []byte) (indexes, rest []byte) {
	count, end := binary.Varint(data)
	if end <= 0 || count < 0 || count > route.MaxDepth {
		return nil, nil
	}
	for range count {
		index, size := binary.Varint(data[end:])
		if size <= 0 || index < 0 {
			return nil, nil
		}
		end += size
	}
	if string(data[:end]) == "\x02\x00" { // the first message, which has a shorter form
		return data[1:end], data[end:]
	}
	return data[:end], data[end:]
}

// At returns the message with the given indexes, or nil.
func (s *Schema) At(indexes []byte) *Record { return s.byIndexes[string(indexes)] }

// Named returns the message with that full name, or else the only one whose name ends so. With no name it returns the
// only message that is nested in no other.
func (s *Schema) Named(name string) (*Record, error) {
	var found []*Record
	for _, r := range s.records {
		if r.Name == strings.TrimPrefix(name, ".") {
			return r, nil
		}
		if name == "" && !r.nested || r.HasName(name) {
			found = append(found, r)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(s.records) == 0:
		return nil, fmt.Errorf("the schema defines no message")
	case len(found) == 0:
		return nil, fmt.Errorf("the schema has no message %s; it has %s", name, listNames(s.records))
	}
	return nil, fmt.Errorf("say which message the topic holds: %s", listNames(found))
}

// HasName reports whether the name is the message's, with all or some or none of its package.
func (m *Message) HasName(name string) bool {
	return strings.HasSuffix("."+m.Name, "."+strings.TrimPrefix(name, "."))
}

func listNames(records []*Record) string {
	const most = 20
	var names []string
	for _, r := range records[:min(len(records), most)] {
		names = append(names, r.Name)
	}
	if len(records) > most {
		names = append(names, "…")
	}
	return strings.Join(names, ", ")
}

func (s *Schema) message(descriptor protoreflect.MessageDescriptor) *Message {
	const mostDense = 1024
	if m := s.messages[descriptor.FullName()]; m != nil {
		return m
	}
	m := &Message{Name: string(descriptor.FullName()), meaning: meaningOf(descriptor), sparse: map[uint64]*field{}, byName: map[string]*field{}}
	s.messages[descriptor.FullName()] = m
	fields := descriptor.Fields()
	var names [][]byte
	for i := range fields.Len() {
		f := s.field(fields.Get(i))
		names = append(names, f.name)
		if oneof := fields.Get(i).ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			if !slices.Contains(m.oneofs, string(oneof.Name())) {
				m.oneofs = append(m.oneofs, string(oneof.Name()))
			}
			f.oneof, f.simple = fields.Len()+slices.Index(m.oneofs, string(oneof.Name())), noWireType
		}
		m.fields, m.byName[string(f.name)] = append(m.fields, f), f
		if alias := fields.Get(i).JSONName(); m.byName[alias] == nil {
			m.byName[alias], m.byName[string(column.Folded([]byte(alias)))] = f, f
		}
		if f.message != nil || f.repeated && f.wire != protowire.BytesType {
			m.checked = append(m.checked, f)
		}
		if number := int(f.number); 0 < number && number < mostDense {
			m.byNumber = append(m.byNumber, make([]*field, max(number+1-len(m.byNumber), 0))...)
			m.byNumber[number] = f
		} else {
			m.sparse[uint64(number)] = f
		}
	}
	if len(m.oneofs) > 0 {
		m.names = route.NewSymbols(names)
	}
	return m
}

func (s *Schema) field(descriptor protoreflect.FieldDescriptor) *field {
	f := &field{
		name: []byte(descriptor.Name()), index: descriptor.Index(), number: descriptor.Number(), kind: descriptor.Kind(), wire: wireType(descriptor.Kind()),
		simple: noWireType, repeated: descriptor.Cardinality() == protoreflect.Repeated, packed: descriptor.IsPacked(), implicit: !descriptor.HasPresence(),
	}
	switch {
	case descriptor.Message() != nil:
		f.message = s.message(descriptor.Message())
		f.isMap = descriptor.IsMap() && isEntry(descriptor.Message())
	case !f.repeated:
		f.simple = f.wire
	}
	if descriptor.Enum() != nil {
		f.enum = s.enum(descriptor.Enum())
	}
	f.utf8 = f.kind == protoreflect.StringKind && verifiesUTF8(descriptor)
	if s.encrypts != nil && !descriptor.ContainingMessage().IsMapEntry() && s.encrypts(string(descriptor.FullName()), tagsOf(descriptor)) {
		values := f
		if f.isMap && len(f.message.fields) == 2 {
			values = f.message.fields[1]
		}
		values.encrypted = true
	}
	return f
}

// isEntry guards against descriptors that no compiler has checked.
func isEntry(message protoreflect.MessageDescriptor) bool {
	fields := message.Fields()
	return fields.Len() == 2 && fields.Get(0).Number() == 1 && fields.Get(0).Message() == nil &&
		fields.Get(0).Cardinality() != protoreflect.Repeated && fields.Get(1).Cardinality() != protoreflect.Repeated
}

func verifiesUTF8(f protoreflect.FieldDescriptor) bool {
	feature := (&descriptorpb.FeatureSet{}).ProtoReflect().Descriptor().Fields().ByName("utf8_validation")
	validation, err := protoutil.ResolveFeature(f, feature)
	return err == nil && validation.Enum() == descriptorpb.FeatureSet_VERIFY.Number()
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

func (s *Schema) enum(descriptor protoreflect.EnumDescriptor) *enum {
	if e := s.enums[descriptor.FullName()]; e != nil {
		return e
	}
	e := &enum{names: map[int32][]byte{}, numbers: map[string]int32{}, null: descriptor.FullName() == "google.protobuf.NullValue"}
	for i := descriptor.Values().Len() - 1; i >= 0; i-- { // of aliases, the first counts
		value := descriptor.Values().Get(i)
		e.names[int32(value.Number())], e.numbers[string(value.Name())] = []byte(value.Name()), int32(value.Number())
	}
	for e.names[int32(len(e.low))] != nil {
		e.low = append(e.low, e.names[int32(len(e.low))])
	}
	e.symbols = route.NewSymbols(e.low)
	s.enums[descriptor.FullName()] = e
	return e
}

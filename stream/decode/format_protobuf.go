package decode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pacstream/schemas/spec"
	"pacstream/stream/decode/internal/protobuf"
	"pacstream/stream/decode/internal/route"
)

// protobufFormat has the input's own schema, a registry, or both.
type protobufFormat struct {
	input    spec.Input
	sources  protobuf.Sources
	own      *protobuf.Record
	registry *registry
}

func newProtobufFormat(input spec.Input, registry *registry) (_ messageFormat, err error) {
	f := &protobufFormat{input: input, registry: registry}
	if input.Schema == "" {
		if registry == nil {
			return nil, errors.New("input.format protobuf needs input.schema or input.registry")
		}
		return f, nil
	}
	f.sources, err = localSources(input)
	if err != nil {
		return nil, fmt.Errorf("input.schema: %w", err)
	}
	schema, err := protobuf.Parse(f.sources)
	if err != nil {
		return nil, fmt.Errorf("input.schema: %w", err)
	}
	f.own, err = schema.Named(input.Message)
	if err != nil {
		return nil, fmt.Errorf("input.message: %w", err)
	}
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// localSources finds an import under the schema's folder, or else under the nearest folder above it.
func localSources(input spec.Input) (protobuf.Sources, error) {
	if input.SchemaFile == "" {
		const root = "schema.proto"
		return protobuf.Sources{Roots: []string{root}, Find: func(name string) (string, bool) { return input.Schema, name == root }}, nil
	}
	path, err := filepath.Abs(input.SchemaFile)
	if err != nil {
		return protobuf.Sources{}, err
	}
	data, err := os.ReadFile(path) // input.Schema was read as text, which a descriptor set is not
	if set, isSet := protobuf.DescriptorSet(data); err != nil || isSet {
		return set, err
	}
	return protobuf.Sources{Roots: []string{filepath.Base(path)}, Find: func(name string) (string, bool) {
		for within := path; within != filepath.Dir(within); within = filepath.Dir(within) {
			candidate := filepath.Join(filepath.Dir(within), name)
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
				data, err := os.ReadFile(candidate)
				text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
				return lineEnds.Replace(string(text)), err == nil
			}
		}
		return "", false
	}}, nil
}

// newWriter registers the input's schema for the first topic, if there is a registry.
func (f *protobufFormat) newWriter() (messageWriter, error) {
	if f.own == nil {
		return nil, errors.New("writing Protobuf needs input.schema")
	}
	var prefix, wrapped []byte
	if f.registry != nil && len(f.input.Topics) > 0 {
		ctx := context.Background()
		schema, err := f.registerImports(ctx, f.own.File, map[string]int{})
		if err != nil {
			return nil, err
		}
		prefix, err = f.registry.register(ctx, f.input.Topics[0], schema)
		if err != nil {
			return nil, err
		}
		prefix = append(prefix, f.own.Indexes...)
	}
	encoder := protobuf.NewEncoder(f.own.Message)
	return func(dst, document []byte) ([]byte, error) {
		if f.input.Envelope == spec.Debezium {
			wrapped = wrapChange(wrapped[:0], document)
			document = wrapped
		}
		if dst == nil { // which would be a tombstone, if every field is zero
			dst = []byte{}
		}
		return encoder.Encode(append(dst, prefix...), document)
	}, nil
}

// registerImports puts each under a subject of its own name, as Confluent's serializers do, and returns the file's
// schema with its references.
func (f *protobufFormat) registerImports(ctx context.Context, file protoreflect.FileDescriptor, versions map[string]int) (sr.Schema, error) {
	text, _ := f.sources.Find(file.Path())
	schema := sr.Schema{Schema: text, Type: sr.TypeProtobuf}
	for i := range file.Imports().Len() {
		imported := file.Imports().Get(i)
		name := imported.Path()
		if _, found := f.sources.Find(name); !found || protobuf.IsBuiltIn(name) {
			continue
		}
		if versions[name] == 0 {
			inner, err := f.registerImports(ctx, imported, versions)
			if err != nil {
				return schema, err
			}
			versions[name], err = f.registry.registerVersion(ctx, name, inner)
			if err != nil {
				return schema, err
			}
		}
		schema.References = append(schema.References, sr.SchemaReference{Name: name, Subject: name, Version: versions[name]})
	}
	return schema, nil
}

type protobufMessages struct {
	*records
	format     *protobufFormat
	reader     *protobuf.Reader
	ownProgram *protobuf.Program
	registered *writerSchemas // nil if there is no registry
}

func (f *protobufFormat) compile(r *records) messageReader {
	p := &protobufMessages{records: r, format: f, reader: protobuf.NewReader(r.root), registered: newWriterSchemas(f.registry, r.root, false)}
	if f.own != nil {
		p.ownProgram = protobuf.Compile(f.own.Message, r.root)
	}
	return p
}

// unframeProtobuf returns the schema's id and the message's indexes, from a header or the start of the data, and the
// rest of that. No bare message starts with a zero, as a frame does.
func unframeProtobuf(m *Message, header string, data []byte) (id, indexes, body []byte) {
	if value, found := lastHeader(m, header); found && !framed(data) {
		id, rest := cutID(value)
		indexes, _ = protobuf.CutIndexes(rest)
		return id, indexes, data
	}
	if !framed(data) {
		return nil, nil, data
	}
	indexes, body = protobuf.CutIndexes(data[frameLength:])
	return data[:frameLength], indexes, body
}

func (p *protobufMessages) read(ctx context.Context, m *Message) (rejected *route.Rejection, err error) {
	id, indexes, body := unframeProtobuf(m, valueSchemaHeader, m.Value)
	var schema *writerSchema
	if id != nil && p.registered != nil {
		schema, rejected, err = p.registered.fetch(ctx, m.Topic, id)
		if schema == nil {
			return rejected, err
		}
	}
	program, rejected := p.choose(schema, id, indexes)
	if rejected != nil {
		return rejected, nil
	}
	return p.readWith(program, m.Value, len(m.Value)-len(body)), nil
}

// choose returns the program for a message with such a framing. The schema is nil if there is no id or no registry.
func (p *protobufMessages) choose(schema *writerSchema, id, indexes []byte) (*protobuf.Program, *route.Rejection) {
	own := p.format.own
	switch {
	case schema != nil && schema.protobuf == nil:
		return nil, schema.rejectAs(spec.Protobuf)
	case id == nil && own == nil:
		return nil, route.Reject(route.MalformedProtobuf, "the record has no schema id, in its first bytes or a header; for bare records, set input.schema")
	case id == nil:
		return p.ownProgram, nil
	case indexes == nil:
		return nil, route.Reject(route.MalformedProtobuf, "the indexes of the message's type do not follow the schema's id")
	case schema == nil && !bytes.Equal(indexes, own.Indexes):
		return nil, route.Reject(route.UnknownSchema, "the record's framing names another message than %s; set input.message, or input.registry", own.Name)
	case schema == nil:
		return p.ownProgram, nil
	}
	switch message, wanted := schema.message(indexes, p.root), p.format.input.Message; {
	case message == nil:
		return nil, route.Reject(route.UnknownSchema, "schema %s: it lacks the message that the record's framing names", schema.name)
	case wanted != "" && !message.HasName(wanted):
		return nil, route.Reject(route.UnknownSchema, "the record is a %s, but input.message is %s", message.Name, wanted)
	default:
		return message.program, nil
	}
}

func (p *protobufMessages) readWith(program *protobuf.Program, data []byte, from int) *route.Rejection {
	rejected := p.reader.Read(program, data, from, p.target.Len)
	switch {
	case rejected != nil || p.changes == nil:
		return rejected
	case p.divert():
		return p.readWith(program, data, from)
	}
	return p.changes.finish(p.target.Len)
}

// sweep takes the messages that are framed as the first one is.
func (p *protobufMessages) sweep(messages *Run, run *route.Run) bool {
	sharedHeaderID(messages, run)
	first := messages.Message(0)
	id, indexes, body := unframeProtobuf(first, valueSchemaHeader, first.Value)
	var schema *writerSchema
	if id != nil && p.registered != nil {
		if !validID(id) || p.registered.known(first.Topic, id) == nil {
			return false
		}
		schema = p.registered.last
	}
	program, rejected := p.choose(schema, id, indexes)
	if rejected != nil {
		return false
	}
	passPrefix(run, first.Value[:len(first.Value)-len(body)])
	p.reader.Sweep(program, run)
	return true
}

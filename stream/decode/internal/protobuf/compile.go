// Package protobuf reads and writes messages of Protocol Buffers, by schemas that are compiled at run time.
package protobuf

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// MaxSource bounds one file of a schema.
const MaxSource = 4 << 20

// Sources is a schema before it is compiled. Each file is as a registry holds it: .proto text, or a descriptor in base64.
type Sources struct {
	Roots []string // the files whose messages may be records
	// Find returns a file, by the name under which it is imported.
	Find func(name string) (text string, found bool)
	// Encrypts, if set, tells from a field's full name and its tags whether producers encrypt it.
	Encrypts func(name string, tags []string) bool
}

// DescriptorSet returns the files in the output of `protoc -o` or `buf build`, and false for any other data.
func DescriptorSet(data []byte) (sources Sources, ok bool) {
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal(data, &set) != nil {
		return sources, false
	}
	files := map[string]string{}
	for _, file := range set.File {
		encoded, err := proto.Marshal(file)
		if err != nil || !strings.HasSuffix(file.GetName(), ".proto") {
			return sources, false
		}
		if !IsBuiltIn(file.GetName()) {
			sources.Roots = append(sources.Roots, file.GetName())
		}
		files[file.GetName()] = base64.StdEncoding.EncodeToString(encoded)
	}
	sources.Find = func(name string) (string, bool) { return files[name], files[name] != "" }
	return sources, len(sources.Roots) > 0
}

// Parse compiles the sources. An import that is not found does no harm unless a field needs it, since many only
// declare options.
func Parse(sources Sources) (*Schema, error) {
	l := loader{Sources: sources, files: map[string]*descriptorpb.FileDescriptorProto{}, hasEntries: map[string]bool{}}
	for _, root := range sources.Roots {
		if err := l.load(root); err != nil {
			return nil, err
		}
	}
	compiler := protocompile.Compiler{MaxParallelism: 1, Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(l.resolve))}
	linked, err := compiler.Compile(context.Background(), sources.Roots...)
	if err != nil && len(l.missing) > 0 {
		return nil, fmt.Errorf("%w; these imports were not found: %s", err, strings.Join(l.missing, ", "))
	} else if err != nil {
		return nil, err
	}
	s := &Schema{messages: map[protoreflect.FullName]*Message{}, enums: map[protoreflect.FullName]*enum{}, encrypts: sources.Encrypts}
	for _, file := range linked {
		s.addRecords(file.Messages(), nil, l.hasEntries[file.Path()])
	}
	return s, nil
}

// loader parses files and all that they import.
type loader struct {
	Sources
	files      map[string]*descriptorpb.FileDescriptorProto
	hasEntries map[string]bool // the file spells out the entries of its maps as messages
	missing    []string
}

func (l *loader) load(name string) error {
	const mostFiles = 1000
	if l.files[name] != nil || isStandard(name) {
		return nil
	}
	text, found := l.Find(name)
	if own, has := builtIn[name]; has && (!found || name == metaFile) {
		text, found = `syntax = "proto3"; `+own, true
	}
	switch {
	case len(l.files) > mostFiles+len(l.Roots):
		return fmt.Errorf("the schema imports more than %d files", mostFiles)
	case len(text) > MaxSource:
		return fmt.Errorf("%s is larger than %d MiB", name, MaxSource>>20)
	case !found:
		l.missing, text = append(l.missing, name), `syntax = "proto3";`
	}
	file, err := l.parse(name, text)
	if err != nil {
		return err
	}
	l.files[name] = file
	if name != metaFile {
		file.Service = nil
		strip(file.ProtoReflect())
	}
	for _, imported := range file.Dependency {
		if err := l.load(imported); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) parse(name, text string) (*descriptorpb.FileDescriptorProto, error) {
	if encoded, err := base64.StdEncoding.DecodeString(text); err == nil && text != "" {
		file := &descriptorpb.FileDescriptorProto{}
		if proto.Unmarshal(encoded, file) == nil {
			file.Name, file.SourceCodeInfo, l.hasEntries[name] = &name, nil, true
			return file, nil
		}
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(text), handler)
	if err != nil {
		return nil, err
	}
	// Registries print descriptors as text with this option, which protoc forbids.
	l.hasEntries[name] = strings.Contains(text, "option map_entry")
	result, err := parser.ResultFromAST(tree, !l.hasEntries[name], handler)
	if err != nil {
		return nil, err
	}
	return result.FileDescriptorProto(), nil
}

func (l *loader) resolve(name string) (protocompile.SearchResult, error) {
	if l.files[name] == nil {
		return protocompile.SearchResult{}, errors.New("it is not found")
	}
	return protocompile.SearchResult{Proto: l.files[name]}, nil
}

func isStandard(name string) bool {
	_, err := protoregistry.GlobalFiles.FindFileByPath(name)
	return err == nil && strings.HasPrefix(name, "google/protobuf/")
}

// strip removes extensions, and the options that have no bearing on the encoding, so that nothing needs their imports.
func strip(m protoreflect.Message) {
	complete(m.Interface())
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Name() == "extension":
			m.Clear(f)
		case f.Name() == "uninterpreted_option":
			keepNeeded(v.List())
		case f.Message() == nil || f.IsMap():
		case f.IsList():
			for i := range v.List().Len() {
				strip(v.List().Get(i).Message())
			}
		default:
			strip(v.Message())
		}
		return true
	})
}

// complete fills in what the linker expects of a descriptor.
func complete(part proto.Message) {
	switch part := part.(type) {
	case *descriptorpb.MessageOptions:
		for _, option := range part.UninterpretedOption {
			if optionName(option) == "map_entry" {
				part.MapEntry = new(option.GetIdentifierValue() == "true")
			}
		}
	case *descriptorpb.FieldDescriptorProto:
		if part.JsonName == nil { // as in generated code
			words := strings.Split(part.GetName(), "_")
			for i, word := range words[1:] {
				words[i+1] = strings.ToUpper(word[:min(len(word), 1)]) + word[min(len(word), 1):]
			}
			part.JsonName = new(strings.Join(words, ""))
		}
	}
}

func optionName(option *descriptorpb.UninterpretedOption) string {
	if len(option.Name) == 0 {
		return ""
	}
	return strings.TrimPrefix(option.Name[0].GetNamePart(), ".")
}

func keepNeeded(options protoreflect.List) {
	needed, kept := []string{"json_name", "packed", "features", "allow_alias", "confluent.field_meta"}, 0
	for i := range options.Len() {
		option := options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)
		forOneLanguage := optionName(option) == "features" && len(option.Name) > 1 && option.Name[1].GetIsExtension()
		if slices.Contains(needed, optionName(option)) && !forOneLanguage {
			options.Set(kept, options.Get(i))
			kept++
		}
	}
	options.Truncate(kept)
}

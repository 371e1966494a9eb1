package rulesfile

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"pacstream/engine/spelling"
)

// maxExpandedBytes bounds the file with its aliases written out, each value counting nodeBytes more than its length.
const (
	maxExpandedBytes = 64 << 20
	nodeBytes        = 16
)

type shape string

const (
	scalar  shape = "a single value"
	list    shape = "a list"
	mapping shape = "keys with values"
	nothing shape = "nothing"
)

// node is a YAML value with aliases and merge keys resolved. A scalar is the text that was typed, whatever it looks like.
type node struct {
	span
	shape   shape
	items   []*node
	entries []entry
	bytes   int // with aliases written out
}

type entry struct{ key, value *node }

func (n *node) isNull() bool {
	return n.shape == scalar && !n.quoted && (n.Value == "~" || strings.EqualFold(n.Value, "null"))
}

// get returns the value of a key, or nil.
func (n *node) get(key string) *node {
	for _, e := range n.entries {
		if e.key.Value == key {
			return e.value
		}
	}
	return nil
}

// has reports whether a key is there, and not null.
func (n *node) has(key string) bool { return n.get(key) != nil && !n.get(key).isNull() }

func parseTree(path string, data []byte) (*node, error) {
	s := source{file: path, line: 1, column: 1}
	start := s.here()
	if len(data) > maxFileBytes {
		return nil, start.Errorf("%w", tooLarge(maxFileBytes))
	}
	text, err := decodeText(data)
	if err != nil {
		return nil, start.Errorf("%w", err)
	}
	s.text = text + "\n"
	if i := firstNonText(text); i >= 0 {
		s.advance(i)
		return nil, s.here().Errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	tokens := joinColons(lexer.Tokenize(s.text))
	b := builder{anchors: map[string]*node{}}
	b.spans, err = s.follow(tokens)
	if err != nil {
		return nil, err
	}
	if second := secondDocument(tokens); second != nil {
		return nil, b.spans[second].Errorf("a second YAML document starts here; a rules file is one document, so join them or use two files")
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		complaint := "it cannot be parsed"
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			complaint = syntax.GetMessage()
			start = b.spanOf(syntax.GetToken(), span{Text: start}).Text
		}
		return nil, s.syntaxError(start, complaint)
	}
	for _, document := range file.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			return b.build(document.Body, span{Text: start})
		}
	}
	return nil, start.Errorf("%w", errEmpty)
}

var errEmpty = errors.New(`the file is empty; it needs a list under "rules"`)

// firstNonText returns the index of the first control character or byte that is not UTF-8, or -1.
func firstNonText(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") || unicode.IsControl(r) && r != '\t' && r != '\n' {
			return i
		}
	}
	return -1
}

// secondDocument returns the marker that has content both before and after it, or nil.
func secondDocument(tokens token.Tokens) (marker *token.Token) {
	content, directiveLine := false, 0
	for _, t := range tokens {
		switch {
		case t.Type == token.DirectiveType:
			directiveLine = t.Position.Line
		case t.Type == token.CommentType || t.Position.Line == directiveLine:
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			if content {
				marker = t
			}
		case marker != nil:
			return marker
		default:
			content = true
		}
	}
	return nil
}

type builder struct {
	spans   map[*token.Token]span
	anchors map[string]*node
	aliased int // bytes that aliases have added
}

// spanOf gives a token that the parser made up, such as a missing value, the place of its parent.
func (b *builder) spanOf(t *token.Token, parent span) span {
	if found, ok := b.spans[t]; ok {
		return found
	}
	parent.Value, parent.Marks, parent.quoted = "", parent.Marks[:1], false
	return parent
}

var anchorName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_.-]+$`) })

func (b *builder) build(from ast.Node, parent span) (*node, error) {
	n := &node{span: b.spanOf(from.GetToken(), parent), shape: scalar}
	n.bytes = nodeBytes + len(n.Value)
	switch from := from.(type) {
	case *ast.MappingNode:
		return n, b.buildMapping(n, from)
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item, err := b.build(value, n.span)
			if err != nil {
				return nil, err
			}
			n.items, n.bytes = append(n.items, item), n.bytes+item.bytes
		}
	case *ast.AnchorNode:
		name := from.Name.GetToken().Value
		if !anchorName().MatchString(name) || from.Value == nil {
			return nil, n.Errorf("YAML reads a leading & as an anchor; %s", quoteHint)
		}
		value, err := b.build(from.Value, n.span)
		b.anchors[name] = value
		return value, err
	case *ast.AliasNode:
		return b.resolve(n, from.Value.GetToken().Value)
	case *ast.MappingKeyNode:
		return b.build(from.Value, n.span)
	case *ast.LiteralNode:
		n.span = b.spanOf(from.Value.GetToken(), n.span)
		n.quoted, n.bytes = true, nodeBytes+len(n.Value)
	case ast.ScalarNode:
		if _, typed := b.spans[from.GetToken()]; !typed {
			n.shape = nothing
		}
	default:
		return nil, n.Errorf("YAML cannot read this; %s", quoteHint)
	}
	return n, nil
}

func (b *builder) resolve(alias *node, name string) (*node, error) {
	target := b.anchors[name]
	if target == nil { // the name is not shown, since it may be a password
		if near, ok := spelling.Nearest(name, slices.Sorted(maps.Keys(b.anchors))); ok {
			return nil, alias.Errorf("no anchor above has this name; did you mean *%s?", near)
		}
		return nil, alias.Errorf("YAML reads a leading * as an alias, and no anchor above has this name; %s", quoteHint)
	}
	b.aliased += target.bytes
	if b.aliased > maxExpandedBytes {
		return nil, alias.Errorf("aliases expand to more than the limit of %d MiB", maxExpandedBytes>>20)
	}
	return target, nil
}

func (b *builder) buildMapping(n *node, from *ast.MappingNode) error {
	n.shape = mapping
	seen := map[string]*node{}
	var merged []*node
	for i, pair := range from.Values {
		name, err := b.build(pair.Key, n.span)
		if err != nil {
			return err
		}
		if i == 0 && !from.IsFlowStyle {
			n.span = name.span
		}
		value, err := b.build(pair.Value, b.spanOf(pair.Start, name.span))
		if err != nil {
			return err
		}
		n.bytes += name.bytes + value.bytes
		switch first := seen[name.Value]; {
		case name.shape != scalar:
			return name.Errorf("a key must be a name, not %s", name.shape)
		case pair.Key.IsMergeKey():
			merged = append(merged, value.asList()...)
		case first != nil:
			return name.Errorf("the key %q is already set at %s", name.Value, first.Locate(0))
		default:
			seen[name.Value], n.entries = name, append(n.entries, entry{name, value})
		}
	}
	for _, other := range merged {
		if other.shape != mapping {
			return other.Errorf("<< merges %s, not %s", mapping, other.shape)
		}
		for _, e := range other.entries {
			if seen[e.key.Value] == nil {
				seen[e.key.Value], n.entries = e.key, append(n.entries, e)
			}
		}
	}
	return nil
}

// asList lets a single value stand for a list of one.
func (n *node) asList() []*node {
	if n.shape == list {
		return n.items
	}
	return []*node{n}
}

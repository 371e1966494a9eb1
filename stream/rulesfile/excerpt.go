package rulesfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pacstream/engine/lists"
	"pacstream/schemas/spec"
)

// Excerpt is some blocks of a rules file as they were typed, for a command that prints a new one. Its variables are
// not expanded, so it holds no password. The zero value is empty.
type Excerpt struct{ root node }

// LoadExcerpt takes the named blocks of the rules file at path.
func LoadExcerpt(path string, blocks ...string) (*Excerpt, error) {
	data, err := readFile(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the rules file %s: %w", path, err)
	}
	root, err := parseTree(path, data)
	if err != nil {
		return nil, err
	}
	root.entries = slices.DeleteFunc(root.entries, func(e entry) bool { return !slices.Contains(blocks, e.key.Value) })
	return &Excerpt{*root}, nil
}

func literal(value string) *node {
	value = strings.ReplaceAll(value, "${", "$${")
	n := &node{span: span{Text: spec.Text{Value: value}}, shape: scalar}
	n.quoted = n.isNull()
	return n
}

// SetList gives a key of a block a list of values.
func (e *Excerpt) SetList(block, key string, values []string) {
	e.root.edit(block).put(key, &node{shape: list, items: lists.Map(values, literal)})
}

// SetType gives a field a type.
func (e *Excerpt) SetType(field, name string) {
	e.root.edit("fields").edit(field).put("type", literal(name))
}

// edit gives a key its own copy of its mapping, which an alias may share, and returns that.
func (n *node) edit(key string) *node {
	changed := &node{shape: mapping}
	if typed := n.get(key); typed != nil {
		changed.entries = slices.Clone(typed.entries)
	}
	n.put(key, changed)
	return changed
}

func (n *node) put(key string, value *node) {
	if i := slices.IndexFunc(n.entries, func(e entry) bool { return e.key.Value == key }); i >= 0 {
		n.entries[i].value = value
	} else {
		n.entries = append(n.entries, entry{literal(key), value})
	}
}

// String returns the blocks as YAML.
func (e *Excerpt) String() string {
	var text strings.Builder
	for _, block := range e.root.entries {
		text.WriteString(block.key.Value + ":")
		block.value.write(&text, "\n  ")
		text.WriteString("\n")
	}
	return text.String()
}

// write follows a colon or a dash. Each further line starts with the margin.
func (n *node) write(text *strings.Builder, margin string) {
	switch {
	case n.shape == scalar:
		text.WriteString(" " + n.spelled())
	case n.shape == mapping && len(n.entries) == 0:
		text.WriteString(" {}")
	case n.shape == list && !slices.ContainsFunc(n.items, func(item *node) bool { return item.shape != scalar || !word.MatchString(item.Value) }):
		words := lists.Map(n.items, (*node).spelled)
		text.WriteString(" [" + strings.Join(words, ", ") + "]")
	default:
		for _, item := range n.items {
			text.WriteString(margin + "-")
			item.write(text, margin+"  ")
		}
		for _, e := range n.entries {
			text.WriteString(margin + e.key.spelled() + ":")
			e.value.write(text, margin+"  ")
		}
	}
}

var (
	word  = regexp.MustCompile(`^[\w.-]+$`)
	plain = regexp.MustCompile(`^(~|[-+.]?\w([^:#]*[^:#\s])?)$`)
)

func (n *node) spelled() string {
	switch {
	case strings.ContainsFunc(n.Value, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.QuoteToASCII(n.Value)
	case !n.quoted && plain.MatchString(n.Value):
		return n.Value
	}
	return "'" + strings.ReplaceAll(n.Value, "'", "''") + "'"
}

// Spell writes a value as YAML that a rules file reads back as just that text.
func Spell(value string) string { return literal(value).spelled() }

package rulesfile

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pacstream/engine/lists"
	"pacstream/engine/spelling"
	"pacstream/schemas/spec"
)

// reader fills structs from nodes as their tags say.
type reader struct {
	folder string
	files  map[string]string // the referenced files read so far

	spellings spec.Spellings

	schemaFile string // the path of input.schema

	formulas []*spec.Formula // those read so far, which get their scope at the end
}

// key is a struct field as the file sees it.
type key struct {
	name  string
	index int
	reflect.StructTag
}

func (k key) is(flag string) bool { return k.Get(flag) == "true" }

var keysByType sync.Map

func keysOf(block reflect.Type) []key {
	if keys, ok := keysByType.Load(block); ok {
		return keys.([]key)
	}
	keys := make([]key, block.NumField())
	for i := range keys {
		tag := block.Field(i).Tag
		keys[i] = key{strings.TrimPrefix(tag.Get("yaml"), "-"), i, tag}
	}
	keysByType.Store(block, keys)
	return keys
}

func flagged(block reflect.Type, flag string) (key, bool) {
	if block.Kind() == reflect.Struct {
		for _, k := range keysOf(block) {
			if k.is(flag) {
				return k, true
			}
		}
	}
	return key{}, false
}

func isBlock(t reflect.Type) bool {
	switch t {
	case reflect.TypeFor[spec.Text](), reflect.TypeFor[spec.Literal](), reflect.TypeFor[spec.Formula](),
		reflect.TypeFor[spec.Secret](), reflect.TypeFor[spec.Record]():
		return false
	}
	return t.Kind() == reflect.Struct
}

func (r *reader) read(n *node, into reflect.Value, k key) error {
	switch target := into.Addr().Interface().(type) {
	case *spec.Formula:
		return r.readFormula(n, target, k)
	case *spec.Match:
		return r.readMatch(n, target, k)
	case *spec.Record:
		return readRecord(n, target)
	case *spec.Secret:
		if k.Get("as") == "url" {
			return r.readURL(n, target, k)
		}
		return r.readSecret(n, target)
	}
	switch {
	case into.Kind() == reflect.Pointer:
		return r.readOptional(n, into, k)
	case into.Kind() == reflect.Slice:
		return r.readList(n, into, k)
	case into.Kind() == reflect.Map:
		return r.readMap(n, into, k)
	case isBlock(into.Type()):
		return r.readBlock(n, into, k)
	}
	return r.readScalar(n, into, k)
}

func (r *reader) readOptional(n *node, into reflect.Value, k key) error {
	if n.shape == scalar && isBlock(into.Type().Elem()) {
		text, err := expand(n.Text, os.LookupEnv)
		if err != nil || strings.EqualFold(text.Value, "false") {
			return err
		}
		if strings.EqualFold(text.Value, "true") {
			n = &node{span: n.span, shape: mapping}
		}
	}
	into.Set(reflect.New(into.Type().Elem()))
	return r.read(n, into.Elem(), k)
}

func (r *reader) readBlock(n *node, into reflect.Value, k key) error {
	if short, ok := flagged(into.Type(), "short"); ok && (n.shape == scalar || n.shape == list) {
		n = &node{span: n.span, shape: mapping, entries: []entry{{typedAt(n, short.name), n}}}
	}
	if err := n.expect(k, mapping, nothing); err != nil {
		return err
	}
	keys := keysOf(into.Type())
	set := make([]bool, len(keys))
	for _, e := range n.entries {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name != "" && k.name == e.key.Value })
		switch {
		case i < 0 && strings.HasPrefix(e.key.Value, "x-"): // a home for anchors
		case i < 0:
			return unknownKey(e.key, k, keys)
		case e.value.isNull() && keys[i].Get("as") != "spelling":
		case e.value.shape == nothing && into.Field(i).Kind() == reflect.Slice:
		default:
			set[i] = true
			if err := r.read(e.value, into.Field(i), keys[i]); err != nil {
				return err
			}
		}
	}
	for i, inner := range keys {
		if !set[i] && inner.name != "" {
			if err := r.readUnset(n, into.Field(i), inner); err != nil {
				return err
			}
		}
	}
	return settle(n, into.Addr().Interface())
}

func (r *reader) readUnset(block *node, into reflect.Value, k key) error {
	switch fallback := k.Get("default"); {
	case fallback != "":
		return r.read(typedAt(block, fallback), into, k)
	case k.is("required"):
		return block.Errorf("the key %q is missing here", k.name)
	case isBlock(into.Type()):
		return r.read(&node{span: block.span, shape: nothing}, into, k)
	}
	return nil
}

// typedAt returns a scalar as if it had been typed at the place of n.
func typedAt(n *node, value string) *node {
	return &node{span: span{Text: spec.Text{Value: value, File: n.File, Marks: n.Marks[:1]}}, shape: scalar}
}

func (r *reader) readList(n *node, into reflect.Value, k key) error {
	items := n.asList()
	nameKey, named := flagged(into.Type().Elem(), "key")
	if named {
		if err := n.expect(k, mapping); err != nil {
			return err
		}
		items = lists.Map(n.entries, func(e entry) *node { return e.value })
	}
	if most, err := strconv.Atoi(k.Get("most")); err == nil && len(items) > most {
		return items[most].Errorf("%s has more than the limit of %d entries", k.name, most)
	}
	if len(items) == 0 && k.is("required") {
		return n.Errorf("%s is an empty list", k.name)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	seen := map[string]*node{}
	for i, item := range items {
		if named {
			into.Index(i).Field(nameKey.index).Set(reflect.ValueOf(r.composed(n.entries[i].key.Text)))
		}
		if err := r.read(item, into.Index(i), k); err != nil {
			return err
		}
		if name, at := identity(item, into.Index(i), k); at != nil {
			if first := seen[name]; first != nil {
				return at.Errorf("%q is already in %s, at %s", at.Value, k.name, first.Locate(0))
			}
			seen[name] = at
		}
	}
	return nil
}

// identity returns what must not recur in a list and where it stands, or a nil node if anything may.
func identity(item *node, value reflect.Value, k key) (string, *node) {
	if inner, ok := flagged(value.Type(), "unique"); ok && value.Field(inner.index).Kind() != reflect.Slice {
		item, value = item.get(inner.name), value.Field(inner.index)
	} else if !k.is("unique") {
		return "", nil
	}
	if text, ok := value.Interface().(spec.Text); ok {
		return text.Value, item
	}
	return fmt.Sprint(value), item
}

func (r *reader) readMap(n *node, into reflect.Value, k key) error {
	if err := n.expect(k, mapping, nothing); err != nil {
		return err
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, e := range n.entries {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := r.read(e.value, value, key{name: e.key.Value, StructTag: k.StructTag}); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(e.key.Value), value)
	}
	return nil
}

// expect refuses any other shape. It does not show the value, which may be a misplaced password.
func (n *node) expect(k key, shapes ...shape) error {
	switch {
	case slices.Contains(shapes, n.shape):
		return nil
	case n.shape == nothing && n.next == '#':
		return n.Errorf("%s has no value, since YAML reads # as the start of a comment; %s", k.name, quoteHint)
	case n.shape == nothing:
		return n.Errorf("%s has no value", k.name)
	case shapes[0] == scalar:
		return n.Errorf("%s takes %s, but YAML reads this as %s; if it is one value, %s", k.name, scalar, n.shape, quoteHint)
	}
	return n.Errorf("%s takes %s (key: value), not %s", k.name, shapes[0], n.shape)
}

// afterName matches the rest of a key that has run into its value, as in password=….
var afterName = regexp.MustCompile(`(?s)[=:].*`)

func unknownKey(typed *node, block key, keys []key) error {
	var names []string
	for _, k := range keys {
		if k.name != "" {
			names = append(names, k.name)
		}
	}
	name := afterName.ReplaceAllString(typed.Value, "…")
	return typed.Errorf("unknown key %q in %s; %s", name, block.name, suggest(name, names))
}

func suggest(typed string, known []string) string {
	return spelling.Advice(typed, known, "%q", "use one of: "+strings.Join(known, ", "))
}

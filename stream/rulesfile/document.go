package rulesfile

import (
	"errors"
	"fmt"
	"strings"

	"pacstream/engine/lists"
	"pacstream/schemas/spec"
)

// Value is a part of a YAML or JSON file that is no rules file. Its text has its accents composed, and no variable expanded.
type Value struct {
	spec.Text
	Type    string // as JSON names it: null, boolean, number, string, array or object
	Quoted  bool
	Items   []*Value
	Members []Member // in the file's order

	byKey map[string]int
}

// Member is a key of an object, with its value.
type Member struct{ Key, Value *Value }

// Member finds a key. The zero Member stands for none, and a nil Value has none.
func (v *Value) Member(key string) Member {
	if v != nil {
		if i, found := v.byKey[key]; found {
			return v.Members[i]
		}
	}
	return Member{}
}

// Get returns the value of a key, or nil.
func (v *Value) Get(key string) *Value { return v.Member(key).Value }

// LoadDocument reads any YAML or JSON file, within the limits of a rules file.
func LoadDocument(path string) (*Value, error) {
	data, err := readFile(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return ParseDocument(path, data)
}

// ParseDocument is LoadDocument for data at hand.
func ParseDocument(path string, data []byte) (*Value, error) {
	root, err := parseTree(path, data)
	if errors.Is(err, errEmpty) {
		return nil, fmt.Errorf("%s is empty", path)
	} else if err != nil {
		return nil, err
	}
	return root.typed(map[*node]*Value{}), nil
}

// typed gives all the aliases of a node the same Value.
func (n *node) typed(done map[*node]*Value) *Value {
	if v := done[n]; v != nil {
		return v
	}
	v := &Value{Text: composed(n.Text), Type: "string", Quoted: n.quoted}
	done[n] = v
	switch {
	case n.shape == list:
		v.Type, v.Value = "array", ""
		v.Items = lists.Map(n.items, func(item *node) *Value { return item.typed(done) })
	case n.shape == mapping:
		v.Type, v.Value, v.byKey = "object", "", map[string]int{}
		for i, e := range n.entries {
			key := e.key.typed(done)
			v.byKey[key.Value], v.Members = i, append(v.Members, Member{key, e.value.typed(done)})
		}
	case n.quoted:
	case n.shape == nothing || n.isNull():
		v.Type = "null"
	case strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false"):
		v.Type = "boolean"
	case jsonNumber.MatchString(n.Value):
		v.Type = "number"
	}
	return v
}

// SpellKey is Spell for a key, in which ${ is no variable.
func SpellKey(key string) string {
	return (&node{span: span{Text: spec.Text{Value: key}}}).spelled()
}

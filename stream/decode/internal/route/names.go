package route

import (
	"strings"
	"unicode/utf8"

	"pacstream/engine/column"
)

// Key returns the key in Members or Flat that a name in a record or a schema stands for, or else the name. The two may
// differ in how accents are encoded, and in no-break spaces. The node may be nil.
func (n *Node) Key(name []byte) []byte {
	if n == nil || n.folded == nil {
		return name
	}
	return n.foldedKey(name)
}

func (n *Node) foldedKey(name []byte) []byte {
	if key := n.folded[string(column.Folded(name))]; key != nil && n.Members[string(name)] == nil {
		return key
	}
	return name
}

// noteKey prepares Key for a key that could be spelled in another way.
func (n *Node) noteKey(key string) {
	if !strings.ContainsFunc(key, func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf }) {
		return
	}
	if n.folded == nil {
		n.folded = map[string][]byte{}
	}
	n.folded[string(column.Folded([]byte(key)))] = []byte(key)
}

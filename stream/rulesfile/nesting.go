package rulesfile

import (
	"fmt"

	"pacstream/engine/lists"

	"github.com/goccy/go-yaml/token"
)

// maxTokens bounds the parser's memory, which is several hundred bytes a token.
const maxTokens = 1_000_000

// These limits are checked on the tokens, because the parser's time grows with their squares.
const (
	maxDepth     = 32
	maxKeys      = 20_000
	maxPathBytes = 1024
)

// nesting follows the lists and mappings that are open at a token.
type nesting struct {
	levels   []level
	brackets int
}

type level struct{ indent, keys, keyBytes int }

func (n *nesting) step(t *token.Token, spans map[*token.Token]span) error {
	switch t.Type {
	case token.SequenceStartType, token.MappingStartType:
		n.brackets++
	case token.SequenceEndType, token.MappingEndType:
		n.brackets = max(n.brackets-1, 0)
	case token.SequenceEntryType, token.MappingKeyType:
		n.enter(2*spans[t].Marks[0].Column + 1) // a list may stand at the column of its key
	case token.MappingValueType:
		if name, ok := spans[t.Prev]; ok {
			return n.addKey(name, t.Prev.Position.Column)
		}
	}
	return n.checkDepth()
}

func (n *nesting) addKey(name span, column int) error {
	if n.brackets > 0 {
		column = maxFileBytes + n.brackets // in brackets, columns mean nothing
	}
	innermost := n.enter(2 * column)
	innermost.keyBytes = len(name.Value)
	innermost.keys++
	if innermost.keys > maxKeys && n.brackets == 0 {
		return fmt.Errorf("a mapping has more than the limit of %d keys", maxKeys)
	}
	if lists.Sum(n.levels, func(l level) int { return l.keyBytes }) > maxPathBytes {
		return fmt.Errorf("this key and those around it are longer than the limit of %d bytes; if it is a value, %s", maxPathBytes, quoteHint)
	}
	return n.checkDepth()
}

func (n *nesting) enter(indent int) *level {
	for len(n.levels) > 0 && n.levels[len(n.levels)-1].indent > indent {
		n.levels = n.levels[:len(n.levels)-1]
	}
	if len(n.levels) == 0 || n.levels[len(n.levels)-1].indent < indent {
		n.levels = append(n.levels, level{indent: indent})
	}
	return &n.levels[len(n.levels)-1]
}

func (n *nesting) checkDepth() error {
	if max(len(n.levels), n.brackets) > maxDepth {
		return fmt.Errorf("the nesting is deeper than the limit of %d levels", maxDepth)
	}
	return nil
}

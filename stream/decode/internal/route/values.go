package route

import (
	"bytes"

	"pacstream/engine/column"
)

// PutNumber stores a number that the node takes as it is.
func (n *Node) PutNumber(row int, value float64) {
	row &= column.MaxRows - 1
	n.states[row], n.presence[row], n.numbers[row] = column.Observed, column.Observed, value
}

// Null writes a null, here and below.
func (n *Node) Null(row int) {
	fill(n.writers, row, column.Null)
	fill(n.below, row, column.Null)
}

// Forget undoes what was written below the node.
func (n *Node) Forget(row int) { fill(n.below, row, column.Unnamed) }

// Unreadable writes that the values below the node are there, for all that is known, but cannot be read.
func (n *Node) Unreadable(row int) { fill(n.below, row, column.Wrong) }

func fill(writers []*column.Writer, row int, state column.State) {
	for _, w := range writers {
		w.Column.States[row] = state
	}
}

// Opaque writes an object, an array or another value that only has() can read.
func (n *Node) Opaque(row int) {
	if n.OnNested != nil {
		n.OnNested(row)
	}
	for _, w := range n.writers {
		w.Opaque(row)
	}
}

// PutDocument follows Opaque, with the value as JSON.
func (n *Node) PutDocument(row int, document []byte) {
	if n.Reshape != nil {
		n.scratch = n.Reshape(n.scratch[:0], document)
		document = n.scratch
	}
	for _, w := range n.documents {
		w.Column.PutText(row, document)
	}
	if n.keys != nil && bytes.HasPrefix(document, []byte("{")) {
		n.putKeys(row, n.tree.Keys(document))
	}
}

// Bool writes a Boolean.
func (n *Node) Bool(row int, value bool) {
	if n.boolean {
		n.states[row&(column.MaxRows-1)] = column.Truth(value)
		return
	}
	for _, w := range n.writers {
		w.Bool(row, value)
	}
}

var symbolStates = [256]column.State{
	'0': column.Observed, 'f': column.Observed, 'F': column.Observed, 'n': column.Observed, 'N': column.Observed,
	'1': column.True, 't': column.True, 'T': column.True, 'y': column.True, 'Y': column.True, '*': column.Null,
}

// PutTruth writes the usual spellings of a Boolean, and reports whether the node and the text allow that short way.
func (n *Node) PutTruth(row int, text []byte) bool {
	if !n.boolean || n.masks.Admit(text) {
		return false
	}
	var state column.State
	switch {
	case len(text) == 1:
		state = symbolStates[text[0]]
	case string(text) == "true":
		state = column.True
	case string(text) == "false":
		state = column.Observed
	}
	n.states[row&(column.MaxRows-1)] = state
	return state != column.Unnamed
}

// PutSymbols writes the 0, 1 or * that a masked vector has for each variable, of those that it is long enough for.
func PutSymbols(variables []Element, row int, symbols []byte) {
	for _, x := range variables {
		if x.Index >= len(symbols) {
			return
		}
		switch n, symbol := x.Node, symbols[x.Index]; {
		case n.boolean:
			n.states[row&(column.MaxRows-1)] = symbolStates[symbol]
		case symbol == '*':
			n.Null(row)
		default:
			n.Int(row, int64(symbol-'0'))
		}
	}
}

// Int writes an integer.
func (n *Node) Int(row int, value int64) {
	for _, w := range n.writers {
		w.Int(row, value)
	}
}

// Float writes a binary float of 32 or 64 bits.
func (n *Node) Float(row int, value float64, bits int) {
	for _, w := range n.writers {
		w.Float(row, value, bits)
	}
}

// Decimal writes a number given by its digits.
func (n *Node) Decimal(row int, digits []byte) {
	for _, w := range n.writers {
		w.Decimal(row, digits)
	}
}

// String writes a string.
func (n *Node) String(row int, text []byte) {
	if n.TakesTexts() && !n.masks.Admit(text) {
		n.presence[row&(column.MaxRows-1)] = column.Observed
		if n.text != nil {
			n.text.PutText(row, text)
		}
		return
	}
	if n.OnString != nil {
		n.OnString(row, text)
	}
	for _, w := range n.writers {
		if n.tree.base64 && w.Field().Kind == column.Number && mayBeBase64(text) && !w.Masked(text) {
			w.Opaque(row)
			n.tree.OnBase64(w.Field())
			continue
		}
		w.String(row, text)
	}
	if !n.Leaf() && isUnavailable(text) {
		n.Redact(row)
	}
}

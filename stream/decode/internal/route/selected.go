package route

import "pacstream/engine/column"

// The methods here write one value to each selected record of a run that starts at the row.

// NullEach writes nulls, here and below.
func (n *Node) NullEach(row int, some *column.Selection) {
	fillSelected(n.writers, row, some, column.Null)
	fillSelected(n.below, row, some, column.Null)
}

// ForgetEach undoes what was written below the node.
func (n *Node) ForgetEach(row int, some *column.Selection) {
	fillSelected(n.below, row, some, column.Unnamed)
}

// Numbers returns the array for the numbers of a node that TakesIntegers. ObserveEach must follow.
func (n *Node) Numbers(row int) *[RunRecords]float64 {
	return column.Window(n.numbers[:], row%column.MaxRows)
}

// ObserveEach marks the numbers that were stored.
func (n *Node) ObserveEach(row int, some *column.Selection) {
	fillSelected(n.writers, row, some, column.Observed)
}

// BoolEach writes the same Boolean to all.
func (n *Node) BoolEach(row int, some *column.Selection, value bool) {
	switch {
	case n.boolean && value:
		fillSelected(n.writers, row, some, column.True)
	case n.boolean || n.onlyPresence:
		n.ObserveEach(row, some)
	default:
		for i := range some.All() {
			n.Bool(row+int(i), value)
		}
	}
}

func fillSelected(writers []*column.Writer, row int, some *column.Selection, state column.State) {
	for _, w := range writers {
		w.Column.PutStates(row, some, state)
	}
}

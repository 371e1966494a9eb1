package route

import (
	"iter"

	"pacstream/engine/column"
)

// list leads the elements of the arrays at one node, or the keys of its objects, to the rows of their own batch.
type list struct {
	writer   *column.Writer
	column   int
	elements *Node
	// left is how many more elements the outermost array at hand may keep, with those within it.
	left      *int
	outermost bool
}

func (n *Node) addList(w *column.Writer, index int) *list {
	l := &list{writer: w, column: index, elements: n.tree.newNode(&level{}), left: n.level.left}
	if l.left == nil {
		l.left, l.outermost = new(int), true
	}
	l.elements.level.left, n.level.lists = l.left, append(n.level.lists, l)
	return l
}

// AddElements follows the last Add. It adds the columns within the schema's lists, each as adapt has it read.
func (t *Tree) AddElements(schema *column.Schema, adapt func(column.Field) column.Field) {
	t.records.addElements(schema, adapt)
}

func (l *level) addElements(schema *column.Schema, adapt func(column.Field) column.Field) {
	for _, list := range l.lists {
		elements := schema.Elements(list.column)
		for index, field := range elements.Decoded() {
			list.elements.Add(field.Path, index, adapt(field))
		}
		list.elements.level.addElements(elements, adapt)
	}
}

// ReadsArray reports whether a decoder must tell the node of each array, through StartArray.
func (n *Node) ReadsArray() bool { return n.readsArray }

// HasFlatElements reports whether the node has an Each, and no list that is read lies around it or within it. Its elements
// may then be written after later arrays have started.
func (n *Node) HasFlatElements() bool {
	return n.array != nil && n.array.outermost && len(n.Each.level.lists) == 0
}

// Array is an array that is being read. Until it ends, no other may start at its node.
type Array struct {
	node        *Node
	list        *list // nil if only its length matters
	row, length int
	members     column.Members
}

// StartArray begins the array that is the node's value in a row.
func (n *Node) StartArray(row int) Array { return n.start(n.array, row) }

func (n *Node) start(l *list, row int) Array {
	a := Array{node: n, list: l, row: row}
	if l != nil {
		a.members.From = l.writer.Column.Elements.Len
		if l.outermost {
			*l.left = column.MaxElements
		}
	}
	return a
}

// Next counts an element, and returns the row in which to write it to the node's Each, unless it is to be skipped.
func (a *Array) Next() (row int, wanted bool) {
	a.length++
	l := a.list
	if l == nil {
		return 0, false
	}
	if *l.left == 0 {
		a.members.Partial = true
		return 0, false
	}
	*l.left--
	return l.appendRow(), true
}

// appendRow also turns the short ways of the elements to the new row.
func (l *list) appendRow() (row int) {
	batch, level := l.writer.Column.Elements, l.elements.level
	row = batch.Append()
	if page := row &^ (column.MaxRows - 1); row == page || page != level.page || batch != level.batch {
		level.bind(batch, page)
	}
	return row
}

// End follows the node's Opaque, also if the array turned out to be malformed.
func (a *Array) End() {
	a.node.putLength(a.row, a.length)
	a.putMembers()
}

func (n *Node) putLength(row, length int) {
	for _, w := range n.writers {
		w.Array(row, length)
	}
}

func (a *Array) putMembers() {
	if a.list != nil {
		lists := a.list.writer.Column
		a.members.To = lists.Elements.Len
		lists.PutMembers(a.row, a.members)
	}
}

func (n *Node) putKeys(row int, keys iter.Seq[[]byte]) {
	a := n.start(n.keys, row)
	for key := range keys {
		if element, wanted := a.Next(); wanted {
			n.keys.elements.String(element, key)
		}
	}
	a.putMembers()
}

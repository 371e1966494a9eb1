package route

import (
	"strconv"

	"pacstream/engine/column"
)

// Cell coerces single values to one kind, outside any batch: write to row 0 of its node, then call Take.
type Cell struct {
	*Node
	batch *column.Batch
}

// NewCell returns a cell of the given kind.
func NewCell(kind column.Kind, missing []string) *Cell {
	var schema column.Schema
	field := column.Field{Kind: kind}
	tree := NewTree(missing)
	c := &Cell{Node: tree.Root()}
	c.Add(nil, schema.Add(field), field)
	c.batch = column.NewBatch(&schema)
	tree.Bind(c.batch)
	return c
}

// Take returns the column whose row 0 holds what was written. It is valid until the next write.
func (c *Cell) Take() *column.Column {
	cell := &c.batch.Columns[0]
	c.batch.Reset() // of no accepted rows, so this only frees the text for reuse
	return cell
}

// Document builds the JSON of a Document column. Scalars go through its Cell, and so follow the column's rules.
type Document struct {
	JSON []byte

	missing []string
	cell    *Cell
}

// NewDocument returns a builder that knows the tree's missing spellings.
func (n *Node) NewDocument() *Document { return &Document{missing: n.tree.missing} }

// Scalar returns the node to whose row 0 a scalar is written before EndScalar.
func (d *Document) Scalar() *Node {
	if d.cell == nil {
		d.cell = NewCell(column.Document, d.missing)
	}
	return d.cell.Node
}

// EndScalar appends the scalar.
func (d *Document) EndScalar() {
	cell := &d.cell.batch.Columns[0]
	switch cell.States[0] {
	case column.Observed, column.Redacted:
		d.JSON = append(d.JSON, cell.Bytes(0)...)
	case column.Wrong: // like the value, an object is there but cannot be read
		d.JSON = append(d.JSON, "{}"...)
	default:
		d.JSON = append(d.JSON, "null"...)
	}
	d.cell.Take()
}

// Int appends an integer.
func (d *Document) Int(value int64) {
	n := d.Scalar()
	if _, sentinels := n.writers[0].Masks(); sentinels {
		n.Int(0, value)
		d.EndScalar()
		return
	}
	d.JSON = strconv.AppendInt(d.JSON, value, 10)
}

// Punctuate appends a bracket or a brace.
func (d *Document) Punctuate(mark byte) { d.JSON = append(d.JSON, mark) }

// Element starts an element of an array.
func (d *Document) Element() {
	if last := d.JSON[len(d.JSON)-1]; last != '[' && last != '{' {
		d.JSON = append(d.JSON, ',')
	}
}

// Member starts a member of an object.
func (d *Document) Member(key []byte) {
	d.Element()
	d.JSON = append(column.AppendQuoted(d.JSON, key), ':')
}

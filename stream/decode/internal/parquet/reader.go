package parquet

import (
	"pacstream/engine/column"
	"pacstream/stream/decode/internal/route"
)

// Constant is a field that a file's path gives to all its rows, as in year=2024. A nil Value is null.
type Constant struct{ Name, Value []byte }

func (c Constant) write(n *route.Node, row int) {
	switch {
	case c.Value == nil:
		n.Null(row)
	case column.IsPlain(c.Value):
		n.Decimal(row, c.Value)
	default:
		n.String(row, c.Value)
	}
}

// Reader fills the columns under one root, for one goroutine.
type Reader struct {
	scratch
	root      *route.Node
	constants []Constant
	rows      Rows // that are left

	// Either whole reads a row, or else flat and lists are read a column at a time, and nested reads the rest.
	whole, nested *program
	flat          []*flatColumn
	lists         []listColumns
	sweeping      []*cursor // those of nested, flat and lists
	wholeAt       int64     // the row at which that one's cursors stand, or -1

	saved    []position // a stack: where the cursors of the lists under way started
	spent    int        // on the row at hand, against route.MaxRecord
	err      error
	document *route.Document
	key      *route.Cell
	text     [36]byte
}

// NewReader returns a reader that finds the root's fields by name. The file's columns come before constants of the same name.
func (f *File) NewReader(root *route.Node, constants []Constant) *Reader {
	r := &Reader{root: root, whole: newProgram(f), nested: newProgram(f), document: root.NewDocument(), key: route.NewCell(column.Text, nil)}
	names := map[string]bool{}
	for _, field := range f.root.children {
		names[string(field.name)] = true
	}
	for _, c := range constants {
		if !names[string(c.Name)] {
			r.constants, names[string(c.Name)] = append(r.constants, c), true
		}
	}
	r.whole.root = r.whole.compile(f.root, root, nil)
	r.nested.root = r.nested.compile(f.root, root, r.takeColumns)
	r.sweeping = append(r.sweeping, r.nested.root.cursors...)
	return r
}

// Start begins some rows.
func (r *Reader) Start(rows Rows) { r.rows, r.wholeAt = rows, -1 }

// Rest returns the rows that are not yet read.
func (r *Reader) Rest() Rows { return r.rows }

// Read writes the next row to a row of the batch. It may be called again for the same one, until Pass. An error stops the file.
func (r *Reader) Read(row int) (*route.Rejection, error) {
	if r.wholeAt != r.rows.from {
		if err := r.seek(r.whole.root.cursors); err != nil {
			return nil, err
		}
		r.wholeAt = r.rows.from
	}
	return r.readRow(r.whole, row)
}

// Pass follows Read.
func (r *Reader) Pass() error {
	r.rows.from++
	if r.rows.Len() == 0 {
		return nil
	}
	r.wholeAt++
	return r.nextRow(r.whole)
}

// seek first takes the columns that no other goroutine is decoding, so that those who need the same pages share the work.
func (r *Reader) seek(cursors []*cursor) error {
	var busy []*cursor
	for _, c := range cursors {
		done, err := c.seek(&r.rows.chunks[c.column], r.rows.from, false, &r.scratch)
		if err != nil { // met again below, in the order of the columns
			busy = cursors
			break
		}
		if !done {
			busy = append(busy, c)
		}
	}
	for _, c := range busy {
		if _, err := c.seek(&r.rows.chunks[c.column], r.rows.from, true, &r.scratch); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) nextRow(p *program) error {
	for _, c := range p.root.cursors {
		if _, err := c.advance(0, &r.scratch); err != nil {
			return err
		}
		if c.page == pastTheEnd {
			return c.turnPage(&r.scratch)
		}
	}
	return nil
}

func (r *Reader) readRow(p *program, row int) (*route.Rejection, error) {
	r.spent, r.err = 0, nil
	for _, c := range r.constants {
		if node := member(r.root, c.Name); node != nil {
			c.write(node, row)
		}
	}
	r.value(p, &p.root, row)
	if r.err == nil && r.spent > route.MaxRecord {
		return route.Reject(route.TooLarge, "the record is larger than %d MiB", route.MaxRecord>>20), nil
	}
	return nil, r.err
}

func (r *Reader) stopped() bool { return r.err != nil || r.spent > route.MaxRecord }

func (r *Reader) value(p *program, s *step, row int) {
	switch {
	case s.defined > 0 && s.cursors[0].definition() < s.defined:
		s.node.Null(row)
		return
	case s.kind == leafShape:
		r.leaf(s.cursors[0], s.shape, s.node, row)
		return
	case s.kind == listShape:
		r.list(p, s, row)
	case s.kind == mapShape:
		s.node.Opaque(row)
		if len(s.members) > 0 {
			r.members(p, s, row)
		}
	default:
		for i := range s.fields {
			r.value(p, &s.fields[i], row)
		}
		s.node.Opaque(row)
	}
	if s.node.HasDocument() && !r.stopped() {
		r.document.JSON = r.document.JSON[:0]
		r.render(p, s.shape)
		s.node.PutDocument(row, r.document.JSON)
	}
}

func (r *Reader) leaf(c *cursor, s *shape, n *route.Node, row int) {
	v := c.page.values
	switch {
	case c.page == pastTheEnd:
		r.err = damaged("the column `%s` has too few values", s.path())
	case v.kind == column.Number && (n.TakesFractions || n.TakesIntegers && v.whole):
		n.PutNumber(row, v.numbers[c.index()])
	default:
		raw := v.raw(c.index())
		r.spent += len(raw)
		if !r.stopped() {
			s.write(raw, n, row, &r.text)
		}
	}
}

// eachItem puts the cursors on each item of a list or map that is not null, and then back.
func (r *Reader) eachItem(s *shape, cursors []*cursor, visit func()) {
	if cursors[0].definition() <= s.defined {
		return
	}
	base := len(r.saved)
	for _, c := range cursors {
		r.saved = append(r.saved, c.position)
	}
	for more := true; more && !r.stopped(); {
		visit()
		r.spent++
		for i, c := range cursors {
			goesOn, err := c.advance(s.repeats, &r.scratch)
			if err == nil && i > 0 && goesOn != more {
				err = damaged("the columns of `%s` disagree on its length", s.name)
			}
			if err != nil && r.err == nil {
				r.err = err
			}
			more = goesOn
		}
	}
	for i, c := range cursors {
		c.position = r.saved[base+i]
	}
	clear(r.saved[base:])
	r.saved = r.saved[:base]
}

func (r *Reader) list(p *program, s *step, row int) {
	list, index, wanted := s.node.StartArray(row), 0, 0
	if s.node.ReadsArray() || len(s.elements) > 0 {
		r.eachItem(s.shape, s.cursors, func() {
			if wanted < len(s.elements) && s.node.Elements[wanted].Index == index {
				r.value(p, &s.elements[wanted], row)
				wanted++
			}
			elementRow, kept := list.Next()
			if kept {
				r.value(p, s.each, elementRow)
			}
			index++
		})
	}
	s.node.Opaque(row)
	list.End()
}

func (r *Reader) members(p *program, s *step, row int) {
	r.eachItem(s.shape, s.cursors, func() {
		if member := s.members[string(s.node.Key(r.keyOf(p, s.shape)))]; member != nil {
			member.node.Forget(row) // of two entries with one key, the last counts
			r.value(p, member, row)
		}
	})
}

// keyOf returns that of the map's entry at hand, as text.
func (r *Reader) keyOf(p *program, s *shape) []byte {
	key, c := s.children[0], p.cursors[s.from]
	r.key.Null(0)
	if c.definition() == key.defined {
		r.leaf(c, key, r.key.Node, 0)
	}
	if cell := r.key.Take(); cell.States[0] == column.Observed {
		return cell.Bytes(0)
	}
	return nil
}

// render appends a value to the document. The program has a cursor for each of its columns.
func (r *Reader) render(p *program, s *shape) {
	d, cursors := r.document, p.cursors[s.from:s.to]
	r.spent = max(r.spent, len(d.JSON))
	switch {
	case s.defined > 0 && cursors[0].definition() < s.defined:
		d.JSON = append(d.JSON, "null"...)
	case s.kind == leafShape:
		r.leaf(cursors[0], s, d.Scalar(), 0)
		d.EndScalar()
	case s.kind == listShape:
		d.Punctuate('[')
		r.eachItem(s, cursors, func() {
			d.Element()
			r.render(p, s.children[0])
		})
		d.Punctuate(']')
	case s.kind == mapShape:
		d.Punctuate('{')
		r.eachItem(s, cursors, func() {
			d.Member(r.keyOf(p, s))
			r.render(p, s.children[1])
		})
		d.Punctuate('}')
	default:
		d.Punctuate('{')
		for _, field := range s.children {
			d.Member(field.name)
			r.render(p, field)
		}
		for i := 0; s.parent == nil && i < len(r.constants); i++ {
			d.Member(r.constants[i].Name)
			r.constants[i].write(d.Scalar(), 0)
			d.EndScalar()
		}
		d.Punctuate('}')
	}
}

package table

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/stream/decode/internal/jsonrec"
	"pacstream/stream/decode/internal/route"
)

// source is a column of the table that feeds one node.
type source struct {
	index    int
	node     *route.Node
	use      use
	plain    bool            // any number with a point is as it seems
	verbatim bool            // every column takes a cell as a string
	padded   bool            // its cells keep their spaces, which only a column of text has any use for
	minded   bool            // its cells lose their spaces, so those must not matter: see checkPadding
	nested   *jsonrec.Reader // for a cell that holds JSON, if its shape is read
	untyped  bool            // it is only asked for its presence or compared with its like, so nothing says what it holds
}

// use is the most that the kinds which read a column say of it.
type use uint8

const (
	unread  use = iota // or only shown
	asText             // or only asked for its presence
	asValue            // as a Boolean, a time, a duration, an array or an object
	asNumber
)

func useOf(node *route.Node) (most use) {
	for _, w := range node.Writers() {
		switch w.Field().Kind {
		case column.Text, column.Presence, column.Size, column.Type:
			most = max(most, asText)
		case column.Boolean, column.Time, column.Duration, column.List, column.Keyset:
			most = max(most, asValue)
		case column.Number:
			most = asNumber
		}
	}
	return most
}

// match finds the column for each name that is read: the one spelled the same, or else the same but for case and spaces.
func (r *Reader) match(root *route.Node) error {
	l := r.layout
	exact, loose := map[string][]int{}, map[string][]int{}
	loosen := func(name string) string {
		return cases.Fold().String(strings.Join(strings.Fields(norm.NFC.String(name)), " "))
	}
	for i, name := range l.Names {
		exact[name], loose[loosen(name)] = append(exact[name], i), append(loose[loosen(name)], i)
		if len(exact[name]) > 1 {
			name = fmt.Sprintf("%s (%d)", name, len(exact[name]))
		}
		r.members = append(r.members, member(name))
	}
	for _, nodes := range []map[string]*route.Node{root.Members, root.Flat} {
		for _, name := range slices.Sorted(maps.Keys(nodes)) {
			node, found := nodes[name], exact[name]
			if found == nil {
				found = loose[loosen(name)]
			}
			switch {
			case len(node.Writers()) == 0:
			case len(found) > 1:
				return fmt.Errorf("columns %d and %d are both named %q: rename one, or name all in input.columns", found[0]+1, found[1]+1, name)
			case len(found) == 1:
				if err := r.add(found[0], name, node); err != nil {
					return err
				}
			case !l.namesAreUTF8():
				return fmt.Errorf("no column is named %q, and the header is not UTF-8: %s", name, saveAsUTF8)
			}
		}
	}
	slices.SortFunc(r.sources, func(a, b source) int { return a.index - b.index })
	return nil
}

func (r *Reader) add(index int, name string, node *route.Node) error {
	for _, w := range node.Writers() {
		if field := w.Field(); field.Kind == column.Time && field.Unit == 0 && field.Layout == "" && r.layout.serials[index] {
			return fmt.Errorf("column %q holds numbers that look like a spreadsheet's days since 1900: save them as dates, or give the field a unit if they count from 1970", name)
		}
	}
	mark := r.layout.marks[index]
	s := source{index: index, node: node, use: useOf(node), plain: mark == '.' || mark == 0 && !r.layout.pointUnsure}
	if slices.ContainsFunc(node.Writers(), func(w *column.Writer) bool { return readsShape(w) && !w.Field().Textual }) {
		s.nested = jsonrec.NewReader(node, false)
	}
	s.verbatim = s.use == asText && !node.HasDocument() && s.nested == nil
	s.untyped = slices.ContainsFunc(node.Writers(), func(w *column.Writer) bool { return w.Field().Kind == column.Presence || w.Field().Loose })
	s.padded = r.keepSpaces && s.use >= asValue && !slices.ContainsFunc(node.Writers(), func(w *column.Writer) bool { return w.Field().Kind == column.Text })
	s.minded = r.mindsPadding(&s)
	r.keepsPadded = r.keepsPadded || s.minded
	r.sources = append(r.sources, s)
	if s.use >= r.uses[index] { // the document goes by the rules' spelling, so that JSON made from it matches too
		r.uses[index], r.members[index] = s.use, member(name)
	}
	return nil
}

func readsShape(w *column.Writer) bool {
	kind := w.Field().Kind
	return kind.IsList() || kind == column.Size || kind == column.Type
}

// put writes a cell.
func (r *Reader) put(s *source, cell []byte, row int) error {
	if s.padded {
		cell = bytes.TrimSpace(cell)
	}
	switch {
	case len(cell) == 0:
		s.node.Null(row)
		return nil
	case !r.valid && s.use == asText && !utf8.Valid(cell):
		return fmt.Errorf("column %q is not UTF-8: %s", r.layout.Names[s.index], saveAsUTF8)
	case !spellsNothing(cell), string(cell) == none && s.use < asValue && !s.untyped:
	case !slices.ContainsFunc(s.node.Writers(), func(w *column.Writer) bool { return w.Masked(cell) }):
		if r.absent(s.use) {
			s.node.Null(row)
			return nil
		}
		if r.layout.missing == nil {
			return fmt.Errorf("column %q holds %[2]q, which may be a value or mean that there is none: set input.missing to [%[2]q] if it means none, or to [] if it is a value",
				r.layout.Names[s.index], cell)
		}
		if len(r.layout.missing) > 0 && s.untyped {
			return fmt.Errorf("column %q holds %[2]q, which may be a value or mean that there is none: add %[2]q to input.missing if it means none, or give the field's type under fields",
				r.layout.Names[s.index], cell)
		}
	}
	nested := s.nested != nil && s.nested.ReadNested(cell, row)
	for _, w := range s.node.Writers() {
		field := w.Field()
		numeric := field.Kind.Numeric() && field.Layout == "" || field.Kind == column.Boolean
		switch {
		case nested && readsShape(w):
			continue
		case field.Kind == column.Type:
			r.putType(w, s.index, cell, row)
			continue
		case field.Kind == column.Document:
			r.putValue(w, s.index, cell, row)
			continue
		case !numeric || s.plain || w.Masked(cell):
			w.String(row, cell)
			if !numeric || w.Column.States[row] != column.Wrong {
				continue
			}
		}
		if err := r.putLocal(w, s.index, cell, row); err != nil {
			return err
		}
	}
	return nil
}

// absent reports whether NA and its like are absent in a column of that use.
func (r *Reader) absent(u use) bool { return u >= asValue || u == unread && r.layout.missing == nil }

// putLocal writes a cell that may be a number with a decimal comma or grouped digits.
func (r *Reader) putLocal(w *column.Writer, index int, cell []byte, row int) error {
	switch number, doubtful := r.localNumber(index, cell); {
	case doubtful:
		return fmt.Errorf(`column %q holds a number like 1,234 or 1.234, whose mark may group thousands or start a fraction: set input.decimal to "." or ","`,
			r.layout.Names[index])
	case number != nil:
		w.String(row, number)
	case spelledNumber(cell).valid: // but against the declared mark
		w.Opaque(row)
	default:
		w.String(row, cell)
	}
	return nil
}

// localNumber returns the cell as a number with a point, or nil.
func (r *Reader) localNumber(index int, cell []byte) (number []byte, doubtful bool) {
	l := r.layout
	mark := l.marks[index]
	if !l.declared {
		switch found := spelledNumber(cell); {
		case found.mark != 0:
			mark = found.mark
		case mark != 0:
		case found.doubt == ',' || found.doubt == '.' && l.pointUnsure:
			return nil, true
		default:
			mark = '.'
		}
	}
	var ok bool
	r.number, ok = appendNumber(r.number[:0], cell, mark)
	if !ok {
		return nil, false
	}
	return r.number, false
}

// form is how a document shows a cell.
type form uint8

const (
	asNull form = iota
	asBare
	asString
	asMasked // the writer knows how
)

// shown makes a cell a string, unless a JSON number says exactly the same.
func (r *Reader) shown(w *column.Writer, index int, cell []byte) ([]byte, form) {
	if w.Masked(cell) {
		return cell, asMasked
	}
	u := r.uses[index]
	if (r.layout.marks[index] == ',' || len(cell) > 0 && cell[0] == column.Minus[0]) && (u == unread || u == asNumber) || u == asNumber && !column.IsPlain(cell) {
		if number, _ := r.localNumber(index, cell); number != nil {
			cell = number
			if w.Masked(cell) {
				return cell, asMasked
			}
		}
	}
	switch {
	case len(cell) == 0 || spellsNothing(cell) && r.absent(u) && (u >= asValue || string(cell) != none):
		return nil, asNull
	case cell[0] <= '9' && column.IsPlain(cell):
		return cell, asBare
	}
	return cell, asString
}

// putValue writes a cell to a column of documents.
func (r *Reader) putValue(w *column.Writer, index int, cell []byte, row int) {
	switch cell, form := r.shown(w, index, cell); form {
	case asNull:
		w.Column.States[row] = column.Null
	case asBare:
		w.Column.PutText(row, cell)
	case asString, asMasked:
		w.String(row, cell)
	}
}

// putType gives a cell the type that it would have as JSON, unless its field is declared a string.
func (r *Reader) putType(w *column.Writer, index int, cell []byte, row int) {
	switch {
	case w.Masked(cell) || w.Field().Textual:
		w.String(row, cell)
	case bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false")):
		w.Bool(row, true)
	case r.isNumber(index, cell):
		w.Infinity(row, 1) // any number that is not a masked spelling
	default:
		w.String(row, cell)
	}
}

// isNumber takes a number with zeros in front for a code.
func (r *Reader) isNumber(index int, cell []byte) bool {
	number, doubtful := r.localNumber(index, cell)
	if number == nil {
		number = cell
	}
	return doubtful || column.SameNumber(number, number)
}

// putDocument writes the row as an object.
func (r *Reader) putDocument(cells [][]byte, row int) {
	d := r.document
	w, object := d.Scalar().Writers()[0], d.JSON[:0]
	for i, cell := range cells[:min(len(cells), len(r.members))] {
		if r.members[i] == nil {
			continue
		}
		object = append(object, r.members[i]...)
		switch cell, form := r.shown(w, i, cell); form {
		case asNull:
			object = append(object, "null"...)
		case asBare:
			object = append(object, cell...)
		case asString:
			object = column.AppendQuoted(object, cell)
		case asMasked:
			d.JSON = object
			w.String(0, cell)
			d.EndScalar()
			object = d.JSON
		}
	}
	if len(object) == 0 {
		object = append(object, ',')
	}
	object[0] = '{' // in place of the first comma
	d.JSON = object
	d.Punctuate('}')
	r.root.PutDocument(row, d.JSON)
}

// member returns what comes before a column's value in a document, or nil if it has no name.
func member(name string) []byte {
	if name == "" {
		return nil
	}
	return append(column.AppendQuoted([]byte{','}, []byte(name)), ':')
}

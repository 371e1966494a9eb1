package column

import (
	"iter"
	"slices"
)

// Schema lists the columns of a batch. Readers add the fields that they need; decoders fill those and no others.
// One path may feed several columns of different kinds.
type Schema struct {
	Fields []Field
	// Removals asks for Debezium's deletes and truncates too, or else for tombstones. They go to Batch.Removals, and so change no other count.
	Removals bool
	// Records is nil unless the batch is filled by copying from others. It is then the schema of the records, whose
	// elements the batch's lists borrow.
	Records *Schema

	byName map[string][]int
	lists  []*list
}

// list is a column that has a batch of elements.
type list struct {
	column    int
	elements  *Schema
	summaries []summary
}

// summary is the column of a field such as items[].price. The values are in a column of the elements. The summary has
// only a state for each record: observed if all the elements are, and named, present or wrong if any is.
type summary struct{ column, values int }

// Add returns the index of the field's column, which is new unless another reader asked for the same. For a field
// within elements, that is its summary.
func (s *Schema) Add(field Field) int {
	name := field.Path.String()
	for _, i := range s.byName[name] {
		known := &s.Fields[i]
		if field.Kind.IsList() && known.Kind == field.Kind && slices.Equal(known.Path, field.Path) {
			// A list has one column, though it may first be added, with no spellings, for the sake of its elements.
			if field.Redacted != nil {
				known.Redacted = field.Redacted
			}
			return i
		}
		if known.readsLike(field) && !field.Derived {
			s.addSpaces(known, field)
			return i
		}
	}
	index := len(s.Fields)
	s.Fields = append(s.Fields, field)
	if field.Derived {
		return index
	}
	if s.byName == nil {
		s.byName = map[string][]int{}
	}
	s.byName[name] = append(s.byName[name], index)
	switch {
	case field.Path.InElements():
		l, elements, within := s.enter(field)
		l.summaries = append(l.summaries, summary{index, elements.Add(within)})
	case field.Kind.IsList() && s.Records == nil:
		s.lists = append(s.lists, &list{column: index, elements: &Schema{}})
	}
	return index
}

// addSpaces lets a column serve a further reader, who may mind other spaces.
func (s *Schema) addSpaces(known *Field, field Field) {
	for _, spaces := range field.Spaces {
		if !slices.Contains(known.Spaces, spaces) {
			known.Spaces = append(slices.Clip(known.Spaces), spaces)
		}
	}
	if field.Spaces != nil && field.Path.InElements() {
		_, elements, within := s.enter(field)
		elements.Add(within)
	}
}

// enter adds the outermost list on a field's path, and returns the field as each element of that has it.
func (s *Schema) enter(field Field) (l *list, elements *Schema, within Field) {
	each, kind := field.Path.firstEach(), List
	if field.Path[each] == EachKey {
		kind = Keyset
	}
	l = s.list(s.Add(Field{Path: field.Path[:each], Kind: kind}))
	field.Path = field.Path[each+1:]
	return l, l.elements, field
}

func (s *Schema) list(column int) *list {
	return s.lists[slices.IndexFunc(s.lists, func(l *list) bool { return l.column == column })]
}

// AddInElements adds a field within elements, and returns its column in the innermost batch of those.
func (s *Schema) AddInElements(field Field) int {
	index := s.Add(field)
	if !field.Path.InElements() {
		return index
	}
	_, elements, within := s.enter(field)
	return elements.AddInElements(within)
}

// Decoded yields the columns that a decoder fills.
func (s *Schema) Decoded() iter.Seq2[int, Field] {
	return func(yield func(int, Field) bool) {
		for i, field := range s.Fields {
			if !field.Derived && !field.Path.InElements() && !yield(i, field) {
				return
			}
		}
	}
}

// Elements returns the schema of the elements of a list's column.
func (s *Schema) Elements(column int) *Schema { return s.list(column).elements }

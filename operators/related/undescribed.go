package related

import (
	"slices"

	"pacstream/engine/column"
	"pacstream/operators"
)

// Undescribed is a field that a rule reads and the rules file does not describe, so that it may be a typo.
type Undescribed struct {
	// Name is that of its column among the judged records, if it has one there. One such as payment[] stands for any member.
	Name string
	// InSource is set if any record of a source may show that the field exists, and is its entry in Gaps.Seen.
	// Otherwise a judged record must have it, since keys that never match prove a forall as surely as a typo does.
	InSource string
}

// Undescribed takes the fields that the rule names. The extractors made afterwards report those that need it.
func (u *Uses) Undescribed(read []column.Path) (fields []Undescribed) {
	add := func(field Undescribed) {
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	addInSource := func(name string, c *collection, field column.Path) {
		// A table's file is read before all else, and is refused if it lacks the field.
		if source := u.plan.Sources[c.source]; !source.Static() {
			add(Undescribed{name, source.watch(field.String())})
		}
	}
	isTest := func(path column.Path) bool { return path[0].Call && u.lookups[path[0].Key].Lookup.Test != "" }
	for _, path := range read {
		switch c, field := u.inMember(path); {
		case c == nil || len(field) == 0:
			if !path[0].Call && u.byName[path[0].Key] == nil && !u.plan.Sources[Input].Describes(path.String()) {
				add(Undescribed{Name: path.String()})
			}
		case c.reading.Describes(field.String()):
			// That says that the field exists, and not that the keys are right.
			if c.source != Input && !isTest(path) && !c.rare {
				add(Undescribed{Name: c.nameOf(nil)})
			}
		case isTest(path):
			addInSource(c.nameOf(field), c, field)
		case c.source == Input: // It is no fault if no key ever comes twice.
			addInSource(path.String(), c, field)
		default:
			add(Undescribed{Name: path.String()})
		}
	}
	for _, c := range u.collections() {
		for _, field := range c.filtered {
			if !c.reading.Describes(field.String()) {
				addInSource(c.nameOf(field), c, field)
			}
		}
	}
	return fields
}

// nameOf spells a field of the members as a key under `fields` does.
func (c *collection) nameOf(field column.Path) string {
	return slices.Concat(column.Keys(c.name), column.Path{{Each: true}}, field).String()
}

func (s *Source) watch(field string) (entry string) {
	s.watched = operators.Union(s.watched, field)
	return s.entryOf(field)
}

func (s *Source) entryOf(field string) string { return s.Name + ":" + field }

// Lookout tells which of some fields the records of a batch have.
type Lookout []watchedField

type watchedField struct {
	entry   string
	columns operators.Columns
}

// Watch adds a field that the schema may have, to be reported as the entry.
func (l *Lookout) Watch(schema *column.Schema, field, entry string) {
	*l = append(*l, watchedField{entry, operators.ColumnsByField(schema)[field]})
}

// SeenInJudged is Seen, with the collections that have a member.
func (l Lookout) SeenInJudged(j *Judged, rows operators.Span) []string {
	entries := l.Seen(j.Batch.Batch, rows)
	for _, m := range j.matches {
		if m.row < rows.To && slices.ContainsFunc(l, func(w watchedField) bool { return w.entry == m.members }) {
			entries = append(entries, m.members)
		}
	}
	return entries
}

// Seen takes a sealed batch.
func (l Lookout) Seen(b *column.Batch, rows operators.Span) (entries []string) {
	for _, w := range l {
		if w.columns.Named(b, rows) {
			entries = append(entries, w.entry)
		}
	}
	return entries
}

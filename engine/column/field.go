// Package column holds a batch of records as typed columns, one for each field that something reads.
package column

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is the type under which a field is read.
type Kind uint8

// The kinds of field.
const (
	Presence Kind = iota // only has(f) is asked, so any value will do
	Boolean
	Number
	Text
	Time     // a number of microseconds since 1970-01-01T00:00:00Z
	Duration // a number of microseconds
	Document // the whole value as JSON text; with an empty path, the whole record
)

// String names the kind as a rules file does.
func (k Kind) String() string {
	return [...]string{"any", "boolean", "number", "string", "timestamp", "duration", "document"}[k]
}

// Numeric reports whether the kind keeps its values in Column.Numbers.
func (k Kind) Numeric() bool { return k == Number || k == Time || k == Duration }

// Step leads from an object to a member, or from an array to an element.
type Step struct {
	Key     string
	Index   int
	Element bool // Index applies, and not Key
}

// Path leads from a record to a field. A first key that starts with $ names a part of the Kafka record or envelope.
type Path []Step

// Keys returns the path through nested objects with the given keys.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// String is the name under which output shows the field: a.b[2], with no quoting.
func (p Path) String() string {
	var name strings.Builder
	for i, step := range p {
		switch {
		case step.Element:
			name.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case i > 0:
			name.WriteString("." + step.Key)
		default:
			name.WriteString(step.Key)
		}
	}
	return name.String()
}

// Field says where a column's values are found and how they are read.
type Field struct {
	Path     Path
	Kind     Kind
	Integer  bool          // a Number with a fraction is of the wrong type
	Loose    bool          // it is Text for want of any hint, so 1.0 and 1 must count as equal, and NA may be no value
	Unit     time.Duration // what a bare number counts in a Time or Duration; zero lets a Time go by its magnitude
	Layout   string        // how a Time is spelled, when not in ISO 8601
	Redacted []string      // spellings of a value that was withheld
}

func (f Field) readsLike(other Field) bool {
	return slices.Equal(f.Path, other.Path) && f.Kind == other.Kind && f.Integer == other.Integer && f.Loose == other.Loose &&
		f.Unit == other.Unit && f.Layout == other.Layout && slices.Equal(f.Redacted, other.Redacted)
}

// Schema lists the columns of a batch. Readers add the fields that they need; decoders fill those and no others.
// One path may feed several columns of different kinds.
type Schema struct {
	Fields []Field
	// Removals asks for Debezium's deletes and truncates too. They go to Batch.Removals, and so change no other count.
	Removals bool

	byName map[string][]int
}

// Add returns the index of the field's column, which is new unless another reader asked for the same.
func (s *Schema) Add(field Field) int {
	name := field.Path.String()
	for _, i := range s.byName[name] {
		if s.Fields[i].readsLike(field) {
			return i
		}
	}
	if s.byName == nil {
		s.byName = map[string][]int{}
	}
	s.byName[name] = append(s.byName[name], len(s.Fields))
	s.Fields = append(s.Fields, field)
	return len(s.Fields) - 1
}

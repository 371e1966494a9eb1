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
	List     // an array, whose elements are rows of Column.Elements
	Keyset   // the keys of an object, held as a List is
	Size     // a number: the characters of a text, or the elements of an array
	Type     // a text: the name that JSON has for the value's type
)

// String names the kind as a rules file does.
func (k Kind) String() string {
	return [...]string{"any", "boolean", "number", "string", "timestamp", "duration", "document", "array", "object", "string or array", "any"}[k]
}

// Numeric reports whether the kind is a number, a time or a duration.
func (k Kind) Numeric() bool { return k == Number || k == Time || k == Duration }

// Step leads from an object to a member, or from an array to an element.
type Step struct {
	Key     string
	Index   int
	Element bool // Index applies, and not Key
	Each    bool // it leads to every element
	Call    bool // Key spells a call whose value other records give, and is no key of this record
}

// EachKey leads from an object to every one of its keys.
var EachKey = Step{Key: "keys", Each: true}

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
		case step.Each:
			name.WriteString("[" + step.Key + "]")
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

// Equal reports whether the paths have the same steps.
func (p Path) Equal(other Path) bool { return slices.Equal(p, other) }

// Within reports whether the path is the other, or goes on from there.
func (p Path) Within(outer Path) bool { return outer.Equal(p[:min(len(outer), len(p))]) }

// InElements reports whether the path leads to a value in every element of an array, and so to no single value.
func (p Path) InElements() bool { return p.firstEach() >= 0 }

func (p Path) firstEach() int { return slices.IndexFunc(p, func(step Step) bool { return step.Each }) }

// IsKey reports whether the path leads to the keys of an object.
func (p Path) IsKey() bool { return slices.Contains(p, EachKey) }

// Field says where a column's values are found and how they are read.
type Field struct {
	Path     Path
	Kind     Kind
	Integer  bool          // a Number with a fraction is of the wrong type
	Loose    bool          // it is Text for want of any hint, so 1.0 and 1 must count as equal, and NA may be no value
	Unit     time.Duration // what a bare number counts in a Time or Duration; zero lets a Time go by its magnitude
	Layout   string        // how a Time is spelled, when not in ISO 8601
	Redacted []string      // spellings of a value that was withheld
	// Spaces has an entry for each reader of a Text or a Size that minds them.
	Spaces []*Spaces
	// Textual says that its Type is asked and it is declared a string, so a cell of a table is one whatever it spells.
	Textual bool
	// Derived says that no decoder fills the column: whoever added it to the schema does, once the batch is sealed.
	Derived bool
}

func (f Field) readsLike(other Field) bool {
	return slices.Equal(f.Path, other.Path) && f.Kind == other.Kind && f.Integer == other.Integer && f.Loose == other.Loose &&
		f.Textual == other.Textual && f.Unit == other.Unit && f.Layout == other.Layout && slices.Equal(f.Redacted, other.Redacted)
}

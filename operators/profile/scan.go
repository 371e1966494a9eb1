package profile

import (
	"slices"

	"github.com/tidwall/gjson"

	"pacstream/engine/column"
)

const (
	longestTuple = 4 // a longer array is a list, whose places mean nothing
	deepest      = 8
)

// scanner visits the scalars of records, each at its place. The records are as a Document column holds them: valid JSON
// with no spaces between its parts.
type scanner struct {
	root     branch
	branches int
	visit    func(at *branch, value scalar)
}

// scalar is a string without its quotes and escapes, or else the JSON of a value. It is valid during the visit.
type scalar struct {
	text   []byte
	quoted bool
}

func (s scalar) isNull() bool { return !s.quoted && s.text[0] == 'n' }

// branch is a place in a record.
type branch struct {
	path  column.Path
	label string // what comes before its value: the key as it is spelled and a colon, or nothing in an array
	below map[column.Step]*branch
	// Records mostly list their members in one order, so the last record predicts the next step.
	first, next *branch

	column *Column
}

func (s *scanner) record(document []byte) {
	if len(document) > 0 && document[0] == '{' {
		s.value(document, 0, &s.root)
	}
}

// value visits what starts at an index, and returns its end.
func (s *scanner) value(data []byte, i int, at *branch) int {
	switch c := data[i]; {
	case c == '"':
		text, end := cutString(data, i)
		s.visit(at, scalar{column.Composed(text), true})
		return end
	case c != '{' && c != '[':
		end := i + 1
		for data[end] != ',' && data[end] != '}' && data[end] != ']' {
			end++
		}
		s.visit(at, scalar{data[i:end], false})
		return end
	case c == '{' && len(at.path) < deepest:
		return s.object(data, i, at)
	}
	end, commas := measure(data, i)
	if len(at.path) < deepest && commas < longestTuple {
		for index, next := 0, i+1; next < end-1; index++ {
			next = s.value(data, next, s.step(at, column.Step{Index: index, Element: true})) + 1
		}
	}
	return end
}

func (s *scanner) object(data []byte, i int, at *branch) int {
	if data[i+1] == '}' {
		return i + 2
	}
	for guess := &at.first; data[i] != '}'; guess = &(*guess).next {
		i++
		member := *guess
		if member == nil || string(data[i:min(i+len(member.label), len(data))]) != member.label {
			key, end := cutString(data, i)
			member = s.step(at, column.Step{Key: string(column.Composed(key))})
			*guess = member
			if member.label != string(data[i:end+1]) {
				member.label = string(data[i : end+1])
			}
		}
		i = s.value(data, i+len(member.label), member)
	}
	return i + 1
}

func (s *scanner) step(from *branch, step column.Step) *branch {
	to := from.below[step]
	if to == nil {
		if from.below == nil {
			from.below = map[column.Step]*branch{}
		}
		to = &branch{path: append(slices.Clip(from.path), step)}
		from.below[step] = to
		s.branches++
	}
	return to
}

// cutString returns the text of the string that starts at an index, and its end.
func cutString(data []byte, i int) (text []byte, end int) {
	end, escaped := stringEnd(data, i)
	if escaped {
		return []byte(gjson.ParseBytes(data[i:end]).Str), end
	}
	return data[i+1 : end-1], end
}

func stringEnd(data []byte, i int) (end int, escaped bool) {
	for end = i + 1; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	return end + 1, escaped
}

// measure finds the end of an object or array, and counts the commas between its own items.
func measure(data []byte, i int) (end, commas int) {
	for depth := 0; ; i++ {
		switch data[i] {
		case '"':
			end, _ = stringEnd(data, i)
			i = end - 1
		case '{', '[':
			depth++
		case ',':
			if depth == 1 {
				commas++
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1, commas
			}
		}
	}
}

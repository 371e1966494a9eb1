package protobuf

import (
	"maps"
	"slices"

	"pacstream/stream/decode/internal/route"
)

// step reads the values of one field into one node.
type step struct {
	field *field
	node  *route.Node

	// If the step reads a single message.
	fields []step   // of a transparent one, all of them
	oneofs []oneof  // that are read by their own names
	unread []*field // that must still be checked
	turns  []turn   // nil unless it can be swept

	// If it reads a whole repeated field.
	each     *step
	elements []step // for the node's Elements
	members  map[string]*step
}

type oneof struct {
	place int
	node  *route.Node
}

// Program reads the messages of one type into the columns under one root.
type Program struct {
	root   step
	checks map[*field]*step // see unread
}

// Compile returns the program that finds the root's fields by name.
func Compile(m *Message, root *route.Node) *Program {
	return &Program{root: compileValue(&field{message: m}, root), checks: map[*field]*step{}}
}

// unreadNode has no columns.
var unreadNode = &route.Node{}

// unread returns the step that only validates a value of the field. It waits to be asked, since a schema may be recursive.
func (p *Program) unread(f *field) *step {
	if p.checks[f] == nil {
		p.checks[f] = new(compileValue(f, unreadNode))
	}
	return p.checks[f]
}

// compileField ends for a recursive schema too, because each level of it goes one node further down.
func compileField(f *field, node *route.Node) step {
	s := step{field: f, node: node}
	switch {
	case f.isMap:
		s.members = map[string]*step{}
		for key, member := range node.Members {
			s.members[key] = new(compileValue(f.message.fields[1], member))
		}
	case f.repeated:
		for _, element := range node.Elements {
			s.elements = append(s.elements, compileValue(f, element.Node))
		}
		if node.Each != nil {
			s.each = new(compileValue(f, node.Each))
		}
	default:
		return compileValue(f, node)
	}
	return s
}

// compileValue is for one value of a field, which may be repeated.
func compileValue(f *field, node *route.Node) step {
	s, m := step{field: f, node: node}, f.message
	if m == nil {
		return s
	}
	if m.meaning.transparent() {
		for _, inner := range m.fields {
			s.fields = append(s.fields, compileField(inner, node))
		}
		if m.meaning == wrapper && !f.encrypted {
			s.turns = compileTurns(m, s.fields)
		}
		return s
	}
	s.unread = slices.Clone(m.checked)
	for _, name := range slices.Sorted(maps.Keys(node.Members)) {
		if i := slices.Index(m.oneofs, name); i >= 0 {
			s.oneofs = append(s.oneofs, oneof{len(m.fields) + i, node.Members[name]})
		} else if inner := m.byName[name]; inner != nil {
			s.fields = append(s.fields, compileField(inner, node.Members[name]))
			s.unread = slices.DeleteFunc(s.unread, func(other *field) bool { return other == inner })
		}
	}
	s.turns = compileTurns(m, s.fields)
	return s
}

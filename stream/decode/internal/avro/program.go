package avro

import (
	"pacstream/stream/decode/internal/binrec"
	"pacstream/stream/decode/internal/route"
)

// shortcut names the usual kinds of field, which the loop over a record's fields handles itself.
type shortcut uint8

const (
	skipInteger shortcut = iota
	readInteger
	skipString
	readString
	skipDouble
	readDouble
	skipChoice
	readChoice
	readDecimal
	noShortcut
)

// step reads one value into one node, or skips it if the node is nil.
type step struct {
	shortcut shortcut
	// The shortcut may apply to one branch of a union with null. Then the value starts after one byte, its tag.
	start, tag, tagMask byte
	plain               bool // it has no logical type
	onlyFields          bool // it is a record, and no column reads that as a whole
	node                *route.Node
	datatype            *datatype
	branch              *datatype // to which the shortcut applies

	sweeps bool // by the form
	form   binrec.Form
	rest   int // runs for which readVarints is not tried, as it last left many records unread

	steps   []step           // for a record's fields, a union's branches or the node's elements
	members map[string]*step // for a map
	each    []step           // one, for every element of an array
}

// Program reads the records of one writer's schema into the columns under one root.
type Program struct {
	root   step
	masked bool
}

// Compile returns the program that finds the root's fields, by name, in records of the schema.
func Compile(schema *Schema, root *route.Node) *Program {
	return &Program{root: compiler{}.compile(schema.root, root), masked: schema.Masked()}
}

// compiler remembers its steps, since named types can lead to one node in exponentially many ways.
type compiler map[reading]step

type reading struct {
	datatype *datatype
	node     *route.Node
}

// compile ends for a recursive schema too, because each level of it goes one node further down. Where there is no node,
// a type that is met within itself gets a step that only skips it.
func (c compiler) compile(t *datatype, node *route.Node) step {
	if s, done := c[reading{t, node}]; done {
		return s
	}
	s := step{shortcut: noShortcut, datatype: t, node: node}
	c[reading{t, node}] = s
	switch {
	case t.scalar():
	case t.kind == unionKind:
		for _, branch := range t.branches {
			s.steps = append(s.steps, c.compile(branch, node))
		}
	case t.kind == recordKind:
		s.steps, s.onlyFields = c.compileFields(t, node), node == nil || !node.Watched()
	case node == nil && t.kind == arrayKind:
		s.each = []step{c.compile(t.items, nil)}
	case node == nil:
	case t.kind == arrayKind:
		for _, element := range node.Elements {
			s.steps = append(s.steps, c.compile(t.items, element.Node))
		}
		s.each = []step{c.compile(t.items, node.Each)}
	case t.kind == mapKind:
		s.members = map[string]*step{}
		for key, member := range node.Members {
			s.members[key] = new(c.compile(t.items, member))
		}
	}
	s.findShortcut()
	s.findForm()
	c[reading{t, node}] = s
	return s
}

func (c compiler) compileFields(t *datatype, node *route.Node) []step {
	names := map[string]bool{}
	for _, f := range t.fields {
		names[string(f.name)] = true
	}
	var steps []step
	var members map[string]*route.Node
	if node != nil {
		members = node.Members
	}
	for _, f := range t.fields {
		member := members[string(node.Key(f.name))]
		for _, alias := range f.aliases {
			if member == nil && !names[alias] {
				member = members[string(node.Key([]byte(alias)))]
			}
		}
		if member != nil || !f.datatype.empty {
			steps = append(steps, c.compile(f.datatype, member))
		}
	}
	return steps
}

func (s *step) takesIntegers() bool { return s.node.TakesIntegers && s.plain }

func (s *step) findShortcut() {
	t := s.datatype
	if len(t.branches) == 2 {
		for branch, other := range t.branches {
			if other.kind == nullKind {
				s.start, s.tag, s.tagMask = 1, byte(2-2*branch), 0xff
				t = s.datatype.branches[1-branch]
			}
		}
	}
	s.branch, s.plain = t, t.logical.Meaning == route.Plain
	switch {
	case t.kind == intKind || t.kind == longKind:
		s.shortcut = skipInteger
	case s.node != nil && t.kind == bytesKind && t.logical.Meaning == route.Decimal:
		s.shortcut = readDecimal
		return
	case s.node != nil && !s.plain:
		return
	case t.kind == booleanKind || t.kind == enumKind:
		s.shortcut = skipChoice
	case t.kind == stringKind:
		s.shortcut = skipString
	case t.kind == doubleKind:
		s.shortcut = skipDouble
	default:
		return
	}
	if s.node != nil {
		s.shortcut++
	}
}

package parquet

import (
	"maps"
	"slices"

	"pacstream/stream/decode/internal/route"
)

// step reads one part of a row into one node. It only looks at its cursors, and leaves them where they were.
type step struct {
	*shape
	node    *route.Node
	cursors []*cursor // of the columns that it needs; any of them tells whether it is null

	fields   []step // of a record
	each     *step
	elements []step // for the node's Elements
	members  map[string]*step
}

// program reads rows with cursors of its own.
type program struct {
	root    step
	leaves  []*shape
	cursors []*cursor // by column; nil for those that are not needed
}

func newProgram(f *File) *program {
	return &program{leaves: f.leaves, cursors: make([]*cursor, len(f.leaves))}
}

func (p *program) cursor(column int) *cursor {
	if p.cursors[column] == nil {
		p.cursors[column] = &cursor{column: column, defined: p.leaves[column].defined}
	}
	return p.cursors[column]
}

// member finds a field's node, also by a name such as a.b, which is how a table is flattened.
func member(node *route.Node, name []byte) *route.Node {
	name = node.Key(name)
	if found := node.Members[string(name)]; found != nil {
		return found
	}
	return node.Flat[string(name)]
}

// compile leaves out the fields that apart takes. That may be nil.
func (p *program) compile(s *shape, node *route.Node, apart func(*shape, *route.Node) bool) step {
	compiled := step{shape: s, node: node}
	needed := map[int]bool{}
	within := func(child *shape, node *route.Node) step {
		inner := p.compile(child, node, apart)
		for _, c := range inner.cursors {
			needed[c.column] = true
		}
		return inner
	}
	switch s.kind {
	case recordShape:
		for _, field := range s.children {
			if found := member(node, field.name); found != nil && (apart == nil || !apart(field, found)) {
				if inner := within(field, found); len(inner.cursors) > 0 {
					compiled.fields = append(compiled.fields, inner)
				}
			}
		}
	case listShape:
		if node.Each != nil {
			compiled.each = new(within(s.children[0], node.Each))
		}
		for _, element := range node.Elements {
			compiled.elements = append(compiled.elements, within(s.children[0], element.Node))
		}
	case mapShape:
		compiled.members = map[string]*step{}
		for key, found := range node.Members {
			compiled.members[key], needed[s.from] = new(within(s.children[1], found)), true
		}
	}
	for column := s.from; node.HasDocument() && column < s.to; column++ {
		needed[column] = true
	}
	// Outside any list, a record that has no column of its own to fill need not be looked at for the sake of fields that are read apart.
	idle := s.kind == recordShape && s.repeats == 0 && len(node.Writers()) == 0 && (apart != nil || s.parent == nil)
	if len(needed) == 0 && !idle && s.from < s.to {
		needed[s.from] = true
	}
	for _, column := range slices.Sorted(maps.Keys(needed)) {
		compiled.cursors = append(compiled.cursors, p.cursor(column))
	}
	return compiled
}

package verdict

import (
	"iter"
	"slices"

	"pacstream/engine/keyindex"
)

func (k Key) hash() uint32 { return keyindex.HashString(string(k)) }

// groupSet is the groups of a claim, by key.
type groupSet struct {
	list    []*group // nil where one was removed
	index   keyindex.Index
	removed int
}

func (s *groupSet) len() int { return len(s.list) - s.removed }

// locate returns the key's place in the list, or -1.
func (s *groupSet) locate(key Key) int {
	for i := range s.index.Matches(key.hash()) {
		if g := s.list[i]; g != nil && g.key == key {
			return i
		}
	}
	return -1
}

func (s *groupSet) get(key Key) *group {
	if i := s.locate(key); i >= 0 {
		return s.list[i]
	}
	return nil
}

// put replaces any group with the same key.
func (s *groupSet) put(g *group) {
	if i := s.locate(g.key); i >= 0 {
		s.list[i] = g
		return
	}
	s.list = append(s.list, g)
	s.index.Add(g.key.hash())
}

func (s *groupSet) remove(g *group) {
	s.list[s.locate(g.key)] = nil
	s.removed++
	if s.removed > s.len() {
		left := slices.Collect(s.all())
		*s = groupSet{}
		for _, g := range left {
			s.put(g)
		}
	}
}

// all yields the groups in no order that a result may depend on.
func (s *groupSet) all() iter.Seq[*group] {
	return func(yield func(*group) bool) {
		for _, g := range s.list {
			if g != nil && !yield(g) {
				return
			}
		}
	}
}

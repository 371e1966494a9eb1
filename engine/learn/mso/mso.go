// Package mso finds the parameters of a monadic second-order formula over a string (Grohe, Löding and Ritzert 2017).
// After one pass to index the string, the time to learn depends on the examples and not on the string's length.
package mso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"pacstream/engine/learn"
	"pacstream/engine/learn/text"
)

// leafLetters is how many letters share a leaf of the index, which keeps it smaller than the string.
const leafLetters = 128

// Index is a string prepared for one formula. It is a learn.Learner, and safe for concurrent use.
type Index struct {
	source     string
	parameters []string
	text       *text.String
	class      [math.MaxUint8 + 1]int // of each letter, as the automaton reads it
	root       *node
	leaves     []*node
	width      int // of a leaf

	mutex  sync.Mutex // guards the monoid, which grows as it is used
	monoid *monoid
}

// NewIndex compiles a formula and indexes the string, in time linear in its length. The free variable x is the position
// to classify, and the other free variables are the parameters. A fault in the formula is a *SyntaxError.
func NewIndex(formula string, s *text.String) (*Index, error) {
	return newIndex(formula, s, leafLetters)
}

func newIndex(source string, s *text.String, width int) (*Index, error) {
	f, parsed, err := parse(source, s.Alphabet)
	if err != nil {
		return nil, err
	}
	if len(s.Letters) == 0 {
		return nil, errors.New("the string is empty")
	}
	c := compiler{named: parsed.letters}
	a := c.agreement(f, parsed.parameters)
	if c.err != nil {
		return nil, c.err
	}
	m, err := newMonoid(a, c.letters(), len(parsed.parameters))
	if err != nil {
		return nil, err
	}
	x := &Index{source: source, parameters: parsed.parameters, text: s, width: width, monoid: m}
	for letter := range s.Alphabet {
		x.class[letter] = c.class(text.Letter(letter))
	}
	for from := 0; from < len(s.Letters); from += width {
		x.leaves = append(x.leaves, x.leaf(from, min(from+width, len(s.Letters))))
	}
	x.root = m.factorise(x.leaves)
	setParents(x.root)
	return x, nil
}

// leaf returns the node for some unlabelled letters, if there are any.
func (x *Index) leaf(from, to int) *node {
	if from == to {
		return nil
	}
	m := x.monoid
	l := m.letter(x.class[x.text.Letters[from]], 0)
	for _, letter := range x.text.Letters[from+1 : to] {
		l = m.extended[int(l)*m.letters+x.class[letter]]
	}
	return &node{label: l, from: from, to: to}
}

// mark sets some tracks at a position.
type mark struct{ position, tracks int }

func (x *Index) labelTrack(label bool) int {
	if label {
		return 1 << len(x.parameters)
	}
	return 2 << len(x.parameters)
}

// marked returns the tree of the string with the marks, which are in order and at distinct positions.
func (x *Index) marked(marks []mark) *node {
	m := x.monoid
	var edits []edit
	for len(marks) > 0 {
		leaf := x.leaves[(marks[0].position-1)/x.width]
		var with *node
		from := leaf.from
		for ; len(marks) > 0 && marks[0].position <= leaf.to; marks = marks[1:] {
			at := marks[0].position
			single := &node{label: m.letter(x.class[x.text.At(at)], marks[0].tracks), from: at - 1, to: at}
			with, from = m.pair(m.pair(with, x.leaf(from, at-1)), single), at
		}
		edits = append(edits, replacing(leaf, m.pair(with, x.leaf(from, leaf.to))))
	}
	if len(edits) == 0 {
		return x.root
	}
	return m.edited(x.root, edits)
}

// consistent finds parameters under which the formula agrees with every label, if there are any.
func (x *Index) consistent(spots []text.Spot) ([]int, bool) {
	marks := make([]mark, len(spots))
	for i, spot := range spots {
		marks[i] = mark{spot.Position, min(spot.Positives, 1)*x.labelTrack(true) | min(spot.Negatives, 1)*x.labelTrack(false)}
	}
	x.mutex.Lock()
	defer x.mutex.Unlock()
	m, root := x.monoid, x.marked(marks)
	target, found := m.accepted(root.label)
	if !found {
		return nil, false
	}
	values := make([]int, len(x.parameters))
	var place func(leaf *node, e element)
	place = func(leaf *node, e element) {
		if middle := (leaf.from + leaf.to) / 2; middle > leaf.from {
			m.descend(m.pair(x.leaf(leaf.from, middle), x.leaf(middle, leaf.to)), e, place)
			return
		}
		setEach(values, m.placed(e), leaf.to)
	}
	m.descend(root, target, place)
	return values, true
}

func setEach(values []int, parameters, position int) {
	for ; parameters != 0; parameters &= parameters - 1 {
		values[bits.TrailingZeros(uint(parameters))] = position
	}
}

// Learn implements learn.Learner. If no parameters agree with every label, it reads the whole string to find those that
// err least.
func (x *Index) Learn(ctx context.Context, examples []learn.Example[text.Tuple]) (learn.Hypothesis[text.Tuple], error) {
	if len(examples) > 0 && len(examples[0].Instance) != 1 {
		return nil, errors.New("a formula is about one position, x")
	}
	spots := text.Spots(examples)
	values, consistent := x.consistent(spots)
	if !consistent {
		values = x.leastError(ctx, spots)
	}
	return Rule{values, consistent, x}, ctx.Err()
}

// Rule is the formula with values for its parameters. Its exported fields are all that is needed to restore it with On.
type Rule struct {
	Values     []int
	Consistent bool // with every example

	index *Index
}

// On returns the rule as a hypothesis about the index that it was learned on.
func (r Rule) On(x *Index) Rule {
	r.index = x
	return r
}

// Classify implements learn.Hypothesis, by local changes to the index.
func (r Rule) Classify(at text.Tuple) learn.Answer {
	x := r.index
	tracks := map[int]int{at[0]: x.labelTrack(true)}
	for parameter, position := range r.Values {
		tracks[position] |= 1 << parameter
	}
	var marks []mark
	for position, set := range tracks {
		marks = append(marks, mark{position, set})
	}
	slices.SortFunc(marks, func(a, b mark) int { return cmp.Compare(a.position, b.position) })
	x.mutex.Lock()
	defer x.mutex.Unlock()
	_, holds := x.monoid.accepted(x.marked(marks).label)
	return learn.Known(holds)
}

// String gives the formula, then its parameters.
func (r Rule) String() string {
	parts := []string{strings.Join(strings.Fields(r.index.source), " ")}
	for i, name := range r.index.parameters {
		parts = append(parts, fmt.Sprint(name, " = ", r.Values[i]))
	}
	return strings.Join(parts, "; ")
}

// LogClass implements learn.Hypothesis: each parameter is one of the positions.
func (r Rule) LogClass() float64 {
	return float64(len(r.Values)) * math.Log(float64(len(r.index.text.Letters)))
}

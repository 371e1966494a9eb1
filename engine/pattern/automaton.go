package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// state indexes a table of 256 rows, so that a look-up needs no bounds check.
type state = uint8

// The states before firstOpen are never left.
const (
	failed state = iota
	matched
	beyondASCII
	firstOpen
)

const maxStates, maxInstructions = 256, 2000

// automaton is a pattern's program made deterministic by the subset construction.
type automaton struct {
	start   state
	next    *[256][maxStates]state // by byte first, so that only the last step of a look-up waits for the state
	small   *smallTable            // may be nil
	accepts [maxStates]bool        // if the text ends there

	// If the pattern is uniform, it tells no two characters beyond ASCII apart, and afterOther is the move on any of them.
	uniform    bool
	afterOther [maxStates]state
}

// builder numbers the sets of instructions at which a match may stand.
type builder struct {
	program *syntax.Prog
	sets    [][]uint32       // by state
	known   map[string]state // by set
	moves   map[string]state // by set, before its closure
	full    bool
}

// newAutomaton returns nil for a pattern that has too many states or asks for word or line boundaries, and for one that
// starts with an unanchored literal, for which regexp searches with vectors.
func newAutomaton(expression string) *automaton {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil || len(program.Inst) > maxInstructions || slices.ContainsFunc(program.Inst, looksAround) {
		return nil
	}
	if prefix, _ := program.Prefix(); prefix != "" {
		return nil
	}
	b := &builder{program: program, sets: make([][]uint32, firstOpen), known: map[string]state{}, moves: map[string]state{}}
	a := &automaton{next: new([256][maxStates]state), uniform: !slices.ContainsFunc(program.Inst, tellsOthersApart)}
	// The start is a state of its own, since only there can the text both begin and end.
	entry := []uint32{uint32(program.Start)}
	a.start, b.sets = firstOpen, append(b.sets, b.closure(entry, syntax.EmptyBeginText))
	if b.matches(b.sets[a.start]) {
		a.start = matched
	}
	for s := 0; s < len(b.sets) && !b.full; s++ {
		for c := range a.next {
			switch {
			case s < int(firstOpen):
				a.next[c][s] = state(s)
			case c < utf8.RuneSelf:
				a.next[c][s] = b.move(b.sets[s], rune(c))
			default:
				a.next[c][s] = beyondASCII
			}
		}
		if s < int(firstOpen) {
			continue
		}
		a.afterOther[s], a.accepts[s] = b.move(b.sets[s], utf8.RuneSelf), b.matches(b.closure(b.sets[s], syntax.EmptyEndText))
	}
	if b.full {
		return nil
	}
	a.small = newSmallTable(a, len(b.sets))
	a.accepts[matched], a.accepts[firstOpen] = true, b.matches(b.closure(entry, syntax.EmptyBeginText|syntax.EmptyEndText))
	return a
}

func looksAround(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
}

func takesRune(inst *syntax.Inst) bool {
	return slices.Contains([]syntax.InstOp{syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL}, inst.Op)
}

// tellsOthersApart reports whether the instruction takes some characters beyond ASCII, but not all.
func tellsOthersApart(inst syntax.Inst) bool {
	switch n := len(inst.Rune); {
	case !takesRune(&inst) || n == 0:
		return false
	case n == 1: // the Kelvin sign is a K in another case, and the long s an S
		return inst.Rune[0] >= utf8.RuneSelf || syntax.Flags(inst.Arg)&syntax.FoldCase != 0
	default:
		return inst.Rune[n-1] >= utf8.RuneSelf && (inst.Rune[n-2] > utf8.RuneSelf || inst.Rune[n-1] != unicode.MaxRune)
	}
}

// closure follows all the moves that take no character, given what is true of the place in the text.
func (b *builder) closure(from []uint32, place syntax.EmptyOp) (set []uint32) {
	seen, stack := map[uint32]bool{}, slices.Clone(from)
	for len(stack) > 0 {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		switch inst := &b.program.Inst[at]; {
		case inst.Op == syntax.InstAlt || inst.Op == syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case inst.Op == syntax.InstCapture || inst.Op == syntax.InstNop, inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^place == 0:
			stack = append(stack, inst.Out)
		case inst.Op == syntax.InstFail, inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^place != syntax.EmptyEndText:
		default:
			set = append(set, at)
		}
	}
	slices.Sort(set)
	return set
}

func (b *builder) matches(set []uint32) bool {
	return slices.ContainsFunc(set, func(at uint32) bool { return b.program.Inst[at].Op == syntax.InstMatch })
}

// move returns the state after a character, at which a new match may start too.
func (b *builder) move(set []uint32, c rune) state {
	after := []uint32{uint32(b.program.Start)}
	for _, at := range set {
		if inst := &b.program.Inst[at]; takesRune(inst) && inst.MatchRune(c) {
			after = append(after, inst.Out)
		}
	}
	step := key(after)
	if s, ok := b.moves[step]; ok {
		return s
	}
	s := b.state(b.closure(after, 0))
	b.moves[step] = s
	return s
}

func (b *builder) state(set []uint32) state {
	s, ok := b.known[key(set)]
	switch {
	case ok:
	case len(set) == 0:
		s = failed
	case b.matches(set):
		s = matched
	case len(b.sets) == maxStates:
		b.full = true
	default:
		s, b.sets = state(len(b.sets)), append(b.sets, set)
		b.known[key(set)] = s
	}
	return s
}

func key(set []uint32) string {
	var text []byte
	for _, at := range set {
		text = binary.AppendUvarint(text, uint64(at))
	}
	return string(text)
}

package mso

import (
	"encoding/binary"
	"fmt"
	"slices"

	"pacstream/engine/learn/text"
)

const (
	maxTracks = 12
	// maxTransitions bounds each automaton on the way, and maxEffort all of them together.
	maxTransitions = 1 << 20
	maxEffort      = 1 << 26
)

// automaton is a complete DFA that starts in state 0. Symbol letter + letters·bits has a bit for each variable in scope.
type automaton struct {
	symbols int
	next    []int32
	accepts []bool
}

func (a *automaton) step(state int32, symbol int) int32 { return a.next[int(state)*a.symbols+symbol] }

// compiler turns formulas into automata (Büchi, Elgot and Trakhtenbrot). Letters that a formula does not name are one.
type compiler struct {
	named  []text.Letter
	effort int
	err    error
}

func (c *compiler) letters() int { return len(c.named) + 1 }

// class returns the letter as automata read it.
func (c *compiler) class(l text.Letter) int { return slices.Index(c.named, l) + 1 }

// build explores the states that can be reached, and minimises the result.
func build[S comparable](c *compiler, tracks int, start S, step func(S, int) S, accepts func(S) bool) *automaton {
	if tracks > maxTracks && c.err == nil {
		c.err = fmt.Errorf("the formula has too many parameters and nested quantifiers: the limit is %d together", maxTracks-3)
	}
	if c.err != nil {
		return nil
	}
	a := &automaton{symbols: c.letters() << tracks}
	states, known := []S{start}, map[S]int32{start: 0}
	for i := 0; i < len(states); i++ {
		c.effort += a.symbols
		if len(a.next) > maxTransitions || c.effort > maxEffort {
			c.err = fmt.Errorf("the formula's automaton is too large (the limit is %d transitions): use fewer quantifiers or smaller offsets", maxTransitions)
			return nil
		}
		a.accepts = append(a.accepts, accepts(states[i]))
		for symbol := range a.symbols {
			to := step(states[i], symbol)
			if _, found := known[to]; !found {
				known[to], states = int32(len(states)), append(states, to)
			}
			a.next = append(a.next, known[to])
		}
	}
	return a.minimal()
}

// minimal merges the states that no word tells apart (Moore).
func (a *automaton) minimal() *automaton {
	block := make([]int32, len(a.accepts))
	var members []int32 // one state of each block
	for count := -1; count < len(members); {
		count, members = len(members), nil
		refined, known := make([]int32, len(block)), map[string]int32{}
		var key []byte
		for state := range int32(len(block)) {
			key = fmt.Append(key[:0], a.accepts[state])
			for symbol := range a.symbols {
				key = binary.AppendUvarint(key, uint64(block[a.step(state, symbol)]))
			}
			if _, found := known[string(key)]; !found {
				known[string(key)], members = int32(len(members)), append(members, state)
			}
			refined[state] = known[string(key)]
		}
		block = refined
	}
	small := &automaton{symbols: a.symbols}
	for _, state := range members {
		small.accepts = append(small.accepts, a.accepts[state])
		for symbol := range a.symbols {
			small.next = append(small.next, block[a.step(state, symbol)])
		}
	}
	return small
}

// compile returns an automaton that agrees with the formula wherever each first-order variable marks one position.
func (c *compiler) compile(f *formula, scope []string) *automaton {
	track := func(variable string) int { // the innermost of that name
		i := len(scope) - 1
		for i > 0 && scope[i] != variable {
			i--
		}
		return i
	}
	left, right := track(f.left), track(f.right)
	switch f.op {
	case isLetter, within:
		return build(c, len(scope), false, func(seen bool, symbol int) bool {
			if f.op == isLetter {
				return seen || c.marks(symbol, left) && symbol%c.letters() == c.class(f.letter)
			}
			return seen || c.marks(symbol, left) && c.marks(symbol, right)
		}, func(seen bool) bool { return seen })
	case compares:
		return c.comparison(f, len(scope), left, right)
	case not:
		a := c.compile(f.of[0], scope)
		return c.product(0b0001, a, a, len(scope))
	case connects:
		return c.product(f.table, c.compile(f.of[0], scope), c.compile(f.of[1], scope), len(scope))
	}
	body := c.compile(f.of[0], append(slices.Clip(scope), f.left))
	if !isSet(f.left) {
		body = c.single(body, len(scope)+1, len(scope))
	}
	return c.project(body, len(scope))
}

func (c *compiler) marks(symbol, track int) bool { return symbol/c.letters()>>track&1 == 1 }

// comparison counts right − left, as far as the offset makes it matter.
func (c *compiler) comparison(f *formula, tracks, left, right int) *automaton {
	type state struct {
		left, right bool
		difference  int
	}
	far := max(f.offset, -f.offset) + 1
	return build(c, tracks, state{}, func(s state, symbol int) state {
		if s.left && !s.right {
			s.difference = min(s.difference+1, far)
		} else if s.right && !s.left {
			s.difference = max(s.difference-1, -far)
		}
		return state{s.left || c.marks(symbol, left), s.right || c.marks(symbol, right), s.difference}
	}, func(s state) bool {
		return s.left && s.right && f.table>>(1+max(-1, min(s.difference+f.offset, 1)))&1 == 1
	})
}

func (c *compiler) product(table int, a, b *automaton, tracks int) *automaton {
	return build(c, tracks, [2]int32{}, func(s [2]int32, symbol int) [2]int32 {
		return [2]int32{a.step(s[0], symbol), b.step(s[1], symbol)}
	}, func(s [2]int32) bool {
		row := table
		if a.accepts[s[0]] {
			row >>= 2
		}
		if b.accepts[s[1]] {
			row >>= 1
		}
		return row&1 == 1
	})
}

// single also demands that the track marks exactly one position.
func (c *compiler) single(a *automaton, tracks, track int) *automaton {
	once := build(c, tracks, 0, func(count, symbol int) int {
		if c.marks(symbol, track) {
			return min(count+1, 2)
		}
		return count
	}, func(count int) bool { return count == 1 })
	return c.product(and, a, once, tracks)
}

// project guesses the track above the given ones, by the subset construction. A subset is a bit for each state.
func (c *compiler) project(a *automaton, tracks int) *automaton {
	if c.err != nil {
		return nil
	}
	subset := make([]byte, (len(a.accepts)+7)/8)
	members := func(set string, visit func(state int32)) {
		c.effort += len(a.accepts) / 8
		for state := range int32(len(a.accepts)) {
			if set[state/8]>>(state%8)&1 == 1 {
				visit(state)
			}
		}
	}
	subset[0] = 1
	return build(c, tracks, string(subset), func(set string, symbol int) string {
		clear(subset)
		members(set, func(state int32) {
			for _, to := range [...]int32{a.step(state, symbol), a.step(state, symbol+a.symbols/2)} {
				subset[to/8] |= 1 << (to % 8)
			}
		})
		return string(subset)
	}, func(set string) (accepts bool) {
		members(set, func(state int32) { accepts = accepts || a.accepts[state] })
		return accepts
	})
}

// agreement compiles "every labelled position is as the formula says". Its tracks are the parameters, then the
// positive and the negative labels.
func (c *compiler) agreement(f *formula, parameters []string) *automaton {
	const positives, negatives = "Positive label", "Negative label" // no variable has a space in its name
	labelled := func(set string) *formula { return &formula{op: within, left: instance, right: set} }
	scope := append(slices.Clip(parameters), positives, negatives)
	// Confining the parameters first keeps the projection small.
	body := connect(or, connect(and, labelled(positives), negate(f)), connect(and, labelled(negatives), f))
	confine := func(a *automaton, tracks int) *automaton {
		for track := range parameters {
			a = c.single(a, tracks, track)
		}
		return a
	}
	mistake := c.single(confine(c.compile(body, append(slices.Clip(scope), instance)), len(scope)+1), len(scope)+1, len(scope))
	mistaken := c.project(mistake, len(scope))
	return confine(c.product(0b0001, mistaken, mistaken, len(scope)), len(scope))
}

package pattern

import (
	"bytes"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

//go:generate go run -C ../gen . -out ../pattern/run_amd64.s -stubs ../pattern/stubs_amd64.go -pkg pattern

const (
	groupTexts = 64
	headBytes  = column.Padding // past which it pays to notice that a result is settled
	together   = 6              // texts whose states fit in the processor's ordinary registers
)

// group is texts that are matched side by side, since each look-up waits for the last.
type group struct {
	heads        [groupTexts]*[headBytes]byte
	rows         [groupTexts]int
	lengths      [groupTexts]uint8 // at most headBytes
	states       [groupTexts]state // after those bytes
	len, longest int
}

var noHead [headBytes]byte

// gather takes the next observed texts, and returns the row after them.
func (g *group) gather(texts *column.Column, row, rows int) int {
	n, longest, states := uint(0), 0, texts.States[:rows]
	for ; uint(row) < uint(len(states)) && n < groupTexts; row++ {
		if states[row]&column.Observed != column.Observed {
			continue
		}
		head, length := texts.Head(row)
		length = min(length, headBytes)
		g.heads[n], g.lengths[n], g.rows[n], longest = head, uint8(length), row, max(longest, length)
		n++
	}
	for unused := n; unused < groupTexts; unused++ {
		g.heads[unused] = &noHead
	}
	g.len, g.longest = int(n), longest
	return row
}

func (g *group) run(a *automaton) {
	if a.small == nil {
		g.runPortable(a)
		return
	}
	g.states = a.small.starts
	runAVX512(&a.small.rowOf, &a.small.next, &g.heads, &g.lengths, &g.states, g.longest)
}

// runPortable lets some texts go on for as long as the longest of them lasts. Each byte is overwritten with the state
// after it, so no branch depends on where a text ends.
func (g *group) runPortable(a *automaton) {
	var trails [together][headBytes]byte
	for first := 0; first < g.len; first += together {
		lengths := g.lengths[first:min(first+together, g.len)]
		for i := range lengths {
			head := *g.heads[first+i] // which spares the call that an assignment makes in case of overlap
			trails[i] = head
		}
		a.overwrite(&trails, slices.Max(lengths))
		for i, length := range lengths {
			g.states[first+i] = a.start
			if length > 0 {
				g.states[first+i] = trails[i][length-1]
			}
		}
	}
}

func (a *automaton) overwrite(t *[together][headBytes]byte, length uint8) {
	next := a.next
	s0, s1, s2, s3, s4, s5 := a.start, a.start, a.start, a.start, a.start, a.start
	for i := range min(uint(length), headBytes) {
		s0 = next[t[0][i]][s0]
		t[0][i] = s0
		s1 = next[t[1][i]][s1]
		t[1][i] = s1
		s2 = next[t[2][i]][s2]
		t[2][i] = s2
		s3 = next[t[3][i]][s3]
		t[3][i] = s3
		s4 = next[t[4][i]][s4]
		t[4][i] = s4
		s5 = next[t[5][i]][s5]
		t[5][i] = s5
	}
}

// smallTable is an automaton's moves in 256 bytes, which vector registers can hold. Bytes with the same moves share a row.
type smallTable struct {
	rowOf  [256]uint8 // where in next each byte's row starts
	next   [256]state
	starts [groupTexts]state
}

// newSmallTable returns nil if the moves do not fit, or the processor could not use them.
func newSmallTable(a *automaton, states int) *smallTable {
	t, rows, used := &smallTable{starts: [groupTexts]state(bytes.Repeat([]state{a.start}, groupTexts))}, map[string]int{}, 0
	for c := range a.next {
		moves := a.next[c][:states]
		row, known := rows[string(moves)]
		if !known {
			if used+states > len(t.next) || !bitmap.HasAVX512 {
				return nil
			}
			row, rows[string(moves)] = used, used
			used += copy(t.next[used:], moves)
		}
		t.rowOf[c] = uint8(row)
	}
	return t
}

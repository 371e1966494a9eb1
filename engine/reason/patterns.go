package reason

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// A pattern past these limits is not even tried: it would most likely run out of steps, or never come again.
const (
	mostMasked = 64
	// The others apply only if more than a few unknowns are masked.
	fewMasked    = 2
	mostCoupling = 32  // facts that name several unknowns
	mostVariety  = 150 // the masked unknowns times the shown ones around them
)

// rowSet holds some rows of a batch, as the words of a bitmap that are not zero.
type rowSet []rowWord

type rowWord struct {
	index int
	bits  uint64
}

func (s rowSet) addTo(rows bitmap.Bitmap) {
	for _, w := range s {
		rows[w.index] |= w.bits
	}
}

// chunks fills a buffer with up to 64 of the rows at a time, and yields a mask of the places that it has filled.
func (s rowSet) chunks(buffer *[64]int32) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		n := 0
		for _, w := range s {
			for rest := w.bits; rest != 0; rest &= rest - 1 {
				buffer[n&63] = int32(64*w.index + bits.TrailingZeros64(rest))
				n++
				if n%64 == 0 && !yield(^uint64(0)) {
					return
				}
			}
		}
		if n%64 != 0 {
			yield(1<<(n%64) - 1)
		}
	}
}

// patterns groups rows by the masks that matter to a question. A pattern is the masked unknowns that the question
// names, those that share a fact with one of them, and so on. Whatever else a record masks is cut off by values that it
// shows, so a wide record has few patterns for each rule even if it has many as a whole.
type patterns struct {
	*arithmetic
	masks []bitmap.Bitmap // by unknown: the rows that mask it

	// The pattern at hand, which a visitor reads.
	question *linearQuestion
	masked   []int
	facts    []int // those that name a masked unknown

	visitor  patternVisitor
	queue    []int  // the unknowns whose masks matter
	queued   []bool // by unknown
	included []bool // by fact
	coupling int
	linking  int // how many of the masked unknowns link
	words    rowSet
	key      []byte
}

// patternVisitor takes the rows of the pattern at hand, unless that has no linking number.
type patternVisitor interface {
	visit(rows rowSet, tooLarge bool)
}

func (a *arithmetic) newPatterns() *patterns {
	return &patterns{
		arithmetic: a, masks: make([]bitmap.Bitmap, a.unknowns()), queued: make([]bool, a.unknowns()), included: make([]bool, len(a.facts)),
	}
}

// group visits each pattern among some rows. A question of consistency names no unknown, so each linking number starts
// patterns of its own, and a row may have several.
func (p *patterns) group(q *linearQuestion, rows bitmap.Bitmap, count int, visitor patternVisitor) {
	if p.words == nil { // a set of rows for each depth of split
		p.words = make(rowSet, 0, (mostMasked+2)*column.MaxRows/64)
	}
	p.question, p.visitor = q, visitor
	if len(q.own) > 0 {
		p.start(rows, count, q.own)
		return
	}
	for i := range q.linking {
		p.start(rows, count, q.linking[i:i+1])
	}
}

func (p *patterns) start(rows bitmap.Bitmap, count int, unknowns []int) {
	p.words = p.words[:0]
	for w := range (count + 63) / 64 {
		if word := rows.Within(w, 0, count); word != 0 {
			p.words = append(p.words, rowWord{w, word})
		}
	}
	p.enqueue(unknowns)
	p.split(p.words, 0)
	p.dequeue(0)
}

func (p *patterns) enqueue(unknowns []int) {
	for _, unknown := range unknowns {
		if !p.queued[unknown] {
			p.queued[unknown], p.queue = true, append(p.queue, unknown)
		}
	}
}

func (p *patterns) dequeue(keep int) {
	for _, unknown := range p.queue[keep:] {
		p.queued[unknown] = false
	}
	p.queue = p.queue[:keep]
}

// split parts the rows that mask each queued unknown from those that show it. It overwrites the set.
func (p *patterns) split(rows rowSet, next int) {
	for ; next < len(p.queue) && len(rows) > 0; next++ {
		mask, top := p.masks[p.queue[next]], len(p.words)
		hiding, hidden, shown := p.words[top:top+len(rows)], 0, 0
		for _, w := range rows {
			with, without := w.bits&mask[w.index], w.bits&^mask[w.index]
			hiding[hidden], rows[shown] = rowWord{w.index, with}, rowWord{w.index, without}
			hidden, shown = hidden+int((with|-with)>>63), shown+int((without|-without)>>63)
		}
		rows = rows[:shown]
		if hidden > 0 {
			p.words = p.words[:top+hidden]
			p.extend(hiding[:hidden], next)
			p.words = p.words[:top]
		}
	}
	if len(rows) > 0 && p.linking > 0 {
		p.visitor.visit(rows, len(p.masked) > fewMasked && len(p.masked)*(len(p.queue)-len(p.masked)) > mostVariety)
	}
}

// extend adds a queued unknown to the pattern, for the rows that mask it.
func (p *patterns) extend(rows rowSet, at int) {
	unknown, queued, facts, coupling, linking := p.queue[at], len(p.queue), len(p.facts), p.coupling, p.linking
	if p.question.links(unknown) {
		if len(p.question.own) == 0 && unknown < p.queue[0] {
			return // an earlier start has found this pattern
		}
		p.linking++
	}
	p.masked = append(p.masked, unknown)
	for _, f := range p.factsOf[unknown] {
		if !p.included[f] && len(p.question.parts) > 0 {
			unknowns := p.arithmetic.facts[f].variables
			p.included[f], p.facts, p.coupling = true, append(p.facts, f), p.coupling+min(len(unknowns)-1, 1)
			p.enqueue(unknowns)
		}
	}
	if len(p.masked) > mostMasked || len(p.masked) > fewMasked && p.coupling > mostCoupling {
		p.visitor.visit(rows, true)
	} else {
		p.split(rows, at+1)
	}
	for _, f := range p.facts[facts:] {
		p.included[f] = false
	}
	p.masked, p.facts, p.coupling, p.linking = p.masked[:len(p.masked)-1], p.facts[:facts], coupling, linking
	p.dequeue(queued)
}

// residual returns that of the pattern at hand. If lines is not nil, only those lines of knowledge count.
func (p *patterns) residual(lines []int) *residual {
	p.key = p.key[:0]
	for _, unknown := range p.masked {
		p.key = binary.AppendUvarint(p.key, uint64(1+unknown))
	}
	if lines != nil {
		p.key = append(p.key, 0)
	}
	for _, line := range lines {
		p.key = binary.AppendUvarint(p.key, uint64(line))
	}
	r, ok := p.residuals.get(p.question, p.key)
	if ok {
		return r
	}
	facts := p.facts
	if lines != nil {
		facts = p.from(facts, lines)
	}
	r = p.eliminate(p.question, p.masked, facts)
	p.residuals.add(p.question, p.key, r)
	return r
}

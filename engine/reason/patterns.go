package reason

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// A pattern past these limits is not even tried: it would most likely run out of steps.
const (
	mostMasked   = 64
	mostCoupling = 32 // facts that name several unknowns, unless few unknowns are masked
	fewMasked    = 2
)

// All the ways to mask so many of so many unknowns share one budget. So the less likely a pattern is to come again, the
// less time it may take.
const (
	sharedSteps = 1 << 25
	mostSteps   = 200_000 // for one formula: about 40 ms
	fewestSteps = 500     // that are worth a try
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
// shows, or that a definition gives, so a wide record has few patterns for each rule even if it has many as a whole.
type patterns struct {
	*arithmetic
	masks    []bitmap.Bitmap // by unknown: the rows that mask it
	solvable []bitmap.Bitmap // by definition: the rows that mask at most one of its unknowns

	// The pattern at hand, which a visitor reads.
	question *linearQuestion
	masked   []int
	solvedBy []int // for each of those: one more than the definition that gives its value, or 0
	relevant []int // the facts of those definitions, and all facts that name one of the others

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
		solvable: make([]bitmap.Bitmap, len(a.definitions)),
	}
}

// findSolvable follows any change to the masks of a part's unknowns.
func (p *patterns) findSolvable(of *part, count int) {
	for _, d := range of.definitions {
		if p.solvable[d] == nil {
			p.solvable[d] = bitmap.New(column.MaxRows)
		}
		for w := range bitmap.Words(count) {
			var some, several uint64
			for _, unknown := range p.definitions[d].unknowns {
				some, several = some|p.masks[unknown][w], several|some&p.masks[unknown][w]
			}
			p.solvable[d][w] = ^several
		}
	}
}

// group visits each pattern among some rows. A question of consistency names no unknown, so each linking number starts
// patterns of its own, and a row may have several.
func (p *patterns) group(q *linearQuestion, rows bitmap.Bitmap, count int, visitor patternVisitor) {
	if p.words == nil { // two sets of rows for each masked unknown
		p.words = make(rowSet, 0, 2*(mostMasked+2)*column.MaxRows/64)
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

// take moves the rows that a bitmap has to a new set on top of the others, and returns that and what is left.
func (p *patterns) take(rows rowSet, by bitmap.Bitmap) (taken, left rowSet) {
	top := len(p.words)
	taken = p.words[top : top+len(rows)]
	with, without := 0, 0
	for _, w := range rows {
		in, out := w.bits&by[w.index], w.bits&^by[w.index]
		taken[with], rows[without] = rowWord{w.index, in}, rowWord{w.index, out}
		with, without = with+int((in|-in)>>63), without+int((out|-out)>>63)
	}
	p.words = p.words[:top+with]
	return taken[:with], rows[:without]
}

func (p *patterns) release(taken rowSet) { p.words = p.words[:len(p.words)-len(taken)] }

// split parts the rows that mask each queued unknown from those that show it. It overwrites the set.
func (p *patterns) split(rows rowSet, next int) {
	if len(p.masked) > mostMasked || len(p.masked) > fewMasked && p.coupling > mostCoupling {
		p.visitor.visit(rows, true)
		return
	}
	for ; next < len(p.queue) && len(rows) > 0; next++ {
		var hiding rowSet
		hiding, rows = p.take(rows, p.masks[p.queue[next]])
		if len(hiding) > 0 {
			p.extend(hiding, next)
		}
		p.release(hiding)
	}
	if len(rows) > 0 && p.linking > 0 {
		p.visitor.visit(rows, p.steps() < fewestSteps)
	}
}

// steps is the budget of the pattern at hand.
func (p *patterns) steps() int {
	ways := 1
	for i := 0; i < min(len(p.masked), len(p.queue)-len(p.masked)) && ways < sharedSteps; i++ {
		ways = ways * (len(p.queue) - i) / (i + 1)
	}
	return min(sharedSteps/ways, mostSteps)
}

// extend adds a queued unknown to the pattern, for the rows that mask it.
func (p *patterns) extend(rows rowSet, at int) {
	unknown, depth, linking := p.queue[at], len(p.masked), p.linking
	informed, consistent := len(p.question.parts) > 0, len(p.question.own) > 0
	if p.question.links(unknown) {
		if !consistent && unknown < p.queue[0] {
			return // an earlier start has found this pattern
		}
		p.linking++
	}
	p.masked, p.solvedBy = append(p.masked, unknown), append(p.solvedBy, 0)
	queued, facts, coupling := len(p.queue), len(p.relevant), p.coupling
	// In a record that is known to be consistent, other facts add nothing to a value that a definition gives.
	for i := 0; informed && consistent && i < len(p.definitionsOf[unknown]) && len(rows) > 0; i++ {
		d := p.definitionsOf[unknown][i]
		var solved rowSet
		solved, rows = p.take(rows, p.solvable[d])
		if len(solved) > 0 {
			p.solvedBy[depth], p.relevant = 1+d, append(p.relevant, p.definitions[d].facts[:]...)
			p.split(solved, at+1)
			p.solvedBy[depth], p.relevant = 0, p.relevant[:facts]
		}
		p.release(solved)
	}
	if len(rows) > 0 {
		if informed {
			p.include(p.factsOf[unknown])
		}
		p.split(rows, at+1)
	}
	for _, f := range p.relevant[facts:] {
		p.included[f] = false
	}
	p.masked, p.solvedBy, p.relevant, p.coupling, p.linking = p.masked[:depth], p.solvedBy[:depth], p.relevant[:facts], coupling, linking
	p.dequeue(queued)
}

func (p *patterns) include(facts []int) {
	for _, f := range facts {
		if !p.included[f] {
			unknowns := p.facts[f].variables
			p.included[f], p.relevant, p.coupling = true, append(p.relevant, f), p.coupling+min(len(unknowns)-1, 1)
			p.enqueue(unknowns)
		}
	}
}

// residual returns that of the pattern at hand. If lines is not nil, only those lines of knowledge count.
func (p *patterns) residual(lines []int) *residual {
	p.key = p.key[:0]
	for i, unknown := range p.masked {
		p.key = binary.AppendUvarint(binary.AppendUvarint(p.key, uint64(1+unknown)), uint64(p.solvedBy[i]))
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
	facts := p.relevant
	if lines != nil {
		facts = p.from(facts, lines)
	}
	r = p.eliminate(p.question, p.masked, facts, p.steps())
	p.residuals.add(p.question, p.key, r)
	return r
}

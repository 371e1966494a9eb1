package search

import (
	"math"
	"slices"

	"pacstream/engine/proof"
)

// A row says that the weights of its true literals reach some bound. A clause is a row of weights 1, and a linear input
// is one row a side: propagating over it is the same as propagating over all the clauses that it implies.
type row struct {
	start, end int32 // its entries, heaviest first
	input      int32
	heaviest   int64
}

type entry struct {
	lit    lit
	weight int64
}

type occurrence struct {
	row    int32
	weight int64
}

// A cause is why a literal is true or an assignment fails: the index of a row, a lemma, or none.
type cause int32

const none cause = -1

// A propagator does unit propagation. It counts each row's slack instead of watching literals, so that it keeps
// nothing from one assignment to the next.
type propagator struct {
	*problem
	*meter
	rows        []row
	entries     []entry
	fullSlack   []int64 // by row, with nothing assigned
	tight       []int32 // the rows that force a literal, or fail, with nothing assigned
	occurrences []occurrence
	firstOf     []int32 // by lit: where its occurrences start
	reusable    bool    // the rows do not depend on the assignment

	slack    []int64
	value    []proof.Value // by lit
	position []int32       // by true lit: its place on the trail
	reason   []cause       // by true lit
	trail    []lit
	counted  int // the literals of the trail that slack accounts for
}

func (p *propagator) index() {
	p.rows, p.entries, p.fullSlack, p.tight = p.rows[:0], p.entries[:0], p.fullSlack[:0], p.tight[:0]
	p.reusable = true
	for i := range p.inputs {
		switch in := &p.inputs[i]; {
		case in.sides == nil:
			p.addClause(i, in.mentions)
		case in.linear:
			for _, side := range in.sides {
				p.addLinear(i, side)
			}
		default:
			p.reusable = false
			p.clauses(in, math.MaxInt, p.meter, func(clause []lit) {
				p.keep(48 + 32*len(clause))
				p.addClause(i, clause)
			})
		}
	}
	p.firstOf = make([]int32, len(p.known)+1)
	for _, e := range p.entries {
		p.firstOf[e.lit]++
	}
	for l := range p.known {
		p.firstOf[l+1] += p.firstOf[l]
	}
	p.occurrences = make([]occurrence, len(p.entries))
	for r := range slices.Backward(p.rows) {
		for _, e := range p.entriesOf(cause(r)) {
			p.firstOf[e.lit]--
			p.occurrences[p.firstOf[e.lit]] = occurrence{int32(r), e.weight}
		}
	}
	p.position, p.reason = make([]int32, len(p.known)), make([]cause, len(p.known))
}

func (p *propagator) addClause(input int, clause []lit) {
	for _, l := range clause {
		p.entries = append(p.entries, entry{l, 1})
	}
	p.addRow(input, len(clause), int64(len(clause)-1))
}

func (p *propagator) addLinear(input int, s sum) {
	for _, t := range slices.SortedStableFunc(slices.Values(s.terms), heavierFirst) {
		if t.weight > 0 {
			p.entries = append(p.entries, entry{t.lits[0], t.weight})
		} else {
			p.entries = append(p.entries, entry{t.lits[0].Not(), -t.weight})
		}
	}
	p.addRow(input, len(s.terms), s.slack())
}

// addRow makes a row of the last entries.
func (p *propagator) addRow(input, entries int, slack int64) {
	r := row{start: int32(len(p.entries) - entries), end: int32(len(p.entries)), input: int32(input)}
	if entries > 0 {
		r.heaviest = p.entries[r.start].weight
	}
	if slack < r.heaviest {
		p.tight = append(p.tight, int32(len(p.rows)))
	}
	p.rows, p.fullSlack = append(p.rows, r), append(p.fullSlack, slack)
}

func (p *propagator) entriesOf(r cause) []entry { return p.entries[p.rows[r].start:p.rows[r].end] }

func (p *propagator) occurrencesOf(l lit) []occurrence {
	return p.occurrences[p.firstOf[l]:p.firstOf[l+1]]
}

// begin applies the known values, which stay off the trail, and returns a row that they make false. Otherwise it puts
// the literals that they force on the trail.
func (p *propagator) begin() cause {
	if !p.reusable {
		p.index()
	}
	p.slack = append(p.slack[:0], p.fullSlack...)
	p.value = append(p.value[:0], p.known...)
	p.trail, p.counted = p.trail[:0], 0
	p.spend(len(p.known)/2 + len(p.rows)/8)
	always := len(p.tight)
	tight := p.tight
	for l, value := range p.known {
		if value != proof.False {
			continue
		}
		occurrences := p.occurrencesOf(lit(l))
		p.spend(len(occurrences))
		for _, o := range occurrences {
			before, heaviest := p.slack[o.row], p.rows[o.row].heaviest
			p.slack[o.row] -= o.weight
			if before >= heaviest && p.slack[o.row] < heaviest {
				tight = append(tight, o.row)
			}
		}
	}
	p.tight = tight[:always]
	for _, r := range tight {
		if p.slack[r] < 0 {
			return cause(r)
		}
		p.force(cause(r))
	}
	return none
}

func (p *propagator) assign(l lit, reason cause) {
	p.value[l], p.value[l.Not()] = proof.True, proof.False
	p.position[l], p.reason[l] = int32(len(p.trail)), reason
	p.trail = append(p.trail, l)
}

// force assigns the literals that the row cannot do without.
func (p *propagator) force(r cause) {
	slack := p.slack[r]
	for _, e := range p.entriesOf(r) {
		if e.weight <= slack {
			break
		}
		p.spend(1)
		if p.value[e.lit] == proof.Hidden {
			p.assign(e.lit, r)
		}
	}
}

// propagate returns a false row, or none once nothing more is forced. After a false row it can be called again to go on.
func (p *propagator) propagate() cause {
	conflict := none
	for conflict == none && p.counted < len(p.trail) && p.spent.Steps <= p.budget.Steps {
		occurrences := p.occurrencesOf(p.trail[p.counted].Not())
		p.counted++
		p.spend(1 + len(occurrences))
		for _, o := range occurrences {
			p.slack[o.row] -= o.weight
			if slack := p.slack[o.row]; slack < 0 {
				conflict = cause(o.row)
			} else if slack < p.rows[o.row].heaviest {
				p.force(cause(o.row))
			}
		}
	}
	return conflict
}

// undo shortens the trail to the given length.
func (p *propagator) undo(length int) {
	for _, l := range p.trail[length:max(length, p.counted)] {
		for _, o := range p.occurrencesOf(l.Not()) {
			p.slack[o.row] += o.weight
		}
	}
	for _, l := range p.trail[length:] {
		p.value[l], p.value[l.Not()] = proof.Hidden, proof.Hidden
	}
	p.trail, p.counted = p.trail[:length], min(p.counted, length)
}

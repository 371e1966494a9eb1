package reason

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/reals"
)

// refiner takes from a judge's outcomes what the numbers rule out.
type refiner struct {
	*patterns
	atoms   *atom.Reader
	indexes []int // by unknown: a number's column
	batch   *column.Batch
	records reals.Records

	active      []int // the unknowns of all the tasks
	consistency []*task
	rules       []*task // those without knowledge first
	taskOf      map[*question]*task

	columns   []*column.Column // by unknown
	infinite  map[int]bitmap.Bitmap
	anyRow    bitmap.Bitmap
	scratch   bitmap.Bitmap
	classes   [][]float64
	chunk     [64]int32
	bounds    *bounds // made when first needed
	hasBounds bool    // some row of this batch is over budget
}

// task is a question, and where its answers go.
type task struct {
	*refiner
	question *linearQuestion
	answers  []bitmap.Bitmap // by formula: the rows in which it may be true
	without  []bitmap.Bitmap // the same without knowledge, or nil
	// exhaustive says that a consistent record makes one of the formulas true.
	exhaustive bool

	open       bitmap.Bitmap // the rows that a circuit left to it
	overBudget bitmap.Bitmap
}

func (j *Judge) newRefiner() *refiner {
	a := j.program.arithmetic
	r := &refiner{
		patterns: a.newPatterns(), atoms: j.atoms, indexes: make([]int, a.unknowns()), columns: make([]*column.Column, a.unknowns()),
		taskOf: map[*question]*task{}, infinite: map[int]bitmap.Bitmap{}, anyRow: bitmap.New(column.MaxRows), scratch: bitmap.New(column.MaxRows),
	}
	r.records = reals.Records{Floats: make([][]float64, a.unknowns()), Long: bitmap.New(column.MaxRows)}
	r.records.Compare = func(sum reals.Polynomial, number *big.Rat, row int) int {
		return r.atoms.Compare(sum, number, r.columns, row)
	}
	for unknown := len(a.table.Variables); unknown < a.unknowns(); unknown++ {
		r.indexes[unknown] = j.atoms.Column(a.number(unknown).Expr)
	}
	for _, p := range a.parts {
		if p.consistency != nil {
			r.consistency = append(r.consistency, r.newTask(p.consistency, atom.Bitmaps(1)))
		}
	}
	for _, informed := range []bool{false, true} {
		for _, rule := range j.program.rules {
			q, without := rule.uninformed, []bitmap.Bitmap(nil)
			if informed {
				q, without = rule.informed, j.answers(rule.uninformed)
			}
			if q.linear != nil && r.taskOf[q] == nil {
				t := r.newTask(q.linear, j.answers(q))
				t.without, t.exhaustive, r.taskOf[q], r.rules = without, true, t, append(r.rules, t)
			}
		}
	}
	return r
}

func (r *refiner) newTask(q *linearQuestion, answers []bitmap.Bitmap) *task {
	for _, unknown := range q.all {
		if r.masks[unknown] == nil {
			r.masks[unknown], r.active = bitmap.New(column.MaxRows), append(r.active, unknown)
		}
	}
	return &task{refiner: r, question: q, answers: answers, open: bitmap.New(column.MaxRows), overBudget: bitmap.New(column.MaxRows)}
}

// read follows the reading of atoms.
func (r *refiner) read(b *column.Batch) {
	r.batch = b
	for unknown := len(r.table.Variables); unknown < len(r.columns); unknown++ {
		r.columns[unknown] = &b.Columns[r.indexes[unknown]]
		r.records.Floats[unknown] = r.columns[unknown].Numbers
	}
	clear(r.infinite)
	clear(r.records.Long)
	for _, unknown := range r.active {
		mask, c := r.masks[unknown][:bitmap.Words(b.Len)], r.columns[unknown]
		if c == nil {
			bit := r.table.Variables[unknown].FirstBit
			for w := range mask {
				mask[w] = r.atoms.CanBeTrue[bit][w] & r.atoms.CanBeFalse[bit][w]
			}
			continue
		}
		bitmap.Below(c.Numbers[:b.Len], math.Inf(1), r.anyRow)
		bitmap.Below(c.Numbers[:b.Len], -math.MaxFloat64, r.scratch)
		for w := range mask {
			mask[w], r.scratch[w] = ^c.Observed[w], c.Observed[w]&(r.scratch[w]|^r.anyRow[w])
			r.records.Long[w] |= c.Long[w]
		}
		if r.scratch.Any(0, b.Len) {
			r.infinite[unknown] = slices.Clone(r.scratch)
		}
	}
	for _, p := range r.parts {
		if len(p.definitions) > 0 && !slices.ContainsFunc(p.unknowns, func(unknown int) bool { return r.masks[unknown] == nil }) {
			r.findSolvable(p, b.Len)
		}
	}
}

// refine adds to the contradictions, and narrows the outcomes of the rules.
func (r *refiner) refine(contradictions bitmap.Bitmap) {
	words := bitmap.Words(r.batch.Len)
	r.hasBounds = false
	for _, t := range r.consistency {
		for w := range words {
			t.open[w], t.answers[0][w] = ^contradictions[w], ^uint64(0)
		}
		t.run()
		for w := range words {
			contradictions[w] |= ^t.answers[0][w]
		}
	}
	for _, t := range r.rules {
		o := Outcome{t.answers[0], t.answers[1], t.answers[2]}
		for w := range words {
			t.open[w] = o.unknown(w)
			if t.without != nil {
				t.open[w] &^= contradictions[w]
			}
		}
		t.run()
	}
	if r.hasBounds {
		r.propagateBounds(contradictions)
	}
}

// run leaves alone the rows in which a number is infinite, since the laws of arithmetic fail there.
func (t *task) run() {
	clear(t.overBudget[:bitmap.Words(t.batch.Len)])
	for unknown, rows := range t.infinite {
		if _, found := slices.BinarySearch(t.question.all, unknown); found {
			for w := range rows {
				t.open[w] &^= rows[w]
			}
		}
	}
	t.group(t.question, t.open, t.batch.Len, t)
}

func (t *task) visit(rows rowSet, tooLarge bool) {
	var left *residual
	if !tooLarge {
		left = t.residual(nil)
	}
	if tooLarge || left.checks == nil {
		t.hasBounds = true
		rows.addTo(t.overBudget)
		return
	}
	for filled := range rows.chunks(&t.chunk) {
		possible := t.possible(filled)
		t.readClasses(left, filled)
		// Most records pass, and the last outcome that is left needs no check. So passing goes last.
		for i := len(t.answers) - 1; i >= 0; i-- {
			wanted := possible[i]
			if t.exhaustive {
				wanted &= possible[(i+1)%3] | possible[(i+2)%3]
			}
			impossible := wanted &^ t.records.Holds(&left.checks[i], &t.chunk, wanted)
			possible[i] &^= impossible
			for ; impossible != 0; impossible &= impossible - 1 {
				t.answers[i].Clear(int(t.chunk[bits.TrailingZeros64(impossible)&63]))
			}
		}
	}
}

// possible returns, for each formula, the rows of the chunk in which a circuit found that it may be true.
func (t *task) possible(filled uint64) (possible [OutOfScope + 1]uint64) {
	if t.exhaustive && t.question.formulas[OutOfScope] == falsity { // what is unknown can then both pass and fail
		return [...]uint64{filled, filled, 0}
	}
	for i, answers := range t.answers {
		for k, row := range t.chunk[:bits.Len64(filled)] {
			possible[i] |= answers[row>>6] >> (row & 63) & 1 << k
		}
	}
	return possible
}

// readClasses gives the classes that a residual tests their values in the rows of the chunk.
func (r *refiner) readClasses(left *residual, filled uint64) {
	for i, unknown := range left.classes {
		if i == len(r.classes) {
			r.classes = append(r.classes, make([]float64, column.MaxRows))
		}
		r.records.Floats[unknown] = r.classes[i]
		for _, row := range r.chunk[:bits.Len64(filled)] {
			r.classes[i][row] = float64(r.atoms.Class(r.table.Variables[unknown], int(row)))
		}
	}
}

// shown returns the exact value of an unknown in a row, or nil if it is masked or infinite.
func (r *refiner) shown(unknown, row int) *big.Rat {
	switch c := r.columns[unknown]; {
	case r.hides(unknown, row):
		return nil
	case c != nil:
		return c.Exact(row)
	}
	return big.NewRat(int64(r.atoms.Class(r.table.Variables[unknown], row)), 1)
}

func (r *refiner) hides(unknown, row int) bool {
	if c := r.columns[unknown]; c != nil {
		return !c.Observed.Get(row)
	}
	return r.atoms.Class(r.table.Variables[unknown], row) == atom.Masked
}

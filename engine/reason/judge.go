package reason

import (
	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/column"
)

// Outcome says, for each row, what some completion of it does with a rule: When and Expect are true (CanPass), When is
// true and Expect false (CanFail), or When is false (CanSkip). A row with only one bit set is proved, refuted or out of
// scope; any other is unknown.
type Outcome struct{ CanPass, CanFail, CanSkip bitmap.Bitmap }

// unknown returns one word of the rows that have several bits set.
func (o Outcome) unknown(w int) uint64 {
	return o.CanPass[w]&o.CanFail[w] | (o.CanPass[w]|o.CanFail[w])&o.CanSkip[w]
}

// Judge applies a Program to batches. It is for one goroutine at a time.
type Judge struct {
	program        *Program
	atoms          *atom.Reader
	runner         *runner
	searchers      map[*question]*searcher
	rows           int
	contradictions bitmap.Bitmap
	contradicted   bool
	overBudget     bitmap.Bitmap
	equations      map[int][]equation // by rule, found when first needed
	offByRounding  bitmap.Bitmap
	refiner        *refiner // nil if no condition names a number
	blame          *blame   // made when first needed
}

// NewJudge adds the fields that the program reads to the schema.
func (p *Program) NewJudge(schema *column.Schema) *Judge {
	atoms := p.table.NewReader(schema)
	j := &Judge{
		program: p, atoms: atoms, runner: p.plan.newRunner(atoms), searchers: map[*question]*searcher{},
		contradictions: bitmap.New(column.MaxRows), overBudget: bitmap.New(column.MaxRows),
		equations: map[int][]equation{}, offByRounding: bitmap.New(column.MaxRows),
	}
	for _, q := range p.plan.questions {
		if q.goals != nil {
			j.searchers[q] = newSearcher(q)
		}
	}
	if p.arithmetic != nil {
		j.refiner = j.newRefiner()
	}
	return j
}

// Judge works out the outcomes for a sealed batch. They are valid until the next call. Only a Search, or a pattern of
// masks that arithmetic meets for the first time, allocates.
func (j *Judge) Judge(b *column.Batch) {
	j.rows = b.Len
	j.atoms.Read(b)
	j.runner.run(b.Len)
	for _, s := range j.searchers {
		s.run(j)
	}
	j.findContradictions()
	if j.refiner != nil {
		j.refiner.read(b)
		j.refiner.refine(j.contradictions)
	}
	j.contradicted = j.contradictions.Any(0, j.rows)
	if !j.contradicted {
		return
	}
	for _, r := range j.program.rules {
		if r.informed == r.uninformed {
			continue
		}
		for i, informed := range j.answers(r.informed) {
			uninformed := j.answers(r.uninformed)[i]
			for w, contradicts := range j.contradictions[:bitmap.Words(j.rows)] {
				informed[w] = informed[w]&^contradicts | uninformed[w]&contradicts
			}
		}
	}
}

func (j *Judge) answers(q *question) []bitmap.Bitmap {
	return j.runner.out[q.output:][:len(q.formulas)]
}

func (j *Judge) findContradictions() {
	contradictions := j.contradictions[:bitmap.Words(j.rows)]
	clear(contradictions)
	for _, q := range j.program.consistency {
		for w, consistent := range j.answers(q)[0][:len(contradictions)] {
			contradictions[w] |= ^consistent
		}
	}
	// Propagation may miss a contradiction at first, and then meet it under every outcome of a rule.
	for _, r := range j.program.rules {
		if r.informed.propagated {
			o, bare := j.outcome(r.informed), j.outcome(r.uninformed)
			for w := range contradictions {
				// What is impossible with no knowledge, which may have had a circuit, stays so.
				o.CanPass[w] &= bare.CanPass[w]
				o.CanFail[w] &= bare.CanFail[w]
				o.CanSkip[w] &= bare.CanSkip[w]
				contradictions[w] |= ^(o.CanPass[w] | o.CanFail[w] | o.CanSkip[w])
			}
		}
	}
}

func (j *Judge) outcome(q *question) Outcome {
	answers := j.answers(q)
	return Outcome{answers[0], answers[1], answers[2]}
}

// Outcome judges a rule with the knowledge, except in rows that contradict it.
func (j *Judge) Outcome(rule int) Outcome { return j.outcome(j.program.rules[rule].informed) }

// WithoutKnowledge judges a rule as if there were no knowledge, values, min or max.
func (j *Judge) WithoutKnowledge(rule int) Outcome {
	return j.outcome(j.program.rules[rule].uninformed)
}

// OverBudget returns the rows that are unknown after a search or an elimination was cut short, or nil for a rule that
// needs neither. They are valid until the next call.
func (j *Judge) OverBudget(rule int) bitmap.Bitmap {
	r := j.program.rules[rule]
	if r.Search == nil && r.informed.linear == nil {
		return nil
	}
	over := j.overBudget[:bitmap.Words(j.rows)]
	clear(over)
	add := func(rows bitmap.Bitmap, q *question) {
		for w, contradicts := range j.contradictions[:len(over)] {
			if q == r.informed {
				over[w] |= rows[w] &^ contradicts & j.Outcome(rule).unknown(w)
			}
			if q == r.uninformed {
				over[w] |= rows[w] & contradicts & j.Outcome(rule).unknown(w)
			}
		}
	}
	for _, q := range []*question{r.informed, r.uninformed} {
		if s := j.searchers[q]; s != nil {
			add(s.overBudget, q)
		}
		if q.linear != nil {
			add(j.refiner.taskOf[q].overBudget, q)
		}
	}
	return j.overBudget
}

// Contradictions returns the rows that have no completion.
func (j *Judge) Contradictions() bitmap.Bitmap { return j.contradictions }

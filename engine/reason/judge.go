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

// Judge applies a Program to batches. It is for one goroutine at a time.
type Judge struct {
	program        *Program
	atoms          *atom.Reader
	runner         *runner
	rows           int
	contradictions bitmap.Bitmap
	contradicted   bool
	blame          *blame // made when first needed
}

// NewJudge adds the fields that the program reads to the schema.
func (p *Program) NewJudge(schema *column.Schema) *Judge {
	atoms := p.table.NewReader(schema)
	return &Judge{program: p, atoms: atoms, runner: p.plan.newRunner(atoms), contradictions: bitmap.New(column.MaxRows)}
}

// Judge works out the outcomes for a sealed batch. They are valid until the next call.
func (j *Judge) Judge(b *column.Batch) {
	j.rows = b.Len
	j.atoms.Read(b)
	j.runner.run(b.Len)
	j.findContradictions()
	if !j.contradicted {
		return
	}
	for _, r := range j.program.rules {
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
			o := j.outcome(r.informed)
			for w := range contradictions {
				contradictions[w] |= ^(o.CanPass[w] | o.CanFail[w] | o.CanSkip[w])
			}
		}
	}
	j.contradicted = contradictions.Count(0, j.rows) > 0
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

// Contradictions returns the rows that have no completion.
func (j *Judge) Contradictions() bitmap.Bitmap { return j.contradictions }

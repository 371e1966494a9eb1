package reason

import (
	"maps"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2/simplelru"

	"pacstream/engine/bitmap"
	"pacstream/engine/column"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/search"
)

// DefaultSteps keeps one search to a fraction of a millisecond, so that a hard rule cannot stall the others.
const DefaultSteps = 100_000

// searchBytes bounds what one search keeps, whatever its steps.
const searchBytes = 32 << 20

// Search asks that a rule be judged by a bounded proof system, in the records that unit propagation leaves unknown.
type Search struct {
	System proof.System
	Steps  int64 // for each search; zero is DefaultSteps
}

// goal is one outcome of a rule, with the knowledge: refuting it rules the outcome out.
type goal struct {
	*encoding
	search    Search
	variables []int
}

func (g *goal) newProver() (*search.Prover, error) {
	return search.New(g.constraints, g.search.System, proof.Budget{Steps: g.search.Steps, Bytes: searchBytes})
}

// searchFor takes a question away from the circuits.
func (p *Program) searchFor(q *question, s Search) error {
	q.propagated = true
	for _, formula := range q.formulas {
		e := newEncoding(p.formulas, q.given, s.System.Degree > 0)
		e.assert(formula, fromQuery)
		g := &goal{e, s, slices.Sorted(maps.Keys(e.cuts))}
		if _, err := g.newProver(); err != nil {
			return err
		}
		q.goals = append(q.goals, g)
	}
	return nil
}

// searcher runs the searches of one question. Records with the same restriction share one.
type searcher struct {
	question   *question
	provers    []*search.Prover
	cache      *lru.LRU[string, proof.Outcome]
	overBudget bitmap.Bitmap

	key      []byte
	literals []logic.Lit
	given    proof.Assignment
}

func newSearcher(q *question) *searcher {
	s := &searcher{question: q, cache: newCache[proof.Outcome](), overBudget: bitmap.New(column.MaxRows)}
	for _, g := range q.goals {
		prover, _ := g.newProver() // Compile has tried the same
		s.provers = append(s.provers, prover)
	}
	return s
}

func (s *searcher) run(j *Judge) {
	o := j.outcome(s.question)
	for w := range bitmap.Words(j.rows) {
		s.overBudget[w] = o.unknown(w)
	}
	for row := range s.overBudget.Ones(0, j.rows) {
		cutShort := false
		for i, possible := range j.answers(s.question) {
			if !possible.Get(row) {
				continue
			}
			switch s.refute(j, i, row) {
			case proof.Refuted:
				possible.Clear(row)
			case proof.OverBudget:
				cutShort = true
			}
		}
		if !cutShort {
			s.overBudget.Clear(row)
		}
	}
}

func (s *searcher) refute(j *Judge, i, row int) proof.Outcome {
	g := s.question.goals[i]
	s.key = j.restriction(append(s.key[:0], byte(i)), g.variables, row)
	outcome, ok := s.cache.Get(string(s.key))
	if ok {
		return outcome
	}
	s.literals = g.observe(j.classes(row), s.literals[:0])
	s.given = append(s.given[:0], make(proof.Assignment, len(g.meanings))...)
	for _, l := range s.literals {
		s.given.Set(l)
	}
	outcome = s.provers[i].Refute(s.given)
	s.cache.Add(string(s.key), outcome)
	return outcome
}

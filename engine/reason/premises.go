package reason

import (
	"cmp"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

const (
	// A survey ends when it holds this many different restrictions, or this many bytes of them.
	mostRestrictions = 1 << 16
	mostSurveyBytes  = 16 << 20

	mostCandidates = 64
	mostPremises   = 10
)

// Survey finds the premises that the data supplies for a rule. Juba's procedure relies on such premises without ever
// building them; here they are built, from the reasons why single records are proved.
type Survey struct {
	// InScope and Proved count among the Records surveyed. Those that contradict the knowledge are in neither.
	Records, InScope, Proved, Contradictions int64
	// Computed counts the Proved records that take arithmetic on their values, and so meet no premise.
	Computed int64

	judge     *Judge
	rule      int
	encoding  *encoding
	variables []int
	counts    map[string]int64 // of the proved records, by restriction
	broken    []int64          // the records that break each line
	bytes     int
}

// Premise is a conjunction of conditions from which the rule follows by some lines of knowledge.
type Premise struct {
	Conditions []*lang.Expr
	Lines      []*lang.Expr
	Support    int64 // the records seen to meet it
	Added      int64 // those of them that meet no earlier premise
}

// NewSurvey starts a survey of the batches that the judge is about to see.
func (j *Judge) NewSurvey(rule int) *Survey {
	q := j.program.rules[rule].informed
	e := newEncoding(j.program.formulas, q.given, false)
	e.literal(q.formulas[Proved])
	return &Survey{
		judge: j, rule: rule, encoding: e, variables: slices.Sorted(maps.Keys(e.cuts)), counts: map[string]int64{},
		broken: make([]int64, len(j.program.lines)),
	}
}

// Add takes in the last batch, and reports whether there is room for more.
func (s *Survey) Add() bool {
	j := s.judge
	var key []byte
	row := 0
	for ; row < j.rows && len(s.counts) < mostRestrictions && s.bytes <= mostSurveyBytes; row++ {
		s.Records++
		result := j.Outcome(s.rule).At(row)
		if result == OutOfScope || j.contradictions.Get(row) {
			continue
		}
		s.InScope++
		if result != Proved {
			continue
		}
		s.Proved++
		if q := j.program.rules[s.rule].informed; q.linear != nil && j.refiner.taskOf[q].open.Get(row) {
			s.Computed++
			continue
		}
		key = j.restriction(key[:0], s.variables, row)
		s.counts[string(key)]++
		if s.counts[string(key)] == 1 {
			s.bytes += len(key)
		}
	}
	s.Contradictions += int64(j.contradictions.Count(0, row))
	for line, rows := range j.Broken() {
		s.broken[line] += int64(rows.Count(0, row))
	}
	return row == j.rows
}

// Broken yields the lines of knowledge that surveyed records contradict, each with the number of those.
func (s *Survey) Broken() iter.Seq2[*lang.Expr, int64] {
	return func(yield func(*lang.Expr, int64) bool) {
		for line, records := range s.broken {
			if records > 0 && !yield(s.judge.program.lines[line], records) {
				return
			}
		}
	}
}

// witnessed is a condition with the restrictions that show it to be true.
type witnessed struct {
	claim
	rows    bitmap.Bitmap
	support int64
}

// Premises returns a few premises that together cover the proved records, or most of them, the broadest first.
func (s *Survey) Premises() (premises []Premise) {
	keys := slices.SortedFunc(maps.Keys(s.counts), func(a, b string) int { return cmp.Or(cmp.Compare(s.counts[b], s.counts[a]), cmp.Compare(a, b)) })
	weights := lists.Map(keys, func(key string) int64 { return s.counts[key] })
	candidates, covers := s.candidates(s.witnesses(keys, weights), len(keys))
	for i := range candidates {
		candidates[i].Support = weigh(covers[i], weights)
	}
	for len(premises) < mostPremises {
		best := -1
		for i := range candidates {
			candidates[i].Added = weigh(covers[i], weights)
			if best < 0 || candidates[i].Added > candidates[best].Added {
				best = i
			}
		}
		if best < 0 || candidates[best].Added == 0 {
			break
		}
		premises = append(premises, candidates[best])
		for row := range covers[best].Ones(0, len(keys)) {
			weights[row] = 0
		}
	}
	return premises
}

func weigh(rows bitmap.Bitmap, weights []int64) (total int64) {
	for row := range rows.Ones(0, len(weights)) {
		total += weights[row]
	}
	return total
}

// witnesses returns the predicates of the rule and its knowledge, and their opposites, the best supported first.
func (s *Survey) witnesses(keys []string, weights []int64) []witnessed {
	p := s.judge.program
	r := p.rules[s.rule]
	conditions := []*lang.Expr{cmp.Or(r.When, r.Expect), r.Expect}
	for _, c := range r.informed.given {
		for i, fact := range c.facts {
			if i == 0 || fact.line != c.facts[i-1].line {
				conditions = append(conditions, p.lines[fact.line])
			}
		}
	}
	var all []witnessed
	var refs []ref
	seen := map[ref]bool{falsity: true}
	for _, condition := range conditions {
		for part := range condition.All() {
			if formula := p.refs[part]; p.table.Tests(part) != nil && !seen[formula&^1] {
				l := s.encoding.literal(formula)
				seen[formula&^1], refs = true, append(refs, formula)
				all = append(all, witnessed{claim: claim{l, part}, rows: bitmap.New(len(keys))}, witnessed{claim: claim{-l, part.Negation()}, rows: bitmap.New(len(keys))})
			}
		}
	}
	classes := slices.Repeat([]int{atom.Masked}, len(p.table.Variables))
	for row, key := range keys {
		rest := []byte(key)
		for _, v := range s.variables {
			class, size := binary.Varint(rest)
			classes[v], rest = int(class), rest[size:]
		}
		for i, formula := range refs {
			if value := p.evaluate(formula, classes); value != 0 {
				w := &all[2*i+(1-value)/2]
				w.rows.Set(row)
				w.support += weights[row]
			}
		}
	}
	slices.SortStableFunc(all, func(a, b witnessed) int { return cmp.Compare(b.support, a.support) })
	return all
}

// evaluate gives a predicate the value 1 for true, -1 for false or 0 for unknown.
func (f *formulas) evaluate(r ref, classes []int) int {
	g, value := f.gate(r), 1
	switch {
	case r.negated():
		return -f.evaluate(r.not(), classes)
	case g.kind == cutGate && classes[g.variable] == atom.Masked:
		return 0
	case g.kind == cutGate && int64(classes[g.variable]) < g.bound:
		return -1
	}
	for _, arg := range g.args {
		value = min(value, f.evaluate(arg, classes))
	}
	return value
}

// candidates generalises the commonest restriction that is not yet covered, again and again. It drops the conditions
// with the least support first, so that the broadest remain.
func (s *Survey) candidates(all []witnessed, rows int) (candidates []Premise, covers []bitmap.Bitmap) {
	p := s.judge.program
	denial := -s.encoding.literal(p.rules[s.rule].informed.formulas[Proved])
	solver := s.encoding.newSolver()
	assume := func(conditions []witnessed) []logic.Lit {
		assumed := []logic.Lit{denial}
		for _, c := range conditions {
			assumed = append(assumed, c.literal)
		}
		return assumed
	}
	for row, tries := 0, 0; row < rows && tries < mostCandidates; row++ {
		if slices.ContainsFunc(covers, func(cover bitmap.Bitmap) bool { return cover.Get(row) }) {
			continue
		}
		tries++
		conditions := lists.Without(all, func(w witnessed) bool { return !w.rows.Get(row) })
		found := solver.solve(assume(conditions), everyLine)
		if found.verdict != unsatisfiable {
			continue
		}
		if len(conditions) > mostTries {
			conditions = slices.DeleteFunc(conditions, func(w witnessed) bool { return !slices.Contains(found.assumptions, w.literal) })
		}
		conditions = shrink(conditions, func(fewer []witnessed) bool { return solver.solve(assume(fewer), everyLine).verdict == unsatisfiable })
		var premise Premise
		cover := slices.Repeat(bitmap.Bitmap{^uint64(0)}, bitmap.Words(rows))
		for _, c := range conditions {
			premise.Conditions = append(premise.Conditions, c.words)
			for w := range cover {
				cover[w] &= c.rows[w]
			}
		}
		for _, line := range solver.fewestLines(assume(conditions), solver.solve(assume(conditions), everyLine).origins) {
			premise.Lines = append(premise.Lines, p.lines[line])
		}
		candidates, covers = append(candidates, premise), append(covers, cover)
	}
	return candidates, covers
}

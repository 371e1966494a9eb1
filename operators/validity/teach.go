package validity

import (
	"slices"
	"sync"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/proof/biasgap"
	"pacstream/engine/reason"
	"pacstream/engine/wire"
	"pacstream/operators/learnedclauses"
)

// taught is the rules, compiled with one version of the learned clauses. It is immutable.
type taught struct {
	version  int64
	programs []*reason.Program // up to two for each set of clauses
	places   map[int]taughtPlace
}

type taughtPlace struct{ program, rule int }

// taughtCache spares workers from compiling again when only another part of a plan has changed.
type taughtCache struct {
	sync.Mutex
	latest *taught
	key    string
}

func (o *Operator) teach(knowledge *learnedclauses.Knowledge) *taught {
	o.taught.Lock()
	defer o.taught.Unlock()
	key := string(wire.Append(nil, knowledge.Code))
	if key == o.taught.key {
		return o.taught.latest
	}
	t := &taught{version: knowledge.Version, places: map[int]taughtPlace{}}
	for _, set := range knowledge.Sets {
		t.add(o, knowledge.Atoms, set, true)
		t.add(o, knowledge.Atoms, set, false)
	}
	o.taught.latest, o.taught.key = t, key
	return t
}

// add compiles the rules of a set that use the rules file's knowledge, or those that do not. No clause may link the
// latter to it, since they are not guarded against its breaking.
func (t *taught) add(o *Operator, atoms []string, set learnedclauses.Set, informed bool) {
	var served []int
	for i := range o.rules {
		if r := &o.rules[i]; r.Independent && r.UsesKnowledge == informed && learnedclauses.Target(r.Claim.Rule) == set.Validity && o.isTaught(r) {
			served = append(served, i)
		}
	}
	if served == nil {
		return
	}
	// Clauses that clash with the knowledge, or with a rule's types, prove nothing: the rules go without them.
	if program, err := o.compileWith(atoms, set.Clauses, served, informed); err == nil {
		for place, i := range served {
			t.places[i] = taughtPlace{len(t.programs), place}
		}
		t.programs = append(t.programs, program)
	}
}

func (o *Operator) compileWith(atoms []string, clauses []logic.Clause, served []int, informed bool) (*reason.Program, error) {
	s := shortener{literals: map[string]logic.Lit{}, exprs: map[logic.Lit]*lang.Expr{}}
	s.Add(clauses...)
	var lines []*lang.Expr
	for _, clause := range clauses {
		for _, l := range clause {
			atom, err := lang.Parse(lang.Source{Text: atoms[l.Var()-1]})
			if err != nil {
				return nil, err
			}
			s.name(logic.Lit(l.Var()), atom)
			s.name(logic.Lit(l.Var()).Not(), atom.Negated())
		}
		lines = append(lines, s.exprs[clause[0]].Combine(lang.Or, s.spell(clause)...))
	}
	conditions := o.Conditions()
	rules := make([]reason.Rule, len(served))
	for place, i := range served {
		rules[place] = o.rules[i].Rule
		rules[place].Expect = s.shorten(rules[place].Expect)
		conditions = append(conditions, rules[place].Expect)
	}
	types, err := o.background.Types(slices.Concat(conditions, lines))
	if err != nil {
		return nil, err
	}
	if !informed {
		return reason.Compile(types.WithoutKnowledge(), lines, rules)
	}
	return reason.Compile(types, slices.Concat(o.background.Knowledge, lines), rules)
}

// shortener is the literal elimination of the bias-gap algorithm, applied to a rule. It lets a bounded proof system, or
// unit propagation, find proofs that the rule's wide clauses would put out of reach.
type shortener struct {
	biasgap.Eliminator
	literals map[string]logic.Lit
	exprs    map[logic.Lit]*lang.Expr
}

func (s *shortener) name(l logic.Lit, e *lang.Expr) { s.literals[e.String()], s.exprs[l] = l, e }

func (s *shortener) spell(clause logic.Clause) []*lang.Expr {
	return lists.Map(clause, func(l logic.Lit) *lang.Expr { return s.exprs[l] })
}

// shorten returns a condition that is equivalent to the given one wherever the clauses hold.
func (s *shortener) shorten(e *lang.Expr) *lang.Expr {
	if !e.Op.Connective() {
		return e
	}
	// A conjunction is false just where the clause of its negated literals is true.
	sign := map[lang.Op]logic.Lit{lang.Or: 1, lang.And: -1}[e.Op]
	var args []*lang.Expr
	var clause logic.Clause
	for _, arg := range e.Args {
		if l := sign * s.literals[arg.String()]; l != 0 {
			clause = append(clause, l)
		} else {
			args = append(args, s.shorten(arg))
		}
	}
	for _, l := range s.Shorten(clause) {
		args = append(args, s.exprs[sign*l])
	}
	return e.Combine(e.Op, args...)
}

package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/learn/dnf"
	"pacstream/engine/lists"
)

const (
	maxRadius = 4
	// maxWalks bounds the walks from one node, which number up to the degree to the power of the radius.
	maxWalks = 1 << 18
	// maxFacts bounds the facts that are true of all examples together, and so the memory.
	maxFacts = 1 << 24
	// maxAtoms bounds the facts without a parameter from which a rule is built. The most telling are kept.
	maxAtoms = 512
	// quantifierLength is what a quantifier adds to the length of a rule, in nats: about as much as a literal.
	quantifierLength = 6
)

// Learner finds a disjunction of conjunctions of local facts that names at most Parameters nodes.
//
// Parameters are chosen as in the paper: the examples are sorted into types, and each type takes its majority's label.
// Exact types tell nearly all examples apart, so this is done with ever finer ones, and each choice is judged by the
// shortest rule that it allows.
type Learner struct {
	Graph Graph
	Locality
	Parameters int
}

// Rule is a learned rule. Its exported fields are all that is needed to restore it with On.
type Rule struct {
	Formula learn.Formula // over Facts
	Facts   []Fact
	Locality
	Hubs []string // those met while learning

	graph Graph
}

// On returns the rule as a hypothesis about the graph that it was learned on.
func (r Rule) On(g Graph) Rule {
	r.graph = g
	return r
}

// Parameters lists the nodes that the rule names.
func (r Rule) Parameters() []Node {
	var nodes []Node
	for _, fact := range r.Facts {
		if fact.Parameter != noParameter && !slices.Contains(nodes, fact.Parameter) {
			nodes = append(nodes, fact.Parameter)
		}
	}
	return nodes
}

// Classify implements learn.Hypothesis.
func (r Rule) Classify(tuple Tuple) learn.Answer {
	facts := (&explorer{r.graph, r.Locality, true, map[Node]bool{}}).facts(tuple)
	row := lists.Map(r.Facts, func(fact Fact) learn.Answer { return learn.Known(slices.Contains(facts, fact)) })
	return r.Formula.Classify(row)
}

// String spells the rule as a first-order formula.
func (r Rule) String() string {
	atoms := make([]learn.Atom, len(r.Facts))
	for i, fact := range r.Facts {
		atoms[i] = learn.Atom{True: fact.text(r.graph), False: "not " + fact.text(r.graph)}
	}
	return r.Formula.Text(atoms)
}

// LogClass implements learn.Hypothesis. Local access cannot count the nodes that a parameter might be.
func (Rule) LogClass() float64 { return math.Inf(1) }

// survey is all that local access shows of the examples.
type survey struct {
	labels     []bool
	facts      []Fact
	holders    [][]int32 // by fact: the examples of which it is true, ascending
	signatures []signature
	general    []int   // the facts with no parameter
	candidates []Node  // the nodes within twice the radius of an example
	naming     [][]int // by candidate: the facts that name it
	hubs       map[Node]bool
}

func (l Learner) survey(ctx context.Context, examples []learn.Example[Tuple]) (*survey, error) {
	s := &survey{hubs: map[Node]bool{}}
	e := explorer{l.Graph, l.Locality, l.Parameters > 0, s.hubs}
	random := rand.New(rand.NewPCG(1, 1))
	known, candidate, total := map[Fact]int{}, map[Node]int{}, 0
	for i, example := range examples {
		s.labels = append(s.labels, example.Label)
		facts := e.facts(example.Instance)
		total += len(facts)
		if total > maxFacts {
			return nil, fmt.Errorf("the neighbourhoods of the first %d examples already hold over %d facts: lower the radius, the degree or the sample", i+1, maxFacts)
		}
		for _, fact := range facts {
			f, found := known[fact]
			if !found {
				f, known[fact] = len(s.facts), len(s.facts)
				s.facts, s.holders, s.signatures = append(s.facts, fact), append(s.holders, nil), append(s.signatures, random.Uint64())
				s.file(f, candidate)
			}
			s.holders[f] = append(s.holders[f], int32(i))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return s, nil
}

// file lists a new fact under its parameter.
func (s *survey) file(fact int, candidate map[Node]int) {
	node := s.facts[fact].Parameter
	if node == noParameter {
		s.general = append(s.general, fact)
		return
	}
	if _, found := candidate[node]; !found {
		candidate[node] = len(s.candidates)
		s.candidates, s.naming = append(s.candidates, node), append(s.naming, nil)
	}
	s.naming[candidate[node]] = append(s.naming[candidate[node]], fact)
}

// touches returns what each candidate adds to the types.
func (s *survey) touches() [][]touch {
	touches, adds := make([][]touch, len(s.candidates)), make([]signature, len(s.labels))
	for c, facts := range s.naming {
		for _, f := range facts {
			for _, example := range s.holders[f] {
				if adds[example] == 0 {
					touches[c] = append(touches[c], touch{example: int(example)})
				}
				adds[example] += s.signatures[f]
			}
		}
		for i, t := range touches[c] {
			touches[c][i].adds, adds[t.example] = adds[t.example], 0
		}
	}
	return touches
}

// typing sorts the examples by the given facts.
func (s *survey) typing(facts []int) *typing {
	types := make([]signature, len(s.labels))
	for _, f := range facts {
		for _, example := range s.holders[f] {
			types[example] += s.signatures[f]
		}
	}
	return newTyping(s.labels, types)
}

// table has an atom for each of the facts.
func (s *survey) table(facts []int) learn.Table {
	examples := make([]learn.Example[learn.Row], len(s.labels))
	for i, label := range s.labels {
		examples[i] = learn.Example[learn.Row]{Instance: slices.Repeat(learn.Row{learn.No}, len(facts)), Label: label}
	}
	for atom, f := range facts {
		for _, example := range s.holders[f] {
			examples[example].Instance[atom] = learn.Yes
		}
	}
	return learn.NewTable(examples, len(facts))
}

// telling returns the facts without a parameter that lean most to one label.
func (s *survey) telling() []int {
	positives := 0.0
	for _, label := range s.labels {
		if label {
			positives++
		}
	}
	lean := make([]float64, len(s.facts))
	for _, f := range s.general {
		for _, example := range s.holders[f] {
			lean[f] -= positives / float64(len(s.labels))
			if s.labels[example] {
				lean[f]++
			}
		}
	}
	facts := slices.Clone(s.general)
	slices.SortStableFunc(facts, func(a, b int) int { return cmp.Compare(math.Abs(lean[b]), math.Abs(lean[a])) })
	return lists.First(facts, maxAtoms)
}

// explain finds the best rule over the facts, trying the shallow ones alone first. It returns the rule, the facts that
// it uses, and its learn.Cost.
func (s *survey) explain(ctx context.Context, facts []int) (best Rule, used []int, bestCost float64) {
	// Of two facts that serve equally, the first is taken.
	slices.SortStableFunc(facts, func(a, b int) int {
		x, y := s.facts[a], s.facts[b]
		return cmp.Or(x.Depth-y.Depth, len(x.Before+x.After)-len(y.Before+y.After))
	})
	bestCost = math.Inf(1)
	for n := range len(facts) + 1 {
		if n == len(facts) || n > 0 && s.facts[facts[n]].Depth > s.facts[facts[n-1]].Depth {
			if rule, uses, cost := s.grow(ctx, facts[:n]); cost < bestCost {
				best, used, bestCost = rule, uses, cost
			}
		}
	}
	return best, used, bestCost
}

func (s *survey) grow(ctx context.Context, facts []int) (Rule, []int, float64) {
	table := s.table(facts)
	terms := dnf.Grow(ctx, table, len(facts))
	score, length := table.Score(terms), learn.AnyOf(terms).Length(len(facts))
	var rule Rule
	var used []int
	for _, term := range terms {
		for i, l := range term {
			if !slices.Contains(used, facts[l.Var()]) {
				used, rule.Facts = append(used, facts[l.Var()]), append(rule.Facts, s.facts[facts[l.Var()]])
			}
			length += quantifierLength * float64(s.facts[facts[l.Var()]].Depth)
			term[i] = learn.Is(slices.Index(used, facts[l.Var()]))
			if l.Negative() {
				term[i] = term[i].Not()
			}
		}
	}
	rule.Formula = learn.AnyOf(terms)
	return rule, used, learn.Cost(length+float64(len(rule.Parameters()))*math.Log1p(float64(len(s.candidates))), score)
}

// Check refuses neighbourhoods that are too large to explore.
func (l Locality) Check() error {
	if l.Radius < 1 || l.Radius > maxRadius || math.Pow(float64(l.MaxDegree), float64(l.Radius)) > maxWalks {
		return fmt.Errorf("radius %d with degrees up to %d is out of range: the radius is 1 to %d, and the degree to that power at most %d", l.Radius, l.MaxDegree, maxRadius, maxWalks)
	}
	return nil
}

// Learn implements learn.Learner.
func (l Learner) Learn(ctx context.Context, examples []learn.Example[Tuple]) (learn.Hypothesis[Tuple], error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	s, err := l.survey(ctx, examples)
	if err != nil {
		return nil, err
	}
	telling, touches := s.telling(), s.touches()
	best, used, bestCost := s.explain(ctx, telling)
	// Types go by no general fact, by those that serve without parameters, by labels, and by labels of neighbours.
	ladder := [][]int{nil, used}
	for depth := range 2 {
		ladder = append(ladder, lists.Without(s.general, func(f int) bool { return s.facts[f].Depth > depth }))
	}
	var tried [][]int
	for _, facts := range ladder {
		for _, fit := range s.typing(facts).search(ctx, touches, l.Parameters)[1:] {
			if slices.ContainsFunc(tried, func(parameters []int) bool { return slices.Equal(parameters, fit.parameters) }) {
				continue
			}
			tried = append(tried, fit.parameters)
			allowed := slices.Clone(telling)
			for _, c := range fit.parameters {
				allowed = append(allowed, s.naming[c]...)
			}
			if rule, _, cost := s.explain(ctx, allowed); cost < bestCost {
				best, bestCost = rule, cost
			}
		}
	}
	best.Hubs = lists.Map(slices.Sorted(maps.Keys(s.hubs)), l.Graph.Name)
	best.Locality = l.Locality
	return best.On(l.Graph), ctx.Err()
}

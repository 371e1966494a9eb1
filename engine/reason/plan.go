package reason

import (
	"slices"

	"pacstream/engine/atom"
	"pacstream/engine/bitmap"
	"pacstream/engine/circuit"
	"pacstream/engine/lists"
)

const (
	// nodeBudget is what one circuit may take: about 60 MB and half a second.
	nodeBudget = 1 << 20
	// leastBudget is what remains for each circuit after many have overrun.
	leastBudget = 1 << 14
	// smallBits is the size up to which a formula compiles well in any order.
	smallBits = 24
)

// question asks, of each of its formulas, in which rows it can be true together with some knowledge.
type question struct {
	formulas  []ref
	variables []int
	bits      int
	given     []*component // largest first
	output    int          // of the first formula; the others follow

	linear *linearQuestion // if arithmetic is to go further

	goals      []*goal // by formula, if a proof system is to search further
	propagated bool    // it gets unit propagation, and not a circuit
	never      []bool  // by formula: a circuit showed that it contradicts the knowledge
}

func (q *question) large() bool { return q.bits > smallBits }

func givenAny(questions []*question) []*component {
	return distinct(lists.FlatMap(questions, func(q *question) []*component { return q.given }))
}

// plan answers questions for a batch: by circuits where they fit, and by unit propagation elsewhere.
type plan struct {
	*formulas
	questions   []*question
	built       int // how many of them
	outputs     int
	circuits    []compiled
	propagators []*propagator

	budget  int
	tangled map[*component]bool
}

type compiled struct {
	program *circuit.Program
	bits    []int // by the program's variable
	outputs []int // by root
}

func newPlan(f *formulas, budget int) *plan {
	return &plan{formulas: f, budget: budget, tangled: map[*component]bool{}}
}

func (p *plan) ask(k knowledge, refs ...ref) *question {
	variables := p.support(refs...)
	q := &question{
		formulas: refs, variables: variables, bits: p.bits(variables), given: k.touching(variables), output: p.outputs, never: make([]bool, len(refs)),
	}
	p.questions, p.outputs = append(p.questions, q), p.outputs+len(refs)
	return q
}

// build compiles the new questions. Those whose largest component is the same share a circuit, since that is where their
// common work lies. The smallest go first, so that one hard question leaves the easy ones their budget.
func (p *plan) build() {
	questions := p.questions[p.built:]
	p.built = len(p.questions)
	var groups [][]*question
	groupOf := map[*component]int{}
	for _, q := range questions {
		var home *component
		if len(q.given) > 0 {
			home = q.given[0]
		}
		if i, ok := groupOf[home]; ok && !q.large() {
			groups[i] = append(groups[i], q)
			continue
		}
		if !q.large() {
			groupOf[home] = len(groups)
		}
		groups = append(groups, []*question{q})
	}
	size := func(q *question) int {
		return q.bits + lists.Sum(q.given, func(c *component) int { return c.bits })
	}
	slices.SortStableFunc(groups, func(a, b []*question) int { return size(a[0]) - size(b[0]) })
	for _, group := range groups {
		for group = p.compilable(group); len(group) > 0; {
			group = p.compilable(p.compile(group))
		}
	}
	for _, informed := range []bool{true, false} {
		rest := lists.Without(questions, func(q *question) bool { return !q.propagated || informed != (len(q.given) > 0) })
		if len(rest) > 0 {
			p.propagators = append(p.propagators, newPropagator(p.formulas, rest))
		}
	}
}

func (p *plan) compilable(questions []*question) []*question {
	return slices.DeleteFunc(questions, func(q *question) bool {
		q.propagated = q.propagated || slices.ContainsFunc(q.given, func(c *component) bool { return p.tangled[c] })
		return q.propagated
	})
}

// compile makes one circuit of as many questions as fit, and returns the others. Each overrun shrinks the budget,
// which bounds the time that all of them can take together.
func (p *plan) compile(questions []*question) (rest []*question) {
	c := newCompiler(p.formulas, questions, p.budget)
	var roots []circuit.Node
	var outputs []int
	for i, q := range questions {
		known := c.known(q.given)
		answers := lists.Map(q.formulas, func(formula ref) circuit.Node { return c.m.And(known, c.node(formula)) })
		if c.spent() {
			if i == 0 {
				i = p.compileTopDown(questions)
			}
			rest, p.budget = questions[i:], max(p.budget*3/4, min(p.budget, leastBudget))
			q.propagated = i == 0
			if q.propagated && q.bits == 0 && len(q.given) == 1 {
				p.tangled[q.given[0]] = true
			}
			break
		}
		for j, answer := range answers {
			q.never[j] = answer == circuit.False
			roots, outputs = append(roots, answer), append(outputs, q.output+j)
		}
	}
	if len(roots) > 0 {
		p.circuits = append(p.circuits, compiled{c.m.Program(roots), c.bits, outputs})
	}
	return rest
}

// runner is a plan with its working memory.
type runner struct {
	out          []bitmap.Bitmap
	evaluations  []evaluation
	propagations []*propagation
}

type evaluation struct {
	*circuit.Evaluator
	canBeTrue, canBeFalse, out []bitmap.Bitmap
}

func (p *plan) newRunner(atoms *atom.Reader) *runner {
	r := &runner{out: atom.Bitmaps(p.outputs)}
	pick := func(from []bitmap.Bitmap, indexes []int) []bitmap.Bitmap {
		return lists.Map(indexes, func(index int) bitmap.Bitmap { return from[index] })
	}
	for _, c := range p.circuits {
		r.evaluations = append(r.evaluations,
			evaluation{c.program.NewEvaluator(), pick(atoms.CanBeTrue, c.bits), pick(atoms.CanBeFalse, c.bits), pick(r.out, c.outputs)})
	}
	r.propagations = lists.Map(p.propagators, func(propagator *propagator) *propagation { return propagator.newPropagation(atoms) })
	return r
}

func (r *runner) run(rows int) {
	for _, e := range r.evaluations {
		e.Satisfiable(e.canBeTrue, e.canBeFalse, rows, e.out)
	}
	for _, p := range r.propagations {
		p.run(rows, r.out)
	}
}

// compileTopDown makes one circuit, by search, of as many of the questions as fit, and returns how many that is. They
// have the same largest component. Only each fact and each formula on its own must compile from the bottom up.
func (p *plan) compileTopDown(questions []*question) (done int) {
	if len(questions[0].given) == 0 {
		return 0
	}
	c := newCompiler(p.formulas, questions, p.budget)
	conjunctions := c.m.NewConjunctions(c.factNodes(questions[0].given[:1]...), p.budget)
	var outputs []int
	for _, q := range questions {
		never, fits := make([]bool, len(q.formulas)), true
		for i, formula := range q.formulas {
			satisfiable, err := conjunctions.Add(append(c.factNodes(q.given[1:]...), c.node(formula))...)
			never[i], fits = !satisfiable, fits && err == nil && !c.spent()
		}
		if !fits {
			break
		}
		for i := range q.formulas {
			q.never[i], outputs = never[i], append(outputs, q.output+i)
		}
		done++
	}
	if done > 0 {
		p.circuits = append(p.circuits, compiled{conjunctions.Program(len(outputs)), c.bits, outputs})
	}
	return done
}

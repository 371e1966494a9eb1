// Package search finds refutations in the bounded proof systems of package proof: treelike resolution of bounded space
// (Kullmann 1999), resolution and k-DNF resolution of bounded width (Krajíček 2001), sparse cutting planes, and
// polynomial calculus of bounded degree (Clegg, Edmonds and Impagliazzo 1996).
//
// Every search is complete: within its budget, it finds a refutation whenever one exists within the bounds.
package search

import (
	"cmp"
	"math"

	"pacstream/engine/proof"
)

// A searcher is the search of one proof system.
type searcher interface {
	// refute searches the problem as now restricted, until it is done or the meter stops it.
	refute() bool
	// write adds the refutation just found to the builder.
	write(*builder)
}

// A Prover tries to refute one formula under one assignment after another. It reuses its indexes and memory, but no
// result depends on an earlier call. It is for one goroutine.
type Prover struct {
	problem  *problem
	meter    *meter
	searcher searcher
	walker   *walker
	refuted  bool
}

// New prepares a search. Zero bounds and budgets take their defaults.
func New(f proof.Formula, system proof.System, budget proof.Budget) (*Prover, error) {
	system, err := system.Complete()
	if err != nil {
		return nil, err
	}
	problem, err := newProblem(f)
	if err != nil {
		return nil, err
	}
	budget.Steps = cmp.Or(budget.Steps, proof.DefaultSteps)
	budget.Bytes = min(cmp.Or(budget.Bytes, proof.DefaultBytes), proof.MaxBytes)
	p := &Prover{problem: problem, meter: &meter{budget: budget}}
	switch system.Kind {
	case proof.Treelike:
		p.searcher = newTreelike(problem, p.meter, int(system.Space))
	case proof.Resolution, proof.KDNF:
		p.searcher = newResolution(problem, p.meter, int(system.Width), int(max(system.Terms, 1)))
	case proof.CuttingPlanes:
		p.searcher = &cuttingPlanes{problem: problem, meter: p.meter, width: int(system.Width), norm: system.Norm}
	case proof.Polynomial, proof.PCR:
		p.searcher = &calculus{
			problem: problem, meter: p.meter,
			field: field(system.Modulus), degree: int(system.Degree), twins: system.Kind == proof.PCR,
		}
	}
	// Propagation and probing end sooner than a hunt for a model would.
	if system.Kind != proof.Treelike || system.Space > 3 {
		p.walker = newWalker(problem, budget)
	}
	return p, nil
}

// Refute searches for a refutation of the formula restricted by the assignment, which may be nil.
func (p *Prover) Refute(given proof.Assignment) proof.Outcome {
	p.problem.restrict(given)
	p.meter.start(p.walker)
	p.refuted = p.searcher.refute()
	switch {
	case p.refuted:
		return proof.Refuted
	case p.meter.overrun && !p.meter.satisfiable:
		return proof.OverBudget
	}
	return proof.NotRefuted
}

// Proof returns the refutation that the last call of Refute found, or nil. The caller may keep it.
func (p *Prover) Proof() proof.Proof {
	if !p.refuted {
		return nil
	}
	// Writing repeats a little of the search's work, which is neither counted nor cut short.
	defer func(m meter) { *p.meter = m }(*p.meter)
	*p.meter = meter{budget: proof.Budget{Steps: math.MaxInt64, Bytes: math.MaxInt64}}
	b := newBuilder(p.problem)
	p.searcher.write(b)
	return b.steps
}

// Satisfiable says whether the last call of Refute came upon a model, so that no bounds would have helped.
func (p *Prover) Satisfiable() bool { return p.meter.satisfiable }

// Spent returns how much of the budget the last call of Refute used.
func (p *Prover) Spent() proof.Budget { return p.meter.spent }

// AppendKey appends a cache key: assignments with equal keys agree on every variable of the formula.
func (p *Prover) AppendKey(key []byte, given proof.Assignment) []byte {
	for i, v := range p.problem.variables {
		if i%4 == 0 {
			key = append(key, 0)
		}
		key[len(key)-1] |= byte(given.Of(v)&3) << (i % 4 * 2)
	}
	return key
}

// A meter counts a search's work against its budget. It also gives a share of the steps to a walker, since a model
// shows that there is no refutation far sooner than running out of inferences does.
type meter struct {
	budget, spent proof.Budget
	overrun       bool
	satisfiable   bool
	walker        *walker
	nextWalk      int64
}

func (m *meter) start(w *walker) {
	*m = meter{budget: m.budget, walker: w}
	if w != nil {
		m.nextWalk = w.start()
	}
}

func (m *meter) spend(steps int) { m.spent.Steps += int64(steps) }
func (m *meter) keep(bytes int)  { m.spent.Bytes += int64(bytes) }

// stopped says whether the search should give up. Once true, it stays so.
func (m *meter) stopped() bool {
	if m.walker != nil && m.spent.Steps >= m.nextWalk {
		m.walk()
	}
	m.overrun = m.overrun || m.spent.Steps > m.budget.Steps || m.spent.Bytes > m.budget.Bytes
	return m.overrun || m.satisfiable
}

// walk gives the walker half of the steps at first, and ever fewer as it keeps failing.
func (m *meter) walk() {
	const patience = 256
	var cost int64
	m.satisfiable, cost = m.walker.walk()
	m.spent.Steps += cost
	m.nextWalk = m.spent.Steps + max(cost, m.spent.Steps/patience)
	if m.walker.done {
		m.walker = nil
	}
}

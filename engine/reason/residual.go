package reason

import (
	"math"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2/simplelru"

	"pacstream/engine/lists"
	"pacstream/engine/reals"
)

const (
	// searchSteps bounds an elimination that serves a message, and never the counts.
	searchSteps = 300_000
	// cachedTerms bounds the residuals that a program keeps, at about 40 MB.
	cachedTerms = 1 << 18
)

// residual is what is left of a question once a pattern's unknowns are eliminated: for each formula, the condition on
// the shown values under which it can be true. It never changes once made.
type residual struct {
	checks  []reals.Check // nil if the budget ran out
	classes []int         // the unknowns in them that are classes
	steps   int
	size    int
}

// eliminate makes the residual for a record that is consistent with the facts, unless the question is just that.
func (a *arithmetic) eliminate(q *linearQuestion, masked, facts []int, steps int) *residual {
	const leastSize = 4
	r := &residual{size: leastSize + len(masked)/16}
	project := func(f *reals.Formula, unknowns []int) (*reals.Formula, bool) {
		budget := reals.Budget{Steps: steps}
		f = reals.Eliminate(f, func(unknown int) bool { return slices.Contains(unknowns, unknown) }, &budget)
		r.steps += steps - budget.Steps
		return f, !budget.Spent()
	}
	known := a.known(facts, masked)
	// What the formulas do not name is eliminated once for them all, unless the knowledge has cases or products.
	others := lists.Without(masked, func(unknown int) bool { return slices.Contains(q.own, unknown) })
	if len(q.own) > 0 && len(others) > 0 && known.IsPolyhedron() {
		projected, ok := project(known, others)
		if !ok {
			return r
		}
		known = projected
	}
	consistent, ok := project(known, masked)
	left := make([]*reals.Formula, len(q.formulas))
	for i := 0; ok && i < len(left); i++ {
		left[i] = consistent
		if len(q.own) > 0 {
			left[i], ok = project(reals.And(known, a.formula(q.formulas[i])), masked)
			left[i] = left[i].Assuming(consistent)
		}
	}
	if !ok {
		return r
	}
	for _, f := range left {
		r.checks, r.size = append(r.checks, reals.NewCheck(f)), r.size+f.Size()
		r.classes = append(r.classes, slices.DeleteFunc(f.Variables(), func(unknown int) bool { return a.number(unknown) != nil })...)
	}
	r.classes = lists.SortedSet(r.classes)
	return r
}

// residualCache is shared by all the judges of a program. A residual depends on its key alone, so what happens to be
// kept changes no outcome.
type residualCache struct {
	mutex sync.RWMutex
	kept  *lru.LRU[residualKey, *residual]
	size  int
}

type residualKey struct {
	question *linearQuestion
	pattern  string
}

func newResidualCache() *residualCache {
	c := &residualCache{}
	c.kept, _ = lru.NewLRU(math.MaxInt, func(_ residualKey, r *residual) { c.size -= r.size }) // fails only for a size below 1
	return c
}

func (c *residualCache) get(q *linearQuestion, pattern []byte) (*residual, bool) {
	key := residualKey{q, string(pattern)}
	c.mutex.RLock()
	r, found := c.kept.Peek(key)
	roomy := c.size < cachedTerms/2
	c.mutex.RUnlock()
	if !found || roomy { // the order of use does not matter yet, so judges need not wait for one another
		return r, found
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.kept.Get(key)
}

func (c *residualCache) add(q *linearQuestion, pattern []byte, r *residual) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	key := residualKey{q, string(pattern)}
	c.kept.Remove(key) // another judge may have added the same
	c.kept.Add(key, r)
	c.size += r.size
	for c.size > cachedTerms {
		c.kept.RemoveOldest()
	}
}

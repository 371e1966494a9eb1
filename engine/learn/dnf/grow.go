package dnf

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
)

const (
	maxTerms = 512
	// restarts is how many random examples get to start a term, once the greedy start finds none.
	restarts = 4
)

// cautions are what a false positive counts as, phase by phase. Counting it once from the start would favour one broad
// term that is right more often than not over the several narrow ones that are always right.
var cautions = []float64{8, 3, 1}

// Grow finds terms of at most width literals, the widest-reaching first, allowing for wrong labels. Each term is grown
// by information gain (Quinlan 1990) and then refitted to the examples that the others leave.
func Grow(ctx context.Context, t learn.Table, width int) []learn.Term {
	candidates := [][]learn.Term{nil, {{}}}
	best := t.Choose(candidates)
	for _, price := range learn.Prices(t.Len()) {
		g := grower{Table: t, width: width, price: price, random: rand.New(rand.NewPCG(1, 1))}
		// A rule with many more terms than the best so far is fitting noise, or gaining too little.
		limit := min(4*len(best)+24, maxTerms)
		var terms []learn.Term
		for _, g.caution = range cautions {
			terms = g.refit(g.extend(ctx, g.refit(terms), limit))
		}
		candidates = append(candidates, terms, g.guard(terms))
		if best = t.Choose(candidates); len(terms) > 2*len(best)+8 || t.Score(terms).Wrong == 0 || ctx.Err() != nil {
			break
		}
	}
	reach := func(term learn.Term) int { return learn.Count(t.Positive.Proving(term, t.Positive.All)) }
	slices.SortStableFunc(best, func(a, b learn.Term) int { return cmp.Compare(reach(b), reach(a)) })
	return best
}

type grower struct {
	learn.Table
	width          int
	price, caution float64
	random         *rand.Rand
}

// stake is what one term can still change: the positives that all others refute, and the negatives that none proves.
type stake struct{ positive, negative bitmap.Bitmap }

func (g *grower) leftBy(term learn.Term, s stake) stake {
	return stake{g.Positive.Refuting(term, s.positive), g.Negative.Sparing(term, s.negative)}
}

func (g *grower) provedBy(term learn.Term, s stake) stake {
	return stake{g.Positive.Proving(term, s.positive), g.Negative.Proving(term, s.negative)}
}

// with counts the rows of the stake that show a literal.
func (g *grower) with(l learn.Literal, s stake) (positives, negatives int) {
	if positives = learn.Common(s.positive, g.Positive.Shows[l]); positives == 0 {
		return 0, 0
	}
	return positives, learn.Common(s.negative, g.Negative.Shows[l])
}

func (g *grower) worth(positives, negatives, literals int) float64 {
	return float64(positives) - g.caution*float64(negatives) - g.price*float64(literals+1)
}

// extend adds terms for as long as they earn their price.
func (g *grower) extend(ctx context.Context, terms []learn.Term, limit int) []learn.Term {
	s := stake{g.Positive.All, g.Negative.All}
	for _, term := range terms {
		s = g.leftBy(term, s)
	}
	every := make(learn.Term, 2*g.Atoms)
	for l := range every {
		every[l] = learn.Literal(l)
	}
	for failures := 0; failures <= restarts && len(terms) < limit && ctx.Err() == nil; {
		open := slices.Collect(s.positive.Ones(0, g.Positive.Len))
		if len(open) == 0 {
			break
		}
		choices := every
		if failures > 0 {
			choices = g.Positive.Shown(open[g.random.IntN(len(open))])
		}
		if term, worth := g.improve(g.sprout(choices, s), s); worth > 0 {
			terms, s, failures = append(terms, term), g.leftBy(term, s), 0
		} else {
			failures++
		}
	}
	return terms
}

// sprout adds the most informative of the choices until no negative is left, and returns the best term on the way.
func (g *grower) sprout(choices learn.Term, s stake) learn.Term {
	var term, best learn.Term
	positives, negatives := learn.Count(s.positive), learn.Count(s.negative)
	bestWorth := math.Inf(-1)
	for negatives > 0 && len(term) < g.width {
		before := math.Log(float64(positives) / float64(positives+negatives))
		next, most := learn.Literal(-1), math.Inf(-1)
		for _, l := range choices {
			if p, n := g.with(l, s); p > 0 && n < negatives {
				if gain := float64(p) * (math.Log(float64(p)/float64(p+n)) - before); gain > most {
					next, most = l, gain
				}
			}
		}
		if next < 0 {
			break
		}
		positives, negatives = g.with(next, s)
		term, s = term.With(next), g.provedBy(learn.Term{next}, s)
		if worth := g.worth(positives, negatives, len(term)); worth > bestWorth {
			best, bestWorth = term, worth
		}
	}
	return best
}

// improve adds, drops or swaps one literal at a time for as long as that raises the term's worth.
func (g *grower) improve(term learn.Term, s stake) (learn.Term, float64) {
	best, bestWorth := term, math.Inf(-1)
	try := func(base learn.Term) {
		proved := g.provedBy(base, s)
		positives := learn.Count(proved.positive)
		if worth := g.worth(positives, learn.Count(proved.negative), len(base)); worth > bestWorth {
			best, bestWorth = base, worth
		}
		if len(base) == g.width || g.worth(positives, 0, len(base)+1) <= bestWorth {
			return
		}
		for l := range learn.Literal(2 * g.Atoms) {
			if p, n := g.with(l, proved); p > 0 && g.worth(p, n, len(base)+1) > bestWorth {
				best, bestWorth = base.With(l), g.worth(p, n, len(base)+1)
			}
		}
	}
	for {
		try(term)
		for i := range term {
			try(term.Without(i))
		}
		if slices.Equal(best, term) {
			return best, bestWorth
		}
		term = best
	}
}

// refit improves each term in the light of the others, and drops those that no longer earn their price.
func (g *grower) refit(terms []learn.Term) []learn.Term {
	positiveAfter := learn.Remaining(g.Positive.All, terms, g.Positive.Refuting)
	negativeAfter := learn.Remaining(g.Negative.All, terms, g.Negative.Sparing)
	before := stake{g.Positive.All, g.Negative.All}
	var kept []learn.Term
	for i, term := range terms {
		s := stake{slices.Clone(positiveAfter[i]), slices.Clone(negativeAfter[i])}
		learn.Intersect(s.positive, s.positive, before.positive)
		learn.Intersect(s.negative, s.negative, before.negative)
		if term, worth := g.improve(term, s); worth > 0 {
			kept, before = append(kept, term), g.leftBy(term, before)
		}
	}
	return kept
}

// guard gives each term that abstains the literal that makes it answer most often, if that is mostly right and costs it
// no positive: has(x) beside x > 25, where x is absent unless it is large. Growing a term never adds such a literal, as
// it puts no mistake right.
func (g *grower) guard(terms []learn.Term) []learn.Term {
	guarded := slices.Clone(terms)
	for i, term := range terms {
		undecided := func(c learn.Columns) bitmap.Bitmap {
			rows := c.Sparing(term, c.All)
			for w, refuted := range c.Refuting(term, rows) {
				rows[w] &^= refuted
			}
			return rows
		}
		open := stake{undecided(g.Positive), undecided(g.Negative)}
		if len(term) == g.width || learn.Count(open.negative) == 0 {
			continue
		}
		proved, most := g.Positive.Proving(term, g.Positive.All), g.price
		for l := range learn.Literal(2 * g.Atoms) {
			gain := float64(learn.Common(open.negative, g.Negative.Shows[l.Not()]) - learn.Common(open.positive, g.Positive.Shows[l.Not()]))
			if gain > most && learn.Common(proved, g.Positive.Shows[l]) == learn.Count(proved) {
				guarded[i], most = term.With(l), gain
			}
		}
	}
	return guarded
}

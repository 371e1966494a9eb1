package dnf

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

const (
	maxTerms = 512
	// restarts is how many random examples get to start a term, once the greedy start finds none.
	restarts = 4
	// guardSize is what a guard costs, in literals. It is less than one, since the tests of one field share it.
	guardSize = 0.5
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
		candidates = append(candidates, terms)
		best = t.Choose(candidates)
		if len(terms) > 2*len(best)+8 || t.Score(terms).Wrong == 0 || ctx.Err() != nil {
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

// stake is what one term can still change: the positives that all others miss, and the negatives that none proves.
type stake struct{ positive, negative bitmap.Bitmap }

func (g *grower) leftBy(term learn.Term, s stake) stake {
	return stake{g.Missing(term, s.positive), g.Negative.Sparing(term, s.negative)}
}

func (g *grower) provedBy(term learn.Term, s stake) stake {
	return stake{g.Positive.Proving(term, s.positive), g.Negative.Proving(term, s.negative)}
}

// with counts the rows of the stake that show a literal.
func (g *grower) with(l logic.Code, s stake) (positives, negatives int) {
	positives = bitmap.Common(s.positive, g.Positive.Shows[l])
	if positives == 0 {
		return 0, 0
	}
	return positives, bitmap.Common(s.negative, g.Negative.Shows[l])
}

func (g *grower) worth(positives, negatives int, size float64) float64 {
	return float64(positives) - g.caution*float64(negatives) - g.price*(size+1)
}

// size is how many times the price some literals must earn.
func (g *grower) size(literals ...logic.Code) (size float64) {
	for _, l := range literals {
		size++
		if g.IsGuarded(l) {
			size += guardSize
		}
	}
	return size
}

// extend adds terms for as long as they earn their price.
func (g *grower) extend(ctx context.Context, terms []learn.Term, limit int) []learn.Term {
	s := stake{g.Positive.All, g.Negative.All}
	for _, term := range terms {
		s = g.leftBy(term, s)
	}
	every := learn.Term(lists.Indexes(logic.Code(2 * g.Atoms)))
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
		next, most := logic.Code(-1), math.Inf(-1)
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
		if worth := g.worth(positives, negatives, g.size(term...)); worth > bestWorth {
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
		positives, size := learn.Count(proved.positive), g.size(base...)
		if worth := g.worth(positives, learn.Count(proved.negative), size); worth > bestWorth {
			best, bestWorth = base, worth
		}
		if len(base) == g.width || g.worth(positives, 0, size+1) <= bestWorth {
			return
		}
		for l := range logic.Code(2 * g.Atoms) {
			longer, p := size+g.size(l), bitmap.Common(proved.positive, g.Positive.Shows[l])
			if p == 0 || g.worth(p, 0, longer) <= bestWorth {
				continue
			}
			if worth := g.worth(p, bitmap.Common(proved.negative, g.Negative.Shows[l]), longer); worth > bestWorth {
				best, bestWorth = base.With(l), worth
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
	positiveAfter := learn.Remaining(g.Positive.All, terms, g.Missing)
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

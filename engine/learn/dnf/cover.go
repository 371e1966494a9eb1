package dnf

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
	"pacstream/engine/logic"
)

const (
	// orders is how many ways an example is shrunk.
	orders = 4
	// maxCandidates ends a cover that is only learning the examples by heart.
	maxCandidates = 1 << 13
)

// monotoneCover shrinks positive examples to minimal sets of true atoms that no negative example shows, and covers the
// positives with those. It reports false if the labels allow no such cover.
func monotoneCover(ctx context.Context, t learn.Table) ([]learn.Term, bool) {
	random := rand.New(rand.NewPCG(1, 1))
	shrinker := shrinker{negative: t.Negative}
	var candidates []learn.Term
	seen := map[string]bool{}
	offers := make([]int, t.Positive.Len)
	for row := range t.Positive.Len {
		if offers[row] >= orders {
			continue
		}
		whole := slices.DeleteFunc(t.Positive.Shown(row), logic.Code.Negative)
		for range orders {
			random.Shuffle(len(whole), func(i, j int) { whole[i], whole[j] = whole[j], whole[i] })
			term, ok := shrinker.shrink(whole)
			if !ok || len(candidates) == maxCandidates || ctx.Err() != nil {
				return nil, false
			}
			if key := fmt.Sprint(term); !seen[key] {
				seen[key] = true
				candidates = append(candidates, term)
				for proved := range t.Positive.Proving(term, t.Positive.All).Ones(0, t.Positive.Len) {
					offers[proved]++
				}
			}
		}
	}
	return learn.Cover(t.Positive, candidates), true
}

type shrinker struct {
	negative learn.Columns
	suffixes []bitmap.Bitmap // [i]: the negatives that show every literal from the i-th on
}

// shrink drops, in order, each literal that is not needed to exclude the negatives. It fails if all together do not.
func (s *shrinker) shrink(whole learn.Term) (learn.Term, bool) {
	for len(s.suffixes) <= len(whole) {
		s.suffixes = append(s.suffixes, slices.Clone(s.negative.All))
	}
	copy(s.suffixes[len(whole)], s.negative.All)
	for i, l := range slices.Backward(whole) {
		learn.Intersect(s.suffixes[i], s.suffixes[i+1], s.negative.Shows[l])
	}
	if learn.Meet(s.suffixes[0], s.negative.All) {
		return nil, false
	}
	var term learn.Term
	left := s.suffixes[0]
	copy(left, s.negative.All)
	for i, l := range whole {
		if learn.Meet(left, s.suffixes[i+1]) {
			term = append(term, l)
			learn.Intersect(left, left, s.negative.Shows[l])
		}
	}
	slices.Sort(term)
	return term, true
}

package classic

import (
	"context"
	"math"

	"pacstream/engine/bitmap"
	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// Tree learns a decision tree of at most Depth levels: it splits by information gain, and prunes the splits that
// earn too little. The rule lists the paths that end in yes.
type Tree struct {
	Atoms []learn.Atom
	Depth int
}

type branch struct {
	positives, negatives int
	atom                 int
	yes, no              *branch // nil in a leaf
}

// Learn implements learn.Learner.
func (tr Tree) Learn(ctx context.Context, examples []learn.Example[learn.Row]) (learn.Hypothesis[learn.Row], error) {
	t := learn.NewTable(examples, len(tr.Atoms))
	root := split(ctx, t, t.Positive.All, t.Negative.All, tr.Depth)
	var candidates [][]learn.Term
	for _, price := range append([]float64{math.Inf(1)}, learn.Prices(t.Len())...) {
		paths, _ := root.prune(nil, price)
		candidates = append(candidates, learn.Cover(t.Positive, lists.Map(paths, t.Shorten)))
	}
	return learn.NewRule(learn.AnyOf(t.Choose(candidates)), tr.Atoms), ctx.Err()
}

// split grows the subtree for some examples. One in which the chosen atom is masked takes neither branch.
func split(ctx context.Context, t learn.Table, positive, negative bitmap.Bitmap, depth int) *branch {
	b := &branch{positives: learn.Count(positive), negatives: learn.Count(negative), atom: -1}
	if depth == 0 || b.positives == 0 || b.negatives == 0 || ctx.Err() != nil {
		return b
	}
	most := math.Inf(-1)
	for atom := range t.Atoms {
		l := learn.Is(atom)
		p1, n1 := bitmap.Common(positive, t.Positive.Shows[l]), bitmap.Common(negative, t.Negative.Shows[l])
		p0, n0 := bitmap.Common(positive, t.Positive.Shows[l.Not()]), bitmap.Common(negative, t.Negative.Shows[l.Not()])
		if gain := entropy(p0+p1, n0+n1) - entropy(p0, n0) - entropy(p1, n1); p0+n0 > 0 && p1+n1 > 0 && gain > most {
			b.atom, most = atom, gain
		}
	}
	if b.atom >= 0 {
		child := func(l logic.Code) *branch {
			return split(ctx, t, t.Positive.Proving(learn.Term{l}, positive), t.Negative.Proving(learn.Term{l}, negative), depth-1)
		}
		b.yes, b.no = child(learn.Is(b.atom)), child(learn.Is(b.atom).Not())
	}
	return b
}

// entropy is the nats that it takes to spell the labels.
func entropy(positives, negatives int) float64 {
	if positives == 0 || negatives == 0 {
		return 0
	}
	p, n := float64(positives), float64(negatives)
	return p*math.Log1p(n/p) + n*math.Log1p(p/n)
}

// prune keeps the splits that earn their price. It returns the paths that end in yes, and how many more examples
// they get right than a leaf would, less the price.
func (b *branch) prune(path learn.Term, price float64) ([]learn.Term, float64) {
	if b.yes != nil {
		yes, yesGain := b.yes.prune(path.With(learn.Is(b.atom)), price)
		no, noGain := b.no.prune(path.With(learn.Is(b.atom).Not()), price)
		// Only the examples that took a branch can be compared.
		asLeaf := min(b.yes.positives+b.no.positives, b.yes.negatives+b.no.negatives)
		asSplit := min(b.yes.positives, b.yes.negatives) + min(b.no.positives, b.no.negatives)
		if gain := float64(asLeaf-asSplit) + yesGain + noGain - price; gain > 0 {
			return append(yes, no...), gain
		}
	}
	if b.positives > b.negatives {
		return []learn.Term{path}, 0
	}
	return nil, 0
}

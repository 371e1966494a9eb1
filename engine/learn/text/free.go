package text

import (
	"context"
	"fmt"
	"math"
	"slices"

	"pacstream/engine/learn"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// maxWork bounds the examples that are typed, over all the choices of parameters.
const maxWork = 1 << 26

// QuantifierFree learns the formula that errs least with at most Parameters positions, and of those with the fewest.
// A type is an instance's letters and its order among itself and the parameters; each takes its majority's label.
type QuantifierFree struct {
	Text       *String
	Parameters int
}

// Learn implements learn.Learner.
func (q QuantifierFree) Learn(ctx context.Context, examples []learn.Example[Tuple]) (learn.Hypothesis[Tuple], error) {
	arity := 1
	if len(examples) > 0 {
		arity = len(examples[0].Instance)
	}
	if arity == 1 {
		return q.rule(q.cuts(ctx, Spots(examples)), arity, examples), ctx.Err()
	}
	parameters, err := q.search(ctx, examples)
	if err != nil {
		return nil, err
	}
	return q.rule(parameters, arity, examples), ctx.Err()
}

// cuts chooses parameters for single positions by dynamic programming over the sorted examples.
func (q QuantifierFree) cuts(ctx context.Context, spots []Spot) []int {
	// Cut c is at spot c−1; cuts 0 and n+1 are the ends of the string. least[j][c] counts the errors up to cut c when
	// it is the j-th after the start.
	n, most := len(spots), min(q.Parameters, len(spots))
	least, previous := make([][]int, most+2), make([][]int, most+2)
	for j := range least {
		least[j], previous[j] = slices.Repeat([]int{math.MaxInt / 2}, n+2), make([]int, n+2)
	}
	least[0][0] = 0
	for from := 0; from <= n && ctx.Err() == nil; from++ {
		var votes [math.MaxUint8 + 1]Spot
		between := 0
		for to := from + 1; to <= n+1; to++ {
			errs := between
			if to <= n {
				spot := spots[to-1]
				errs += min(spot.Positives, spot.Negatives)
				v := &votes[q.Text.At(spot.Position)]
				between -= min(v.Positives, v.Negatives)
				v.Positives, v.Negatives = v.Positives+spot.Positives, v.Negatives+spot.Negatives
				between += min(v.Positives, v.Negatives)
			}
			for j := range most + 1 {
				if total := least[j][from] + errs; total < least[j+1][to] {
					least[j+1][to], previous[j+1][to] = total, from
				}
			}
		}
	}
	best := 1
	for j := range least {
		if least[j][n+1] < least[best][n+1] {
			best = j
		}
	}
	var parameters []int
	for cut := previous[best][n+1]; cut > 0; cut = previous[best][cut] {
		parameters, best = append(parameters, spots[cut-1].Position), best-1
	}
	slices.Reverse(parameters)
	return parameters
}

// search tries every set of the examples' positions. A parameter between two of them tells no more apart.
func (q QuantifierFree) search(ctx context.Context, examples []learn.Example[Tuple]) ([]int, error) {
	positions := lists.FlatMap(examples, func(e learn.Example[Tuple]) []int { return e.Instance })
	positions = lists.SortedSet(positions)
	work := float64(len(examples))
	for i := range min(q.Parameters, len(positions)/2) {
		work *= float64(len(positions)-i) / float64(i+1)
	}
	if work > maxWork {
		return nil, fmt.Errorf("%d parameters among %d positions are too many choices: lower the parameters or the sample", q.Parameters, len(positions))
	}
	var best []int
	least := math.MaxInt
	var try func(chosen, rest []int)
	try = func(chosen, rest []int) {
		errs := lists.Sum(q.types(chosen, examples), func(v vote) int { return min(v.positives, v.negatives) })
		if errs < least || errs == least && len(chosen) < len(best) {
			best, least = slices.Clone(chosen), errs
		}
		for i := 0; i < len(rest) && len(chosen) < q.Parameters && errs > 0 && ctx.Err() == nil; i++ {
			try(append(chosen, rest[i]), rest[i+1:])
		}
	}
	try(nil, positions)
	return best, nil
}

type vote struct {
	positives, negatives int
	witness              Tuple
}

// types returns the vote of each type, in the order of first appearance.
func (q QuantifierFree) types(parameters []int, examples []learn.Example[Tuple]) []vote {
	var votes []vote
	var key []byte
	known := map[string]int{}
	for _, e := range examples {
		key = key[:0]
		for i, x := range e.Instance {
			key = append(key, q.Text.At(x))
			for _, others := range [...][]int{e.Instance[:i], parameters} {
				for _, y := range others {
					key = append(key, byte(max(-1, min(x-y, 1))))
				}
			}
		}
		i, found := known[string(key)]
		if !found {
			i, known[string(key)], votes = len(votes), len(votes), append(votes, vote{witness: e.Instance})
		}
		if e.Label {
			votes[i].positives++
		} else {
			votes[i].negatives++
		}
	}
	return votes
}

// rule spells each positive type as a term, and drops the tests that no negative type needs.
func (q QuantifierFree) rule(parameters []int, arity int, examples []learn.Example[Tuple]) Rule {
	rule := Rule{Arity: arity, text: q.Text}
	for i := range arity {
		for letter := range q.Text.Alphabet {
			rule.literal(Test{Of: i, Letter: new(Letter(letter))})
		}
		for j := range arity {
			if j != i {
				rule.literal(Test{Of: i, Other: new(j)})
			}
		}
		for _, p := range parameters {
			rule.literal(Test{Of: i, AtMost: p - 1})
			rule.literal(Test{Of: i, AtMost: p})
		}
	}
	var types []learn.Example[learn.Row]
	for _, v := range q.types(parameters, examples) {
		types = append(types, learn.Example[learn.Row]{Instance: rule.row(v.witness), Label: v.positives > v.negatives})
	}
	table := learn.NewTable(types, len(rule.Tests))
	var terms []learn.Term
	for row := range table.Positive.Len {
		term := slices.DeleteFunc(table.Positive.Shown(row), func(l logic.Code) bool {
			return l.Negative() && rule.Tests[l.Var()].Letter != nil
		})
		terms = append(terms, table.Shorten(term))
	}
	rule.finish(learn.Cover(table.Positive, terms), examples)
	return rule
}

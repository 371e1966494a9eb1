package psdd

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"pacstream/engine/circuit"
	"pacstream/engine/lists"
)

// Space is what is known of the rows before any is seen.
type Space struct {
	// Fields partitions the variables. The variables of a field, at most MaxFieldBits, spell one of its values.
	Fields [][]int
	// Knowledge is true of every row.
	Knowledge circuit.Formula
}

// MaxFields bounds the search for a structure, whose time grows with the square of their number.
const MaxFields = 2000

// MaxFieldBits is the most variables in one field.
const MaxFieldBits = 12

// Booleans returns the space in which each variable of the knowledge is a field of its own.
func Booleans(knowledge circuit.Formula) Space {
	s := Space{make([][]int, knowledge.Vars), knowledge}
	for i := range s.Fields {
		s.Fields[i] = []int{i + 1}
	}
	return s
}

// imputations is how often the gaps are filled from the latest model, to look for a better structure.
const imputations = 3

// Learn finds a structure and parameters for the rows, within a budget of nodes, and returns the indexes of the rows
// that contradict the knowledge, which it leaves out. The same rows give the same model.
//
// The structure is the best, by Bayesian evidence, of three over the knowledge: with no further dependence, with that
// of a Chow-Liu tree, and with that of a thin junction tree grown from it.
func Learn(ctx context.Context, s Space, rows []Row, budget int) (p *PSDD, violating []int, err error) {
	if len(s.Fields) > MaxFields {
		return nil, nil, fmt.Errorf("a structure is learned over at most %d fields, not %d", MaxFields, len(s.Fields))
	}
	if p, err = s.build(nil, budget); err != nil {
		return nil, nil, err
	}
	violating = p.Fit(rows, prior)
	rounds := 1
	if hasGaps(rows) {
		rounds = imputations
	}
	random := rand.New(rand.NewPCG(0, 0))
	for range rounds {
		if p, err = s.bestStructure(ctx, p.impute(rows, violating, random), budget); err != nil {
			return nil, nil, err
		}
	}
	if rounds > 1 {
		p.Fit(rows, prior)
	}
	return p, violating, nil
}

// impute returns a random completion of each possible row.
func (p *PSDD) impute(rows []Row, violating []int, random *rand.Rand) (complete []Row) {
	e := p.NewEvaluator()
	for i, row := range rows {
		if _, impossible := slices.BinarySearch(violating, i); impossible {
			continue
		}
		if slices.Contains(row, Masked) {
			row = slices.Clone(row)
			e.Sample(row, random)
		}
		complete = append(complete, row)
	}
	return complete
}

func (s Space) bestStructure(ctx context.Context, rows []Row, budget int) (best *PSDD, err error) {
	t := newTable(s.Fields, rows)
	tree := t.chowLiu(ctx)
	most := impossible
	candidates := [][][]int{nil, tree}
	if thick := t.thicken(tree); slices.ContainsFunc(thick, func(family []int) bool { return len(family) > 2 }) {
		candidates = append(candidates, thick)
	}
	for _, families := range candidates {
		p, err := s.build(families, budget)
		if errors.Is(err, circuit.ErrBudget) && best != nil {
			continue
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		counts, _, _ := p.count(rows)
		p.normalise(counts, prior)
		total := lists.Sum(p.nodes, func(n node) float64 { return evidence(counts[n.from:n.to]) })
		if total > most {
			best, most = p, total
		}
	}
	return best, nil
}

// build takes families of fields. Unless the knowledge brings a vtree, it chooses one that keeps each field together.
func (s Space) build(families [][]int, budget int) (*PSDD, error) {
	fieldOf := make([]int, s.Knowledge.Vars+1)
	for f, variables := range s.Fields {
		for _, variable := range variables {
			fieldOf[variable] = f + 1
		}
	}
	related := slices.Clone(s.Fields)
	for _, family := range families {
		related = append(related, lists.FlatMap(family, func(f int) []int { return s.Fields[f] }))
	}
	if s.Knowledge.Vtree == nil {
		groups := slices.Concat(related, s.Knowledge.Groups)
		for i, group := range groups {
			groups[i] = lists.Map(group, func(variable int) int { return fieldOf[variable] })
		}
		s.Knowledge.Vtree = circuit.AutoVtree(len(s.Fields), groups).Expand(func(f int) []int { return s.Fields[f-1] })
	}
	return build(s.Knowledge, related, budget)
}

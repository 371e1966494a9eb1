package reason

import (
	"cmp"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/logic"
)

// fact is one conjunct of a line of knowledge.
type fact struct {
	formula   ref
	line      int
	variables []int
}

// component is knowledge that shares no variable with the rest, and so says nothing about the rest.
type component struct {
	index int
	facts []fact
	bits  int
}

func factsOf(components []*component) []fact {
	return lists.FlatMap(components, func(c *component) []fact { return c.facts })
}

// linesOf returns the line of each fact.
func linesOf(facts []fact) []int { return lists.Map(facts, func(f fact) int { return f.line }) }

func variablesOf(facts []fact) []int {
	return lists.FlatMap(facts, func(f fact) []int { return f.variables })
}

// knowledge is split into components. The zero value knows nothing.
type knowledge struct {
	components  []*component
	componentOf map[int]*component // by variable
}

func newKnowledge(f *formulas, lines []ref) knowledge {
	var facts []fact
	for line, formula := range lines {
		for _, conjunct := range f.conjuncts(formula) {
			variables := f.support(conjunct)
			if conjunct == falsity {
				variables = []int{0}
			}
			facts = append(facts, fact{conjunct, line, variables})
		}
	}
	k := partition(facts, len(f.table.Variables))
	for v, c := range k.componentOf {
		c.bits += f.table.Variables[v].Bits()
	}
	return k
}

// partition splits facts over so many variables into components.
func partition(facts []fact, variables int) knowledge {
	roots := logic.Connected(variables, lists.Map(facts, func(f fact) []int { return f.variables }))
	k := knowledge{componentOf: map[int]*component{}}
	byRoot := map[int]*component{}
	for _, fact := range facts {
		root := roots[fact.variables[0]]
		c := byRoot[root]
		if c == nil {
			c = &component{index: len(k.components)}
			byRoot[root], k.components = c, append(k.components, c)
		}
		c.facts = append(c.facts, fact)
		for _, v := range fact.variables {
			k.componentOf[v] = c
		}
	}
	return k
}

// touching returns the components that mention any of the variables.
func (k knowledge) touching(variables []int) []*component {
	var touched []*component
	for _, v := range variables {
		if c := k.componentOf[v]; c != nil {
			touched = append(touched, c)
		}
	}
	return distinct(touched)
}

// distinct orders components, largest first, and drops repeats.
func distinct(components []*component) []*component {
	slices.SortFunc(components, func(a, b *component) int { return cmp.Or(b.bits-a.bits, a.index-b.index) })
	return slices.Compact(components)
}

package reason

import "pacstream/engine/circuit"

// compileTopDown makes one circuit, by search, of as many of the questions as fit, and returns how many that is. They
// have the same largest component. Only each fact and each formula on its own must compile from the bottom up.
func (p *plan) compileTopDown(questions []*question) (done int) {
	if len(questions[0].given) == 0 {
		return 0
	}
	c := newCompiler(p.formulas, questions, p.budget)
	conjunctions := c.m.NewConjunctions(c.factNodes(questions[0].given[:1]), p.budget)
	var outputs []int
	for _, q := range questions {
		never, fits := make([]bool, len(q.formulas)), true
		for i, formula := range q.formulas {
			satisfiable, err := conjunctions.Add(append(c.factNodes(q.given[1:]), c.node(formula))...)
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

func (c *compiler) factNodes(components []*component) (nodes []circuit.Node) {
	for _, part := range components {
		for _, fact := range part.facts {
			nodes = append(nodes, c.node(fact.formula))
		}
	}
	return nodes
}

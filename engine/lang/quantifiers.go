package lang

import (
	"maps"
	"slices"

	"pacstream/engine/lists"
	"pacstream/engine/spelling"
)

// maxArrayNesting bounds the quantifiers over arrays that lie within one another.
const maxArrayNesting = 6

// domain returns the name of a collection that is a domain or a relation, and not an array in the record.
func (g *grounder) domain(collection *Expr) (token, bool) {
	name, ok := collection.word()
	return name, ok && g.scope.Sets[name.text] != nil && g.bound[name.text].elements == nil
}

// array grounds a collection that is no domain, and returns a variable for its elements.
func (g *grounder) array(name string, collection *Expr) *Variable {
	if array := g.collection(collection); array != nil {
		return &Variable{Name: name, array: array, related: true}
	}
	array := g.ground(collection)
	if word, ok := collection.word(); ok && array.Op == Field {
		for _, set := range slices.Sorted(maps.Keys(g.scope.Sets)) {
			if spelling.OneTypo(word.text, set) {
				g.fail(word.at.errorf("there is no domain or relation %s; did you mean %s? An array of this name goes in `backticks`", word, set))
			}
		}
	}
	if !array.Op.named() && !array.Calls("keys") {
		g.fail(collection.at.errorf(`expected a domain, an array or a list such as ("a", "b"), found %s`, array.Brief()))
	}
	if g.arrays == maxArrayNesting {
		g.fail(collection.at.errorf("this ranges over more than %d arrays within one another", maxArrayNesting))
	}
	return &Variable{Name: name, array: array}
}

// membership grounds "value in collection". For an array, that is an exists.
func (g *grounder) membership(e, value *Expr) *Expr {
	if name, ok := g.domain(e.syntax.collection); ok {
		return node(e.Op, e.at, append([]*Expr{value}, g.listed(name)...)...)
	}
	v := g.array("e", e.syntax.collection)
	if v.related {
		return g.notAValue(v.array.at, v.array.String())
	}
	some := closeOver(Exists, e.at, v, node(Equal, e.at, &Expr{Op: Element, Variable: v, at: v.array.at}, value))
	if e.Op == NotIn {
		return some.Negated()
	}
	return some
}

// closeOver returns a quantifier, whose variable it renames if the spelling would otherwise mean something else.
func closeOver(op Op, at place, v *Variable, body ...*Expr) *Expr {
	taken := map[string]bool{}
	for _, part := range body {
		for e := range part.withBodies() {
			if e.Op == Field {
				taken[e.Path[0].Key] = true
			} else if e.Variable != nil && e.Variable != v {
				taken[e.Variable.Name] = true
			}
		}
	}
	for taken[v.Name] {
		v.Name += "_"
	}
	return quantifier(op, at, v, body...)
}

// quantifier grounds a quantifier from the given binder on. Domains are written out, and an array leaves a node.
func (g *grounder) quantifier(e *Expr, binders []binder) *Expr {
	domains := slices.IndexFunc(binders, func(b binder) bool {
		_, isDomain := g.domain(b.collection)
		return !isDomain && len(b.variables) == 1
	})
	if domains < 0 {
		domains = len(binders)
	}
	if e.Op == Distinct && domains < len(binders) && len(binders) > 1 {
		return g.fail(e.at.errorf("distinct ranges over one array, as in distinct(i in items, i.sku)"))
	}
	if domains == 0 {
		return g.overArray(e, binders)
	}
	g.substituted = true
	var instances [][]*Expr
	g.bind(binders[:domains], func() { instances = append(instances, g.body(e, binders[domains:])) })
	if g.err != nil {
		return g.fail(g.err)
	}
	switch e.Op {
	case Forall:
		return join(And, e.at, slices.Concat(instances...))
	case Exists:
		return join(Or, e.at, slices.Concat(instances...))
	case Distinct:
		return g.allDifferent(e.at, instances)
	}
	return total(e.at, slices.Concat(instances...))
}

func (g *grounder) overArray(e *Expr, binders []binder) *Expr {
	name := binders[0].variables[0].text
	v := g.array(name, binders[0].collection)
	defer g.restore(binders[0].variables)()
	g.bound[name] = binding{elements: v}
	g.arrays++
	body := g.body(e, binders[1:])
	g.arrays--
	op := e.Op
	if op == Count && len(binders) > 1 {
		op = Sum
	}
	return closeOver(op, e.at, v, g.ofMembers(op, v, body)...)
}

// body grounds what follows a binder: the remaining binders, or else the body itself.
func (g *grounder) body(e *Expr, remaining []binder) []*Expr {
	if len(remaining) > 0 {
		return []*Expr{g.quantifier(e, remaining)}
	}
	g.spend(e.syntax.bodyTokens)
	body := lists.Map(e.Body, g.ground)
	if counted := body[0]; e.Op == Count {
		counted.counted = true
		if counted.Op.Arithmetic() || counted.Value != nil || counted.Op == String || counted.Op == Call && counted.Function.result&booleanKind == 0 {
			g.fail(counted.at.errorf("count takes a condition; sum adds up values"))
		}
	}
	return body
}

// bind calls each for every combination of the rows of some domains and relations.
func (g *grounder) bind(binders []binder, each func()) {
	if len(binders) == 0 {
		each()
		return
	}
	b := binders[0]
	name, ok := b.collection.word()
	if !ok {
		g.fail(b.collection.at.errorf("several variables in brackets take a relation; an array takes one variable"))
		return
	}
	defer g.restore(b.variables)()
	for _, row := range g.set(name, len(b.variables)) {
		if g.err != nil {
			return
		}
		for i, variable := range b.variables {
			g.bound[variable.text] = binding{member: row[i]}
		}
		g.bind(binders[1:], each)
	}
}

// restore returns a function that gives the variables back the meanings that they have now.
func (g *grounder) restore(variables []token) func() {
	outer := map[string]binding{}
	for _, variable := range variables {
		if b, ok := g.bound[variable.text]; ok {
			outer[variable.text] = b
		}
	}
	return func() {
		for _, variable := range variables {
			delete(g.bound, variable.text)
		}
		maps.Copy(g.bound, outer)
	}
}

// allDifferent is true where any two of the rows differ in some value.
func (g *grounder) allDifferent(at place, rows [][]*Expr) *Expr {
	var pairs []*Expr
	for i := 0; i < len(rows) && g.err == nil; i++ {
		for _, earlier := range rows[:i] {
			differences := make([]*Expr, len(earlier))
			for j := range earlier {
				differences[j] = node(NotEqual, at, earlier[j], rows[i][j])
			}
			pairs = append(pairs, join(Or, at, differences))
		}
		g.spend(4 * i * len(rows[i]))
	}
	return join(And, at, pairs)
}

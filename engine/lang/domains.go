package lang

import (
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// Member is a constant in a domain or relation, as it was typed. Quoted makes it a string even if it looks like a number.
type Member = struct {
	Text   string
	Quoted bool
}

// Scope gives meaning to the names in a condition that are not fields.
type Scope struct {
	Sets   map[string][][]Member // the rows of each relation; those of a domain have one member
	Bound  map[string]Member     // variables that already have a value
	Copies int                   // how often the same text is parsed, with other values for them
}

func constantOf(m Member, at place) *Expr {
	if number := (&Literal{Source{Text: m.Text}, m.Quoted}).as(column.Number); number != nil {
		return &Expr{Op: Number, Value: number.Value, at: at}
	}
	return &Expr{Op: String, Text: norm.NFC.String(m.Text), at: at}
}

// set returns the rows of a domain or relation, each of which must have so many members.
func (g *grounder) set(name token, members int) [][]Member {
	rows := g.scope.Sets[name.text]
	switch {
	case len(g.scope.Sets) == 0:
		g.fail(name.at.errorf("%s is not declared under domains or relations", name))
	case len(rows) == 0:
		g.fail(name.at.errorf("there is no domain or relation %s%s", name, suggest(name.text, slices.Sorted(maps.Keys(g.scope.Sets)))))
	case len(rows[0]) != members:
		g.fail(name.at.errorf("each row of %s has %d members, not %d", name.text, len(rows[0]), members))
	default:
		return rows
	}
	return nil
}

// listed spells out a domain as the list of an in.
func (g *grounder) listed(name token) (items []*Expr) {
	rows := g.set(name, 1)
	g.spend(len(rows))
	return lists.Map(rows, func(row []Member) *Expr { return constantOf(row[0], name.at) })
}

// related is true where its arguments are a row of the relation.
func (g *grounder) related(name token, args []*Expr) *Expr {
	rows := g.set(name, len(args))
	g.substituted = true
	if key, constant := rowKey(args); constant {
		if g.rows[name.text] == nil {
			g.rows[name.text] = map[string]bool{}
			for _, row := range rows {
				key, _ := rowKey(constants(row, name.at))
				g.rows[name.text][key] = true
			}
		}
		return truthOf(g.rows[name.text][key], name.at)
	}
	g.spend(4 * len(rows) * len(args))
	if g.err != nil {
		return g.fail(g.err)
	}
	cases := make([]*Expr, len(rows))
	for i, row := range rows {
		matches := constants(row, name.at)
		for j, member := range matches {
			matches[j] = node(Equal, name.at, args[j], member)
		}
		cases[i] = join(And, name.at, matches)
	}
	return join(Or, name.at, cases)
}

func constants(row []Member, at place) []*Expr {
	return lists.Map(row, func(member Member) *Expr { return constantOf(member, at) })
}

func rowKey(values []*Expr) (key string, constant bool) {
	for _, e := range values {
		switch number, _ := e.Fold(); {
		case number != nil:
			key += number.String() + ","
		case e.Op == String:
			key += Quote(e.Text) + ","
		default:
			return "", false
		}
	}
	return key, true
}

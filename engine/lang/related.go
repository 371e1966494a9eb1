package lang

import (
	"maps"
	"math/big"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// Collection is an entry of `related`. A condition ranges over it as over an array of the same name.
type Collection struct {
	// Filtered says that it has a `where`, so that a masked record may or may not belong. Each element then has the
	// Boolean field Belongs, and every body of a quantifier asks for that.
	Filtered bool
}

// Belongs is the field that is true in a sure member of a Filtered collection, and masked in a possible one.
var Belongs = column.Keys("$belongs")

// Lookup describes a Field whose value comes from other records. The first key of its Path spells the call.
type Lookup struct {
	Function string // unique, first or last

	Key    []column.Path // of unique
	Within *big.Rat      // its microseconds, or nil for no bound

	Collection string      // of first and last
	Field      column.Path // in the record that they pick
	Test       string      // has, shown or redacted if the value is that of such a call, which may be unknown here
}

// collection returns the Field for a parsed name, if that is of a collection.
func (g *grounder) collection(parsed *Expr) *Expr {
	if parsed.Op != Field || len(parsed.syntax.steps) > 1 {
		return nil
	}
	name := parsed.syntax.steps[0].key
	_, isVariable := g.bound[name.text]
	if _, ok := g.source.Related[name.text]; !ok || isVariable && name.kind == wordToken {
		return nil
	}
	return &Expr{Op: Field, Path: column.Keys(name.text), at: parsed.at}
}

func (g *grounder) notAValue(at place, name string) *Expr {
	return g.fail(at.errorf("%s is a collection of related records; write last(%[1]s).field, len(%[1]s) or exists(r in %[1]s, r.field = …)", name))
}

// acrossRecords grounds a parsed call that is about related records, and returns nil for any other.
func (g *grounder) acrossRecords(e *Expr) *Expr {
	name := e.syntax.name
	f := functionNamed[strings.ToLower(name.text)]
	switch {
	case f == nil || g.scope.Sets[name.text] != nil && f.op != Has:
		return nil
	case f.op == Field && g.source.Related == nil:
		return g.fail(e.at.errorf("%s looks at other records, which only the when and expect of a rule may do", f.Name))
	case f.Name == "unique":
		return g.unique(f, e)
	case f.op == Field:
		return g.pick(f, e, "")
	case len(e.Args) != 1:
		return nil
	}
	arg := e.Args[0]
	if array := g.collection(arg); array != nil && f.Name == "len" {
		return g.size(array, e.at)
	} else if array != nil && f.op == Has {
		return node(Greater, e.at, g.size(array, e.at), &Expr{Op: Number, Value: whole(0), at: e.at})
	}
	if f.presence && arg.Op == Call && g.source.Related != nil && isPick(arg.syntax.name) && g.scope.Sets[arg.syntax.name.text] == nil {
		return g.pick(functionNamed[strings.ToLower(arg.syntax.name.text)], arg, f.Name)
	}
	return nil
}

func isPick(name token) bool {
	return strings.EqualFold(name.text, "first") || strings.EqualFold(name.text, "last")
}

func lookupOf(l *Lookup, spelled string, at place) *Expr {
	return &Expr{Op: Field, Path: column.Path{{Key: spelled, Call: true}}, Lookup: l, at: at}
}

func (g *grounder) unique(f *Function, e *Expr) *Expr {
	l, args, window := &Lookup{Function: f.Name}, e.Args, ""
	if n := len(args) - 1; n > 0 && args[n].Op == Duration {
		l.Within, args, window = args[n].Value, args[:n], ", "+args[n].String()
	} else if n > 0 {
		if word, ok := args[n].word(); ok && word.text == "all" {
			args = args[:n]
		}
	}
	var names []string
	for _, arg := range lists.Map(args, g.ground) {
		if arg.Op != Field || arg.Lookup != nil {
			break
		}
		l.Key, names = append(l.Key, arg.Path), append(names, arg.String())
	}
	if len(args) == 0 || len(names) < len(args) {
		return g.fail(e.at.errorf("unique takes fields of the record, with no quotes, and then a duration, as in %s", f.Usage))
	}
	return lookupOf(l, "unique("+strings.Join(names, ", ")+window+")", e.at)
}

func (g *grounder) pick(f *Function, e *Expr, test string) *Expr {
	if len(e.Args) != 1 || g.collection(e.Args[0]) == nil {
		advice := "this file has none"
		if len(g.source.Related) > 0 {
			advice = "those are " + strings.Join(slices.Sorted(maps.Keys(g.source.Related)), ", ")
		}
		return g.fail(e.at.errorf("%s takes an entry of related, as in %s; %s", f.Name, f.Usage, advice))
	}
	array := g.collection(e.Args[0])
	l := &Lookup{Function: f.Name, Collection: array.Path[0].Key, Field: g.path(e.syntax.steps), Test: test}
	picked := lookupOf(l, f.Name+"("+array.String()+")", e.at)
	picked.Path = append(picked.Path, l.Field...)
	switch {
	case l.Field.InElements() || len(l.Field) == 0 && test != "has":
		return g.fail(e.at.errorf("name a field of that record, as in %s", f.Usage))
	case test != "":
		return lookupOf(l, test+"("+picked.String()+")", e.at)
	}
	return picked
}

// size is the len of a collection. It is a count, so that the members that are seen bound it when others are not.
func (g *grounder) size(array *Expr, at place) *Expr {
	v := &Variable{Name: "r", array: array, related: true, size: true}
	return quantifier(Count, at, v, g.ofMembers(Count, v, []*Expr{node(True, at)})...)
}

// ofMembers makes the body of a quantifier pass over the elements that do not belong to their collection.
func (g *grounder) ofMembers(op Op, v *Variable, body []*Expr) []*Expr {
	if !v.related || !g.source.Related[v.array.Path[0].Key].Filtered {
		return body
	}
	at := body[0].at
	belongs := &Expr{Op: Element, Variable: v, Path: Belongs, at: at, counted: true}
	switch {
	case op == Distinct:
		return append(body, belongs)
	case op == Sum:
		return []*Expr{node(Multiply, at, belongs, body[0])}
	case op == Forall:
		return []*Expr{node(Implies, at, belongs, body[0])}
	case body[0].Op == True:
		return []*Expr{belongs}
	}
	return []*Expr{node(And, at, belongs, body[0])}
}

// Collection returns the name of the collection that a quantifier ranges over, or "".
func (e *Expr) Collection() string {
	if !e.Op.Quantifier() || !e.Variable.related {
		return ""
	}
	return e.Args[0].Path[0].Key
}

// KnowingOnly returns the same types with only some of the declared values, min and max.
func (t *Types) KnowingOnly(keep func(line *Expr) bool) *Types {
	some := *t
	some.lines = lists.Without(t.lines, func(line *Expr) bool { return !keep(line) })
	return &some
}

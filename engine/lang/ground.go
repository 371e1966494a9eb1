package lang

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

const (
	// maxTokens bounds the size of a condition once its quantifiers are written out, with all its copies.
	maxTokens = 2_000_000
	maxIndex  = 1_000_000
)

// grounder copies a parsed condition with its names resolved. It keeps its first error.
type grounder struct {
	source *Source
	scope  *Scope
	err    error

	bound       map[string]binding
	arrays      int                        // the quantifiers over arrays that enclose the place at hand
	rows        map[string]map[string]bool // of each relation that was looked up
	tokens      int                        // written so far, in all copies of the text
	substituted bool                       // some member of a domain took the place of a name
}

// binding is what a variable stands for: each element of an array, or else one member of a domain.
type binding struct {
	elements *Variable
	member   Member
}

func newGrounder(source *Source) *grounder {
	g := &grounder{source: source, scope: cmp.Or(source.Scope, &Scope{}), bound: map[string]binding{}, rows: map[string]map[string]bool{}}
	for name, member := range g.scope.Bound {
		g.bound[name], g.substituted = binding{member: member}, true
	}
	return g
}

func (g *grounder) fail(err error) *Expr {
	g.err = cmp.Or(g.err, err)
	return node(False, place{g.source, 0})
}

func (g *grounder) spend(tokens int) {
	g.tokens += tokens * max(g.scope.Copies, 1)
	if g.tokens > maxTokens {
		g.fail(tooLong(g.source))
	}
}

func tooLong(source *Source) error {
	return place{source, 0}.errorf("written out in full, this has more than %d million words and symbols", maxTokens/1_000_000)
}

func (g *grounder) ground(e *Expr) *Expr {
	switch {
	case g.err != nil:
		return g.fail(g.err)
	case e.Op.Constant():
		constant := *e
		constant.Text = norm.NFC.String(e.Text)
		return &constant
	case e.Op == Field:
		return g.field(e)
	case e.Op.Quantifier():
		return g.quantifier(e, e.syntax.binders)
	case e.Op == Call:
		if across := g.acrossRecords(e); across != nil {
			return across
		}
	}
	args := lists.Map(e.Args, g.ground)
	if e.Op == Call && len(args) == 2 && e.Args[1].Op == String && strings.EqualFold(e.syntax.name.text, "matches") {
		args[1].Text = e.Args[1].Text // In a pattern, escapes and the ends of ranges stand for themselves.
	}
	switch {
	case g.err != nil:
		return g.fail(g.err)
	case e.Op == Call:
		return g.call(e.syntax.name, e.at, args)
	case e.syntax != nil:
		return g.membership(e, args[0])
	case e.Op == Negate && (args[0].Op == Number || args[0].Op == Duration):
		return &Expr{Op: args[0].Op, Value: new(big.Rat).Neg(args[0].Value), at: e.at}
	}
	return node(e.Op, e.at, args...)
}

func (g *grounder) field(e *Expr) *Expr {
	steps := e.syntax.steps
	if each := slices.IndexFunc(steps, func(s step) bool { return s.each }); each >= 0 {
		array := FieldName(g.path(steps[:each]))
		return g.fail(e.at.errorf("[] is for declaring fields; in a condition write forall(i in %s, …) or exists(i in %[1]s, …)", array))
	}
	first := steps[0].key
	switch b, isVariable := g.bound[first.text]; {
	case !isVariable || first.kind != wordToken:
		if _, isCollection := g.source.Related[first.text]; isCollection {
			return g.notAValue(e.at, first.text)
		}
		return &Expr{Op: Field, Path: g.path(steps), at: e.at}
	case b.elements != nil && b.elements.related && len(steps) == 1:
		return g.fail(e.at.errorf("%s stands for a record; name one of its fields", first))
	case b.elements != nil:
		return &Expr{Op: Element, Variable: b.elements, Path: g.path(steps[1:]), at: e.at}
	case len(steps) > 1:
		return g.fail(e.at.errorf("%s stands for a member of a domain, which has no parts; a field of that name goes in `backticks`", first))
	default:
		return constantOf(b.member, e.at)
	}
}

func (g *grounder) path(steps []step) column.Path {
	path := make(column.Path, len(steps))
	for i, s := range steps {
		switch {
		case s.each:
			path[i].Each = true
		case s.index != nil:
			path[i] = g.index(g.ground(s.index))
		default:
			path[i].Key = g.key(s.key)
		}
	}
	return path
}

func (g *grounder) index(e *Expr) column.Step {
	if e.Op == String {
		return column.Step{Key: e.Text}
	}
	index, _ := e.Fold()
	if index == nil || !index.IsInt() || index.Sign() < 0 || index.Cmp(big.NewRat(maxIndex, 1)) > 0 {
		g.fail(e.at.errorf("expected an index from 0 to %d or a key in quotes, found %s", maxIndex, e.Brief()))
		return column.Step{}
	}
	return column.Step{Index: int(index.Num().Int64()), Element: true}
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// key fills the variables into a name such as x{i}.
func (g *grounder) key(t token) string {
	if t.kind != wordToken || !strings.Contains(t.text, "{") {
		return t.text
	}
	return placeholder.ReplaceAllStringFunc(t.text, func(braced string) string {
		b, ok := g.bound[strings.Trim(braced, "{}")]
		if !ok || b.elements != nil {
			g.fail(t.at.errorf("%s in %s is not a variable of forall, exists, count, sum or for that ranges over a domain", braced, t))
		}
		return norm.NFC.String(b.member.Text)
	})
}

func (g *grounder) call(name token, at place, args []*Expr) *Expr {
	f := functionNamed[strings.ToLower(name.text)]
	switch {
	case g.scope.Sets[name.text] != nil && (f == nil || f.op == Call || f.op == Distinct || f.op == Field):
		return g.related(name, args)
	case f == nil:
		return g.fail(name.at.errorf("unknown function %s%s", shorten(name.text), functionAdvice(name.text, g.scope)))
	}
	call := f.call
	// Without per, a misused min(x) or count(items) gets the advice of the function that it was likelier meant for.
	if aggregate := aggregateFor(f.Name, len(args)); aggregate != nil && (g.source.OfPeriod || aggregate == f || len(args) == 0) {
		call = aggregate.aggregate
	}
	e, err := call(at, args)
	if err != nil {
		return g.fail(err)
	}
	return e
}

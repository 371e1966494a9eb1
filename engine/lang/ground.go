package lang

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"pacstream/engine/column"
)

// maxTokens bounds the size of a condition once its quantifiers are written out, with all its copies.
const maxTokens = 2_000_000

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

var quantifiers = []string{"forall", "exists", "count", "sum"}

// binder is "i in tickets" or "(a, b) in adjacent".
type binder struct {
	variables []string
	rows      [][]Member
}

func constantOf(m Member, at place) *Expr {
	if number := (&Literal{Source{Text: m.Text}, m.Quoted}).as(column.Number); number != nil {
		return &Expr{Op: Number, Value: number.Value, at: at}
	}
	return &Expr{Op: String, Text: m.Text, at: at}
}

// set returns the rows of a domain or relation, each of which must have so many members.
func (p *parser) set(name token, members int) [][]Member {
	rows := p.scope.Sets[name.text]
	switch {
	case len(p.scope.Sets) == 0:
		p.fail(name.at.errorf(`%s is not declared under domains or relations; a list goes in brackets, as in ("a", "b")`, name))
	case len(rows) == 0:
		p.fail(name.at.errorf("there is no domain or relation %s%s", name, suggest(name.text, slices.Sorted(maps.Keys(p.scope.Sets)))))
	case len(rows[0]) != members:
		p.fail(name.at.errorf("each row of %s has %d members, not %d", name.text, len(rows[0]), members))
	default:
		return rows
	}
	return nil
}

// binder reads a binder and the comma after it, or reads nothing.
func (p *parser) binder() (b binder, ok bool) {
	start := p.mark()
	tuple := p.accept("(")
	for p.token.kind == wordToken {
		if b.variables = append(b.variables, p.take().text); !tuple || !p.accept(",") {
			break
		}
	}
	if b.variables != nil && (!tuple || p.accept(")")) && p.accept("in") && p.token.kind == wordToken {
		if name := p.take(); p.accept(",") {
			b.rows = p.set(name, len(b.variables))
			return b, true
		}
	}
	p.rewind(start)
	return b, false
}

type mark struct {
	scanner scanner
	token   token
}

func (p *parser) mark() mark { return mark{p.scanner, p.token} }

func (p *parser) rewind(to mark) {
	if p.err == nil {
		p.scanner, p.token = to.scanner, to.token
	}
}

// quantifier grounds forall, exists, count or sum, by parsing its body once for each value of its variables.
func (p *parser) quantifier(name token) *Expr {
	opening, kind := p.take(), strings.ToLower(name.text)
	var binders []binder
	for b, ok := p.binder(); ok && len(binders) < maxNesting; b, ok = p.binder() {
		binders = append(binders, b)
	}
	if binders == nil {
		advice := ""
		if kind == "exists" {
			advice = "; " + nullAdvice
		}
		return p.fail(name.at.errorf("%[1]s takes a variable, a domain and a body, as in %[1]s(i in tickets, wins[i])%s", kind, advice))
	}
	outer, body := p.bound, p.mark()
	p.bound, p.grounded = maps.Clone(outer), true
	var instances []*Expr
	p.bind(binders, func() {
		p.rewind(body)
		instances = append(instances, p.nested(iffLevel))
	})
	if p.bound = outer; p.err != nil {
		return p.fail(p.err)
	}
	p.close(opening, ")", instances[0])
	switch kind {
	case "forall":
		return join(And, name.at, instances)
	case "exists":
		return join(Or, name.at, instances)
	case "count":
		for _, e := range instances {
			if e.counted = true; e.Op.Arithmetic() || e.Value != nil || e.Op == String {
				return p.fail(e.at.errorf("count takes a condition; sum adds up values"))
			}
		}
	}
	return total(name.at, instances)
}

func (p *parser) bind(binders []binder, each func()) {
	if len(binders) == 0 {
		each()
		return
	}
	for _, row := range binders[0].rows {
		if p.err != nil {
			return
		}
		for i, variable := range binders[0].variables {
			p.bound[variable] = row[i]
		}
		p.bind(binders[1:], each)
	}
}

// total adds terms up. Even one term makes arithmetic, in which a condition counts as 0 or 1.
func total(at place, terms []*Expr) *Expr {
	switch len(terms) {
	case 0:
		return &Expr{Op: Number, Value: new(big.Rat), at: at}
	case 1:
		return node(Multiply, at, &Expr{Op: Number, Value: big.NewRat(1, 1), at: at}, terms[0])
	}
	// Short runs read naturally, and pairing them keeps the tree low.
	const run = 64
	if len(terms) > run {
		return node(Add, at, total(at, terms[:len(terms)/2]), total(at, terms[len(terms)/2:]))
	}
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = node(Add, at, sum, term)
	}
	return sum
}

// listed spells out a domain as the list of an in.
func (p *parser) listed(name token) (items []*Expr) {
	rows := p.set(name, 1)
	p.spend(len(rows))
	for _, row := range rows {
		items = append(items, constantOf(row[0], name.at))
	}
	return items
}

// related is true where its arguments are a row of the relation.
func (p *parser) related(name token) *Expr {
	args := p.list()
	rows := p.set(name, len(args))
	p.grounded = true
	if key, constant := rowKey(args); constant {
		if p.rows[name.text] == nil {
			p.rows[name.text] = map[string]bool{}
			for _, row := range rows {
				key, _ := rowKey(constants(row, name.at))
				p.rows[name.text][key] = true
			}
		}
		return truthOf(p.rows[name.text][key], name.at)
	}
	if p.spend(4 * len(rows) * len(args)); p.err != nil {
		return p.fail(p.err)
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
	values := make([]*Expr, len(row))
	for i, member := range row {
		values[i] = constantOf(member, at)
	}
	return values
}

func rowKey(values []*Expr) (key string, constant bool) {
	for _, e := range values {
		if number, _ := e.Fold(); number != nil {
			key += number.String()
		} else if key += Quote(e.Text); e.Op != String {
			return "", false
		}
		key += ","
	}
	return key, true
}

func (p *parser) spend(tokens int) {
	if p.tokens += tokens * max(p.scope.Copies, 1); p.tokens > maxTokens {
		p.fail(place{p.scanner.source, 0}.errorf("written out in full, this has more than %d million words and symbols", maxTokens/1_000_000))
	}
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// key fills the variables into a name such as x{i}.
func (p *parser) key(t token) string {
	if t.kind != wordToken || !strings.Contains(t.text, "{") {
		return t.text
	}
	return placeholder.ReplaceAllStringFunc(t.text, func(braced string) string {
		member, ok := p.bound[strings.Trim(braced, "{}")]
		if !ok {
			p.fail(t.at.errorf("%s in %s is not a variable of forall, exists, count, sum or for", braced, t))
		}
		return member.Text
	})
}

func truthOf(holds bool, at place) *Expr {
	if holds {
		return node(True, at)
	}
	return node(False, at)
}

// simplified drops the parts that grounding has made constant, so that "i < 9 -> wins[i + 1]" never names wins[10].
func (e *Expr) simplified() *Expr {
	for i, arg := range e.Args {
		e.Args[i] = arg.simplified()
	}
	is := func(op Op) func(*Expr) bool { return func(arg *Expr) bool { return arg.Op == op } }
	switch args := e.Args; {
	case e.Op == Not && args[0].Op <= False:
		return truthOf(args[0].Op == False, e.at)
	case e.Op == Implies && args[0].Op == True:
		return args[1].asCondition()
	case e.Op == Implies && (args[0].Op == False || args[1].Op == True), e.Op == Or && slices.ContainsFunc(args, is(True)):
		return node(True, e.at)
	case e.Op == And && slices.ContainsFunc(args, is(False)):
		return node(False, e.at)
	case e.Op == And:
		return join(And, e.at, slices.DeleteFunc(args, is(True))).asCondition()
	case e.Op == Or:
		return join(Or, e.at, slices.DeleteFunc(args, is(False))).asCondition()
	case e.Op.Comparison():
		return cmp.Or(e.decided(), e)
	}
	return e
}

func (e *Expr) asCondition() *Expr {
	e.counted = true
	return e
}

// decided returns the outcome of a comparison of numbers, or of strings, that names no field.
func (e *Expr) decided() *Expr {
	left, _ := e.Args[0].Fold()
	holds := false
	for _, arg := range e.Args[1:] {
		order := strings.Compare(e.Args[0].Text, arg.Text)
		if right, _ := arg.Fold(); left != nil && right != nil {
			order = left.Cmp(right)
		} else if e.Args[0].Op != String || arg.Op != String {
			return nil
		}
		holds = holds || e.Op.Accepts(order)
	}
	return truthOf(holds != e.Op.Negative(), e.at)
}

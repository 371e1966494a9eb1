package lang

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/engine/spelling"
)

const (
	maxBytes   = 4 << 20
	maxNesting = 200
	maxHeight  = 10_000 // a chain of arithmetic leans left, so this bounds its length
	maxIndex   = 1_000_000
)

// The levels at which operators bind, loosest first.
const (
	iffLevel = iota
	impliesLevel
	orLevel
	xorLevel
	andLevel
	notLevel
	comparisonLevel
	sumLevel
	productLevel
	negateLevel
	operandLevel
)

type operator struct {
	op    Op
	level int
}

var infix = map[string]operator{
	"<->": {Iff, iffLevel}, "->": {Implies, impliesLevel}, "or": {Or, orLevel}, "xor": {Xor, xorLevel}, "and": {And, andLevel},
	"=": {Equal, comparisonLevel}, "!=": {NotEqual, comparisonLevel}, "<": {Less, comparisonLevel},
	"<=": {LessEqual, comparisonLevel}, ">": {Greater, comparisonLevel}, ">=": {GreaterEqual, comparisonLevel},
	"in": {In, comparisonLevel}, "not": {NotIn, comparisonLevel},
	"+": {Add, sumLevel}, "-": {Subtract, sumLevel}, "*": {Multiply, productLevel}, "/": {Divide, productLevel},
}

var functions = map[string]Op{
	"has": Has, "matches": Matches, "exactly": Exactly, "at_most": AtMost, "at_least": AtLeast, "timestamp": Time,
}

const nullAdvice = "write has(field) to ask whether a field has a value, and not has(field) for null"

// borrowed gives advice on words that other languages use.
var borrowed = map[string]string{
	"is": nullAdvice, "isnull": nullAdvice, "exists": nullAdvice,
	"between":  "write x >= low and x <= high",
	"like":     `write matches(field, "regexp")`,
	"contains": `write matches(field, "regexp")`,
	"implies":  "write ->", "then": "write condition -> consequence", "if": "write condition -> consequence",
	"iff": "write <->",
	"abs": "write x <= limit and x >= -limit",
}

// parser keeps its first error, and from then on sees only the end of the text.
type parser struct {
	scanner scanner
	token   token
	nesting int
	err     error

	scope    *Scope
	bound    map[string]Member
	rows     map[string]map[string]bool // of each relation that was looked up
	tokens   int                        // read so far, in all copies of the text
	grounded bool
}

// Parse reads one condition.
func Parse(source Source) (*Expr, error) {
	p := newParser(&source)
	e := p.expression(iffLevel)
	if p.token.kind != endToken {
		p.unexpected(e, "an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	if p.grounded {
		e = e.simplified()
	}
	return e, nil
}

// ParseField reads a path as a condition would name it, or else a plain name such as Wildlife Size.
func ParseField(source Source) (column.Path, error) {
	p := newParser(&source)
	if p.token.kind == wordToken || p.token.kind == nameToken {
		if e := p.field(p.take()); p.err == nil && p.token.kind == endToken {
			return e.Path, nil
		}
	}
	name := strings.TrimSpace(source.Text)
	if name == "" || strings.HasPrefix(name, "`") {
		p.fail(p.token.at.errorf("expected the name of a field, such as status or `Wildlife Size`"))
		return nil, p.err
	}
	return column.Keys(name), nil
}

func newParser(source *Source) *parser {
	p := &parser{scanner: scanner{source: source}, token: token{at: place{source, 0}}, scope: cmp.Or(source.Scope, &Scope{})}
	p.bound, p.rows, p.grounded = map[string]Member{}, map[string]map[string]bool{}, len(p.scope.Bound) > 0
	maps.Copy(p.bound, p.scope.Bound)
	switch {
	case len(source.Text) > maxBytes:
		p.fail(p.token.at.errorf("this condition is longer than %d MiB", maxBytes>>20))
	case !utf8.ValidString(source.Text):
		p.fail(p.token.at.errorf("this condition is not valid UTF-8"))
	}
	p.take()
	return p
}

func (p *parser) fail(err error) *Expr {
	if p.err == nil {
		p.err = err
	}
	p.token = token{at: p.token.at}
	return node(False, p.token.at)
}

func (p *parser) take() token {
	taken := p.token
	if p.spend(1); p.err == nil {
		var err error
		if p.token, err = p.scanner.next(); err != nil {
			p.fail(err)
		}
	}
	return taken
}

func (p *parser) sees(symbol string) bool {
	return p.token.kind == symbolToken && p.token.text == symbol
}

func (p *parser) accept(symbol string) bool {
	seen := p.sees(symbol)
	if seen {
		p.take()
	}
	return seen
}

// unexpected reports the current token, which follows a whole expression.
func (p *parser) unexpected(after *Expr, wanted string) {
	t, advice := p.token, ""
	if t.kind == wordToken {
		if known, ok := borrowed[strings.ToLower(t.text)]; ok {
			advice = ": " + known
		} else if after.Op == Field && strings.EqualFold(after.Path.String(), "if") {
			advice = ": " + borrowed["if"]
		} else if name := strings.ToLower(after.Path.String()); after.Op == Field && slices.Contains(quantifiers[:2], name) {
			advice = ": write " + name + "(i in domain, condition)"
		} else if after.Op == Field && p.continuesName() {
			advice = "; a field with spaces in its name goes in `backticks`"
		} else if keyword, ok := spelling.Nearest(t.text, keywords[:5]); ok {
			advice = "; did you mean " + keyword + "?"
		}
	}
	p.fail(t.at.errorf("expected %s, found %s%s", wanted, t, advice))
}

// continuesName guesses whether the current word is part of a name, as in Wildlife Size = "Large", and not a slip
// for an operator, as in a annd b.
func (p *parser) continuesName() bool {
	ahead := p.scanner
	next, _ := ahead.next()
	_, near := spelling.Nearest(p.token.text, keywords[:5])
	return !near || next.kind == symbolToken && infix[next.text].level == comparisonLevel || p.token.text == "of"
}

func (p *parser) close(opening token, closing string, last *Expr) {
	switch {
	case p.accept(closing):
	case p.token.kind == endToken:
		p.fail(opening.at.errorf("this %s has no closing %s", opening.text, closing))
	default:
		p.unexpected(last, "an operator or "+closing)
	}
}

// nested parses an expression inside brackets, or after an operator that groups to the right.
func (p *parser) nested(level int) *Expr {
	if p.nesting++; p.nesting > maxNesting {
		return p.fail(p.token.at.errorf("this condition is nested more than %d deep", maxNesting))
	}
	e := p.expression(level)
	p.nesting--
	return e
}

// expression parses operators that bind at the given level or tighter.
func (p *parser) expression(level int) *Expr {
	left := p.operand()
	for p.token.kind == symbolToken {
		operator, ok := infix[p.token.text]
		if !ok || operator.level < level {
			break
		}
		symbol := p.take()
		switch operator.op {
		case And, Or, Xor:
			args := []*Expr{left, p.expression(operator.level + 1)}
			for p.accept(symbol.text) {
				args = append(args, p.expression(operator.level+1))
			}
			left = node(operator.op, left.at, args...)
		case Implies:
			left = node(Implies, left.at, left, p.nested(impliesLevel))
		case In, NotIn:
			left = p.membership(operator.op, left, symbol)
		default:
			left = node(operator.op, left.at, left, p.expression(operator.level+1))
		}
		if operator.level == comparisonLevel && p.token.kind == symbolToken && infix[p.token.text].level == comparisonLevel && !p.sees("not") {
			return p.fail(p.token.at.errorf("comparisons do not chain: write a < b and b < c"))
		}
		if left.height > maxHeight {
			return p.fail(symbol.at.errorf("this chain has more than %d operators", maxHeight))
		}
	}
	return left
}

func (p *parser) membership(op Op, value *Expr, symbol token) *Expr {
	if op == NotIn && !p.accept("in") {
		return p.fail(symbol.at.errorf("%s cannot follow a value: write !=, not in (…), or put and or or before it", symbol))
	}
	if p.token.kind == wordToken {
		return node(op, value.at, append([]*Expr{value}, p.listed(p.take())...)...)
	}
	if !p.sees("(") && !p.sees("[") {
		return p.fail(p.token.at.errorf(`expected a list such as ("a", "b"), found %s`, p.token))
	}
	return node(op, value.at, append([]*Expr{value}, p.list()...)...)
}

// list parses values in round or square brackets. A last comma is allowed.
func (p *parser) list() []*Expr {
	opening, closing := p.take(), ")"
	if opening.text == "[" {
		closing = "]"
	}
	items := []*Expr{p.nested(iffLevel)}
	for p.accept(",") && !p.sees(closing) {
		items = append(items, p.nested(iffLevel))
	}
	p.close(opening, closing, items[len(items)-1])
	return items
}

func (p *parser) operand() *Expr {
	t := p.take()
	switch t.kind {
	case stringToken:
		return &Expr{Op: String, Text: t.text, at: t.at}
	case numberToken:
		return p.number(t)
	case wordToken, nameToken:
		if t.kind == wordToken && p.sees("(") {
			return p.call(t)
		}
		if member, ok := p.bound[t.text]; ok && t.kind == wordToken {
			return constantOf(member, t.at)
		}
		return p.field(t)
	}
	switch t.text {
	case "true":
		return node(True, t.at)
	case "false":
		return node(False, t.at)
	case "null":
		return p.fail(t.at.errorf("null is not a value: %s", nullAdvice))
	case "not":
		return node(Not, t.at, p.nested(notLevel))
	case "+":
		if p.token.kind == numberToken {
			return p.operand()
		}
	case "-":
		e := p.nested(negateLevel)
		if e.Op == Number || e.Op == Duration {
			return &Expr{Op: e.Op, Value: new(big.Rat).Neg(e.Value), at: t.at}
		}
		return node(Negate, t.at, e)
	case "(":
		e := p.nested(iffLevel)
		p.close(t, ")", e)
		return e
	}
	return p.fail(t.at.errorf("expected a field, a value or a condition, found %s", t))
}

func (p *parser) number(t token) *Expr {
	if e := parseDuration(t.text, t.at); e != nil {
		return e
	}
	if rest := t.at.source.Text[t.at.offset:]; len(t.text) == 4 && len(rest) >= 10 && parseTime(rest[:10], t.at) != nil {
		return p.fail(t.at.errorf("this date would be read as a subtraction: write timestamp(%q)", rest[:10]))
	}
	e, err := parseNumber(t.text, t.at)
	if err != nil {
		return p.fail(err)
	}
	return e
}

func (p *parser) field(first token) *Expr {
	e := &Expr{Op: Field, Path: column.Keys(p.key(first)), at: first.at}
	for len(e.Path) <= maxNesting {
		switch opening := p.token; {
		case p.accept("."):
			key := p.take()
			if key.kind == symbolToken && isWordStart(rune(key.typed[0])) {
				key.kind, key.text = wordToken, key.typed
			}
			if key.kind != wordToken && key.kind != nameToken {
				return p.fail(key.at.errorf("expected a name after the dot, found %s", key))
			}
			e.Path = append(e.Path, column.Step{Key: p.key(key)})
		case p.accept("["):
			e.Path = append(e.Path, p.index())
			p.close(opening, "]", e)
		default:
			return e
		}
	}
	return p.fail(first.at.errorf("this field is nested more than %d deep", maxNesting))
}

func (p *parser) index() column.Step {
	e := p.nested(sumLevel)
	if e.Op == String {
		return column.Step{Key: e.Text}
	}
	index, _ := e.Fold()
	if index == nil || !index.IsInt() || index.Sign() < 0 || index.Cmp(big.NewRat(maxIndex, 1)) > 0 {
		p.fail(e.at.errorf("expected an index from 0 to %d or a key in quotes, found %s", maxIndex, e.Brief()))
		return column.Step{}
	}
	return column.Step{Index: int(index.Num().Int64()), Element: true}
}

func (p *parser) call(name token) *Expr {
	op, ok := functions[strings.ToLower(name.text)]
	switch {
	case ok:
	case slices.Contains(quantifiers, strings.ToLower(name.text)):
		return p.quantifier(name)
	case p.scope.Sets[name.text] != nil:
		return p.related(name)
	default:
		return p.fail(name.at.errorf("unknown function %s%s", shorten(name.text), p.functionAdvice(name.text)))
	}
	args := p.list()
	switch op {
	case Has:
		if len(args) != 1 || args[0].Op != Field {
			return p.fail(name.at.errorf("has takes one field, with no quotes, as in has(tracking_id)"))
		}
	case Matches:
		if len(args) != 2 || args[0].Op != Field || args[1].Op != String {
			return p.fail(name.at.errorf(`matches takes a field and a regexp in quotes, as in matches(code, "^[A-Z]+$")`))
		}
		if _, err := regexp.Compile(args[1].Text); err != nil {
			return p.fail(args[1].at.errorf("%s", shorten(err.Error())))
		}
	case Time:
		if e := parseTime(args[0].Text, name.at); e != nil && len(args) == 1 {
			return e
		}
		return p.fail(args[0].at.errorf(`timestamp takes a date in quotes, such as "2024-05-01" or "2024-05-01T12:00:00Z"`))
	default:
		if count := args[0]; len(args) < 2 || count.Op != Number || !count.Value.IsInt() || count.Value.Sign() < 0 {
			return p.fail(name.at.errorf("%[1]s takes a whole number and then conditions, as in %[1]s(1, a, b, c)", name.text))
		}
	}
	return node(op, name.at, args...)
}

func (p *parser) functionAdvice(name string) string {
	if advice, ok := borrowed[strings.ToLower(name)]; ok {
		return ": " + advice
	}
	names := slices.Concat(slices.Sorted(maps.Keys(functions)), quantifiers, slices.Sorted(maps.Keys(p.scope.Sets)))
	if nearest, ok := spelling.Nearest(name, append(names, "not")); ok {
		return "; did you mean " + nearest + "?"
	}
	return "; the functions are " + shorten(strings.Join(names, ", "))
}

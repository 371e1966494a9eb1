package lang

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/column"
	"pacstream/engine/lists"
	"pacstream/engine/spelling"
)

const (
	maxBytes   = 4 << 20
	maxNesting = 200
	maxHeight  = 10_000 // a chain of arithmetic leans left, so this bounds its length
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

// infix inverts the table of operators. The word not starts not in, and % is a Call.
var infix = func() map[string]Op {
	infix := map[string]Op{"not": NotIn, remainder: Call}
	for op, row := range operators {
		if row.level != notLevel && row.level < negateLevel {
			infix[row.spelling] = Op(op)
		}
	}
	return infix
}()

// infixLevel returns the level of the operator that the token starts, or -1.
func infixLevel(t token) int {
	switch op, ok := infix[t.text]; {
	case !ok || t.kind != symbolToken:
		return -1
	case op == Call:
		return productLevel
	default:
		return operators[op].level
	}
}

const nullAdvice = "write has(field) to ask whether a field has a value, and not has(field) for null"

const replayAdvice = "there is no present time, since a replay must give the same verdicts; " +
	"use $timestamp, the Kafka record's time, as in $timestamp - created_at < 5m"

// borrowed gives advice on words that other languages use.
var borrowed = map[string]string{
	"is": nullAdvice, "isnull": nullAdvice, "exists": nullAdvice,
	"between":  "write x >= low and x <= high",
	"like":     `write matches(field, "regexp")`,
	"contains": `write contains(field, "text")`,
	"implies":  "write ->", "then": "write condition -> consequence", "if": "write condition -> consequence",
	"iff": "write <->", "mod": "write x % y",
	"now": replayAdvice, "today": replayAdvice, "current_timestamp": replayAdvice, "current_date": replayAdvice,
}

// parser keeps its first error, and from then on sees only the end of the text.
type parser struct {
	scanner scanner
	token   token
	nesting int
	err     error

	tokens  int // read so far, outside the bodies of the quantifiers that are closed
	lookout int // tokens left to read, those that are read again included
}

// Parse reads one condition, grounds it and normalises it.
func Parse(source Source) (*Expr, error) {
	p := newParser(&source)
	parsed := p.expression(iffLevel)
	if p.token.kind != endToken {
		p.unexpected(parsed, "an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	g := newGrounder(&source)
	g.spend(p.tokens)
	e := g.ground(parsed)
	if g.err != nil {
		return nil, g.err
	}
	if g.substituted {
		e = e.normalised()
	}
	return e, nil
}

// ParseAll parses conditions that have no place in a file, such as those that a learner printed.
func ParseAll(texts []string) ([]*Expr, error) {
	return lists.TryMap(texts, func(text string) (*Expr, error) { return Parse(Source{Text: text}) })
}

// ParseField reads a path as a condition would name it, or else a plain name such as Wildlife Size. In a path, []
// stands for each element of an array.
func ParseField(source Source) (column.Path, error) {
	p := newParser(&source)
	if p.token.kind == wordToken || p.token.kind == nameToken {
		parsed, g := p.field(p.take()), newGrounder(&source)
		if p.err == nil && p.token.kind == endToken {
			path := g.path(parsed.syntax.steps)
			if g.err == nil {
				return path, nil
			}
			p.err = g.err
		}
	}
	name := strings.TrimSpace(source.Text)
	if name == "" || strings.HasPrefix(name, "`") {
		p.fail(p.token.at.errorf("expected the name of a field, such as status or `Wildlife Size`"))
		return nil, p.err
	}
	return column.Keys(norm.NFC.String(name)), nil
}

func newParser(source *Source) *parser {
	p := &parser{scanner: scanner{source: source}, token: token{at: place{source, 0}}, lookout: 2 * maxTokens}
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
	p.err = cmp.Or(p.err, err)
	p.token = token{at: p.token.at}
	return node(False, p.token.at)
}

func (p *parser) take() token {
	taken := p.token
	p.tokens++
	p.lookout--
	if p.lookout < 0 {
		p.fail(tooLong(p.scanner.source))
	}
	if p.err != nil {
		return taken
	}
	next, err := p.scanner.next()
	p.token = next
	if err != nil {
		p.fail(err)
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
		} else if name := strings.ToLower(after.Path.String()); after.Op == Field && slices.Contains([]string{"forall", "exists"}, name) {
			advice = ": write " + name + "(i in domain, condition)"
		} else if after.Op == Field && p.continuesName() {
			advice = "; a field with spaces in its name goes in `backticks`"
		} else if keyword, ok := spelling.Nearest(t.text, keywords[:5]); ok {
			advice = "; did you mean " + keyword + "?"
		}
	}
	p.fail(t.at.errorf("expected %s, found %s%s", wanted, t, advice))
}

// continuesName guesses whether the current word is part of a name, as in Wildlife Size = "Large", and not a typo
// for an operator, as in a annd b.
func (p *parser) continuesName() bool {
	ahead := p.scanner
	next, _ := ahead.next()
	_, near := spelling.Nearest(p.token.text, keywords[:5])
	return !near || infixLevel(next) == comparisonLevel || p.token.text == "of"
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
	p.nesting++
	if p.nesting > maxNesting {
		return p.fail(p.token.at.errorf("this condition is nested more than %d deep", maxNesting))
	}
	e := p.expression(level)
	p.nesting--
	return e
}

// expression parses operators that bind at the given level or tighter.
func (p *parser) expression(level int) *Expr {
	left := p.operand()
	for infixLevel(p.token) >= level {
		op, own := infix[p.token.text], infixLevel(p.token)
		symbol := p.take()
		switch op {
		case And, Or, Xor:
			args := []*Expr{left, p.expression(own + 1)}
			for p.accept(symbol.text) {
				args = append(args, p.expression(own+1))
			}
			left = node(op, left.at, args...)
		case Implies:
			left = node(Implies, left.at, left, p.nested(impliesLevel))
		case In, NotIn:
			left = p.membership(op, left, symbol)
		case Call:
			if p.token.kind == endToken || p.token.kind == symbolToken && !p.sees("(") && !p.sees("-") {
				return p.fail(symbol.at.errorf("unexpected %%: write a share as a decimal, such as 0.05"))
			}
			left = node(Call, left.at, left, p.expression(own+1))
			left.syntax = &syntax{name: symbol}
		default:
			left = node(op, left.at, left, p.expression(own+1))
		}
		if own == comparisonLevel && infixLevel(p.token) == comparisonLevel && !p.sees("not") {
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
	if p.token.kind == wordToken || p.token.kind == nameToken {
		e := node(op, value.at, value)
		e.syntax = &syntax{collection: p.operand()}
		return e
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
		return node(Negate, t.at, p.nested(negateLevel))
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

package lang

import (
	"strings"

	"pacstream/engine/column"
)

// syntax is what the parser cannot resolve, since it depends on the domains and on the variables in scope.
type syntax struct {
	steps      []step // of a Field, which may turn out to be a variable; or those after first or last
	name       token  // of a Call, which may turn out to be a relation; or of a quantifier
	collection *Expr  // of an In or NotIn that lists no values
	binders    []binder
	bodyTokens int // of a quantifier's body, without the bodies within it
}

// step is a key, or else an index in square brackets, or else [].
type step struct {
	key   token
	index *Expr
	each  bool
}

// binder is "i in items" or "(a, b) in adjacent".
type binder struct {
	variables  []token
	collection *Expr
}

// word returns the name of a parsed field that is one word with no backticks, and so may be a domain or a variable.
func (e *Expr) word() (token, bool) {
	if e.Op != Field || len(e.syntax.steps) > 1 {
		return token{}, false
	}
	return e.syntax.steps[0].key, e.syntax.steps[0].key.kind == wordToken
}

func (p *parser) field(first token) *Expr {
	s := &syntax{steps: []step{{key: first}}}
	e := &Expr{Op: Field, Path: column.Keys(first.text), at: first.at, syntax: s}
	for len(s.steps) <= maxNesting {
		switch opening := p.token; {
		case p.accept("."):
			key := p.take()
			if key.kind == symbolToken && isWordStart(rune(key.typed[0])) {
				key.kind, key.text = wordToken, key.typed
			}
			if key.kind != wordToken && key.kind != nameToken {
				return p.fail(key.at.errorf("expected a name after the dot, found %s", key))
			}
			s.steps = append(s.steps, step{key: key})
		case !p.accept("["):
			return e
		case p.accept("]"):
			s.steps = append(s.steps, step{each: true})
		default:
			s.steps = append(s.steps, step{index: p.nested(sumLevel)})
			p.close(opening, "]", e)
		}
	}
	return p.fail(first.at.errorf("this field is nested more than %d deep", maxNesting))
}

// call reads a function, a quantifier or a relation, from its opening bracket on.
func (p *parser) call(name token) *Expr {
	if f := functionNamed[strings.ToLower(name.text)]; f != nil && f.op.Quantifier() {
		start := p.mark()
		opening := p.take()
		if binders := p.binders(); binders != nil {
			return p.quantifier(f.op, name, opening, binders)
		}
		p.rewind(start)
	}
	var args []*Expr
	ahead := p.scanner
	if next, _ := ahead.next(); next.kind == symbolToken && next.text == ")" {
		p.take()
		p.take()
	} else {
		args = p.list()
	}
	e := node(Call, name.at, args...)
	e.syntax = &syntax{name: name}
	if isPick(name) {
		if picked := p.field(name); picked.Op == Field {
			e.syntax.steps = picked.syntax.steps[1:]
		}
	}
	return e
}

func (p *parser) quantifier(op Op, name, opening token, binders []binder) *Expr {
	before := p.tokens
	body := []*Expr{p.nested(iffLevel)}
	for op == Distinct && p.accept(",") {
		body = append(body, p.nested(iffLevel))
	}
	s := &syntax{name: name, binders: binders, bodyTokens: p.tokens - before}
	p.tokens = before
	p.close(opening, ")", body[len(body)-1])
	return &Expr{Op: op, Body: body, at: name.at, syntax: s}
}

func (p *parser) binders() (binders []binder) {
	for b, ok := p.binder(); ok && len(binders) < maxNesting; b, ok = p.binder() {
		binders = append(binders, b)
	}
	return binders
}

// binder reads a binder and the comma after it, or reads nothing.
func (p *parser) binder() (b binder, ok bool) {
	start := p.mark()
	tuple := p.accept("(")
	for p.token.kind == wordToken {
		b.variables = append(b.variables, p.take())
		if !tuple || !p.accept(",") {
			break
		}
	}
	if b.variables != nil && (!tuple || p.accept(")")) && p.accept("in") && (p.token.kind == wordToken || p.token.kind == nameToken) {
		b.collection = p.operand()
		if p.accept(",") {
			return b, true
		}
	}
	p.rewind(start)
	return b, false
}

type mark struct {
	scanner scanner
	token   token
	tokens  int
}

func (p *parser) mark() mark { return mark{p.scanner, p.token, p.tokens} }

func (p *parser) rewind(to mark) {
	if p.err == nil {
		p.scanner, p.token, p.tokens = to.scanner, to.token, to.tokens
	}
}

package mso

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
	"unicode/utf8"

	"pacstream/engine/learn/text"
)

const (
	maxNesting = 100
	maxLength  = 1 << 14
	maxOffset  = 64
	// instance is the free variable that stands for the position to classify.
	instance = "x"
)

type op uint8

const (
	isLetter op = iota // left is at the letter
	within             // left is in the set right
	compares           // right − left has one of the signs, after adding the offset
	not
	connects // two operands, by a truth table
	exists   // left is bound in the operand
)

// Truth tables: bit 2a+b is the value for operands a and b.
const (
	and     = 0b1000
	or      = 0b1110
	implies = 0b1011
	iff     = 0b1001
)

// Signs of a difference.
const (
	negative = 1 << iota
	zero
	positive
)

type formula struct {
	op          op
	left, right string
	letter      text.Letter
	table       int // of connects; of compares, the signs
	offset      int
	of          []*formula
}

func negate(f *formula) *formula { return &formula{op: not, of: []*formula{f}} }
func connect(table int, a, b *formula) *formula {
	return &formula{op: connects, table: table, of: []*formula{a, b}}
}
func some(variable string, f *formula) *formula {
	return &formula{op: exists, left: variable, of: []*formula{f}}
}
func every(variable string, f *formula) *formula { return negate(some(variable, negate(f))) }

// isSet reports whether a variable ranges over sets of positions, as those with a capital do.
func isSet(variable string) bool {
	first, _ := utf8.DecodeRuneInString(variable)
	return unicode.IsUpper(first)
}

// SyntaxError is a fault at a byte offset of a formula.
type SyntaxError struct {
	Offset  int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

type token struct {
	text   string
	kind   rune
	offset int
}

type parser struct {
	alphabet   []string
	tokens     []token // the last is the end
	bound      []string
	parameters []string
	letters    []text.Letter // those named
	nesting    int
	err        error
}

func parse(source string, alphabet []string) (*formula, *parser, error) {
	p := &parser{alphabet: alphabet}
	if len(source) > maxLength {
		return nil, nil, &SyntaxError{0, fmt.Sprintf("the formula is longer than %d bytes", maxLength)}
	}
	var s scanner.Scanner
	s.Init(strings.NewReader(source))
	s.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanStrings
	s.Error = func(s *scanner.Scanner, message string) { p.fail(s.Offset, "%s", message) }
	for kind := s.Scan(); kind != scanner.EOF; kind = s.Scan() {
		t := token{s.TokenText(), kind, s.Offset}
		for _, long := range []string{"<->", "->", "<=", ">=", "!="} {
			if strings.HasPrefix(source[t.offset:], long) {
				for t.text = long; s.Pos().Offset < t.offset+len(long); {
					s.Next()
				}
				break
			}
		}
		p.tokens = append(p.tokens, t)
	}
	p.tokens = append(p.tokens, token{"", scanner.EOF, len(source)})
	f := p.connected(0)
	if p.tokens[0].kind != scanner.EOF {
		p.expected("and, or, -> or <->")
	}
	return f, p, p.err
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = &SyntaxError{offset, fmt.Sprintf(format, args...)}
	}
}

func (p *parser) expected(what string) {
	found := "the end"
	if p.tokens[0].kind != scanner.EOF {
		found = p.tokens[0].text
	}
	p.fail(p.tokens[0].offset, "expected %s, but found %s", what, found)
}

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != scanner.EOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool {
	if p.err != nil || p.tokens[0].text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) require(text string) {
	if !p.accept(text) {
		p.expected(text)
	}
}

var connectives = []struct {
	text  string
	table int
}{{"<->", iff}, {"->", implies}, {"or", or}, {"and", and}}

// connected parses the connectives from the given one on. All group to the right.
func (p *parser) connected(level int) *formula {
	if level == len(connectives) {
		return p.unary()
	}
	f := p.connected(level + 1)
	if p.accept(connectives[level].text) {
		return connect(connectives[level].table, f, p.connected(level))
	}
	return f
}

func (p *parser) unary() *formula {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(p.tokens[0].offset, "the formula nests deeper than %d", maxNesting)
	}
	defer func() { p.nesting-- }()
	switch {
	case p.err != nil:
		return nil
	case p.accept("not"):
		return negate(p.unary())
	case p.accept("exists"):
		return p.quantified(some)
	case p.accept("forall"):
		return p.quantified(every)
	case p.accept("("):
		defer p.require(")")
		return p.connected(0)
	case len(p.tokens) > 1 && p.tokens[1].text == "(":
		return p.letter()
	}
	return p.relation()
}

func (p *parser) quantified(quantifier func(string, *formula) *formula) *formula {
	if p.tokens[0].kind != scanner.Ident {
		p.expected("a variable")
	}
	variable := p.next().text
	p.bound = append(p.bound, variable)
	body := p.unary()
	p.bound = p.bound[:len(p.bound)-1]
	return quantifier(variable, body)
}

func (p *parser) letter() *formula {
	t := p.next()
	name := t.text
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	letter := slices.Index(p.alphabet, name)
	if letter < 0 {
		p.fail(t.offset, "the string has no letter %q: its letters are %q", name, p.alphabet)
	} else if !slices.Contains(p.letters, text.Letter(letter)) {
		p.letters = append(p.letters, text.Letter(letter))
	}
	p.require("(")
	defer p.require(")")
	return &formula{op: isLetter, letter: text.Letter(letter), left: p.position()}
}

// position parses a first-order variable. One that is not bound is the instance or a parameter.
func (p *parser) position() string {
	if p.tokens[0].kind != scanner.Ident || isSet(p.tokens[0].text) {
		p.expected("a variable in lower case")
	}
	name := p.next().text
	if name != instance && !slices.Contains(p.bound, name) && !slices.Contains(p.parameters, name) {
		p.parameters = append(p.parameters, name)
	}
	return name
}

func (p *parser) shift() int {
	for text, sign := range map[string]int{"+": 1, "-": -1} {
		if p.accept(text) {
			n, err := strconv.Atoi(p.tokens[0].text)
			if err != nil || n > maxOffset {
				p.expected(fmt.Sprint("a number up to ", maxOffset))
			}
			p.next()
			return sign * n
		}
	}
	return 0
}

var comparisons = map[string]int{"<": positive, "<=": positive | zero, "=": zero, "!=": negative | positive, ">=": negative | zero, ">": negative}

func (p *parser) relation() *formula {
	f := &formula{op: compares, left: p.position()}
	if p.accept("in") {
		if !isSet(p.tokens[0].text) || !slices.Contains(p.bound, p.tokens[0].text) {
			p.expected("a quantified set variable, which starts with a capital")
		}
		f.op, f.right = within, p.next().text
		return f
	}
	f.offset = -p.shift()
	f.table = comparisons[p.tokens[0].text]
	if f.table == 0 {
		p.expected("a comparison or in")
	}
	p.next()
	f.right = p.position()
	f.offset += p.shift()
	return f
}

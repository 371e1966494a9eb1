package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
)

const (
	maxSQLBytes   = 64 << 10
	maxSQLNesting = 32
)

// truth is a condition of SQL, which is neither true nor false if it compares a null.
type truth struct{ isTrue, notFalse condition }

func (t truth) negated() truth { return truth{not(t.notFalse), not(t.isTrue)} }

// operand is a value of SQL, which is null if one of its columns is.
type operand struct {
	text    string
	columns []place
	isText  bool // it is a string in quotes
}

func comparing(c condition, operands ...operand) truth {
	var columns []place
	for _, o := range operands {
		columns = append(columns, o.columns...)
	}
	return truth{and(allThere(columns), c), implies(allThere(columns), c)}
}

var (
	sqlToken  = lazyRegexp(`'(?:[^']|'')*'|\d[\w.]*|[\pL_][\pL\pN_]*|<>|[<>!]=|--|\S`)
	sqlNumber = lazyRegexp(`^(0|[1-9]\d*)(\.\d+)?$`)
	sqlName   = lazyRegexp(`^[\pL_][\pL\pN_]*$`)
	isoDate   = lazyRegexp(`^\d{4}-\d\d-\d\d\b`)

	sqlComparisons = map[string]string{"=": "=", "<>": "!=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
	sqlFunctions   = map[string]string{"abs": "abs", "lower": "lower", "upper": "upper", "length": "len", "char_length": "len"}
)

// notColumns look like names, and have a meaning of their own.
const notColumns words = "and or not in is null between like case select interval current_date current_time current_timestamp " +
	"localtime localtimestamp sysdate systimestamp current_user session_user current_role current_schema"

// sqlParser reads the conditions that mean the same in all dialects. It keeps its first error, and from then on has no tokens.
type sqlParser struct {
	tokens  []string
	column  func(name string) place
	nesting int
	err     error
}

// parseSQL translates a condition. The function finds the column of a name.
func parseSQL(sql string, column func(name string) place) (truth, error) {
	if len(sql) > maxSQLBytes {
		return truth{}, fmt.Errorf("its SQL is longer than %d KiB", maxSQLBytes>>10)
	}
	p := &sqlParser{tokens: sqlToken().FindAllString(sql, -1), column: column}
	t := p.disjunction()
	if len(p.tokens) > 0 {
		p.fail()
	}
	return t, p.err
}

func (p *sqlParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToLower(p.tokens[0])
}

func (p *sqlParser) accept(token string) bool {
	found := p.peek() == token
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *sqlParser) expect(token string) {
	if !p.accept(token) {
		p.fail()
	}
}

func (p *sqlParser) fail() {
	if p.err == nil {
		rest := strings.Join(lists.First(p.tokens, 4), " ")
		p.err = fmt.Errorf("only plain comparisons are read of SQL, and this stops at %s", lang.Quote(lang.Shorten(rest, 40)))
	}
	p.tokens = nil
}

// deeper returns the function that ends the level.
func (p *sqlParser) deeper() func() {
	p.nesting++
	if p.nesting > maxSQLNesting {
		p.err, p.tokens = fmt.Errorf("its SQL is nested more than %d deep", maxSQLNesting), nil
	}
	return func() { p.nesting-- }
}

func (p *sqlParser) chain(word string, part func() truth, join func(...condition) condition) truth {
	var isTrue, notFalse []condition
	for more := true; more; more = p.accept(word) {
		t := part()
		isTrue, notFalse = append(isTrue, t.isTrue), append(notFalse, t.notFalse)
	}
	return truth{join(isTrue...), join(notFalse...)}
}

func (p *sqlParser) disjunction() truth {
	return p.chain("or", func() truth { return p.chain("and", p.negation, and) }, or)
}

func (p *sqlParser) negation() truth {
	defer p.deeper()()
	if p.accept("not") {
		return p.negation().negated()
	}
	if p.peek() == "(" && !p.bracketsAnOperand() {
		p.expect("(")
		defer p.expect(")")
		return p.disjunction()
	}
	return p.predicate()
}

// bracketsAnOperand tells (a + b) > c from (a > b) or c, by what follows the closing bracket.
func (p *sqlParser) bracketsAnOperand() bool {
	open := 0
	for i, token := range p.tokens[:len(p.tokens)-1] {
		switch token {
		case "(":
			open++
		case ")":
			open--
		}
		if open == 0 {
			return !words("and or )").has(strings.ToLower(p.tokens[i+1]))
		}
	}
	return false
}

func (p *sqlParser) predicate() truth {
	left := p.sum()
	if comparison, found := sqlComparisons[p.peek()]; found {
		p.expect(p.peek())
		return p.compare(left, comparison, p.sum())
	}
	if p.accept("is") {
		there := allThere(left.columns)
		if !p.accept("not") {
			there = not(there)
		}
		p.expect("null")
		return truth{there, there}
	}
	if p.accept("not") {
		return p.membership(left).negated()
	}
	if words("in between").has(p.peek()) {
		return p.membership(left)
	}
	return comparing(atom(left.text), left)
}

func (p *sqlParser) membership(left operand) truth {
	if p.accept("between") {
		low := p.compare(left, ">=", p.sum())
		p.expect("and")
		high := p.compare(left, "<=", p.sum())
		return truth{and(low.isTrue, high.isTrue), and(low.notFalse, high.notFalse)}
	}
	p.expect("in")
	p.expect("(")
	var listed []string
	for more := true; more; more = p.accept(",") {
		item := p.sum()
		listed = append(listed, item.text)
		if len(item.columns) > 0 {
			p.fail()
		}
	}
	p.expect(")")
	return comparing(among(left.text, listed), left)
}

func (p *sqlParser) compare(left operand, comparison string, right operand) truth {
	if comparison != "=" && comparison != "!=" && (left.isText || right.isText) && p.err == nil {
		p.err, p.tokens = errors.New("the order of texts depends on the database"), nil
	}
	return comparing(atom(left.text, comparison, right.text), left, right)
}

// sum leaves out division, which some databases round.
func (p *sqlParser) sum() operand {
	defer p.deeper()()
	first := p.factor()
	parts, columns := []string{first.text}, slices.Clip(first.columns)
	for operator := p.peek(); words("+ - *").has(operator); operator = p.peek() {
		p.expect(operator)
		next := p.factor()
		parts, columns = append(parts, operator, next.text), append(columns, next.columns...)
	}
	if len(parts) == 1 {
		return first
	}
	return operand{text: strings.Join(parts, " "), columns: columns}
}

func (p *sqlParser) factor() operand {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	word := p.peek()
	if function := sqlFunctions[word]; word == "(" || function != "" && len(p.tokens) > 1 && p.tokens[1] == "(" {
		if function != "" {
			p.expect(word)
		}
		p.expect("(")
		inner := p.sum()
		p.expect(")")
		return operand{text: sign + function + "(" + inner.text + ")", columns: inner.columns}
	}
	o := operand{text: word}
	switch {
	case sqlNumber().MatchString(word) || word == "true" || word == "false":
	case len(word) > 1 && word[0] == '\'' && !strings.Contains(word, `\`) && !hasJinja(word):
		o = stringOperand(p.tokens[0])
	case sqlName().MatchString(word) && !notColumns.has(word) && (len(p.tokens) == 1 || p.tokens[1] != "("):
		column := p.column(p.tokens[0])
		o = operand{text: column.String(), columns: []place{column}}
	default:
		p.fail()
		return o
	}
	o.text, p.tokens = sign+o.text, p.tokens[1:]
	return o
}

// stringOperand reads a string in quotes. One that starts with a date is a time.
func stringOperand(quoted string) operand {
	value := strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")
	if isoDate().MatchString(value) {
		return operand{text: timestamp(value)}
	}
	return operand{text: lang.Quote(value), isText: true}
}

func hasJinja(text string) bool { return strings.Contains(text, "{{") || strings.Contains(text, "{%") }

package lang

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"pacstream/engine/column"
)

// String is the canonical spelling: it parses back to the same expression, and does not depend on how that was spaced
// or how its operators and constants were spelled.
func (e *Expr) String() string {
	var text strings.Builder
	e.print(&text, iffLevel)
	return text.String()
}

// Brief is String, cut short for a message.
func (e *Expr) Brief() string { return shorten(e.String()) }

// print brackets the expression if it binds more loosely than its surroundings require.
func (e *Expr) print(text *strings.Builder, required int) {
	spelling, level := operators[e.Op].spelling, operators[e.Op].level
	if e.Op == Call {
		spelling = e.Function.Name
	}
	if spelling == remainder {
		level = productLevel
	}
	if level < required {
		text.WriteByte('(')
		defer text.WriteByte(')')
	}
	switch e.Op {
	case True, False:
		text.WriteString(spelling)
	case Number:
		text.WriteString(Decimal(e.Value))
	case String:
		text.WriteString(Quote(e.Text))
	case Time:
		text.WriteString(formatTime(e.Value))
	case Duration:
		text.WriteString(formatDuration(e.Value))
	case Field:
		text.WriteString(FieldName(e.Path))
	case Element:
		text.WriteString(FieldName(append(column.Keys(e.Variable.Name), e.Path...)))
	case Not:
		text.WriteString("not ")
		e.Args[0].print(text, level)
	case Negate:
		text.WriteString(spelling)
		e.Args[0].print(text, level)
	case In, NotIn:
		e.Args[0].print(text, level+1)
		text.WriteString(" " + spelling + " ")
		printList(text, e.Args[1:])
	case Forall, Exists, Distinct, Count, Sum:
		if e.Variable.size {
			text.WriteString("len(" + e.Args[0].String() + ")")
			return
		}
		text.WriteString(spelling + "(" + e.Variable.Name + " in ")
		e.Args[0].print(text, iffLevel)
		for _, part := range e.Body {
			text.WriteString(", ")
			part.print(text, iffLevel)
		}
		text.WriteByte(')')
	default:
		switch {
		case e.Calls("ago"):
			text.WriteString("ago(" + e.Text + ", " + e.Args[0].String() + ")")
		case level == operandLevel:
			text.WriteString(spelling)
			printList(text, e.Args)
		default:
			e.printChain(text, " "+spelling+" ", level)
		}
	}
}

func (e *Expr) printChain(text *strings.Builder, operator string, level int) {
	groupsLeft := level >= sumLevel || e.Op == Iff
	for i, arg := range e.Args {
		if i > 0 {
			text.WriteString(operator)
		}
		if i == 0 && groupsLeft || i == 1 && e.Op == Implies {
			arg.print(text, level)
		} else {
			arg.print(text, level+1)
		}
	}
}

func printList(text *strings.Builder, items []*Expr) {
	text.WriteByte('(')
	for i, item := range items {
		if i > 0 {
			text.WriteString(", ")
		}
		item.print(text, iffLevel)
	}
	text.WriteByte(')')
}

// Constant spells a number, or microseconds as a timestamp or duration.
func Constant(kind column.Kind, value *big.Rat) string {
	switch kind {
	case column.Time:
		return formatTime(value)
	case column.Duration:
		return formatDuration(value)
	}
	return Decimal(value)
}

// FieldName spells a path as a condition names it. Different paths have different names.
func FieldName(path column.Path) string {
	if len(path) == 1 && !path[0].Element && !path[0].Each && !path[0].Call {
		return quoteKey(path[0].Key)
	}
	var name strings.Builder
	for i, step := range path {
		if step.Element || step.Each || step.Call {
			name.WriteString(path[i : i+1].String())
			continue
		}
		if i > 0 {
			name.WriteByte('.')
		}
		name.WriteString(quoteKey(step.Key))
	}
	return name.String()
}

func quoteKey(key string) string {
	plain := key != "" && !slices.Contains(keywords, strings.ToLower(key))
	for i, r := range key {
		plain = plain && isWordPart(r) && (i > 0 || isWordStart(r))
	}
	if plain {
		return key
	}
	return "`" + strings.ReplaceAll(key, "`", "``") + "`"
}

// Quote spells a string as a constant of the language.
func Quote(value string) string {
	text := []byte{'"'}
	for _, r := range value {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			text = append(text, '\\', `"\nrt`[i])
		case r <= 0xffff && !unicode.IsPrint(r):
			text = fmt.Appendf(text, `\u%04x`, r)
		default:
			text = append(text, string(r)...)
		}
	}
	return string(append(text, '"'))
}

package lang

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pacstream/engine/column"
)

// spellings and levels invert the parser's tables.
var spellings, levels = func() (map[Op]string, map[Op]int) {
	spellings := map[Op]string{True: "true", False: "false", Not: "not ", Negate: "-"}
	levels := map[Op]int{Not: notLevel, Negate: negateLevel}
	for text, operator := range infix {
		spellings[operator.op], levels[operator.op] = " "+text+" ", operator.level
	}
	for name, op := range functions {
		spellings[op] = name
	}
	spellings[NotIn] = " not in "
	return spellings, levels
}()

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
	level, ok := levels[e.Op]
	if ok && level < required {
		text.WriteByte('(')
		defer text.WriteByte(')')
	}
	switch e.Op {
	case True, False:
		text.WriteString(spellings[e.Op])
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
	case Not, Negate:
		text.WriteString(spellings[e.Op])
		e.Args[0].print(text, level)
	case In, NotIn:
		e.Args[0].print(text, level+1)
		text.WriteString(spellings[e.Op])
		printList(text, e.Args[1:])
	case Has, Matches, Exactly, AtMost, AtLeast:
		text.WriteString(spellings[e.Op])
		printList(text, e.Args)
	default:
		for i, arg := range e.Args {
			if i > 0 {
				text.WriteString(spellings[e.Op])
			}
			if groupsLeft := e.Op.Arithmetic() || e.Op == Iff; i == 0 && groupsLeft || i == 1 && e.Op == Implies {
				arg.print(text, level)
			} else {
				arg.print(text, level+1)
			}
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
	if len(path) == 1 && !path[0].Element {
		return quoteKey(path[0].Key)
	}
	var name strings.Builder
	for i, step := range path {
		if step.Element {
			name.WriteString("[" + strconv.Itoa(step.Index) + "]")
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

package contract

import (
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// binding is how tightly a condition's outermost connective holds its parts.
type binding int

const (
	implication binding = iota
	disjunction
	conjunction
	tightest
)

// condition is text in the rule language. Its constructors drop constants and spare brackets, so that it reads as if typed.
type condition struct {
	text    string
	binding binding
	onNull  bool    // it is true if the value that it is about is null or absent
	reads   []field // what it must read as a certain type, where the text leaves that open
}

var (
	always = condition{text: "true", binding: tightest, onNull: true}
	never  = condition{text: "false", binding: tightest}
)

// atom is a comparison or a call.
func atom(parts ...string) condition {
	return condition{text: strings.Join(parts, " "), binding: tightest}
}

func (c condition) is(constant condition) bool { return c.text == constant.text }

func (c condition) reading(p place, fieldType string) condition {
	if !p.isKey() {
		c.reads = append(slices.Clip(c.reads), field{name: p.field(), fieldType: fieldType})
	}
	return c
}

// joined brackets each part that binds more loosely than least.
func joined(separator string, least binding, parts []condition) (c condition) {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		spelled[i], c.reads = part.text, append(c.reads, part.reads...)
		if part.binding < least {
			spelled[i] = "(" + part.text + ")"
		}
	}
	c.text, c.binding = strings.Join(spelled, separator), least
	return c
}

func chain(separator string, level binding, neutral, decisive condition, parts []condition) condition {
	var kept []condition
	seen, onNull := map[string]bool{neutral.text: true}, neutral.onNull
	for _, part := range parts {
		if part.is(decisive) {
			return decisive
		}
		if !seen[part.text] {
			seen[part.text], kept = true, append(kept, part)
		}
		if part.onNull == decisive.onNull {
			onNull = decisive.onNull
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	c := joined(separator, level, kept)
	c.onNull = onNull
	return c
}

func and(parts ...condition) condition { return chain(" and ", conjunction, always, never, parts) }

func or(parts ...condition) condition { return chain(" or ", disjunction, never, always, parts) }

func not(c condition) condition {
	switch {
	case c.is(always):
		return never
	case c.is(never):
		return always
	}
	negated := joined("", tightest, []condition{c})
	negated.text, negated.onNull = "not "+negated.text, !c.onNull
	return negated
}

func implies(premise, conclusion condition) condition {
	switch {
	case premise.is(always) || conclusion.is(always):
		return conclusion
	case premise.is(never) || conclusion.is(never):
		return not(premise)
	}
	c := joined(" -> ", disjunction, []condition{premise, conclusion})
	c.binding, c.onNull = implication, !premise.onNull || conclusion.onNull
	return c
}

// call ends a quantifier, of which open is all that comes before the body.
func call(open string, body condition) condition {
	return condition{text: open + body.text + ")", binding: tightest, reads: body.reads}
}

// exactlyOne has only connectives. A call of exactly would count as needing each value that is of another part's type,
// and so could not hold.
func exactlyOne(parts ...condition) condition {
	left, right := parts[:len(parts)/2], parts[len(parts)/2:]
	switch len(parts) {
	case 1:
		return parts[0]
	case 2:
		c := joined(" xor ", tightest, parts)
		c.binding, c.onNull = disjunction, parts[0].onNull != parts[1].onNull
		return c
	}
	return or(and(exactlyOne(left...), not(or(right...))), and(not(or(left...)), exactlyOne(right...)))
}

// among takes constants of the rule language.
func among(value string, constants []string) condition {
	switch len(constants) {
	case 0:
		return never
	case 1:
		return atom(value, "=", constants[0])
	}
	return atom(value, "in", "("+strings.Join(constants, ", ")+")")
}

// place is a value within a record. The zero place is the record.
type place struct {
	path   column.Path // from the record
	local  column.Path // from the innermost quantifier's variable, or else from the record
	arrays int         // around it
}

// String is the value's name in a condition.
func (p place) String() string { return lang.FieldName(p.local) }

// field is the value's name under `fields`.
func (p place) field() string { return lang.FieldName(p.path) }

func (p place) isRecord() bool { return len(p.path) == 0 }

func (p place) isKey() bool { return p.path.IsKey() }

func (p place) step(s column.Step) place {
	return place{append(slices.Clip(p.path), s), append(slices.Clip(p.local), s), p.arrays}
}

func (p place) member(key string) place { return p.step(column.Step{Key: key}) }

func (p place) element(index int) place { return p.step(column.Step{Index: index, Element: true}) }

// each is the variable for an array's elements.
func (p place) each() place {
	return place{append(slices.Clip(p.path), column.Step{Each: true}), column.Keys(string(rune('i' + p.arrays%16))), p.arrays + 1}
}

// eachKey is the variable for an object's keys.
func (p place) eachKey() place {
	return place{append(slices.Clip(p.path), column.EachKey), column.Keys("key"), p.arrays}
}

func (p place) keys() string { return "keys(" + p.String() + ")" }

func (p place) length() string { return "len(" + p.String() + ")" }

// has is false for null too.
func (p place) has() condition {
	if p.isRecord() || p.isKey() {
		return always
	}
	return atom("has(" + p.String() + ")")
}

// hasKey is true for a member that is null too. The place must be an object.
func (p place) hasKey(key string) condition { return atom(lang.Quote(key), "in", p.keys()) }

// typeIn asks what a value that is there was sent as. It takes JSON Schema's names of types, other than null.
func (p place) typeIn(types ...string) condition {
	if p.isRecord() && slices.Contains(types, "object") || p.isKey() && slices.Contains(types, "string") {
		return always
	} else if p.isRecord() || p.isKey() {
		return never
	}
	sentAs, whole := "type("+p.String()+")", never
	var quoted []string
	for _, name := range types {
		if name != "integer" {
			quoted = append(quoted, lang.Quote(name))
		} else if !slices.Contains(types, "number") {
			whole = and(atom(sentAs, `= "number"`), atom(p.String(), "% 1 = 0"))
		}
	}
	return or(among(sentAs, quoted), whole)
}

func (p place) isA(jsonType string) condition { return and(p.has(), p.typeIn(jsonType)) }

// quantify ranges over the elements of an array, which the body names by each.
func (p place) quantify(quantifier string, body condition) condition {
	return call(quantifier+"("+p.each().String()+" in "+p.String()+", ", body)
}

func (p place) forall(body condition) condition {
	switch {
	case body.is(always):
		return always
	case body.is(never):
		return atom(p.length(), "= 0").reading(p, "array")
	}
	return p.quantify("forall", body)
}

// forallKeys ranges over the keys of an object, which the body names by eachKey.
func (p place) forallKeys(body condition) condition {
	if body.is(always) {
		return always
	}
	return call("forall("+p.eachKey().String()+" in "+p.keys()+", ", body)
}

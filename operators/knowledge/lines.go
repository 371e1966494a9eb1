// Package knowledge weighs each line of knowledge on the records that show enough to break it. That tells a claim
// whether what it rests on is broken, or is no longer put to the test, and gives a broken line verdicts of its own.
package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// MostLines bounds the lines that are weighed one by one. The last are taken, which include the declared ones.
const MostLines = 2000

// Lines is the knowledge of one program. It is immutable once its claims are added.
type Lines struct {
	lines   []line
	skipped int   // the program's lines before these
	lineOf  []int // for each of the program's other lines, since one may be written twice
	first   int   // the program's rule that is the first line
	fields  []column.Field
	scopes  []scope // the first is every record
}

type line struct {
	text   string
	key    verdict.Key // its group in the Claim
	fields []int
}

// scope is some records, and the lines that the claims about them rest on.
type scope struct {
	when  string
	rule  int // one whose `when` it is, or -1
	lines []int
	hash  string // of all that its counts depend on
}

// Rests is the part of the knowledge that one claim rests on. The zero value is none.
type Rests struct {
	scope  int
	lines  []int
	fields []string // that the claim compares
}

// New returns the lines, and the given rules with one more for each line. Compile those.
func New(types *lang.Types, knowledge []*lang.Expr, rules []reason.Rule) (*Lines, []reason.Rule) {
	all := reason.Lines(types, knowledge)
	l := &Lines{skipped: max(len(all)-MostLines, 0), first: len(rules), scopes: []scope{{rule: -1}}}
	places, written := map[string]int{}, map[string]int{}
	for _, e := range all[l.skipped:] {
		added := line{text: e.String()}
		if earlier, repeats := written[added.text]; repeats {
			l.lineOf = append(l.lineOf, earlier)
			continue
		}
		i := len(l.lines)
		written[added.text], l.lineOf = i, append(l.lineOf, i)
		// Only a record that may meet the premise of an implication puts it to the test.
		rule := reason.Rule{Expect: e, Bare: true}
		if e.Op == lang.Implies && len(e.Args) == 2 {
			rule.When, rule.Expect = e.Args[0], e.Args[1]
		}
		added.key = keyOf(added.text)
		for _, field := range types.Compared(e) {
			name := field.Path.String() + " " + field.Kind.String()
			if _, known := places[name]; !known {
				places[name], l.fields = len(l.fields), append(l.fields, field)
			}
			added.fields = append(added.fields, places[name])
		}
		rules, l.lines, l.scopes[0].lines = append(rules, rule), append(l.lines, added), append(l.scopes[0].lines, i)
	}
	return l, rules
}

// Add notes a claim whose scope is the `when` of a rule, and which rests on some of the program's lines.
func (l *Lines) Add(rule int, when *lang.Expr, lines []int, fields []string) Rests {
	rests := Rests{fields: fields}
	for _, i := range lines {
		if i >= l.skipped {
			rests.lines = append(rests.lines, l.lineOf[i-l.skipped])
		}
	}
	rests.lines = lists.SortedSet(rests.lines)
	if when == nil || len(rests.lines) == 0 {
		return rests
	}
	text := when.String()
	rests.scope = slices.IndexFunc(l.scopes, func(s scope) bool { return s.when == text })
	if rests.scope < 0 {
		rests.scope, l.scopes = len(l.scopes), append(l.scopes, scope{when: text, rule: rule})
	}
	s := &l.scopes[rests.scope]
	s.lines = lists.SortedSet(slices.Concat(s.lines, rests.lines))
	return rests
}

// Seal ends the adding of claims.
func (l *Lines) Seal() {
	for i := range l.scopes {
		s := &l.scopes[i]
		parts := []string{s.when}
		for _, line := range s.lines {
			parts = append(parts, l.lines[line].text)
		}
		s.hash = fmt.Sprintf("%016x", operators.Hash(parts...))
	}
}

// Empty reports whether there is no knowledge.
func (l *Lines) Empty() bool { return len(l.lines) == 0 }

var claimFields = []string{"line"}

// Claim says that each line is true of the records that can break it. It takes its settings from the given rule.
func (l *Lines) Claim(settings spec.Rule) verdict.Claim {
	settings.Name, settings.MaxGroups = spec.Text{Value: schemas.KnowledgeRule}, MostLines
	claim := verdict.Claim{Rule: settings, By: claimFields, Watches: true, Watched: map[verdict.Key]bool{}}
	claim.Hash = operators.Hash(claim.Settings())
	for _, line := range l.lines {
		claim.Watched[line.key] = true
	}
	return claim
}

func keyOf(text string) verdict.Key {
	const longest = 200
	if len(text) > longest {
		text = fmt.Sprintf("%s… (%08x)", strings.ToValidUTF8(text[:longest], ""), uint32(operators.Hash(text)))
	}
	return verdict.KeyOf(map[string]*string{claimFields[0]: &text}, claimFields)
}

package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/logic"
	"pacstream/engine/reason"
	"pacstream/operators/clauses"
	"pacstream/schemas"
)

const (
	// firstPage is how many rules come before any clause, if there are so many.
	firstPage = 20
	// mostAboutPresence bounds the clauses that only say which fields come together.
	mostAboutPresence = 2
)

// dropKnown drops the candidates that follow from the knowledge, given their conditions.
func (d *drafter) dropKnown(conditions []*lang.Expr) error {
	if len(d.monitor.Knowledge)+len(d.Types.Knowledge()) == 0 {
		return nil
	}
	theory, err := reason.NewTheory(d.Types, d.monitor.Knowledge, conditions)
	if err != nil {
		return err
	}
	var news []*candidate
	for i, c := range d.candidates {
		if !theory.Entails(logic.Clause{logic.Lit(i + 1)}) {
			news = append(news, c)
		}
	}
	d.candidates = news
	return nil
}

// newsOnly returns a test that turns down the clauses which are fragments of other candidates, and all but the first
// few about presence.
func (d *drafter) newsOnly() func(clauses.Subject) bool {
	aboutPresence := 0
	return func(s clauses.Subject) bool {
		if slices.ContainsFunc(d.candidates, func(c *candidate) bool { return within(s.Compares, c.Compares) && within(s.Has, c.Has) }) {
			return false
		}
		if len(s.Compares) == 0 {
			aboutPresence++
		}
		return len(s.Compares) > 0 || aboutPresence <= mostAboutPresence
	}
}

func within(some, all []column.Path) bool {
	return !slices.ContainsFunc(some, func(path column.Path) bool {
		return !slices.ContainsFunc(all, path.Equal)
	})
}

// arrange keeps up to so many rules, and names them. The kinds take turns, so that no wide table fills the first page
// with its ranges. After that page, clauses get half of the places.
func arrange(candidates []*candidate, most int) []*candidate {
	waiting := map[schemas.RuleKind][]*candidate{}
	for _, c := range joinPresence(bestOfEachSlot(candidates)) {
		waiting[c.Kind] = append(waiting[c.Kind], c)
	}
	takeTurns := func(room int, kinds ...schemas.RuleKind) (taken []*candidate) {
		for before := -1; before < len(taken); {
			before = len(taken)
			for _, kind := range kinds {
				if len(taken) < room && len(waiting[kind]) > 0 {
					taken, waiting[kind] = append(taken, waiting[kind][0]), waiting[kind][1:]
				}
			}
		}
		return taken
	}
	byKind := func(rules []*candidate) []*candidate {
		slices.SortStableFunc(rules, func(a, b *candidate) int {
			return slices.Index(schemas.RuleKinds, a.Kind) - slices.Index(schemas.RuleKinds, b.Kind)
		})
		return rules
	}
	others := schemas.RuleKinds[:len(schemas.RuleKinds)-1]
	first := byKind(takeTurns(min(most, firstPage), others...))
	room := most - len(first)
	rest := takeTurns(room-min(len(waiting[schemas.ClauseRule]), (room+1)/2), others...)
	rest = byKind(append(rest, takeTurns(room-len(rest), schemas.ClauseRule)...))
	return name(append(first, rest...))
}

func bestOfEachSlot(candidates []*candidate) (best []*candidate) {
	places := map[string]int{}
	for _, c := range candidates {
		if at, taken := places[c.slot]; !taken {
			places[c.slot], best = len(best), append(best, c)
		} else if c.Violations < best[at].Violations {
			best[at] = c
		}
	}
	return best
}

// joinPresence makes one rule of those about fields that are never absent.
func joinPresence(candidates []*candidate) []*candidate {
	flawless := func(c *candidate) bool { return c.Kind == schemas.PresentRule && c.Violations == 0 }
	var parts []string
	var joined candidate
	for _, c := range candidates {
		if flawless(c) {
			parts, joined = append(parts, c.Rule), *c
		}
	}
	if len(parts) < 2 {
		return candidates
	}
	joined.Name, joined.Rule = "always-present", strings.Join(parts, " and ")
	return slices.Insert(slices.DeleteFunc(candidates, flawless), 0, &joined)
}

var (
	inWords = strings.NewReplacer(
		" <-> ", " iff ", " -> ", " implies ", " <= ", " up to ", " >= ", " at least ", " != ", " not ", " = ", " is ", " > ", " over ", " < ", " under ", " -", " minus ",
	)
	notInName = regexp.MustCompile(`[^\pL\pN_.]+`)
)

// name gives each rule a name of its own, in words.
func name(rules []*candidate) []*candidate {
	const longest = 80
	taken := map[string]bool{}
	for _, c := range rules {
		if c.Kind == schemas.ClauseRule {
			c.Name = inWords.Replace(inWords.Replace(c.Rule)) // The second time finds the sign of a constant.
		}
		letters := []rune(strings.Trim(notInName.ReplaceAllString(c.Name, "-"), "-"))
		stem := strings.TrimRight(string(lists.First(letters, longest)), "-")
		if stem == "" {
			stem = string(c.Kind)
		}
		c.Name = stem
		for n := 2; taken[c.Name]; n++ {
			c.Name = fmt.Sprint(stem, "-", n)
		}
		taken[c.Name] = true
	}
	return rules
}

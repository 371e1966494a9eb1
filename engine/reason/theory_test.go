package reason

import (
	"slices"
	"testing"

	"pacstream/engine/lang"
	"pacstream/engine/logic"
)

func TestTheoryEntailsWhatFollowsFromOrderAndKnowledge(t *testing.T) {
	var all []*lang.Expr
	for _, text := range []string{
		`c = "a" and p -> x > 7`,
		"x > 3", "x > 5", `c = "a"`, `c = "b"`, "p", "q", "x <= 3", "q and r", "r",
	} {
		e, err := lang.Parse(lang.Source{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	types, err := lang.Check(nil, all)
	if err != nil {
		t.Fatal(err)
	}
	theory, err := NewTheory(types, all[:1], all[1:])
	if err != nil {
		t.Fatal(err)
	}
	entailed := []logic.Clause{{1, -2}, {-3, -4}, {2, -3, -5}, {1, -2, 6}, {1, 7}, {-8, 9}, {-6, 8, -9}}
	for i, clause := range slices.Concat(entailed, []logic.Clause{{-1, 2}, {3, 4}, {2, -3}, {2, -4, -5}, {6}, {8, -9}}) {
		if got := theory.Entails(clause); got != (i < len(entailed)) {
			t.Errorf("%v: %v", clause, got)
		}
	}
}

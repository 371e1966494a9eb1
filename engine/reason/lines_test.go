package reason

import (
	"fmt"
	"strings"
	"testing"

	"pacstream/engine/lang"
)

func TestRulesKnowTheirLines(t *testing.T) {
	declared := []lang.Declaration{{Name: source(0, "x"), Max: &lang.Literal{Source: source(0, "9")}}}
	p := newProblem(t, declared, []string{"a and has(s) -> x > 5", "b or c"}, []string{"x < 10", "x < 8", "a and has(s) => x > 1", "b", "d or not d", "b or c"})
	p.rules[5].Bare = true
	for _, budget := range []int{0, nodeBudget} {
		program, err := compile(p.types, p.knowledge, p.rules, budget)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for rule := range p.rules {
			fmt.Fprintf(&got, "%v %v;", program.LinesOf(rule), program.Follows(rule))
		}
		if want := "[0 2] true;[0 2] false;[0 2] true;[1] false;[] false;[] false;"; got.String() != want {
			t.Errorf("budget %d: got %s", budget, &got)
		}
	}
}

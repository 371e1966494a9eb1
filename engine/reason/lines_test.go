package reason

import (
	"fmt"
	"strings"
	"testing"

	"pacstream/engine/lang"
)

func TestLinesKnowTheirFieldsAndRules(t *testing.T) {
	declared := []lang.Declaration{{Name: source(0, "x"), Max: &lang.Literal{Source: source(0, "9")}}}
	p := newProblem(t, declared, []string{"a and has(s) -> x > 5", "b or c"}, []string{"x < 10", "x < 8", "a and has(s) => x > 1", "b", "d or not d"})
	for _, budget := range []int{0, nodeBudget} {
		program, err := compile(p.types, p.knowledge, p.rules, budget)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for line := range program.Lines() {
			for _, field := range program.LineFields(line) {
				fmt.Fprint(&got, field.Path)
			}
			got.WriteString(" ")
		}
		for rule := range p.rules {
			fmt.Fprintf(&got, "%v %v;", program.RuleLines(rule), program.FollowsFromKnowledge(rule))
		}
		if want := "ax bc x [0 2] true;[0 2] false;[0 2] true;[1] false;[] false;"; got.String() != want {
			t.Errorf("budget %d: got %s", budget, &got)
		}
	}
}

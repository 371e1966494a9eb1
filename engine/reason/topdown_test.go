package reason

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestTopDownIsExactWhereBottomUpPassesItsBudget(t *testing.T) {
	const fields, small = 36, 1 << 14
	random := rand.New(rand.NewPCG(1, 1))
	clause := func() string { // true where all fields are
		v := random.Perm(fields)
		sign := func() string { return []string{"", "not "}[random.IntN(2)] }
		return fmt.Sprintf("f%d or %sf%d or %sf%d", v[0], sign(), v[1], sign(), v[2])
	}
	knowledge := []string{"x > 5 -> other", "f1 xor f2 xor f3 xor f4 xor f5"}
	for range 7 * fields {
		knowledge = append(knowledge, clause())
	}
	p := newProblem(t, nil, knowledge, []string{clause(), "f7 and x > 3", "f8 => f9 xor f10"})
	records := make([]record, 200)
	for i := range records {
		records[i] = record{}
		for range random.IntN(6) {
			records[i][fmt.Sprint("f", random.IntN(fields))] = strconv.FormatBool(random.IntN(3) > 0)
		}
	}
	got, _ := p.judge(t, small, records)
	want, _ := p.judge(t, nodeBudget, records)
	bottomUp := newCompiler(got.program.formulas, got.program.consistency, small)
	bottomUp.known(got.program.knowledge.components)
	if !bottomUp.spent() {
		t.Fatal("the knowledge compiles from the bottom up")
	}
	for i := range p.rules {
		if system := got.program.ProofSystem(i) + want.program.ProofSystem(i); system != "" {
			t.Fatalf("rule %d gets %s", i, system)
		}
		for row := range records {
			if got.Outcome(i).at(row) != want.Outcome(i).at(row) || got.Contradictions().Get(row) != want.Contradictions().Get(row) {
				t.Fatalf("rule %d, record %v: got %v, want %v", i, records[row], got.Outcome(i).at(row), want.Outcome(i).at(row))
			}
		}
	}
	p = newProblem(t, nil, append(knowledge, "f11 xor f12", "f12 xor f13", "f13 xor f11"), nil)
	if _, err := compile(p.types, p.knowledge, nil, small); err == nil || !strings.Contains(err.Error(), "contradicts itself") {
		t.Errorf("got %v", err)
	}
}

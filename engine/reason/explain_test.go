package reason

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/lang"
	"pacstream/engine/proof"
)

func (p possible) result() Result {
	if i := slices.Index(p[:], true); !slices.Contains(p[i+1:], true) {
		return Result(i)
	}
	return Unknown
}

// checkArgument replays an argument on the completions of only what it says was observed.
func checkArgument(t *testing.T, a *Argument, r record, concluded func(interpreter) bool) {
	cited := record{}
	for _, o := range a.Observed {
		if name := o.Field.String(); !o.Presence {
			cited[name] = r[name]
		}
	}
	all := cited.completions()
	for i := range all {
		all[i].shown = r
	}
	cases := [][]interpreter{all}
	for _, step := range a.Steps {
		left := satisfying(cases[step.Depth], step.Lines...)
		switch step.Move {
		case Supposes:
			cases = append(cases[:step.Depth+1], satisfying(left, step.Claim))
		case Follows:
			cases[step.Depth] = satisfying(cases[step.Depth], step.Claim)
			if len(satisfying(left, step.Claim)) != len(left) {
				t.Errorf("%v does not follow", step)
			}
		default:
			if slices.ContainsFunc(left, func(in interpreter) bool { return step.Move == Breaks || !concluded(in) }) {
				t.Errorf("%v is no end to %v", step, a)
			}
		}
	}
}

func TestExplanationsHoldInAllCompletions(t *testing.T) {
	forRandomCases(t, 20, false, nodeBudget, nil, func(p problem, j *Judge, row int, r record) {
		for i, rule := range p.rules {
			x, allowed := j.Explain(i, row), satisfying(r.completions(), p.lines()...)
			if (x.Contradiction != nil) != (len(allowed) == 0) {
				t.Fatalf("contradiction: %v", x.Contradiction)
			}
			if x.Contradiction != nil {
				checkArgument(t, x.Contradiction, r, func(interpreter) bool { return false })
				allowed = r.completions()
			}
			if x.Result != possibleIn(allowed, rule).result() || (x.Argument == nil) != (x.Result == Unknown) {
				t.Fatalf("rule %d: %+v", i, x)
			}
			if x.Argument != nil {
				checkArgument(t, x.Argument, r, func(in interpreter) bool { return possibleIn([]interpreter{in}, rule).result() == x.Result })
			} else {
				checkDisagreement(t, x, rule, allowed)
			}
		}
	})
}

func checkDisagreement(t *testing.T, x Explanation, rule Rule, allowed []interpreter) {
	if len(x.Completions) != 2 || x.Completions[0].Result == x.Completions[1].Result {
		t.Fatalf("completions: %v", x.Completions)
	}
	for _, c := range x.Completions {
		if !possibleIn(allowed, rule)[c.Result] {
			t.Errorf("no completion is %v", c.Result)
		}
	}
	results := map[string]Result{}
	for _, in := range allowed {
		key, result := "", possibleIn([]interpreter{in}, rule).result()
		for _, field := range x.Collect {
			key += in.field(field.String()) + ","
		}
		if other, ok := results[key]; ok && other != result {
			t.Errorf("collecting %v does not settle it", x.Collect)
		}
		results[key] = result
	}
}

func TestArgumentGoesByCasesWhereItMust(t *testing.T) {
	p := newProblem(t, nil, []string{"c -> n > 0", "a -> b or s = 'p'", "b -> x > 2", "s = 'p' -> x > 2.5"}, []string{"x > 1"})
	j, _ := p.judge(t, nodeBudget, []record{{"a": "true", "c": "true"}})
	var told []string
	a := j.Explain(0, 0).Argument
	for _, step := range a.Steps {
		told = append(told, fmt.Sprint(step.Depth, step.Move, step.Claim, len(step.Lines)))
	}
	want := `0 0 b or s = "p" 1|0 2 b 0|1 0 x > 2 1|1 4 <nil> 0|0 2 not b 0|1 0 x > 2.5 1|1 4 <nil> 0`
	if got := strings.Join(told, "|"); got != want || len(a.Observed) != 1 {
		t.Errorf("got %s from %v", got, a.Observed)
	}
}

func TestPremisesImplyTheRuleAndCoverTheProvedRecords(t *testing.T) {
	var records []record
	forRandomCases(t, 40, false, nodeBudget, nil, func(p problem, j *Judge, row int, r record) {
		records = append(records[:row], r)
		if row < j.rows-1 {
			return
		}
		for i, rule := range p.rules {
			survey := j.NewSurvey(i)
			survey.Add()
			covered := int64(0)
			for _, premise := range survey.Premises() {
				covered += premise.Added
				for _, r := range records {
					meeting := satisfying(r.completions(), slices.Concat(premise.Conditions, premise.Lines)...)
					if got := possibleIn(meeting, rule); got[Refuted] || got[OutOfScope] {
						t.Errorf("rule %d does not follow from %v", i, premise)
					}
				}
			}
			if covered != survey.Proved {
				t.Errorf("rule %d: premises cover %d of %d", i, covered, survey.Proved)
			}
		}
	})
}

func TestSearchesAreSound(t *testing.T) {
	for _, kind := range proof.Kinds() {
		forRandomCases(t, 12, false, nodeBudget, &Search{System: proof.System{Kind: proof.Kind(kind)}, Steps: 20_000}, checkSound(t))
	}
}

func TestSearchGoesBeyondPropagationWithinItsBounds(t *testing.T) {
	cube := []string{"c or a or b", "c or a or not b", "c or not a or b", "c or not a or not b"}
	boolean := func(names ...string) (declared []lang.Declaration) {
		for _, name := range names {
			declared = append(declared, lang.Declaration{Name: source(0, name), Type: "boolean"})
		}
		return declared
	}
	triangle := []string{"a + b = 1", "b + d = 1", "a + d + c = 1"}
	for _, c := range []struct {
		knowledge  []string
		search     Search
		want       Result
		overBudget bool
	}{
		{cube, Search{System: proof.System{Kind: proof.Treelike, Space: 2}}, Unknown, false},
		{cube, Search{System: proof.System{Kind: proof.Treelike, Space: 3}}, Proved, false},
		{cube, Search{System: proof.System{Kind: proof.Resolution, Width: 2}}, Proved, false},
		{cube, Search{System: proof.System{Kind: proof.Treelike, Space: 3}, Steps: 1}, Unknown, true},
		{triangle, Search{System: proof.System{Kind: proof.Polynomial, Degree: 1}}, Unknown, false},
		{triangle, Search{System: proof.System{Kind: proof.Polynomial, Degree: 1, Modulus: 2}}, Proved, false},
		{triangle, Search{System: proof.System{Kind: proof.CuttingPlanes}}, Proved, false},
	} {
		p := newProblem(t, boolean("a", "b", "c", "d"), c.knowledge, []string{"c"})
		p.rules[0].Search = &c.search
		j, _ := p.judge(t, nodeBudget, []record{{}, {}})
		if got, over := j.Outcome(0).At(1), j.OverBudget(0).Get(1); got != c.want || over != c.overBudget {
			t.Errorf("%v: %v, over budget %v", c.search, got, over)
		}
		if x := j.Explain(0, 0); x.Argument == nil || x.Shown != Proved {
			t.Errorf("%v: explained as %+v", c.search, x)
		}
	}
}

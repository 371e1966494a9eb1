package reason

import (
	"flag"
	"fmt"
	"math/big"
	"os/exec"
	"strings"
	"testing"
)

var (
	z3Path  = flag.String("z3", "", "the `path` of Z3, as from pip install z3-solver; without it the comparisons with Z3 are skipped")
	z3Pairs = flag.Int("pairs", 50_000, "how many pairs of rule and record to compare with Z3 over the reals")
)

// script asks, for each record, whether it is consistent, and then for each rule's three outcomes with the knowledge, or
// without it where the judge found a contradiction.
func (c sumsCase) script(j *Judge) string {
	var s strings.Builder
	s.WriteString("(push)(declare-const known Bool)\n")
	for _, name := range realFields {
		if c.integers[name] {
			fmt.Fprintf(&s, "(declare-const %[1]s. Int)(define-fun %[1]s () Real (to_real %[1]s.))\n", name)
		} else {
			fmt.Fprintf(&s, "(declare-const %s Real)\n", name)
		}
	}
	for _, name := range booleanFields {
		fmt.Fprintf(&s, "(declare-const %s Bool)\n", name)
	}
	for _, line := range c.knowledge {
		fmt.Fprintf(&s, "(assert (=> known %s))\n", line.smt)
	}
	for i, expect := range c.expects {
		fmt.Fprintf(&s, "(declare-const when%[1]d Bool)(assert (= when%[1]d %[2]s))(declare-const expect%[1]d Bool)(assert (= expect%[1]d %[3]s))\n",
			i, c.whens[i].smt, expect.smt)
	}
	for row, r := range c.records {
		s.WriteString("(push)")
		for _, name := range append(realFields, booleanFields...) {
			value, shown := r[name]
			if number, ok := new(big.Rat).SetString(value); ok {
				value = smtNumber(number)
			}
			if shown {
				fmt.Fprintf(&s, "(assert (= %s %s))", name, value)
			}
		}
		s.WriteString("(check-sat-assuming (known))")
		if !j.Contradictions().Get(row) {
			s.WriteString("(assert known)")
		}
		for i := range c.expects {
			fmt.Fprintf(&s, "(check-sat-assuming (when%[1]d expect%[1]d))(check-sat-assuming (when%[1]d (not expect%[1]d)))(check-sat-assuming ((not when%[1]d)))", i)
		}
		s.WriteString("(pop)\n")
	}
	return s.String() + "(pop)\n"
}

const z3Prelude = `(set-option :rlimit 200000)
(define-fun lesser ((p Real) (q Real)) Real (ite (< p q) p q))
(define-fun greater ((p Real) (q Real)) Real (ite (> p q) p q))
(define-fun magnitude ((p Real)) Real (ite (< p 0.0) (- p) p))
`

// compareWithZ3 demands the same answers where exact says so, and elsewhere that no outcome of Z3's is missed.
func compareWithZ3(t *testing.T, pairs int, factors []string, integers bool, exact func(r record) bool) {
	if *z3Path == "" {
		t.Skip("needs -z3")
	}
	const rules, records = 5, 10
	var cases []sumsCase
	var judges []*Judge
	script := []string{z3Prelude}
	for seed := range uint64(pairs / rules / records) {
		c := newSumsCase(seed, factors, integers, rules, records)
		j, _ := c.problem(t).judge(t, nodeBudget, c.records)
		cases, judges, script = append(cases, c), append(judges, j), append(script, c.script(j))
	}
	z3 := exec.CommandContext(t.Context(), *z3Path, "-in")
	z3.Stdin = strings.NewReader(strings.Join(script, ""))
	printed, err := z3.Output()
	answers := strings.Fields(string(printed))
	if err != nil || len(answers) != len(cases)*records*(1+3*rules) {
		t.Fatalf("%v: %.1000s", err, printed)
	}
	seen := map[string]int{}
	agrees := func(ours, mustMatch bool) bool {
		answer := answers[0]
		answers = answers[1:]
		if ours && answer == "unsat" {
			seen["weaker answers"]++
		}
		return !mustMatch && (ours || answer != "sat") || answer == map[bool]string{true: "sat", false: "unsat"}[ours]
	}
	for seed, c := range cases {
		for row, r := range c.records {
			j := judges[seed]
			if !agrees(!j.Contradictions().Get(row), exact(r)) {
				t.Fatalf("seed %d: contradiction is %v\n%s", seed, j.Contradictions().Get(row), c.describe(0, row))
			}
			for rule := range rules {
				for outcome, ours := range j.Outcome(rule).at(row) {
					if !agrees(ours, exact(r)) {
						t.Fatalf("seed %d: %v is possible: %v\n%s", seed, Result(outcome), ours, c.describe(rule, row))
					}
				}
				seen[j.Outcome(rule).At(row).String()]++
				if q := j.program.rules[rule].informed; q.linear != nil && j.refiner.taskOf[q].open.Get(row) && j.Outcome(rule).At(row) != Unknown {
					seen["settled by arithmetic alone"]++
				}
			}
		}
	}
	t.Logf("%d pairs: %v", len(cases)*rules*records, seen)
}

func TestZ3GivesTheSameOutcomesOverTheReals(t *testing.T) {
	compareWithZ3(t, *z3Pairs, nil, false, func(record) bool { return true })
}

func TestZ3NeverDisagreesAboutIntegers(t *testing.T) {
	compareWithZ3(t, *z3Pairs/10, nil, true, func(record) bool { return false })
}

func TestZ3NeverDisagreesAboutProducts(t *testing.T) {
	compareWithZ3(t, *z3Pairs/10, realFields, false, func(record) bool { return false })
}

func TestZ3GivesTheSameOutcomesWhereARecordShowsTheFactor(t *testing.T) {
	compareWithZ3(t, *z3Pairs/10, []string{"u"}, false, func(r record) bool { return r["u"] != "" })
}

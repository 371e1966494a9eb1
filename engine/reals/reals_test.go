package reals

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// dense says that a constant, which comes last, plus a multiple of each variable is not negative or, if strict, positive.
type dense struct {
	coefficients []int64
	strict       bool
}

// solvable is Fourier and Motzkin's method with no pruning, over the first few variables.
func solvable(rows []dense, variables int) bool {
	for x := range variables {
		next := slices.DeleteFunc(slices.Clone(rows), func(r dense) bool { return r.coefficients[x] != 0 })
		for _, lower := range rows {
			for _, upper := range rows {
				if a, b := lower.coefficients[x], -upper.coefficients[x]; a > 0 && b > 0 {
					sum := dense{strict: lower.strict || upper.strict}
					for i := range lower.coefficients {
						sum.coefficients = append(sum.coefficients, b*lower.coefficients[i]+a*upper.coefficients[i])
					}
					next = append(next, sum)
				}
			}
		}
		rows = next
	}
	return !slices.ContainsFunc(rows, func(r dense) bool { return r.coefficients[variables] < int64(count(r.strict)) })
}

func TestPruningLosesNoInequality(t *testing.T) {
	const masked, shown = 3, 2
	random := rand.New(rand.NewPCG(1, 1))
	seen := map[bool]int{}
	for range 200 {
		rows, all := make([]dense, 9), True
		for i := range rows {
			var p Polynomial
			for v := range masked + shown {
				c := random.Int64N(5) - 2
				rows[i].coefficients, p = append(rows[i].coefficients, c), p.plus(Variable(v).scaled(whole(c)))
			}
			rows[i].strict = random.IntN(3) == 0
			all = And(all, positive(p.plus(unit), rows[i].strict))
		}
		left := Eliminate(all, func(v int) bool { return v < masked }, &Budget{Steps: hugeSize})
		for range 10 {
			values := []int64{masked: random.Int64N(5) - 2, random.Int64N(5) - 2}
			var given []dense
			for _, r := range rows {
				constant := 1 + r.coefficients[masked]*values[masked] + r.coefficients[masked+1]*values[masked+1]
				given = append(given, dense{append(slices.Clone(r.coefficients[:masked]), constant), r.strict})
			}
			want := solvable(given, masked)
			seen[want]++
			if got := left.Substitute(func(v int) *big.Rat { return whole(values[v]) }); got != map[bool]*Formula{true: True, false: False}[want] {
				t.Fatalf("%v at %v: solvable is %v", rows, values, want)
			}
		}
	}
	if min(seen[true], seen[false]) < 200 {
		t.Errorf("the cases are one-sided: %v", seen)
	}
}

func TestASpentBudgetRulesOutNothing(t *testing.T) {
	var cycle []*Formula
	for v := range 20 {
		cycle = append(cycle, positive(Variable(v).plus(Variable((v+1)%20).negated()), true))
	}
	for steps, want := range map[int]bool{100: false, 10_000: true} {
		budget := &Budget{Steps: steps}
		if Impossible(And(cycle...), budget) != want || budget.Spent() == want {
			t.Errorf("%d steps leave %d", steps, budget.Steps)
		}
	}
}

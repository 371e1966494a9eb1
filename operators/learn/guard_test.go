package learn_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

func TestALearnedRuleHoldsOnlyOnEvidenceThatCouldFailIt(t *testing.T) {
	m := compile(t, `
knowledge: [sea -> late, not sea -> not late]
learn: [{name: why-late, target: late, atoms: [sea], sample: 500, over: 0s}]`)
	for want, spoil := range map[schemas.Reason]func(r record, random *rand.Rand){
		schemas.VanishedField: func(r record, _ *rand.Rand) { delete(r, "late") },
		schemas.Mistyped:      func(r record, _ *rand.Rand) { r["late"] = "perhaps" },
		schemas.Contradicted: func(r record, random *rand.Rand) {
			switch n := random.IntN(2000); {
			case n < 4:
				r["late"] = fmt.Sprint(r["late"] == "false")
			case n > 200:
				r["late"] = ""
			}
		},
	} {
		d, random := operatortest.New(t, m), rand.New(rand.NewPCG(1, 1))
		for tick := range 40 {
			records := make([]record, 1000)
			for i := range records {
				sea := fmt.Sprint(random.IntN(2) == 0)
				records[i] = record{"sea": sea, "late": sea}
				if tick >= 5 {
					spoil(records[i], random)
				}
			}
			d.Tick(records...)
			d.Restart(m)
		}
		s := d.Status(operators.Latest).Rules
		if learned := s[len(s)-1]; d.Verdicts()[0].State != schemas.Holds || learned.State != schemas.CannotTell || learned.Reason != want {
			t.Errorf("want %s: %s", want, learned.Summary)
		}
	}
}

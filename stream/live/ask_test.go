package live

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators/clauses"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

func TestRunningCountsEqualThoseOfMineAllThroughSimulatedFaults(t *testing.T) {
	const settings = "input: {topics: in}\nmine: {all: true, validity: 80%, atoms: [a, b, c, n > 3, n > 6]}"
	for seed := range uint64(4) {
		simulate(t, seed, func(s *simulation) {
			rules, traffic := simRules(t, settings), rand.New(rand.NewPCG(seed, 1))
			s.create("in", 4)
			var sent strings.Builder
			s.each = func() {
				values := make([]string, 20)
				for i := range values {
					a, b, n := traffic.IntN(2) == 0, traffic.IntN(2) == 0, traffic.IntN(10)
					values[i] = fmt.Sprintf(`{"a":%v,"b":%v,"c":%v,"n":%d}`, a, b, a != b || n == 0, n)
					values[i] = strings.Replace(values[i], []string{`"a"`, `"c"`, `"n"`, `"-"`}[traffic.IntN(4)], `"other"`, 1)
					sent.WriteString(values[i] + "\n")
				}
				s.produce("in", traffic.IntN(4), time.Now(), values...)
			}
			s.start(rules)
			s.run(3 * time.Second)
			s.start(rules)
			s.start(rules)
			f := &faults{simulation: s, rules: rules, left: 30, kinds: map[string]int{}}
			for s.strike = f.strikeAt; f.left > 0 && len(s.problems) == 0; {
				s.run(time.Second)
			}
			s.each = nil
			s.run(40 * time.Second)

			count := must.Get(rules.Clauses.NewFullCount(nil))
			must.Get(inMemory("in.jsonl", sent.String()).Decide(s.t.Context(), monitor.Only(rules, count)))
			want := must.Get(count.All(clauses.NewTest(0.8, 1e-6, 0)))
			if len(want) < 10 || count.Draws() < 1<<15 {
				t.Errorf("seed %d: only %d clauses, and %d records", seed, len(want), count.Draws())
			}
			for i, c := range want {
				n := s.group[i%len(s.group)]
				var got *schemas.Reply
				s.during(func() { got = must.Get(n.monitor.Ask(s.t.Context(), schemas.Question{Condition: c.Rule})) })
				if got.Records != count.Draws() || got.Observed != c.Observed || got.Violations != c.Violations {
					t.Errorf("seed %d: %+v, want %+v of %d", seed, got, c.Clause, count.Draws())
				}
			}
		})
	}
}

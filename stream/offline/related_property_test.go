package offline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/related/relatedtest"
	"pacstream/schemas"
)

func randomFile(random *rand.Rand, records, seconds, keys int) (all []relatedtest.Record, text string) {
	var lines strings.Builder
	for place := range records {
		r := relatedtest.Random(random, 1000+random.IntN(seconds), keys, 15)
		r.Place = place
		all = append(all, r)
		fmt.Fprintln(&lines, r)
	}
	return all, lines.String()
}

func joinRules(complete bool) string {
	return fmt.Sprintf("input: {%s}\nsources: {payments: {%[1]s}}\n%s", relatedtest.Time, relatedtest.Rules(complete))
}

func TestJoinsAgreeWithANaiveTwin(t *testing.T) {
	for _, complete := range []bool{false, true} {
		m := compile(t, joinRules(complete))
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			seconds, keys := 1+random.IntN(60), 1+random.IntN(12)
			orders, ordersText := randomFile(random, 1+random.IntN(150), seconds, keys)
			payments, paymentsText := randomFile(random, random.IntN(150), seconds, keys)
			files := withSources(map[string]string{"in": ordersText, "payments": paymentsText})
			files.Ticks = seed%2 == 0 // which makes one partition of many
			got := relatedtest.OutcomesOf(must.Get(files.Decide(t.Context(), m)).Report(operators.Whole))
			if want := relatedtest.Outcomes(orders, payments, complete); !maps.Equal(got, want) {
				t.Fatalf("seed %d, complete %t: got\n%v, want\n%v", seed, complete, got, want)
			}
		}
	}
}

func TestNoResultDependsOnWorkersOrMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	_, orders := randomFile(random, 30_000, 3000, 40)
	_, payments := randomFile(random, 20_000, 3000, 40)
	files := withSources(map[string]string{"in": orders, "payments": payments})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := wholeStatus(t, joinRules(false), files)
	runtime.GOMAXPROCS(4)
	got := wholeStatus(t, "memory: 1MiB\n"+joinRules(false), files)
	if got, want := schemas.Marshal(got), schemas.Marshal(want); string(got) != string(want) {
		t.Errorf("got\n%s, want\n%s", got, want)
	}
	files.Ticks = true // One partition has enough members for some to expire.
	if got, want := relatedtest.OutcomesOf(wholeStatus(t, joinRules(false), files)), relatedtest.OutcomesOf(want); !maps.Equal(got, want) {
		t.Errorf("got\n%v, want\n%v", got, want)
	}
}

func BenchmarkUniqueInAFile(b *testing.B) {
	const records = 5_000_000
	var lines strings.Builder
	lines.WriteString("id,n\n")
	for i := range records {
		fmt.Fprintf(&lines, "ord-%d,%d\n", i*7919%4_900_003, i%1000)
	}
	m, files := compile(b, "rules: [{name: once, expect: unique(id)}]"), inMemory("in.csv", lines.String())
	for b.Loop() {
		must.Get(files.Decide(b.Context(), m))
	}
}

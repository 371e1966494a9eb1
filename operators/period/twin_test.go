package period_test

import (
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators/monitor"
	"pacstream/operators/period"
	"pacstream/schemas"
)

// The twin tries every completion of a few records, whose fields have few values.
const twinFields = `
input: {time: {fields: [at], unit: s}}
fields: {x: {type: integer, min: 0, max: 2}, a: boolean, w: boolean, g: string}
knowledge: [a -> x > 0]
`

const masked = -1

type record struct {
	at, x, a, w int
	g           string
}

func (r record) line() string {
	value := func(v int, spelled any) any {
		if v == masked {
			return "null"
		}
		return spelled
	}
	return fmt.Sprintf(`{"at":%d,"x":%v,"a":%v,"w":%v,"g":%q}`+"\n", r.at, value(r.x, r.x), value(r.a, r.a == 1), value(r.w, r.w == 1), r.g)
}

func (r record) completions() (all []record) {
	for n := range 12 {
		c := record{r.at, n % 3, n / 3 % 2, n / 6, r.g}
		if (r.x == masked || r.x == c.x) && (r.a == masked || r.a == c.a) && (r.w == masked || r.w == c.w) && (c.a == 0 || c.x > 0) {
			all = append(all, c)
		}
	}
	return all
}

// sums are all that the aggregates depend on, so that completions with the same ones are tried once.
type sums struct{ n, a, x, least, most int }

func allSums(records []record) []sums {
	reached := map[sums]bool{{least: 9}: true}
	for _, r := range records {
		next := map[sums]bool{}
		for s := range reached {
			for _, c := range r.completions() {
				if c.w == 0 {
					next[s] = true
				} else {
					next[sums{s.n + 1, s.a + c.a, s.x + c.x, min(s.least, c.x), max(s.most, c.x)}] = true
				}
			}
		}
		reached = next
	}
	return slices.Collect(maps.Keys(reached))
}

type twinRule struct {
	expect string
	back   int
	exact  bool // no aggregate depends on another, nor a value on whether its record is picked
	holds  func(now, before sums) (holds, defined bool)
}

func ratio(a, b int) *big.Rat { return big.NewRat(int64(a), int64(max(b, 1))) }

var twinRules = []twinRule{
	{"count() >= 2", 0, true, func(s, _ sums) (bool, bool) { return s.n >= 2, true }},
	{"count(a) = 1", 0, true, func(s, _ sums) (bool, bool) { return s.a == 1, true }},
	{"count() >= 0.5 * ago(20s, count())", 2, true, func(s, b sums) (bool, bool) { return 2*s.n >= b.n, true }},
	{"share(a) > 0.5", 0, true, func(s, _ sums) (bool, bool) { return 2*s.a > s.n, s.n > 0 }},
	{"sum(x) < 4", 0, true, func(s, _ sums) (bool, bool) { return s.x < 4, true }},
	{"sum(x / 4 - 0.1) > 0.2", 0, true, func(s, _ sums) (bool, bool) { return 5*s.x-2*s.n > 4, true }},
	{"min(x) >= 1", 0, true, func(s, _ sums) (bool, bool) { return s.least >= 1, s.n > 0 }},
	{"max(x) < 2", 0, true, func(s, _ sums) (bool, bool) { return s.most < 2, s.n > 0 }},
	{"mean(x) > 1", 0, false, func(s, _ sums) (bool, bool) { return s.x > s.n, s.n > 0 }},
	{"count() > 0 and mean(x) <= 1.5", 0, false, func(s, _ sums) (bool, bool) { return s.n > 0 && 2*s.x <= 3*s.n, true }},
	{"abs(share(a) - ago(10s, share(a))) < 0.4", 1, false, func(s, b sums) (bool, bool) {
		moved := new(big.Rat).Sub(ratio(s.a, s.n), ratio(b.a, b.n))
		return moved.Abs(moved).Cmp(big.NewRat(2, 5)) < 0, s.n > 0 && b.n > 0
	}},
}

func (r twinRule) outcome(byPeriod map[int][]record, p int) string {
	outcomes := map[string]bool{}
	befores := []sums{{}}
	if r.back > 0 {
		befores = allSums(byPeriod[p-r.back])
	}
	for _, now := range allSums(byPeriod[p]) {
		for _, before := range befores {
			switch holds, defined := r.holds(now, before); {
			case !defined:
				outcomes["out_of_scope"] = true
			case holds:
				outcomes["proved"] = true
			default:
				outcomes["refuted"] = true
			}
		}
	}
	if len(outcomes) > 1 {
		return "unknown"
	}
	return slices.Collect(maps.Keys(outcomes))[0]
}

func randomRecords(random *rand.Rand, masks float64) (records []record) {
	hide := func(v int) int {
		if random.Float64() < masks {
			return masked
		}
		return v
	}
	for range 40 {
		x := random.IntN(3)
		// Times lie on both sides of the epoch, with many ties and many on a period's edge.
		records = append(records, record{5 * (random.IntN(24) - 8), hide(x), hide(min(x, random.IntN(2))), hide(min(random.IntN(4), 1)), "pq"[x%2:][:1]})
	}
	return records
}

func TestEachPeriodAgreesWithTheTwin(t *testing.T) {
	seen := map[string]int{}
	for index, rule := range twinRules {
		m := compile(t, fmt.Sprintf("%srules: [{name: r, per: 10s, when: w, by: [g], expect: %q}]", twinFields, rule.expect))
		for seed := range uint64(24) {
			random, masks := rand.New(rand.NewPCG(seed, uint64(index))), float64(seed%3)/8
			records := randomRecords(random, masks)
			var text strings.Builder
			byGroup, first, last := map[schemas.Group]map[int][]record{`{"g":"p"}`: {}, `{"g":"q"}`: {}}, 999, -999
			for _, r := range records {
				text.WriteString(r.line())
				periods := byGroup[schemas.Group(`{"g":"`+r.g+`"}`)]
				periods[(r.at+100)/10-10], first, last = append(periods[(r.at+100)/10-10], r), min(first, r.at), max(last, r.at)
			}
			only := m.Periods.Explaining("r", func(j period.Judged) {
				got := j.Explanation()
				for at := int(got.From.Unix()); at < int(got.To.Unix()); at += 10 {
					want := "out_of_scope"
					if at-10*rule.back >= first && at+10 <= last {
						want = rule.outcome(byGroup[got.Group], at/10)
					}
					seen[got.Outcome]++
					if got.Outcome != want && (rule.exact || masks == 0 || got.Outcome != "unknown") {
						t.Errorf("%s, seed %d: got %+v, want %s of %v", rule.expect, seed, got, want, byGroup[got.Group][at/10])
					}
				}
			})
			files := inMemory("in.jsonl", text.String())
			files.Ticks = seed%2 == 0
			must.Get(files.Decide(t.Context(), monitor.Only(m, only)))
		}
	}
	if len(seen) < 4 || slices.Min(slices.Collect(maps.Values(seen))) < 500 {
		t.Errorf("too few periods of some outcome: %v", seen)
	}
}

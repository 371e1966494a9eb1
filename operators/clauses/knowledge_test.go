package clauses_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

// paddedParity denies x1 xor x2 xor x4 xor x5 = parity, written as eight clauses in which each literal is joined by
// that of its copy. In the affine world it is always true for parity 1, and never for 0.
func paddedParity(parity int) string {
	var clauses []string
	for point := range uint(16) {
		if bits.OnesCount(point)%2 == parity {
			continue
		}
		var literals []string
		for i, copies := range [][]int{{1, 6}, {2, 7}, {4, 8}, {5}} {
			for _, v := range copies {
				literals = append(literals, fmt.Sprint([]string{"x", "not x"}[point>>i&1], v))
			}
		}
		clauses = append(clauses, "("+strings.Join(literals, " or ")+")")
	}
	return "not (" + strings.Join(clauses, " and ") + ")"
}

// timeline runs the rules over a table as a live run would, and returns the last status and each rule's verdicts.
func timeline(t *testing.T, rules string, fields int, rows string) (*schemas.Status, map[string][]schemas.Verdict) {
	input, verdicts := table(fields, rows), map[string][]schemas.Verdict{}
	input.Ticks, input.Published = true, func(output schemas.Published) {
		if v, ok := output.(schemas.Verdict); ok {
			verdicts[v.Rule] = append(verdicts[v.Rule], v)
		}
	}
	return must.Get(input.Decide(t.Context(), compile(rules))).Report(operators.Latest), verdicts
}

func statesOf(verdicts []schemas.Verdict) (states []string) {
	for _, v := range verdicts {
		states = append(states, string(v.State))
	}
	return states
}

func TestTheAffineQueryHoldsOnLaterRecords(t *testing.T) {
	t.Parallel()
	rules := fmt.Sprintf(`
mine: {}
rules:
  - {name: query, validity: 90%%, expect: %[1]s}
  - {name: bounded, validity: 90%%, expect: %[1]s, proof: {system: resolution, width: 4}}
  - {name: control, validity: 90%%, expect: %[2]s}
`, paddedParity(1), paddedParity(0))
	rows := newSource(1, 0.3).rows(affine, 400_000)
	_, verdicts := timeline(t, rules+"masking: independent", 8, rows)
	for _, name := range []string{"query", "bounded"} {
		last := verdicts[name][len(verdicts[name])-1]
		if last.State != schemas.Holds || len(last.Assumes) < 1+14 || last.Assumes[0] != "masking: independent" || last.Validity.Low >= 0.99 {
			t.Errorf("%s ends with %+v", name, last)
		}
	}
	if states := statesOf(verdicts["control"]); slices.Contains(states, "holds") || states[len(states)-1] != "violated" {
		t.Errorf("the control went through %q", states)
	}
	_, verdicts = timeline(t, rules, 8, rows)
	expect(t, statesOf(verdicts["query"]), "cannot_tell")
}

// In a chain of 60 clauses, each 99.9% valid, the ends disagree in 5.8% of the records.
func chain(random *rand.Rand) []bool {
	x := coins(61)(random)
	for i := 1; i < len(x); i++ {
		x[i] = x[i-1] != (random.IntN(500) == 0)
	}
	return x
}

func TestAChainOfNearlyValidClausesGivesNoFalseHolds(t *testing.T) {
	t.Parallel()
	// Once the links are learned, fields are so seldom shown that only the chain could speak for the ends.
	rows := newSource(2, 1).rows(chain, 65536) + newSource(3, 0.01).rows(chain, 30000)
	rules := "masking: independent\nmine: {width: 2, atoms: [" + strings.Join(names(61), ", ") + `]}
rules:
  - {name: ends, validity: 97%, expect: x1 -> x61}
  - {name: link, validity: 98%, expect: x1 -> x2}`
	status, verdicts := timeline(t, rules, 61, rows)
	if states := statesOf(verdicts["ends"]); slices.Contains(states, "holds") || len(status.Clauses) < 100 {
		t.Errorf("with %d clauses learned, the ends went through %q", len(status.Clauses), states)
	}
	if link := status.Rules[1]; link.State != schemas.Holds || !slices.Contains(link.Assumes, "x1 -> x2") {
		t.Errorf("one link is %+v", link)
	}
}

// bridged has x1 -> x2 -> x3, but for a share of the records in which the second step fails.
func bridged(failing float64) world {
	return func(random *rand.Rand) []bool {
		if random.Float64() < failing {
			return []bool{true, true, false}
		}
		x := random.Float64()
		return []bool{x < 0.3, x < 0.5, x < 0.7}
	}
}

// apart never shows x1 with x3, so that no record is complete and only clauses can prove x1 -> x3.
func apart(s *source, w world, count int) []operatortest.Record {
	records := s.records(w, count)
	for _, record := range records {
		record[[]string{"x1", "x3"}[s.IntN(2)]] = ""
	}
	return records
}

const bridge = "masking: independent\nmine: {validity: 90%, atoms: [x1, x2, x3]}\nrules: [{name: a, validity: 95%, expect: x1 -> x3}]"

func TestAClauseThatDriftsPastItsChargeIsDroppedAndVerdictsFallBack(t *testing.T) {
	d, s := operatortest.New(t, compile(bridge)), newSource(3, 1)
	feed := func(failing float64, ticks int) {
		for range ticks {
			d.Tick(apart(s, bridged(failing), 1000)...)
		}
	}
	feed(0, 30)
	expect(t, statesOf(d.Verdicts()), "cannot_tell", "holds")
	expect(t, slices.Sorted(slices.Values(d.Verdicts()[1].Assumes)), "masking: independent", "x1 -> x2", "x2 -> x3")
	expect(t, slices.Sorted(slices.Values(news(d))), "x1 -> x2", "x2 -> x3")
	// The clause is still 90% valid, but the rule is no longer 95% valid.
	feed(0.07, 1)
	expect(t, news(d), "x2 -> x3: drifted")
	feed(0.07, 40)
	expect(t, statesOf(d.Verdicts()), "cannot_tell", "holds", "cannot_tell")
	if whole := d.Status(operators.Whole).Rules[0]; whole.State != schemas.CannotTell || whole.Assumes != nil {
		t.Errorf("all the records together: %+v", whole)
	}
}

func TestTalliesCountedWithDroppedClausesAreWeighedWithoutThem(t *testing.T) {
	d, s := operatortest.New(t, compile(bridge)), newSource(4, 1)
	for range 20 {
		d.Tick(apart(s, bridged(0), 1000)...)
	}
	late := d.Count(apart(s, bridged(0), 5000)...)
	d.Tick(apart(s, bridged(0.07), 1000)...)
	d.Weigh(late)
	expect(t, statesOf(d.Verdicts()), "cannot_tell", "holds", "cannot_tell")
}

const scopedBridge = `masking: independent
mine: {validity: 90%, atoms: [x1, x2, x3]}
rules:
- {name: most, validity: 80%, when: 'zone = "big"', expect: x1 -> x3}
- {name: few, validity: 80%, when: 'zone = "small"', expect: x1 -> x3}
- {name: each, validity: 80%, by: [zone], expect: x1 -> x3}`

// zoned puts all the clauses' error, 0.3% of the records, in a zone that has 1% of them. There x1 -> x3 is 70% valid.
// The clauses prove it in half of those failures, so without their charge it would seem 85% valid.
func zoned(s *source) []operatortest.Record {
	records := apart(s, bridged(0), 990)
	for _, record := range records {
		record["zone"] = "big"
	}
	for _, record := range apart(s, bridged(0.3), 10) {
		record["zone"] = "small"
		records = append(records, record)
	}
	return records
}

func TestLearnedClausesServeAScopeOnlyIfItCanBearAllTheirError(t *testing.T) {
	t.Parallel()
	d, s := operatortest.New(t, compile(scopedBridge)), newSource(5, 1)
	for range 400 {
		d.Tick(zoned(s)...)
	}
	isSmall := func(rule string, group schemas.Group) bool {
		return rule == "few" || strings.Contains(string(group), "small")
	}
	for _, view := range []operators.View{operators.Latest, operators.Whole} {
		for _, rule := range d.Status(view).Rules {
			if (rule.State == schemas.Holds && slices.Contains(rule.Assumes, "x2 -> x3")) == isSmall(rule.Name, rule.Group) {
				t.Errorf("view %d: %+v", view, rule)
			}
		}
	}
	for _, v := range d.Verdicts() {
		if v.State == schemas.Violated || v.State == schemas.Holds && (isSmall(v.Rule, v.Group) || v.Window.Refuted > 0) {
			t.Errorf("said %+v", v)
		}
	}
}

func TestConformanceWithLearnedKnowledgeInScopes(t *testing.T) {
	var ticks [][]operatortest.Record
	s := newSource(7, 1)
	for range 30 {
		ticks = append(ticks, zoned(s))
	}
	operatortest.Conform(t, compile(scopedBridge), ticks)
}

func TestConformanceWithLearnedKnowledge(t *testing.T) {
	var ticks [][]operatortest.Record
	s := newSource(6, 1)
	for i := range 24 {
		ticks = append(ticks, apart(s, bridged(float64(i/18)/10), 700))
	}
	operatortest.Conform(t, compile(bridge), ticks)
}

package clauses_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
)

// planted makes one field imply another, among five coins.
func planted(from, to int) world {
	return func(random *rand.Rand) []bool {
		x := coins(5)(random)
		x[to-1] = x[to-1] || x[from-1]
		return x
	}
}

func TestAffineGivesExactlyIts30Clauses(t *testing.T) {
	found := mine(t, "mine: {}", table(8, newSource(1, 0.3).rows(affine, 400_000)))
	var byWidth [4]int
	for _, c := range found {
		byWidth[strings.Count(c.Rule, "x")]++
		if c.Violations > 0 || strings.Contains(c.Rule, "has") {
			t.Errorf("found %+v", c)
		}
	}
	if byWidth != [4]int{0, 0, 6, 24} {
		t.Errorf("found %v by width: %q", byWidth, rulesOf(found))
	}
}

func TestNothingIsLearnedOfFairCoins(t *testing.T) {
	t.Parallel()
	// At this target a clause of three coins, which fails on 12.5%, is nearly valid.
	const nearly = "mine: {validity: 88%, atoms: [x1, x2, x3, x4, x5]}"
	m := compile(nearly)
	for seed := range uint64(100) {
		input := table(5, newSource(seed, 0.6).rows(coins(5), 2048))
		streamed := must.Get(input.Decide(t.Context(), m)).Report(operators.Whole).Clauses
		if found := append(mine(t, []string{"mine: {}", nearly}[seed%2], input), streamed...); len(found) > 0 {
			t.Fatalf("seed %d: learned %+v", seed, found)
		}
	}
}

func TestAClauseIsLearnedThenWithdrawnAndALaterOneIsFound(t *testing.T) {
	d, s := operatortest.New(t, compile("mine: {}")), newSource(2, 0.9)
	s.feed(d, planted(1, 2), 10)
	event := d.Outputs[0].(schemas.Event)
	if c := event.Clause; event.Type != "clause_learned" || c.When != "has(x1) and has(x2)" || c.Violations != 0 || c.Validity.Low < 0.99 {
		t.Errorf("announced %+v", c)
	}
	expect(t, news(d), "x1 -> x2")
	s.feed(d, coins(5), 1)
	if c := d.Outputs[0].(schemas.Event).Clause; c.Observed > 1000 || c.Validity.High > 0.99 {
		t.Errorf("the withdrawal does not speak of the records that broke the clause: %+v", c)
	}
	s.feed(d, coins(5), 20)
	expect(t, news(d), "x1 -> x2: broken")
	s.feed(d, planted(4, 5), 40)
	expect(t, news(d), "x4 -> x5")
	expect(t, learned(d), "x4 -> x5")
	if len(d.Verdicts()) > 0 {
		t.Errorf("a clause led to a verdict: %+v", d.Verdicts())
	}
}

func TestAShorterClauseReplacesALongerOne(t *testing.T) {
	d, s := operatortest.New(t, compile("mine: {atoms: [x1, x2, x3]}")), newSource(3, 1)
	s.feed(d, func(random *rand.Rand) []bool {
		x := coins(3)(random)
		return []bool{x[0], x[1], x[2] || x[0] && x[1]}
	}, 4)
	s.feed(d, planted(1, 3), 20)
	expect(t, news(d), "x1 and x2 -> x3", "x1 -> x3", "x1 and x2 -> x3: subsumed")
}

func TestAMoreSurprisingClauseTakesTheLastPlace(t *testing.T) {
	d, s := operatortest.New(t, compile("mine: {atoms: [x1, x2, x3, x4], max_clauses: 1}")), newSource(4, 1)
	both := func(second bool) world {
		return func(random *rand.Rand) []bool {
			x, seldom := coins(3)(random), random.IntN(10) == 0
			return []bool{seldom, seldom || x[0], x[1], x[2] || second && x[1]}
		}
	}
	s.feed(d, both(false), 4)
	s.feed(d, both(true), 20)
	expect(t, news(d), "x1 -> x2", "x1 -> x2: displaced", "x3 -> x4")
}

func TestEditingTheSettingsWithdrawsClausesAndEditingRulesDoesNot(t *testing.T) {
	const rule = "rules: [{name: a, expect: x3}]\n"
	d, s := operatortest.New(t, compile("mine: {}")), newSource(5, 1)
	s.feed(d, planted(1, 2), 8)
	d.Restart(compile(rule + "mine: {}"))
	expect(t, news(d), "x1 -> x2")
	d.Restart(compile(rule + "mine: {width: 2}"))
	s.feed(d, planted(1, 2), 8)
	d.Restart(compile(rule))
	s.feed(d, planted(1, 2), 1)
	expect(t, news(d), "x1 -> x2: edited", "x1 -> x2", "x1 -> x2: edited")
	expect(t, learned(d))
}

func orders(random *rand.Rand, count int) []operatortest.Record {
	records := make([]operatortest.Record, count)
	for i := range records {
		weight, carrier := random.IntN(100), []string{"post", "van"}[random.IntN(2)]
		if weight > 50 {
			carrier = "pallet"
		}
		records[i] = operatortest.Record{"weight": fmt.Sprint(weight), "carrier": carrier, "email": fmt.Sprint("secret-", random.Uint64())}
	}
	return records
}

func TestAtomsComeFromRulesAndNothingKnownIsLearned(t *testing.T) {
	const rules = `
rules: [{name: a, expect: 'weight <= 50 or weight > 80 or carrier != "pallet"'}]
mine: {from: rules}
`
	for knowledge, want := range map[string][]string{
		"": {`carrier = "pallet" -> weight > 50`, `weight > 50 -> carrier = "pallet"`},
		`knowledge: ['weight > 50 -> carrier = "pallet"']`: {`carrier = "pallet" -> weight > 50`},
	} {
		d, random := operatortest.New(t, compile(rules+knowledge)), rand.New(rand.NewPCG(6, 6))
		for range 5 {
			d.Tick(orders(random, 1000)...)
		}
		expect(t, learned(d), want...)
	}
}

func TestNoRareValueIsSentOrStored(t *testing.T) {
	m := compile("mine: {}")
	d, random := operatortest.New(t, m), rand.New(rand.NewPCG(7, 7))
	for range 12 {
		tally := d.Count(orders(random, 500)...)
		kept := m.Encode(tally)
		d.Weigh(tally)
		for _, value := range d.Stored {
			kept = append(kept, value...)
		}
		if bytes.Contains(kept, []byte("secret")) {
			t.Fatal("an email address would reach Kafka")
		}
	}
	if len(learned(d)) == 0 {
		t.Error("nothing was learned")
	}
	if size := len(m.Encode(d.Count(orders(random, 5000)...))); size > 400 {
		t.Errorf("a tally of a few clauses takes %d bytes", size)
	}
}

func TestConformance(t *testing.T) {
	var ticks [][]operatortest.Record
	s := newSource(8, 0.9)
	for i := range 34 {
		w := planted(1, 2)
		if i > 12 {
			w = planted(3, 4)
		}
		ticks = append(ticks, s.records(w, 600))
	}
	operatortest.Conform(t, compile("mine: {validity: 98%}"), ticks)
}

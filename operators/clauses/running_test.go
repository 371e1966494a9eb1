package clauses_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/clauses"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

func countingAll(atoms int, more string) string {
	return "mine: {all: true, atoms: [" + strings.Join(names(atoms), ", ") + "]" + more + "}\n"
}

func ask(t *testing.T, counts operators.Answerer, condition string) *schemas.Reply {
	t.Helper()
	answer, err := counts.Answer(t.Context(), schemas.Question{Condition: condition})
	must.Pass(t, err)
	return answer
}

func TestRunningCountsEqualThoseOfMineAllThroughRestarts(t *testing.T) {
	t.Parallel()
	for _, width := range []int{1, 2, 3, 4} {
		rules := countingAll(8, fmt.Sprint(", validity: 40%, width: ", width))
		m, s, rows := compile(rules), newSource(1, 0.7), newSource(1, 0.7)
		d, text := operatortest.New(t, m), ""
		d.Scatter = rand.New(rand.NewPCG(1, 1))
		for _, records := range []int{1, 63, 300, 5, 20_000, 14_000, 7, 700} { // which pass through the totals and the pages
			d.Tick(s.records(affine, records)...)
			d.Restart(m)
			text += rows.rows(affine, records)
		}
		// At the higher target the minimal clauses are wider.
		found := slices.Concat(mine(t, rules, table(8, text)), mine(t, strings.Replace(rules, "40%", "90%", 1), table(8, text)))
		counts := d.Counts()
		for _, c := range found {
			if a := ask(t, counts, c.Rule); a.Method != schemas.FromCounts || a.Observed != c.Observed || a.Violations != c.Violations {
				t.Fatalf("width %d: %+v, want %+v", width, a, c)
			}
		}
		if want := []int{16, 22, 46, 46}[width-1]; len(found) < want {
			t.Errorf("width %d: compared only %d clauses", width, len(found))
		}
	}
}

func TestAnyNarrowConditionIsCountedAsRecordByRecord(t *testing.T) {
	d := operatortest.New(t, compile(`mine: {all: true, atoms: ['carrier = "post"', 'carrier = "van"', weight > 50, weight > 20, has(weight)]}`))
	records := orders(rand.New(rand.NewPCG(2, 2)), 3000)
	for i := 0; i < len(records); i += 7 {
		records[i]["weight"] = ""
	}
	d.Tick(records...)
	for condition, holds := range map[string]func(carrier string, weight int) bool{
		`carrier in ("post", "van") -> weight <= 20`:           func(c string, w int) bool { return c == "pallet" || w <= 20 },
		`carrier != "van" xor weight > 50 and weight > 20`:     func(c string, w int) bool { return (c != "van") != (w > 50) },
		`carrier not in ("post", "van") <-> not (weight > 20)`: func(c string, w int) bool { return (c == "pallet") == (w <= 20) },
	} {
		var observed, violations int64
		for _, r := range records {
			var weight int
			if _, err := fmt.Sscan(r["weight"], &weight); err == nil {
				observed++
				if !holds(r["carrier"], weight) {
					violations++
				}
			}
		}
		if a := ask(t, d.Counts(), condition); a.Observed != observed || a.Violations != violations || a.State != schemas.Violated {
			t.Errorf("%+v, want %d of %d", a, violations, observed)
		}
	}
}

func TestAWideConditionIsProvedWithItsErrorCharged(t *testing.T) {
	t.Parallel()
	query := paddedParity(1)
	for _, c := range []struct {
		masking   string
		shown     float64
		condition string
		want      schemas.State
		assumes   int
	}{
		{"any", 1, query, schemas.Holds, 0},
		{"any", 1, paddedParity(0), schemas.Violated, 0},
		{"any", 1, "x1 or x2 or x4 or x9", schemas.CannotTell, 0},
		{"any", 0.6, query, schemas.CannotTell, 0},
		{"independent", 0.6, query, schemas.Holds, 1},
	} {
		m := compile(countingAll(8, ", validity: 90%") + "masking: " + c.masking)
		a := ask(t, must.Get(table(8, newSource(3, c.shown).rows(affine, 60_000)).Decide(t.Context(), m)).Counts(), c.condition)
		var charge float64
		for _, p := range a.Premises {
			charge += p.Charge
		}
		if a.State != c.want || len(a.Assumes) != c.assumes || c.want == schemas.Holds && (charge == 0 || a.Validity.Low != 1-charge) {
			t.Errorf("%+v: %+v", c, a)
		}
	}
}

func TestAChainOfNearlyValidClausesProvesNoMoreThanItsChargeAllows(t *testing.T) {
	t.Parallel()
	m := compile(countingAll(61, ", width: 2, validity: 97%"))
	counts := must.Get(table(61, newSource(4, 1).rows(chain, 40_000)).Decide(t.Context(), m)).Counts()
	if a := ask(t, counts, "x1 and x2 -> x3 and x4"); a.State != schemas.Holds || a.Method != schemas.FromProof {
		t.Errorf("%+v", a)
	}
	if a := ask(t, counts, "x1 and x2 -> x60 and x61"); a.State == schemas.Holds || a.Validity.Low > 0.95 {
		t.Errorf("%+v", a)
	}
}

func TestDeclaredBoundsAndUnreadRecordsGiveNoFalseAnswer(t *testing.T) {
	d := operatortest.New(t, compile("fields: {weight: {min: 60}}\nmine: {all: true, atoms: [weight > 200, weight > 50]}"))
	random := rand.New(rand.NewPCG(5, 5))
	d.Tick(orders(random, 5000)...)
	if a := ask(t, d.Counts(), "weight > 40"); a.State == schemas.Holds {
		t.Errorf("%+v", a)
	}
	for _, want := range []schemas.State{schemas.Holds, schemas.CannotTell} {
		for _, condition := range []string{"weight <= 200", "weight < 300"} {
			if a := ask(t, d.Counts(), condition); a.State != want {
				t.Errorf("%+v, want %s", a, want)
			}
		}
		d.Lose(500)
		d.Tick(orders(random, 10)...)
	}
}

func TestRunningCountsOutlastEditsOfRulesButNotOfTheirSettings(t *testing.T) {
	d, s := operatortest.New(t, compile("mine: {all: true}")), newSource(6, 1)
	s.feed(d, planted(1, 2), 5)
	for _, c := range []struct {
		rules   string
		records int64
	}{{"rules: [{name: a, expect: x3}]\nmine: {all: true, validity: 95%}", 3000}, {"mine: {all: true, width: 2}", 0}} {
		d.Restart(compile(c.rules))
		if a := ask(t, d.Counts(), "x1 -> x2"); a.Records != c.records || a.Observed != c.records {
			t.Errorf("%s: %+v", c.rules, a)
		}
	}
	s.feed(d, planted(1, 2), 5)
	d.Restart(compile("mine: {}"))
	for key := range d.Stored {
		if strings.HasPrefix(key, "clause_counts/") {
			t.Errorf("%s is still stored", key)
		}
	}
}

func TestRunningCountsHaveALimit(t *testing.T) {
	compile(countingAll(146, ""))
	_, err := monitor.New(must.Get(rulesfile.Parse("test.yaml", []byte(countingAll(147, "")))))
	if err == nil || !strings.Contains(err.Error(), "which allows 146") {
		t.Error(err)
	}
}

func TestTheStatsTopicFollowsEachClause(t *testing.T) {
	d, s := operatortest.New(t, compile("mine: {atoms: [x1, x2]}")), newSource(7, 1)
	s.feed(d, planted(1, 2), 6)
	stats := d.Stats()[0].(schemas.Stats)
	if c := stats.Clause; stats.Type != "clause" || c == nil || *c != d.Status(operators.Latest).Clauses[0] || c.Observed != 4000 || len(d.Stats()) != 1 {
		t.Fatalf("%+v, of %+v", stats, c)
	}
	s.feed(d, coins(5), 1)
	last, isTombstone := d.Outputs[len(d.Outputs)-1].(schemas.Tombstone)
	if !isTombstone || string(last.Key()) != string(stats.Key()) || string(last.Key()) != `{"monitor":"test","clause":"`+stats.Clause.Name+`"}` {
		t.Errorf("%s is not deleted by %+v", stats.Key(), d.Outputs)
	}
}

// BenchmarkRunningCounts times all that a record costs the operator: decoding, both halves, the tally's encoding,
// and storing the state after every 65,536.
func BenchmarkRunningCounts(b *testing.B) {
	for _, atoms := range []int{64, 100} {
		b.Run(fmt.Sprint(atoms), func(b *testing.B) {
			const records = 1 << 16
			m := compile(countingAll(atoms, ""))
			m = monitor.Only(m, must.Get(clauses.NewRunning(m.Background)))
			schema, decider := &column.Schema{}, m.NewDecider()
			decider.Resume(time.Time{})
			counter, input := must.Get(m.NewCounter(schema, decider.Plans())), table(atoms, newSource(8, 0.75).rows(coins(atoms), records))
			for b.Loop() {
				must.Pass(b, input.Batches(m.Rules.Input, schema, func(batch *operators.Batch) bool {
					_, tally := counter.Count(batch, []operators.Span{{To: batch.Len}}, nil)
					decider.Decide(operators.Slice{}, must.Get(m.Decode(m.Encode(tally))))
					return true
				}))
				decider.Changes(func(string, []byte) {})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
		})
	}
}

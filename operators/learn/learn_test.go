package learn_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

type record = operatortest.Record

func load(t testing.TB, text string, files ...string) (*monitor.Monitor, error) {
	folder := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(folder, pair[0]), []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules, err := rulesfile.Parse(filepath.Join(folder, "test.yaml"), []byte(text))
	if err != nil {
		return nil, err
	}
	return monitor.New(rules)
}

func compile(t testing.TB, text string, files ...string) *monitor.Monitor {
	t.Helper()
	m, err := load(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// orders makes ticks of 500 records. An order is late if it is heavy and goes by the given carrier.
func orders(random *rand.Rand, ticks int, slow string, mask float64) (all [][]record) {
	for range ticks {
		records := make([]record, 500)
		for i := range records {
			carrier, heavy := []string{"air", "sea", "road"}[random.IntN(3)], random.IntN(2) == 0
			records[i] = record{
				"carrier": carrier, "heavy": strconv.FormatBool(heavy), "gift": strconv.FormatBool(random.IntN(2) == 0),
				"pallet": strconv.FormatBool(heavy && random.IntN(2) == 0), "late": strconv.FormatBool(heavy && carrier == slow),
				"secret": fmt.Sprint("s3cr3t-", random.Uint64()),
			}
			for _, field := range []string{"carrier", "heavy", "gift", "late"} {
				if random.Float64() < mask {
					records[i][field] = ""
				}
			}
		}
		all = append(all, records)
	}
	return all
}

func feed(d *operatortest.Driver, ticks [][]record) {
	for _, records := range ticks {
		d.Tick(records...)
	}
}

// story lists each hypothesis and verdict.
func story(d *operatortest.Driver) (lines []string) {
	for _, output := range d.Outputs {
		switch o := output.(type) {
		case schemas.Verdict:
			lines = append(lines, string(o.State))
		case schemas.Event:
			if o.Hypothesis != nil {
				lines = append(lines, o.Hypothesis.Rule)
			} else {
				lines = append(lines, o.Type)
			}
		}
	}
	return lines
}

func wantStory(t *testing.T, d *operatortest.Driver, want ...string) {
	t.Helper()
	if got := story(d); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

const (
	whyLate = "learn: [{name: why-late, target: late, sample: 1000, hold: 0s, over: 0s}]"
	bySea   = `carrier = "sea" and heavy`
	byAir   = `carrier = "air" and heavy`
)

func drifting(mask float64) [][]record {
	random := rand.New(rand.NewPCG(1, 1))
	return append(orders(random, 9, "sea", mask), orders(random, 10, "air", mask)...)
}

func TestARuleIsCertifiedBreaksAndIsReplaced(t *testing.T) {
	d := operatortest.New(t, compile(t, whyLate))
	feed(d, drifting(0))
	wantStory(t, d, bySea, "holds", "violated", "retired", "pending", byAir, "holds")
	v := d.Verdicts()
	if !v[2].Incident.Open || v[4].Incident.Open || v[4].Incident.ID != v[1].Incident.ID || v[4].RuleHash == v[0].RuleHash || v[4].Sequence != 5 {
		t.Errorf("verdicts %+v", v)
	}
	if spent := 2 - v[0].Confidence - v[4].Confidence; spent > 0.001 {
		t.Errorf("two hypotheses spent a chance of error of %g", spent)
	}
	if l := d.Status(operators.Latest).Learning[0]; l.Stage != "testing" || l.Hypothesis.Number != 2 || l.Hypothesis.RuleHash != v[4].RuleHash {
		t.Errorf("status %+v", l)
	}
}

func TestOnlyLaterRecordsCertifyAndNoRareValueIsStored(t *testing.T) {
	d := operatortest.New(t, compile(t, whyLate))
	var later int64
	for _, records := range drifting(0)[:9] {
		if len(d.Outputs) > 0 {
			later += int64(len(records))
		}
		d.Tick(records...)
		for key, value := range d.Stored {
			if strings.Contains(string(value), "s3cr3t") {
				t.Fatalf("%s holds a record's value", key)
			}
		}
	}
	if got := d.Status(operators.Whole).Rules[0]; later != 1500 || got.Proved != later {
		t.Errorf("%d records came later, but %d count", later, got.Proved)
	}
}

func TestRecordsCountedUnderAnOldPlanAreNoEvidence(t *testing.T) {
	d := operatortest.New(t, compile(t, "learn: [{name: a, target: late, sample: 500, atoms: [heavy, 'carrier = \"sea\"']}]"))
	ticks := drifting(0)
	inFlight := d.Count(ticks[1]...)
	d.Tick(ticks[0]...)
	d.Weigh(inFlight)
	if s := d.Status(operators.Whole); s.Learning[0].Hypothesis == nil || s.Rules[0].InScope() != 0 {
		t.Errorf("status %s", schemas.Marshal(s))
	}
}

const masked = `
knowledge: [pallet -> heavy]
learn: [{name: a, target: late, when: gift, sample: 300, validity: 60%, atoms: [heavy, 'carrier = "sea"', 'carrier = "air"']}]`

func TestALearnedRuleCountsAsItDoesWhenPasted(t *testing.T) {
	d, ticks := operatortest.New(t, compile(t, masked)), drifting(0.1)[:9]
	ticks[8][0] = record{"pallet": "true", "heavy": "false", "gift": "true", "late": "true"}
	feed(d, ticks[:2])
	h := d.Status(operators.Latest).Learning[0].Hypothesis
	pasted := operatortest.New(t, compile(t, fmt.Sprintf("knowledge: [pallet -> heavy]\nrules: [{name: a, when: %s, expect: '%s', validity: 60%%, confidence: 99.95%%}]", h.When, h.Expect)))
	feed(d, ticks[2:])
	feed(pasted, ticks[2:])
	got, want := d.Status(operators.Whole).Rules[0], pasted.Status(operators.Whole).Rules[0]
	if got.Outcomes != want.Outcomes || *got.WithoutKnowledge != *want.WithoutKnowledge || *got.Validity != *want.Validity || got.Unknown == 0 || got.Refuted != 1 {
		t.Errorf("learned %s\npasted  %s", schemas.Marshal(got), schemas.Marshal(want))
	}
}

func TestMaskingIsNamedWhenItHidesTheAnswer(t *testing.T) {
	d, random := operatortest.New(t, compile(t, whyLate)), rand.New(rand.NewPCG(1, 1))
	feed(d, orders(random, 8, "sea", 0))
	for _, records := range orders(random, 3, "sea", 0) {
		for _, r := range records {
			r["carrier"] = ""
		}
		d.Tick(records...)
	}
	wantStory(t, d, bySea, "holds", "cannot_tell")
	if v := d.Verdicts()[1]; !slices.Equal(v.BlockedBy, []string{"carrier"}) {
		t.Errorf("blocked by %v", v.BlockedBy)
	}
}

func TestAnUnreachableTargetKeepsOneIncidentAndBacksOff(t *testing.T) {
	d := operatortest.New(t, compile(t, "learn: [{name: a, target: late, sample: 500, atoms: [gift]}]"))
	feed(d, orders(rand.New(rand.NewPCG(1, 1)), 17, "sea", 0))
	// One tick to learn, one to fail, then rounds of two, four and eight.
	wantStory(t, d, "false", "violated", "learning_failed", "learning_failed", "learning_failed")
}

func TestEditingOrRemovingAnEntryRetiresItsRuleAndLeavesTheOthers(t *testing.T) {
	entries := func(names ...string) *monitor.Monitor {
		return compile(t, "learn: [{"+strings.Join(names, ", target: late, sample: 500, atoms: [heavy, 'carrier = \"sea\"']}, {")+", target: late, sample: 500, atoms: [heavy, 'carrier = \"sea\"']}]")
	}
	d, ticks := operatortest.New(t, entries("name: kept", "name: edited", "name: gone")), drifting(0)
	feed(d, ticks[:3])
	d.Outputs = nil
	after := entries("name: kept, hold: 1h", "name: edited, with: tree")
	d.Restart(after)
	d.Restart(after)
	feed(d, ticks[3:6])
	var got []string
	for _, v := range d.Verdicts() {
		got = append(got, fmt.Sprint(v.Rule, " ", v.Sequence, " ", v.State))
	}
	if want := []string{"gone 2 retired", "edited 2 retired", "edited 3 pending", "edited 4 holds"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// path is a graph of 300 nodes in a row, and log a string of as many lines.
func background() []string {
	edges, nodes, log := "from,to\n", "id,colour\n", ""
	for n := 1; n <= 300; n++ {
		edges += fmt.Sprintf("%d,%d\n", n, min(n+1, 300))
		nodes += fmt.Sprintf("%d,%s\n", n, []string{"red", "blue"}[n%2])
		log += []string{"a timeout\n", "fine\n"}[n%2]
	}
	return []string{"edges.csv", edges, "nodes.csv", nodes, "app.log", log}
}

// places makes ticks of records that name a node or a position, and are positive at the even ones near a centre.
func places(centres ...int) (ticks [][]record) {
	for _, centre := range centres {
		records := []record{{"at": "301", "bad": "true"}}
		for n := range 400 {
			at := 80 + n%40
			records = append(records, record{"at": strconv.Itoa(at), "bad": strconv.FormatBool(at%2 == 0 && max(at-centre, centre-at) <= 4)})
		}
		ticks = append(ticks, records)
	}
	return ticks
}

const local = "learn: [{name: a, target: bad, instance: at, sample: 400, hold: 0s, over: 0s, "

var localRules = map[string][2]string{
	local + "with: graph, edges: edges.csv, nodes: nodes.csv}]": {
		`distance(x, "90") <= 4 and [colour = "red"](x)`, `distance(x, "110") <= 4 and [colour = "red"](x)`,
	},
	local + "with: string, text: app.log, letters: {late: timeout}}]": {
		"late(x) and x >= 86 and x <= 94", "late(x) and x >= 106 and x <= 114",
	},
	local + "with: string, text: app.log, letters: {late: timeout}, formula: 'late(x) and late(y) and y <= x and x <= y + 8'}]": {
		"late(x) and late(y) and y <= x and x <= y + 8; y = 86", "late(x) and late(y) and y <= x and x <= y + 8; y = 106",
	},
}

func TestRulesAboutGraphsAndStringsAreHeldToAccountToo(t *testing.T) {
	for rules, want := range localRules {
		d := operatortest.New(t, compile(t, rules, background()...))
		feed(d, places(90, 90, 90, 110, 110, 110, 110))
		wantStory(t, d, want[0], "holds", "violated", "retired", "pending", want[1], "holds")
		if unknown := d.Status(operators.Whole).Rules[0].Unknown; unknown != 2 {
			t.Errorf("it abstained on %d records, but two name nothing", unknown)
		}
	}
}

func TestConformance(t *testing.T) {
	operatortest.Conform(t, compile(t, whyLate), drifting(0))
	operatortest.Conform(t, compile(t, masked), drifting(0.1))
	operatortest.Conform(t, compile(t, "learn: [{name: a, target: late, sample: 700, with: tree}, {name: b, target: heavy, sample: 300}]"), drifting(0.01))
	for rules := range localRules {
		operatortest.Conform(t, compile(t, rules, background()...), places(90, 90, 110, 110, 110))
	}
}

func TestFaultsAreNamedAndPlaced(t *testing.T) {
	const graph, text = local + "with: graph, ", local + "with: string, "
	files := append(background(), "twice.csv", "id\n1\n1\n", "few.csv", "id\n1\n", "ragged.csv", "a,b\n1,2\n1,2,3\n", "two.fa", ">a\nAC\n>b\nGT\n", "empty.txt", "")
	for rules, want := range map[string]string{
		"learn: [{name: a, target: late, width: 3}]":                      "1:40: width does not apply to the dnf learner, only to: cnf",
		"learn: [{name: a, target: 'late >'}]":                            "test.yaml:1:",
		"rules: [{name: a, expect: b}]\nlearn: [{name: a, target: late}]": `2:16: "a" is already a name`,
		graph + "radius: 1}]":                                             "the graph learner needs edges",
		graph + "edges: edges.csv, radius: 4}]":                           "radius 4 with degrees up to 32 is out of range",
		graph + "edges: edges.csv, relation: kind}]":                      `has no column "kind"`,
		graph + "edges: edges.csv, nodes: twice.csv}]":                    "twice.csv:3: the first column must name each node once",
		graph + "edges: edges.csv, nodes: few.csv}]":                      `edges.csv:2: to is "2", which is no node`,
		graph + "edges: ragged.csv}]":                                     "ragged.csv:3:",
		text + "text: two.fa}]":                                           "two.fa:3: a second sequence",
		text + "text: empty.txt}]":                                        "holds no letters",
		text + "text: app.log, letters: {a: '('}}]":                       "error parsing regexp",
		text + "text: app.log, formula: 'z(x)'}]":                         `1:118: the string has no letter "z"`,
		text + "text: app.log, formula: 'a(x)', intervals: 3}]":           "formula and intervals ask for different kinds of rule",
	} {
		if _, err := load(t, rules, files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", rules, err, want)
		}
	}
}

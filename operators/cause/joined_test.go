package cause_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/cause"
	"pacstream/schemas"
	"pacstream/stream/offline"
)

// askAcross explains the rule r on orders and on the file of the source `other`, and checks its counts.
func askAcross(t *testing.T, rules, orders, other string, room int) *schemas.Cause {
	files := offline.Files{Names: []string{"orders.jsonl"}, Numbered: true, Open: func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(map[string]string{"orders.jsonl": orders, "other.jsonl": other}[name])), nil
	}}
	if other != "" {
		files.Sources = map[string][]string{"other": {"other.jsonl"}}
	}
	m := compile(rules)
	inquiry := must.Get(cause.New(m.Background, m.Validity, []cause.Subject{{Rule: "r", Group: schemas.NoGroup, Room: room}}, cause.Options{}))
	must.Pass(t, offline.Inquire(t.Context(), files, m, inquiry))
	found := inquiry.Explain(0, schemas.RefutedRecords)
	if want := must.Get(files.Decide(t.Context(), m)).Report(operators.Whole).Rules[0]; found.Failed != want.Refuted || found.Records != want.Refuted+want.Proved {
		t.Errorf("%d of %d failed, but check has %+v", found.Failed, found.Records, want.Outcomes)
	}
	return found
}

func TestUnpaidOrdersHaveACause(t *testing.T) {
	var payments strings.Builder
	records := orders(6000, func(o *order, _ *rand.Rand) {
		if o.number < 3000 || o.platform != "ios" || o.country != "DE" {
			fmt.Fprintf(&payments, `{"id":"A-%d","at":%d,"paid":%d}`+"\n", o.number, 1_700_000_030+o.number, o.amount)
		}
	})
	found := askAcross(t, `input: {time: at}
sources: {other: {time: at}}
related: {payment: {from: other, match: id, after: 1m}}
rules: [{name: r, expect: 'sum(p in payment, p.paid) >= amount'}]`, records, payments.String(), 0)
	if !slices.Equal(wheres(found), []string{`app.platform = "ios" and country = "DE"`}) || math.Abs(float64(found.Segments[0].Since.Unix()-1_700_003_000)) > 100 {
		t.Error(found.Summary)
	}
}

func TestDuplicatesHaveACause(t *testing.T) {
	records := orders(6000, func(o *order, random *rand.Rand) {
		if o.number >= 4000 && o.version == "5.2" && random.IntN(2) == 0 {
			o.number -= 4000
		}
	})
	records = regexp.MustCompile(`"at":\d+,`).ReplaceAllString(records, "")
	found := askAcross(t, "rules: [{name: r, expect: 'unique(id)'}]", strings.ReplaceAll(records, "}\n", "}\n\n"), "", 0)
	if !slices.Equal(wheres(found), []string{`app.version = "5.2"`}) || math.Abs(float64(found.Segments[0].SinceRecord-4000)) > 100 {
		t.Error(found.Summary)
	}
}

// Customers are missing at random. Each keeps to one country and platform, and those in Japan order far more.
func TestRecordsThatShareAKeyDoNotConfirmEachOther(t *testing.T) {
	const customers = 1200
	for seed := range uint64(*incidents) {
		var known strings.Builder
		random, missing := rand.New(rand.NewPCG(seed, 1)), map[int]bool{}
		for customer := range customers {
			missing[customer] = random.IntN(20) == 0
			if !missing[customer] {
				fmt.Fprintf(&known, `{"customer":"c%d"}`+"\n", customer)
			}
		}
		records := orders(9000, func(o *order, _ *rand.Rand) {
			customer := random.IntN([]int{customers, customers / 20}[o.number%2])
			o.country, o.platform = []string{"JP", "DE"}[min(customer/(customers/20), 1)], fmt.Sprint("p", customer%40)
			o.more = fmt.Sprintf(`,"customer":"c%d"`, customer)
			o.failIf(missing[customer])
		})
		found := askAcross(t, "sources: {other: {key: customer}}\nrelated: {row: {from: other, match: customer}}\nrules: [{name: r, expect: has(row)}]",
			strings.NewReplacer(`"tax":0`, `"tax":1`).Replace(records), known.String(), 3000)
		fooled := ask(t, taxRule, "orders.jsonl", records, cause.Options{}).Explain(0, "")
		if len(found.Segments) > 0 || len(fooled.Segments) == 0 {
			t.Errorf("seed %d\nby key: %s\nby record: %s", seed, found.Summary, fooled.Summary)
		}
	}
}

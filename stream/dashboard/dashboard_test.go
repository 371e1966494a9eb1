package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/dashboard"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

// patience bounds every wait. It only matters when a test is about to fail.
const patience = 90 * time.Second

const (
	markup = `</title></code><img src=x onerror="document.title='run'">`
	secret = "4111-1111"

	orderRules = `
name: orders
input: {topics: orders, time: at}
tick: 1m
knowledge:
  - carrier = "pallet" -> weight > 30
rules:
  - {name: weighs-something, expect: weight > 0 or express, validity: 70%}
  - {name: shipped-is-tracked, when: status = "shipped", expect: has(tracking), validity: 95%, by: [region], show: [order], hold: 1h}
  - {name: express-is-light, when: express, expect: weight < 20, show: [express, carrier], hold: 1h}
  - {name: under-a-tonne, expect: weight < 1000, validity: 95%}
`
	models = `
mine: {width: 2, validity: 90%, atoms: [express, has(tracking), status = "shipped", weight > 30]}
loss: [{name: one-class, constraint: {exactly_one: 2}, probabilities: scores, validity: 50%}]
density: [{name: parcels, fields: [express, carrier], sample: 500, queries: [express]}]
learn: [{name: heavy, target: weight > 30, atoms: [carrier = "pallet", express], sample: 500}]
`
)

// orders are two hours of records and one that is broken. In the last half hour, one region loses its tracking numbers
// and pallets start to go by express.
func orders() (lines []string) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 24_000 {
		late, region, order := i > 18_000, fmt.Sprint("r", random.IntN(50)), fmt.Sprint("A-", i)
		status, tracking := "shipped", fmt.Sprintf("%q", secret)
		if len(region) == 3 && region >= "r39" {
			region, order = markup, markup
		}
		if i%4 == 0 {
			status = "new"
		}
		if status == "new" || late && region == markup && random.IntN(3) == 0 {
			tracking = "null"
		}
		carrier, weight, express := "van", fmt.Sprint(1+random.IntN(18)), random.IntN(3) == 0
		if random.IntN(4) == 0 {
			carrier, weight, express = "pallet", "80", late && random.IntN(12) == 0
		}
		if random.Float64() < 0.1+float64(i)/150_000 && (carrier == "pallet" || !express) {
			weight = "null"
		}
		lines = append(lines, fmt.Sprintf(`{"at":%d,"order":%q,"region":%q,"status":%q,"tracking":%s,"carrier":%q,"weight":%s,"express":%v,"scores":[0.%d,0.1]}`,
			1_714_564_800+i*3/10, order, region, status, tracking, carrier, weight, express, 3+random.IntN(7)))
	}
	return append(lines, `{"card": "`+secret+`"`)
}

// events makes ten records a second, from the given second after noon on 1 May 2024.
func events(from, seconds int, fields func(i int) string) (lines []string) {
	for i := range 10 * seconds {
		lines = append(lines, fmt.Sprintf(`{"at":%d,%s}`, 1_714_564_800+from+i/10, fields(i)))
	}
	return lines
}

func always(fields string) func(int) string { return func(int) string { return fields } }

func manyRules(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("  - {name: known-status-%d, expect: status != \"s%d\"}\n", i, i)
	}
	return text
}

func compile(t testing.TB, text string) *monitor.Monitor {
	t.Helper()
	rules, err := rulesfile.Parse("orders.yaml", []byte(text))
	must.Pass(t, err)
	m, err := monitor.New(rules)
	must.Pass(t, err)
	return m
}

// decided is a monitor that has weighed some lines.
type decided struct {
	monitor *monitor.Monitor
	decider *monitor.Decider
	trouble error
}

func decide(t testing.TB, rules string, lines []string) decided {
	t.Helper()
	m := compile(t, rules)
	decider, err := offline.Files{Names: []string{"it's.jsonl"}, Ticks: true, Open: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.Join(lines, "\n"))), nil
	}}.Decide(t.Context(), m)
	must.Pass(t, err)
	return decided{monitor: m, decider: decider}
}

func (d decided) Inspect(_ context.Context, visit func(*monitor.Monitor, *operators.Report)) error {
	if d.trouble == nil {
		visit(d.monitor, d.decider.Details(operators.Latest))
	}
	return d.trouble
}

func (decided) DeadLetters(context.Context) ([]schemas.DeadLetter, error) { return nil, nil }

func (d decided) get(query string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	dashboard.Serve(response, httptest.NewRequest(http.MethodGet, "/?"+query, nil), d, nil, "")
	return response
}

func pageOf(t testing.TB, rules string, lines []string) string {
	t.Helper()
	d := decide(t, rules, lines)
	var page strings.Builder
	must.Pass(t, dashboard.Write(&page, d.monitor, d.decider.Details(operators.Whole), nil))
	return page.String()
}

// Two records that differ only in what is not shown, and are refuted for different reasons, must give the same page.
func TestAnExplanationGivesAwayNoHiddenValue(t *testing.T) {
	const rules = `
knowledge: [plan = "gold" -> income > 100]
rules: [{name: r, expect: "has(email) and income < 50 and age > 17", validity: 100%, show: [age]}]`
	page := func(record string) string {
		return pageOf(t, rules, []string{`{"plan":"x","email":"e","income":1,"age":20}`, record})
	}
	want := page(`{"plan":"x","email":"e","income":777,"age":30}`)
	if page(`{"plan":"x","income":2,"age":30}`) != want || !strings.Contains(want, "<code>email</code>, <code>income</code>, which") {
		t.Errorf("the pages differ, or do not name the hidden fields:\n%s", want)
	}
	if byKnowledge := page(`{"plan":"gold","email":"e","age":30}`); strings.Contains(byKnowledge, "gold") {
		t.Error("the page cites knowledge that tells the plan")
	}
	if !strings.Contains(want, `pacstream explain RULES r &#39;it&#39;\&#39;&#39;s.jsonl&#39; --line 2`) {
		t.Error("the command is not quoted for a shell")
	}
	if !strings.Contains(page(`{"plan":"x","email":"e","income":1,"age":9}`), "<code>age = 9</code>") {
		t.Error("a shown value does not explain its record")
	}
}

func TestAnyQueryGetsAWholeAndHonestPage(t *testing.T) {
	d := decide(t, orderRules+manyRules(30), orders()[:3000])
	for query, code := range map[string]int{
		"": 200, "page=99999999999999999999": 200, "page=-1&last=x&state=%3Cb%3E": 200, "rule=shipped-is-tracked&page=7": 200,
		"rule=shipped-is-tracked&q=%ff%22%3E&last=1h": 200, "rule=%3Cimg%3E": 404,
	} {
		response := d.get(query)
		body := response.Body.String()
		if response.Code != code || !strings.Contains(body, "</html>") || strings.Contains(body, "<img") || strings.Contains(body, "ZgotmplZ") ||
			!strings.HasPrefix(response.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %.300s", query, response.Code, body)
		}
	}
	d.trouble = errors.New("no broker")
	if response := d.get(""); response.Code != http.StatusServiceUnavailable || !strings.Contains(response.Body.String(), "no broker") {
		t.Errorf("with no broker: %d", response.Code)
	}
}

func BenchmarkPage(b *testing.B) {
	var users []string
	for i := range 100_000 {
		users = append(users, fmt.Sprintf(`{"user":%d,"ok":%v}`, i, i%97 > 0))
	}
	rules := decide(b, orderRules+manyRules(996), orders())
	groups := decide(b, "rules: [{name: r, expect: ok, by: [user], max_groups: 100000}]", users)
	for _, c := range []struct {
		name, query string
		decided
	}{{"1000 rules", "", rules}, {"100000 groups", "rule=r", groups}} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(c.get(c.query).Body.Len()), "bytes/page")
			}
		})
	}
}

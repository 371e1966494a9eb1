package offline

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
	"pacstream/stream/sharedtest"
)

// withSources takes the contents of the input under "in", and of each source under its name, all as JSON Lines.
func withSources(contents map[string]string) Files {
	files := Files{Names: []string{"in.jsonl"}, Sources: map[string][]string{}, AllowUnseen: true}
	for name := range contents {
		if name != "in" {
			files.Sources[name] = []string{name + ".jsonl"}
		}
	}
	files.Open = func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(contents[strings.TrimSuffix(name, ".jsonl")])), nil
	}
	return files
}

func wholeStatus(t testing.TB, rules string, files Files) *schemas.Status {
	t.Helper()
	decider, err := files.Decide(t.Context(), compile(t, rules))
	must.Pass(t, err)
	return decider.Report(operators.Whole)
}

func onDisk(path string) Files {
	return Files{Names: []string{path}, Open: func(name string) (io.ReadCloser, error) { return os.Open(name) }}
}

func TestTheSepsisCases(t *testing.T) {
	status := wholeStatus(t, `
input: {time: {fields: Complete Timestamp, layout: "%Y/%m/%d %H:%M:%S.%f"}, missing: []}
related:
  hour:  {match: Case ID, after: 1h, complete: true}
  hours: {match: Case ID, after: 3h, where: Activity = "LacticAcid", complete: true}
rules:
  - {name: antibiotics, when: Activity = "ER Sepsis Triage", expect: 'exists(e in hour, e.Activity = "IV Antibiotics")'}
  - {name: lactic-acid, when: Activity = "ER Sepsis Triage", expect: has(hours)}
  - {name: once, expect: "unique(`+"`Case ID`"+`, Activity)"}
`, onDisk(sharedtest.Path(t, "data/traces/sepsis.csv.gz")))
	got := fmt.Sprint(status.Rules[0].Outcomes, status.Rules[1].Outcomes, status.Rules[2].Outcomes)
	if want := "{342 707 0 14165} {711 338 0 14165} {9590 5624 0 0}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheMonitorTraces(t *testing.T) {
	for trace, c := range map[string]struct {
		rules string
		line  int64
	}{
		"access": {`
related:
  session: {match: a, before: all, where: 'event in ("login", "logout")', complete: true}
  handle:  {match: {a: b}, before: all, where: 'event in ("open", "close")', complete: true}
rules:
  - {name: r, when: event = "access", expect: 'has(session) and last(session).event = "login" and has(handle) and last(handle).event = "open"'}`, 110_006},
		"file": {`
related: {handle: {match: a, before: all, where: 'event in ("open", "close")', complete: true}}
rules: [{name: r, when: event = "close", expect: 'coalesce(last(handle).event, "none") = "open"'}]`, 110_004},
	} {
		status := wholeStatus(t, c.rules, withSources(map[string]string{"in": strings.Join(sharedtest.Trace(t, trace), "\n")}))
		if r := status.Rules[0]; r.Refuted != 1 || r.Unknown != 0 || r.Proved == 0 || r.Samples[0].Line != c.line {
			t.Errorf("%s: %s", trace, schemas.Marshal(r))
		}
	}
}

const paymentRules = `
input: {time: {fields: t, unit: s}}
sources: {payments: {time: {fields: t, unit: s}}}
related: {payment: {from: payments, match: id, after: 15s, complete: %t, where: ok}}
rules: [{name: r, expect: '%s', validity: %s}]
`

func TestGapsInFiles(t *testing.T) {
	const order, paid = `{"id":1,"t":100,"total":5}`, "exists(p in payment, p.amount = total)"
	for name, c := range map[string]struct {
		expect, orders, payments string
		complete                 bool
		want                     string
	}{
		"none":                             {paid, order, `{"id":1,"t":115,"ok":true,"amount":5}`, true, "holds {1 0 0 0} {0 0 0}"},
		"after the deadline":               {paid, order, `{"id":1,"t":116,"ok":true,"amount":5}`, true, "violated {0 1 0 0} {0 0 0}"},
		"a related field is masked":        {paid, order, `{"id":1,"t":101,"ok":true}`, true, "cannot_tell {0 0 1 0} {0 0 0}"},
		"a possible member bounds a count": {"len(payment) <= 1", order, `{"id":1,"t":101}`, true, "holds {1 0 0 0} {0 0 0}"},
		"and does not settle it":           {"len(payment) = 1", order, `{"id":1,"t":101}`, true, "cannot_tell {0 0 1 0} {0 0 0}"},
		"the record's key is masked":       {paid, `{"t":100,"total":5}`, `{"id":1,"t":101,"ok":true,"amount":5}`, true, "cannot_tell {0 0 1 0} {0 0 0}"},
		"the record's time is masked":      {paid, `{"id":1,"total":5}`, `{"id":1,"t":101,"ok":true,"amount":5}`, true, "cannot_tell {0 0 1 0} {0 0 0}"},
		"another's key is masked":          {paid, order, `{"t":101,"ok":true,"amount":5}`, true, "cannot_tell {0 1 0 0} {1 0 0}"},
		"another is rejected":              {paid, order, `{"id":2,"t":1,"ok":true}` + "\n{", true, "cannot_tell {0 1 0 0} {1 0 0}"},
		"one charge excuses one record":    {paid, order + "\n" + order, `{"id":1,"ok":true,"amount":5}`, true, "violated {0 2 0 0} {1 0 0}"},
		"and none that it cannot overturn": {paid, order, `{"id":1,"t":101,"ok":true,"amount":5}` + "\n" + `{"t":101,"ok":true}`, true, "holds {1 0 0 0} {1 0 0}"},
		"but one that it can":              {"len(payment) < 2", order, `{"id":1,"t":101,"ok":true}` + "\n" + `{"t":101,"ok":true}`, true, "cannot_tell {1 0 0 0} {1 0 0}"},
		"where rules a keyless one out":    {paid, order, `{"t":101,"ok":false}`, true, "violated {0 1 0 0} {0 0 0}"},
		"past the file's end":              {paid, order, `{"id":2,"t":100,"ok":true}` + "\n" + `{"id":2,"t":114,"ok":true}`, false, "cannot_tell {0 0 1 0} {0 0 1}"},
		"before its start":                 {paid, order, `{"id":2,"t":101,"ok":true}` + "\n" + `{"id":2,"t":115,"ok":true}`, false, "cannot_tell {0 0 1 0} {0 0 1}"},
		"within it":                        {paid, order, `{"id":2,"t":100,"ok":true}` + "\n" + `{"id":2,"t":115,"ok":true}`, false, "violated {0 1 0 0} {0 0 0}"},
		"what is seen settles it":          {"len(payment) < 1", order, `{"id":1,"t":101,"ok":true}`, false, "violated {0 1 0 0} {0 0 1}"},
	} {
		status := wholeStatus(t, fmt.Sprintf(paymentRules, c.complete, c.expect, "100%"), withSources(map[string]string{"in": c.orders, "payments": c.payments}))
		if got := fmt.Sprint(status.Rules[0].State, " ", status.Rules[0].Outcomes, status.Gaps["r"]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestIncompleteRecordsAreNoEvidenceForHolds(t *testing.T) {
	for _, c := range []struct {
		complete bool
		expect   string
		want     schemas.State
	}{{true, "has(payment)", schemas.Holds}, {false, "has(payment)", schemas.Pending}, {false, "not has(payment)", schemas.Violated}} {
		var records strings.Builder
		for id := range 3000 {
			fmt.Fprintf(&records, `{"id":%d,"t":100,"ok":true}`+"\n", id)
		}
		files := withSources(map[string]string{"in": records.String(), "payments": records.String()})
		for _, files.Ticks = range []bool{false, true} {
			if got := wholeStatus(t, fmt.Sprintf(paymentRules, c.complete, c.expect, "99%"), files).Rules[0]; got.State != c.want {
				t.Errorf("%v: %s", c, got.Summary)
			}
		}
	}
}

func TestKeysThatNeverMatchProveNoForall(t *testing.T) {
	const order, stray = `{"id":"1","t":100,"total":5}`, `{"id":"001x","t":101,"ok":true,"amount":5}`
	for _, c := range []struct{ expect, fields, want string }{
		{"forall(p in payment, p.amount = total)", "", "cannot_tell unseen_field [payment[].amount]"},
		{"has(payment) -> last(payment).amount = total", "", "cannot_tell unseen_field [last(payment).amount]"},
		{"forall(p in payment, p.amount = total)", `fields: {"payment[].amount": {min: 0}}`, "cannot_tell unseen_field [payment[]]"},
		{"has(payment) -> last(payment).amount = total", "fields: {amount: {type: number}}", "cannot_tell unseen_field [payment[]]"},
		{"forall(p in payment, p.amount = total)", `fields: {amount: {}, "payment[]": {}}`, "holds observed []"},
		{"exists(p in payment, p.amount = total)", "", "violated observed []"},
		{"not has(payment)", "", "holds observed []"},
	} {
		files := withSources(map[string]string{"in": order, "payments": stray})
		got := wholeStatus(t, fmt.Sprintf(paymentRules, true, c.expect, "100%")+c.fields, files).Rules[0]
		if fmt.Sprint(got.State, " ", got.Reason, " ", got.BlockedBy) != c.want {
			t.Errorf("%v: %s", c, schemas.Marshal(got))
		}
	}
}

func TestOneMatchShowsThatTheKeysAreRight(t *testing.T) {
	files := withSources(map[string]string{"in": `{"id":1,"t":100}` + "\n" + `{"id":2,"t":100}`, "payments": `{"id":2,"t":101,"ok":true}`})
	for _, expect := range []string{"forall(p in payment, not has(p.dispute))", "has(payment) -> has(t) or last(payment).dispute = 1"} {
		got := wholeStatus(t, fmt.Sprintf(paymentRules, true, expect, "100%")+"fields: {dispute: {}}", files).Rules[0]
		if got.State != schemas.Holds {
			t.Errorf("%s: %s", expect, got.Summary)
		}
	}
}

func TestUniqueKeys(t *testing.T) {
	const records = `{"id":1} {"id":"1"} {"id":1.0} {"id":"01"} {"id":10} {} {"id":"a"}`
	status := wholeStatus(t, "rules: [{name: bare, expect: unique(id)}, {name: guarded, expect: has(id) -> unique(id)}]",
		withSources(map[string]string{"in": strings.ReplaceAll(records, " ", "\n")}))
	if got, want := fmt.Sprint(status.Rules[0].Outcomes, status.Rules[1].Outcomes, status.Gaps), "{4 2 1 0} {5 2 0 0} map[bare:{1 0 0}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTablesInFiles(t *testing.T) {
	const rules = `
input: {time: {fields: t, unit: s}}
sources: {customers: {key: id, envelope: debezium %s}}
related: {customer: {from: customers, match: {id: customer}}}
rules: [{name: r, expect: 'exists(c in customer, c.country = country)', show: [t]}]
`
	const changes = `{"op":"c","after":{"id":1,"country":"DE"},"ts_ms":1700000010000}
{"op":"u","after":{"id":1,"country":"FR"},"ts_ms":1700000020000}
{"op":"d","before":{"id":1},"ts_ms":1700000030000}
{"op":"c","after":{"id":1,"country":"DE"},"ts_ms":1700000040000}
{"op":"t","ts_ms":1700000050000}`
	var orders strings.Builder
	for second := 5; second < 60; second += 5 {
		fmt.Fprintf(&orders, `{"customer":1,"country":"DE","t":%d}`+"\n", 1_700_000_000+second)
	}
	for settings, want := range map[string]string{", time: $ts_ms": "{4 6 1 0}", "": "{0 11 0 0}"} {
		status := wholeStatus(t, fmt.Sprintf(rules, settings), withSources(map[string]string{"in": orders.String(), "customers": changes}))
		if got := fmt.Sprint(status.Rules[0].Outcomes); got != want {
			t.Errorf("with %q: got %s, want %s", settings, got, want)
		}
	}
}

func TestRelatedRecordsKeepTheirDeclarationsAndArrays(t *testing.T) {
	status := wholeStatus(t, `
fields: {card: {redacted: ["***"]}, n: {min: 0}, "earlier[].m": {max: 5}}
related: {earlier: {match: id, before: all, complete: true}}
rules:
  - {name: redacted, when: has(earlier), expect: card = last(earlier).card}
  - {name: known, expect: 'forall(e in earlier, e.n >= 0 and e.m < 6)'}
  - {name: arrays, when: has(earlier), expect: 'forall(i in items, exists(e in earlier, exists(j in e.items, j.sku = i.sku)))'}
  - {name: tests, when: has(last(earlier)), expect: redacted(first(earlier).card) and not has(last(earlier).n)}
`, withSources(map[string]string{"in": `{"id":1,"card":"***","items":[{"sku":"a"},{"sku":"a long name of an article"}]}
{"id":1,"card":"4111","items":[{"sku":"a long name of an article"}]}
{"id":1,"card":"4111","items":[{"sku":"c"}]}`}))
	var got []schemas.Outcomes
	for _, r := range status.Rules {
		got = append(got, r.Outcomes)
	}
	if want := "[{1 0 1 1} {3 0 0 0} {1 1 0 1} {2 0 0 1}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestMistakesAcrossRecords(t *testing.T) {
	const earlier = "related: {earlier: {match: id, before: 1h}}\n"
	for text, want := range map[string]string{
		earlier + "rules: [{name: r, expect: earlier.n > 1}]":                                                        "earlier is a collection of related records; write last(earlier).field",
		earlier + "rules: [{name: r, expect: last(later).n > 1}]":                                                    "those are earlier",
		earlier + "rules: [{name: r, expect: last(earlier) > 1}]":                                                    "name a field of that record",
		earlier + "rules: [{name: r, expect: 'exists(e in earlier, e)'}]":                                            "stands for a record",
		earlier + "knowledge: [len(earlier) < 3]":                                                                    "knowledge is about one record",
		"knowledge: [unique(id)]":                                                                                    "only the when and expect of a rule",
		"rules: [{name: r, expect: 'unique(lower(id))'}]":                                                            "unique takes fields of the record",
		"related: {earlier: {match: id}}":                                                                            "needs before or after",
		"sources: {payments: {}}\nrelated: {p: {from: payment, match: id}}":                                          `did you mean "payments"?`,
		"sources: {c: {key: id}}\nrelated: {p: {from: c, match: name}}":                                              "must match its key",
		"input: {file: a.csv}":                                                                                       "only a source has a file",
		"sources: {c: {key: id}}\nrelated: {p: {from: c, match: id}}\nrules: [{name: r, expect: has(p)}]":            "add --source c=FILE",
		"sources: {c: {file: c}}\nrelated: {p: {from: c, match: id, after: 1h}}\nrules: [{name: r, expect: has(p)}]": "needs time in both",
		"rules: [{name: r, expect: unique(idd)}]":                                                                    "no record has the field `idd`; did you mean `id`?",
		earlier + "rules: [{name: r, expect: has(last(earlier).idd)}]":                                               "no record has the field `idd`",
	} {
		rules, err := rulesfile.Parse("test.yaml", []byte(text))
		must.Pass(t, err)
		m, err := monitor.New(rules)
		if err == nil {
			_, err = inMemory("in.jsonl", `{"id":1}`).Decide(t.Context(), m)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "test.yaml:") {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

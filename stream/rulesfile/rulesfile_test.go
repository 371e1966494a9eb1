package rulesfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const everyKey = `name: orders
kafka:
  brokers: ["${TEST_BROKERS:-a:1, b}", "[::1]:2"]
  session_timeout: 1m30s
  tls: {ca: ca.pem, cert: ca.pem, key: ca.pem, server_name: kafka}
  sasl:
    mechanism: SCRAM-SHA-256
    user: me
    password: {file: password}
input:
  topics: orders
  format: avro
  schema: order.avsc
  registry: http://registry:8081
  envelope: debezium
  start: latest
  time: {fields: [year, month, day], unit: ms, layout: "2006"}
  missing: [NA, null, -999, "", ~]
  columns: [a, b]
  decimal: ","
output:
  format: avro
  stats: counters   # the rest are named after the monitor
  every: 1.5d
tick: 250ms
fields:
  status: {values: [no, 007, 1.10, "1"]}
  weight: {type: number, min: 0, max: 1e3}
  Wildlife Size: string
  took:
    unit: us
    redacted: "***"
knowledge:
  - $op = "c" -> $key != "$${x}"
  - {dimacs: k.cnf}
rules:
  - name: tracked
    when: true
    expect: |
      has(a)
        and b
    validity: 100%
    confidence: 0.95
    by: region
    max_groups: 1_000_000
    tick: 1h
    hold: 0s
    no_data_after: 7d
    alert_on: [cannot_tell, no_data]
    show: [id]
    labels: {severity: page, tier: 01}
    refuted: untracked
`

// byMeaning compares what was read, not where it stood.
var byMeaning = cmp.Options{
	cmp.Transformer("value", func(t spec.Text) string { return t.Value }),
	cmp.Transformer("reveal", spec.Secret.Reveal),
	cmp.FilterPath(func(p cmp.Path) bool { return p.String() == "Places" || p.String() == "Spellings" }, cmp.Ignore()),
}

func text(value string) spec.Text { return spec.Text{Value: value} }

func mustParse(t *testing.T, file string) *spec.Rules {
	t.Helper()
	rules, err := Parse("r.yaml", []byte(file))
	if err != nil {
		t.Fatalf("%v\n%s", err, file)
	}
	return rules
}

func folderWith(t *testing.T, sets ...map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for _, files := range sets {
		for name, contents := range files {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(contents), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return folder
}

func TestEveryKeyHoweverTheFileIsSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	saved := map[string]string{
		"clean": everyKey, "bom": "\ufeff" + everyKey, "utf16": utf16,
		"crlf":     strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"unended":  strings.TrimSpace(everyKey),
		"markers":  "%YAML 1.2\n---\n" + everyKey + "...\n",
		"dashes":   "# rules\n---\n" + everyKey + "---\n# end\n",
		"tabbed":   strings.ReplaceAll(everyKey, "counters   #", "counters\t#"),
		"indented": "  " + strings.ReplaceAll(everyKey, "\n", "\n  "),
		"trailing": strings.ReplaceAll(strings.ReplaceAll(everyKey, "\n", " \t\n"), "has(a) \t", "has(a)"),
	}
	folder := folderWith(t, saved, map[string]string{
		"ca.pem":     "",
		"password":   "open sesame\r\n",
		"k.cnf":      "p cnf 1 1\n1 0\n",
		"order.avsc": "\ufeff\"int\"",
	})
	pem := filepath.Join(folder, "ca.pem")
	literal := func(value string) spec.Literal { return spec.Literal{Text: text(value)} }
	want := &spec.Rules{
		Name: "orders",
		Kafka: spec.Kafka{
			Brokers: []string{"a:1", "b:9092", "[::1]:2"}, SessionTimeout: 90 * time.Second,
			TLS:  &spec.TLS{CA: pem, Cert: pem, Key: pem, ServerName: "kafka"},
			SASL: &spec.SASL{Mechanism: "scram-sha-256", User: "me", Password: spec.NewSecret("open sesame")},
		},
		Input: spec.Input{
			Topics: []string{"orders"}, Format: spec.Avro, Schema: `"int"`, SchemaFile: filepath.Join(folder, "order.avsc"), Registry: &spec.Registry{URL: "http://registry:8081"},
			Envelope: spec.Debezium, Start: spec.Latest,
			Time:    &spec.EventTime{Fields: []spec.Text{text("year"), text("month"), text("day")}, Unit: time.Millisecond, Layout: "2006"},
			Missing: []string{"NA", "null", "-999", "", "~"}, Columns: []string{"a", "b"}, Decimal: ",",
		},
		Output: spec.Output{
			Format: spec.Avro, Verdicts: "orders.verdicts", Stats: "counters", Events: "orders.events", Rejected: "orders.rejected",
			Every: 36 * time.Hour,
		},
		Tick: 250 * time.Millisecond, Memory: 1 << 30,
		Fields: []spec.Field{
			{Name: text("status"), Values: []spec.Literal{literal("no"), literal("007"), literal("1.10"), {Text: text("1"), Quoted: true}}},
			{Name: text("weight"), Type: "number", Min: new(literal("0")), Max: new(literal("1e3"))},
			{Name: text("Wildlife Size"), Type: "string"},
			{Name: text("took"), Unit: time.Microsecond, Redacted: []string{"***"}},
		},
		Knowledge: []spec.Formula{{Text: text(`$op = "c" -> $key != "${x}"`)}, {Text: text("p cnf 1 1\n1 0\n"), DIMACS: true}},
		Rules: []spec.Rule{{
			Name: text("tracked"), When: &spec.Formula{Text: text("true")}, Expect: spec.Formula{Text: text("has(a)\n  and b")},
			Validity: 1, Confidence: 0.95, By: []spec.Text{text("region")}, MaxGroups: 1_000_000, Tick: time.Hour,
			Over: 5 * time.Minute, NoDataAfter: 7 * 24 * time.Hour, AlertOn: []schemas.State{schemas.CannotTell, schemas.NoData},
			Show: []spec.Text{text("id")}, Labels: map[string]string{"severity": "page", "tier": "01"}, Refuted: "untracked",
		}},
	}
	for name := range saved {
		got, err := Load(filepath.Join(folder, name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if diff := cmp.Diff(want, got, byMeaning); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if got, want := got.Knowledge[1].Locate(12), filepath.Join(folder, "k.cnf")+":2:3"; got != want {
			t.Errorf("%s: DIMACS place %s, want %s", name, got, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	got := mustParse(t, `rules:
- {name: a, expect: x}
- {name: b, expect: x, by: g}
- {name: c, expect: x, no_data_after: off, when: null}`)
	rule := func(name string, noDataAfter time.Duration, by ...spec.Text) spec.Rule {
		return spec.Rule{
			Name: text(name), Expect: spec.Formula{Text: text("x")}, Validity: 0.99, Confidence: 0.999, By: by,
			MaxGroups: 1000, Over: 5 * time.Minute, Hold: 5 * time.Minute, NoDataAfter: noDataAfter,
			GroupsMayRest: len(by) > 0,
		}
	}
	want := &spec.Rules{
		Name:  "r",
		Kafka: spec.Kafka{Brokers: []string{"127.0.0.1:9092"}, SessionTimeout: 30 * time.Second},
		Input: spec.Input{Format: spec.JSON, Envelope: spec.NoEnvelope, Start: spec.Earliest},
		Output: spec.Output{
			Format: spec.JSON, Verdicts: "r.verdicts", Stats: "r.stats", Events: "r.events", Rejected: "r.rejected", Every: 10 * time.Second,
		},
		Tick: time.Second, Memory: 1 << 30,
		Rules: []spec.Rule{rule("a", 10*time.Minute), rule("b", 10*time.Minute, text("g")), rule("c", 0)},
	}
	if diff := cmp.Diff(want, got, byMeaning); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{10, 1000, 10_000} {
		var file strings.Builder
		file.WriteString("rules:\n")
		for i := range count {
			fmt.Fprintf(&file, "  - name: rule-%d\n    when: status = \"s%d\"\n    expect: weight > %d -> has(id)\n    validity: 95%%\n    by: [region]\n", i, i, i)
		}
		b.Run(fmt.Sprint(count, "rules"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse("r.yaml", []byte(file.String())); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

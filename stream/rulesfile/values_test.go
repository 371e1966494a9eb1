package rulesfile

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/lang"
	"pacstream/schemas/spec"
)

// Each capital letter outside a variable's name occurs once, so that its true place is easy to find.
var scalarStyles = []struct{ typed, value string }{
	{"A  > B   ", "A  > B"},
	{"\t A = 'é😀' or B # it's a comment", "A = 'é😀' or B"},
	{"A  \n    and B\n\n      or C", "A and B\nor C"},
	{"A\n    -> B\n    -> C", "A -> B -> C"},
	{"A\n    -> B # why\n", "A -> B"},
	{"\n    A in [1, B]", "A in [1, B]"},
	{"'A = ''B'' or\n    C = '''''", "A = 'B' or C = ''"},
	{`"A = \"\u00e9\x20\\\" \t\n \ud83d\ude00 B\` + "\n    C\n    D\"", "A = \"é \\\" \t\n 😀 BC D"},
	{"|\n    A\n      and\tB # kept\n\n    or C\n", "A\n  and\tB # kept\n\nor C"},
	{">- # note\n    !A\n    and B: \n\n    or `C`\n", "!A and B: \nor `C`"},
	{"&name A > B", "A > B"},
	{"A = ${test_long} or B = $${x} or C = ${test_unset:-1}\n    or D", "A = a long\nvalue or B = ${x} or C = 1 or D"},
	{`"${test_unset:-}A = \"${test_unset:-\"}B"`, `A = ""B`},
}

func TestPlacesInsideEveryStyleOfScalar(t *testing.T) {
	t.Setenv("test_long", "a long\nvalue")
	for _, style := range scalarStyles {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			file := expecting + style.typed + "\n  hold: 1s"
			got := mustParse(t, strings.ReplaceAll(file, "\n", lineEnd)).Rules[0].Expect
			if got.Value != style.value {
				t.Errorf("%q reads as %q, want %q", style.typed, got.Value, style.value)
				continue
			}
			for offset, r := range got.Value {
				if r < 'A' || r > 'Z' {
					continue
				}
				lines := strings.Split(file[:strings.IndexRune(file, r)], "\n")
				want := fmt.Sprintf("r.yaml:%d:%d", len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1)
				if place := got.Locate(offset); place != want {
					t.Errorf("%c in %q is at %s, want %s", r, style.typed, place, want)
				}
			}
		}
	}
}

func TestPercentAndFractionAreTheSameNumber(t *testing.T) {
	for n := 1; n < 100_000; n++ {
		want := float64(n) / 100_000
		for _, typed := range []string{fmt.Sprintf("0.%05d", n), fmt.Sprintf("%d.%03d%s%%", n/1000, n%1000, " "[:n%2])} {
			if got, err := parseShare(typed); got != want || err != nil {
				t.Fatalf("%s reads as %v, %v", typed, got, err)
			}
		}
	}
}

func TestDurations(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1h 30m": 90 * time.Minute, "5 m": 5 * time.Minute,
		"1d12h": 36 * time.Hour, "0.1s": 100 * time.Millisecond, "7us": 7000, "0s": 0,
	} {
		if got, err := parseDuration(typed); got != want || err != nil {
			t.Errorf("%s reads as %v, %v", typed, got, err)
		}
	}
}

func TestVariablesFillValuesAndNeverStructure(t *testing.T) {
	const tricky = "a\nrules: [b] # ${TEST_EMPTY}"
	t.Setenv("TEST_TRICKY", tricky)
	t.Setenv("TEST_EMPTY", "")
	t.Setenv("TEST_BROKERS", "a:1,b:2")
	t.Setenv("TEST_URL", "https://me:p%40ss@registry/base")
	rules := mustParse(t, `name: ${TEST_TRICKY}
tick: ${TEST_EMPTY:-2s}
kafka:
  brokers: ${TEST_BROKERS}
  sasl: {mechanism: plain, user: me, password: "${TEST_TRICKY}"}
input:
  registry: ${TEST_URL}
fields:
  ${TEST_EMPTY}: number`)
	registry := rules.Input.Registry
	got := []string{
		rules.Name, rules.Tick.String(), strings.Join(rules.Kafka.Brokers, " "), rules.Kafka.SASL.Password.Reveal(),
		registry.URL, registry.User, registry.Password.Reveal(), rules.Fields[0].Name.Value,
	}
	want := []string{tricky, "2s", "a:1 b:2", tricky, "https://registry/base", "me", "p@ss", "${TEST_EMPTY}"}
	if !slices.Equal(got, want) || rules.Rules != nil {
		t.Errorf("got %q and rules %v, want %q", got, rules.Rules, want)
	}
	_, err := Parse("r.yaml", []byte("name: ${TEST_TRIKCY}"))
	refusal{"", "1:7:", "did you mean TEST_TRICKY?"}.check(t, err)
}

func TestAnchorsAndMerges(t *testing.T) {
	got := mustParse(t, `
x-strict: &strict {validity: 99.9%, hold: 1h}
x-paged: &paged
  <<: *strict
  hold: 2h
  labels: {severity: page}
rules:
  - name: a
    validity: 90%
    <<: [*paged, *strict]
    expect: &cheap price < 5
  - {<<: *strict, name: b, expect: *cheap}`)
	want := mustParse(t, `
rules:
  - {name: a, validity: 90%, hold: 2h, labels: {severity: page}, expect: price < 5}
  - {name: b, validity: 99.9%, hold: 1h, expect: price < 5}`)
	if diff := cmp.Diff(want, got, byMeaning); diff != "" {
		t.Error(diff)
	}
}

func TestShortAndEmptyForms(t *testing.T) {
	for short, long := range map[string]string{
		"input: {time: at}":                   "input: {time: {fields: [at]}}",
		"input: {time: [y, m, d]}":            "input: {time: {fields: [y, m, d]}}",
		"input: {missing: null}":              `input: {missing: ["null"]}`,
		"input:\n  missing:":                  "{}",
		"knowledge:\n# - a\nrules:":           "{}",
		"fields:\nkafka:":                     "{}",
		"fields:\n  a:":                       "fields: {a: {}}",
		"kafka: {brokers: [a:1, 10.0.0.1:2]}": "kafka: {brokers: 'a:1,10.0.0.1:2'}",
		"knowledge:\n- a\n  -> b\n  # c\n- d": "knowledge: [a -> b, d]",
		"kafka: {tls: true}":                  "kafka: {tls: {}}",
		"kafka:\n  tls:":                      "kafka: {tls: {}}",
		"kafka: {tls: false}":                 "{}",
		"{\n\t\"input\": {\"topics\":[\"a\"]},\n\t\"tick\":\"2s\"\n}": "input: {topics: a}\ntick: 2s",
	} {
		if diff := cmp.Diff(mustParse(t, long), mustParse(t, short), byMeaning); diff != "" {
			t.Errorf("%q: %s", short, diff)
		}
	}
	if mustParse(t, "input: {missing: []}").Input.Missing == nil {
		t.Error("an empty list of spellings reads as unset")
	}
}

func TestANewBlockNeedsOnlyTags(t *testing.T) {
	type block struct {
		Width  int           `yaml:"width" default:"3" min:"1" max:"5"`
		Weight float64       `yaml:"weight" above:"0"`
		Exact  bool          `yaml:"exact"`
		Target *spec.Formula `yaml:"target"`
		Shares []float64     `yaml:"shares" as:"share"`
	}
	root, err := parseTree("r.yaml", []byte("{weight: 1e-3, exact: TRUE, target: a > 1, shares: [5%, 0.5]}"))
	if err != nil {
		t.Fatal(err)
	}
	var got block
	if err := new(reader).read(root, reflect.ValueOf(&got).Elem(), key{}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(block{3, 0.001, true, &spec.Formula{Text: text("a > 1")}, []float64{0.05, 0.5}}, got, byMeaning); diff != "" {
		t.Error(diff)
	}
}

func TestTheManualNamesEveryKeyAndItsExamplesLoad(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "rules-file.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range strings.Split(string(page), "```yaml")[1:] {
		example, _, _ = strings.Cut(example, "```")
		mustParse(t, example)
	}
	others, _ := filepath.Glob(filepath.Join("..", "..", "docs", "*.md"))
	for _, path := range others {
		more, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		page = append(page, more...)
	}
	for _, block := range []reflect.Type{
		reflect.TypeFor[spec.Kafka](), reflect.TypeFor[spec.Input](), reflect.TypeFor[spec.Output](),
		reflect.TypeFor[spec.Field](), reflect.TypeFor[spec.Rule](),
	} {
		for _, k := range keysOf(block) {
			if k.name != "" && !strings.Contains(string(page), "`"+k.name+"`") {
				t.Errorf("the manual lacks %s of %s", k.name, block)
			}
		}
	}
}

func TestASettingAndABoundReadADurationAlike(t *testing.T) {
	for _, typed := range []string{"1h30m", "1h 30m", "5 m", ".5s", "1.5d", "2000ns", "3µs", "1w", "", "5min", "1.s", "1h30", "s", "1.2.5s"} {
		setting, settingErr := ParseDuration(typed)
		bound := &lang.Literal{Source: lang.Source{Text: typed}}
		types, boundErr := lang.Check([]lang.Declaration{{Name: lang.Source{Text: "a"}, Type: "duration", Max: bound}}, nil)
		if (settingErr == nil) != (boundErr == nil) {
			t.Errorf("%q: as a setting %v, as a bound %v", typed, settingErr, boundErr)
		} else if boundErr == nil && types.Knowledge()[0].Args[1].Value.Cmp(big.NewRat(setting.Microseconds(), 1)) != 0 {
			t.Errorf("%q: as a setting %v, as a bound %v", typed, setting, types.Knowledge()[0])
		}
	}
}

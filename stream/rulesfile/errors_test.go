package rulesfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pacstream/engine/must"
)

// withRule starts a rule whose next key stands at line 4, column 3.
const withRule = "rules:\n- name: a\n  expect: x\n  "

// expecting starts a rule whose expression stands at line 3, column 11.
const expecting = "rules:\n- name: a\n  expect: "

type refusal struct{ file, place, says string }

func (r refusal) check(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "r.yaml:"+r.place) || !strings.Contains(err.Error(), r.says) {
		t.Errorf("%.200q\n got %v\nwant r.yaml:%s … %s", r.file, err, r.place, r.says)
	}
}

func checkRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		_, err := Parse("r.yaml", []byte(r.file))
		r.check(t, err)
	}
}

var mistakes = []refusal{
	{"", "1:1:", "empty"},
	{"# nothing\n", "1:1:", "empty"},
	{"- a", "1:1:", "takes keys with values"},
	{"rule: []", "1:1:", `did you mean "rules"?`},
	{"input: {zzzzzz: 1}", "1:9:", "use one of: topics, format"},
	{withRule + "valdity: 9%", "4:3:", `did you mean "validity"?`},
	{withRule + "expect: y", "4:3:", "already set at r.yaml:3:3"},
	{withRule + "\n- name: a\n  expect: y", "5:9:", `"a" is already in rules, at r.yaml:2:9`},
	{"rules:\n- name: a", "2:3:", `"expect" is missing`},
	{"rules:\n- x > 1", "2:3:", "takes keys with values"},
	{withRule + "when:\n  by: a", "4:7:", "when has no value"},
	{withRule + `when: ""`, "4:10:", "when is empty"},
	{withRule + "validity: 99", "4:13:", "did you mean 99%?"},
	{withRule + "validity: 101%", "4:13:", "at most 100%"},
	{withRule + "validity: 0", "4:13:", "above 0%"},
	{withRule + "validity: 99,5%", "4:13:", "like 99.5%"},
	{withRule + "validity: NaN", "4:13:", "not a share"},
	{withRule + "validity: [1]", "4:13:", "takes a single value"},
	{withRule + "confidence: 100%", "4:15:", "below 100%"},
	{withRule + "confidence: 0.05", "4:15:", "at least 50%"},
	{withRule + "hold: 90", "4:9:", "write 90s"},
	{withRule + "hold: -5m", "4:9:", "not a duration"},
	{withRule + "hold: 5min", "4:9:", "the units are"},
	{withRule + "hold: 999999d", "4:9:", "100 years"},
	{withRule + "no_data_after: 0s", "4:18:", "at least 1ms"},
	{withRule + "max_groups: 0", "4:15:", "at least 1"},
	{withRule + "max_groups: 1.5", "4:15:", "whole number"},
	{withRule + "max_groups: 10000001", "4:15:", "at most 10000000"},
	{withRule + "alert_on: [violated, nodata]", "4:24:", `did you mean "no_data"?`},
	{withRule + "by: [g, g]", "4:11:", "already in by"},
	{withRule + "labels: [a]", "4:11:", "takes keys with values"},
	{withRule + "labels:\n    channel: #alerts", "5:12:", "start of a comment"},
	{withRule + "refuted: a/b", "4:12:", "not a topic name"},
	{"input: {format: jsn}", "1:17:", `did you mean "json"?`},
	{"input: {topics: [a, a]}", "1:21:", "already in topics"},
	{"input: {time: {fields: t, unit: sec}}", "1:33:", "not a unit"},
	{"input: {time: []}", "1:15:", "empty list"},
	{"input: {time: [a,b,c,d,e,f,g]}", "1:28:", "limit of 6"},
	{"input: {schema: absent.avsc}", "1:17:", "relative to the rules file"},
	{"input: {schema: walk.og}", "1:17:", `did you mean "walk.go"?`},
	{"input: {schema: .}", "1:17:", "cannot be read"},
	{"input: {registry: registry}", "1:19:", "https://HOST:PORT"},
	{"knowledge: [{dimacs: absent.cnf}]", "1:22:", "does not exist"},
	{"knowledge:\n- dimac: a.cnf", "2:3:", `did you mean "dimacs"?`},
	{"kafka: {brokers: 'SSL://a:1'}", "1:19:", "no scheme"},
	{"kafka: {brokers: 'a:99999'}", "1:19:", "port from 1"},
	{"kafka: {brokers: []}", "1:18:", "empty list"},
	{"kafka: {tls: {cert: walk.go}}", "1:14:", "both cert and key"},
	{"fields: [a]", "1:9:", "takes keys with values"},
	{"name: a${TEST_UNSET_VARIABLE}", "1:8:", "TEST_UNSET_VARIABLE is not set"},
	{"name: a${1}", "1:8:", "$${"},
	{"name: ${A:-${B}}", "1:7:", "${NAME:-default}"},
	{"name: a\n---\nname: b", "2:1:", "second YAML document"},
	{"name: a\n---\n---\nname: b", "3:1:", "second YAML document"},
	{"input:\n\tformat: json", "2:", "tabs for indentation"},
	{"input:\n  format: json\n start: latest", "3:2:", "indentation"},
	{"rules:\n- expect:\u00a0x > 1", "2:3:", "no-break space"},
	{"{name:\u00a0a}", "1:7:", "no-break space"},
	{"rules:\u00a0[]", "1:1:", "no-break space"},
	{"name:\u00a0a\ntick: 1s", "1:1:", "no-break space"},
	{"// a note\n{\"name\": \"a\"}", "1:1:", "// comments"},
	{"```yaml\nname: a\n```", "1:1:", "code fence"},
	{"name: caf\xe9", "1:10:", "save the file as UTF-8"},
	{"n\x00a\x00", "1:2:", "save the file as UTF-8"},
	{"x-a: &base {}\ninput: *bsae", "2:8:", "did you mean *base?"},
	{"input: &self {<<: *self}", "1:19:", "no anchor above"},
	{"input: {<<: a}", "1:13:", "merges keys with values"},
}

func TestMistakes(t *testing.T) { checkRefusals(t, mistakes) }

var misreadings = []refusal{
	{expecting + "!a", "3:11:", quoteHint},
	{expecting + "! a and b\n  by: c", "3:11:", quoteHint},
	{expecting + "!(a && b)", "3:11:", quoteHint},
	{expecting + "`a b` > 1", "3:11:", quoteHint},
	{expecting + "*a", "3:11:", quoteHint},
	{expecting + "&& a", "3:", quoteHint},
	{expecting + "[a] = b", "3:", quoteHint},
	{expecting + "[a, b]", "3:11:", quoteHint},
	{expecting + `"a" = b`, "3:12:", quoteHint},
	{expecting + `'a' = b or c = 'd'`, "3:12:", quoteHint},
	{expecting + `a = "b #1"`, "3:17:", quoteHint},
	{expecting + `a = "b\" #1"`, "3:19:", quoteHint},
	{expecting + "a > `b #1`", "3:17:", quoteHint},
	{expecting + `a = "b: c"`, "3:11:", quoteHint},
	{expecting + `> 5`, "3:11:", quoteHint},
	{expecting + `"matches(a, '\d')"`, "3:11:", quoteHint},
	{expecting + "a or\tb", "3:11:", "tab inside"},
	{"knowledge:\n- a = \"b: c\"", "2:3:", quoteHint},
	{"knowledge:\n- \"a\" = b", "2:4:", quoteHint},
	{"knowledge:\n- - a > 1", "2:3:", quoteHint},
	{"knowledge:\n- a > 1\n  - b", "2:3:", "indented too far"},
	{expecting + "a\n    -> b # why\n    -> c", "3:11:", "comment"},
	{"knowledge: [a in (1, 2)]", "1:20:", quoteHint},
	{`knowledge: [a = "b, c"]`, "1:19:", quoteHint},
	{"rules: [{name: a, expect: a in (1, 2)}]", "1:34:", quoteHint},
	{withRule + "by: [a[2]]", "4:8:", quoteHint},
	{"kafka: {brokers: [${A}]}", "1:19:", quoteHint},
	{"input: {missing: [*]}", "1:", quoteHint},
	{"fields: {a: {redacted: [***]}}", "1:", quoteHint},
}

func TestWhatYAMLWouldMisreadIsRefused(t *testing.T) { checkRefusals(t, misreadings) }

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [a, a, a, a]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	checkRefusals(t, []refusal{
		{bomb, "", "aliases expand to more than"},
		{strings.Repeat("#", maxFileBytes+1), "1:1:", "limit of 8 MiB"},
		{strings.Repeat("[", maxTokens+1), "1:1:", "limit of 1000000 YAML tokens"},
		{strings.Repeat("[", 1000), "1:33:", "limit of 32 levels"},
		{strings.Repeat("- ", 1000), "1:65:", "limit of 32 levels"},
		{strings.Repeat("a: b\n", maxKeys+1), "20001:", "limit of 20000 keys"},
		{strings.Repeat("a", 1025) + ": b", "1:", "limit of 1024 bytes"},
		{"rules: [" + strings.Repeat("a,", 50_001) + "]", "1:", "limit of 50000"},
	})
}

func TestLoadNamesAMissingFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent.yaml")
	if _, err := Load(path); err == nil || strings.Count(err.Error(), path) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestPasswordsAreRefusedInTheFileAndNeverShown(t *testing.T) {
	t.Setenv("TEST_PASSWORD", "hunter2")
	const login = "kafka:\n  sasl:\n    mechanism: plain\n    user: me\n    "
	for _, r := range []refusal{
		{login + "password: hunter2", "5:15:", passwordHint},
		{login + "password: ${TEST_PASSWORD:-hunter2}", "5:15:", passwordHint},
		{login + "password: hunter2${TEST_PASSWORD}", "5:15:", passwordHint},
		{login + "password: ${hunter2", "5:15:", passwordHint},
		{login + "password: [hunter2]", "5:15:", passwordHint},
		{login + "password: {hunter2}", "5:15:", passwordHint},
		{login + "password: >hunter2", "5:15:", passwordHint},
		{login + "password: *hunter2", "5:15:", "alias"},
		{login + "password: !hunter2", "5:15:", "tag"},
		{login + "pasword: >hunter2", "5:14:", "not valid YAML"},
		{login + "pasword: hunter2", "5:5:", `did you mean "password"?`},
		{"kafka: {sasl: {password=hunter2}}", "1:16:", "unknown key"},
		{"kafka: {sasl: hunter2}", "1:15:", "takes keys"},
		{"kafka: {sasl: {mechanism: '${TEST_PASSWORD}'}}", "1:28:", "not a choice"},
		{"kafka: {brokers: 'me:hunter2@a:1'}", "1:19:", "no scheme or login"},
		{"input:\n  registry: https://me:hunter2@a", "2:13:", passwordHint},
		{"input:\n  registry: me:hunter2@a", "2:13:", passwordHint},
		{"input:\n  registry: ${TEST_URL:-https://me:hunter2/@a}", "2:13:", passwordHint},
		{"input:\n  registry: https://me:1/${TEST_PASSWORD}@a", "2:13:", passwordHint},
		{"input:\n  registry: ftp://me:${TEST_PASSWORD}@a", "2:13:", "https://HOST:PORT"},
		{"input:\n  registry:\n    url: http://me:${TEST_PASSWORD}@a\n    user: you", "3:10:", "keep one"},
		{"input:\n  registry:\n    url: http://a\n    password: ${TEST_PASSWORD}", "3:5:", "no user"},
	} {
		_, err := Parse("r.yaml", []byte(r.file))
		r.check(t, err)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in: %v", err)
		}
	}
}

func TestRequireStream(t *testing.T) {
	const reading = "input: {topics: a}\n"
	for _, r := range []refusal{
		{"tick: 1s", "1:1:", "no topic to read"},
		{"tick: 1s\ninput: {format: json}", "2:1:", "no topic to read"},
		{reading + "name: my orders", "2:1:", "set name"},
		{"input: {topics: a, format: avro}", "1:20:", "needs its schema"},
		{reading + "output: {events: a}", "2:10:", "both an input and an output"},
		{reading + "output: {events: r.stats}", "2:10:", "already holds output.stats"},
		{reading + "output: {stats: r.tallies.a}", "2:10:", "the monitor's tallies"},
		{"input: {topics: " + strings.Repeat("a", 249) + "}", "1:1:", "set a shorter name"},
		{"input: {topics: r.state}", "1:9:", "the monitor's state"},
		{reading + withRule + "refuted: a", "3:9:", "both an input and an output"},
	} {
		r.check(t, RequireStream(mustParse(t, r.file)))
	}
	shared := reading + withRule + "refuted: b\n- {name: b, expect: x, refuted: b}"
	for _, file := range []string{shared, "input: {topics: a, format: avro, registry: 'http://a'}"} {
		if err := RequireStream(mustParse(t, file)); err != nil {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	for _, r := range append(mistakes, misreadings...) {
		f.Add(r.file)
	}
	for _, style := range scalarStyles {
		f.Add(expecting + style.typed)
	}
	path := filepath.Join(f.TempDir(), "r.yaml")
	f.Fuzz(func(t *testing.T, file string) {
		if strings.ContainsAny(file, `/\`) && namesFile.MatchString(file) {
			t.Skip("it could read outside its folder")
		}
		rules, err := Parse(path, []byte(file))
		if err != nil {
			if !startsWithPlace.MatchString(strings.TrimPrefix(err.Error(), path)) {
				t.Fatalf("no place in: %v", err)
			}
			return
		}
		for _, rule := range rules.Rules {
			if rule.Expect.Value == "" || !(rule.Validity > 0 && rule.Validity <= 1) || rule.Confidence >= 1 {
				t.Fatalf("accepted %+v", rule)
			}
			rule.Expect.Locate(len(rule.Expect.Value))
		}
	})
}

var (
	startsWithPlace = regexp.MustCompile(`^:[1-9]\d*:[1-9]\d*: `)
	namesFile       = regexp.MustCompile(`\b(schema|dimacs|file|ca|cert|key)\b`)
)

func TestAnEmptySchemaIsNamed(t *testing.T) {
	folder := t.TempDir()
	must.Pass(t, os.WriteFile(filepath.Join(folder, "a.avsc"), []byte("\n"), 0o600))
	if _, err := Parse(filepath.Join(folder, "r.yaml"), []byte("input: {schema: a.avsc}")); err == nil || !strings.Contains(err.Error(), `"a.avsc" is an empty file`) {
		t.Error(err)
	}
}

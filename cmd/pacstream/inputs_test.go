package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/stream/sharedtest"
)

func event(after string) string { return `{"before":null,"after":` + after + `,"op":"c"}` + "\n" }

// Each file was once misread in silence, or refused without its cause.
func TestFilesAreReadRightOrRefusedWithTheCause(t *testing.T) {
	const debezium = "input: {envelope: debezium}"
	const escaped, nulls = "id,item,n\n1,\"a \\\"b\\\" c\",-1\n2,d,6\n", "id\tmail\n1\ta@b.c\n2\t\\N\n"
	const swallowed, twoRows = "id\titem\tn\n1\t\"rod\t-1\n2\tnut\t-2\n3\tpipe 9\"\t5\n", "id,Area,Which?,,,,,,,\n,Reply,A,B,C,D,E,F,G,H\n1,n,A,,,,,,,\n2,s,,B,,,,,,\n"
	const leading, born = "id\titem\tn\n1\tbolt\t4\n2\t\"Red\" ink\t-1\n", "{\"at\":631152000000}\n{\"at\":63072000000}\n{\"at\":-31536000000}\n"
	const infinite = "x,to\n0.5,2031-01-01\ninf,infinity\n-inf,-infinity\n"
	days := event(`{"due":19800}`) + event(`{"due":30000}`)
	for name, c := range map[string]struct {
		file, contents, settings, rule string
		counts                         string // proved, refuted and unknown; empty if the file must stop
		says                           string
	}{
		"escaped quote":          {"d.csv", escaped, "", "n > 0", "1 0 0", "input.escape"},
		"escaped quote, set":     {"d.csv", escaped, `input: {escape: '\'}`, "n > 0", "1 1 0", ""},
		"backslash N":            {"d.tsv", nulls, "", "has(mail)", "", `input.missing to ["\\N"]`},
		"backslash N, set":       {"d.tsv", nulls, `input: {missing: ["\\N"]}`, "has(mail)", "1 1 0", ""},
		"base64 decimal":         {"d.jsonl", event(`{"sum":"+999"}`), debezium, "sum >= 0", "0 0 1", "decimal.handling.mode"},
		"spaces":                 {"d.csv", "id,town\n1,bern\n2,bern \n3, bern\n", "input: {trim: false}", `not matches(town, "^ | $")`, "1 2 0", ""},
		"CR rows and one LF":     {"d.csv", "id,n\r1,4\r2,-1\r3,-2\n", "", "n > 0", "1 2 0", ""},
		"days":                   {"d.jsonl", days, debezium, `due < timestamp("2030-01-01")`, "", "give the field a unit"},
		"days, set":              {"d.jsonl", days, debezium + "\nfields: {due: {unit: d}}", `due < timestamp("2030-01-01")`, "1 1 0", ""},
		"error in a field":       {"d.jsonl", "{\"paid\":true}\n{\"paid\":True}\n", "", "paid", "1 0 0", "in the field `paid`"},
		"unit by value":          {"d.jsonl", born, "", `at < timestamp("2009-01-01")`, "", "d.jsonl:2: at holds a number"},
		"unit by value, set":     {"d.jsonl", born, "fields: {at: {unit: ms}}", `at < timestamp("2009-01-01")`, "3 0 0", ""},
		"infinite numbers":       {"d.csv", infinite, "", "x < 10", "2 1 0", ""},
		"infinite times":         {"d.csv", infinite, "", `to > timestamp("2020-01-01")`, "2 1 0", ""},
		"infinity less infinity": {"d.csv", "x,y\ninf,inf\n1,inf\n", "", "x - y = 0 or x < y", "1 0 1", ""},
		"NaN in JSON":            {"d.jsonl", "{\"id\":1,\"t\":NaN}\n{\"id\":2,\"t\":Infinity}\n", "", "id > 0", "2 0 0", ""},
		"MongoDB":                {"d.jsonl", event(`"{\"card\": \"0000\"}"`), debezium + "\nfields: {card: string}", "not has(card)", "0 1 0", ""},
		"U+FFFD in a rule":       {"d.csv", "id,name\n1,Caf\ufffd\n2,Shop\n", "", "not matches(name, \"\ufffd\")", "1 1 0", ""},
		"comment with commas":    {"d.csv", "# units: kg, m, s\nmass,length,span\n1,2,3\n2,3,4\n", "", "mass > 0", "2 0 0", ""},
		"leading quote":          {"d.tsv", leading, "", "n > 0", "1 0 0", "input.quote to none"},
		"leading quote, set":     {"d.tsv", leading, "input: {quote: none}", "n > 0", "1 1 0", ""},
		"swallowed rows":         {"d.tsv", swallowed, "", "n > 0", "", "quotes join lines 2 to 4"},
		"swallowed rows, set":    {"d.tsv", swallowed, "input: {quote: none}", "n > 0", "1 2 0", ""},
		"two header rows":        {"d.csv", twoRows, "", "id > 0", "", "line 2 of d.csv was taken as the header"},
		"two header rows, set":   {"d.csv", twoRows, "input: {header: 1}", "id > 0", "2 0 1", ""},
		"tab as the delimiter":   {"d.txt", "a,b\tn\nx,y\t1\n", `input: {delimiter: "\t"}`, "n > 0", "1 0 0", ""},
		"unusable delimiter":     {"d.csv", "n\n1\n", "input: {delimiter: '||'}", "n > 0", "", "r.yaml:1:9: delimiter is one ASCII character"},
		"no record":              {"d.csv", "id,n\n", "", "n > 0", "0 0 0", "d.csv: it holds no record"},
	} {
		t.Run(name, func(t *testing.T) {
			rules := c.settings + "\nrules: [{name: r, validity: 100%, expect: '" + c.rule + "'}]\n"
			expectCheck(t, rules, c.file, c.contents, c.counts, c.says)
		})
	}
}

// expectCheck takes the proved, refuted and unknown records of each rule, or nothing if the file must stop.
func expectCheck(t *testing.T, rules, file, contents, want, says string) {
	t.Helper()
	stdout, stderr, status := runIn(t, map[string]string{"r.yaml": rules, file: contents}, "check", "--json", "r.yaml", file)
	var counts []string
	for _, line := range countsByGroup(stdout) {
		_, outcomes, _ := strings.Cut(line, "  ")
		counts = append(counts, outcomes)
	}
	if got := strings.Join(counts, ", "); got != want || !strings.Contains(stderr, says) || (got == "") != (status == 2) {
		t.Errorf("%s on %.200q: exit status %d with counts %q, want %q and %q in:\n%s", rules, contents, status, got, want, says, stderr)
	}
}

func TestMinedRulesHoldOnTheirOwnDataThoughSomeCellsAreDashes(t *testing.T) {
	table := "id,games,score\n"
	for id := range 3000 {
		if id%25 == 0 {
			table += fmt.Sprintf("%d,-,-\n", id)
		} else {
			table += fmt.Sprintf("%d,%d,%d\n", id, id%20, 2*(id%20)+1)
		}
	}
	rules, stderr, _ := runIn(t, map[string]string{"d.csv": table}, "mine", "d.csv")
	if !strings.Contains(rules, "games <= score") || !strings.Contains(stderr, "--missing") {
		t.Errorf("%s%s", stderr, rules)
	}
	if stdout, _, status := runIn(t, map[string]string{"d.csv": table, "r.yaml": rules}, "check", "r.yaml", "d.csv"); status != 0 {
		t.Errorf("exit status %d:\n%s", status, stdout)
	}
}

// These are the reported files themselves, under default settings.
func TestEveryReferenceInputIsReadRightOrRefusedWithTheCause(t *testing.T) {
	want := map[string]struct{ counts, says string }{
		"backslash-escaped-quote":          {"1 0 0", "input.escape"},
		"backslash-n-counts-as-present":    {"", "input.missing"},
		"base64-decimal-reads-as-number":   {"0 0 2", "decimal.handling.mode"},
		"cell-spaces-cannot-be-checked":    {"", "input.trim"},
		"cr-rows-one-lf":                   {"1 2 0", ""},
		"days-read-as-seconds":             {"", "give the field a unit"},
		"decode-error-names-no-field":      {"1 0 0", "`paid`"},
		"epoch-unit-guessed-per-value":     {"", "give the field a unit"},
		"infinity-is-a-type-error":         {"2 1 0, 2 1 0", ""},
		"json-nan-rejects-record":          {"3 0 0", ""},
		"mongo-after-is-a-string":          {"0 3 0", ""},
		"replacement-character-in-rules":   {"1 1 0", ""},
		"title-with-comma-taken-as-header": {"2 0 0", ""},
		"tsv-leading-quote-rejected":       {"2 0 0", "input.quote"},
		"tsv-quote-swallows-rows":          {"", "quotes join lines 3 to 5"},
		"two-row-header":                   {"", "was taken as the header"},
	}
	for _, path := range sharedtest.Glob(t, "cases/inputs/*/data.*") {
		name, file := filepath.Base(filepath.Dir(path)), filepath.Base(path)
		contents, rules := string(must.Get(os.ReadFile(path))), sharedtest.Read(t, "cases/inputs/"+name+"/rules.yaml")
		if name != "mined-rules-do-not-hold" {
			expectCheck(t, rules, file, contents, want[name].counts, want[name].says)
			continue
		}
		rules, _, _ = runIn(t, map[string]string{file: contents}, "mine", file)
		if stdout, _, status := runIn(t, map[string]string{file: contents, "r.yaml": rules}, "check", "r.yaml", file); status != 0 {
			t.Errorf("the mined rules exit with %d:\n%s", status, stdout)
		}
	}
}

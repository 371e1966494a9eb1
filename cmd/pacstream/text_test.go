package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/unicode/norm"

	"pacstream/engine/must"
)

// runIn runs pacstream in a folder that has the given files.
func runIn(t *testing.T, files map[string]string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	command := exec.Command("pacstream", args...)
	var complaints strings.Builder
	command.Dir, command.Stderr = t.TempDir(), &complaints
	for name, contents := range files {
		must.Pass(t, os.WriteFile(filepath.Join(command.Dir, name), []byte(contents), 0o600))
	}
	output, _ := command.Output()
	return string(output), complaints.String(), command.ProcessState.ExitCode()
}

// countsByGroup lists the proved, refuted and unknown records of each rule and group in what `check --json` prints.
func countsByGroup(stdout string) (lines []string) {
	var status struct {
		Rules []struct {
			Name                     string
			Group                    map[string]string
			Proved, Refuted, Unknown int
		}
	}
	_ = json.Unmarshal([]byte(stdout), &status) // A check that stops prints nothing.
	for _, r := range status.Rules {
		lines = append(lines, fmt.Sprint(r.Name, " ", r.Group["cité"], " ", r.Proved, r.Refuted, r.Unknown))
	}
	slices.Sort(lines)
	return lines
}

const accentedRules = `
fields: {état: {values: [payé, annulé], redacted: [caché]}}
domains: {cités: [Zürich, Việt Trì]}
related: {même: {match: cité, before: all, complete: true}}
knowledge: ['état = "annulé" -> größe > 5']
rules:
  - {name: literal, expect: cité = "Zürich"}
  - {name: set, expect: 'cité in ("Saint-Étienne-du-Rouvray", "Việt Trì")'}
  - {name: domain, expect: cité in cités}
  - {name: pattern, expect: 'matches(cité, "^Z[üé]rich$|ệ")'}
  - {name: part, expect: 'contains(lower(cité), "étienne") or starts_with(cité, "Zu")'}
  - {name: pair, expect: cité = envoyé}
  - {name: length, expect: len(cité) = 6}
  - {name: size, expect: len(mot) = 3}
  - {name: withheld, expect: redacted(état)}
  - {name: known, expect: größe > 0}
  - {name: grouped, expect: état = "payé", by: [cité]}
  - {name: unique, expect: unique(cité)}
  - {name: related, expect: len(même) = 0}
`

// accentedFiles has the same records in each format of file. Names are spelled by one function, and values by two in turn.
func accentedFiles(t *testing.T, name, value, other func(string) string) map[string]string {
	names := strings.Split(name("cité,envoyé,état,mot,größe"), ",")
	rows := [][]string{
		{value("Zürich"), other("Zürich"), value("payé"), value("été"), "1"},
		{other("Zürich"), value("Zürich"), value("annulé"), other("été"), ""},
		{value("Saint-Étienne-du-Rouvray"), other("Saint-Étienne-du-Rouvray"), value("caché"), "ete", "-1"},
		{value("Việt Trì"), other("Viet Tri"), other("payé"), value("étés"), "2"},
	}
	table, lines := strings.Join(names, ",")+"\n", ""
	var avroFields []string
	group := parquet.Group{}
	for _, name := range names {
		avroFields, group[name] = append(avroFields, fmt.Sprintf(`{"name":"%s","type":"string"}`, name)), parquet.String()
	}
	var columnar, container bytes.Buffer
	columns := parquet.NewGenericWriter[map[string]string](&columnar, parquet.NewSchema("row", group))
	// goavro refuses such names, which Java writes, so they are put into the file afterwards.
	avroSchema := `{"type":"record","name":"Row","fields":[` + strings.Join(avroFields, ",") + `]}`
	var toASCII, back []string
	for i, name := range names {
		ascii := strings.Repeat(string(rune('q'+i)), len(name))
		toASCII, back = append(toASCII, `"`+name+`"`, `"`+ascii+`"`), append(back, `"`+ascii+`"`, `"`+name+`"`)
	}
	blocks := must.Get(goavro.NewOCFWriter(goavro.OCFConfig{W: &container, Schema: strings.NewReplacer(toASCII...).Replace(avroSchema)}))
	for _, row := range slices.Repeat(rows, 10) { // enough to be swept
		record, datum := map[string]string{}, map[string]any{}
		for i, name := range names {
			record[name], datum[strings.Trim(toASCII[2*i+1], `"`)] = row[i], row[i]
		}
		table, lines = table+strings.Join(row, ",")+"\n", lines+string(must.Get(json.Marshal(record)))+"\n"
		must.Get(columns.Write([]map[string]string{record}))
		must.Pass(t, blocks.Append([]any{datum}))
	}
	must.Pass(t, columns.Close())
	return map[string]string{
		"d.csv": table, "d.tsv": strings.ReplaceAll(table, ",", "\t"), "d.jsonl": lines,
		"d.parquet": columnar.String(), "d.avro": strings.NewReplacer(back...).Replace(container.String()),
	}
}

func TestEveryEncodingOfAnAccentGivesTheSameCounts(t *testing.T) {
	want := []string{
		"domain  30 10 0", "grouped Saint-Étienne-du-Rouvray 10 0 0", "grouped Việt Trì 10 0 0", "grouped Zürich 10 10 0", "known  30 10 0",
		"length  20 20 0", "literal  20 20 0", "pair  30 10 0", "part  10 30 0", "pattern  30 10 0", "related  3 37 0", "set  20 20 0",
		"size  30 10 0", "unique  3 37 0", "withheld  10 30 0",
	}
	composed, decomposed := norm.NFC.String, norm.NFD.String
	partly := strings.NewReplacer("ệ", "ê\u0323", "ö", "o\u0308", "É", "E\u0341").Replace
	mixed := func(text string) string {
		declarations, rules, _ := strings.Cut(text, "rules:")
		return declarations + "rules:" + decomposed(rules)
	}
	for name, c := range map[string]struct{ rules, name, value, other func(string) string }{
		"all composed":     {composed, composed, composed, composed},
		"decomposed data":  {composed, decomposed, decomposed, decomposed},
		"decomposed rules": {decomposed, composed, composed, composed},
		"all mixed":        {mixed, partly, partly, decomposed},
	} {
		for file, contents := range accentedFiles(t, c.name, c.value, c.other) {
			rules := "input: {missing: ['']}" + c.rules(accentedRules)
			stdout, stderr, _ := runIn(t, map[string]string{"r.yaml": rules, file: contents}, "check", "--json", "r.yaml", file)
			if diff := cmp.Diff(want, countsByGroup(stdout)); diff != "" || stderr != "" {
				t.Errorf("%s in %s: %s%s", name, file, stderr, diff)
			}
		}
	}
}

func TestSpacesStopAFileOnlyWhereARuleDependsOnThem(t *testing.T) {
	const (
		noBreak     = "id,town,to\n1,La Paz,La Paz\n2,La\u00a0Paz,La Paz\n3,El\u202fAlto,El\u202fAlto\n"
		spacedAlike = "id,town,to\n1,La Paz,La Paz\n3,El\u00a0Alto,El\u00a0Alto\n"
		nested      = "{\"towns\":[\"a\"]}\n{\"towns\":[\"b\",\"La\u00a0Paz\"]}\n"
		padded      = "id,town\n1,bern\n2,bern \n3, bern\n"

		askNoBreak, askTrim = ":3: `town` holds a no-break space", `:3: a cell of column "town" has spaces around it`
		plain, distinct     = "input: {no_break_spaces: plain}", "input: {no_break_spaces: distinct}"
	)
	for _, c := range []struct{ contents, settings, rule, counts, says string }{
		{noBreak, "", `town = "La Paz"`, "", askNoBreak},
		{noBreak, "", `lower(town) in ("la paz", "sucre")`, "", askNoBreak},
		{noBreak, "", `not contains(town, " ")`, "", askNoBreak},
		{noBreak, "", `matches(town, "^\S+$")`, "", askNoBreak},
		{noBreak, "", `town = to`, "", askNoBreak},
		{noBreak, "", `unique(town)`, "", askNoBreak},
		{noBreak, "fields: {town: {values: [La Paz]}}", `id > 0`, "", askNoBreak},
		{nested, "", `"La Paz" in towns`, "", ":2: `towns[]` holds a no-break space"},
		{noBreak, plain, `town = "La Paz"`, "2 1 0", ""},
		{noBreak, plain, `town = to`, "3 0 0", ""},
		{nested, plain, `"La Paz" in towns`, "1 1 0", ""},
		{noBreak, distinct, `town = "La Paz"`, "1 2 0", ""},
		{noBreak, "", `town in ("La Paz", "La\u00a0Paz")`, "2 1 0", ""},
		{noBreak, "", `not matches(town, "[\xa0 ]")`, "1 2 0", ""},
		{noBreak, "", `len(town) = 6 and starts_with(town, "La")`, "2 1 0", ""},
		{spacedAlike, "", `town = "La Paz"`, "1 1 0", ""},
		{spacedAlike, "", `town = to`, "2 0 0", ""},
		{spacedAlike, "", "town = \"La\u00a0Paz\"", "", "r.yaml:2:54: this is a no-break space"},
		{spacedAlike, "fields: {town: {values: [La\u00a0Paz]}}", "id > 0", "", "r.yaml:1:28: this is a no-break space"},
		{spacedAlike, `fields: {town: {values: [La Paz, "El\u00a0Alto"]}}`, "id\u00a0> 0", "2 0 0", ""},
		{noBreak, "fields: {town: {redacted: [La Paz]}}", "redacted(town)", "2 1 0", ""},
		{"{\"La\u00a0Paz\":1}\n{\"La Paz\":0}\n", "", "`La Paz` > 0", "1 1 0", ""},

		{padded, "", `not matches(town, "^ | $")`, "", askTrim},
		{padded, "", `town = trim(town)`, "", askTrim},
		{padded, "", `not ends_with(town, " ")`, "", askTrim},
		{padded, "", `len(town) = 4`, "", askTrim},
		{padded, "", `matches(upper(town), "^[A-Z]+$")`, "", askTrim},
		{padded, "", `town != "bern "`, "", askTrim},
		{"id,town\n1,bern\n\"a\nb\",bern \n", "", `town = trim(town)`, "", askTrim},
		{"id, town\n1, bern\n2,  bern\n", "", `town = trim(town)`, "", askTrim},
		{"id, town\r\n1, bern\r\n2, \"bern \"\r\n", "", `town = trim(town)`, "1 1 0", ""},
		{padded, "input: {trim: false}", `town = trim(town)`, "1 2 0", ""},
		{padded, "input: {trim: true}", `town = trim(town)`, "3 0 0", ""},
		{padded, "", `town = "bern" and contains(town, "er") and len(trim(town)) = 4`, "3 0 0", ""},
	} {
		rules := c.settings + "\nrules: [{name: r, validity: 100%, expect: '" + c.rule + "'}]\n"
		expectCheck(t, rules, "d", c.contents, c.counts, c.says)
	}
}

func TestWhyAndMineTakeBothEncodingsForOneValue(t *testing.T) {
	table := norm.NFD.String("id,cité,n\n")
	for id := range 3000 {
		table += fmt.Sprintf("%d,%s\n", id, []string{"Zürich,-1", norm.NFD.String("Zürich,-1"), "Bern,5", "Chur,5"}[id%4])
	}
	files := map[string]string{"d.csv": table, "r.yaml": "rules: [{name: r, expect: n > 0}]"}
	if causes, stderr, _ := runIn(t, files, "why", "r.yaml", "r", "d.csv"); !strings.Contains(causes, `0%       all along  cité = "Zürich"`) {
		t.Errorf("%s%s", stderr, causes)
	}
	if rules, stderr, _ := runIn(t, files, "mine", "d.csv"); !strings.Contains(rules, `"Zürich")`) || !norm.NFC.IsNormalString(rules) {
		t.Errorf("%s%s", stderr, rules)
	}
}

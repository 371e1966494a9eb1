package rulesfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const withRecord = "rules: tests.go\ntests:\n- name: t\n  expect: {r: proved}\n  records:\n  - "

func TestRecordsKeepTheirSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		`{a: 1.10, b: 007, c: "5", d: no, e: TRUE, f: ~, g: "${X}", h: 9007199254740993}`: `{"a":1.10,"b":"007","c":"5","d":"no","e":true,"f":null,"g":"${X}","h":9007199254740993}`,
		"a:\n      b: [1, x]\n    c:": `{"a":{"b":[1,"x"]},"c":null}`,
		`'{"cut": '`:                  `{"cut":`,
		`01*1`:                        `01*1`,
		`{}`:                          `{}`,
	} {
		tests, err := parseTests("t.yaml", []byte(withRecord+typed))
		if err != nil {
			t.Fatal(err)
		}
		if got := tests.Tests[0].Records[0]; got.Value != want || !strings.HasPrefix(got.Locate(0), "t.yaml:6:") {
			t.Errorf("%s: got %s, want %s", got.Locate(0), got.Value, want)
		}
	}
}

func FuzzTests(f *testing.F) {
	f.Add(`{a: [1, {b: "c"}], d: null}`)
	f.Add("&r {a: 1}\n  - {<<: *r, b: -1e3}")
	f.Fuzz(func(t *testing.T, record string) {
		if strings.Contains(record, "file") { // It would name a path.
			return
		}
		if _, err := parseTests("t.yaml", []byte(withRecord+record)); err != nil && !strings.HasPrefix(err.Error(), "t.yaml:") {
			t.Errorf("no place in %q", err)
		}
		if root, err := parseTree("t.yaml", []byte(record)); err == nil && !json.Valid([]byte(root.json())) {
			t.Errorf("not JSON: %s", root.json())
		}
	})
}

// examples returns the YAML blocks of a page of the manual.
func examples(t *testing.T, page string) (blocks []string) {
	text, err := os.ReadFile(filepath.Clean(page))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split(string(text), "```yaml")[1:] {
		block, _, _ = strings.Cut(block, "```")
		blocks = append(blocks, block)
	}
	return blocks
}

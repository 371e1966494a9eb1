package rulesfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnExcerptReadsAsTheOriginalDid(t *testing.T) {
	t.Setenv("TOPIC", "orders")
	path := filepath.Join(t.TempDir(), "r.yaml")
	const original = `
x-codes: &codes ["007", 8, "a, b"]
name: left-out
input: {topics: ["${TOPIC}"], missing: [], time: {fields: [y, m]}}
fields: {"a: b": {values: *codes}, c: {min: -1.5}}
knowledge:
  - |
    c > 0 or
    c < 0 # it's "so"
`
	if err := os.WriteFile(path, []byte(original), 0o600); err != nil {
		t.Fatal(err)
	}
	excerpt, err := LoadExcerpt(path, "input", "fields", "knowledge")
	if err != nil {
		t.Fatal(err)
	}
	text := excerpt.String()
	got, err := Parse("copy.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	values := got.Fields[0].Values
	if got.Name != "copy" || !strings.Contains(text, "${TOPIC}") || got.Input.Topics[0] != "orders" || got.Input.Missing == nil ||
		got.Fields[0].Name.Value != "a: b" || len(values) != 3 || !values[0].Quoted || values[1].Quoted || got.Fields[1].Min.Quoted ||
		got.Knowledge[0].Value != "c > 0 or\nc < 0 # it's \"so\"" {
		t.Errorf("read %+v from\n%s", got, text)
	}
}

func FuzzSpelledValuesReadBack(f *testing.F) {
	for _, seed := range []string{"", "null", "~", "a: b", "a #b", "${X}", "$${X}", "it's", "`a` -> b", "- a", "a\nb", "é\u2028", "\ufffd", "x, y]", "-", "a\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			t.Skip()
		}
		var excerpt Excerpt
		excerpt.SetList("input", "missing", []string{value})
		if got, err := Parse("r.yaml", []byte(excerpt.String())); err != nil || !slices.Equal(got.Input.Missing, []string{value}) {
			t.Errorf("%q became %s: %v", value, &excerpt, err)
		}
	})
}

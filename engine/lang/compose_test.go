package lang

import (
	"testing"

	"pacstream/engine/must"
)

func TestNamesAndConstantsAreComposedButNoRangeMoves(t *testing.T) {
	for typed, want := range map[string]string{
		"cite\u0301.`e\u0301 a` = \"e\u0301\"":   "cité.`é a` = \"é\"",
		`a = "e\u0301"`:                          `a = "é"`,
		"a = \"\u212b-\"":                        "a = \"\u00c5-\"",
		"matches(a, \"[a\u0300-e\u0301]\")":      `matches(a, "[à-é]")`,
		`matches(a, "[a-z\u0301]")`:              "matches(a, \"[a-z\u0301]\")",
		"matches(a, \"[a\u0300-\u036f]\")":       "matches(a, \"[a\u0300-\u036f]\")",
		"matches(a, \"[\uf900-\ufa6a]e\u0301\")": "matches(a, \"[\uf900-\ufa6a]é\")",
	} {
		if got := must.Get(Parse(Source{Text: typed})).String(); got != want {
			t.Errorf("%+q is %+q, want %+q", typed, got, want)
		}
	}
}

package schemas

import (
	"strings"
	"testing"
)

func TestAQuotedValueCannotChangeItsSentence(t *testing.T) {
	for value, want := range map[string]string{
		"Süd":                          `"Süd"`,
		"a\u202eb\u2067\u009b\x1b\x7f": `"a\u202eb\u2067\u009b\u001b\u007f"`,
		"\"\\\n":                       `"\"\\\n"`,
		"می\u200cروم":                  "\"می\u200cروم\"",
		strings.Repeat("é", 899) + "z": `"` + strings.Repeat("é", 56) + "…" + strings.Repeat("é", 22) + `z"`,
	} {
		if got := Quoted(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

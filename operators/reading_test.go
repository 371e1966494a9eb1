package operators

import (
	"fmt"
	"testing"

	"pacstream/schemas/spec"
)

func TestEachSettingChangesTheReadingOnlyWhenSet(t *testing.T) {
	seen := map[string]bool{}
	for i, input := range []spec.Input{{}, {Delimiter: ";"}, {Quote: "none"}, {Escape: `\`}, {Header: 2}, {Trim: new(false)}, {NumericStrings: true}} {
		reading := fmt.Sprintf("%q", (&Background{Rules: &spec.Rules{Input: input}}).Reading(nil))
		if seen[reading] || i == 0 && reading != `[" []"]` {
			t.Errorf("%+v reads as %s", input, reading)
		}
		seen[reading] = true
	}
}

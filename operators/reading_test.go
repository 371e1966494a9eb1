package operators

import (
	"fmt"
	"testing"

	"pacstream/schemas"
)

func TestEachSettingChangesTheReadingOnlyWhenSet(t *testing.T) {
	seen := map[string]bool{}
	for i, input := range []schemas.Input{{}, {Delimiter: ";"}, {Quote: "none"}, {Escape: `\`}, {Header: 2}, {Trim: new(false)}, {NumericStrings: true}} {
		reading := fmt.Sprintf("%q", (&Background{Rules: &schemas.Rules{Input: input}}).Reading(nil))
		if seen[reading] || i == 0 && reading != `[" []"]` {
			t.Errorf("%+v reads as %s", input, reading)
		}
		seen[reading] = true
	}
}

package rulesfile

import (
	"strings"
	"testing"
)

func TestNoAttemptToTurnATopicOffNamesOne(t *testing.T) {
	for output, want := range map[string]string{"rejected: off": "", "rejected: false": "write rejected: off", "rejected: OFF": "write rejected: off", "stats: off": "cannot be turned off"} {
		_, err := Parse("m.yaml", []byte("output: {"+output+"}\nrules: [{name: r, expect: ok}]"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", output, err)
		}
	}
}

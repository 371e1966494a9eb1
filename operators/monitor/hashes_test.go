package monitor_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

// A rule whose hash changes is retired, and a hash depends on how a condition prints. So no line of hashes.txt may change.
func TestReleasedRulesKeepTheirHashes(t *testing.T) {
	rules, err := rulesfile.Load("testdata/hashes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	decider := m.NewDecider()
	decider.Resume(time.Unix(0, 0))
	var got strings.Builder
	for output := range decider.Stats(schemas.Progress{}) {
		if c := output.(schemas.Stats).Counters; c != nil {
			fmt.Fprintln(&got, c.RuleHash, c.Rule)
		}
	}
	want, err := os.ReadFile("testdata/hashes.txt")
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

package monitor_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

func releasedRules(t *testing.T) *monitor.Monitor {
	rules, err := rulesfile.Load("testdata/hashes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// A rule whose hash changes is retired, and a hash depends on how a condition prints. So no line of hashes.txt may change.
func TestReleasedRulesKeepTheirHashes(t *testing.T) {
	// Knowledge now reaches these through arithmetic, so their hashes cover it. The next test sees them migrated.
	migrated := []string{"known-sum", "known-bound"}
	decider := releasedRules(t).NewDecider()
	decider.Resume(time.Unix(0, 0))
	got := map[string]string{}
	for output := range decider.Stats(schemas.Progress{}) {
		if c := output.(schemas.Stats).Counters; c != nil {
			got[c.Rule] = c.RuleHash
		}
	}
	released, err := os.ReadFile("testdata/hashes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if got[name] != hash && !slices.Contains(migrated, name) {
			t.Errorf("%s has the hash %s, and was released with %s", name, got[name], hash)
		}
	}
}

func TestReleasedRulesKeepTheirStateAndTheirUnweighedTallies(t *testing.T) {
	var released struct {
		State  map[string][]byte
		Tally  []byte
		Totals map[string]string // once the tally is weighed
	}
	text, err := os.ReadFile("testdata/hashes-1.json")
	if err != nil || json.Unmarshal(text, &released) != nil {
		t.Fatal("cannot read the fixture:", err)
	}
	m := releasedRules(t)
	decider := m.NewDecider()
	for key, value := range released.State {
		if err := decider.Restore(key, wire.Join(wire.Original, value)); err != nil {
			t.Fatal(err)
		}
	}
	decider.Resume(time.Unix(0, 0))
	if outputs := decider.Outputs(); len(outputs) > 0 {
		t.Errorf("the upgrade published %+v", outputs)
	}
	tally, err := m.Decode(wire.Join(wire.Original, released.Tally))
	if err != nil {
		t.Fatal(err)
	}
	decider.Decide(operators.Slice{}, tally)
	got := map[string]string{}
	for _, s := range decider.Report(operators.Latest).Rules {
		got[s.Name] = fmt.Sprint(s.Outcomes, s.Reasoned, len(s.Samples))
	}
	if diff := cmp.Diff(released.Totals, got); diff != "" {
		t.Error(diff)
	}
}

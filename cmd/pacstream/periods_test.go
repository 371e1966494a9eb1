//go:build unix

package main

import (
	"os"
	"os/exec"
	"testing"

	"pacstream/engine/must"
)

func TestThePageOnPeriodsShowsTheRulesThatItsTestsPass(t *testing.T) {
	const example = "../../docs/examples/volume/orders"
	if page := string(must.Get(os.ReadFile("../../docs/periods.md"))); fenced(page, "yaml") != string(must.Get(os.ReadFile(example+".yaml"))) {
		t.Error("the page does not show the example")
	}
	if out, err := exec.Command("pacstream", "test", example+".test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

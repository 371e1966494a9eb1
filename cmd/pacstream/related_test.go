//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestThePageOnRelatedRecordsShowsTheRulesThatItsTestsPass(t *testing.T) {
	const name = "../../docs/examples/shop/related"
	page, _ := os.ReadFile("../../docs/related.md")
	if rules, err := os.ReadFile(name + ".yaml"); err != nil || fenced(string(page), "yaml") != string(rules) {
		t.Errorf("the page does not show %s.yaml: %v", name, err)
	}
	if out, err := exec.Command("pacstream", "test", name+".test.yaml").CombinedOutput(); err != nil || !strings.Contains(string(out), "4 passed") {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestOrdersAndPaymentsFromFilesToAnAlert(t *testing.T) {
	needProgram(t, "prometheus-alertmanager")
	needProgram(t, "curl")
	t.Parallel()
	follow(t, "../../docs/related.md", t.TempDir())
}

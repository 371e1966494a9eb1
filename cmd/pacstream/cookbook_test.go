package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheCookbookShowsTheRulesThatItsTestsPass(t *testing.T) {
	page, err := os.ReadFile("../../docs/cookbook.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"../../docs/examples/shop/orders", "../../docs/examples/shop/users"} {
		if rules, err := os.ReadFile(name + ".yaml"); err != nil || !strings.Contains(string(page), "```yaml\n"+string(rules)+"```") {
			t.Errorf("the page does not show %s.yaml: %v", name, err)
		}
		if out, err := exec.Command("pacstream", "test", name+".test.yaml").CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, out)
		}
	}
}

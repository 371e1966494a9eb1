package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheManualsUnitTestsPass(t *testing.T) {
	page, err := os.ReadFile("../../docs/testing-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("pacstream", "test", "orders.test.yaml")
	command.Dir = t.TempDir()
	for i, name := range []string{"orders.yaml", "orders.test.yaml"} {
		block, _, _ := strings.Cut(strings.Split(string(page), "```yaml")[i+1], "```")
		if err := os.WriteFile(filepath.Join(command.Dir, name), []byte(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(page), string(out)) {
		t.Errorf("%v:\n%s", err, out)
	}
}

package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "pacstream/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string][]string{
		"cmd":       {"cmd", "stream", "operators", "engine", "schemas"},
		"docs":      {"docs", "stream", "operators", "engine", "schemas"},
		"stream":    {"stream", "operators", "engine", "schemas"},
		"operators": {"operators", "engine", "schemas"},
		"engine":    {"engine"},
		"schemas":   {"schemas"},
	}
	layer := func(path string) string { return strings.Split(path, "/")[1] }
	for line := range strings.Lines(string(out)) {
		importer, imports := strings.Fields(line)[0], strings.Fields(line)[1:]
		pure := layer(importer) == "engine" || layer(importer) == "operators"
		for _, imported := range imports {
			switch {
			case strings.HasPrefix(imported, "pacstream/") && !slices.Contains(allowed[layer(importer)], layer(imported)),
				strings.HasPrefix(imported, "github.com/segmentio/kafka-go") && importer != "pacstream/stream/kafka",
				pure && (imported == "os" || imported == "net" || imported == "net/http"):
				t.Errorf("%s must not import %s", importer, imported)
			}
		}
	}
}

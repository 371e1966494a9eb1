package pipeline

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/stream/rulesfile"
)

func TestProfileSeesTheWholeOfASortedFile(t *testing.T) {
	rules, err := rulesfile.Parse("r.yaml", []byte("rules: [{name: a, expect: has(month)}]"))
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	table := "month,late\n" + strings.Repeat("May,y\n", 50000) + strings.Repeat("June,n\n", 20000)
	files := Files{Names: []string{"a.csv"}, Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(table)), nil }}
	data, err := Profile(t.Context(), files, m)
	if err != nil {
		t.Fatal(err)
	}
	chooser, err := profile.NewChooser(m.Background, nil, nil, 10)
	if atoms, _ := chooser.Atoms(data); err != nil || !slices.Equal(atoms, []string{`month = "May"`, `month = "June"`, "late"}) {
		t.Errorf("chose %q: %v", atoms, err)
	}
}

package pipeline

import (
	"slices"
	"strings"
	"testing"

	"pacstream/operators/profile"
)

func TestProfileSeesTheWholeOfASortedFile(t *testing.T) {
	m := compile(t, "mine: {}")
	chooser := must(profile.NewChooser(m.Background, nil, nil, 10))
	// The longer file is skimmed.
	for _, rows := range []int{100, 150_000} {
		table := "month,late\n" + strings.Repeat("May,y\n", 5*rows) + strings.Repeat("June,n\n", 2*rows)
		atoms, _ := chooser.Atoms(must(Profile(t.Context(), inMemory("a.csv", table), m)))
		if !slices.Equal(atoms, []string{`month = "May"`, `month = "June"`, "late"}) {
			t.Errorf("chose %q from %d rows", atoms, 7*rows)
		}
	}
}

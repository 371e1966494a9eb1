package offline

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
)

func TestASampleIsReadAsItsSourceWas(t *testing.T) {
	m := compile(t, "input: {format: vector}\nmine: {atoms: [x1, x3]}")
	sample := must.Get(Sample(t.Context(), inMemory("a.txt", strings.Repeat("0*1\n", 5000)), m))
	count := must.Get(m.Clauses.NewFullCount(nil))
	must.Pass(t, Rehearse(t.Context(), sample, monitor.Only(m, count)))
	if count.Draws() != 4096 || !strings.HasPrefix(sample.Lines(), `{"x1":0,"x2":null,"x3":1}`+"\n") {
		t.Errorf("counted %d records, from %.60s", count.Draws(), sample.Lines())
	}
}

func TestOnlyAShortInputIsHeldForTheNextPass(t *testing.T) {
	m := compile(t, "rules: [{name: late, expect: late}]")
	for rows, wantOpened := range map[int]int{60_000: 1, 800_000: 3} {
		files, opened := inMemory("a.csv", "month,late\n"+strings.Repeat("May,y\n", rows)), 0
		open := files.Open
		files.Held, files.Open = &Held{}, func(name string) (io.ReadCloser, error) {
			opened++
			return open(name)
		}
		must.Get(Sample(t.Context(), files, m))
		for range 2 {
			if status := must.Get(files.Decide(t.Context(), m)).Report(operators.Whole); status.Records != int64(rows) {
				t.Errorf("read %d records of %d", status.Records, rows)
			}
		}
		if opened != wantOpened {
			t.Errorf("opened %d times for %d rows", opened, rows)
		}
	}
}

func TestProfileSeesTheWholeOfASortedFile(t *testing.T) {
	m := compile(t, "mine: {}")
	chooser := must.Get(profile.NewChooser(m.Background, nil, nil, 10))
	// The longer file is skimmed.
	for _, rows := range []int{100, 150_000} {
		table := "month,late\n" + strings.Repeat("May,y\n", 5*rows) + strings.Repeat("June,n\n", 2*rows)
		atoms, _ := chooser.Atoms(must.Get(Profile(t.Context(), inMemory("a.csv", table), m)))
		if !slices.Equal(atoms, []string{`month = "May"`, `month = "June"`, "late"}) {
			t.Errorf("chose %q from %d rows", atoms, 7*rows)
		}
	}
}

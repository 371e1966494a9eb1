package clauses_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/clauses"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

func compile(text string) *monitor.Monitor {
	return must.Get(monitor.New(must.Get(rulesfile.Parse("test.yaml", []byte(text)))))
}

// world draws the Boolean fields x1, x2, … of one record.
type world func(random *rand.Rand) []bool

func coins(count int) world {
	return func(random *rand.Rand) []bool {
		x := make([]bool, count)
		for i := range x {
			x[i] = random.Uint64()&1 == 0
		}
		return x
	}
}

// affine is uniform on x1 xor x2 xor x3 = 0, x3 xor x4 xor x5 = 0, x6 = x1, x7 = x2 and x8 = x4.
func affine(random *rand.Rand) []bool {
	x := coins(3)(random)
	return []bool{x[0], x[1], x[0] != x[1], x[2], x[0] != x[1] != x[2], x[0], x[1], x[2]}
}

// source draws records, and shows each field with the same probability.
type source struct {
	*rand.Rand
	shown float64
}

func newSource(seed uint64, shown float64) *source {
	return &source{rand.New(rand.NewPCG(seed, 0)), shown}
}

func (s *source) cells(w world) []string {
	x := w(s.Rand)
	cells := make([]string, len(x))
	for i, value := range x {
		if s.Float64() < s.shown {
			cells[i] = "0"
			if value {
				cells[i] = "1"
			}
		}
	}
	return cells
}

func (s *source) records(w world, count int) []operatortest.Record {
	records := make([]operatortest.Record, count)
	for i := range records {
		records[i] = operatortest.Record{}
		for field, cell := range s.cells(w) {
			records[i][fmt.Sprint("x", field+1)] = cell
		}
	}
	return records
}

// feed gives the driver so many ticks of a thousand records.
func (s *source) feed(d *operatortest.Driver, w world, ticks int) {
	for range ticks {
		d.Tick(s.records(w, 1000)...)
	}
}

func (s *source) rows(w world, count int) string {
	var table strings.Builder
	for range count {
		table.WriteString(strings.Join(s.cells(w), ",") + "\n")
	}
	return table.String()
}

func names(count int) (list []string) {
	for i := range count {
		list = append(list, fmt.Sprint("x", i+1))
	}
	return list
}

// table is a file of rows that have so many fields.
func table(fields int, rows string) offline.Files {
	header := strings.Join(names(fields), ",") + "\n"
	return offline.Files{Names: []string{"table.csv"}, Open: func(string) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(header), strings.NewReader(rows))), nil
	}}
}

// mine does as `mine --all` does.
func mine(t testing.TB, rules string, input offline.Files) []schemas.Clause {
	m := compile(rules)
	var data *profile.Summary
	if m.Clauses.NeedsProfile() {
		data = must.Get(offline.Profile(t.Context(), input, m))
	}
	count := must.Get(m.Clauses.NewFullCount(data))
	must.Get(input.Decide(t.Context(), monitor.Only(m, count)))
	var found []schemas.Clause
	for _, f := range must.Get(count.All(clauses.NewTest(m.Rules.Mine.Validity, (1-m.Rules.Mine.Confidence)/count.Candidates(), 0))) {
		found = append(found, f.Clause)
	}
	return found
}

func rulesOf(clauses []schemas.Clause) (rules []string) {
	for _, c := range clauses {
		rules = append(rules, c.Rule)
	}
	slices.Sort(rules)
	return rules
}

func learned(d *operatortest.Driver) []string { return rulesOf(d.Status(operators.Latest).Clauses) }

// news lists the events about clauses since the last call, as "rule" or "rule: reason".
func news(d *operatortest.Driver) (told []string) {
	d.Outputs = slices.DeleteFunc(d.Outputs, func(output schemas.Published) bool {
		event, ok := output.(schemas.Event)
		if ok && event.Clause != nil {
			told = append(told, strings.TrimSuffix(event.Clause.Rule+": "+string(event.Clause.Reason), ": "))
		}
		_, isTombstone := output.(schemas.Tombstone)
		return ok || isTombstone
	})
	return told
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

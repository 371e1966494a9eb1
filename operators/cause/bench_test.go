package cause_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/operators/cause"
	"pacstream/schemas"
)

// BenchmarkWhy explains a million records of 31 fields, two segments of which fail.
func BenchmarkWhy(b *testing.B) {
	const records = 1_000_000
	table, random := realTables(b)[0], rand.New(rand.NewPCG(1, 1))
	planted := []string{`origin = "JFK" and distance > 2000`, "carrier = \"UA\" and `Wildlife Size` = \"Small\" and hour <= 9"}
	first, _ := table.selects(planted[0])
	second, _ := table.selects(planted[1])
	names := append(slices.Clip(table.names), "ok")
	for name, line := range map[string]func(cells []string) string{
		"table.csv": func(cells []string) string { return strings.Join(cells, ",") },
		"lines.jsonl": func(cells []string) string {
			for i, cell := range cells {
				if _, err := strconv.Atoi(cell); cell == "" {
					cell = "null"
				} else if err != nil && names[i] != "ok" {
					cell = strconv.Quote(cell)
				}
				cells[i] = strconv.Quote(names[i]) + ":" + cell
			}
			return "{" + strings.Join(cells, ",") + "}"
		},
	} {
		b.Run(name, func(b *testing.B) {
			var text strings.Builder
			if name == "table.csv" {
				text.WriteString(line(names) + "\n")
			}
			var lines []string
			for i, row := range table.rows {
				lines = append(lines, line(append(slices.Clone(row), strconv.FormatBool(!first[i] && !second[i] && random.IntN(200) > 0)))+"\n")
			}
			text.WriteString(strings.Repeat(strings.Join(lines, ""), records/len(lines)))
			var found *schemas.Cause
			for b.Loop() {
				found = ask(b, "input: {missing: []}\nrules: [{name: r, expect: ok}]", name, text.String(), cause.Options{}).Explain(0, "")
			}
			if found.Records != records || len(found.Segments) != len(planted) {
				b.Error(found.Summary)
			}
		})
	}
}

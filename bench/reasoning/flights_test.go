//go:build unix

package reasoning

import (
	"compress/gzip"
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"pacstream/engine/column"
	"pacstream/stream/sharedtest"
)

var flightKnowledge = []string{"distance > 2000 -> air_time > 180", "dep_delay > 180 -> arr_delay > 60"}

var flightRules = []string{
	"dep_delay > 60 => arr_delay > 30", "arr_delay <= 60", "arr_delay > 120 -> (arr_delay > 15 and dep_delay > 30)",
	"air_time < 120 -> distance <= 2000", "dep_delay > 240 -> arr_delay > 30", "has(dep_time) => has(arr_delay)",

	"dep_time >= 1 and dep_time <= 2400", "arr_time >= 1 and arr_time <= 2400", "distance >= 80 and distance <= 5000",
	"has(air_time) => air_time >= 20 and air_time <= 700", "dep_delay >= -20", "distance > 2000 -> air_time > 240", "has(tailnum)",
	"dep_delay <= 0 => arr_delay <= 30", "dep_time < 900 => dep_delay <= 15", "month in (6, 7, 8) => arr_delay <= 120",
	"dep_delay <= 30 or arr_delay <= 30", "distance < 500 => air_time <= 100", "dep_delay <= 60", `origin = "LGA" => distance <= 1500`,

	`dest in ("ATL", "ORD", "DFW") => dep_delay <= 30`, "distance <= air_time * 10", "arr_delay <= dep_delay + 45",
}

func readFlights(b *testing.B) [][]string {
	file, err := os.Open(sharedtest.Path(b, "data/tables/flights.csv.gz"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		b.Fatal(err)
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		b.Fatal(err)
	}
	return rows
}

// BenchmarkFlights times Judge alone. The last three rules add a second text field, and arithmetic.
func BenchmarkFlights(b *testing.B) {
	rows := readFlights(b)
	for _, rules := range [][]string{flightRules[:6], flightRules[:20], flightRules} {
		b.Run("rules="+strconv.Itoa(len(rules)), func(b *testing.B) {
			var schema column.Schema
			judge := compile(b, flightKnowledge, rules).NewJudge(&schema)
			compiling := cpuTime(func() { compile(b, flightKnowledge, rules) })
			batches := fill(&schema, len(rows)-1, func(c *column.Column, row, record int) {
				cell := rows[record+1][slices.Index(rows[0], c.Path[0].Key)]
				switch number, _ := strconv.ParseFloat(cell, 64); {
				case cell == "" || cell == "NA":
				case c.Kind == column.Number:
					c.PutNumber(row, number)
				case c.Kind == column.Text:
					c.PutText(row, []byte(cell))
				default:
					c.States[row] = column.Observed
				}
			})
			measure(b, len(rows)-1, func() {
				for _, batch := range batches {
					judge.Judge(batch)
				}
			})
			b.ReportMetric(compiling/1e6, "ms/compile")
		})
	}
}

package main

import (
	"compress/gzip"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
)

//go:embed flights.yaml
var flightRules string

// flightFields are in the order that the peers' Avro reader expects.
var flightFields = []field{
	{"year", "int"}, {"month", "int"}, {"day", "int"}, {"dep_time", "int"}, {"dep_delay", "int"}, {"arr_time", "int"},
	{"arr_delay", "int"}, {"carrier", "string"}, {"tailnum", "string"}, {"flight", "int"}, {"origin", "string"},
	{"dest", "string"}, {"air_time", "int"}, {"distance", "int"}, {"hour", "int"}, {"minute", "int"},
}

// readFlights picks its columns by name, so that any edition of the table serves.
func (l *lab) readFlights() (*table, error) {
	if l.quick {
		return madeUpFlights(), nil
	}
	if l.flightsPath == "" {
		return nil, errors.New("this row needs -flights: docs/performance.md says where to get the table")
	}
	compressed, err := os.Open(l.flightsPath)
	if err != nil {
		return nil, err
	}
	defer compressed.Close()
	text, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.flightsPath, err)
	}
	rows, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.flightsPath, err)
	}
	if len(rows) < 2 {
		return nil, fmt.Errorf("%s has no records", l.flightsPath)
	}
	t := &table{fields: flightFields, rows: make([][]string, len(rows)-1)}
	for _, f := range flightFields {
		column := slices.Index(rows[0], f.name)
		if column < 0 {
			return nil, fmt.Errorf("%s has no column %s", l.flightsPath, f.name)
		}
		for i, row := range rows[1:] {
			if row[column] == "NA" {
				row[column] = ""
			}
			t.rows[i] = append(t.rows[i], row[column])
		}
	}
	return t, nil
}

// madeUpFlights has the shape of the real table and none of its meaning.
func madeUpFlights() *table {
	random := rand.New(rand.NewPCG(1, 1))
	codes := []string{"EWR", "JFK", "LGA", "ATL", ""}
	return generate(flightFields, 1000, func(_, column int) string {
		if flightFields[column].kind == "string" {
			return codes[random.IntN(len(codes))]
		}
		return masked(random, 0.03, strconv.Itoa(random.IntN(1000)))
	})
}

func generate(fields []field, rows int, cell func(row, column int) string) *table {
	t := &table{fields: fields, rows: make([][]string, rows)}
	for i := range t.rows {
		for j := range fields {
			t.rows[i] = append(t.rows[i], cell(i, j))
		}
	}
	return t
}

func masked(random *rand.Rand, share float64, cell string) string {
	if random.Float64() < share {
		return ""
	}
	return cell
}

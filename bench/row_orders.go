package main

import (
	"context"
	"errors"
	"os"
	"regexp"
)

var patternRules = regexp.MustCompile(`  - name: .*\n    expect: matches\(.*\n(    .*\n)*`)

// orderFiles counts the orders in JSON Lines, beside DuckDB.
func orderFiles(ctx context.Context, l *lab) ([]line, error) {
	var lines []line
	for _, variant := range []struct {
		title    string
		format   format
		patterns string
	}{
		{"orders, JSON Lines", ordersAsJSON, "patterns"},
		{"orders, JSON Lines, no patterns", ordersAsJSON, "none"},
		{"orders, Debezium's JSON Lines", ordersAsDebezium, "patterns"},
	} {
		w, err := l.orderWorkload(variant.format)
		if err != nil {
			return nil, err
		}
		if variant.patterns == "none" {
			w.rules = patternRules.ReplaceAllString(w.rules, "")
		}
		w.rules = "input: {" + w.format.settings + "}\n" + w.rules
		values, err := w.format.encode(w)
		if err != nil {
			return nil, err
		}
		path, err := l.writeLines(".jsonl", nil, values, w.records)
		if err != nil {
			return nil, err
		}
		sides := []side{l.checking(ctx, w, path)}
		if !l.quick {
			sides = append(sides, l.script(ctx, "DuckDB", "peers/orders_duckdb.py", path, w.format.name, variant.patterns))
		}
		results, err := l.race(sides...)
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return nil, err
		}
		lines = append(lines, cpuPerRecord.versus(variant.title, results, 3), memory.versus(variant.title, results, 0))
	}
	return lines, nil
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// arithmetic judges invoices with masked amounts under linear knowledge, beside Z3.
func arithmetic(ctx context.Context, l *lab) ([]line, error) {
	path := filepath.Join(l.scratch, "arithmetic.json")
	sides := []side{{"pacstream", func() (sample, error) {
		_, err := output(ctx, "go", "test", "./reasoning", "-run=^$", "-bench=ExportArithmetic", "-benchtime=1x", "-export="+path, fmt.Sprint("-records=", l.records))
		if err != nil {
			return sample{}, err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return sample{}, err
		}
		var exported struct{ Ours sample }
		err = json.Unmarshal(text, &exported)
		return exported.Ours, err
	}}}
	if !l.quick {
		sides = append(sides, l.script(ctx, "Z3", "peers/arithmetic_z3.py", path))
	}
	results, err := l.race(sides...)
	if err != nil {
		return nil, err
	}
	return []line{cpuPerRecord.versus("arithmetic", results, 500)}, nil
}

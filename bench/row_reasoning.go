package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
)

// reasoning judges masked Boolean records under knowledge, beside two incremental SAT solvers.
func reasoning(ctx context.Context, l *lab) ([]line, error) {
	path := filepath.Join(l.scratch, "reasoning.json")
	duration := "1s"
	if l.quick {
		duration = "1x"
	}
	// One run of the Go benchmark times both our side and gini, and leaves the workload for CaDiCaL.
	var exported struct{ Ours, Gini sample }
	sides := []side{
		{"pacstream", func() (sample, error) {
			if _, err := output(ctx, "go", "test", "./reasoning", "-run=^$", "-bench=ExportClauses", "-benchtime="+duration, "-export="+path); err != nil {
				return sample{}, err
			}
			text, err := os.ReadFile(path)
			if err != nil {
				return sample{}, err
			}
			exported.Ours, exported.Gini = sample{}, sample{}
			err = json.Unmarshal(text, &exported)
			return exported.Ours, err
		}},
		{"gini", func() (sample, error) { return exported.Gini, nil }},
	}
	if !l.quick {
		sides = append(sides, l.script(ctx, "CaDiCaL", "peers/reasoning_cadical.py", path))
	}
	results, err := l.race(sides...)
	if err != nil {
		return nil, err
	}
	return []line{cpuPerRecord.versus("reasoning", results, 500)}, nil
}

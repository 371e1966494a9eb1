package main

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"pacstream/engine/circuit"
)

// A lossBatch is rows of probabilities, with the results that each peer must reproduce before it is timed.
type lossBatch struct{ Outputs, Losses, Gradient []float64 }

// semanticLoss computes the loss and gradient of "a simple path between two marked vertices of the 4×4 grid", beside
// PySDD and KLay on the same SDD.
func semanticLoss(ctx context.Context, l *lab) ([]line, error) {
	const rows, workload = 1024, "semantic loss"
	m, root, err := gridPaths()
	if err != nil {
		return nil, err
	}
	loss, err := m.Loss(root)
	if err != nil {
		return nil, err
	}
	batch := lossBatch{make([]float64, rows*loss.Vars()), make([]float64, rows), make([]float64, rows*loss.Vars())}
	random, scorer := rand.New(rand.NewPCG(1, 1)), loss.NewScorer(circuit.Probabilities)
	for i := range batch.Outputs {
		batch.Outputs[i] = 0.01 + 0.98*random.Float64()
	}
	scorer.Score(batch.Outputs, batch.Losses, batch.Gradient)
	sides := []side{{"pacstream", func() (s sample, _ error) {
		for began, before := time.Now(), cpuTime(os.Getpid()); s.Wall < time.Second; s.Records += rows {
			scorer.Score(batch.Outputs, batch.Losses, batch.Gradient)
			s.Wall, s.CPU = time.Since(began), cpuTime(os.Getpid())-before
		}
		return s, nil
	}}}
	if !l.quick {
		files, err := l.writeLossFiles(m, root, batch)
		if err != nil {
			return nil, err
		}
		for _, peer := range []string{"PySDD", "KLay"} {
			sides = append(sides, l.script(ctx, peer, append([]string{"peers/semantic_loss.py", peer}, files...)...))
		}
	}
	results, err := l.alternate(sides...)
	switch {
	case err != nil:
		return nil, err
	case l.quick:
		return []line{cpuPerRecord.versus(workload, results, 0)}, nil
	}
	return []line{cpuPerRecord.versus(workload, results[:2], 20), cpuPerRecord.versus(workload, []result{results[0], results[2]}, 2)}, nil
}

func gridPaths() (*circuit.Manager, circuit.Node, error) {
	grid, err := circuit.Grid(4, 4)
	if err != nil {
		return nil, 0, err
	}
	paths, err := grid.Path("", "")
	if err != nil {
		return nil, 0, err
	}
	m, roots, err := circuit.Compile(1<<20, paths)
	return m, roots[0], err
}

func (l *lab) writeLossFiles(m *circuit.Manager, root circuit.Node, batch lossBatch) (paths []string, err error) {
	var texts [3]strings.Builder
	err = errors.Join(m.WriteSDD(&texts[0], root), m.Vtree().Write(&texts[1]), json.NewEncoder(&texts[2]).Encode(batch))
	for i, extension := range []string{".sdd", ".vtree", ".json"} {
		path, unwritten := l.write(extension, texts[i].String())
		paths, err = append(paths, path), errors.Join(err, unwritten)
	}
	return paths, err
}

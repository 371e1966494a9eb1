package main

import (
	"strings"
	"testing"

	"pacstream/docs/examples/internal/experiment"
)

func TestEdgesAreNumberedAsTheConstraintHasThem(t *testing.T) {
	task, err := read(strings.NewReader("3-4,0-6,0-1-18\n3-4,0-6,0-1-19\n"))
	if err != nil {
		t.Fatal(err)
	}
	scorer, err := experiment.NewScorer(task.Constraint)
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range task.Examples {
		logits, loss := experiment.Numbers(e.Target, e.Known), make([]float64, 1)
		for v, x := range logits {
			logits[v] = 100*x - 50
		}
		scorer.Score(logits, loss, nil)
		if (loss[0] < 1) != (i == 0) {
			t.Errorf("example %d has loss %v", i, loss[0])
		}
	}
}

package experiment

import (
	"math/rand/v2"
	"testing"

	"pacstream/engine/circuit"
)

// With labels so noisy that no class is ever likelier than not, rounding predicts no class at all.
func TestLossAndDecodingMakeOutputsValid(t *testing.T) {
	const classes = 5
	oneClass, err := circuit.ExactlyOne(classes)
	if err != nil {
		t.Fatal(err)
	}
	task, random := Task{Constraint: oneClass, Hidden: []int{8}, Weights: []float64{0.001, 2}, Epochs: 30}, rand.New(rand.NewPCG(1, 1))
	for i := range 1500 {
		hint, target := make([]bool, classes), make([]bool, classes)
		hint[i%classes] = true
		if random.IntN(5) == 0 {
			target[i%classes] = true
		} else {
			target[random.IntN(classes)] = true
		}
		task.Examples = append(task.Examples, Example{Input: Numbers(hint), Target: target})
	}
	r, err := task.Run(1)
	if err != nil || r.Plain.Constraint > 0.3 || r.Semantic.Constraint < 0.7 || r.Semantic.Coherent < 0.25 || r.Decoded.Constraint != 1 || r.SemanticWeights[0] != 2 {
		t.Errorf("%+v, %v", r, err)
	}
}

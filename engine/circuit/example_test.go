package circuit_test

import (
	"fmt"
	"log"

	"pacstream/engine/circuit"
)

func ExampleScorer() {
	oneOfThree, err := circuit.ExactlyOne(3)
	if err != nil {
		log.Fatal(err)
	}
	m, roots, err := circuit.Compile(1000, oneOfThree)
	if err != nil {
		log.Fatal(err)
	}
	loss, err := m.Loss(roots[0])
	if err != nil {
		log.Fatal(err)
	}
	scorer := loss.NewScorer(circuit.Probabilities)
	outputs, losses, gradient := []float64{0.1, 0.7, 0.3}, make([]float64, 1), make([]float64, 3)
	scorer.Score(outputs, losses, gradient)
	fmt.Printf("%d models; loss %.4f, gradient %.4f, best %s\n", m.Count(roots[0]), losses[0], gradient, scorer.DecodeString(outputs))
	// Output: 3 models; loss 0.6106, gradient [0.6814 -0.5341 0.7182], best 010
}

package main

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"pacstream/engine/circuit"
	"pacstream/engine/logic"
)

// lossLine is what `circuit loss` prints for a row.
type lossLine struct {
	Loss        float64   `json:"loss"`
	Probability float64   `json:"probability"`
	Best        string    `json:"best"`
	Gradient    []float64 `json:"gradient,omitempty"`
}

func (c *circuits) lossVerb() *cobra.Command {
	var logits, gradient bool
	command := c.verb("loss FILE OUTPUTS", "Print the semantic loss and the most probable valid output of each row of probabilities", 2, func(args []string) error {
		m, nodes, err := c.compile(args[0])
		if err != nil {
			return err
		}
		loss, err := m.Loss(nodes[0])
		if err != nil {
			return err
		}
		_, err = readInput(c, args[1], func(r io.Reader) (struct{}, error) {
			return struct{}{}, c.printLosses(logic.NewTable(r), loss, circuit.Scale(logits), gradient)
		})
		return err
	})
	command.Flags().BoolVar(&logits, "logits", false, "the rows hold logits, not probabilities")
	command.Flags().BoolVar(&gradient, "gradient", false, "also print the derivative of the loss by each output")
	return command
}

func (c *circuits) printLosses(lines *logic.Lines, loss *circuit.Loss, scale circuit.Scale, withGradient bool) error {
	scorer, encoder := loss.NewScorer(scale), json.NewEncoder(c.out)
	outputs, losses := make([]float64, loss.Vars()), make([]float64, 1)
	var line lossLine
	if withGradient {
		line.Gradient = slices.Clone(outputs)
	}
	for lines.Next() {
		if err := parseOutputs(lines, scale, outputs); err != nil {
			return err
		}
		scorer.Score(outputs, losses, line.Gradient)
		line.Loss, line.Probability, line.Best = losses[0], math.Exp(-losses[0]), scorer.DecodeString(outputs)
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	if lines.Err() == nil && line.Best == "" {
		return errors.New("there are no rows")
	}
	return lines.Err()
}

func parseOutputs(lines *logic.Lines, scale circuit.Scale, outputs []float64) (err error) {
	if len(lines.Words) != len(outputs) {
		return lines.Errorf("expected %d numbers, one for each variable, found %d", len(outputs), len(lines.Words))
	}
	what := "a probability from 0 to 1 (or give --logits)"
	if scale == circuit.Logits {
		what = "a logit"
	}
	low, high := scale.Range()
	for i := 0; i < len(outputs) && err == nil; i++ {
		outputs[i], err = lines.Float(i, what, low, high)
	}
	return err
}

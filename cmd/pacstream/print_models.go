package main

import (
	"fmt"
	"io"

	"pacstream/operators/density"
	"pacstream/operators/loss"
	"pacstream/schemas"
)

// printModels prints what the loss and density operators add to the status.
func printModels(out io.Writer, status *schemas.Status) {
	for _, s := range status.Loss {
		fmt.Fprintln(out, loss.Sentence(s))
		for _, record := range s.Worst {
			fmt.Fprintf(out, "  %s: loss %.4g; the most probable valid output is %s\n", record.Place(), record.Loss, record.Best)
		}
	}
	for _, e := range status.Density {
		fmt.Fprintln(out, e.Summary)
		for _, q := range e.Queries {
			if q.Probability == nil {
				fmt.Fprintf(out, "  Pr(%s) has no estimate\n", q.Query)
			} else {
				fmt.Fprintf(out, "  Pr(%s) ≈ %.4g\n", q.Query, *q.Probability)
			}
		}
		for _, record := range e.LeastProbable {
			fmt.Fprintln(out, "  least probable:", density.Describe(record))
		}
		for _, record := range e.Filled {
			fmt.Fprintln(out, "  filled in:", density.Describe(record))
		}
	}
}

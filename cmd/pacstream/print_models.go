package main

import (
	"fmt"
	"io"

	"pacstream/operators/loss"
	"pacstream/schemas"
)

// printModels prints what the loss and density operators add to the status.
func printModels(out io.Writer, status *schemas.Status) {
	for _, s := range status.Loss {
		fmt.Fprintln(out, loss.Sentence(s))
		for _, record := range s.Worst {
			fmt.Fprintf(out, "  %s: loss %.4g; the most probable valid output is %s\n", samplePlace(record.Sample), record.Loss, record.Best)
		}
	}
}

func samplePlace(s schemas.Sample) (place string) {
	if s.FilePosition != nil {
		place = fmt.Sprintf("%s:%d", s.File, s.Line)
	} else {
		place = fmt.Sprintf("%s/%d:%d", s.Topic, s.Partition, s.Offset)
	}
	if len(s.Values) > 0 {
		place += " " + string(schemas.Marshal(s.Values))
	}
	return place
}

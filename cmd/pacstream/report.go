package main

import (
	"io"

	"github.com/spf13/cobra"

	"pacstream/schemas"
)

// reportFlags say how the result of a finite input is given, and gather what that needs on the way.
type reportFlags struct {
	asJSON, timeline bool
	verdicts         []schemas.Verdict
}

func (f *reportFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.asJSON, "json", false, "print the status document")
}

func (f *reportFlags) published(output schemas.Published) {
	if v, ok := output.(schemas.Verdict); ok && f.timeline {
		f.verdicts = append(f.verdicts, v)
	}
}

func (f *reportFlags) print(out io.Writer, status *schemas.Status, asText func(io.Writer, *schemas.Status) error) error {
	if f.timeline {
		status.Timeline = append([]schemas.Verdict{}, f.verdicts...)
	}
	if f.asJSON {
		return printJSON(out, status)
	}
	return asText(out, status)
}

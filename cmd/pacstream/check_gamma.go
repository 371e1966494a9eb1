package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"pacstream/operators"

	"github.com/dustin/go-humanize"
)

func printDecisions(out io.Writer, status *operators.Report) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tDECISION\tEPSILON\tGAMMA\tDELTA\tNEEDED\tRECORDS\tNOT PROVED\tALLOWED")
	for s := range status.Standings() {
		d := s.Decision
		if d == nil {
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%v\t%v\t%v\t%s\t%s\t%s\t%s\n", standingName(s), d.Answer, d.Epsilon, d.Gamma, d.Delta,
			humanize.Comma(d.Needed), humanize.Comma(d.Records), humanize.Comma(d.Failed), humanize.Comma(d.Allowed))
	}
	fmt.Fprintln(table)
	printIntake(table, status)
	return table.Flush()
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/live"
	"pacstream/stream/rulesfile"
)

func askCommand() *cobra.Command {
	var stream streamFlags
	var question schemas.Question
	var asJSON bool
	command := &cobra.Command{
		Use:   "ask RULES CONDITION [FILE...]",
		Short: "Say whether a new condition has held, from the counts that a monitor keeps",
		Long: `Answer from the counts of a monitor with mine: {all: true}, with no pass over its records: from the condition's own
counts if it is narrow, and else by a proof from the certified clauses. With files, count those first, and ask no monitor.

Exit status: 0 it holds, 1 it is violated, 2 an error, 3 it is not shown to hold.`,
		Example: `  pacstream ask orders.yaml 'status = "shipped" -> paid' --validity 95%`,
		Args:    arguments(2, -1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("validity") && question.Validity == 0 {
				return errors.New("--validity must be above 0%")
			}
			question.Condition = args[1]
			answer, err := ask(command.Context(), &stream, args[0], args[2:], question)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(command.OutOrStdout(), answer)
			} else {
				err = printAnswer(command.OutOrStdout(), answer)
			}
			switch {
			case err != nil || answer.State == schemas.Holds:
				return err
			case answer.State == schemas.Violated:
				return exitViolated
			}
			return exitNotShown
		},
	}
	stream.register(command)
	command.Flags().Var((*share)(&question.Validity), "validity", "the `SHARE` of records that it must hold of (default: that of the mine block)")
	command.Flags().BoolVar(&asJSON, "json", false, "print the answer as JSON")
	return command
}

func ask(ctx context.Context, stream *streamFlags, path string, files []string, question schemas.Question) (*schemas.Reply, error) {
	load := stream.load
	if len(files) > 0 {
		load = rulesfile.Load
	}
	m, err := loadMonitor(path, load)
	switch {
	case err != nil:
		return nil, err
	case !m.Answers():
		return nil, monitor.ErrNoCounts
	case len(files) == 0:
		return live.NewHost().Ask(ctx, m, question)
	}
	decider, err := new(fileFlags).files(files).Decide(ctx, m)
	if err != nil {
		return nil, err
	}
	return decider.Counts().Answer(ctx, question)
}

func printAnswer(out io.Writer, a *schemas.Reply) error {
	table := newTable(out)
	fmt.Fprintln(table, schemas.Visible(a.Summary))
	if p := a.Progress; p != nil && !p.UpdatedAt.IsZero() {
		fmt.Fprintf(table, "The counts are as of %s, with a lag of %d.\n", p.UpdatedAt.UTC().Format(time.DateTime+" MST"), p.Lag)
	}
	if len(a.Premises) > 0 {
		fmt.Fprintln(table, "\nCLAUSE\tCHARGE")
	}
	for _, p := range a.Premises {
		fmt.Fprintf(table, "%s\t%.2g%%\n", schemas.Visible(p.Rule), 100*p.Charge)
	}
	if a.Method == schemas.Unanswered && len(a.Atoms) > 0 {
		fmt.Fprintln(table, "\nCOUNTED ATOM")
		for _, atom := range a.Atoms {
			fmt.Fprintln(table, schemas.Visible(atom))
		}
	}
	return table.Flush()
}

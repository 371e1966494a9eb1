package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

func replayCommand() *cobra.Command {
	var stream streamFlags
	var since string
	report := reportFlags{timeline: true}
	command := &cobra.Command{
		Use:   "replay RULES",
		Short: "Backtest the rules on the history of their topics",
		Long: `Print the verdicts that a monitor would have sent, and where the rules would stand. Nothing is written to Kafka,
no offset is committed and nobody is alerted.

Exit status: 0 every rule holds, 1 a rule was violated at some time, 2 an error, 3 some rule is not shown to hold.`,
		Example: "  pacstream replay orders.yaml --since 24h\n  pacstream replay orders.yaml --since 2024-05-01T00:00:00Z --json",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			m, err := loadMonitor(args[0], stream.load)
			if err != nil {
				return err
			}
			history, err := openHistory(command.Context(), m.Rules, since)
			if err != nil {
				return err
			}
			defer history.Close()
			history.Ticks, history.Published, history.Rejected = true, report.published, report.rejected()
			decider, err := history.Decide(command.Context(), m)
			if err != nil {
				return err
			}
			status := decider.Stream(operators.Latest)
			exit := followExit(status)
			if err := errors.Join(report.print(command.OutOrStdout(), m, status, printStatus), report.writeHTML(m, decider, operators.Latest)); err != nil {
				return err
			}
			if slices.ContainsFunc(status.Timeline, func(v schemas.Verdict) bool { return v.State == schemas.Violated }) {
				return exitViolated
			}
			return exit()
		},
	}
	stream.register(command)
	report.register(command)
	command.Flags().StringVar(&since, "since", "", "start this long ago, such as `24h` or 7d, or at an RFC 3339 time; the default is all that Kafka still has")
	return command
}

// openHistory takes the value of --since.
func openHistory(ctx context.Context, rules *spec.Rules, since string) (*offline.History, error) {
	from, err := time.Parse(time.RFC3339, since)
	if err != nil && since != "" {
		ago, err := rulesfile.ParseDuration(since)
		if err != nil {
			return nil, fmt.Errorf("--since: %w; or give a time, such as 2024-05-01T00:00:00Z", err)
		}
		from = time.Now().Add(-ago)
	}
	return offline.OpenHistory(ctx, rules, from)
}

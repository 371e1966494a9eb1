package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/output"
)

func tailCommand() *cobra.Command {
	var stream streamFlags
	var kinds []string
	var asJSON, follow bool
	command := &cobra.Command{
		Use:     "tail RULES",
		Short:   "Print a monitor's output from the start, and follow it",
		Example: "  pacstream tail orders.yaml\n  pacstream tail orders.yaml --topics stats --json --follow=false",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			rules, err := stream.load(args[0])
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			tail := output.Tail{Rules: rules, Follow: follow, Show: func(record []byte) error { return printRecord(out, record) }}
			if asJSON {
				tail.Show = func(record []byte) error {
					_, err := fmt.Fprintf(out, "%s\n", record)
					return err
				}
			}
			topics := map[string]string{
				"verdicts": rules.Output.Verdicts, "events": rules.Output.Events, "stats": rules.Output.Stats, "rejected": rules.Output.Rejected,
			}
			for _, kind := range kinds {
				if topics[kind] == "" {
					return fmt.Errorf("--topics %s: choose from verdicts, events, stats and rejected", kind)
				}
				if topics[kind] == spec.Off {
					return fmt.Errorf("--topics %s: the rules file turns that topic off", kind)
				}
				tail.Topics = append(tail.Topics, topics[kind])
			}
			return untilStopped(command, tail.Run)
		},
	}
	stream.register(command)
	command.Flags().StringSliceVar(&kinds, "topics", []string{"verdicts"}, "any of verdicts, events, stats and rejected")
	completeFlag(command, "topics", "verdicts", "events", "stats", "rejected")
	command.Flags().BoolVar(&asJSON, "json", false, "print each record as a line of JSON, also when the topic holds Avro")
	command.Flags().BoolVar(&follow, "follow", true, "wait for more records")
	return command
}

// printRecord prints one line for any published record: its summary, or else its JSON.
func printRecord(out io.Writer, record []byte) error {
	var line struct {
		Type, Summary string
		State         schemas.State
		Time          time.Time
	}
	if err := json.Unmarshal(record, &line); err != nil {
		return fmt.Errorf("not a record that pacstream wrote: %w", err)
	}
	if line.Type != "verdict" {
		line.State = schemas.State(line.Type)
	}
	printVerdict(out, schemas.Verdict{Time: line.Time, State: line.State, Summary: cmp.Or(line.Summary, string(record))})
	return nil
}

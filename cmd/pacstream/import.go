package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"pacstream/stream/contract"
	"pacstream/stream/rulesfile"
)

func importCommand() *cobra.Command {
	var options contract.Options
	var window string
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Print a rules file from an ODCS data contract, a dbt schema.yml or a JSON Schema",
		Long: `Print a rules file with one rule for each check of an ODCS data contract, a dbt schema.yml or a JSON Schema.
What cannot be carried over is listed with its place, on standard error and at the top of the rules file.`,
		Example: "  pacstream import orders.odcs.yaml > orders.yaml\n  pacstream import models/schema.yml --table orders",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if window != "" {
				options.Window, err = rulesfile.ParseDuration(window)
			}
			if err != nil {
				return fmt.Errorf("--window: %w", err)
			}
			document, err := rulesfile.LoadDocument(args[0])
			if err != nil {
				return err
			}
			imported, err := contract.Import(document, options)
			if err != nil {
				return err
			}
			for _, omission := range imported.Omitted {
				fmt.Fprintln(command.ErrOrStderr(), omission)
			}
			fmt.Fprintf(command.ErrOrStderr(), "Rules: %d. Not carried over: %d.\n", imported.Rules, len(imported.Omitted))
			_, err = io.WriteString(command.OutOrStdout(), imported.File)
			return err
		},
	}
	command.Flags().StringVar(&options.Table, "table", "", "the `NAME` of the table or model to import, if not the first")
	command.Flags().StringVar(&window, "window", "", "look for copies only this far back, such as `24h`, as a stream needs")
	return command
}

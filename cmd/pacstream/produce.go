package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

func produceCommand() *cobra.Command {
	var stream streamFlags
	var input fileFlags
	var source string
	command := &cobra.Command{
		Use:     "produce RULES FILE...",
		Short:   "Load files into the input topic, stamped with their event time",
		Example: "  pacstream produce orders.yaml orders.csv",
		Args:    arguments(2, -1),
		RunE: func(command *cobra.Command, args []string) error {
			m, err := loadMonitor(args[0], stream.load)
			if err == nil && source != "" {
				m, err = forSource(m, source)
			}
			if err != nil {
				return err
			}
			produced, err := input.files(args[1:]).Produce(command.Context(), m)
			if err == nil || produced > 0 {
				fmt.Fprintf(command.OutOrStdout(), "Records written to %s: %s.\n", m.Rules.Input.Topics[0], humanize.Comma(produced))
			}
			if err == nil && input.rejected > 0 {
				err = fmt.Errorf("records left out because they could not be read: %s", humanize.Comma(int64(input.rejected)))
			}
			return err
		},
	}
	stream.register(command)
	input.register(command)
	command.Flags().StringVar(&source, "to", "", "write to the first topic of this `SOURCE`, in place of the input's")
	return command
}

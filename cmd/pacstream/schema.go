package main

import (
	"github.com/spf13/cobra"

	"pacstream/stream/rulesfile"
)

func schemaCommand() *cobra.Command {
	var tests bool
	command := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of the rules file, for editors",
		Long: `Print the JSON Schema of the rules file. An editor with the YAML language server then completes and checks
the keys of a file that starts with this line:

  # yaml-language-server: $schema=pacstream.schema.json`,
		Example: "  pacstream schema > pacstream.schema.json",
		Args:    arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if tests {
				return printJSON(command.OutOrStdout(), rulesfile.TestsSchema())
			}
			return printJSON(command.OutOrStdout(), rulesfile.RulesSchema())
		},
	}
	command.Flags().BoolVar(&tests, "tests", false, "print the schema of the files that pacstream test reads")
	return command
}

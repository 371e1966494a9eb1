package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"pacstream/stream/rulesfile"
	"pacstream/stream/ruletest"
)

func testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test TESTS...",
		Short: "Run unit tests of rules: these records, that outcome",
		Long: `Run files of unit tests. Each names a rules file, and lists records with what they should count as:

  rules: orders.yaml
  tests:
    - name: a shipped order needs a tracking id
      records:
        - {status: shipped}
      expect: {shipped-is-tracked: refuted}

Exit status: 0 every test passes, 1 a test fails, 2 an error.`,
		Example: "  pacstream test orders.test.yaml",
		Args:    arguments(1, -1),
		RunE:    runTests,
	}
}

func runTests(command *cobra.Command, paths []string) error {
	out, passed, failed := command.OutOrStdout(), 0, 0
	for _, path := range paths {
		file, err := rulesfile.LoadTests(path)
		if err != nil {
			return err
		}
		m, err := loadMonitor(file.Rules, rulesfile.Load)
		if err != nil {
			return err
		}
		for _, test := range file.Tests {
			failures, err := ruletest.Run(command.Context(), m, test)
			if err != nil {
				return err
			}
			if len(failures) == 0 {
				passed++
				fmt.Fprintln(out, green.paint("ok  "), test.Name.Value)
				continue
			}
			failed++
			fmt.Fprintln(out, red.paint("FAIL"), test.Name.Value)
			for _, failure := range failures {
				fmt.Fprintln(out, "    ", failure)
			}
		}
	}
	fmt.Fprintf(out, "\n%d passed, %d failed.\n", passed, failed)
	if failed > 0 {
		return exitViolated
	}
	return nil
}

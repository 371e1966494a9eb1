package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

func checkCommand() *cobra.Command {
	var input fileFlags
	var report reportFlags
	var gamma share
	command := &cobra.Command{
		Use:   "check RULES [FILE...]",
		Short: "Judge the rules on files, or check the rules file itself",
		Long: `Judge the rules on CSV, TSV, JSON, JSON Lines or Avro files, gzipped or not; - is standard input.
With no file, check the rules file and say how many records each rule needs.

Exit status: 0 every rule holds, 1 a rule is violated, 2 an error, 3 some rule is not shown to hold.`,
		Example: "  pacstream check orders.yaml orders.csv\n  zcat orders.jsonl.gz | pacstream check orders.yaml - --json",
		Args:    arguments(1, -1),
		RunE: func(command *cobra.Command, args []string) error {
			out := command.OutOrStdout()
			m, err := loadMonitor(args[0])
			if err != nil {
				return err
			}
			var tests map[string]fixedSample
			if command.Flags().Changed("gamma") {
				if tests, err = fixedSamples(m.Rules, float64(gamma)); err != nil {
					return err
				}
			}
			if len(args) == 1 && report.html != "" {
				return errors.New("--html needs a file of records")
			} else if len(args) == 1 {
				return printNeeds(out, m.Rules, tests, report.asJSON)
			}
			files := input.files(args[1:])
			files.Ticks, files.Published, files.Rejected = report.timeline || report.html != "", report.published, report.rejected()
			decider, err := files.Decide(command.Context(), m)
			if err != nil {
				return err
			}
			status, asText := decider.Report(operators.Whole), printStatus
			if addDecisions(status, tests); tests != nil {
				asText = printDecisions
			}
			if err := errors.Join(report.print(out, status, asText), report.writeHTML(m, decider, operators.Whole)); err != nil {
				return err
			}
			return exitFor(status)
		},
	}
	input.register(command)
	report.register(command)
	command.Flags().BoolVar(&report.timeline, "timeline", false, "add the verdicts that a live run would have sent")
	command.Flags().Var(&gamma, "gamma", "accept or reject each rule by the classical fixed-sample test, to within this `SHARE`")
	command.MarkFlagsMutuallyExclusive("gamma", "timeline")
	command.MarkFlagsMutuallyExclusive("gamma", "html")
	return command
}

func exitFor(status *schemas.Status) error {
	var exit error
	if status.Rejected > 0 || status.Records == 0 {
		exit = exitNotShown
	}
	judged := map[string]bool{}
	for _, rule := range status.Rules {
		judged[rule.Name] = judged[rule.Name] || rule.InScope() > 0
	}
	for _, rule := range status.Rules {
		switch {
		case rule.Decision != nil && rule.Decision.Answer == schemas.Accept:
		case rule.InScope() == 0 && judged[rule.Name]: // a group that `when` leaves out
		case rule.State == schemas.Violated:
			return exitViolated
		case rule.State != schemas.Holds || rule.Decision != nil:
			exit = exitNotShown
		}
	}
	return exit
}

func printNeeds(out io.Writer, rules *schemas.Rules, tests map[string]fixedSample, asJSON bool) error {
	type need struct {
		Name    string `json:"name"`
		Records int64  `json:"records_needed"`
	}
	needs := []need{}
	claims := slices.Clone(rules.Rules)
	for _, check := range rules.Loss {
		claims = append(claims, check.Rule())
	}
	for _, rule := range claims {
		needs = append(needs, need{rule.Name.Value, cmp.Or(int64(tests[rule.Name.Value].needed), verdict.Needed(rule))})
	}
	if asJSON {
		return printJSON(out, map[string][]need{"rules": needs})
	}
	if len(needs) == 0 {
		_, err := fmt.Fprintln(out, "The rules file is valid.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if tests != nil {
		fmt.Fprintln(table, "The rules file is valid. To be accepted or rejected, each rule needs this many records in scope.")
	} else {
		fmt.Fprintln(table, "The rules file is valid. To hold, each rule needs at least this many records in scope, all proved.")
	}
	fmt.Fprintln(table, "\nRULE\tTARGET\tCONFIDENCE\tRECORDS")
	for i, rule := range claims {
		records := humanize.Comma(needs[i].Records)
		if len(rule.By) > 0 {
			records += " or more in each group"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", rule.Name.Value, verdict.Percent(rule.Validity), verdict.Percent(rule.Confidence), records)
	}
	return table.Flush()
}

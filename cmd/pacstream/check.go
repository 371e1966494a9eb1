package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/fixedsample"
	"pacstream/operators/monitor"
	"pacstream/operators/verdict"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/rulesfile"
)

func checkCommand() *cobra.Command {
	var input fileFlags
	var report reportFlags
	var gamma share
	var sources sourceFiles
	command := &cobra.Command{
		Use:   "check RULES [FILE...]",
		Short: "Judge the rules on files, or check the rules file itself",
		Long: `Judge the rules on CSV, TSV, JSON, JSON Lines, Avro or Parquet files. A FILE may be a folder, a glob, or - for standard input.
With no file, check the rules file and say how many records each rule needs.

Exit status: 0 every rule holds, 1 a rule is violated, 2 an error, 3 some rule is not shown to hold.`,
		Example: "  pacstream check orders.yaml orders.csv\n  zcat orders.jsonl.gz | pacstream check orders.yaml - --json",
		Args:    arguments(1, -1),
		RunE: func(command *cobra.Command, args []string) error {
			out := command.OutOrStdout()
			m, err := loadMonitor(args[0], rulesfile.Load)
			if err != nil {
				return err
			}
			var tests fixedsample.Tests
			if command.Flags().Changed("gamma") {
				tests, err = fixedsample.New(m.Rules, float64(gamma))
				if err != nil {
					return fmt.Errorf("--gamma, %w", err)
				}
			}
			if len(args) == 1 && report.html != "" {
				return errors.New("--html needs a file of records")
			} else if len(args) == 1 {
				if m.Rules.Input.Schema != "" {
					if _, err := decode.NewFormat(m.Rules.Input); err != nil {
						return fmt.Errorf("%s: %w", args[0], err)
					}
				}
				return printNeeds(out, m, tests, report.asJSON)
			}
			paceCollections(usualGrowth)
			files := input.files(args[1:])
			files.Ticks, files.Published, files.Rejected = report.timeline || report.html != "", report.published, report.rejected()
			files.Coarse, files.Sources = !report.timeline, sources
			decider, err := files.Decide(command.Context(), m)
			if err != nil {
				return err
			}
			status, asText := decider.Stream(operators.Whole), printStatus
			if tests != nil {
				amend(status, tests.Decide)
				asText = printDecisions
			}
			exit := followExit(status)
			if err := errors.Join(report.print(out, m, status, asText), report.writeHTML(m, decider, operators.Whole)); err != nil {
				return err
			}
			return exit()
		},
	}
	input.register(command)
	sources.register(command)
	report.register(command)
	command.Flags().BoolVar(&report.timeline, "timeline", false, "add the verdicts that a live run would have sent")
	command.Flags().Var(&gamma, "gamma", "accept or reject each rule by the classical fixed-sample test, to within this `SHARE`")
	command.MarkFlagsMutuallyExclusive("gamma", "timeline")
	command.MarkFlagsMutuallyExclusive("gamma", "html")
	return command
}

// amend has each entry of the status changed, or looked at, as it is read.
func amend(status *operators.Report, change func(*schemas.Standing)) {
	source := operators.Report{Status: &schemas.Status{Rules: status.Rules}, Streamed: status.Streamed}
	status.Rules, status.Streamed = nil, func(yield func(schemas.Standing) bool) {
		var entry schemas.Standing
		for entry = range source.Standings() {
			change(&entry)
			if !yield(entry) {
				return
			}
		}
	}
}

// followExit returns a function that gives the exit status, once all the entries have been read.
func followExit(status *operators.Report) func() error {
	// By rule. Groups that `when` leaves out count only if it leaves out all.
	inScope, leftOut := map[string][]error{}, map[string][]error{}
	amend(status, func(entry *schemas.Standing) {
		exits := inScope
		if entry.InScope() == 0 && entry.Group != schemas.Overflow {
			exits = leftOut
		}
		if exit := exitFor(entry); !slices.Contains(exits[entry.Name], exit) {
			exits[entry.Name] = append(exits[entry.Name], exit)
		}
	})
	return func() error {
		maps.Copy(leftOut, inScope)
		switch exits := slices.Concat(slices.Collect(maps.Values(leftOut))...); {
		case slices.Contains(exits, error(exitViolated)):
			return exitViolated
		case slices.Contains(exits, error(exitNotShown)) || status.Rejected > 0 || status.Records == 0:
			return exitNotShown
		}
		return nil
	}
}

func exitFor(entry *schemas.Standing) error {
	switch {
	case entry.Group == schemas.Overflow && entry.State != schemas.Violated: // It may hide a group that fails.
		return exitNotShown
	case entry.Decision != nil && entry.Decision.Answer == schemas.Accept:
	case entry.State == schemas.Violated:
		return exitViolated
	case entry.State != schemas.Holds || entry.Decision != nil:
		return exitNotShown
	}
	return nil
}

func printNeeds(out io.Writer, m *monitor.Monitor, tests fixedsample.Tests, asJSON bool) error {
	rules := m.Rules
	type need struct {
		Name    string `json:"name"`
		Records int64  `json:"records_needed"`
		Follows bool   `json:"follows_from_knowledge,omitempty"`
	}
	needs := []need{}
	claims := slices.Concat(rules.Rules, lists.Map(rules.Loss, spec.Loss.Rule))
	ofRecords := 0 // the rules so far that the validity operator has
	for i, rule := range claims {
		follows := false
		if i < len(rules.Rules) && !rule.OfPeriods() {
			follows, ofRecords = m.Validity.Follows(ofRecords), ofRecords+1
		}
		needs = append(needs, need{rule.Name.Value, cmp.Or(int64(tests[rule.Name.Value].Records), verdict.Needed(rule)), follows})
	}
	if asJSON {
		return printJSON(out, map[string][]need{"rules": needs})
	}
	if len(needs) == 0 {
		_, err := fmt.Fprintln(out, "The rules file is valid.")
		return err
	}
	table := newTable(out)
	if tests != nil {
		fmt.Fprintln(table, "The rules file is valid. To be accepted or rejected, each rule needs this many records in scope.")
	} else {
		fmt.Fprintln(table, "The rules file is valid. To hold, each rule needs at least this many records in scope, all proved.")
	}
	fmt.Fprintln(table, "\nRULE\tTARGET\tCONFIDENCE\tRECORDS")
	for i, rule := range claims {
		records := humanize.Comma(needs[i].Records)
		if rule.OfPeriods() {
			records = wording.Periods(needs[i].Records) + " of " + wording.Duration(rule.Per)
		}
		if len(rule.By) > 0 {
			records += " or more in each group"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", rule.Name.Value, wording.Percent(rule.Validity), wording.Percent(rule.Confidence), records)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, n := range needs {
		if n.Follows {
			fmt.Fprintf(out, "%s follows from the knowledge alone, so it can only fail by contradiction: a record that hides its fields is proved.\n", n.Name)
		}
	}
	return nil
}

func printDecisions(out io.Writer, status *operators.Report) error {
	table := newTable(out)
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

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/engine/mining"
	"pacstream/operators"
	"pacstream/operators/clauses"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/operators/verdict"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

// mined is what `mine --json` prints.
type mined struct {
	Records    int64            `json:"records"`
	Rejected   int64            `json:"rejected"`
	Width      int              `json:"width"`
	Validity   float64          `json:"validity"`
	Confidence float64          `json:"confidence"`
	Atoms      []string         `json:"atoms"`
	Clauses    []schemas.Clause `json:"clauses"`

	notes []string
}

type mineFlags struct {
	sourceFlags
	width, top, maxAtoms int
	validity, confidence float64
	atoms, ignore        []string
	all, asJSON          bool
}

func mineCommand() *cobra.Command {
	var f mineFlags
	command := &cobra.Command{
		Use:   "mine [FILE...]",
		Short: "Find the narrow clauses that hold, and print them as a rules file",
		Long: `Count every clause of a few literals over files, or with no file over the history of the topics in --rules, and
print those that are certifiably valid and worth reading, most surprising first. - is standard input.

Exit status: 0 success, 2 an error, 3 some records could not be read.`,
		Example: "  pacstream mine orders.csv > orders.yaml\n  pacstream mine --rules orders.yaml --since 7d",
		RunE: func(command *cobra.Command, args []string) error {
			rules, typed, err := f.load(args)
			if err != nil {
				return err
			}
			adaptive := rules.Mine == nil && !command.Flags().Changed("validity")
			if err := f.apply(command, rules); err != nil {
				return err
			}
			result, err := f.mine(command.Context(), rules, typed, args, adaptive)
			if err != nil {
				return nameFlag(err)
			}
			for _, note := range result.notes {
				fmt.Fprintln(os.Stderr, note)
			}
			if f.asJSON {
				err = printJSON(command.OutOrStdout(), result)
			} else {
				err = printMined(command.OutOrStdout(), rules.Name, typed, result)
			}
			if err == nil && result.Rejected > 0 {
				return exitNotShown
			}
			return err
		},
	}
	flags := command.Flags()
	flags.IntVar(&f.width, "width", 3, "the most literals in a clause, `N` from 1 to 6")
	flags.Var((*share)(&f.validity), "validity", "the `SHARE` of records that a clause must hold of (default 99%, or less for a small input)")
	flags.Var((*share)(&f.confidence), "confidence", "the `SHARE` of runs in which every clause listed is valid (default 99.9%)")
	flags.IntVar(&f.top, "top", 50, "list at most `N` clauses")
	flags.BoolVar(&f.all, "all", false, "list every minimal valid clause, near-duplicates and dull ones too")
	flags.StringArrayVar(&f.atoms, "atom", nil, "a `CONDITION` to build clauses from, in place of those chosen from the data; repeat it for each")
	flags.StringSliceVar(&f.ignore, "ignore", nil, "leave out these fields, as `A,B`")
	flags.IntVar(&f.maxAtoms, "max-atoms", 300, "choose at most `N` atoms")
	flags.BoolVar(&f.asJSON, "json", false, "print the clauses with their counts as JSON")
	command.MarkFlagsMutuallyExclusive("all", "top")
	f.register(command)
	return command
}

// apply lays the flags that were given over the `mine` block, or over its defaults.
func (f *mineFlags) apply(command *cobra.Command, rules *schemas.Rules) error {
	if rules.Mine == nil {
		defaults, err := rulesfile.Parse("", []byte("mine: {}"))
		if err != nil {
			return err
		}
		rules.Mine = defaults.Mine
	}
	texts := func(flag string, values []string) (texts []schemas.Text) {
		for i, value := range values {
			texts = append(texts, schemas.Text{Value: value, File: flag, Marks: []schemas.Mark{{Line: i + 1, Column: 1}}})
		}
		return texts
	}
	s, given := rules.Mine, command.Flags().Changed
	for flag, set := range map[string]func(){
		"width": func() { s.Width = f.width }, "top": func() { s.MaxClauses = f.top }, "max-atoms": func() { s.MaxAtoms = f.maxAtoms },
		"validity": func() { s.Validity = f.validity }, "confidence": func() { s.Confidence = f.confidence },
		"atom":   func() { s.Atoms, s.From = texts("--atom", f.atoms), nil },
		"ignore": func() { s.Ignore = append(s.Ignore, texts("--ignore", f.ignore)...) },
	} {
		if given(flag) {
			set()
		}
	}
	switch {
	case s.Width < 1 || s.Width > mining.MaxWidth:
		return fmt.Errorf("--width must be from 1 to %d", mining.MaxWidth)
	case s.Validity <= 0 || s.Validity >= 1:
		return errors.New("--validity must be above 0% and below 100%, which no sample can certify")
	case s.Confidence < 0.5 || s.Confidence >= 1:
		return errors.New("--confidence must be at least 50% and below 100%")
	case s.MaxClauses < 1 || s.MaxAtoms < 1:
		return errors.New("--top and --max-atoms must be at least 1")
	}
	return nil
}

// mine takes a pass to prepare and a pass to count. Adaptive lowers the target to one
// that the input is large enough to certify.
func (f *mineFlags) mine(ctx context.Context, rules *schemas.Rules, typed *rulesfile.Excerpt, files []string, adaptive bool) (*mined, error) {
	m, err := monitor.New(rules)
	if err != nil {
		return nil, err
	}
	input, err := f.open(ctx, rules, files)
	if err != nil {
		return nil, err
	}
	defer input.close()
	census, err := f.prepare(ctx, m, input.first)
	if err != nil {
		return nil, err
	}
	decider, err := input.last.Decide(ctx, monitor.Only(m, census))
	if err != nil {
		return nil, err
	}
	status, s := decider.Report(operators.Whole), rules.Mine
	result := &mined{
		Records: status.Records, Rejected: status.Rejected, Width: s.Width, Validity: s.Validity, Confidence: s.Confidence,
		Atoms: append([]string{}, census.Atoms()...),
	}
	if adaptive {
		result.Validity = census.Reachable()
	}
	result.explain(census, s.Validity, status.TypeErrors)
	if result.Clauses, err = census.Clauses(result.Validity, f.all); err != nil || f.asJSON {
		return result, err
	}
	var printed []string
	for _, c := range result.Clauses {
		printed = append(printed, c.When, c.Rule)
	}
	return result, keepTypes(typed, m, census.Types(), printed)
}

// prepare samples the input if that is needed: to choose atoms, or to prune a great many clauses.
func (f *mineFlags) prepare(ctx context.Context, m *monitor.Monitor, input offline.Finite) (*clauses.Census, error) {
	sample := sync.OnceValues(func() (*profile.Sample, error) { return offline.Sample(ctx, input, m) })
	var data *profile.Summary
	if m.Clauses.NeedsProfile() {
		records, err := sample()
		if err != nil {
			return nil, err
		}
		data = records.Profile()
	}
	census, err := m.Clauses.NewCensus(data)
	if err != nil {
		return nil, err
	}
	if trial := census.Trial(); trial != nil && !f.all {
		records, err := sample()
		if err == nil {
			err = offline.Rehearse(ctx, records, monitor.Only(m, trial))
		}
		if err != nil {
			return nil, err
		}
		census.Prune(trial)
	}
	return census, nil
}

// explain notes what limited the search.
func (r *mined) explain(census *clauses.Census, asked float64, typeErrors map[string]int64) {
	note := func(format string, args ...any) { r.notes = append(r.notes, fmt.Sprintf(format, args...)) }
	if r.Rejected > 0 {
		note("Records left out because they could not be read: %s.", humanize.Comma(r.Rejected))
	}
	for _, field := range operators.Ranked(typeErrors) {
		note("Values of the wrong type in `%s`, taken as masked: %s.", field, humanize.Comma(typeErrors[field]))
	}
	for _, field := range census.Unmet {
		note("No sampled record has the field `%s`, which is to be ignored; check its name.", field)
	}
	if census.LeftOut > 0 {
		note("There was no room for %d more atoms; see --max-atoms, --width and --ignore.", census.LeftOut)
	}
	switch needed := census.Needed(r.Validity); {
	case r.Records < needed:
		note("Too few records: a clause needs at least %s to be certified %s valid, and there are %s.",
			humanize.Comma(needed), verdict.Percent(r.Validity), humanize.Comma(r.Records))
	case len(r.Atoms) == 0:
		note("No field gives an atom: each is constant, an identifier or free text. Name conditions with --atom.")
	case r.Validity < asked:
		note("The target is %s, since %s records are too few for %s; --validity sets it.",
			verdict.Percent(r.Validity), humanize.Comma(r.Records), verdict.Percent(asked))
	}
}

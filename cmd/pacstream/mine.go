package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/engine/mining"
	"pacstream/operators"
	"pacstream/operators/draft"
	"pacstream/operators/monitor"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

// mined is what `mine --json` prints.
type mined struct {
	Records    int64            `json:"records"`
	Rejected   int64            `json:"rejected"`
	Copies     *schemas.Copies  `json:"copies,omitempty"`
	Time       []string         `json:"time,omitempty"`
	Width      int              `json:"width"`
	Validity   float64          `json:"validity"`
	Confidence float64          `json:"confidence"`
	Atoms      []string         `json:"atoms"`
	Clauses    []schemas.Clause `json:"clauses"`

	notes []string
}

// roomToSpareAPass holds what judging needs of two or three million records.
const roomToSpareAPass = 64 << 20

type mineFlags struct {
	sourceFlags
	width, top, maxAtoms int
	validity, confidence float64
	atoms, ignore, kinds []string
	all, asJSON          bool
}

func mineCommand() *cobra.Command {
	var f mineFlags
	command := &cobra.Command{
		Use:   "mine [FILE...]",
		Short: "Find the rules that hold, and print them as the first draft of a contract",
		Long: `Find which fields are always present, their values, ranges, formats and keys, the sums and orders among them, and the
clauses of a few literals that hold. Print those that are certifiably valid and worth reading, as a rules file. The records
are those of the files, or with no file those of the topics in --rules. - is standard input.

Exit status: 0 success, 2 an error, 3 some records could not be read.`,
		Example: "  pacstream mine orders.csv > orders.yaml\n  pacstream mine --rules orders.yaml --since 7d",
		RunE: func(command *cobra.Command, args []string) error {
			rules, typed, err := f.load(args)
			if err != nil {
				return err
			}
			options, err := f.options(command, rules)
			if err != nil {
				return err
			}
			if err := f.apply(command, rules); err != nil {
				return err
			}
			result, err := f.mine(command.Context(), rules, typed, args, options)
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
	flags.Var((*share)(&f.validity), "validity", "the `SHARE` of records that a rule must hold of (default 99%, or less for a small input)")
	flags.Var((*share)(&f.confidence), "confidence", "the `SHARE` of runs in which every rule listed is valid (default 99.9%)")
	flags.IntVar(&f.top, "top", 50, "list at most `N` rules")
	flags.StringSliceVar(&f.kinds, "kinds", nil, "list only these kinds of rule, as `A,B`: present, values, range, format, unique, sum, order, clause")
	flags.BoolVar(&f.all, "all", false, "list every minimal valid clause, near-duplicates and dull ones too, and no other rule")
	flags.StringArrayVar(&f.atoms, "atom", nil, "a `CONDITION` to build clauses from, in place of those chosen from the data; repeat it for each")
	flags.StringSliceVar(&f.ignore, "ignore", nil, "leave out these fields, as `A,B`")
	flags.IntVar(&f.maxAtoms, "max-atoms", 300, "choose at most `N` atoms")
	flags.BoolVar(&f.asJSON, "json", false, "print the rules with their counts as JSON")
	command.MarkFlagsMutuallyExclusive("all", "top")
	command.MarkFlagsMutuallyExclusive("all", "kinds")
	f.register(command)
	return command
}

// apply lays the flags that were given over the `mine` block, or over its defaults.
func (f *mineFlags) apply(command *cobra.Command, rules *spec.Rules) error {
	if rules.Mine == nil {
		defaults, err := rulesfile.Parse("", []byte("mine: {}"))
		if err != nil {
			return err
		}
		rules.Mine = defaults.Mine
	}
	s, given := rules.Mine, command.Flags().Changed
	for flag, set := range map[string]func(){
		"width": func() { s.Width = f.width }, "top": func() { s.MaxClauses = f.top }, "max-atoms": func() { s.MaxAtoms = f.maxAtoms },
		"validity": func() { s.Validity = f.validity }, "confidence": func() { s.Confidence = f.confidence },
		"atom":   func() { s.Atoms, s.From = flagTexts("--atom", f.atoms), nil },
		"ignore": func() { s.Ignore = append(s.Ignore, flagTexts("--ignore", f.ignore)...) },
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

func (f *mineFlags) options(command *cobra.Command, rules *spec.Rules) (o draft.Options, err error) {
	o = draft.Options{All: f.all, Adaptive: rules.Mine == nil && !command.Flags().Changed("validity")}
	for _, kind := range f.kinds {
		if !slices.Contains(schemas.RuleKinds, schemas.RuleKind(kind)) {
			return o, fmt.Errorf("--kinds takes some of %v, not %q", schemas.RuleKinds, kind)
		}
		o.Kinds = append(o.Kinds, schemas.RuleKind(kind))
	}
	if o.Kinds == nil {
		o.Kinds = schemas.RuleKinds
	}
	o.EqualRecords, err = f.assumption()
	return o, err
}

func (f *mineFlags) mine(ctx context.Context, rules *spec.Rules, typed *rulesfile.Excerpt, files []string, options draft.Options) (*mined, error) {
	m, err := monitor.New(rules)
	if err != nil {
		return nil, err
	}
	input, err := f.open(ctx, rules, files)
	if err != nil {
		return nil, err
	}
	defer input.close()
	sample, err := offline.Sample(ctx, input.first, m)
	if err != nil {
		return nil, err
	}
	next := input.last // Only one pass lists the rejected records.
	d, err := draft.Mine(m, draft.Input{
		Sample: sample, FromKafka: len(files) == 0, Room: roomToSpareAPass,
		Rehearse: func(pass *monitor.Monitor) error { return offline.Rehearse(ctx, sample, pass) },
		Run: func(pass *monitor.Monitor) (*schemas.Status, error) {
			decider, err := next.Decide(ctx, pass)
			if err != nil {
				return nil, err
			}
			next = input.first
			return decider.Report(operators.Whole), nil
		},
	}, options)
	if err != nil {
		return nil, err
	}
	s := rules.Mine
	result := &mined{
		Records: d.Status.Records, Rejected: d.Status.Rejected, Copies: d.Copies, Time: d.Time, Width: s.Width, Validity: d.Test.Validity,
		Confidence: s.Confidence, Atoms: append([]string{}, d.Count.Atoms()...), Clauses: d.Rules,
	}
	result.explain(d, s.Validity)
	if f.asJSON {
		return result, nil
	}
	var printed []string
	for _, c := range result.Clauses {
		printed = append(printed, c.When)
		if c.Kind != schemas.UniqueRule { // which reads its key whatever the type
			printed = append(printed, c.Rule)
		}
	}
	return result, keepTypes(typed, m, d.Types, printed)
}

// explain notes what limited the search.
func (r *mined) explain(d *draft.Draft, asked float64) {
	note := func(format string, args ...any) { r.notes = append(r.notes, fmt.Sprintf(format, args...)) }
	if r.Rejected > 0 {
		note("Records that could not be read, any of which may break a rule: %s.", humanize.Comma(r.Rejected))
	}
	for _, field := range operators.Ranked(d.Status.TypeErrors) {
		note("Values of the wrong type in `%s`, taken as masked: %s. If they stand for no value, name them with --missing.",
			field, humanize.Comma(d.Status.TypeErrors[field]))
	}
	for _, field := range d.Count.Unmet {
		note("No sampled record has the field `%s`, which is to be ignored; check its name.", field)
	}
	if d.Count.LeftOut > 0 {
		note("There was no room for %d more atoms; see --max-atoms, --width and --ignore.", d.Count.LeftOut)
	}
	if c := r.Copies; c != nil {
		note("Copies: %s of %s records repeat another, so the bounds rest on %s. If they are independent draws, say --equal-records independent.",
			humanize.Comma(c.Among-c.Distinct), humanize.Comma(c.Among), humanize.Comma(c.Distinct))
	}
	switch needed, draws := d.Test.Needed(), d.Count.Draws(); {
	case draws < needed:
		note("Too few records: a rule needs at least %s to be certified %s valid, and there are %s.",
			humanize.Comma(needed), wording.Percent(r.Validity), humanize.Comma(draws))
	case len(r.Atoms) == 0:
		note("No field gives an atom: each is constant, an identifier or free text. Name conditions with --atom.")
	case r.Validity < asked:
		note("The target is %s, since %s records are too few for %s; --validity sets it.",
			wording.Percent(r.Validity), humanize.Comma(draws), wording.Percent(asked))
	}
}

// flagTexts places the values of a repeated flag as if they were the lines of a file.
func flagTexts(flag string, values []string) (texts []spec.Text) {
	for i, value := range values {
		texts = append(texts, spec.Text{Value: value, File: flag, Marks: []spec.Mark{{Line: i + 1, Column: 1}}})
	}
	return texts
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/operators/cause"
	"pacstream/operators/copies"
	"pacstream/operators/monitor"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/offline"
	"pacstream/stream/output"
	"pacstream/stream/rulesfile"
)

type whyOptions struct {
	stream                  streamFlags
	sources                 sourceFiles
	since, of, equalRecords string
	group, ignore           []string
	asJSON                  bool
}

func whyCommand() *cobra.Command {
	var o whyOptions
	command := &cobra.Command{
		Use:   "why RULES RULE [FILE...]",
		Short: "Say in which segments of the records a rule fails",
		Long: `Print the few short conditions that account for a rule's refuted records, or for its unknown ones if it cannot be told.
They are chosen on some records and confirmed on others. With no file it reads the input topics: around the rule's open
incident, or else all that Kafka still has. It prints values that show does not list.`,
		Example: `  pacstream why orders.yaml tax-is-charged orders.csv
  pacstream why orders.yaml tax-is-charged --since 2h --json
  pacstream why orders.yaml tax-is-charged --group country=DE`,
		Args: arguments(2, -1),
		RunE: o.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.since, "since", "", "with no file, read the topics from this long ago, such as `24h` or 7d, or from an RFC 3339 time")
	flags.StringArrayVar(&o.group, "group", nil, "only this `GROUP` of a rule with by: FIELD=VALUE, once for each field, or its JSON as verdicts have it")
	flags.StringVar(&o.of, "of", "", "explain these `RECORDS`, refuted or unknown, whatever the rule's state")
	completeFlag(command, "of", string(schemas.RefutedRecords), string(schemas.UnknownRecords))
	flags.StringSliceVar(&o.ignore, "ignore", nil, "leave out the fields `A,B`, such as those that follow from a failure")
	flags.StringVar(&o.equalRecords, "equal-records", string(copies.Detect), "`WHAT` equal records are: copies, independent, or detect")
	o.sources.register(command)
	o.stream.register(command)
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	return command
}

func (o *whyOptions) run(command *cobra.Command, args []string) error {
	ctx, names, load := command.Context(), args[2:], rulesfile.Load
	switch {
	case len(names) == 0 && len(o.sources) > 0:
		return errors.New("--source is for files, so name those of the input too")
	case len(names) == 0:
		load = o.stream.load
	case o.since+o.stream.brokers != "":
		return errors.New("--since and --brokers are for a topic's history, so leave out the file")
	}
	subject, options, err := o.question(args[1])
	if err != nil {
		return err
	}
	options.Topics = len(names) == 0
	m, err := loadMonitor(args[0], load)
	if err != nil {
		return err
	}
	if m.Periods.Has(subject.Rule) {
		return fmt.Errorf("%s judges periods, so no record fails it and it has no segments. `pacstream explain` lists the periods that fail, "+
			"and `by` judges each value of a field apart", subject.Rule)
	}
	rule, err := m.Validity.Definition(subject.Rule)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	of := schemas.Failure(o.of)
	if options.Topics && o.since == "" {
		if err := narrowToIncident(ctx, command.ErrOrStderr(), m, rule.Settings, &subject); err != nil {
			return err
		}
	}
	if of == "" && !subject.From.IsZero() {
		of = schemas.RefutedRecords // An incident is about those.
	}
	inquiry, err := cause.New(m.Background, m.Validity, []cause.Subject{subject}, options)
	if err != nil {
		return err
	}
	input, release, err := o.open(ctx, m, names, inquiry.Start(m.Related))
	if err != nil {
		return err
	}
	defer release()
	if err := offline.Inquire(ctx, input, m, inquiry); err != nil {
		return err
	}
	found := inquiry.Explain(0, of)
	if !o.asJSON {
		return printCause(command.OutOrStdout(), subject.Rule, found)
	}
	return printJSON(command.OutOrStdout(), struct {
		Rule  string        `json:"rule"`
		Group schemas.Group `json:"group"`
		*schemas.Cause
	}{subject.Rule, subject.Group, found})
}

// question reads the flags that say what to explain, and how.
func (o *whyOptions) question(rule string) (subject cause.Subject, options cause.Options, err error) {
	options.EqualRecords = copies.Assumption(o.equalRecords)
	switch {
	case !slices.Contains([]schemas.Failure{"", schemas.RefutedRecords, schemas.UnknownRecords}, schemas.Failure(o.of)):
		return subject, options, fmt.Errorf("--of %s: choose refuted or unknown", o.of)
	case !slices.Contains([]copies.Assumption{copies.Detect, copies.Copies, copies.Independent}, options.EqualRecords):
		return subject, options, fmt.Errorf("--equal-records %s: choose detect, copies or independent", o.equalRecords)
	}
	options.Ignore = append(options.Ignore, flagTexts("--ignore", o.ignore)...)
	values := map[string]*string{}
	for _, part := range o.group {
		name, value, isPair := strings.Cut(part, "=")
		if isPair && !strings.HasPrefix(part, "{") {
			values[name] = &value
		} else if json.Unmarshal([]byte(part), &values) != nil || values == nil {
			return subject, options, fmt.Errorf(`--group %s: give FIELD=VALUE, or JSON with strings such as {"region":"eu"}`, part)
		}
	}
	return cause.Subject{Rule: rule, Group: schemas.Group(schemas.Marshal(values))}, options, nil
}

// open returns the files, or else the topics from what --since names or from a time.
func (o *whyOptions) open(ctx context.Context, m *monitor.Monitor, names []string, from time.Time) (_ offline.Selectable, release func(), err error) {
	files := new(fileFlags).files(names)
	if len(names) > 0 {
		files.Numbered, files.Sources = true, o.sources
		release, err = files.Spool()
		return files, release, err
	}
	var history *offline.History
	if o.since != "" {
		history, err = openHistory(ctx, m.Rules, o.since)
	} else {
		history, err = offline.OpenHistory(ctx, m.Rules, from)
	}
	if err != nil {
		return nil, nil, err
	}
	history.Rejected = files.Rejected
	return history, history.Close, nil
}

// narrowToIncident leaves a subject the records around its open incident, if it has one.
func narrowToIncident(ctx context.Context, notes io.Writer, m *monitor.Monitor, rule *spec.Rule, subject *cause.Subject) error {
	incident, err := openIncident(ctx, m.Rules, subject)
	switch {
	case err != nil:
	case incident == nil:
		fmt.Fprintln(notes, "No incident is open, so this reads all that Kafka still has.")
	default:
		subject.From = cause.Since(rule, m.Rules.Tick, incident)
		fmt.Fprintf(notes, "Reading from %s, for the incident %s.\n", subject.From.UTC().Format(time.RFC3339), incident.ID)
	}
	return err
}

// openIncident returns the subject's oldest, by the verdicts topic, or nil.
func openIncident(ctx context.Context, rules *spec.Rules, subject *cause.Subject) (oldest *schemas.Incident, err error) {
	latest := map[schemas.Group]*schemas.Incident{}
	err = output.Tail{Rules: rules, Topics: []string{rules.Output.Verdicts}, Show: func(record []byte) error {
		var v schemas.Verdict
		var values map[string]*string
		// The topic may be shared, and Avro gives a group's fields in any order.
		if json.Unmarshal(record, &v) == nil && v.Monitor == rules.Name && v.Rule == subject.Rule && json.Unmarshal([]byte(v.Group), &values) == nil {
			latest[schemas.Group(schemas.Marshal(values))] = v.Incident
		}
		return nil
	}}.Run(ctx)
	if errors.Is(err, kafka.ErrNoTopic) {
		return nil, nil
	}
	for group, incident := range latest {
		wanted := subject.Group == schemas.NoGroup || cause.SameGroup(subject.Group, group, rules.Input)
		if wanted && incident != nil && incident.Open && (oldest == nil || incident.Since.Before(oldest.Since)) {
			oldest = incident
		}
	}
	return oldest, err
}

func printCause(out io.Writer, rule string, c *schemas.Cause) error {
	if len(c.Segments) == 0 {
		advice := ""
		if c.Copies > 0 {
			advice = "If equal records are no copies, add --equal-records independent.\n"
		}
		_, err := fmt.Fprintf(out, "%s: %s\n%s", rule, c.Summary, advice)
		return err
	}
	fmt.Fprintf(out, "%s: %s of %s are %s.\n\n", rule, humanize.Comma(c.Failed), wording.Records(c.Records), c.Of)
	table := newTable(out)
	fmt.Fprintln(table, "SHARE\tRATE INSIDE\tOUTSIDE\tWHEN\tWHERE")
	for _, s := range c.Segments {
		when := cmp.Or(wording.History(s), "all along")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", wording.Share(s.Share), wording.Share(s.Inside), wording.Share(s.Outside), when, wording.Where(s))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	estimates := ""
	if c.Sampled {
		estimates = " The figures are estimates from a sample."
	}
	_, err := fmt.Fprintf(out, "\nEach segment was chosen on some records and confirmed on others, %s sure.%s\n%s\n", wording.Percent(c.Confidence), estimates, wording.Association)
	return err
}

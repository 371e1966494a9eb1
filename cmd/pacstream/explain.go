package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/engine/column"
	"pacstream/operators"
	"pacstream/operators/validity"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

type explainOptions struct {
	stream streamFlags
	record string
	line   int64
	at     operators.Position
	asJSON bool

	sources sourceFiles

	rules     *spec.Rules
	schema    column.Schema
	explainer *validity.Explainer
	out       io.Writer
}

func explainCommand() *cobra.Command {
	var o explainOptions
	command := &cobra.Command{
		Use:   "explain RULES RULE [FILE...]",
		Short: "Say why a record counts as it does, or which premises the data supplies",
		Long: `Say why one record counts as it does for a rule. Give the record as JSON, as a line of a file, or by its place in a topic.
Given whole files, list the premises that the data supplies: a few conditions from which the rule follows.
For a rule with per, list the periods that are not proved, or explain the period of one line.`,
		Example: `  pacstream explain orders.yaml shipped-is-tracked --record '{"status": "shipped"}'
  pacstream explain orders.yaml shipped-is-tracked orders.csv:152
  pacstream explain orders.yaml shipped-is-tracked --partition 3 --offset 91822
  pacstream explain orders.yaml shipped-is-tracked orders.csv`,
		Args: arguments(2, -1),
		RunE: o.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.record, "record", "", "the record, as `JSON` or a masked vector")
	flags.Int64Var(&o.line, "line", 0, "the record's line `N` in the file, or its ordinal in an Avro file; the same as FILE:N")
	flags.Int64Var(&o.at.Offset, "offset", 0, "the record's offset `N` in a topic")
	flags.IntVar(&o.at.Partition, "partition", 0, "its partition `N`")
	flags.StringVar(&o.at.Name, "topic", "", "its topic `NAME`, if the rules file reads several")
	o.sources.register(command)
	o.stream.register(command)
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	return command
}

func (o *explainOptions) run(command *cobra.Command, args []string) (err error) {
	given, files := command.Flags().Changed, args[2:]
	sources := []bool{given("record"), len(files) > 0, given("offset")}
	switch {
	case len(slices.DeleteFunc(sources, func(is bool) bool { return !is })) != 1:
		return fmt.Errorf("give one of --record JSON, a FILE or --offset N; see %s --help", command.CommandPath())
	case given("line") && (len(files) != 1 || o.line < 1):
		return errors.New("--line counts from 1, and goes with one FILE")
	case !given("offset") && (given("partition") || given("topic") || given("brokers")):
		return errors.New("--partition, --topic and --brokers go with --offset")
	}
	load := rulesfile.Load
	if given("offset") {
		load = o.stream.load
	}
	m, err := loadMonitor(args[0], load)
	if err != nil {
		return err
	}
	o.rules, o.out = m.Rules, command.OutOrStdout()
	if len(files) == 1 && !given("line") {
		files[0], o.line = cutLine(files[0])
	}
	if slices.ContainsFunc(m.Periods.Names(), func(name spec.Text) bool { return name.Value == args[1] }) {
		return o.explainPeriods(command.Context(), m, args[1], files)
	}
	o.explainer, err = m.Validity.NewExplainer(args[1], &o.schema)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	if joined := m.Validity.JoinOf(args[1]); joined != nil {
		return o.runJoined(command, m, joined.Join, files)
	}
	switch {
	case given("offset"):
		return o.explainMessage(command)
	case given("record"):
		oneLine := strings.NewReplacer("\r", " ", "\n", " ").Replace(o.record)
		open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(oneLine)), nil }
		return o.explainLine(offline.Files{Names: []string{"record.jsonl"}, Open: open}, 1, "the record")
	case o.line > 0:
		return o.explainLine(offline.Files{Names: files, Open: openInput}, o.line, fmt.Sprintf("%s:%d", files[0], o.line))
	}
	return o.explainFiles(files)
}

// cutLine splits FILE:LINE, as verdicts write it, unless a file has that very name.
func cutLine(name string) (file string, line int64) {
	colon := strings.LastIndexByte(name, ':')
	line, err := strconv.ParseInt(name[colon+1:], 10, 64)
	if _, missing := os.Stat(name); err != nil || colon < 1 || line < 1 || missing == nil {
		return name, 0
	}
	return name[:colon], line
}

// chooseTopic completes the record's position, and spells it.
func (o *explainOptions) chooseTopic() (where string, err error) {
	if topics := o.rules.Input.Topics; o.at.Name == "" && len(topics) > 1 {
		return "", fmt.Errorf("choose a --topic from %s", strings.Join(topics, ", "))
	} else if o.at.Name == "" {
		o.at.Name = topics[0]
	}
	return fmt.Sprintf("topic %s, partition %d, offset %d", o.at.Name, o.at.Partition, o.at.Offset), nil
}

func (o *explainOptions) explainMessage(command *cobra.Command) error {
	where, err := o.chooseTopic()
	if err != nil {
		return err
	}
	batch, err := offline.RecordAt(command.Context(), o.rules, o.at, &o.schema)
	if err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	return o.print(o.explainer.Explain(batch, 0), where)
}

func (o *explainOptions) explainLine(files offline.Files, line int64, where string) error {
	var found *schemas.Explanation
	problem := fmt.Errorf("%s: no record to judge starts there", where)
	files.Rejected = func(_ string, skip decode.Skip) {
		if skip.Offset == line {
			problem = fmt.Errorf("%s is rejected: %s", where, skip.Detail)
		}
	}
	err := files.Batches(o.rules.Input, &o.schema, func(b *operators.Batch) bool {
		for _, batch := range withRemovals(b) {
			if row, here := slices.BinarySearch(batch.Offsets[:batch.Len], line); here {
				found = new(o.explainer.Explain(batch, row))
			}
		}
		return found == nil && (b.Len == 0 || b.Offsets[b.Len-1] < line)
	})
	switch {
	case err != nil:
		return err
	case found == nil:
		return problem
	}
	return o.print(*found, where)
}

// withRemovals returns the records, and then the deletes among them if the rule judges those.
func withRemovals(b *operators.Batch) []*column.Batch {
	if b.Removals == nil {
		return []*column.Batch{b.Batch}
	}
	return []*column.Batch{b.Batch, b.Removals}
}

// explainFiles surveys the files. A single record has no premises to speak of, so it is explained instead.
func (o *explainOptions) explainFiles(names []string) error {
	var input fileFlags
	var first *schemas.Explanation
	room := true
	err := input.files(names).Batches(o.rules.Input, &o.schema, func(b *operators.Batch) bool {
		for _, batch := range withRemovals(b) {
			if first == nil && batch.Len == 1 {
				first = new(o.explainer.Explain(batch, 0))
			}
			room = room && o.explainer.Survey(batch)
		}
		return room
	})
	if err != nil {
		return err
	}
	premises := o.explainer.Premises()
	if premises.Records == 1 {
		return o.print(*first, "the record")
	}
	if err := o.explainer.CheckNames(); err != nil {
		return err
	}
	premises.Partial = !room
	if o.asJSON {
		return printJSON(o.out, premises)
	}
	return printPremises(o.out, premises)
}

func (o *explainOptions) print(e schemas.Explanation, where string) error {
	if o.asJSON {
		return printJSON(o.out, e)
	}
	return printExplanation(o.out, e, where)
}

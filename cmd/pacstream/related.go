package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/related"
	"pacstream/schemas"
	"pacstream/stream/offline"
)

// sourceFiles holds the values of --source.
type sourceFiles map[string][]string

func (s *sourceFiles) register(command *cobra.Command) {
	command.Flags().Func("source", "a file of one of the rules file's sources, as `NAME=FILE`; it may be repeated", s.add)
}

func (s *sourceFiles) add(value string) error {
	name, file, _ := strings.Cut(value, "=")
	if name == "" || file == "" {
		return errors.New("write NAME=FILE, such as payments=payments.csv")
	}
	if *s == nil {
		*s = sourceFiles{}
	}
	(*s)[name] = append((*s)[name], file)
	return nil
}

// forSource returns the monitor that reads the topics of the named source.
func forSource(m *monitor.Monitor, name string) (*monitor.Monitor, error) {
	if m.Related == nil {
		return nil, errors.New("no rule looks into a source")
	}
	source, err := m.Related.SourceNamed(name)
	if err != nil {
		return nil, err
	}
	if m.Related.Sources[source].Static() {
		return nil, fmt.Errorf("the source %s has no topics", name)
	}
	return m.ForSource(source, true), nil
}

func printGaps(out io.Writer, all map[string]schemas.Gaps) {
	for _, rule := range slices.Sorted(maps.Keys(all)) {
		for _, note := range all[rule].Notes() {
			fmt.Fprintf(out, "%s: %s\n", rule, note)
		}
	}
}

func printRelated(out io.Writer, collections []schemas.Collection) {
	for _, c := range collections {
		places := lists.Map(c.Records, schemas.Sample.Place)
		if len(places) == 0 {
			places = []string{"no record"}
		}
		fmt.Fprintf(out, "\nRelated by %s: %s.\n", c.Name, strings.Join(some(places), ", "))
		if c.Unseen != "" {
			fmt.Fprintf(out, "There may be more, since %s.\n", c.Unseen)
		}
	}
}

// explainJoined explains a record of a rule across records. That takes all of the input, and of the sources.
func (o *explainOptions) explainJoined(ctx context.Context, m *monitor.Monitor, join *related.Join, files offline.Files, where string) error {
	var found *schemas.Explanation
	look := &offline.Look{Join: join, Options: related.Options{Schema: &o.schema}}
	look.Trace = func(at operators.Position) bool { return at == o.at }
	look.Judged = func(judged *related.Judged) {
		for row, collections := range judged.Collections {
			if collections != nil {
				found = new(o.explainer.Explain(judged.Batch.Batch, row))
				found.Related = collections
			}
		}
	}
	files.Sources, files.Look = o.sources, look
	input := offline.Finite(files)
	if len(files.Names) == 0 {
		history, err := openHistory(ctx, o.rules, "")
		if err != nil {
			return err
		}
		defer history.Close()
		history.Look, input = look, history
	}
	if _, err := input.Decide(ctx, m); err != nil {
		return err
	}
	if found == nil {
		return fmt.Errorf("%s: no record to judge is there", where)
	}
	return o.print(*found, where)
}

func (o *explainOptions) runJoined(command *cobra.Command, m *monitor.Monitor, join *related.Join, names []string) error {
	switch {
	case command.Flags().Changed("offset"):
		where, err := o.chooseTopic()
		if err != nil {
			return err
		}
		return o.explainJoined(command.Context(), m, join, offline.Files{}, where)
	case o.line == 0:
		return errors.New("this rule looks at other records, so name one among them: FILE:LINE, or --offset N")
	}
	o.at = operators.Position{Source: operators.Source{Name: names[0], Partition: operators.NoPartition}, Offset: o.line}
	return o.explainJoined(command.Context(), m, join, new(fileFlags).files(names), fmt.Sprintf("%s:%d", names[0], o.line))
}

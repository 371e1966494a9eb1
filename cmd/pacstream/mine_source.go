package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/operators/copies"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

// sourceFlags are the flags of the commands that go through files, or a topic's history, with or without a rules file.
type sourceFlags struct {
	streamFlags
	rules, since     string
	equalRecords     string
	missing, columns []string
}

func (f *sourceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.rules, "rules", "", "take the input settings, fields and knowledge from this `RULES` file")
	flags.StringSliceVar(&f.missing, "missing", nil, "spellings of a missing value, as `A,B`; --missing= says that there are none")
	flags.StringSliceVar(&f.columns, "columns", nil, "the names of the columns as `A,B`, for a table that has no header")
	flags.StringVar(&f.since, "since", "", "with no file, read the topic from this long ago, such as `24h` or 7d")
	flags.StringVar(&f.equalRecords, "equal-records", string(copies.Detect), "`WHAT` equal records are: copies, independent, or detect, which takes them for copies unless chance explains them")
	f.streamFlags.register(command)
}

func (f *sourceFlags) assumption() (copies.Assumption, error) {
	assume := copies.Assumption(f.equalRecords)
	if assume != copies.Detect && assume != copies.Copies && assume != copies.Independent {
		return "", fmt.Errorf("--equal-records is detect, copies or independent, not %q", f.equalRecords)
	}
	return assume, nil
}

// nameFlag adds, to an error that asks for a key of `input`, the flag that stands for it.
func nameFlag(err error) error {
	for _, key := range []string{"missing", "columns"} {
		if strings.Contains(err.Error(), "input."+key) {
			return fmt.Errorf("%w; the flag for input.%[2]s is --%[2]s", err, key)
		}
	}
	return err
}

var notInTopicName = regexp.MustCompile(`[^\w-]+`)

// load returns the settings, and the same as they would be typed. With no rules file they are named after the first file.
func (f *sourceFlags) load(files []string) (rules *spec.Rules, typed *rulesfile.Excerpt, err error) {
	switch {
	case len(files) == 0 && f.rules == "":
		return nil, nil, errors.New("name a file, or give --rules to read its input topics")
	case len(files) > 0 && f.since+f.brokers != "":
		return nil, nil, errors.New("--since and --brokers are for a topic's history, so leave out the file")
	case len(files) == 0:
		rules, err = f.streamFlags.load(f.rules)
	case f.rules != "":
		rules, err = rulesfile.Load(f.rules)
	default:
		const longest = 100
		name, _, _ := strings.Cut(filepath.Base(files[0]), ".")
		name = cmp.Or(strings.Trim(notInTopicName.ReplaceAllString(name[:min(len(name), longest)], "-"), "-"), "input")
		rules, err = rulesfile.Parse(name, []byte("rules: []"))
	}
	typed = &rulesfile.Excerpt{}
	if err == nil && f.rules != "" {
		typed, err = rulesfile.LoadExcerpt(f.rules, "kafka", "input", "fields", "domains", "relations", "knowledge")
	}
	if err != nil {
		return nil, nil, err
	}
	if len(rules.Input.Topics) == 0 {
		typed.SetList("input", "topics", []string{rules.Name})
	}
	if f.brokers != "" {
		typed.SetList("kafka", "brokers", rules.Kafka.Brokers)
	}
	if f.missing != nil {
		rules.Input.Missing = f.missing
		typed.SetList("input", "missing", f.missing)
	}
	if f.columns != nil {
		rules.Input.Columns = f.columns
		typed.SetList("input", "columns", f.columns)
	}
	return rules, typed, nil
}

// source is an input for several passes. Only the last lists the records that it rejects.
type source struct {
	first, last offline.Finite
	close       func()
}

func (f *sourceFlags) open(ctx context.Context, rules *spec.Rules, names []string) (s source, err error) {
	paceCollections(quickStartGrowth)
	files := new(fileFlags).files(names)
	if len(names) > 0 {
		s.close, err = files.Spool()
		files.Held = &offline.Held{}
		s.last, files.Rejected = files, nil
		s.first = files
		return s, err
	}
	history, err := openHistory(ctx, rules, f.since)
	if err != nil {
		return s, err
	}
	listing := *history
	listing.Rejected = files.Rejected
	return source{history, &listing, history.Close}, nil
}

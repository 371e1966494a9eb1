package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/operators"
	"pacstream/operators/copies"
	"pacstream/operators/learn"
	"pacstream/operators/monitor"
	"pacstream/operators/profile"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/rulesfile"
)

// learnKeys are the flags that stand for keys of an entry of `learn`, and are read as those are.
var learnKeys = []struct {
	key, flag, usage string
	form             byte // one value if zero; + may be repeated; , is a list; ! takes no value
}{
	{key: "target", usage: "the `CONDITION` to predict"},
	{key: "when", usage: "learn only about the records that meet this `CONDITION`"},
	{key: "with", usage: "the `LEARNER`: dnf (default), conjunction, cnf, tree, halfspace, parity, graph or string"},
	{key: "validity", usage: "the `SHARE` of records to get right (default 95%)"},
	{key: "confidence", usage: "the `SHARE` of runs in which the bounds are true (default 99.9%)"},
	{key: "sample", usage: "learn from at most `N` records (default 50000; 5000 for graph and string)"},
	{key: "atoms", flag: "atom", form: '+', usage: "a `CONDITION` to build the rule from, in place of those chosen from the data; repeat it for each"},
	{key: "numbers", form: ',', usage: "halfspace: weigh the values of these fields, as `A,B`, in place of atoms"},
	{key: "ignore", form: ',', usage: "leave out these fields, as `A,B`"},
	{key: "max_atoms", usage: "choose at most `N` atoms (default 500)"},
	{key: "width", usage: "cnf: at most `N` literals in a clause (default 2)"},
	{key: "depth", usage: "tree: at most `N` tests on a path (default 12)"},
	{key: "freeze_constant", form: '!', usage: "parity: never change the constant"},
	{key: "ties", usage: "parity: `WHICH` of equally good moves to take: first (default), random or least_weight"},
	{key: "seed", usage: "parity: the `NUMBER` that fixes random ties (default 0)"},
	{key: "instance", form: ',', usage: "graph, string: the fields that name nodes or positions, as `A,B`"},
	{key: "parameters", usage: "graph: name at most `N` nodes (default 1); string: learn a quantifier-free rule with at most N positions"},
	{key: "edges", usage: "graph: a table `FILE` of edges, whose ends are from and to, source and target, or the first two columns"},
	{key: "nodes", usage: "graph: a table `FILE` whose first column names each node"},
	{key: "relation", usage: "graph: the `COLUMN` that gives the kind of each edge"},
	{key: "directed", form: '!', usage: "graph: edges lead from the first column to the second"},
	{key: "radius", usage: "graph: nest quantifiers `N` deep (default 2)"},
	{key: "max_degree", usage: "graph: follow no edge out of a node with more than `N` (default 32)"},
	{key: "text", usage: "string: a text, FASTA or log `FILE`"},
	{key: "letters", flag: "letter", form: '+', usage: "string: give the log's lines that match a pattern a letter, as `NAME=REGEXP`; repeat it for each"},
	{key: "intervals", usage: "string: at most `N` intervals for each letter (default 2)"},
	{key: "formula", usage: "string: find the parameters of this monadic second-order `FORMULA`"},
}

type learnFlags struct {
	sourceFlags
	keys             map[string][]string
	parities, asJSON bool
}

func learnCommand() *cobra.Command {
	f := learnFlags{keys: map[string][]string{"name": {"learned"}}}
	command := &cobra.Command{
		Use:   "learn [FILE...] --target CONDITION",
		Short: "Learn a rule that predicts a target, and bound its error",
		Long: `Learn a rule from three quarters of the records, and bound its error on the rest. The records are those of the files,
or with no file those of the topics in --rules. - is standard input.

Exit status: 0 success, 2 an error, 3 some records could not be read.`,
		Example: `  pacstream learn flights.csv --target 'arr_delay > 60' --ignore arr_time
  pacstream learn alerts.csv --target real --with graph --instance service --edges calls.csv --directed`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	for _, k := range learnKeys {
		name := cmp.Or(k.flag, strings.ReplaceAll(k.key, "_", "-"))
		set := func(value string) error {
			switch k.form {
			case '+':
				f.keys[k.key] = append(f.keys[k.key], value)
			case ',':
				f.keys[k.key] = append(f.keys[k.key], strings.Split(value, ",")...)
			default:
				f.keys[k.key] = []string{value}
			}
			return nil
		}
		if k.form == '!' {
			flags.BoolFunc(name, k.usage, set)
		} else {
			flags.Func(name, k.usage, set)
		}
	}
	flags.BoolVar(&f.parities, "parities", false, "dnf, parity: also give the rule as the sign of a sum of parities")
	flags.BoolVar(&f.asJSON, "json", false, "print the rule and its counts as JSON")
	f.register(command)
	return command
}

func (f *learnFlags) run(command *cobra.Command, files []string) error {
	if f.keys["target"] == nil {
		return errors.New("say what to predict, as in --target 'delay > 60'")
	}
	settings, err := rulesfile.ReadFlags[spec.Learn]("learn", f.keys)
	if err != nil {
		return err
	}
	if f.parities && settings.With != schemas.DNF && settings.With != schemas.Parity {
		return errors.New("--parities applies only to the learners dnf and parity")
	}
	if _, err := f.assumption(); err != nil {
		return err
	}
	rules, typed, err := f.load(files)
	if err != nil {
		return err
	}
	rules.Rules, rules.Learn = nil, []spec.Learn{settings} // no pass counts the rules, and one may have the same name
	m, err := monitor.New(rules)
	if err != nil {
		return err
	}
	learned, status, err := f.learn(command.Context(), m, files)
	if err != nil {
		return nameFlag(err)
	}
	if f.asJSON {
		err = printJSON(command.OutOrStdout(), learned)
	} else {
		err = keepLearnedTypes(typed, m, learned)
		if err == nil {
			err = printLearned(command.OutOrStdout(), rules, typed, learned)
		}
	}
	for _, field := range operators.Ranked(status.TypeErrors) {
		fmt.Fprintf(os.Stderr, "Values of `%s` masked for being of the wrong type: %s.\n", field, humanize.Comma(status.TypeErrors[field]))
	}
	if err == nil && status.Rejected > 0 {
		fmt.Fprintf(os.Stderr, "Records left out because they could not be read: %s.\n", humanize.Comma(status.Rejected))
		return exitNotShown
	}
	return err
}

// learn also returns the totals of the pass that took the sample, which is the one that lists rejected records.
func (f *learnFlags) learn(ctx context.Context, m *monitor.Monitor, files []string) (learned *schemas.Learned, status *schemas.Status, err error) {
	input, err := f.open(ctx, m.Rules, files)
	if err != nil {
		return nil, nil, err
	}
	defer input.close()
	learned, err = m.Learn.LearnOffline(ctx, learn.Passes{
		Profile: func() (*profile.Summary, error) { return offline.Profile(ctx, input.first, m) },
		Run: func(pass operators.Operator[*learn.Tally]) error {
			if status != nil {
				_, err := input.first.Decide(ctx, monitor.Only(m, pass))
				return err
			}
			decider, err := input.last.Decide(ctx, monitor.Only(m, pass))
			if err == nil {
				status = decider.Report(operators.Whole)
			}
			return err
		},
	}, learn.Options{EqualRecords: copies.Assumption(f.equalRecords), Parities: f.parities})
	return learned, status, err
}

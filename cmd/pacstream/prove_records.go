package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"pacstream/engine/column"
	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/biasgap"
	"pacstream/engine/proof/decide"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// The examples are held in memory, a byte for each value.
const mostExampleVars, mostExampleValues = 10_000, 1 << 28

// exampleFlags make `prove` the classical decision: is the formula refuted on nearly all of some masked records?
type exampleFlags struct {
	file     string
	input    fileFlags
	test     decide.Test
	learner  biasgap.Learner
	revealed share
}

func (f *exampleFlags) register(command *cobra.Command) {
	flags := command.Flags()
	f.test, f.learner = decide.Test{Epsilon: 0.1, Gamma: 0.05, Delta: 0.05}, biasgap.Learner{Beta: 0.5}
	flags.StringVar(&f.file, "on", "", "decide whether the formula is refuted on nearly all the masked vectors in this `FILE`")
	flags.Var((*share)(&f.test.Epsilon), "epsilon", "--on: the `SHARE` of the records on which refuting may fail")
	flags.Var((*share)(&f.test.Gamma), "gamma", "--on: the `SHARE` to within which that is decided")
	flags.Var((*share)(&f.test.Delta), "delta", "--on: the chance of a wrong decision, as a `SHARE`")
	flags.IntVar(&f.learner.Width, "learn", 0, "--on: first learn clauses of up to `K` literals, by the bias-gap algorithm")
	flags.Var((*share)(&f.learner.Beta), "beta", "--learn: the least `SHARE` that an unbiased value takes")
	flags.Var((*share)(&f.learner.Eta), "eta", "--learn: the `SHARE` of exceptions to a biased value")
	flags.Var(&f.revealed, "revealed", "--learn: the `SHARE` of values that are shown, each at random (default: what --mask leaves)")
	f.input.register(command)
}

// check refuses a flag that would have no effect.
func (f *exampleFlags) check(given func(flag string) bool) error {
	for _, need := range [][]string{{"on", "epsilon", "gamma", "delta", "learn", "mask", "seed"}, {"learn", "beta", "eta", "revealed"}} {
		if i := slices.IndexFunc(need[1:], given); i >= 0 && !given(need[0]) {
			return fmt.Errorf("--%s goes with --%s", need[1+i], need[0])
		}
	}
	if given("learn") && (f.learner.Width < 1 || !given("revealed") && !given("mask")) {
		return errors.New("--learn takes a width from 1, and needs values hidden at random: give --mask, or the share that is --revealed")
	}
	if given("on") && given("proof") {
		return errors.New("--proof does not go with --on, which refutes once for each record")
	}
	return nil
}

func (f *exampleFlags) decide(command *cobra.Command, query decide.Query) error {
	vars := highestVariable(query.Negation)
	needed, err := f.test.Needed()
	learning := 0
	if f.learner.Width > 0 && err == nil {
		f.learner.Vars, f.learner.Delta = vars, f.test.Delta
		f.learner.Revealed = cmp.Or(float64(f.revealed), 1) * (1 - f.input.mask.Share)
		learning, err = f.learner.Needed()
	}
	if err != nil {
		return err
	}
	examples, err := f.read(vars, needed+learning)
	if err != nil {
		return err
	}
	result := biasgap.Result{Error: f.test.Epsilon + f.test.Gamma}
	if learning > 0 {
		result, err = biasgap.Run(f.learner, f.test, query, examples)
	} else {
		result.Decision, err = f.test.Run(query, slices.Values(examples))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.file, err)
	}
	out, count := command.OutOrStdout(), func(n int) string { return humanize.Comma(int64(n)) }
	fmt.Fprintln(out, map[bool]schemas.Choice{true: schemas.Accept, false: schemas.Reject}[result.Accepted])
	fmt.Fprintf(out, "%s: not refuted on %s of %s records, %s of them over budget; %s allowed\n",
		query.System, count(result.Failed), count(result.Examples), count(result.OverBudget), count(result.Allowed))
	if learning > 0 {
		fmt.Fprintf(out, "%s clauses learned from %s other records\n", count(len(result.Learned)), count(learning))
	}
	if !result.Accepted {
		return exitNotShown
	}
	fmt.Fprintf(out, "the formula is true of at most %.4g%% of the records\n", 100*result.Error)
	if f.input.rejected > 0 {
		return exitNotShown
	}
	return nil
}

func highestVariable(formula proof.Formula) (highest int) {
	for _, constraint := range formula {
		constraint.Format(func(l logic.Lit) string {
			highest = max(highest, l.Var())
			return ""
		})
	}
	return highest
}

// read returns the first records as partial assignments.
func (f *exampleFlags) read(vars, records int) (examples []proof.Assignment, err error) {
	if vars > mostExampleVars || vars*records > mostExampleValues {
		return nil, fmt.Errorf("%d records of %d variables pass the limit of %d variables or %d values", records, vars, mostExampleVars, mostExampleValues)
	}
	var schema column.Schema
	for v := range vars {
		schema.Add(column.Field{Path: column.Keys("x" + strconv.Itoa(v+1)), Kind: column.Boolean})
	}
	err = f.input.files([]string{f.file}).Batches(spec.Input{Format: spec.Vector}, &schema, func(b *operators.Batch) bool {
		for row := range min(b.Len, records-len(examples)) {
			example := make(proof.Assignment, vars+1)
			for i := range b.Columns {
				if c := &b.Columns[i]; c.True.Get(row) {
					example[i+1] = proof.True
				} else if c.Observed.Get(row) {
					example[i+1] = proof.False
				}
			}
			examples = append(examples, example)
		}
		return len(examples) < records
	})
	return examples, err
}

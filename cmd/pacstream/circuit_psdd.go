package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/engine/circuit"
	"pacstream/engine/lang"
	"pacstream/engine/logic"
	"pacstream/engine/psdd"
	"pacstream/engine/reason"
)

func (c *circuits) withPSDD(path string, use func(*psdd.PSDD) error) error {
	p, err := readInput(c, path, psdd.Read)
	if err != nil {
		return err
	}
	return use(p)
}

// eachRow visits the rows of a file, of which there must be some.
func (c *circuits) eachRow(path string, vars int, visit func(psdd.Row)) error {
	some, err := readInput(c, path, func(r io.Reader) (some bool, err error) {
		for row, err := range psdd.ReadRows(r, vars) {
			if err != nil {
				return false, err
			}
			some = true
			visit(row)
		}
		return some, nil
	})
	if err == nil && !some {
		return fmt.Errorf("%s has no rows", path)
	}
	return err
}

func (c *circuits) reportImpossible(indexes []int, rows int, fate string) {
	if len(indexes) > 0 {
		fmt.Fprintf(c.log, "pacstream: impossible rows %s: %d of %d, the first at row %d\n", fate, len(indexes), rows, indexes[0]+1)
	}
}

type learning struct {
	constraintPath, outputPath string
	keepStructure              bool
	smoothing                  float64
}

func (c *circuits) learnVerb() *cobra.Command {
	var o learning
	var command *cobra.Command
	command = c.verb("learn ROWS", "Learn a PSDD from rows, which may have gaps, and print it", 1, func(args []string) error {
		if inRange := o.smoothing >= 0 && o.smoothing <= math.MaxInt32; !inRange || command.Flags().Changed("smoothing") && !o.keepStructure {
			return errors.New("--smoothing is a count of 0 or more, and goes with --parameters-only")
		}
		p, err := c.learn(command.Context(), args[0], o)
		switch {
		case err != nil:
			return err
		case o.outputPath == "":
			return p.Write(c.out)
		}
		return writeOutput(o.outputPath, p.Write)
	})
	flags := command.Flags()
	flags.StringVar(&o.constraintPath, "constraint", "", "a `file` that every row satisfies; all other rows get probability 0")
	flags.StringVarP(&o.outputPath, "output", "o", "", "write to this `file` instead")
	flags.BoolVar(&o.keepStructure, "parameters-only", false, "keep the structure of the constraint's SDD")
	flags.Float64Var(&o.smoothing, "smoothing", 1, "with --parameters-only: what to add to the count of every possible case")
	return command
}

func (c *circuits) learn(ctx context.Context, path string, o learning) (p *psdd.PSDD, err error) {
	var rows []psdd.Row
	if err := c.eachRow(path, 0, func(row psdd.Row) { rows = append(rows, row) }); err != nil {
		return nil, err
	}
	vars := len(rows[0])
	for i := range vars {
		if o.constraintPath == "" && !slices.ContainsFunc(rows, func(row psdd.Row) bool { return row[i] != psdd.Masked }) {
			return nil, fmt.Errorf("%s: column %d has no values; remove it, or any separator that ends each line", path, i+1)
		}
	}
	constraint := circuit.CNF(logic.CNF{Vars: vars})
	if o.constraintPath != "" {
		constraint, err = c.readFormula(o.constraintPath)
		if err != nil {
			return nil, err
		}
	}
	if constraint.Vars != vars {
		return nil, fmt.Errorf("%s has %d variables, but the rows of %s have %d", o.constraintPath, constraint.Vars, path, vars)
	}
	constraint, err = c.onChosenVtree(constraint)
	if err != nil {
		return nil, err
	}
	var violating []int
	if !o.keepStructure {
		p, violating, err = psdd.Learn(ctx, psdd.Booleans(constraint), rows, c.budget)
	} else {
		p, err = psdd.New(constraint, c.budget)
		if err == nil {
			violating = p.Fit(rows, o.smoothing)
		}
	}
	if len(violating) == len(rows) {
		return nil, fmt.Errorf("no row of %s satisfies %s", path, o.constraintPath)
	}
	c.reportImpossible(violating, len(rows), "were left out")
	return p, err
}

// overRows calls visit with a PSDD and each row of a file, and returns the mean of the log-probabilities that it returns.
func (c *circuits) overRows(args []string, fate string, visit func(*psdd.Evaluator, psdd.Row) float64) (mean float64, err error) {
	p, err := readInput(c, args[0], psdd.Read)
	if err != nil {
		return 0, err
	}
	var impossible []int
	e, sum, index := p.NewEvaluator(), 0.0, 0
	err = c.eachRow(args[1], p.Vars(), func(row psdd.Row) {
		logProbability := visit(e, row)
		if math.IsInf(logProbability, -1) {
			impossible = append(impossible, index)
		}
		sum, index = sum+logProbability, index+1
	})
	c.reportImpossible(impossible, index, fate)
	return sum / float64(index), err
}

func (c *circuits) score(args []string) error {
	mean, err := c.overRows(args, "make the mean -Inf", (*psdd.Evaluator).LogProbability)
	if err == nil {
		fmt.Fprintf(c.out, "%.6f\n", mean)
	}
	return err
}

func (c *circuits) complete(args []string) error {
	_, err := c.overRows(args, "were left as they are", func(e *psdd.Evaluator, row psdd.Row) float64 {
		logProbability := e.Complete(row)
		fmt.Fprintln(c.out, row)
		return logProbability
	})
	return err
}

func (c *circuits) queryVerb() *cobra.Command {
	var given string
	command := c.verb("query PSDD CONDITION", "Print the probability of a condition on x1, x2, … in the rule language", 2, func(args []string) error {
		return c.withPSDD(args[0], func(p *psdd.PSDD) error {
			event, err := vectorCondition("the condition", args[1], p.Vars())
			if err != nil {
				return err
			}
			condition, err := vectorCondition("--given", given, p.Vars())
			if err != nil {
				return err
			}
			probability, err := p.Probability(event, condition, c.budget)
			if err == nil {
				fmt.Fprintf(c.out, "%.9g\n", probability)
			}
			return err
		})
	})
	command.Flags().StringVar(&given, "given", "true", "a `condition` known to hold")
	return command
}

func vectorCondition(name, text string, vars int) (circuit.Formula, error) {
	e, err := lang.Parse(lang.Source{Text: text, Locate: func(offset int) string { return fmt.Sprintf("%s, column %d", name, offset+1) }})
	if err != nil {
		return circuit.Formula{}, err
	}
	f, err := reason.OverBooleans(e, "x1, x2, …", reason.VectorIndex)
	if err == nil && f.Vars > vars {
		err = fmt.Errorf("%s names x%d, but there are only %d variables", name, f.Vars, vars)
	}
	return f, err
}

// givenVerb returns a verb on a PSDD and one row, in which everything is masked unless --given says otherwise.
func (c *circuits) givenVerb(use, short string, run func(*psdd.Evaluator, psdd.Row) error) *cobra.Command {
	var text string
	command := c.verb(use, short, 1, func(args []string) error {
		return c.withPSDD(args[0], func(p *psdd.PSDD) (err error) {
			given := slices.Repeat(psdd.Row{psdd.Masked}, p.Vars())
			for given, err = range psdd.ReadRows(strings.NewReader(text), p.Vars()) {
				if err != nil {
					return fmt.Errorf("--given: %w", err)
				}
			}
			return run(p.NewEvaluator(), given)
		})
	})
	command.Flags().StringVar(&text, "given", "", "a `row`, such as 1**0, whose values are known")
	return command
}

func (c *circuits) marginalsVerb() *cobra.Command {
	return c.givenVerb("marginals PSDD", "Print the probability of each variable", func(e *psdd.Evaluator, given psdd.Row) error {
		marginals, err := e.Marginals(given)
		for i, probability := range marginals {
			fmt.Fprintf(c.out, "x%d %.9g\n", i+1, probability)
		}
		return err
	})
}

func (c *circuits) sampleVerb() *cobra.Command {
	var count, seed uint64
	command := c.givenVerb("sample PSDD", "Draw rows at random", func(e *psdd.Evaluator, given psdd.Row) error {
		random := rand.New(rand.NewPCG(seed, 0))
		for range count {
			row := slices.Clone(given)
			if !e.Sample(row, random) {
				return psdd.ErrImpossible
			}
			if _, err := fmt.Fprintln(c.out, row); err != nil {
				return err
			}
		}
		return nil
	})
	command.Flags().Uint64VarP(&count, "count", "n", 10, "how many rows")
	command.Flags().Uint64Var(&seed, "seed", 0, "the same seed gives the same rows")
	return command
}

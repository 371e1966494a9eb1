package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/engine/logic"
	"pacstream/engine/proof"
	"pacstream/engine/proof/check"
	"pacstream/engine/proof/decide"
	"pacstream/engine/proof/search"
)

type proveOptions struct {
	system    proof.System
	steps     int64
	megabytes int64
	showProof bool
	examples  exampleFlags
}

func proveCommand() *cobra.Command {
	var o proveOptions
	command := &cobra.Command{
		Use:   "prove FILE",
		Short: "Refute a DIMACS or OPB file in a bounded proof system",
		Long: `Refute a DIMACS file, or an OPB file (*.opb), in a bounded proof system. "-" reads DIMACS from standard input.

The first line of output is "refuted" or "not refuted". A refutation is verified before it is reported.
The exit status is 0 if the search finished, either way, and 3 if its budget ran out.`,
		Example: `  pacstream prove hole6.cnf --system treelike --space 7
  pacstream prove pigeons.opb --system cutting-planes --proof`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			for _, name := range []string{"space", "width", "terms", "norm", "degree", "modulus", "steps", "memory"} {
				if n, _ := command.Flags().GetInt64(name); n < 1 && command.Flags().Changed(name) {
					return fmt.Errorf("--%s must be positive, not %d", name, n)
				}
			}
			if err := o.examples.check(command.Flags().Changed); err != nil {
				return err
			}
			return prove(command, args[0], &o)
		},
	}
	usual := func(kind proof.Kind) proof.System {
		s, _ := proof.System{Kind: kind}.Complete()
		return s
	}
	flags, s := command.Flags(), &o.system
	flags.SortFlags = false
	flags.StringVar((*string)(&s.Kind), "system", string(proof.Treelike), strings.Join(proof.Kinds(), ", "))
	flags.Int64Var(&s.Space, "space", 0, fmt.Sprintf("treelike: clauses held at once (default %d)", usual(proof.Treelike).Space))
	flags.Int64Var(&s.Width, "width", 0, fmt.Sprintf(
		"resolution: literals in a clause (default %d)\nkdnf: terms in a line (default %d)\ncutting-planes: variables in a line (default %d)",
		usual(proof.Resolution).Width, usual(proof.KDNF).Width, usual(proof.CuttingPlanes).Width))
	flags.Int64Var(&s.Terms, "terms", 0, fmt.Sprintf(
		"kdnf: literals in a term (default %d)\ncutting-planes: the same as --width", usual(proof.KDNF).Terms))
	flags.Int64Var(&s.Norm, "norm", 0, fmt.Sprintf(
		"cutting-planes: total size of a line's coefficients and bound (default %d)", usual(proof.CuttingPlanes).Norm))
	flags.Int64Var(&s.Degree, "degree", 0, fmt.Sprintf("polynomial, pcr: variables in a monomial (default %d)", usual(proof.PCR).Degree))
	flags.Int64Var(&s.Modulus, "modulus", 0, "polynomial, pcr: a prime, such as 2 for parity (default 2^61-1)")
	flags.Int64Var(&o.steps, "steps", proof.DefaultSteps, "give up after this much work")
	flags.Int64Var(&o.megabytes, "memory", proof.DefaultBytes>>20, "give up once the lines kept take this many MB")
	flags.BoolVar(&o.showProof, "proof", false, "print the refutation")
	o.examples.register(command)
	return command
}

func prove(command *cobra.Command, path string, o *proveOptions) error {
	system, err := o.system.Complete()
	if err != nil {
		return err
	}
	formula, noun, err := readFormula(path, command.InOrStdin())
	if err != nil {
		return err
	}
	budget := proof.Budget{Steps: o.steps, Bytes: min(o.megabytes, proof.MaxBytes>>20) << 20}
	if o.examples.file != "" {
		return o.examples.decide(command, decide.Query{Negation: formula, System: system, Budget: budget})
	}
	prover, err := search.New(formula, system, budget)
	if err != nil {
		return err
	}
	outcome := prover.Refute(nil)
	out := bufio.NewWriter(command.OutOrStdout())
	switch {
	case outcome == proof.Refuted:
		steps := prover.Proof()
		if err := check.Refutation(formula, nil, system, steps); err != nil {
			return fmt.Errorf("the refutation found is wrong, which is a bug in pacstream: %w", err)
		}
		fmt.Fprintf(out, "refuted\n%s: a verified proof of length %d, from %d of the %d %ss\n",
			system, len(steps), len(steps.Inputs()), len(formula), noun)
		if o.showProof {
			printProof(out, steps, noun)
		}
	case prover.Satisfiable():
		fmt.Fprintf(out, "not refuted\n%s: the formula is satisfiable, so no bounds would refute it\n", system)
	case outcome == proof.NotRefuted:
		fmt.Fprintf(out, "not refuted\n%s: no refutation exists within these bounds\n", system)
	case prover.Spent().Steps > budget.Steps:
		fmt.Fprintf(out, "not refuted\n%s: over budget after %d steps; a refutation may exist, so raise --steps\n", system, budget.Steps)
	default:
		fmt.Fprintf(out, "not refuted\n%s: over budget at %d MB; a refutation may exist, so raise --memory\n", system, budget.Bytes>>20)
	}
	if err := out.Flush(); err != nil || outcome != proof.OverBudget {
		return err
	}
	return exitNotShown
}

// readFormula also returns the format's word for a constraint.
func readFormula(path string, in io.Reader) (f proof.Formula, noun string, err error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, "", err
		}
		defer file.Close()
		in = file
	}
	if strings.EqualFold(filepath.Ext(path), ".opb") {
		var problem logic.OPB
		problem, err = logic.ReadOPB(in)
		f, noun = proof.FromOPB(problem), "constraint"
	} else {
		var cnf logic.CNF
		cnf, err = logic.ReadDIMACS(in)
		f, noun = proof.FromClauses(cnf.Clauses), "clause"
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return f, noun, nil
}

func printProof(out io.Writer, steps proof.Proof, noun string) {
	input := func(index int) string { return fmt.Sprintf("%s %d", noun, index+1) }
	digits := len(fmt.Sprint(len(steps)))
	for i, s := range steps {
		fmt.Fprintf(out, "%*d. %-32s  [%s]\n", digits, i+1, s.Line.Format(proof.Numbered), s.Reason(proof.Numbered, input))
	}
}

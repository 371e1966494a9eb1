package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pacstream/engine/circuit"
	"pacstream/engine/logic"
	"pacstream/engine/psdd"
)

// circuits holds what all the verbs of `circuit` share.
type circuits struct {
	budget    int
	vtreePath string
	in        io.Reader
	out       *bufio.Writer
	log       io.Writer
}

func circuitCommand() *cobra.Command {
	c := &circuits{}
	command := &cobra.Command{
		Use:   "circuit",
		Short: "Count models, compute semantic loss, and learn and query PSDDs, on files",
		Long: `Count models, compute semantic loss, and learn and query PSDDs, on files.

A FILE is read by its extension: .sdd, .psdd (as the set of its possible rows), .dnf, or else as DIMACS CNF.
NAME.sdd goes with NAME.vtree if that exists. ROWS has one row a line: 0, 1, and * where masked.
Any input may be gzipped, or "-" for standard input.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.PersistentFlags().IntVar(&c.budget, "budget", 10_000_000, "give up after building this many nodes, of about 60 bytes each")
	command.PersistentFlags().StringVar(&c.vtreePath, "vtree", "", "compile on the vtree in this `file`")
	command.AddCommand(
		c.countVerb(),
		c.verb("sat FILE", "Say whether there is a model, and print one; exit 1 if not", 1, c.sat),
		c.verb("equivalent FILE FILE", "Say whether two formulas have the same models; exit 1 if not", 2, c.equivalent),
		c.verb("implies FILE FILE", "Say whether every model of the first is one of the second; exit 1 if not", 2, c.implies),
		c.savingVerb("compile FILE", "Compile a formula into an SDD and its vtree", c.readFormula),
		c.makeVerb(),
		c.verb("vtree FILE", "Print the vtree that a file has, or would be compiled on", 1, c.vtree),
		c.verb("draw FILE", "Print an SDD or a PSDD for Graphviz", 1, c.draw),
		c.lossVerb(),
		c.learnVerb(),
		c.verb("score PSDD ROWS", "Print the mean log-likelihood of the rows", 2, c.score),
		c.queryVerb(),
		c.marginalsVerb(),
		c.verb("complete PSDD ROWS", "Give the masked values of each row their most probable completion", 2, c.complete),
		c.sampleVerb(),
	)
	addCircuitExamples(command)
	return command
}

func (c *circuits) verb(use, short string, args int, run func(args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments(args, args), RunE: func(command *cobra.Command, args []string) error {
		if c.budget < 1 {
			return fmt.Errorf("--budget must be positive, not %d", c.budget)
		}
		c.in, c.out, c.log = command.InOrStdin(), bufio.NewWriter(command.OutOrStdout()), command.ErrOrStderr()
		err := run(args)
		if errors.Is(err, circuit.ErrBudget) {
			err = fmt.Errorf("%w of %d nodes; raise --budget, or give a better --vtree", err, c.budget)
		}
		if unwritten := c.out.Flush(); unwritten != nil {
			return unwritten
		}
		return err
	}}
}

func (c *circuits) countVerb() *cobra.Command {
	var weightsPath string
	command := c.verb("count FILE", "Print the number of models, or their total weight", 1, func(args []string) error {
		models, err := c.models(args[0])
		if err != nil {
			return err
		}
		if weightsPath == "" {
			fmt.Fprintln(c.out, models.Count())
			return nil
		}
		weight, err := readInput(c, weightsPath, func(r io.Reader) (func(logic.Lit) float64, error) {
			return readWeights(r, models.Vars())
		})
		if err == nil {
			fmt.Fprintln(c.out, models.WeightedCount(weight).Text('g', 15))
		}
		return err
	})
	command.Flags().StringVar(&weightsPath, "weights", "", "a `file` with a literal and its weight on each line; the others weigh 1")
	return command
}

// witness prints a model of n after one answer, or else the other answer, and reports whether there was one.
func (c *circuits) witness(m *circuit.Manager, n circuit.Node, some, none string) bool {
	model, ok := m.Model(n)
	if !ok {
		fmt.Fprintln(c.out, none)
		return false
	}
	fmt.Fprintln(c.out, some)
	for _, l := range model {
		fmt.Fprint(c.out, l, " ")
	}
	fmt.Fprintln(c.out, 0)
	return true
}

func (c *circuits) sat(args []string) error {
	m, nodes, err := c.compile(args...)
	if err == nil && !c.witness(m, nodes[0], "satisfiable", "unsatisfiable") {
		return exitViolated
	}
	return err
}

func (c *circuits) equivalent(args []string) error {
	return c.compare(args, "equivalent", (*circuit.Manager).Xor)
}

func (c *circuits) implies(args []string) error {
	return c.compare(args, "implied", func(m *circuit.Manager, a, b circuit.Node) circuit.Node { return m.And(a, m.Not(b)) })
}

func (c *circuits) compare(paths []string, answer string, against func(m *circuit.Manager, a, b circuit.Node) circuit.Node) error {
	m, nodes, err := c.compile(paths...)
	if err != nil {
		return err
	}
	if counterexamples := against(m, nodes[0], nodes[1]); m.Err() == nil && c.witness(m, counterexamples, "not "+answer, answer) {
		return exitViolated
	}
	return m.Err()
}

// savingVerb returns a verb that compiles a formula and writes it as an SDD and its vtree.
func (c *circuits) savingVerb(use, short string, formula func(argument string) (circuit.Formula, error)) *cobra.Command {
	var path string
	command := c.verb(use+" -o NAME.sdd", short, 1, func(args []string) error {
		name, ok := strings.CutSuffix(path, ".sdd")
		if !ok {
			return errors.New("give -o NAME.sdd; NAME.vtree is written beside it")
		}
		f, err := formula(args[0])
		if err != nil {
			return err
		}
		m, nodes, err := c.build(f)
		if err != nil {
			return err
		}
		if err := writeOutput(name+".vtree", m.Vtree().Write); err != nil {
			return err
		}
		if err := writeOutput(path, func(w io.Writer) error { return m.WriteSDD(w, nodes[0]) }); err != nil {
			return err
		}
		decisions, elements := m.Size(nodes[0])
		fmt.Fprintf(c.out, "%d variables, %d decisions, %d elements, %d models\n", m.Vtree().Vars(), decisions, elements, m.Count(nodes[0]))
		return nil
	})
	command.Flags().StringVarP(&path, "output", "o", "", "the `file` to write; its vtree goes beside it")
	return command
}

func (c *circuits) makeVerb() *cobra.Command {
	sized := func(constraint func(int) (circuit.Formula, error)) func(string) (circuit.Formula, error) {
		return func(text string) (circuit.Formula, error) {
			n, err := strconv.Atoi(text)
			if err != nil {
				return circuit.Formula{}, fmt.Errorf("expected a whole number, found %q", text)
			}
			return constraint(n)
		}
	}
	var from, to string
	paths := c.savingVerb("path ROWSxCOLUMNS|EDGES", "The true edges are a simple path in a grid, or in a file's graph", func(graph string) (circuit.Formula, error) {
		g, err := c.readGraph(graph)
		if err != nil {
			return circuit.Formula{}, err
		}
		return g.Path(from, to)
	})
	paths.Flags().StringVar(&from, "from", "", "the `vertex` at one end; with no ends, a variable for each vertex marks them")
	paths.Flags().StringVar(&to, "to", "", "the `vertex` at the other end")
	command := c.verb("make", "Write the SDD of exactly-one, rankings or simple paths", 0, func([]string) error {
		return errors.New("usage: pacstream circuit make exactly-one|ranking|path")
	})
	command.Args = cobra.NoArgs
	command.AddCommand(
		c.savingVerb("exactly-one N", "Exactly one of N variables is true", sized(circuit.ExactlyOne)),
		c.savingVerb("ranking N", "N×N variables put each of N items at a position of its own", sized(circuit.Ranking)),
		paths,
	)
	return command
}

func (c *circuits) vtree(args []string) error {
	f, err := c.readFormula(args[0])
	if err != nil {
		return err
	}
	f.Build = func(*circuit.Manager) circuit.Node { return circuit.True }
	m, _, err := c.build(f)
	if err != nil {
		return err
	}
	return m.Vtree().Write(c.out)
}

func (c *circuits) draw(args []string) error {
	if formatOf(args[0]) == ".psdd" {
		return c.withPSDD(args[0], func(p *psdd.PSDD) error { return p.Draw(c.out) })
	}
	m, nodes, err := c.compile(args...)
	if err != nil {
		return err
	}
	return m.Draw(c.out, nodes[0])
}

// circuitExamples gives each verb's arguments. Together they tell one story, of a constraint on courses and its students.
var circuitExamples = map[string]string{
	"circuit":     "count course.cnf",
	"count":       "course.cnf",
	"sat":         "course.cnf",
	"equivalent":  "course.cnf course.sdd",
	"implies":     "strict.cnf course.cnf",
	"compile":     "course.cnf -o course.sdd",
	"make":        "exactly-one 10 -o digits.sdd",
	"exactly-one": "10 -o digits.sdd",
	"ranking":     "4 -o ranking.sdd",
	"path":        "4x4 --from 0 --to 15 -o grid.sdd",
	"vtree":       "course.cnf",
	"draw":        "course.sdd | dot -Tsvg > course.svg",
	"loss":        "digits.sdd outputs.csv --gradient",
	"learn":       "students.csv --constraint course.cnf -o course.psdd",
	"score":       "course.psdd students.csv",
	"query":       "course.psdd 'x1 and not x3' --given x2",
	"marginals":   "course.psdd --given '0***'",
	"complete":    "course.psdd students.csv",
	"sample":      "course.psdd -n 3",
}

func addCircuitExamples(command *cobra.Command) {
	if arguments, ok := circuitExamples[command.Name()]; ok {
		command.Example = "  pacstream " + command.CommandPath() + " " + arguments
	}
	for _, verb := range command.Commands() {
		addCircuitExamples(verb)
	}
}

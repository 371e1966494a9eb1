package main

import "github.com/spf13/cobra"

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

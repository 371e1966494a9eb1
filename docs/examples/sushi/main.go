// Command sushi trains a perceptron to predict how a person ranks four kinds of sushi from how they rank six others,
// with and without the semantic loss of "a ranking" (Xu et al., 2018).
//
//	go run ./docs/examples/sushi sushi.soc
//
// The data is T. Kamishima's, in PrefLib's format: after a header, each line is "count,best,…,worst".
package main

import (
	"errors"
	"io"
	"slices"

	"pacstream/docs/examples/internal/experiment"
	"pacstream/engine/circuit"
	"pacstream/engine/logic"
)

const kinds = 10

var seen, predicted = []int{1, 2, 3, 5, 7, 8}, []int{4, 6, 9, 10}

func main() { experiment.Main(read) }

func read(r io.Reader) (task experiment.Task, err error) {
	task = experiment.Task{Hidden: []int{25, 25}, Epochs: 60}
	lines := logic.NewTable(r)
	for lines.Next() {
		if len(task.Examples) == 0 && len(lines.Words) != 1+kinds {
			continue // the header
		}
		count, err := lines.Int(0, "a number of people", 1, 10_000)
		ranking := make([]int, kinds)
		for i := 0; i < kinds && err == nil; i++ {
			ranking[i], err = lines.Int(1+i, "a kind of sushi", 1, kinds)
			if slices.Contains(ranking[:i], ranking[i]) {
				err = lines.Errorf("kind %d is ranked twice", ranking[i])
			}
		}
		if err != nil {
			return task, err
		}
		example := experiment.Example{Input: experiment.Numbers(positions(ranking, seen)), Target: positions(ranking, predicted)}
		task.Examples = append(task.Examples, slices.Repeat([]experiment.Example{example}, count)...)
	}
	task.Constraint, err = circuit.Ranking(len(predicted))
	return task, errors.Join(lines.Err(), err)
}

// positions returns the matrix that says where each of some items stands among those items.
func positions(ranking, items []int) []bool {
	matrix, position := make([]bool, len(items)*len(items)), 0
	for _, item := range ranking {
		if i := slices.Index(items, item); i >= 0 {
			matrix[i*len(items)+position] = true
			position++
		}
	}
	return matrix
}

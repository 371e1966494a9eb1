// Command grid trains a perceptron to find shortest paths on a 4×4 grid from which some edges were removed, with and
// without the semantic loss of "a simple path between the two given ends" (Xu et al., 2018).
//
//	go run ./docs/examples/grid test.data
//
// Each line of the data is "removed edges,the two ends,a shortest path", with - between the numbers of a list.
package main

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"pacstream/docs/examples/internal/experiment"
	"pacstream/engine/circuit"
	"pacstream/engine/logic"
)

const side, edges = 4, 24

func main() { experiment.Main(read) }

func read(r io.Reader) (task experiment.Task, err error) {
	task = experiment.Task{Hidden: []int{50, 50, 50, 50}, Epochs: 150}
	lines := logic.NewTable(r)
	for lines.Next() {
		var sets [3][]bool
		for i, size := range []int{edges, side * side, edges} {
			sets[i], err = readSet(lines, i, size)
			if err != nil {
				return task, err
			}
		}
		removed, ends, path := sets[0], sets[1], sets[2]
		task.Examples = append(task.Examples, experiment.Example{Input: experiment.Numbers(removed, ends), Target: path, Known: ends})
	}
	grid, err := circuit.Grid(side, side)
	if err == nil {
		task.Constraint, err = grid.Path("", "")
	}
	return task, errors.Join(lines.Err(), err)
}

func readSet(lines *logic.Lines, word, size int) ([]bool, error) {
	if word >= len(lines.Words) {
		return nil, lines.Errorf("expected removed edges, ends and a path")
	}
	set := make([]bool, size)
	for text := range strings.SplitSeq(lines.Words[word], "-") {
		member, err := strconv.Atoi(text)
		if err != nil || member >= size {
			return nil, lines.Errorf("expected a number below %d, found %q", size, text)
		}
		set[member] = true
	}
	return set, nil
}

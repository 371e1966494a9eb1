// Command semisupervised trains a classifier on a few labelled rows, with and without the semantic loss of "exactly one
// class" on the unlabelled ones (Xu et al., 2018).
//
//	go run ./docs/examples/semisupervised -class 1 penguins.csv
//
// The data is a CSV file. The columns that mostly hold numbers are the inputs; rows that lack one of those, such as a
// header, are left out.
package main

import (
	"cmp"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"pacstream/docs/examples/internal/experiment"
	"pacstream/engine/circuit"
)

type table struct {
	inputs  [][]float64
	labels  []int
	classes []string
}

func main() {
	column := flag.Int("class", 0, "the column, from 1, that holds the class (default the last)")
	labels := flag.Int("labels", 3, "how many rows of each class keep their label")
	splits := flag.Int("splits", 10, "how many random splits of the data to average over")
	experiment.WithFile(func(r io.Reader) error {
		t, err := read(r, *column)
		if err != nil {
			return err
		}
		plain, semantic, err := t.compare(*labels, *splits)
		if err == nil {
			fmt.Printf("%d rows, %d classes, %d labels of each\naccuracy %.1f%% with cross-entropy, %.1f%% with semantic loss\n",
				len(t.inputs), len(t.classes), *labels, 100*plain, 100*semantic)
		}
		return err
	})
}

func read(r io.Reader, classColumn int) (t table, err error) {
	rows, err := csv.NewReader(r).ReadAll()
	if err != nil {
		return t, err
	}
	if len(rows) == 0 || classColumn < 0 || classColumn > len(rows[0]) {
		return t, errors.New("there is no such column of classes")
	}
	classColumn = cmp.Or(classColumn, len(rows[0])) - 1
	var columns [][]float64
	for c := range rows[0] {
		numbers := make([]float64, len(rows))
		for i, row := range rows {
			numbers[i], err = strconv.ParseFloat(row[c], 64)
			if err != nil {
				numbers[i] = math.NaN()
			}
		}
		if present := slices.DeleteFunc(slices.Clone(numbers), math.IsNaN); c != classColumn && 2*len(present) > len(rows) {
			if mean, deviation := stat.MeanStdDev(present, nil); deviation > 0 {
				floats.AddConst(-mean, numbers)
				floats.Scale(1/deviation, numbers)
				columns = append(columns, numbers)
			}
		}
	}
	for i, row := range rows {
		input := make([]float64, len(columns))
		for c, numbers := range columns {
			input[c] = numbers[i]
		}
		if len(input) == 0 || floats.HasNaN(input) {
			continue
		}
		if !slices.Contains(t.classes, row[classColumn]) {
			t.classes = append(t.classes, row[classColumn])
		}
		t.inputs, t.labels = append(t.inputs, input), append(t.labels, slices.Index(t.classes, row[classColumn]))
	}
	return t, nil
}

// compare returns the mean accuracy on a fifth of the rows that training never sees. Another fifth chooses the weight of the loss.
func (t table) compare(labels, splits int) (plain, semantic float64, err error) {
	if len(t.inputs) < 5 || labels < 1 || splits < 1 {
		return 0, 0, fmt.Errorf("cannot make %d splits of %d rows with %d labels", splits, len(t.inputs), labels)
	}
	oneClass, err := circuit.ExactlyOne(len(t.classes))
	if err != nil {
		return 0, 0, err
	}
	scorer, err := experiment.NewScorer(oneClass)
	if err != nil {
		return 0, 0, err
	}
	for seed := range uint64(splits) {
		_, without := t.train(scorer, seed, labels, 0)
		best, with := -1.0, 0.0
		for _, weight := range experiment.Weights {
			if validated, tested := t.train(scorer, seed, labels, weight); validated > best {
				best, with = validated, tested
			}
		}
		plain, semantic = plain+without/float64(splits), semantic+with/float64(splits)
	}
	return plain, semantic, nil
}

// train returns the accuracy on the validation part and on the test part.
func (t table) train(scorer *circuit.Scorer, seed uint64, labels int, weight float64) (validated, tested float64) {
	const steps, unlabelled, noise = 600, 64, 0.5
	random := rand.New(rand.NewPCG(seed, 0))
	order := random.Perm(len(t.inputs))
	fifth := len(order) / 5
	test, validation, training := order[:fifth], order[fifth:2*fifth], order[2*fifth:]
	var labelled []int
	taken := make([]int, len(t.classes))
	for _, row := range training {
		taken[t.labels[row]]++
		if taken[t.labels[row]] <= labels {
			labelled = append(labelled, row)
		}
	}
	network := experiment.NewNetwork(random, len(t.inputs[0]), 50, len(t.classes))
	for step := range steps {
		var batch [][]float64
		for i := range len(labelled) + unlabelled {
			row := training[random.IntN(len(training))]
			if i < len(labelled) {
				row = labelled[i]
			}
			input := slices.Clone(t.inputs[row])
			for c := range input {
				input[c] += noise * random.NormFloat64()
			}
			batch = append(batch, input)
		}
		network.Step(batch, func(logits, slopes *mat.Dense) {
			scorer.Score(logits.RawMatrix().Data, make([]float64, len(batch)), slopes.RawMatrix().Data)
			// The weight rises from nothing, so that the labels decide which class each cluster hardens into.
			slopes.Scale(weight*float64(step)/steps*float64(len(labelled))/unlabelled, slopes)
			for i, row := range labelled {
				target := make([]bool, len(t.classes))
				target[t.labels[row]] = true
				experiment.AddCrossEntropy(slopes.RawRowView(i), logits.RawRowView(i), target)
			}
		})
	}
	return t.accuracy(network, validation), t.accuracy(network, test)
}

func (t table) accuracy(network *experiment.Network, rows []int) (accuracy float64) {
	for _, row := range rows {
		if floats.MaxIdx(network.Logits(t.inputs[row:row+1]).RawRowView(0)) == t.labels[row] {
			accuracy += 1 / float64(len(rows))
		}
	}
	return accuracy
}

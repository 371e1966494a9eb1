package experiment

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"pacstream/engine/circuit"
)

// Example is an input with the output to be predicted. The constraint's variables are the Target and then the Known.
type Example struct {
	Input         []float64
	Target, Known []bool
}

// Task is the prediction of outputs that must satisfy a constraint.
type Task struct {
	Examples   []Example
	Constraint circuit.Formula
	Hidden     []int     // the widths of the hidden layers
	Weights    []float64 // to try for the semantic loss, beside the cross-entropy
	Epochs     int
}

// Weights are those that the examples try.
var Weights = []float64{0.1, 0.3, 1, 3}

// Accuracy holds the shares of outputs that are wholly right, of their variables that are right, and of outputs that
// satisfy the constraint.
type Accuracy struct{ Coherent, Incoherent, Constraint float64 }

// Result compares training without and with the semantic loss, and then decoding the latter through the circuit.
type Result struct {
	Plain, Semantic, Decoded Accuracy
	// The weight that each split's validation part chose.
	SemanticWeights, DecodedWeights []float64
}

// candidate is a network at one epoch of training with one weight.
type candidate struct {
	weight     float64
	validation float64 // coherent accuracy, which alone decides between candidates
	test       Accuracy
}

func better(a, b candidate) candidate {
	if b.validation > a.validation {
		return b
	}
	return a
}

// NewScorer compiles a constraint for logits.
func NewScorer(constraint circuit.Formula) (*circuit.Scorer, error) {
	m, nodes, err := circuit.Compile(1<<20, constraint)
	if err != nil {
		return nil, err
	}
	loss, err := m.Loss(nodes[0])
	if err != nil {
		return nil, err
	}
	return loss.NewScorer(circuit.Logits), nil
}

// Run returns the mean accuracy on the test part of several random 60/20/20 splits.
func (t Task) Run(splits int) (mean Result, err error) {
	if len(t.Examples) < 5 || splits < 1 {
		return mean, fmt.Errorf("cannot make %d splits of %d examples", splits, len(t.Examples))
	}
	scorer, err := NewScorer(t.Constraint)
	if err != nil {
		return mean, err
	}
	for seed := range uint64(splits) {
		plain, _ := t.train(scorer, seed, 0)
		semantic, decoded := t.train(scorer, seed, t.Weights[0])
		for _, weight := range t.Weights[1:] {
			byRounding, byDecoding := t.train(scorer, seed, weight)
			semantic, decoded = better(semantic, byRounding), better(decoded, byDecoding)
		}
		mean.Plain.add(plain.test, splits)
		mean.Semantic.add(semantic.test, splits)
		mean.Decoded.add(decoded.test, splits)
		mean.SemanticWeights, mean.DecodedWeights = append(mean.SemanticWeights, semantic.weight), append(mean.DecodedWeights, decoded.weight)
	}
	return mean, nil
}

func (a *Accuracy) add(b Accuracy, among int) {
	a.Coherent += b.Coherent / float64(among)
	a.Incoherent += b.Incoherent / float64(among)
	a.Constraint += b.Constraint / float64(among)
}

// Print writes the result as a Markdown table.
func (r Result) Print(w io.Writer) {
	fmt.Fprintln(w, "| | coherent % | incoherent % | constraint % |\n|---|---|---|---|")
	for i, a := range []Accuracy{r.Plain, r.Semantic, r.Decoded} {
		name := []string{"cross-entropy", "with semantic loss", "and decoded through the circuit"}[i]
		fmt.Fprintf(w, "| %s | %.1f | %.1f | %.1f |\n", name, 100*a.Coherent, 100*a.Incoherent, 100*a.Constraint)
	}
	fmt.Fprintf(w, "\nWeights chosen on the validation parts: %v, and for decoding %v.\n", r.SemanticWeights, r.DecodedWeights)
}

// train returns the best epoch for rounding, and that for decoding.
func (t Task) train(scorer *circuit.Scorer, seed uint64, weight float64) (rounded, decoded candidate) {
	const batchSize = 32
	random := rand.New(rand.NewPCG(seed, 0))
	all := slices.Clone(t.Examples)
	shuffle := func(e []Example) { random.Shuffle(len(e), func(i, j int) { e[i], e[j] = e[j], e[i] }) }
	shuffle(all)
	fifth := len(all) / 5
	test, validation, training := all[:fifth], all[fifth:2*fifth], all[2*fifth:]
	network := NewNetwork(random, slices.Concat([]int{len(all[0].Input)}, t.Hidden, []int{len(all[0].Target)})...)
	best := [2]candidate{{validation: -1}, {validation: -1}}
	for epoch := range t.Epochs {
		shuffle(training)
		for batch := range slices.Chunk(training, batchSize) {
			network.Step(inputs(batch), func(logits, slopes *mat.Dense) {
				semantic := make([]float64, len(batch)*scorer.Vars())
				if weight > 0 {
					scorer.Score(withKnown(logits, batch), make([]float64, len(batch)), semantic)
				}
				for i, e := range batch {
					AddCrossEntropy(slopes.RawRowView(i), logits.RawRowView(i), e.Target)
					floats.AddScaled(slopes.RawRowView(i), weight, semantic[i*scorer.Vars():][:len(e.Target)])
				}
			})
		}
		if epoch%5 != 4 {
			continue
		}
		for way, decode := range []bool{false, true} {
			if coherent := measure(network, scorer, validation, decode).Coherent; coherent > best[way].validation {
				best[way] = candidate{weight, coherent, measure(network, scorer, test, decode)}
			}
		}
	}
	return best[0], best[1]
}

func inputs(examples []Example) (rows [][]float64) {
	for _, e := range examples {
		rows = append(rows, e.Input)
	}
	return rows
}

// appendCertain appends logits that leave no doubt.
func appendCertain(logits []float64, values []bool) []float64 {
	for _, value := range values {
		if value {
			logits = append(logits, 1000)
		} else {
			logits = append(logits, -1000)
		}
	}
	return logits
}

func withKnown(logits *mat.Dense, examples []Example) (rows []float64) {
	for i, e := range examples {
		rows = appendCertain(append(rows, logits.RawRowView(i)...), e.Known)
	}
	return rows
}

func measure(network *Network, scorer *circuit.Scorer, examples []Example, decode bool) (mean Accuracy) {
	logits, vars := withKnown(network.Logits(inputs(examples)), examples), scorer.Vars()
	var predictions []float64
	output := make([]bool, vars)
	for i, e := range examples {
		for v := range output {
			output[v] = logits[i*vars+v] > 0
		}
		if decode {
			scorer.Decode(logits[i*vars:][:vars], output)
		}
		right := 0
		for v, want := range e.Target {
			if output[v] == want {
				right++
			}
		}
		mean.add(Accuracy{Coherent: float64(right / len(e.Target)), Incoherent: float64(right) / float64(len(e.Target))}, len(examples))
		predictions = appendCertain(appendCertain(predictions, output[:len(e.Target)]), e.Known)
	}
	losses := make([]float64, len(examples))
	scorer.Score(predictions, losses, nil)
	mean.Constraint = float64(floats.Count(func(loss float64) bool { return loss == 0 }, losses)) / float64(len(examples))
	return mean
}

// Main is the program of a structured example: it reads a task from the file that is its argument, and runs it.
func Main(read func(io.Reader) (Task, error)) {
	weight := flag.Float64("weight", 0, "the weight of the semantic loss, in place of the one that validation chooses")
	splits := flag.Int("splits", 5, "how many random splits of the data to average over")
	WithFile(func(r io.Reader) error {
		task, err := read(r)
		if err != nil {
			return err
		}
		task.Weights = Weights
		if *weight != 0 {
			task.Weights = []float64{*weight}
		}
		result, err := task.Run(*splits)
		if err == nil {
			result.Print(os.Stdout)
		}
		return err
	})
}

// WithFile parses the flags, opens the file that is the program's argument, and exits if that or run fails.
func WithFile(run func(io.Reader) error) {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("give the path of the data, after any flags")
	}
	data, err := os.ReadFile(flag.Arg(0))
	if err == nil {
		err = run(bytes.NewReader(data))
	}
	if err != nil {
		log.Fatalf("%s: %v", flag.Arg(0), err)
	}
}

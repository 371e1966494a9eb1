package psdd

import (
	"compress/gzip"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pacstream/engine/circuit"
	"pacstream/engine/logic"
	"pacstream/engine/must"
	"pacstream/stream/sharedtest"
)

const budget = 1 << 20

func rowsOf(r io.Reader) (rows []Row) {
	for row, err := range ReadRows(r, 0) {
		rows = append(rows, must.Get(row, err))
	}
	return rows
}

func row(text string) Row { return rowsOf(strings.NewReader(text))[0] }

func clauses(vars int, all ...logic.Clause) circuit.Formula {
	return circuit.CNF(logic.CNF{Vars: vars, Clauses: all})
}

func expect(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if near := math.Abs(got-want) <= tolerance; !near {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// enrolments are of students in Logic, Knowledge representation, Probability and AI, in that order.
var enrolments = map[string]struct {
	count       int
	probability float64
}{
	"0010": {6, 0.06}, "0011": {54, 0.54}, "0111": {10, 0.1}, "1000": {5, 0.036}, "1010": {1, 0.018},
	"1011": {0, 0.006}, "1100": {13, 0.144}, "1110": {8, 0.072}, "1111": {3, 0.024},
}

// course learns the example of Kisa et al., from its counts and one row that breaks its constraint.
func course(t *testing.T) *PSDD {
	constraint := clauses(4, logic.Clause{3, 1}, logic.Clause{-4, 3}, logic.Clause{-2, 4, 1})
	constraint.Vtree = must.Get(circuit.ReadVtree(strings.NewReader("vtree 7\nL 0 1\nL 2 2\nI 1 0 2\nL 4 3\nL 6 4\nI 5 4 6\nI 3 1 5")))
	p, rows := must.Get(New(constraint, budget)), []Row{row("0000")}
	for text, e := range enrolments {
		rows = append(rows, slices.Repeat([]Row{row(text)}, e.count)...)
	}
	if violating := p.Fit(rows, 0); !slices.Equal(violating, []int{0}) {
		t.Errorf("violating rows %v", violating)
	}
	return p
}

// allRows lists the rows over the first few values: 2 for the complete ones, 3 for those with gaps too.
func allRows(vars int, values Value) (rows []Row) {
	if vars == 0 {
		return []Row{nil}
	}
	for _, shorter := range allRows(vars-1, values) {
		for value := range values {
			rows = append(rows, append(slices.Clone(shorter), value))
		}
	}
	return rows
}

func TestCourseExample(t *testing.T) {
	p := course(t)
	e := p.NewEvaluator()
	for _, r := range allRows(4, 2) {
		expect(t, r.String(), math.Exp(e.LogProbability(r)), enrolments[r.String()].probability, 1e-12)
	}
	for i, marginal := range must.Get(e.Marginals(row("****"))) {
		expect(t, "marginal", marginal, []float64{0.30, 0.34, 0.82, 0.67}[i], 1e-12)
	}
	for given, want := range map[string]string{"****": "0011", "1***": "1100"} {
		r := row(given)
		expect(t, given, math.Exp(e.Complete(r)), enrolments[want].probability, 1e-12)
		if r.String() != want {
			t.Errorf("%s completes to %s, want %s", given, r, want)
		}
	}
	is := func(l logic.Lit) circuit.Formula { return clauses(4, logic.Clause{l}) }
	expect(t, "L given P", must.Get(p.Probability(is(1), is(3), budget)), 0.146341, 1e-6)
	expect(t, "K given A", must.Get(p.Probability(is(2), is(4), budget)), 0.185075, 1e-6)
	expect(t, "1100 given L", must.Get(p.Probability(clauses(4, logic.Clause{2}, logic.Clause{-3}), is(1), budget)), 0.48, 1e-12)
	if _, err := p.Probability(is(2), clauses(4, logic.Clause{-1}, logic.Clause{-3}), budget); !errors.Is(err, ErrImpossible) {
		t.Errorf("given the impossible: %v", err)
	}
}

func completes(complete, partial Row) bool {
	return slices.EqualFunc(complete, partial, func(a, b Value) bool { return a == b || b == Masked })
}

// noisyCopies draws rows in which each variable mostly equals the parity of the two before it.
func noisyCopies(random *rand.Rand, count, vars int, masked float64) (rows []Row) {
	for range count {
		r := make(Row, vars)
		for i := range r {
			r[i] = Value(random.IntN(2))
			if i >= 2 && random.Float64() < 0.8 {
				r[i] = r[i-1] ^ r[i-2]&Value(i%2)
			}
		}
		for i := range r {
			if random.Float64() < masked {
				r[i] = Masked
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func TestQueriesAgreeWithEnumeration(t *testing.T) {
	const vars = 5
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		clause := func() (c logic.Clause) {
			for _, v := range random.Perm(vars)[:2] {
				c = append(c, logic.Lit((v+1)*(1-2*random.IntN(2))))
			}
			return c
		}
		holds := func(c logic.Clause, r Row) bool {
			return slices.ContainsFunc(c, func(l logic.Lit) bool { return (r[l.Var()-1] == True) == (l > 0) })
		}
		known, asked := clause(), clause()
		space := Space{[][]int{{1, 2}, {3}, {4}, {5}}, clauses(vars, known)}
		p, _, err := Learn(t.Context(), space, noisyCopies(random, 300, vars, 0.2), budget)
		e := must.Get(p, err).NewEvaluator()
		joint, event := map[string]float64{}, 0.0
		for _, r := range allRows(vars, 2) {
			joint[r.String()] = math.Exp(e.LogProbability(r))
			if (joint[r.String()] > 0) != holds(known, r) {
				t.Fatalf("seed %d: %s has probability %v under %v", seed, r, joint[r.String()], known)
			}
			if holds(asked, r) {
				event += joint[r.String()]
			}
		}
		expect(t, "event", must.Get(p.Probability(clauses(vars, asked), clauses(vars), budget)), event, 1e-12)
		for _, partial := range allRows(vars, 3) {
			var sum, best, first float64
			for _, r := range allRows(vars, 2) {
				if probability := joint[r.String()]; completes(r, partial) {
					sum, best, first = sum+probability, max(best, probability), first+probability*float64(r[0])
				}
			}
			expect(t, "marginal", math.Exp(e.LogProbability(partial)), sum, 1e-12)
			if marginals, err := e.Marginals(partial); sum > 0 {
				expect(t, "conditional", must.Get(marginals, err)[0], first/sum, 1e-12)
			}
			completed := slices.Clone(partial)
			e.Complete(completed)
			expect(t, "completion", joint[completed.String()], best, 1e-12)
			if !completes(completed, partial) {
				t.Fatalf("%s completes to %s", partial, completed)
			}
		}
	}
}

func TestSamplesFollowTheConditional(t *testing.T) {
	const draws = 20_000
	e, random, seen := course(t).NewEvaluator(), rand.New(rand.NewPCG(1, 1)), map[string]float64{}
	for range draws {
		r := row("**1*")
		e.Sample(r, random)
		seen[r.String()]++
	}
	for text, count := range seen {
		expect(t, text, count/draws, enrolments[text].probability/0.82, 0.01)
	}
}

func meanLogLikelihood(p *PSDD, rows []Row) float64 {
	e, known, total := p.NewEvaluator(), map[string]float64{}, 0.0
	for _, r := range rows {
		if known[r.String()] == 0 {
			known[r.String()] = e.LogProbability(r)
		}
		total += known[r.String()]
	}
	return total / float64(len(rows))
}

func TestRowsCountTheSameTogetherAndOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, vars := range []int{1, 5, 40, 1500} { // the last is past the range of a float64
		rows, knowledge := noisyCopies(random, 8*lanes+3, vars, 0.3), clauses(vars, logic.Clause{1, logic.Lit(-vars)}, logic.Clause{logic.Lit(vars/2 + 1), -1})
		space := Booleans(knowledge)
		p := must.Get(space.build([][]int{{0, vars / 3}, {vars / 3, vars - 1}}, 1<<20))
		for i := range p.elements {
			// Some rows need an element that is too improbable for a dense pass.
			p.elements[i].logWeight -= random.Float64()
			if i == 1 {
				p.elements[i].logWeight = -900
			}
		}
		if !p.NewEvaluator().densePassPays(rows) {
			t.Fatalf("%d variables are not swept", vars)
		}
		counts, likelihood, violating := p.count(rows)
		for i := range rows {
			alone, logProbability, impossible := p.count(rows[i : i+1])
			likelihood -= logProbability
			if slices.Contains(violating, i) != (impossible != nil) {
				t.Errorf("%d variables: row %d is impossible only one way", vars, i)
			}
			for e, count := range alone {
				counts[e] -= count
			}
		}
		expect(t, "the difference in log-likelihood", likelihood, 0, 1e-6)
		expect(t, "the largest difference in a count", max(slices.Max(counts), -slices.Min(counts)), 0, 1e-8)
	}
}

func TestPairsScoreTheSameByBitmapsAndByRows(t *testing.T) {
	table := newTable([][]int{{1}, {2, 3}, {4, 5, 6}}, noisyCopies(rand.New(rand.NewPCG(3, 3)), 700, 6, 0))
	for i := range 9 {
		field, parent := i/3, i%3
		expect(t, "score", table.scorePair(field, parent), table.score(field, table.with(table.noContext(), parent)), 1e-9)
	}
}

func TestGapsCostLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	test := noisyCopies(random, 3000, 10, 0)
	score := func(masked float64) float64 {
		p, _, err := Learn(t.Context(), Booleans(clauses(10)), noisyCopies(random, 3000, 10, masked), budget)
		return meanLogLikelihood(must.Get(p, err), test)
	}
	expect(t, "with 30% masked", score(0.3), score(0), 0.1)
}

// published opens one of the field's benchmark files, which are not ours to ship.
func published(t *testing.T, name string) io.Reader {
	text := strings.NewReader(sharedtest.Read(t, "data/circuits/"+name))
	if strings.HasSuffix(name, ".gz") {
		return must.Get(gzip.NewReader(text))
	}
	return text
}

func TestPublishedModels(t *testing.T) {
	for name, want := range map[string]float64{
		"nltcs.clt.psdd": -6.759045, "nltcs.psdd": -6.044764, "plants.psdd.gz": -13.354223, "msnbc.psdd.gz": -6.051873,
	} {
		data, _, _ := strings.Cut(name, ".")
		p := must.Get(Read(published(t, "psdd/"+name)))
		expect(t, name, meanLogLikelihood(p, rowsOf(published(t, "density/"+data+".test.data.gz"))), want, 1e-6)
	}
}

func TestLearningBeatsChowLiu(t *testing.T) {
	for data, chowLiu := range map[string]float64{"nltcs": -6.759045, "plants": -16.524015} {
		train := rowsOf(published(t, "density/"+data+".train.data.gz"))
		p, _, err := Learn(t.Context(), Booleans(clauses(len(train[0]))), train, budget)
		got := meanLogLikelihood(must.Get(p, err), rowsOf(published(t, "density/"+data+".test.data.gz")))
		if got < chowLiu+0.5 {
			t.Errorf("%s: %v, against %v", data, got, chowLiu)
		}
	}
}

func written(p *PSDD) string {
	var file strings.Builder
	return must.Get(&file, p.Write(&file)).String()
}

func TestFileReadsBackAsWritten(t *testing.T) {
	p := course(t)
	again := must.Get(Read(strings.NewReader(written(p))))
	for _, r := range allRows(4, 2) {
		expect(t, r.String(), math.Exp(again.NewEvaluator().LogProbability(r)), enrolments[r.String()].probability, 1e-12)
	}
	if m, nodes, err := circuit.Compile(budget, again.Support()); err != nil || m.Count(nodes[0]).Int64() != 9 {
		t.Errorf("the support is not the 9 enrolments: %v", err)
	}
}

const twoVariables = "psdd 4\nL 0 0 1\nL 1 0 -1\nT 2 2 2 -0.5\n"

func TestBrokenFilesNameTheFault(t *testing.T) {
	for last, want := range map[string]string{
		"":                          "line 4: the last node does not cover each of the 2 variables",
		"D 3 1 2 0 2 -1 2 0 -1":     "line 5: element 2 does not split",
		"D 3 1 2 0 2 -0.1 1 2 -0.1": "line 5: the weights sum to 1.81",
		"D 3 1 2 0 2 0.5 1 2 0.5":   "line 5: expected the logarithm of a probability",
		"D 3 1 1 0 2 NaN":           "line 5: expected the logarithm of a probability",
		"D 3 1 2 0 2 -0.1":          "line 5: the line ends before a node",
	} {
		if _, err := Read(strings.NewReader(twoVariables + last)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", last, err, want)
		}
	}
}

func TestRowsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{"01*1", "0,1,,1", "0 1 ? 1\r\n", "\ufeff0;1;*;1", "0\t1\t\t1\n\n", `"0", "1.0", "", "1"`} {
		if got := row(text).String(); got != "01*1" {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(twoVariables + "D 3 1 2 0 2 -0.6931 1 2 -0.6932\n")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Read(strings.NewReader(text)); err == nil {
			r := slices.Repeat(Row{Masked}, p.Vars())
			p.NewEvaluator().Complete(r)
			if slices.Contains(r, Masked) {
				t.Error("no completion")
			}
			must.Get(Read(strings.NewReader(written(p))))
		}
	})
}

func FuzzReadRows(f *testing.F) {
	f.Add("01*\n1,,0\n")
	f.Fuzz(func(t *testing.T, text string) {
		for r, err := range ReadRows(strings.NewReader(text), 3) {
			if err == nil && len(r) != 3 {
				t.Errorf("row %s", r)
			}
		}
	})
}

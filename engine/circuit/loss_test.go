package circuit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pacstream/engine/logic"
	"pacstream/engine/must"
)

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

func allNear(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return near(a, b, tolerance) })
}

func (t table) weigh(weight func(logic.Lit) float64) (sum float64) {
	for assignment := range 1 << tableVars {
		product := float64(t >> assignment & 1)
		for v := range logic.Lit(tableVars) {
			product *= weight((v + 1) * logic.Lit(assignment>>v&1*2-1))
		}
		sum += product
	}
	return sum
}

func (t table) probability(p []float64) float64 {
	return t.weigh(func(l logic.Lit) float64 {
		if l < 0 {
			return 1 - p[-l-1]
		}
		return p[l-1]
	})
}

func score(m *Manager, n Node, scale Scale, outputs ...float64) (loss float64, gradient []float64) {
	losses, gradient := make([]float64, 1), make([]float64, len(outputs))
	must.Get(m.Loss(n)).NewScorer(scale).Score(outputs, losses, gradient)
	return losses[0], gradient
}

func randomOutputs(seed uint64, count int) []float64 {
	random := rand.New(rand.NewPCG(seed, 6))
	outputs := make([]float64, count)
	for i := range outputs {
		outputs[i] = random.Float64()
	}
	return outputs
}

func TestKnownLosses(t *testing.T) {
	m, n := compiled(t, must.Get(ExactlyOne(3)))
	for _, c := range []struct{ p, want []float64 }{
		{[]float64{0.1, 0.7, 0.3}, []float64{0.543, 0.610646, 0.681400, -0.534070, 0.718232}},
		{[]float64{0.9, 0.05, 0.05}, []float64{0.82175, 0.196319, -0.982659, 0.930940, 0.930940}},
	} {
		loss, gradient := score(m, n, Probabilities, c.p...)
		if got := append([]float64{math.Exp(-loss), loss}, gradient...); !allNear(got, c.want, 1e-6) {
			t.Errorf("%v: probability, loss and gradient %v, want %v", c.p, got, c.want)
		}
	}
	m, n = compiled(t, cornerPaths(4))
	if loss, _ := score(m, n, Probabilities, slices.Repeat([]float64{0.5}, 24)...); !near(loss, 11.420597, 1e-7) {
		t.Errorf("paths: loss %v", loss)
	}
	if _, err := m.Loss(False); !errors.Is(err, ErrUnsatisfiable) {
		t.Errorf("false: %v", err)
	}
}

func TestScorerAgreesWithEnumeration(t *testing.T) {
	const rows = 11
	for seed := range uint64(10) {
		m, nodes, tables := randomFunctions(seed)
		outputs := randomOutputs(seed, rows*tableVars)
		losses, gradients := make([]float64, rows), make([]float64, len(outputs))
		for i, n := range nodes {
			if n == False {
				continue
			}
			loss := must.Get(m.Loss(n))
			s := loss.NewScorer(Probabilities)
			s.Score(outputs, losses, gradients)
			for row := range rows {
				p := outputs[row*tableVars:][:tableVars]
				probability := tables[i].probability(p)
				var slopes, logits, logitSlopes []float64
				for v := range p {
					at := func(x float64) float64 { return tables[i].probability(slices.Replace(slices.Clone(p), v, v+1, x)) }
					slopes, logits = append(slopes, (at(0)-at(1))/probability), append(logits, math.Log(p[v]/(1-p[v])))
					logitSlopes = append(logitSlopes, p[v]-p[v]*at(1)/probability)
				}
				check := func(way string, loss float64, got, want []float64) {
					if !near(loss, -math.Log(probability), 1e-9) || !allNear(got, want, 1e-9) {
						t.Fatalf("seed %d, %s: %v and %v, want %v and %v", seed, way, loss, got, -math.Log(probability), want)
					}
				}
				gradient := gradients[row*tableVars:][:tableVars]
				check("batch", losses[row], gradient, slopes)
				check("logarithms", s.inLogs(p, gradient), gradient, slopes)
				check("logits in logarithms", loss.NewScorer(Logits).inLogs(logits, gradient), gradient, logitSlopes)
				direct, gradient := score(m, n, Logits, logits...)
				check("logits", direct, gradient, logitSlopes)

				best, decoded := make([]bool, tableVars), 0
				s.Decode(p, best)
				for v, set := range best {
					if set {
						decoded |= 1 << v
					}
				}
				for other := 0; row == 0 && other < 1<<tableVars; other++ {
					if (tables[i] & (1 << other)).probability(p) > (tables[i] & (1 << decoded)).probability(p) {
						t.Fatalf("seed %d: decoded %b, but %b is likelier", seed, decoded, other)
					}
				}
			}
		}
	}
}

func TestTinyProbabilitiesStayFinite(t *testing.T) {
	m, n := compiled(t, must.Get(Ranking(4)))
	loss, gradient := score(m, n, Probabilities, slices.Repeat([]float64{1e-200}, 16)...)
	if !near(loss, 800*math.Ln10-math.Log(24), 1e-12) || !near(gradient[0], -0.25e200, 1e-9) {
		t.Errorf("probabilities: loss %v, slope %v", loss, gradient[0])
	}
	loss, gradient = score(m, n, Logits, slices.Repeat([]float64{5000}, 16)...)
	if !near(loss, 12*5000-math.Log(24), 1e-12) || !near(gradient[0], 0.75, 1e-9) {
		t.Errorf("logits: loss %v, slope %v", loss, gradient[0])
	}
	loss, gradient = score(m, n, Probabilities, make([]float64, 16)...)
	if math.IsInf(loss, 0) || loss < 2000 || !near(gradient[0], -0.25/leastProbability, 1e-9) {
		t.Errorf("zeros: loss %v, slope %v", loss, gradient[0])
	}
}

func TestEquivalentConstraintsHaveEqualLoss(t *testing.T) {
	p := randomOutputs(1, 3)
	m, n := compiled(t, must.Get(ExactlyOne(3)))
	want, _ := score(m, n, Probabilities, p...)
	clauses := CNF(logic.CNF{Vars: 3, Clauses: []logic.Clause{{1, 2, 3}, {-1, -2}, {-1, -3}, {-2, -3}}})
	clauses.Vtree = NewVtree(pair(balancedOver([]int{3, 1}), &Shape{Variable: 2}))
	m, n = compiled(t, clauses)
	if got, _ := score(m, n, Probabilities, p...); !near(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStrongerConstraintsHaveNoLessLoss(t *testing.T) {
	m, nodes, _ := randomFunctions(1)
	p := randomOutputs(2, tableVars)
	for _, a := range nodes {
		for _, b := range nodes {
			if a != False && m.implies(a, b) {
				stronger, _ := score(m, a, Probabilities, p...)
				if weaker, _ := score(m, b, Probabilities, p...); stronger < weaker {
					t.Fatalf("%v is below %v", stronger, weaker)
				}
			}
		}
	}
}

func TestModelsHaveNoLoss(t *testing.T) {
	m, n := compiled(t, course)
	for a := range 16 {
		loss, _ := score(m, n, Probabilities, float64(a&1), float64(a>>1&1), float64(a>>2&1), float64(a>>3))
		if (loss == 0) != m.holds(n, a) {
			t.Errorf("%04b: loss %v", a, loss)
		}
	}
}

func TestLossesAddOverDisjointVariables(t *testing.T) {
	m := NewManager(NewVtree(balancedOver([]int{1, 4, 2, 5, 3, 6})), 1000)
	a, b := m.Between(1, 1, m.Variables([]int{1, 2, 3})), m.Clause(logic.Clause{4, -5, 6})
	loss := func(n Node) float64 { l, _ := score(m, n, Probabilities, randomOutputs(3, 6)...); return l }
	if !near(loss(m.And(a, b)), loss(a)+loss(b), 1e-12) {
		t.Errorf("%v is not %v + %v", loss(m.And(a, b)), loss(a), loss(b))
	}
}

func BenchmarkScore(b *testing.B) {
	const rows = 1024
	m, n := compiled(b, must.Get(must.Get(Grid(4, 4)).Path("", "")))
	s := must.Get(m.Loss(n)).NewScorer(Probabilities)
	outputs, losses, gradient := randomOutputs(4, rows*s.Vars()), make([]float64, rows), make([]float64, rows*s.Vars())
	b.ReportAllocs()
	for b.Loop() {
		s.Score(outputs, losses, gradient)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

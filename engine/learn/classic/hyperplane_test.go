package classic

import (
	"math"
	"math/rand/v2"
	"testing"

	"pacstream/engine/learn"
	"pacstream/engine/learn/learntest"
)

// points draws x and y on different scales, and a z that does not matter and is often masked.
func points(random *rand.Rand, count int, noise float64) []learn.Example[Point] {
	examples := make([]learn.Example[Point], count)
	for i := range examples {
		p := Point{10 * random.Float64(), 1000 + 50*random.Float64(), random.NormFloat64()}
		if random.IntN(3) == 0 {
			p[2] = math.NaN()
		}
		examples[i] = learn.Example[Point]{Instance: p, Label: p[0]-0.1*p[1] < -97 != (random.Float64() < noise)}
	}
	return examples
}

var plane = Hyperplane{[]string{"x", "y", "z"}}

func TestFindsTheLineInThePlane(t *testing.T) {
	h, err := plane.Learn(t.Context(), points(learntest.Seeded(1), 2000, 0))
	if err != nil || h.String() != "x - 0.1 * y < -97" {
		t.Errorf("got %v, %v", h, err)
	}
	h, err = plane.Learn(t.Context(), points(learntest.Seeded(1), 2000, 0.05))
	if err != nil || learn.Test(h.Classify, points(learntest.Seeded(2), 2000, 0)).Right < 1960 {
		t.Errorf("with noise: got %v, %v", h, err)
	}
}

func TestPointsThatTellNothingGiveAConstant(t *testing.T) {
	for want, label := range map[string]bool{"true": true, "false": false} {
		examples := []learn.Example[Point]{{Instance: Point{1, math.NaN(), 1e308}, Label: label}, {Instance: Point{1, math.NaN(), -1e308}, Label: label}}
		if h, err := plane.Learn(t.Context(), examples); err != nil || h.String() != want {
			t.Errorf("got %v, %v, want %s", h, err, want)
		}
	}
}

func TestTheVCBoundIsKept(t *testing.T) {
	const runs, delta = 60, 0.05
	missed := 0
	for seed := range runs {
		random, noise := learntest.Seeded(seed), 0.04*float64(seed%2)
		examples := points(random, 400+10*seed, noise)
		h, err := plane.Learn(t.Context(), examples)
		if err != nil {
			t.Fatal(err)
		}
		promise := h.(Inequality).VC().Promise(learn.Test(h.Classify, examples), delta)
		actual := 1 - float64(learn.Test(h.Classify, points(random, 2000, noise)).Right)/2000
		if actual > promise || promise > 0.5 {
			t.Errorf("seed %d: %s errs on %f, and promised %f", seed, h, actual, promise)
		}
		if actual > 0 {
			missed++
		}
	}
	if missed == 0 {
		t.Error("no rule erred, so the promise was not put to the test")
	}
}

// With d = 3, m = 1,000 and δ = 0.05, ln Π(2m) = 3·ln(2000e/3) = 22.507.
func TestVCCheckValues(t *testing.T) {
	lines := learn.VC{Dimension: 3}
	perfect, flawed := lines.Promise(learn.Score{Right: 1000}, 0.05), lines.Promise(learn.Score{Right: 900, Wrong: 50, Abstained: 50}, 0.05)
	if math.Abs(perfect-0.07758) > 1e-4 || math.Abs(flawed-0.27381) > 1e-4 || lines.Needed(perfect, 0.05) != 1000 {
		t.Errorf("promises %f and %f, from %d examples", perfect, flawed, lines.Needed(perfect, 0.05))
	}
}

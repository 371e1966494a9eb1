package bitmap

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSureSignsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	values := []float64{0, 1, -1, 0.1, 0.2, -0.3, 3, 1e16, -1e16, 1e308, -1e308, 5e-324, math.Inf(1), math.NaN()}
	coefficients, sureRows := values[:9], 0
	for range 200 {
		constant, terms := coefficients[random.IntN(len(coefficients))], make([]Term, 1+random.IntN(5))
		for i := range terms {
			numbers := make([]float64, BlockRows)
			for row := range numbers {
				numbers[row] = values[random.IntN(len(values))]
			}
			terms[i] = NewTerm(coefficients[random.IntN(len(coefficients))], numbers[:100])
		}
		positive, sure, portablePositive, portableSure := New(100), New(100), New(100), New(100)
		Signs(constant, terms, positive, sure)
		signsPortable(constant, tolerance(terms), leastSure, terms, portablePositive[:2], portableSure[:2])
		if !slices.Equal(positive, portablePositive) || !slices.Equal(sure, portableSure) {
			t.Fatalf("the kernels differ on %v + %v", constant, terms)
		}
		for row := range sure.Ones(0, 100) {
			exact := new(big.Rat).SetFloat64(constant)
			for _, term := range terms {
				exact.Add(exact, new(big.Rat).Mul(new(big.Rat).SetFloat64(term.coefficient), new(big.Rat).SetFloat64(term.numbers[row])))
			}
			sureRows++
			if exact.Sign() == 0 || positive.Get(row) != (exact.Sign() > 0) {
				t.Fatalf("row %d of %v + %v is wrongly sure", row, constant, terms)
			}
		}
	}
	if sureRows < 5000 {
		t.Errorf("only %d rows were sure", sureRows)
	}
}

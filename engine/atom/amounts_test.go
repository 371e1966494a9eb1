package atom

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestSumsOfAmountsThatMostlyTieAreExact(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(1, 1)), make([]map[string]string, 2000)
	for row := range rows {
		x, y := big.NewRat(random.Int64N(1e6)<<(row/100*2), 100), big.NewRat(random.Int64N(1e4)-5000, 100)
		if random.IntN(10) == 0 {
			y = rational(awkward[random.IntN(len(awkward))])
		}
		z := new(big.Rat).Add(x, new(big.Rat).Add(new(big.Rat).Add(y, y), big.NewRat(3, 1)))
		if random.IntN(4) == 0 {
			z.Add(z, rational([]string{"0.01", "-0.01", "0.001", "1e-12", "-1e-20"}[random.IntN(5)]))
		}
		rows[row] = map[string]string{"x": x.FloatString(2), "y": y.FloatString(300), "z": z.FloatString(300)}
	}
	b := newBench(t, []string{"z = x + 2 * y + 3", "z - 3 > x + y + y"}, len(rows), func(field string, row int) string { return rows[row][field] })
	for i, e := range b.predicates {
		for row, values := range rows {
			cell := func(field string) string { return values[field] }
			if want := e.Op.Accepts(exactly(e.Args[0], cell).Cmp(exactly(e.Args[1], cell))); b.value(i, row) != strconv.FormatBool(want) {
				t.Fatalf("%s on %v is not %t", e.Brief(), values, want)
			}
		}
	}
}

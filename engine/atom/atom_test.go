package atom

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/derive"
	"pacstream/engine/lang"
)

// bench holds predicates and a batch for them.
type bench struct {
	predicates []*lang.Expr
	table      *Table
	reader     *Reader
	batch      *column.Batch
}

// newBench fills the batch with what cell gives for each field and row, where the empty string is masked.
func newBench(t testing.TB, predicates []string, rows int, cell func(field string, row int) string) bench {
	t.Helper()
	var b bench
	for _, text := range predicates {
		e, err := lang.Parse(lang.Source{Text: text})
		if err != nil {
			t.Fatal(text, err)
		}
		b.predicates = append(b.predicates, e)
	}
	types, err := lang.Check(nil, b.predicates)
	if err == nil {
		b.table, err = NewTable(derive.New(types, nil), nil, b.predicates)
	}
	if err != nil {
		t.Fatal(err)
	}
	var schema column.Schema
	b.reader = b.table.NewReader(&schema)
	b.batch = column.NewBatch(&schema)
	for row := range rows {
		for i := range b.batch.Columns {
			c := &b.batch.Columns[i]
			if !c.Derived {
				store(c, row, cell(c.Path.String(), row))
			}
		}
		b.batch.Accept(0)
	}
	b.batch.Seal()
	b.reader.Read(b.batch)
	return b
}

func rational(text string) *big.Rat {
	number, _ := new(big.Rat).SetString(text)
	return number
}

func store(c *column.Column, row int, text string) {
	switch nearest, _ := strconv.ParseFloat(text, 64); {
	case text == "":
	case c.Kind == column.Text:
		c.PutText(row, []byte(text))
	case rational(strconv.FormatFloat(nearest, 'g', -1, 64)).Cmp(rational(text)) == 0:
		c.PutNumber(row, nearest)
	default:
		c.PutLong(row, nearest, []byte(text))
	}
}

// value is "true", "false" or "unknown".
func (b bench) value(predicate, row int) string {
	test := b.table.Tests(b.predicates[predicate])[0]
	class := b.reader.Class(b.table.Variables[test.Variable], row)
	if class == Masked {
		return "unknown"
	}
	return strconv.FormatBool(slices.ContainsFunc(test.Ranges, func(r Range) bool { return r.From <= class && class < r.To }))
}

// awkward numbers share floats, or sit at the edges of what words and floats hold.
var awkward = strings.Fields(`0 -0.0 1 -1 2 3 0.1 0.2 0.3 0.30000000000000004 0.30000000000000001 0.299999999999999999 19.99 59.97 1e-7 1.5E+3
	0.3333333333333333 0.33333333333333333333 0.33333333333333333334 9007199254740992 9007199254740993 9007199254740994 1e300 1e-300
	228930314431312345 228930314431312346 228930314431312350 -228930314431312345 9223372036854775807 -9223372036854775808
	18446744073709551615 18446744073709551614 4294967296 123456789.123456 0.000001234 1e22 1e23`)

func exactly(e *lang.Expr, cell func(field string) string) *big.Rat {
	switch {
	case e.Op == lang.Field:
		return rational(cell(e.Path.String()))
	case e.Op == lang.Negate:
		return lang.Apply(lang.Subtract, new(big.Rat), exactly(e.Args[0], cell))
	case e.Op.Arithmetic():
		return lang.Apply(e.Op, exactly(e.Args[0], cell), exactly(e.Args[1], cell))
	}
	return e.Value
}

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var predicates []string
		for range 1 + random.IntN(150) {
			constant := pick(pick(awkward...), pick(awkward...), "1 / 3")
			op := pick(" = ", " < ", " <= ", " > ", " >= ")
			predicates = append(predicates, pick("x"+op+constant, constant+op+"x", "x in ("+constant+", "+pick(awkward...)+")", "x"+op+"y",
				"x"+pick(" + ", " - ", " * ", " / ")+pick("y", "-y", "(y - z)", constant)+op+pick("z", "y", "x * z / z", "x + y - z", "3 * (y + 0.1) - z / 7", "y / (2 - 2)", constant)))
		}
		rows := make([]map[string]string, 100)
		for row := range rows {
			from := append(slices.Clone(awkward[:random.IntN(len(awkward))]), "", "0.3")
			rows[row] = map[string]string{"x": pick(awkward...), "y": pick(from...), "z": pick(from...)}
		}
		b := newBench(t, append(predicates, "x < y", "y < z"), len(rows), func(field string, row int) string { return rows[row][field] })
		for i, e := range b.predicates {
			for row, values := range rows {
				want, cell := "false", func(field string) string { return values[field] }
				for _, other := range e.Args[1:] {
					if left, right := exactly(e.Args[0], cell), exactly(other, cell); left == nil || right == nil {
						want = "unknown"
					} else if e.Op.Accepts(left.Cmp(right)) {
						want = "true"
					}
				}
				if got := b.value(i, row); got != want {
					t.Fatalf("seed %d: %s on %v is %s", seed, e.Brief(), values, got)
				}
			}
		}
	}
}

func TestLookupFindsEachListedText(t *testing.T) {
	for _, texts := range []int{1, 3, 300} { // a few are compared with every row, and many looked up
		checkLookup(t, texts)
	}
}

func checkLookup(t *testing.T, texts int) {
	word := func(i int) string {
		return strings.Repeat("\x00é", i%8) + strconv.Itoa(i/8) + strings.Repeat("\x00", i%2)
	}
	var predicates, listed []string
	for i := range texts {
		predicates, listed = append(predicates, "s = "+lang.Quote(word(i))), append(listed, lang.Quote(word(2*i)))
	}
	b := newBench(t, append(predicates, "s in ("+strings.Join(listed, ",")+")"), 700, func(_ string, row int) string { return word(row) })
	for row := range 700 {
		for i := range b.predicates {
			if want := i == row && i < texts || i == texts && row%2 == 0 && row < 2*texts; b.value(i, row) != strconv.FormatBool(want) {
				t.Fatalf("%d texts: predicate %d, row %d", texts, i, row)
			}
		}
	}
}

func thousand(format string, first int) string {
	items := make([]string, 1000)
	for i := range items {
		items[i] = fmt.Sprintf(format, first+2*i)
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func TestLongListsTakeOneBit(t *testing.T) {
	if b := newBench(t, []string{"x in " + thousand("%d", 0), "s in " + thousand(`"%d"`, 0)}, 0, nil); b.table.Bits != 2 {
		t.Errorf("%d bits", b.table.Bits)
	}
}

func TestUntypedFieldsEqualAsTextOrAsNumbers(t *testing.T) {
	pairs := [][3]string{
		{"1.0", "1", "true"}, {"1e3", "1000", "true"}, {"-0", "0.0", "true"}, {"abc", "abc", "true"},
		{"007", "7", "false"}, {"1", "1 ", "false"}, {"228930314431312345", "228930314431312346", "false"}, {"", "", "unknown"},
	}
	b := newBench(t, []string{"a = b"}, len(pairs), func(field string, row int) string { return pairs[row][field[0]-'a'] })
	for row, pair := range pairs {
		if got := b.value(0, row); got != pair[2] {
			t.Errorf("%q = %q is %s", pair[0], pair[1], got)
		}
	}
}

const firstID = 228930314431312345

var everyday = map[string]string{
	"threshold": "price > 20", "text": `code in ("C1", "C7")`, "pair": "price < total", "inequality": "price * qty < 500",
	"equation": "total = price * qty", "id": "id = 228930314431312345", "id pair": "id <= next", "id arithmetic": "id + 1 = next",
	"1000 ids": "id in " + thousand("%d", firstID), "1000 texts": "code in " + thousand(`"C%d"`, 0), "regexp": `matches(code, "^C\d$")`,
}

func everydayCell(field string, row int) string {
	n := row * 7919 % 3001
	cents, qty := 99+n, 1+n%7
	return map[string]string{
		"price": fmt.Sprintf("%d.%02d", cents/100, cents%100), "qty": strconv.Itoa(qty), "total": fmt.Sprintf("%d.%02d", cents*qty/100, cents*qty%100),
		"id": strconv.Itoa(firstID + n), "next": strconv.Itoa(firstID + n + 1), "code": "C" + strconv.Itoa(n%20),
	}[field]
}

func TestEverydayPredicatesAllocateNothing(t *testing.T) {
	for name, predicate := range everyday {
		b := newBench(t, []string{predicate}, 200, everydayCell)
		if allocations := testing.AllocsPerRun(3, func() { b.reader.Read(b.batch) }); allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, predicate := range everyday {
		b.Run(name, func(b *testing.B) {
			given := newBench(b, []string{predicate}, column.MaxRows, everydayCell)
			for b.Loop() {
				given.reader.Read(given.batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*column.MaxRows), "ns/record")
		})
	}
}

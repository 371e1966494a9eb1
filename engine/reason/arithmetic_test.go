package reason

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
)

// parseRecord reads "x=1 y=2". Times and durations are in microseconds.
func parseRecord(text string) record {
	r := record{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		r[name] = value
	}
	return r
}

// split reads conditions that are set apart by semicolons.
func split(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ';' })
}

// judgeOne judges one record by one rule. The fields n and m are integers.
func judgeOne(t *testing.T, knowledge, rule, shown string) *Judge {
	t.Helper()
	declared := []lang.Declaration{{Name: source(0, "n"), Type: "integer"}, {Name: source(0, "m"), Type: "integer"}}
	j, _ := newProblem(t, declared, split(knowledge), []string{rule}).judge(t, nodeBudget, []record{parseRecord(shown)})
	return j
}

func TestArithmeticOnMaskedNumbers(t *testing.T) {
	for _, c := range []struct {
		knowledge, rule, record string
		want                    Result
		system                  string
	}{
		{"total = net + tax", "total <= 1000", "net=10 tax=2", Proved, ""},
		{"total = net + tax", "total <= 1000", "net=10", Unknown, ""},
		{"total = net + tax; tax >= 0", "total <= 1000", "net=1000.01", Refuted, ""},
		{"total = net + tax; tax >= 0", "total < 0.3", "net=0.3", Refuted, ""},
		{"total = net + tax", "total = 0.3", "net=0.1 tax=0.2", Proved, ""},
		{"total = net + tax", "total > 12345678901234567890", "net=12345678901234567890 tax=0.001", Proved, ""},
		{"total = net + tax", "total <= 0.3", "net=0.1 tax=0.20000000000000000001", Refuted, ""},
		{"total = net + tax", "total <= 0.3", "net=0.1 tax=0.20000000000000004", Refuted, ""},
		{"b <= 10", "b + 1 < 20", "", Proved, ""},
		{"", "x < y and y < z -> x < z", "", Proved, ""},
		{"x < y", "y > 5 => x < 0", "x=7", Refuted, ""},
		{"x < y", "y < 5 => x < 0", "x=7", OutOfScope, ""},
		{`s = "a" -> x <= y; s = "b" -> x <= y + 1; s in ("a", "b")`, "x < 4", "y=2", Proved, ""},
		{`s = "a" -> x <= y; s = "b" -> x <= y + 1; s in ("a", "b")`, "x < 3", "y=2", Unknown, ""},
		{`s = "a" -> x <= y; s = "b" -> x <= y + 1; s in ("a", "b")`, "x < 3", "y=2 s=a", Proved, ""},
		{"sent - paid <= 2d; paid - placed <= 1d", "sent - placed < 4d", "placed=1700000000000000", Proved, ""},
		{"sent - paid <= 2d; paid - placed <= 1d", "sent - placed < 3d", "placed=1700000000000000", Unknown, ""},
		{"abs(total - net - tax) <= 0.005", "total <= 12.005", "net=10 tax=2", Proved, ""},
		{"abs(total - net - tax) <= 0.005", "total < 12.005", "net=10 tax=2", Unknown, ""},
		{"", "max(x, y) >= min(x, 3)", "", Proved, ""},
		{"", "abs(x) < y", "y=0", Refuted, ""},
		{"abs(sent - placed) <= 1h", "sent - placed < 2h", "", Proved, ""},
		{"", "floor(x) <= x and x < floor(x) + 1", "", Proved, LinearRelaxation},
		{"x > 2.5", "ceil(x) >= 3", "", Proved, ""},
		{"total = round(price * qty, 2)", "total <= 3.31", "price=1.1 qty=3", Proved, LinearRelaxation},
		{"total = round(price * qty, 2); qty <= 3", "total <= 3.31", "price=1.1", Proved, LinearRelaxation},
		{"total = net + coalesce(tax, 0); tax > 1", "total = 10", "net=10", Proved, ""},
		{"", "len(s) + x >= 2", "x=2", Proved, LinearRelaxation},
		{"", "hour(at) + x <= 25", "x=2", Proved, LinearRelaxation},
		{"", "hour(at) + x <= 25", "x=3", Unknown, LinearRelaxation},
		{"total = price * qty; qty >= 1", "total >= 5", "price=5", Proved, LinearRelaxation},
		{"total = price * qty; qty >= 1", "total >= 5", "price=-5", Refuted, LinearRelaxation},
		{"", "total = price * qty", "total=3 qty=0", Refuted, LinearRelaxation},
		{"distance / hours <= 900; hours > 0", "hours >= 2", "distance=1800", Proved, LinearRelaxation},
		{"distance / hours <= 900; hours >= 0", "hours >= 2", "distance=1800", Unknown, LinearRelaxation},
		{"x / y <= 1", "x <= 1", "y=0", Unknown, LinearRelaxation},
		{"n < m", "n + 1 <= m", "", Proved, LinearRelaxation},
		{"", "2 * n = m", "m=3", Unknown, LinearRelaxation},
		{"", "x % 2 = 5", "", Unknown, LinearRelaxation},
		{`s = "A"`, `lower(s) = "a"`, "", Unknown, FreePropositions},
		{`matches(s, "^a") -> x > 1; s = "ab"`, "x > 0", "", Unknown, FreePropositions},
		{"", `has(s) -> matches(s, "^a")`, "s=ab", Proved, ""},
		{"", "n + 1 = m", "m=3", Unknown, ""},
		{"x + 1 <= y", "y < 1e300", "x=+Inf", Unknown, ""},
		{"a + b + c + d + e + f + g + h + i + j + k + l + o = total", "total > 0", "", Unknown, LinearArithmetic},
	} {
		j := judgeOne(t, c.knowledge, c.rule, c.record)
		if got, system := j.Outcome(0).At(0), j.program.ProofSystem(0); got != c.want || system != c.system || j.Contradictions().Get(0) {
			t.Errorf("%v: %v by %q", c, got, system)
		}
		if x := j.Explain(0, 0); (x.Argument != nil) != (c.want != Unknown) {
			t.Errorf("%v: explained as %+v", c, x)
		}
	}
}

func TestArithmeticNamesTheLinesThatARecordBreaks(t *testing.T) {
	const knowledge = "total = net + tax; tax >= 0; net <= 100; fee >= 0; rebate = rate * net; a or b"
	for shown, want := range map[string]string{
		"total=5 net=7":                   "[0 1]",
		"total=5 net=4":                   "[]",
		"net=0 rebate=1":                  "[4]",
		"total=5 net=0 tax=-1 rebate=1":   "[0 1 4]",
		"total=5 net=7 rebate=1 rate=0.5": "[4]",
	} {
		j, broken := judgeOne(t, knowledge, "total < 3", shown), []int{}
		for line := range j.Broken() {
			broken = append(broken, line)
		}
		if fmt.Sprint(broken) != want || j.Contradictions().Get(0) != (want != "[]") {
			t.Errorf("%s breaks %v", shown, broken)
		}
	}
}

func TestRulesKnowWhatArithmeticTiesThemTo(t *testing.T) {
	p := judgeOne(t, "total = net + tax; x < y; tax >= 0", "total >= net", "").program
	if fmt.Sprint(p.LinesOf(0)) != "[0 2]" || !p.Follows(0) || !p.UsesKnowledge(0) || p.SharesAtomWithKnowledge(0) {
		t.Errorf("lines %v, follows %v", p.LinesOf(0), p.Follows(0))
	}
	if judgeOne(t, "total = net + tax; tax >= 0", "total > net", "").program.Follows(0) {
		t.Error("the tax may be zero")
	}
}

func TestContradictoryArithmeticIsRefused(t *testing.T) {
	p := newProblem(t, nil, split("x < y;w > 0;y + 1 < z;z < x + w;z <= x"), nil)
	_, err := Compile(p.types, p.knowledge, nil)
	if want := "line 1: the knowledge contradicts itself; no record can satisfy:\n  line 1: x < y\n  line 3: y + 1 < z\n  line 5: z <= x"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestEquationsThatAreOffByRounding(t *testing.T) {
	for shown, want := range map[string]bool{
		"price=1.1 qty=3 total=3.3000000000000003": true, "price=1.1 qty=3 total=3.3": false, "price=1.1 qty=3 total=3.31": false,
		"price=1.1 qty=3": false, "price=1000000000000000 qty=3 total=3000000000000001": false,
	} {
		j := judgeOne(t, "", "total = price * qty", shown)
		if misses := j.Explain(0, 0).NearMisses; j.OffByRounding(0).Get(0) != want || (misses != nil) != want || want && misses[0].By.Cmp(big.NewRat(3, 1e16)) != 0 {
			t.Errorf("%s: %v", shown, misses)
		}
	}
}

// Each record has another pattern, and most are past the budget.
func TestATangleIsSoundAndTheSameInAnyBatch(t *testing.T) {
	const fields = 50
	random := rand.New(rand.NewPCG(1, 1))
	var knowledge []string
	for range 200 {
		f := random.Perm(fields)
		knowledge = append(knowledge, fmt.Sprintf("%d * x%d + x%d <= 2 * x%d + 400", 1+random.IntN(3), f[0], f[1], f[2]))
	}
	limits := []int{50, 300, 1000}
	p := newProblem(t, nil, knowledge, []string{"x0 <= 50", "x1 <= 300", "x2 <= 1000"})
	records, truths := make([]record, 200), make([][]int, 200)
	for i := range records {
		records[i] = record{}
		for field := range fields {
			truths[i] = append(truths[i], random.IntN(100))
			if random.IntN(10) > 3 {
				records[i][fmt.Sprint("x", field)] = fmt.Sprint(truths[i][field])
			}
		}
	}
	records[0] = record{"x3": "1e6"}
	for field := 20; field < fields; field++ {
		records[0][fmt.Sprint("x", field)] = "0"
	}
	j, _ := p.judge(t, nodeBudget, records)
	var schema column.Schema
	single, settled := j.program.NewJudge(&schema), 0
	for row := len(records) - 1; row > 0; row-- {
		single.Judge(batchOf(&schema, records[row:row+1]))
		for rule, limit := range limits {
			got := j.Outcome(rule).at(row)
			if truth := map[bool]Result{true: Proved, false: Refuted}[truths[row][rule] <= limit]; !got[truth] || got != single.Outcome(rule).at(0) {
				t.Errorf("row %d, rule %d: %v", row, rule, got)
			}
			if records[row][fmt.Sprint("x", rule)] == "" && got.result() == Proved {
				settled++
			}
		}
	}
	blamed := 0
	for range j.Broken() {
		blamed++
	}
	over := j.OverBudget(0).Count(0, j.rows)
	if settled < 100 || over == 0 || blamed == 0 || j.Contradictions().Count(0, j.rows) != 1 || j.program.ProofSystem(0) != LinearArithmetic {
		t.Errorf("%d settled, %d over budget, %d lines blamed, by %q", settled, over, blamed, j.program.ProofSystem(0))
	}
}

func TestTheCacheOfResidualsIsBounded(t *testing.T) {
	c := newResidualCache()
	for i := range 100 {
		c.add(nil, []byte{byte(i / 2)}, &residual{size: cachedTerms / 10})
	}
	if _, kept := c.get(nil, []byte{49}); !kept || c.kept.Len() != 10 || math.Abs(float64(c.size-cachedTerms)) > 10 {
		t.Errorf("%d residuals of size %d", c.kept.Len(), c.size)
	}
}

package lang

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pacstream/engine/column"
)

func source(line int, text string) Source {
	return Source{Text: text, Locate: func(offset int) string { return fmt.Sprintf("r:%d:%d", line, offset+1) }, Scope: scope}
}

var scope = &Scope{
	Copies: 40,
	Sets: map[string][][]Member{
		"digits": {{{Text: "1"}}, {{Text: "2"}}, {{Text: "3"}}},
		"gates":  {{{Text: "a"}}, {{Text: "2", Quoted: true}}},
		"next":   {{{Text: "1"}, {Text: "2"}}, {{Text: "2"}, {Text: "3"}}},
	},
}

// check parses and checks conditions, one to a line.
func check(declared []Declaration, text string) (*Types, error) {
	var conditions []*Expr
	for i, line := range strings.Split(text, "\n") {
		e, err := Parse(source(i+1, line))
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, e)
	}
	return Check(declared, conditions)
}

func literals(texts ...string) []Literal {
	var list []Literal
	for _, text := range texts {
		list = append(list, Literal{Source: source(90, text)})
	}
	return list
}

var canonical = map[string]string{
	"forall(i in digits, i < 3 -> w[i] -> w[i + 1])":              "(w[1] -> w[2]) and (w[2] -> w[3])",
	"exists(g in gates, open[g] and g != 'a') or g":               "open.`2` or g",
	"forall(i in digits, j in digits, next(i, j) -> x{i} < x{j})": "x1 < x2 and x2 < x3",
	"exists((i, j) in next, a = i and `i` = j)":                   "a = 1 and i = 2 or a = 2 and i = 3",
	"sum(i in digits, i * w[i]) > count(i in digits, a = i)":      "1 * w[1] + 2 * w[2] + 3 * w[3] > (a = 1) + (a = 2) + (a = 3)",
	"next(a, 2) or g not in gates":                                `a = 1 or g not in ("a", "2")`,
	"a&&!b||c":                                                    "a and not b or c",
	"a AND NOT b Or TRUE":                                         "a and not b or true",
	"(a or b) and c xor d":                                        "(a or b) and c xor d",
	"a -> (b -> c)":                                               "a -> b -> c",
	"(a -> b) -> c <-> d":                                         "(a -> b) -> c <-> d",
	"not (x == 1.50)":                                             "not x = 1.5",
	"(not a) = b":                                                 "(not a) = b",
	"x<-1e3":                                                      "x < -1000",
	"x > .5 and y > +1_000":                                       "x > 0.5 and y > 1000",
	"a-(b-c)*(-d)/2>=(a-b)-c":                                     "a - (b - c) * -d / 2 >= a - b - c",
	"x NOT IN ['a', \"b'\",]":                                     `x not in ("a", "b'")`,
	"`a b`.c[2]['d-e'].in = `x``y`":                               "`a b`.c[2].`d-e`.`in` = `x``y`",
	"$headers.größe = '\\u00e9\\n'":                               `$headers.größe = "é\n"`,
	`MATCHES(s, "^\d+\.\b$")`:                                     `matches(s, "^\\d+\\.\\b$")`,
	"a - b < 1h30m or a - b > 1w":                                 "a - b < 90m or a - b > 7d",
	"t > timestamp('2024-05-01 02:00+02:00')":                     `t > timestamp("2024-05-01")`,
	"at_most(1,a,b>2,\u00a0has(c))":                               "at_most(1, a, b > 2, has(c))",
	"id = 228930314431312345":                                     "id = 228930314431312345",
	"FORALL(i in a.b, j in i.c, j > 0 and i.d in tags)":           "forall(i in a.b, forall(j in i.c, j > 0 and exists(e in tags, e = i.d)))",
	"count(i in a, j in b, i = j) > len(keys())":                  "sum(i in a, count(j in b, i = j)) > len(keys())",
	"exists(i in a, d in digits, i.w[d] and d < 3)":               "exists(i in a, i.w[1] or i.w[2])",
	"forall(i in a, i > `i` and exists(i in i.b, i))":             "forall(i_ in a, i_ > i and exists(i in i_.b, i))",
	"e not in `a b`":                                              "not exists(e_ in `a b`, e_ = e)",
	"distinct(i in digits, w[i]) and distinct(i in a, i.b, i.c)":  "(w[1] != w[2] and w[1] != w[3] and w[2] != w[3]) and distinct(i in a, i.b, i.c)",
	"a*b%c%(d%2) = Round(-len, -1)":                               "a * b % c % (d % 2) = round(-len, -1)",
	"timestamp > has":                                             "timestamp > has",
}

func TestCanonicalSpelling(t *testing.T) {
	for typed, want := range canonical {
		if e, err := Parse(source(1, typed)); err != nil || e.String() != want {
			t.Errorf("%s: got %v, %v; want %s", typed, e, err, want)
		}
	}
}

var mistakes = map[string]string{
	"":                                       "r:1:1: expected a field, a value or a condition, found the end",
	"forall(i in digts, a)":                  `r:1:13: there is no domain or relation "digts"; did you mean digits?`,
	"forall i in digits":                     "write forall(i in domain, condition)",
	"exists(a)":                              "write has(field)",
	"forall(i in next, a)":                   "each row of next has 2 members, not 1",
	"x{i}":                                   "is not a variable",
	"count(i in digits, w[i]) > 1\nw[2] > 5": "w[2] (a boolean at r:1:20)",
	"2 * (a > 1) + b > 2":                    "r:1:15: b (a number at r:1:15) cannot share a sum with the condition a > 1",
	"forall(" + strings.Repeat("i in digits, ", 30) + strings.Repeat("a or ", 9) + "a)": "more than 2 million words",
	"now() - t < 5m":               "a replay must give the same verdicts; use $timestamp",
	"length(x) > 1":                "unknown function length: write len(x)",
	"startswith(s, 'a')":           "did you mean starts_with?",
	"len('x') > 1":                 "`backticks`",
	"len(x)":                       "expected a condition",
	"round(x, y) > 1":              "as in round(x) or round(x, 2)",
	"hour(t, 'Berlin') > 1":        `r:1:9: "Berlin" is not a time zone`,
	"type(x) = 'strng'":            `did you mean "string"?`,
	"x > 5%":                       "write a share as a decimal",
	"x > 1\nlower(x) = 'a'":        "r:2:7: x is used as a string here, but is a number at r:1:1",
	"items[].qty > 0":              "write forall(i in items, …)",
	"count(items) > 0":             "len(items) is the number of elements",
	"forall(i in a, i > 0)\na = 1": "cannot compare a (an array at r:1:13)",
	"forall(i in a, i.s = 'x')\nsum(j in a, j.s) > 0": "cannot add up a[].s (a string at r:1:16)",
	"1 in a\ncontains(a, 'x')":                        `write "x" in a`,
	"forall(" + strings.Repeat("i in a, ", 7) + "i)":  "more than 6 arrays",
	"hsa(x)":                  "r:1:1: unknown function hsa; did you mean has?",
	"atmost(1, a)":            "did you mean at_most?",
	"a annd b":                `r:1:3: expected an operator, found "annd"; did you mean and?`,
	"Wildlife Size = 'Large'": "goes in `backticks`",
	"x = “a”":                 "r:1:5: unexpected “: use straight quotes",
	`x = "a”`:                 "curly quote",
	"a => b":                  "r:1:3: => is not an operator: write ->",
	"x = null":                "r:1:5: null is not a value: write has(field)",
	"x is not null":           "write has(field)",
	"1 < x < 5":               "r:1:7: comparisons do not chain",
	"(a or b":                 "r:1:1: this ( has no closing )",
	"x in ()":                 "r:1:7: expected a field",
	"x in 5":                  "expected a list",
	"zip = 01234":             "starts with 0",
	"x > 5kg":                 "neither a number nor a duration",
	"x > 1e999":               "more than 400 digits",
	"t > 2024-10-11":          `write timestamp("2024-10-11")`,
	"t > timestamp('May')":    "timestamp takes a date",
	"matches(s, '(')":         "r:1:12: error parsing regexp",
	"has('x')":                "has takes one field",
	"exactly(a, b)":           "takes a whole number",
	"x + 1":                   "expected a condition",
	`"my field" = "a"`:        "`backticks`",
	`x > "5"`:                 "drop the quotes",
	"x > 5\nx = 'a'":          `r:2:5: cannot compare x (a number at r:1:1) with "a" (a string)`,
	"x > 5\nx":                "r:2:1: x is used as a boolean here, but is a number at r:1:1",
	"a = b\na > 1\nb = 'x'":   "b (a number at r:1:5)",
	"a\na > b":                "cannot put a (a boolean at r:1:1) in order",
	"s = 'a'\ns + 1 > 2":      "cannot apply + to s (a string at r:1:1) and 1 (a number)",
	"wait > 5s":               "r:1:1: wait is used as a duration",
	"status = 'shippd'":       `r:1:10: "shippd" is not among the values of status declared at r:80:1; did you mean "shipped"?`,
	"t > timestamp('2024-01-01')\nt < '2025-01-01'": `write timestamp("2025-01-01")`,

	strings.Repeat("(", 300) + "a":           "nested more than 200 deep",
	strings.Repeat("not ", 300) + "a":        "nested more than 200 deep",
	strings.Repeat("a + ", 10_002) + "a > 0": "more than 10000 operators",
}

func TestMistakesNameThePlaceAndTheCure(t *testing.T) {
	status := []Declaration{{Name: source(80, "status"), Values: literals("new", "shipped")}}
	for typed, want := range mistakes {
		if _, err := check(status, typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", shorten(typed), err, want)
		}
	}
}

func TestInference(t *testing.T) {
	unit := []Declaration{{Name: source(80, "a"), Unit: time.Second}}
	for _, c := range []struct {
		declared []Declaration
		text     string
		want     column.Kind
		loose    bool
	}{
		{nil, "a", column.Boolean, false},
		{nil, "has(a)", column.Presence, false},
		{nil, "a < b", column.Number, false},
		{nil, "a = b", column.Text, true},
		{nil, "a = b\nb = c\nc = 'x'", column.Text, false},
		{nil, "a = b\nb < c", column.Number, false},
		{nil, "a = (b > 1)", column.Boolean, false},
		{nil, "a - b < 7d", column.Time, false},
		{nil, "b + 1h < a", column.Time, false},
		{unit, "a > 90s", column.Duration, false},
		{unit, "a < b", column.Time, false},
		{unit, "has(a)", column.Presence, false},
		{[]Declaration{{Name: source(80, "a"), Values: literals("1", "2")}}, "true", column.Number, false},
		{[]Declaration{{Name: source(80, "a"), Values: literals("1", "2")}}, "a = '1'", column.Text, false},
		{[]Declaration{{Name: source(80, "a"), Values: literals("01", "2")}}, "true", column.Text, false},
		{[]Declaration{{Name: source(80, "a"), Min: &literals("2024-01-01")[0]}}, "true", column.Time, false},
	} {
		types, err := check(c.declared, c.text)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if a := column.Keys("a"); types.Field(a).Kind != c.want || types.Field(a).Loose != c.loose {
			t.Errorf("%q: got %v, loose %v", c.text, types.Field(a).Kind, types.Field(a).Loose)
		}
	}
}

func TestDeclarationsBecomeKnowledge(t *testing.T) {
	bounds := literals("-1.5", "1e2")
	types, err := check([]Declaration{
		{Name: source(1, "Wildlife Size"), Values: literals("Small", "2")},
		{Name: source(2, "a.b"), Min: &bounds[0], Max: &bounds[1]},
	}, "true")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(types.Knowledge()), "[`Wildlife Size` in (\"Small\", \"2\") a.b >= -1.5 a.b <= 100]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseField(t *testing.T) {
	for typed, want := range map[string]column.Path{
		"a.b[1]":        {{Key: "a"}, {Key: "b"}, {Index: 1, Element: true}},
		"Wildlife Size": column.Keys("Wildlife Size"),
		"`a.b`":         column.Keys("a.b"),
		"Cost ($)":      column.Keys("Cost ($)"),
		"in":            column.Keys("in"),
		"`open":         nil,
	} {
		if got, _ := ParseField(source(1, typed)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", typed, got)
		}
	}
}

func TestParseDIMACS(t *testing.T) {
	e, err := ParseDIMACS(source(1, "p cnf 3 2\n1 -2 0\n3 0\n"))
	if err != nil || e.String() != "(x1 or not x2) and x3" {
		t.Errorf("got %v, %v", e, err)
	}
	if _, err := ParseDIMACS(source(1, "p cnf 3 2\n1 x 0\n")); err == nil || !strings.HasPrefix(err.Error(), "r:1:11: ") {
		t.Errorf("got %v", err)
	}
}

func TestParseOPB(t *testing.T) {
	e, err := ParseOPB(source(1, "* #variable= 3\n+2 x1 -3 ~x2 x3 >= 1;\n"))
	if err != nil || e.String() != "2 * x1 + -3 * (not x2) * x3 >= 1" {
		t.Fatalf("got %v, %v", e, err)
	}
	if types, err := Check(nil, []*Expr{e}); err != nil || types.Field(column.Keys("x1")).Kind != column.Boolean {
		t.Errorf("x1 is no Boolean: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{canonical, mistakes} {
		for typed := range seeds {
			f.Add(shorten(typed))
		}
	}
	f.Fuzz(func(t *testing.T, typed string) {
		e, err := Parse(source(1, typed))
		if err == nil {
			again, reparse := Parse(source(1, e.String()))
			if reparse != nil || again.String() != e.String() {
				t.Fatalf("%s parses back as %v, %v", e, again, reparse)
			}
			_, err = Check(nil, []*Expr{e})
		}
		if err != nil && !strings.HasPrefix(err.Error(), "r:1:") {
			t.Fatalf("no place in %v", err)
		}
	})
}

// Allocations stand in for time, since each visit to a field spells its name.
func TestLongSumsAreCheckedInLinearTime(t *testing.T) {
	for _, text := range []string{"count(i in d, w[i]) = 1", "count(i in d, w[i] > 0) = 1", "sum(i in d, w[i]) < x", "sum(i in d, w[i]) = 1 and forall(i in d, w[i] or x)"} {
		work := func(members int) float64 {
			d := make([][]Member, members)
			for i := range d {
				d[i] = []Member{{Text: fmt.Sprint(i)}}
			}
			return testing.AllocsPerRun(1, func() {
				e, err := Parse(Source{Text: text, Scope: &Scope{Sets: map[string][][]Member{"d": d}}})
				if err == nil {
					_, err = Check(nil, []*Expr{e})
				}
				if err != nil {
					t.Fatal(err)
				}
			})
		}
		if small, large := work(200), work(800); large > 6*small {
			t.Errorf("%s: %v allocations, and %v for four times the members", text, small, large)
		}
	}
}

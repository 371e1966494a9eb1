package logic

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestReadOPB(t *testing.T) {
	want := OPB{[]Constraint{
		{Terms: []Term{{1, []Lit{1}}, {-2, []Lit{-2, 3}}}, Bound: -1},
		{Terms: []Term{{3, []Lit{3}}}, Equal: true, Bound: 3},
	}}
	for name, text := range map[string]string{
		"plain":     "* #variable= 3 #constraint= 2\n+1 x1 -2 ~x2 x3 >= -1 ;\n+3 x3 = 3 ;\n",
		"objective": "min: +1 x1 -1 x2 ;\n1 x1 -2 ~x2 x3 >= -1 ;\n* between\n3 x3 = +3 ;",
		"cramped":   "min:;1*x1 -2*~x2*x3>=-1;3 x3=3;",
		"wrapped":   "1 x1\n\t-2 ~x2 x3\n\n>= -1\n; 3 x3 = 3 ;",
		"at most":   "-1 x1 +2 ~x2 x3 <= 1 ;\n3 x3 = 3 ;\n",
		"Windows":   "\ufeff* c\r\n1 x1 -2 ~x2 x3 >= -1 ;\r\n3 x3 = 3 ;\r\n",
	} {
		if got, err := ReadOPB(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestReadOPBNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "line 1: expected a constraint",
		"p cnf 1 1\n1 0\n":                  `line 1: expected an integer coefficient, >=, <= or =, found "p"`,
		"x1 + x2 >= 1;":                     `line 1: expected an integer coefficient, >=, <= or =, found "x1"`,
		"*\n0.5 x1 >= 1;":                   `line 2: expected an integer coefficient, >=, <= or =, found "0.5"`,
		"1 x1 > 0;":                         `line 1: expected an integer coefficient, >=, <= or =, found ">"`,
		"1 x0 >= 1;":                        `line 1: expected a literal from x1 or ~x1 to x1048576, found "x0"`,
		"1 x1 +1 >= 1;":                     `line 1: expected a literal`,
		"1 x1 >= x2;":                       `line 1: expected an integer after >=, found "x2"`,
		"1 x1 >= 1\n1 x2 >= 1;":             `line 2: expected ;, found "1"`,
		"1 x1 >= 1; * 1 x2 >= 1;":           `line 1: expected an integer coefficient, >=, <= or =, found "*"`,
		"1 x1 >= 1":                         "line 1: the last constraint does not end with ;",
		"min: 1 x1 >= 1;":                   `line 1: expected an integer coefficient or ;`,
		"* #constraint= 2\n1 x1 >= 1;":      "line 2: the header declares 2 constraints, but the file has 1",
		"99999999999999999999 x1 >= 1;":     "line 1: the magnitudes",
		"1 x1 <= -9223372036854775808;":     "line 1: the magnitudes",
		"1152921504606846976 x1 1 x2 >= 0;": "line 1: the magnitudes",
	} {
		var syntax *SyntaxError
		if _, err := ReadOPB(strings.NewReader(text)); !errors.As(err, &syntax) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzReadOPB(f *testing.F) {
	f.Add("* #variable= 3 #constraint= 2\nmin: 1 x1 ;\n+1 x1 -2 ~x2 x3 >= -1 ;\n3*x3<=3;\n")
	f.Add("= 0;")
	f.Fuzz(func(t *testing.T, text string) {
		problem, err := ReadOPB(strings.NewReader(text))
		if syntax := new(SyntaxError); err != nil && !errors.As(err, &syntax) {
			t.Fatalf("an error with no place: %v", err)
		}
		for _, c := range problem.Constraints {
			if err := CheckMagnitude(c.Terms, c.Bound); err != nil {
				t.Fatal(err)
			}
			for _, term := range c.Terms {
				if len(term.Lits) == 0 || term.Lits[0].Var() < 1 || term.Lits[0].Var() > MaxVars {
					t.Fatalf("term %v", term)
				}
			}
		}
	})
}

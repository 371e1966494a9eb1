package logic

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"pacstream/stream/sharedtest"
)

func TestReadDIMACS(t *testing.T) {
	want := CNF{Vars: 3, Clauses: []Clause{{1, -2}, {3}, {}}}
	for name, text := range map[string]string{
		"plain":         "p cnf 3 3\n1 -2 0\n3 0\n0\n",
		"free layout":   "c one\n\n p  cnf\t3 3 \n1\nc two\n-2 0 3\n0 0",
		"SATLIB ending": "p cnf 3 3\n1 -2 0\n3 0\n0\n%\n0\n",
		"CR":            "c one\rp cnf 3 3\r1 -2 0\r\r3 0\r0\r",
		"Windows":       "\ufeffp cnf 3 3\r\n1 -2 0\r\n3 0\r\n0\r\n",
	} {
		if got, err := ReadDIMACS(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestReadDIMACSNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "line 1: expected the header",
		"c\n1 2 0\n":            "line 2: expected the header",
		"c\r\nc\r1 2 0\r":       "line 3: expected the header",
		"p cnf 9999999999 1\n":  "line 1: expected a number of variables",
		"p cnf 2 1\n1 3 0\n":    `line 2: expected a literal from -2 to 2, found "3"`,
		"p cnf 2 1\n1 x 0\n":    `line 2: expected a literal from -2 to 2, found "x"`,
		"p cnf 2 1\n1 2\n":      "line 2: the last clause does not end with 0",
		"p cnf 2 2\n1 2 0\n":    "line 2: the header declares 2 clauses, but the file ends after 1",
		"p cnf 2 1\n1 0\n2 0\n": "line 3: more clauses than the 1",
	} {
		var syntax *SyntaxError
		if _, err := ReadDIMACS(strings.NewReader(text)); !errors.As(err, &syntax) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestReadDIMACSReadsPublishedBenchmarks(t *testing.T) {
	for _, path := range sharedtest.Glob(t, "data/*/*/*.cnf") {
		text, err := os.ReadFile(path)
		if err == nil {
			_, err = ReadDIMACS(strings.NewReader(string(text)))
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func FuzzReadDIMACS(f *testing.F) {
	f.Add("c x\np cnf 3 2\n1 -2 0\n3 0\n%\n0\n")
	f.Fuzz(func(t *testing.T, text string) {
		cnf, _ := ReadDIMACS(strings.NewReader(text))
		for _, clause := range cnf.Clauses {
			for _, literal := range clause {
				if literal.Var() < 1 || literal.Var() > cnf.Vars {
					t.Fatalf("literal %d among %d variables", literal, cnf.Vars)
				}
			}
		}
	})
}

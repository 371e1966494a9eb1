package logic

import (
	"io"
	"math"
)

// ReadDIMACS reads a formula in the DIMACS CNF format. A line that starts with % ends it, as in SATLIB. The file must
// hold as many clauses as its header says, so that one cut short is not taken for a weaker formula.
func ReadDIMACS(r io.Reader) (CNF, error) {
	lines := NewLines(r)
	vars, declared, err := readDIMACSHeader(lines)
	if err != nil {
		return CNF{}, err
	}
	cnf := CNF{Vars: vars}
	clause := Clause{}
	for lines.Next() && lines.Words[0][0] != '%' {
		for i := range lines.Words {
			literal, err := lines.Int(i, "a literal", -vars, vars)
			switch {
			case err != nil:
				return CNF{}, err
			case len(cnf.Clauses) == declared:
				return CNF{}, lines.Errorf("more clauses than the %d that the header declares", declared)
			case literal == 0:
				cnf.Clauses, clause = append(cnf.Clauses, clause), Clause{}
			default:
				clause = append(clause, Lit(literal))
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return CNF{}, lines.Err()
	case len(clause) > 0:
		return CNF{}, lines.Errorf("the last clause does not end with 0")
	case len(cnf.Clauses) < declared:
		return CNF{}, lines.Errorf("the header declares %d clauses, but the file ends after %d", declared, len(cnf.Clauses))
	}
	return cnf, nil
}

func readDIMACSHeader(lines *Lines) (vars, clauses int, err error) {
	if !lines.Next() && lines.Err() != nil {
		return 0, 0, lines.Err()
	}
	if words := lines.Words; len(words) != 4 || words[0] != "p" || words[1] != "cnf" {
		return 0, 0, lines.Errorf(`expected the header "p cnf VARIABLES CLAUSES"`)
	}
	vars, err = lines.Int(2, "a number of variables", 0, MaxVars)
	if err != nil {
		return 0, 0, err
	}
	clauses, err = lines.Int(3, "a number of clauses", 0, math.MaxInt32)
	return vars, clauses, err
}

package logic

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// A Term is a coefficient times a product of literals, each of which counts as 1 when true and 0 when false.
type Term struct {
	Coefficient int64
	Lits        []Lit
}

// A Constraint says that its terms add up to at least Bound, or to exactly Bound if Equal is set.
type Constraint struct {
	Terms []Term
	Equal bool
	Bound int64
}

// OPB is a conjunction of pseudo-Boolean constraints.
type OPB struct{ Constraints []Constraint }

// maxMagnitude leaves room to add constraints together in 64 bits.
const maxMagnitude = 1 << 60

var errMagnitude = errors.New("the magnitudes of the coefficients and the bound add up to more than 2^60")

// CheckMagnitude refuses a constraint whose numbers are too large to compute with exactly.
func CheckMagnitude(terms []Term, bound int64) error {
	left := int64(maxMagnitude)
	fits := func(n int64) bool {
		if n < -left || n > left {
			return false
		}
		left -= max(n, -n)
		return true
	}
	ok := fits(bound)
	for _, t := range terms {
		ok = ok && fits(t.Coefficient)
	}
	if !ok {
		return errMagnitude
	}
	return nil
}

var (
	opbCount   = regexp.MustCompile(`#constraint= ?(\d+)`)
	opbSpacing = strings.NewReplacer(";", " ; ", ">=", " >= ", "<=", " <= ", "=", " = ", ":", ": ", "*x", " x", "*~", " ~")
)

// ReadOPB reads the constraints of a file in the format of the pseudo-Boolean competitions, products of literals
// included. It checks the form of an objective and drops it. If a comment before the first constraint gives their
// number, the file must hold that many, so that one cut short is not taken for a weaker formula.
func ReadOPB(r io.Reader) (OPB, error) {
	p := opbParser{lines: NewLines(r)}
	declared := ""
	for p.lines.Next() {
		text := strings.Join(p.lines.Words, " ")
		if text[0] == '*' {
			if count := opbCount.FindStringSubmatch(text); count != nil && len(p.read) == 0 {
				declared = count[1]
			}
			continue
		}
		for word := range strings.FieldsSeq(opbSpacing.Replace(text)) {
			if err := p.take(word); err != nil {
				return OPB{}, err
			}
		}
	}
	switch {
	case p.lines.Err() != nil:
		return OPB{}, p.lines.Err()
	case p.started:
		return OPB{}, p.lines.Errorf("the last constraint does not end with ;")
	case declared == "" && len(p.read) == 0:
		return OPB{}, p.lines.Errorf(`expected a constraint such as "+1 x1 +2 ~x2 >= 1 ;"`)
	case declared != "" && declared != strconv.Itoa(len(p.read)):
		return OPB{}, p.lines.Errorf("the header declares %.20s constraints, but the file has %d", declared, len(p.read))
	}
	return OPB{p.read}, nil
}

type opbParser struct {
	lines *Lines
	read  []Constraint
	opbStatement
}

// An opbStatement is a constraint or objective that has been read in part.
type opbStatement struct {
	Constraint
	started, objective, bounded bool
	relation                    string
}

func (p *opbParser) take(word string) error {
	first := !p.started
	p.started = true
	number, err := strconv.ParseInt(word, 10, 64)
	isNumber := err == nil
	lit, isLit := parseOPBLiteral(word)
	last := len(p.Terms) - 1
	switch {
	case errors.Is(err, strconv.ErrRange):
		return p.lines.Errorf("%v", errMagnitude)
	case p.bounded && word == ";":
		return p.finish()
	case p.bounded:
		return p.expected(";", word)
	case p.relation != "" && isNumber:
		p.Bound, p.bounded = number, true
	case p.relation != "":
		return p.expected("an integer after "+p.relation, word)
	case first && (word == "min:" || word == "max:"):
		p.objective = true
	case isLit && last >= 0:
		p.Terms[last].Lits = append(p.Terms[last].Lits, lit)
	case last >= 0 && len(p.Terms[last].Lits) == 0:
		return p.expected("a literal from x1 or ~x1 to x"+strconv.Itoa(MaxVars), word)
	case isNumber:
		p.Terms = append(p.Terms, Term{Coefficient: number})
	case p.objective && word == ";":
		p.opbStatement = opbStatement{}
	case p.objective:
		return p.expected("an integer coefficient or ;", word)
	case word == ">=" || word == "<=" || word == "=":
		p.relation = word
	default:
		return p.expected("an integer coefficient, >=, <= or =", word)
	}
	return nil
}

func (p *opbParser) expected(what, word string) error {
	return p.lines.Errorf("expected %s, found %.40q", what, word)
}

func (p *opbParser) finish() error {
	if err := CheckMagnitude(p.Terms, p.Bound); err != nil {
		return p.lines.Errorf("%v", err)
	}
	if p.relation == "<=" {
		p.Bound = -p.Bound
		for i := range p.Terms {
			p.Terms[i].Coefficient *= -1
		}
	}
	p.Equal = p.relation == "="
	p.read, p.opbStatement = append(p.read, p.Constraint), opbStatement{}
	return nil
}

func parseOPBLiteral(word string) (Lit, bool) {
	name, negated := strings.CutPrefix(word, "~")
	digits, named := strings.CutPrefix(name, "x")
	v, err := strconv.ParseUint(digits, 10, 31)
	if !named || err != nil || v == 0 || v > MaxVars {
		return 0, false
	}
	if negated {
		return -Lit(v), true
	}
	return Lit(v), true
}

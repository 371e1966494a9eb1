package learn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/learn"
	"pacstream/engine/learn/mso"
	"pacstream/engine/learn/text"
	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// otherLine is the letter of a log line that matches no pattern.
const otherLine = "other"

var fastaExtensions = []string{".fa", ".fasta", ".fna", ".faa"}

// stringDomain is the domain of the string learner.
type stringDomain struct {
	*entry
	text    *text.String
	learner learn.Learner[text.Tuple]
}

func (t *entry) newString() (s *stringDomain, err error) {
	s = &stringDomain{entry: t}
	switch {
	case len(t.Letters) > 0:
		s.text, err = spellLog(t.Contents, t.Letters)
	case slices.Contains(fastaExtensions, strings.ToLower(path.Ext(t.Text))):
		s.text, err = spellFASTA(t.Text, t.Contents)
	default:
		s.text, err = spell(t.Text, t.Contents)
	}
	switch {
	case err != nil:
	case len(s.text.Letters) == 0:
		err = fmt.Errorf("%s holds no letters", t.Text)
	case t.Formula.Value != "" && len(t.instance) > 1:
		err = t.Formula.Errorf("a formula is about one position, x, but instance has %d", len(t.instance))
	case t.Formula.Value != "":
		s.learner, err = mso.NewIndex(t.Formula.Value, s.text)
		if err != nil {
			fault := &mso.SyntaxError{}
			errors.As(err, &fault)
			err = fmt.Errorf("%s: %w", t.Formula.Locate(fault.Offset), err)
		}
	case t.Parameters != nil:
		s.learner = text.QuantifierFree{Text: s.text, Parameters: *t.Parameters}
	case len(t.instance) > 1:
		s.learner = text.QuantifierFree{Text: s.text, Parameters: 1}
	default:
		s.learner = text.Existential{Text: s.text, Intervals: t.Intervals}
	}
	return s, err
}

// spell gives a letter for each character.
func spell(file, contents string) (*text.String, error) {
	s, known := &text.String{Letters: make([]text.Letter, 0, len(contents))}, map[rune]text.Letter{}
	for _, character := range contents {
		letter, found := known[character]
		if !found {
			if len(known) > math.MaxUint8 {
				return nil, fmt.Errorf("%s has more than %d different characters", file, len(known))
			}
			letter, known[character], s.Alphabet = text.Letter(len(known)), text.Letter(len(known)), append(s.Alphabet, string(character))
		}
		s.Letters = append(s.Letters, letter)
	}
	return s, nil
}

// spellFASTA gives a letter, in upper case, for each residue.
func spellFASTA(file, contents string) (*text.String, error) {
	var residues strings.Builder
	for i, line := range strings.Split(contents, "\n") {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, ">") && residues.Len() > 0:
			return nil, fmt.Errorf("%s:%d: a second sequence starts here, but positions need a file with one", file, i+1)
		case !strings.HasPrefix(line, ">") && !strings.HasPrefix(line, ";"):
			residues.WriteString(strings.ToUpper(strings.Join(strings.FieldsFunc(line, unicode.IsSpace), "")))
		}
	}
	return spell(file, residues.String())
}

// spellLog gives each line the first letter whose pattern it matches.
func spellLog(contents string, letters []spec.Letter) (*text.String, error) {
	s := &text.String{}
	var patterns []*regexp.Regexp
	for _, letter := range letters {
		if letter.Name.Value == otherLine || slices.Contains(s.Alphabet, letter.Name.Value) {
			return nil, letter.Name.Errorf("the letter %q is taken; %q stands for the lines that match no pattern", letter.Name.Value, otherLine)
		}
		pattern, err := regexp.Compile(letter.Pattern.Value)
		if err != nil {
			return nil, letter.Pattern.Errorf("%w", err)
		}
		s.Alphabet, patterns = append(s.Alphabet, letter.Name.Value), append(patterns, pattern)
	}
	s.Alphabet = append(s.Alphabet, otherLine)
	for line := range strings.Lines(contents) {
		letter := 0
		for letter < len(patterns) && !patterns[letter].MatchString(strings.TrimSuffix(line, "\n")) {
			letter++
		}
		s.Letters = append(s.Letters, text.Letter(letter))
	}
	return s, nil
}

func (s *stringDomain) digest() string {
	return fmt.Sprint(operators.Hash(string(s.text.Letters), s.Formula.Value, string(schemas.Marshal(s.Parameters)), fmt.Sprintf("%q %d", s.text.Alphabet, s.Intervals)))
}

func (s *stringDomain) find(c *column.Column, row int) (int, bool) {
	position := c.Numbers[row]
	return int(position), position >= 1 && position <= float64(len(s.text.Letters))
}

func (s *stringDomain) learn(ctx context.Context, _ []*lang.Expr, examples []example) (*hypothesis, error) {
	l, h, err := fit(ctx, s.entry, s.learner, examples, func(x instance) text.Tuple { return x.tuple })
	if err != nil {
		return nil, err
	}
	if rule, ok := h.(text.Rule); ok {
		l.Ranges = lists.Map(rule.Parameters, func(p text.Parameter) schemas.Range { return schemas.Range(p) })
	}
	l.Model = schemas.Marshal(h)
	return l, nil
}

func (s *stringDomain) classifier(model []byte) (func(instance) learn.Answer, error) {
	var h learn.Hypothesis[text.Tuple]
	var err error
	if index, ok := s.learner.(*mso.Index); ok {
		var rule mso.Rule
		err = json.Unmarshal(model, &rule)
		h = rule.On(index)
	} else {
		var rule text.Rule
		err = json.Unmarshal(model, &rule)
		h = rule.On(s.text)
	}
	return func(x instance) learn.Answer { return h.Classify(x.tuple) }, err
}

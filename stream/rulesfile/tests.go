package rulesfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"pacstream/engine/lists"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

// LoadTests reads the file of unit tests at path.
func LoadTests(path string) (*spec.Tests, error) {
	data, err := readFile(path, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tests %s: %w", path, err)
	}
	return parseTests(path, data)
}

func parseTests(path string, data []byte) (*spec.Tests, error) {
	root, err := parseTree(path, data)
	if errors.Is(err, errEmpty) {
		return nil, fmt.Errorf("%s:1:1: the file is empty; it needs rules: PATH and a list under tests", path)
	}
	if err != nil {
		return nil, err
	}
	if rules := root.get("rules"); rules != nil && rules.shape == list {
		return nil, rules.Errorf("this looks like a rules file; a file of tests has rules: PATH and a list under tests")
	}
	tests := &spec.Tests{}
	r := reader{folder: filepath.Dir(path), files: map[string]string{}, spellings: spec.Spellings{}}
	return tests, r.read(root, reflect.ValueOf(tests).Elem(), key{name: "a file of tests"})
}

// readRecord expands no variables: a record is data.
func readRecord(n *node, into *spec.Record) error {
	into.Text = typedAt(n, strings.TrimSpace(n.Value)).Text
	if n.shape == list || n.shape == mapping {
		into.Value = n.json()
	}
	// In JSON a line break can only be white space.
	into.Value = strings.ReplaceAll(into.Value, "\n", " ")
	if into.Value == "" || n.shape == nothing {
		return n.Errorf("this record is empty; write {} for one with no fields")
	}
	return nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// json keeps a number's digits. What JSON would not read as a number, such as 007, is a string.
func (n *node) json() string {
	member := func(e entry) string { return string(schemas.Marshal(e.key.Value)) + ":" + e.value.json() }
	switch word := strings.ToLower(n.Value); {
	case n.shape == mapping:
		return "{" + strings.Join(lists.Map(n.entries, member), ",") + "}"
	case n.shape == list:
		return "[" + strings.Join(lists.Map(n.items, (*node).json), ",") + "]"
	case n.shape == nothing || n.isNull():
		return "null"
	case !n.quoted && (word == "true" || word == "false" || jsonNumber.MatchString(word)):
		return word
	}
	return string(schemas.Marshal(n.Value))
}

func settleTest(n *node, test *spec.Test) error {
	switch {
	case (len(test.Records) == 0) == (test.File == ""):
		return n.Errorf("a test needs either records or a file")
	case test.File != "" && test.Repeat > 1:
		return n.get("repeat").Errorf("repeat goes with records, not with a file")
	case len(test.Expect) == 0 && test.Rejected+test.Contradictions+test.TypeErrors == 0:
		return n.Errorf("this test expects nothing; add expect: {RULE: proved}")
	}
	return nil
}

func settleExpectation(n *node, e *spec.Expectation) error {
	if e.Outcome == "" && e.State == "" && len(e.Counts()) == 0 {
		return n.Errorf("nothing is expected of %s; give an outcome, counts or a state", e.Rule.Value)
	}
	return nil
}

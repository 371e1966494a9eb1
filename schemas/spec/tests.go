package spec

import "pacstream/schemas"

// Tests is a file of unit tests for one rules file. Its tags are explained in stream/rulesfile.
type Tests struct {
	Rules string `yaml:"rules" as:"path" required:"true"`
	Tests []Test `yaml:"tests" required:"true"`
}

// Test gives some records, in place or in a file, and what they should count as.
type Test struct {
	Name    Text          `yaml:"name" required:"true" unique:"true"`
	Records []Record      `yaml:"records"`
	File    string        `yaml:"file" as:"path"`
	Sources []TestSource  `yaml:"sources"` // a mapping in the file
	Repeat  int           `yaml:"repeat" default:"1" min:"1" max:"1000000"`
	Expect  []Expectation `yaml:"expect"` // a mapping in the file, by rule
	// Trouble with the records fails a test unless it is expected, since it changes what they count as.
	Rejected       int64 `yaml:"rejected" min:"0"`
	Contradictions int64 `yaml:"contradictions" min:"0"`
	TypeErrors     int64 `yaml:"type_errors" min:"0"`
}

// Record is one line of input: a YAML mapping or list as JSON, or a string as it was typed.
type Record struct{ Text }

// Expectation is what one rule should make of a test's records. What it leaves unset is not compared.
type Expectation struct {
	Rule       Text              `yaml:"-" key:"true"`
	Outcome    string            `yaml:"outcome" short:"true" choices:"proved refuted unknown out_of_scope"` // of every record
	Proved     *int64            `yaml:"proved" min:"0"`
	Refuted    *int64            `yaml:"refuted" min:"0"`
	Unknown    *int64            `yaml:"unknown" min:"0"`
	OutOfScope *int64            `yaml:"out_of_scope" min:"0"`
	State      schemas.State     `yaml:"state" choices:"holds violated cannot_tell pending"`
	Group      map[string]string `yaml:"group" as:"spelling"`
}

// Counts returns the counts that are expected, under the names that output gives them.
func (e Expectation) Counts() map[string]int64 {
	counts := map[string]int64{}
	for name, n := range map[string]*int64{"proved": e.Proved, "refuted": e.Refuted, "unknown": e.Unknown, "out_of_scope": e.OutOfScope} {
		if n != nil {
			counts[name] = *n
		}
	}
	return counts
}

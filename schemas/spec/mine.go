package spec

// Masking is what the user declares of how values come to be masked.
type Masking string

// Independent says that which fields are masked has nothing to do with the values of any field.
const Independent Masking = "independent"

// Mine sets up the search for narrow clauses.
type Mine struct {
	Width      int          `yaml:"width" default:"3" min:"1" max:"6"`
	Validity   float64      `yaml:"validity" as:"share" default:"99%" above:"0%" below:"100%"`
	Confidence float64      `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	Atoms      []Text       `yaml:"atoms" unique:"true" most:"2000"`
	From       []AtomSource `yaml:"from" unique:"true" choices:"data rules"` // unset: both, unless Atoms is given
	Ignore     []Text       `yaml:"ignore" unique:"true"`
	MaxAtoms   int          `yaml:"max_atoms" default:"300" min:"1" max:"2000"`
	MaxClauses int          `yaml:"max_clauses" default:"50" min:"1" max:"1000"`
	All        bool         `yaml:"all"` // keeps the counts of every clause
}

// AtomSource is where atoms come from, besides a list.
type AtomSource string

// The sources.
const (
	FromData  AtomSource = "data"
	FromRules AtomSource = "rules"
)

package spec

import (
	"time"

	"pacstream/schemas"
)

// Learn asks for a rule that predicts a target. The tag `for` lists the learners that a key applies to.
type Learn struct {
	Name       Text            `yaml:"name" required:"true" unique:"true"`
	Target     Formula         `yaml:"target" required:"true"`
	When       *Formula        `yaml:"when"`
	With       schemas.Learner `yaml:"with" default:"dnf" choices:"dnf conjunction cnf tree halfspace parity graph string"`
	Validity   float64         `yaml:"validity" as:"share" default:"95%" above:"0%" below:"100%"`
	Confidence float64         `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	Sample     int             `yaml:"sample" min:"1" max:"1000000"` // zero when unset

	Over        time.Duration     `yaml:"over" default:"5m"`
	Hold        time.Duration     `yaml:"hold" default:"5m"`
	NoDataAfter time.Duration     `yaml:"no_data_after" as:"optional" default:"10m" min:"1ms"` // zero is off
	AlertOn     []schemas.State   `yaml:"alert_on" choices:"violated cannot_tell no_data"`
	Labels      map[string]string `yaml:"labels" as:"spelling"`
	Description string            `yaml:"description"`
	Owner       string            `yaml:"owner"`
	Runbook     string            `yaml:"runbook"`

	Atoms          []Text `yaml:"atoms" unique:"true" most:"2000" for:"dnf conjunction cnf tree halfspace parity"`
	Numbers        []Text `yaml:"numbers" unique:"true" most:"100" for:"halfspace"`
	Ignore         []Text `yaml:"ignore" unique:"true" for:"dnf conjunction cnf tree halfspace parity graph"`
	MaxAtoms       int    `yaml:"max_atoms" default:"500" min:"1" max:"2000" for:"dnf conjunction cnf tree halfspace parity graph"`
	Width          int    `yaml:"width" default:"2" min:"1" max:"8" for:"cnf"`
	Depth          int    `yaml:"depth" default:"12" min:"1" max:"64" for:"tree"`
	FreezeConstant bool   `yaml:"freeze_constant" for:"parity"`
	Ties           string `yaml:"ties" default:"first" choices:"first random least_weight" for:"parity"`
	Seed           int    `yaml:"seed" min:"0" for:"parity"`

	Instance   []Text `yaml:"instance" unique:"true" most:"4" for:"graph string"`
	Parameters *int   `yaml:"parameters" min:"0" max:"8" for:"graph string"`

	Edges     string `yaml:"edges" as:"path" for:"graph"`
	Nodes     string `yaml:"nodes" as:"path" for:"graph"`
	Relation  Text   `yaml:"relation" for:"graph"`
	Directed  bool   `yaml:"directed" for:"graph"`
	Radius    int    `yaml:"radius" default:"2" min:"1" max:"4" for:"graph"`
	MaxDegree int    `yaml:"max_degree" default:"32" min:"1" for:"graph"`

	Text      string   `yaml:"text" as:"path" for:"string"`
	Letters   []Letter `yaml:"letters" most:"255" for:"string"` // a mapping in the file, kept in its order
	Intervals int      `yaml:"intervals" default:"2" min:"1" max:"100" for:"string"`
	Formula   Text     `yaml:"formula" for:"string"`

	// What the files at Edges, Nodes and Text hold.
	EdgeTable, NodeTable *Table `yaml:"-"`
	Contents             string `yaml:"-"`
}

// Letter names the lines of a log that match a pattern.
type Letter struct {
	Name    Text `yaml:"-" key:"true"`
	Pattern Text `yaml:"pattern" required:"true" short:"true"`
}

// Table is a small file of rows, as text. An empty cell is "".
type Table struct {
	File    string
	Columns []string
	Rows    [][]string
	Lines   []int64 // of each row
}

package spec

import (
	"time"

	"pacstream/schemas"
)

// Constraint is a set of valid outputs, over numbered Boolean variables. Exactly one of its keys is set.
type Constraint struct {
	Condition  *Formula `yaml:"condition" short:"true"`
	ExactlyOne int      `yaml:"exactly_one" min:"1"`
	Ranking    int      `yaml:"ranking" min:"1"`
	Path       *Path    `yaml:"path"`
	DIMACS     string   `yaml:"dimacs" as:"contents"`
	SDD        string   `yaml:"sdd" as:"contents"`

	Place Text `yaml:"-"`
}

// Path is the simple paths in a grid, or along some edges. With no ends, a variable for each vertex marks them.
type Path struct {
	Grid  string     `yaml:"grid"`
	Edges [][]string `yaml:"edges"`
	From  string     `yaml:"from"`
	To    string     `yaml:"to"`
}

// Loss is a claim about the mean probability that a model's outputs satisfy a constraint.
type Loss struct {
	Name          Text       `yaml:"name" required:"true" unique:"true"`
	Constraint    Constraint `yaml:"constraint" required:"true"`
	Probabilities []Text     `yaml:"probabilities" required:"true" unique:"true"`
	Logits        bool       `yaml:"logits"`

	// As in a Rule.
	Validity    float64           `yaml:"validity" as:"share" default:"99%" above:"0%" below:"100%"`
	Confidence  float64           `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	By          []Text            `yaml:"by" unique:"true"`
	MaxGroups   int               `yaml:"max_groups" default:"1000" min:"1" max:"10000000"`
	Tick        time.Duration     `yaml:"tick" min:"1ms"`
	Over        time.Duration     `yaml:"over" default:"5m"`
	Hold        time.Duration     `yaml:"hold" default:"5m"`
	NoDataAfter time.Duration     `yaml:"no_data_after" as:"optional" default:"10m" min:"1ms"`
	AlertOn     []schemas.State   `yaml:"alert_on" choices:"violated cannot_tell no_data"`
	Show        []Text            `yaml:"show"`
	Labels      map[string]string `yaml:"labels" as:"spelling"`
	Description string            `yaml:"description"`
	Owner       string            `yaml:"owner"`
	Runbook     string            `yaml:"runbook"`

	GroupsMayRest bool // as for a Rule
}

// Rule returns the settings that the check shares with rules.
func (l Loss) Rule() Rule {
	return Rule{
		Name: l.Name, Validity: l.Validity, Confidence: l.Confidence, By: l.By, MaxGroups: l.MaxGroups, Tick: l.Tick,
		Description: l.Description, Owner: l.Owner, Runbook: l.Runbook,
		Over: l.Over, Hold: l.Hold, NoDataAfter: l.NoDataAfter, AlertOn: l.AlertOn, Show: l.Show, Labels: l.Labels, GroupsMayRest: l.GroupsMayRest,
	}
}

// Structure is a Constraint that stands as a condition on Boolean fields. Exactly one of its first three keys is set.
type Structure struct {
	ExactlyOne int    `yaml:"exactly_one" min:"1"`
	Ranking    int    `yaml:"ranking" min:"1"`
	Path       *Path  `yaml:"path"`
	Fields     []Text `yaml:"fields" unique:"true"` // x1, x2, … if empty
}

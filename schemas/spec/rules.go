// Package spec holds the types of a rules file, and of a file of its tests. Their tags are explained in stream/rulesfile.
package spec

import (
	"slices"
	"strings"
	"time"

	"pacstream/schemas"
)

// Rules is a rules file with its variables expanded, its referenced files read and its defaults filled in.
type Rules struct {
	Name      string        `yaml:"name"`
	Kafka     Kafka         `yaml:"kafka"`
	Input     Input         `yaml:"input"`
	Sources   []Input       `yaml:"sources" most:"100"`                          // a mapping in the file
	Related   []Related     `yaml:"related" most:"1000"`                         // likewise
	Memory    int64         `yaml:"memory" as:"bytes" default:"1GiB" min:"1MiB"` // for related records, over all instances
	Output    Output        `yaml:"output"`
	Alerts    Alerts        `yaml:"alerts"`
	Tick      time.Duration `yaml:"tick" default:"1s" min:"1ms"`
	Fields    []Field       `yaml:"fields"` // a mapping in the file, kept in its order
	Domains   []Domain      `yaml:"domains"`
	Relations []Relation    `yaml:"relations"`
	Knowledge []Formula     `yaml:"knowledge"`
	Rules     []Rule        `yaml:"rules" most:"50000"`
	Loss      []Loss        `yaml:"loss" most:"100"`
	Mine      *Mine         `yaml:"mine"`
	Density   []Density     `yaml:"density" most:"100"`
	Learn     []Learn       `yaml:"learn" most:"100"`
	Masking   Masking       `yaml:"masking" choices:"any independent"`

	Places    map[string]Text `yaml:"-"` // of the keys of the first two levels, and of the file under ""
	Spellings Spellings       `yaml:"-"` // of the words in conditions, fields' names and constants
}

// Place returns where a key such as "input.topics" stands, or else the nearest block around it.
func (r *Rules) Place(key string) Text {
	block, _, _ := strings.Cut(key, ".")
	for _, name := range []string{key, block} {
		if place, ok := r.Places[name]; ok {
			return place
		}
	}
	return r.Places[""]
}

// Formula is a condition in the rule language, or the contents of a DIMACS or OPB file.
type Formula struct {
	Text
	OfPeriod    bool // it is the expect of a rule with per
	DIMACS, OPB bool
	Structure   *Structure // in place of the text, which then only has its place
	Negated     bool
	Scope       *Scope // nil in a file with no domains or relations
}

// Rule is a claim about a share of the records.
type Rule struct {
	Name        Text              `yaml:"name" required:"true" unique:"true"`
	For         []Binding         `yaml:"for"`           // already applied: each copy is a rule of its own
	Per         time.Duration     `yaml:"per" min:"1ms"` // zero in a rule about single records
	When        *Formula          `yaml:"when"`
	Expect      Formula           `yaml:"expect" required:"true"`
	Validity    float64           `yaml:"validity" as:"share" default:"99%" above:"0%" max:"100%"`
	Confidence  float64           `yaml:"confidence" as:"share" default:"99.9%" min:"50%" below:"100%"`
	Proof       *Proof            `yaml:"proof"`
	By          []Text            `yaml:"by" unique:"true"`
	MaxGroups   int               `yaml:"max_groups" default:"1000" min:"1" max:"10000000"`
	Tick        time.Duration     `yaml:"tick" min:"1ms"` // zero when unset
	Over        time.Duration     `yaml:"over" default:"5m"`
	Hold        time.Duration     `yaml:"hold" default:"5m"`
	NoDataAfter time.Duration     `yaml:"no_data_after" as:"optional" default:"10m" min:"1ms"` // zero is off
	AlertOn     []schemas.State   `yaml:"alert_on" choices:"violated cannot_tell no_data"`     // nil when unset
	Show        []Text            `yaml:"show"`
	Segments    []Text            `yaml:"segments"` // further fields whose frequent values a cause may name
	Labels      map[string]string `yaml:"labels" as:"spelling"`
	Refuted     string            `yaml:"refuted" as:"topic"` // a topic for each refuted record; empty is off
	WholeRecord bool              `yaml:"whole_record"`       // which then carries the record itself
	Description string            `yaml:"description"`
	Owner       string            `yaml:"owner"`
	Runbook     string            `yaml:"runbook"`

	// GroupsMayRest says that NoDataAfter is the default, which is for the rule as a whole and not for each group.
	GroupsMayRest bool
}

// OfPeriods reports whether the rule judges each period as one record.
func (r Rule) OfPeriods() bool { return r.Per > 0 }

// OfRecords lists the rules that judge single records.
func (r *Rules) OfRecords() []Rule {
	if !slices.ContainsFunc(r.Rules, Rule.OfPeriods) {
		return r.Rules
	}
	return slices.DeleteFunc(slices.Clone(r.Rules), Rule.OfPeriods)
}

// Alerts reports whether a state alerts. Unless alert_on says otherwise, violated does, and so does cannot_tell once
// the rule has held.
func (r *Rule) Alerts(state schemas.State, hasHeld bool) bool {
	if r.AlertOn == nil {
		return state == schemas.Violated || state == schemas.CannotTell && hasHeld
	}
	return slices.Contains(r.AlertOn, state)
}

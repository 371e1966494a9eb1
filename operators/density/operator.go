// Package density is the operator for `density`: it learns a PSDD over some fields from a sample of the stream, and with
// it answers standing questions, fills in masked fields and flags improbable records.
//
// All of that is an estimate from a model, which takes gaps to be missing at random. It has no stated confidence, and
// nothing here feeds a verdict.
package density

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/psdd"
	"pacstream/operators"
	"pacstream/schemas/spec"
)

// nodeBudget bounds a model, which travels to every counter.
const nodeBudget = 1 << 19

// Operator holds the compiled blocks.
type Operator struct {
	operators.Places
	background *operators.Background
	entries    []*entry
}

// entry is one item of the `density` block: what is to be modelled, and asked.
type entry struct {
	spec.Density
	*space
	id        string // covers all that a sample and a model depend on
	queries   []query
	show      []column.Path
	showNames []string
}

type query struct {
	text       string
	conditions []*lang.Expr // the event, and then any that it is given
}

// New compiles the blocks.
func New(background *operators.Background) (*Operator, error) {
	o := &Operator{Places: operators.Places{}, background: background}
	for _, settings := range background.Rules.Density {
		if err := o.add(settings); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *Operator) add(settings spec.Density) (err error) {
	s := &entry{Density: settings}
	s.queries, err = lists.TryMap(settings.Queries, parseQuery)
	if err != nil {
		return err
	}
	asked := lists.FlatMap(s.queries, func(q query) []*lang.Expr { return q.conditions })
	s.show, s.showNames, err = operators.ParseFields(settings.Show)
	if err != nil {
		return err
	}
	s.space, err = newSpace(o.background, settings, asked)
	if err != nil {
		return err
	}
	if _, _, err := psdd.Learn(context.Background(), s.Space, nil, nodeBudget); err != nil {
		return settings.Name.Errorf("%s cannot be modelled under its constraint and the knowledge: %w", settings.Name.Value, err)
	}
	o.AddConditions(s.all)
	o.AddFields(s.show, settings.Show)
	own := fmt.Sprintf("%q %q %d %d", settings.Name.Value, s.showNames, settings.Sample, settings.Window)
	s.id = fmt.Sprintf("%016x", o.background.Hash(slices.Concat([]string{own}, s.definition, o.background.Reading(lang.FieldsOf(s.all)))...))
	o.entries = append(o.entries, s)
	return nil
}

var givenWord = regexp.MustCompile(`\bgiven\b`)

// parseQuery splits the text at the first "given" that follows a whole condition, and so is not within quotes.
func parseQuery(text spec.Text) (query, error) {
	part := func(from, to int) (*lang.Expr, error) {
		return lang.Parse(lang.Source{Text: text.Value[from:to], Locate: func(offset int) string { return text.Locate(from + offset) }})
	}
	spelled := strings.TrimSpace(text.Value)
	for _, word := range givenWord.FindAllStringIndex(text.Value, 8) {
		if event, err := part(0, word[0]); err == nil {
			given, err := part(word[1], len(text.Value))
			return query{spelled, []*lang.Expr{event, given}}, err
		}
	}
	event, err := part(0, len(text.Value))
	return query{spelled, []*lang.Expr{event}}, err
}

// Traits names the operator.
func (o *Operator) Traits() operators.Traits {
	return operators.Traits{Name: name, Coarse: true, Idle: len(o.entries) == 0}
}

const name = "density"

// NewTally returns the tally of no records.
func (*Operator) NewTally() *Tally { return &Tally{} }

// Names returns none, since it publishes no verdicts.
func (*Operator) Names() []spec.Text { return nil }

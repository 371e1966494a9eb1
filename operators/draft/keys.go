package draft

import (
	"slices"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/engine/mining"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
)

const (
	// mostKeys bounds the fields of which every value is kept in memory.
	mostKeys = 4
	// keyWindow is there for `run`, which needs one. In a file with no `time` it covers every record.
	keyWindow = "24h"
)

func isKey(c *candidate) bool { return c.Kind == schemas.UniqueRule }

// suggestKeys suggests the fields that hardly repeat in the sample, and are neither quantities nor prose. Those named
// like identifiers come first.
func (d *drafter) suggestKeys() {
	if !d.wants(schemas.UniqueRule) {
		return
	}
	var named, others []*field
	for _, f := range d.table.described() {
		isCode := f.Kind == column.Text && f.mostly(1, func(text string) bool { return !strings.Contains(text, " ") })
		switch {
		case f.calendar || f.shown < fewestTogether || float64(f.shown-len(f.Counts)) > d.table.slack*float64(f.shown):
		case f.Identifier:
			named = append(named, f)
		case isCode || f.isCounter():
			others = append(others, f)
		}
	}
	keys := slices.Concat(named, others)
	for _, f := range lists.First(keys, mostKeys) {
		// Until checkKeys, it stands for a rule that counts the records which show a key.
		c := d.add(schemas.UniqueRule, f.name+"-is-unique", "has("+f.name+")")
		c.Has, c.slot = []column.Path{f.Path}, c.Name
	}
}

// checkKeys has `check` itself find the repeats. That does not tell when they came, so they count against every part of the time.
func (d *drafter) checkKeys() error {
	keys := lists.Without(d.candidates, func(c *candidate) bool { return !isKey(c) })
	if len(keys) == 0 {
		return nil
	}
	given := d.monitor.Rules
	rules := &spec.Rules{Name: given.Name, Input: given.Input, Tick: given.Tick, Fields: given.Fields}
	for _, c := range keys {
		text := func(value string) spec.Text { return spec.Text{Value: value} }
		rule := spec.Rule{Validity: d.Test.Validity, Confidence: given.Mine.Confidence}
		if c.all.Violations > 0 {
			c.When, rule.When = c.Rule, &spec.Formula{Text: text(c.Rule)}
		}
		c.Rule = "unique(" + lang.FieldName(c.Has[0]) + ", " + keyWindow + ")"
		rule.Name, rule.Expect.Text = text(c.Rule), text(c.Rule)
		rules.Rules = append(rules.Rules, rule)
	}
	m, err := monitor.New(rules)
	if err != nil {
		return err
	}
	status, err := d.input.Run(m)
	if err != nil {
		return err
	}
	for _, c := range keys {
		s := status.Rules[slices.IndexFunc(status.Rules, func(s schemas.Standing) bool { return s.Name == c.Rule })]
		repeats := s.InScope() - s.Proved
		if s.State != schemas.Holds {
			repeats = s.InScope()
		}
		withRepeats := func(present mining.Counts) mining.Counts {
			shown := present.Observed - present.Violations
			return mining.Counts{Observed: shown, Violations: min(repeats, shown)}
		}
		c.all, c.originals = withRepeats(c.all), withRepeats(c.originals)
		for i, part := range c.parts {
			c.parts[i] = withRepeats(part)
		}
	}
	return nil
}

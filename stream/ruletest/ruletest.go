// Package ruletest runs unit tests of rules, through the decoders, reasoner and verdicts that `check` uses.
package ruletest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"pacstream/engine/lists"
	"pacstream/engine/spelling"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/decode"
	"pacstream/stream/offline"
)

// Run returns each way in which a test fails, starting with its place. An error is a test that cannot be run.
func Run(ctx context.Context, m *monitor.Monitor, test spec.Test) (failures []string, err error) {
	r := &run{ctx: ctx, monitor: m, test: test}
	if r.status, err = r.judge(test.Records, test.Repeat); err != nil {
		return nil, test.Name.Errorf("%w", err)
	}
	r.compareTrouble()
	for _, e := range test.Expect {
		if err := r.compare(e); err != nil {
			return nil, err
		}
	}
	return r.failures, nil
}

type run struct {
	ctx      context.Context
	monitor  *monitor.Monitor
	test     spec.Test
	status   *schemas.Status
	rejected string // the place and cause of the first rejected record
	failures []string
}

func (r *run) fail(at spec.Text, format string, args ...any) {
	r.failures = append(r.failures, at.Errorf(format, args...).Error())
}

// judge weighs the given records, or with none the test's file.
func (r *run) judge(records []spec.Record, repeat int) (*schemas.Status, error) {
	const inputName = "records.jsonl"
	files, written := offline.Files{Names: []string{r.test.File}, Sources: map[string][]string{}}, map[string][]spec.Record{}
	if len(records) > 0 {
		files.Names, files.AllowUnseen, written[inputName] = []string{inputName}, true, records
	}
	for _, source := range r.monitor.Rules.Sources {
		if source.File == "" {
			files.Sources[source.Name.Value] = nil // It is empty unless the test gives it.
		}
	}
	for _, source := range r.test.Sources {
		name := source.File
		if name == "" {
			name = "source " + source.Name.Value + ".jsonl"
			files.AllowUnseen, written[name] = true, source.Records
		}
		files.Sources[source.Name.Value] = []string{name}
	}
	files.Open = func(name string) (io.ReadCloser, error) {
		given, isWritten := written[name]
		if !isWritten {
			return os.Open(name)
		}
		var lines strings.Builder
		for _, record := range given {
			lines.WriteString(record.Value + "\n")
		}
		copies := []io.Reader{strings.NewReader(lines.String())}
		for name == inputName && len(copies) < repeat {
			copies = append(copies, strings.NewReader(lines.String()))
		}
		return io.NopCloser(io.MultiReader(copies...)), nil
	}
	files.Rejected = func(file string, skip decode.Skip) {
		if r.rejected != "" {
			return
		}
		place := fmt.Sprintf("%s:%d", file, skip.Offset)
		if given := written[file]; len(given) > 0 {
			place = given[int(skip.Offset-1)%len(given)].Locate(0)
		}
		r.rejected = place + ": " + skip.Detail
	}
	decider, err := files.Decide(r.ctx, r.monitor)
	if err != nil {
		return nil, err
	}
	return decider.Report(operators.Whole), nil
}

func (r *run) compareTrouble() {
	var typeErrors int64
	for _, n := range r.status.TypeErrors {
		typeErrors += n
	}
	for _, t := range []struct {
		key       string
		got, want int64
		detail    string
	}{
		{"rejected", r.status.Rejected, r.test.Rejected, r.rejected},
		{"contradictions", r.status.Contradictions, r.test.Contradictions, strings.Join(operators.Ranked(r.status.BrokenKnowledge), "; ")},
		{"type_errors", typeErrors, r.test.TypeErrors, strings.Join(operators.Ranked(r.status.TypeErrors), ", ")},
	} {
		if t.got != t.want {
			r.fail(r.test.Name, "%s: got %d, want %d%s", t.key, t.got, t.want, aside(t.detail))
		}
	}
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

func (r *run) compare(e spec.Expectation) error {
	if err := r.checkName(e.Rule); err != nil {
		return err
	}
	groups := selected(r.status, e)
	if len(groups) == 0 {
		r.fail(e.Rule, "%s has no group with %s", e.Rule.Value, schemas.Marshal(e.Group))
		return nil
	}
	got, want := sum(groups), e.Counts()
	for _, outcome := range slices.Sorted(maps.Keys(want)) {
		if got[outcome] != want[outcome] {
			r.fail(e.Rule, "%s: %s: got %d, want %d%s", e.Rule.Value, outcome, got[outcome], want[outcome], aside(spell(got)))
		}
	}
	for _, g := range groups {
		if e.State != "" && g.State != e.State {
			r.fail(e.Rule, "%s: got %s, want %s: %s", e.Rule.Value, g.State, e.State, g.Summary)
			break
		}
	}
	if groups[0].Per != "" && e.Outcome != "" {
		// The first and last records seldom mark whole periods, and no one record has an outcome.
		if got[e.Outcome] == 0 || len(got) > 2 || len(got) == 2 && (got["out_of_scope"] == 0 || e.Outcome == "out_of_scope") {
			r.fail(e.Rule, "%s: got %s, want every whole period %s: %s", e.Rule.Value, spell(got), e.Outcome, groups[0].Summary)
		}
		return nil
	}
	if e.Outcome == "" || len(got) == 1 && got[e.Outcome] > 0 {
		return nil
	}
	return r.blame(e, got)
}

// blame judges the records one by one, to point at each that has another outcome.
func (r *run) blame(e spec.Expectation, got map[string]int64) error {
	before := len(r.failures)
	for i, record := range r.test.Records {
		if r.monitor.Validity.JoinOf(e.Rule.Value) != nil {
			break // Alone, a record would have other related ones.
		}
		status, err := r.judge(r.test.Records[i:i+1], 1)
		if err != nil {
			return record.Errorf("%w", err)
		}
		groups := selected(status, e)
		for outcome := range sum(groups) {
			if outcome == e.Outcome {
				continue
			}
			masked := ""
			if outcome == "unknown" && len(groups[0].BlockedBy) > 0 {
				masked = "masked: " + strings.Join(groups[0].BlockedBy, ", ")
			}
			r.fail(record.Text, "%s: got %s, want %s%s", e.Rule.Value, outcome, e.Outcome, aside(masked))
		}
	}
	if len(r.failures) == before {
		r.fail(e.Rule, "%s: got %s, want every record %s", e.Rule.Value, spell(got), e.Outcome)
	}
	return nil
}

func (r *run) checkName(rule spec.Text) error {
	var names []string
	for _, s := range r.status.Rules {
		if norm.NFC.String(s.Name) == rule.Value {
			return nil
		}
		names = append(names, s.Name)
	}
	if near, ok := spelling.Nearest(rule.Value, names); ok {
		return rule.Errorf("there is no rule %q; did you mean %q?", rule.Value, near)
	}
	return rule.Errorf("there is no rule %q in %s", rule.Value, r.monitor.Rules.Place("").File)
}

// selected lists the rule's groups that have the expectation's values. A masked value is spelled null.
func selected(status *schemas.Status, e spec.Expectation) []schemas.Standing {
	return lists.Without(status.Rules, func(s schemas.Standing) bool {
		if norm.NFC.String(s.Name) != e.Rule.Value {
			return true
		}
		var fields map[string]*string
		err := json.Unmarshal([]byte(s.Group), &fields) // It fails for the overflow group, which has no values.
		for name, want := range e.Group {
			if got, ok := fields[norm.NFC.String(name)]; err != nil || !ok || got == nil && want != "null" || got != nil && *got != norm.NFC.String(want) {
				return true
			}
		}
		return false
	})
}

// sum leaves out the outcomes that no record has.
func sum(groups []schemas.Standing) (counts map[string]int64) {
	for _, g := range groups {
		for outcome, n := range g.ByName() {
			operators.AddCount(&counts, outcome, n)
		}
	}
	return counts
}

func spell(counts map[string]int64) string {
	if len(counts) == 0 {
		return "no records"
	}
	parts := operators.Ranked(counts)
	for i, outcome := range parts {
		parts[i] = fmt.Sprintf("%d %s", counts[outcome], outcome)
	}
	return strings.Join(parts, ", ")
}

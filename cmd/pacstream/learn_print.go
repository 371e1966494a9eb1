package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/rulesfile"
)

// printLearned prints a rules file that holds the rule, under comments on how it did. A rule about a graph or a string
// is not in the rule language, so it stands by itself.
func printLearned(to io.Writer, rules *spec.Rules, typed *rulesfile.Excerpt, l *schemas.Learned) error {
	out, settings := bufio.NewWriter(to), rules.Learn[0]
	if l.Expect == "" {
		fmt.Fprintf(out, "%s\n\n%s\n", l.Rule, strings.Join(describeLearned(settings, l), "\n"))
		return out.Flush()
	}
	for _, line := range describeLearned(settings, l) {
		fmt.Fprintln(out, "#", line)
	}
	fmt.Fprintf(out, "name: %s\n%srules:\n  - name: %s\n", rulesfile.Spell(rules.Name), typed, l.Name)
	if l.When != "" {
		fmt.Fprintf(out, "    when: %s\n", rulesfile.Spell(l.When))
	}
	// The bound is what the test shows; whole tenths of a percent keep it readable.
	validity := max(math.Floor(1000*(1-l.Error.High)), 1) / 1000
	fmt.Fprintf(out, "    expect: %s\n    validity: %s\n", foldTerms(rulesfile.Spell(l.Expect)), wording.Percent(validity))
	return out.Flush()
}

// foldTerms starts a line at each outermost connective of a long rule. Outside double quotes, YAML reads a line break
// in place of a single space as that space.
func foldTerms(spelled string) string {
	const width = 100
	if len(spelled) <= width || spelled[0] == '"' || strings.Contains(spelled, "  ") {
		return spelled
	}
	var folded strings.Builder
	depth := 0
	for i, word := range strings.Split(spelled, " ") {
		if depth == 0 && (word == "<->" || word == "or" || word == "and") {
			folded.WriteString("\n      ")
		} else if i > 0 {
			folded.WriteString(" ")
		}
		folded.WriteString(word)
		depth += strings.Count(word, "(") - strings.Count(word, ")")
	}
	return folded.String()
}

func describeLearned(settings spec.Learn, l *schemas.Learned) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	n, tested, trained := humanize.Comma, l.Tested, l.Training
	low, high := wording.Bounds(l.Error, 1-settings.Validity)
	if l.TruthTable {
		say("Error: exactly %s of %s inputs (%s). The records are a whole truth table, so none was held out.",
			n(tested.Wrong), n(tested.Right+tested.Wrong), wording.Percent(math.Round(1e6*l.Error.High)/1e6))
	} else {
		say("Error: %s to %s, at %s confidence, whatever is masked.", low, high, wording.Percent(l.Confidence))
		say("Held out: %s right, %s wrong, %s abstained, %s with no label.", n(tested.Right), n(tested.Wrong), n(tested.Abstained), n(tested.Unlabelled))
		say("There it finds %s of %s positives, with %s false alarms.", n(tested.TruePositives), n(tested.Positives), n(tested.FalsePositives))
		say("Learned with %s: %s right, %s wrong, %s abstained.", l.With, n(trained.Right), n(trained.Wrong), n(trained.Abstained))
		if o := l.Occam; o != nil {
			_, promise := wording.Bounds(schemas.Validity{High: o.Promise}, 1-settings.Validity)
			class := fmt.Sprintf("Occam's bound: with ln |C| = %.1f", o.LogClass)
			if o.VCDimension > 0 {
				class = fmt.Sprintf("The VC bound: with dimension %d", o.VCDimension)
			}
			say("%s, %s records all right would promise %s validity; these promise an error of at most %s.",
				class, n(o.Needed), wording.Percent(settings.Validity), promise)
		}
	}
	if c := l.Copies; c != nil {
		say("Copies: %s of %s records repeat another, and were left out. If they are independent draws, say --equal-records independent.",
			n(c.Among-c.Distinct), n(c.Among))
	}
	if l.Strays > 0 {
		say("Labelled records that name nothing in the %s, on which the rule abstains: %s.", l.With, n(l.Strays))
	}
	for _, r := range l.Ranges {
		say("The examples cannot tell position %d from any other from %d to %d.", r.Value, r.Low, r.High)
	}
	if len(l.Hubs) > 0 {
		say("No edge is followed out of the nodes with more than %d, of which it met %d, such as %q.", settings.MaxDegree, len(l.Hubs), l.Hubs[0])
	}
	if l.Parities != nil {
		say("The rule is true where these %d weights sum to more than 0, each negated if an odd number of its atoms are true:", len(l.Parities))
	}
	for _, p := range l.Parities {
		say("%+6d %s", p.Weight, strings.Join(p.Atoms, ", "))
	}
	return lines
}

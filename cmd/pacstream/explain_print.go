package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"pacstream/engine/lang"
	"pacstream/engine/lists"
	"pacstream/schemas"
)

// Text output lists this many observed values, values of a completion or lines of knowledge in one place.
const itemsListed = 12

var outcomeWords = map[string]struct{ counted, meaning string }{
	"proved":       {"proved", "the rule is true"},
	"refuted":      {"refuted", "the rule is false"},
	"out_of_scope": {"out of scope", "the rule does not apply"},
	"unknown":      {counted: "unknown"},
}

func printSubject(out io.Writer, s schemas.Subject) {
	if s.When != "" {
		fmt.Fprintln(out, "  when:  ", lang.Shorten(s.When, longestCondition))
	}
	fmt.Fprintln(out, "  expect:", lang.Shorten(s.Expect, longestCondition))
}

// A condition is cut at this many bytes, and a line of knowledge that was cited before at fewer.
const longestCondition, recalled = 240, 60

// some returns the first few items, and then how many more there are.
func some(items []string) []string {
	if len(items) <= itemsListed {
		return items
	}
	return append(items[:itemsListed:itemsListed], fmt.Sprintf("and %s more, which --json lists", humanize.Comma(int64(len(items)-itemsListed))))
}

func printSome(out io.Writer, indent string, lines []string) {
	for _, line := range some(lines) {
		fmt.Fprintln(out, indent+line)
	}
}

func printExplanation(to io.Writer, e schemas.Explanation, where string) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "%s is %s for %s.\n", e.Rule, outcomeWords[e.Outcome].counted, where)
	printSubject(out, e.Subject)
	printRelated(out, e.Related)
	if e.Contradiction != nil {
		fmt.Fprintln(out, "\nThe record contradicts the knowledge:")
		printSteps(out, e.Contradiction, "this is impossible")
		fmt.Fprintln(out, "\nIt is therefore judged without any knowledge.")
	}
	if e.OverBudget {
		fmt.Fprintln(out, "\nIts reasoning ran out of steps. If the rule names a proof, give that more.")
	}
	if e.Steps != nil {
		fmt.Fprintln(out)
		if e.Shown != e.Outcome {
			fmt.Fprintf(out, "The rule rests on %s. A full search finds more:\n", e.ProofSystem)
		}
		printSteps(out, e.Steps, outcomeWords[e.Shown].meaning)
	} else if len(e.Completions) < 2 {
		fmt.Fprintln(out, "\nA search found neither a proof nor two completions that the knowledge is sure to allow.")
	}
	printNumbers(out, e)
	for _, c := range e.Completions {
		fmt.Fprintf(out, "\nWith these values for what is masked, %s:\n", outcomeWords[c.Outcome].meaning)
		for _, value := range some(c.Values) {
			fmt.Fprintln(out, " ", lang.Shorten(value, longestCondition))
		}
	}
	fields := lists.Map(e.Collect, func(f schemas.MaskedField) string { return fmt.Sprintf("%s (%s)", f.Field, f.Because) })
	if fields != nil {
		fmt.Fprintf(out, "\nTo settle it, collect %s.\n", strings.Join(some(fields), ", "))
	} else if e.Steps == nil && len(e.Completions) == 2 && e.Related == nil {
		fmt.Fprintln(out, "\nIts fields are all there, but its arithmetic is undefined, as after a division by zero.")
	}
	return out.Flush()
}

func printNumbers(out io.Writer, e schemas.Explanation) {
	for _, miss := range e.NearMisses {
		fmt.Fprintf(out, "\n%s is off by only %s, as if it was worked out in floating point. To allow for that, write:\n  %s\n",
			lang.Shorten(miss.Equation, longestCondition), miss.By, lang.Shorten(miss.Instead, longestCondition))
	}
	var known, needed []string
	for _, r := range e.Ranges {
		known, needed = append(known, r.Known), append(needed, r.Needed)
	}
	list := func(heading string, conditions []string) {
		for _, condition := range conditions {
			if condition != "" {
				fmt.Fprintf(out, "%s  %s\n", heading, lang.Shorten(condition, longestCondition))
				heading = ""
			}
		}
	}
	list("\nThe knowledge leaves:\n", known)
	list("\nThe rule can be true only if:\n", needed)
}

func printSteps(out io.Writer, steps []schemas.Step, conclusion string) {
	var observed []string
	for ; len(steps) > 0 && steps[0].Move == schemas.Observes; steps = steps[1:] {
		observed = append(observed, "Observed: "+lang.Shorten(steps[0].Claim, longestCondition))
	}
	printSome(out, "  ", observed)
	for _, s := range steps {
		indent, claim := strings.Repeat("  ", 1+s.Depth), lang.Shorten(s.Claim, longestCondition)
		words := map[schemas.Move]string{
			schemas.Follows: "So " + claim, schemas.Computes: "So " + claim, schemas.Supposes: "If " + claim,
			schemas.Breaks: "But this breaks", schemas.Concludes: "So " + conclusion,
		}[s.Move]
		switch {
		case s.Move == schemas.Computes && len(s.Knowledge) == 1:
			printKnowledge(out, indent+words+", since ", s.Knowledge)
			continue
		case s.Move == schemas.Supposes || s.Move == schemas.Breaks:
			words += ":"
		case s.Knowledge != nil:
			words += ", by:"
		case observed == nil && len(steps) == 1:
			words = "Whatever the values, " + conclusion + "."
		default:
			words += "."
		}
		fmt.Fprintln(out, indent+words)
		printKnowledge(out, indent+"    ", s.Knowledge)
	}
}

func cite(line schemas.KnowledgeLine) string {
	return fmt.Sprintf("%s  (%s)", lang.Shorten(line.Text, longestCondition), line.Place)
}

func printKnowledge(out io.Writer, indent string, knowledge []schemas.KnowledgeLine) {
	printSome(out, indent, lists.Map(knowledge, cite))
}

func printPremises(to io.Writer, p schemas.Premises) error {
	out := newTable(to)
	fmt.Fprintf(out, "%s is proved for %s of the %s records in scope", p.Rule, humanize.Comma(p.Proved), humanize.Comma(p.InScope))
	if p.Partial {
		fmt.Fprintf(out, ", among the first %s", humanize.Comma(p.Records))
	}
	fmt.Fprintln(out, ".")
	printSubject(out, p.Subject)
	if len(p.Premises) > 0 {
		fmt.Fprintln(out, "\nIt follows from any one of these premises:\n\nSUPPORT\tRECORDS\tNEW\tPREMISE")
	}
	rest, cited := p.Proved-p.Computed, map[schemas.KnowledgeLine]bool{}
	for _, premise := range p.Premises {
		// Rounding down keeps 100% for a premise that every record meets.
		share := float64(premise.Support*10_000/p.InScope) / 100
		fmt.Fprintf(out, "%v%%\t%s\t%s\t%s\n", share, humanize.Comma(premise.Support), humanize.Comma(premise.Added), lang.Shorten(premise.Condition, longestCondition))
		for i, line := range premise.Knowledge {
			if cited[line] {
				premise.Knowledge[i].Text = lang.Shorten(line.Text, recalled)
			}
			cited[line] = true
		}
		printKnowledge(out, "\t\t\t  by ", premise.Knowledge)
		rest -= premise.Added
	}
	if p.Computed > 0 {
		fmt.Fprintf(out, "\nFor %s it takes arithmetic on the values shown. To see the steps, explain one record.\n", english.Plural(int(p.Computed), "record", ""))
	}
	if rest > 0 {
		fmt.Fprintf(out, "\nRarer premises account for the other %s.\n", english.Plural(int(rest), "record", ""))
	}
	printContradicted(out, p)
	return out.Flush()
}

func printContradicted(out io.Writer, p schemas.Premises) {
	if p.Contradictions == 0 {
		return
	}
	fmt.Fprintf(out, "\nThe knowledge is contradicted by %s of the %s records, which the counts above leave out:\n", humanize.Comma(p.Contradictions), humanize.Comma(p.Records))
	against := func(line schemas.ContradictedLine) string {
		return humanize.Comma(line.Records) + " against " + cite(line.KnowledgeLine)
	}
	printSome(out, "  ", lists.Map(p.Contradicted, against))
}

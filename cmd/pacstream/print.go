package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/operators"
	"pacstream/operators/verdict"
	"pacstream/schemas"
)

func printJSON[T any](out io.Writer, document T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// A rule shows this many groups in the table, and this many of them get a sentence.
const groupsListed, groupsExplained = 20, 3

// printStatus prints the status document for a person: a table, then what needs attention.
func printStatus(to io.Writer, status *schemas.Status) error {
	out := bufio.NewWriter(to)
	for _, v := range status.Timeline {
		printVerdict(out, v)
	}
	if len(status.Timeline) > 0 {
		fmt.Fprintln(out)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\t"+plain.paint("STATE")+"\tVALIDITY\tTARGET\tPROVED\tREFUTED\tUNKNOWN\tOUT OF SCOPE")
	var notes []string
	for rest := status.Rules; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Name == rest[0].Name {
			n++
		}
		notes, rest = append(notes, printRule(table, slices.Clone(rest[:n]))...), rest[n:]
	}
	if len(status.Rules) > 0 {
		table.Flush()
		fmt.Fprintln(out)
	}
	for _, note := range notes {
		fmt.Fprintln(out, note)
	}
	printModels(out, status)
	printClauses(out, status.Clauses)
	printIntake(out, status)
	return out.Flush()
}

// printRule prints the rows of one rule, worst group first, and returns the sentences that go under the table.
func printRule(table io.Writer, groups []schemas.Standing) (notes []string) {
	slices.SortStableFunc(groups, func(a, b schemas.Standing) int {
		return cmp.Compare(slices.Index(schemas.WorstFirst, a.State), slices.Index(schemas.WorstFirst, b.State))
	})
	for i, g := range groups[:min(len(groups), groupsListed)] {
		name, validity := standingName(g), "-"
		if g.Reason == schemas.Contradicted && g.WithoutKnowledge != nil {
			g.Outcomes = *g.WithoutKnowledge // as it was judged
		}
		if g.Validity != nil {
			low, high := verdict.Bounds(*g.Validity, g.Target)
			validity = low + " to " + high
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, colourOf(g.State).paint(string(g.State)), validity, verdict.Percent(g.Target),
			humanize.Comma(g.Proved), humanize.Comma(g.Refuted), humanize.Comma(g.Unknown), humanize.Comma(g.OutOfScope))
		switch bare := g.WithoutKnowledge; {
		case i >= groupsExplained:
		case g.State != schemas.Holds || g.Reason == schemas.Contradicted || len(g.Assumes) > 0:
			notes = append(notes, g.Summary)
		case bare != nil && float64(bare.Proved) < g.Target*float64(bare.InScope()) && bare.Proved < g.Proved:
			notes = append(notes, fmt.Sprintf("%s holds only thanks to reasoning: without the knowledge, %s of its proved records would be unknown.",
				name, humanize.Comma(g.Proved-bare.Proved)))
		}
	}
	if g := groups[0]; g.ProofSystem != schemas.Exact && slices.ContainsFunc(groups, func(g schemas.Standing) bool { return g.Unknown > 0 }) {
		notes = append(notes, fmt.Sprintf("%s rests on %s; deeper reasoning might settle some of its unknown records.", g.Name, g.ProofSystem))
	}
	if hidden := len(groups) - groupsListed; hidden > 0 {
		notes = append(notes, fmt.Sprintf("%s has %s more groups, in no worse a state; --json lists them all.", groups[0].Name, humanize.Comma(int64(hidden))))
	}
	return notes
}

func standingName(s schemas.Standing) string {
	if s.Group == schemas.NoGroup {
		return s.Name
	}
	return s.Name + " " + string(s.Group)
}

func printIntake(out io.Writer, status *schemas.Status) {
	totals := []string{"Records read: " + humanize.Comma(status.Records) + "."}
	for _, total := range []struct {
		what string
		n    int64
	}{
		{"Rejected", status.Rejected}, {"Tombstones", status.Tombstones}, {"Deletes", status.Deletes},
		{"Contradicting the knowledge", status.Contradictions},
	} {
		if total.n > 0 {
			totals = append(totals, total.what+": "+humanize.Comma(total.n)+".")
		}
	}
	fmt.Fprintln(out, strings.Join(totals, " "))
	list := func(format string, counts map[string]int64) {
		ranked := operators.Ranked(counts)
		for _, name := range ranked[:min(len(ranked), groupsListed)] {
			fmt.Fprintf(out, format, humanize.Comma(counts[name]), name)
		}
	}
	list("  %s rejected: %s\n", status.RejectedBy)
	list("  %s against: %s\n", status.BrokenKnowledge)
	list("  %s unknown for %s, whose search ran out of steps\n", status.OverBudget)
	list("  %s masked for a value of the wrong type in `%s`; if the data is right, give its type under fields\n", status.TypeErrors)
}

func printVerdict(out io.Writer, v schemas.Verdict) {
	when := "record " + humanize.Comma(v.Records)
	if !v.Time.IsZero() {
		when = v.Time.Format(time.DateTime)
	}
	fmt.Fprintf(out, "%-19s  %s  %s\n", when, colourOf(v.State).paint(fmt.Sprintf("%-11s", v.State)), v.Summary)
}

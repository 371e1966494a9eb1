package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize"

	"pacstream/operators/draft"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

// printMined prints a rules file. Its name is new, so that running it leaves the monitor that it came from alone.
func printMined(to io.Writer, name string, typed *rulesfile.Excerpt, r *mined) error {
	const defaultValidity, defaultConfidence = 0.99, 0.999
	out, validity, confidence := bufio.NewWriter(to), wording.Percent(r.Validity), wording.Percent(r.Confidence)
	fmt.Fprintf(out, "# Mined from %s records. With %s confidence each rule is at least %s valid.\n", humanize.Comma(r.Records), confidence, validity)
	if r.Copies != nil {
		fmt.Fprintf(out, "# Some records are copies, so that rests on %s distinct ones.\n", humanize.Comma(r.Copies.Distinct))
	}
	if r.Time != nil {
		fmt.Fprintf(out, "# Each also meets that target in every part of the time, by %s.\n", schemas.Visible(strings.Join(r.Time, ", ")))
	}
	fmt.Fprintf(out, "name: %s\n%s", rulesfile.Spell(name+"-mined"), typed)
	if len(r.Clauses) == 0 {
		fmt.Fprintf(out, "# No rule was found, so this file only goes on looking.\nmine: {width: %d, validity: %s}\n", r.Width, validity)
		return out.Flush()
	}
	fmt.Fprintln(out, "rules:")
	for _, c := range r.Clauses {
		fmt.Fprintf(out, "  - name: %s  # fails on %s of %s", rulesfile.Spell(c.Name), humanize.Comma(c.Violations), humanize.Comma(c.Observed))
		if expected := int64(math.Round(c.Expected)); expected > c.Violations {
			fmt.Fprintf(out, "; by chance, %s", humanize.Comma(expected))
		}
		fmt.Fprintln(out)
		if c.When != "" {
			fmt.Fprintf(out, "    when: %s\n", rulesfile.Spell(c.When))
		}
		fmt.Fprintf(out, "    expect: %s\n", rulesfile.Spell(c.Rule))
		if r.Validity != defaultValidity {
			fmt.Fprintf(out, "    validity: %s\n", validity)
		}
		if r.Confidence != defaultConfidence {
			fmt.Fprintf(out, "    confidence: %s\n", confidence)
		}
	}
	if len(r.Clauses) > draft.MostRules {
		fmt.Fprintf(os.Stderr, "These %s rules are more than one rules file may hold.\n", humanize.Comma(int64(len(r.Clauses))))
	}
	return out.Flush()
}

// printClauses lists what a `mine` block has learned.
func printClauses(out io.Writer, clauses []schemas.Clause) {
	if len(clauses) == 0 {
		return
	}
	table := newTable(out)
	fmt.Fprintln(table, "LEARNED CLAUSE\tVIOLATIONS\tOBSERVED")
	for _, c := range clauses {
		fmt.Fprintf(table, "%s\t%s\t%s\n", c.Rule, humanize.Comma(c.Violations), humanize.Comma(c.Observed))
	}
	fmt.Fprintln(table)
	table.Flush()
}

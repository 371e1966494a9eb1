package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/engine/lists"
	"pacstream/engine/reason"
	"pacstream/operators"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

const jsonIndent = "  "

func printJSON[T any](out io.Writer, document T) error {
	return schemas.NewEncoder(out, jsonIndent).Encode(document)
}

// A rule shows this many groups in the table, and this many of them get a sentence.
const groupsListed, groupsExplained = 20, 3

// printStatus prints the status document for a person: a table, then what needs attention.
func printStatus(to io.Writer, status *operators.Report) error {
	out := bufio.NewWriter(to)
	for _, v := range status.Timeline {
		printVerdict(out, v)
	}
	if len(status.Timeline) > 0 {
		fmt.Fprintln(out)
	}
	table := newTable(out)
	columns := "\tVALIDITY\tTARGET\tPROVED\tREFUTED\tUNKNOWN\tOUT OF SCOPE"
	if status.Progress != nil { // A stream's validity is of one window, and its counts are of all time.
		columns = "\tVALIDITY\tIN A WINDOW OF\tTARGET\tALL TIME: PROVED\tREFUTED\tUNKNOWN\tOUT OF SCOPE"
	}
	fmt.Fprintln(table, "RULE\t"+plain.paint("STATE")+columns)
	var notes []string
	rule := ruleRows{live: status.Progress != nil, gaps: status.Gaps}
	for entry := range status.Standings() {
		if rule.groups > 0 && entry.Name != rule.worst[0].Name {
			notes, rule = append(notes, rule.print(table)...), ruleRows{live: rule.live, gaps: rule.gaps}
		}
		rule.add(&entry)
	}
	if rule.groups > 0 {
		notes = append(notes, rule.print(table)...)
		table.Flush()
		fmt.Fprintln(out)
	}
	for _, note := range notes {
		fmt.Fprintln(out, note)
	}
	printModels(out, status.Status)
	printClauses(out, status.Clauses)
	printIntake(out, status)
	return out.Flush()
}

// ruleRows gathers what the table shows of one rule.
type ruleRows struct {
	worst      []schemas.Standing // by state, and then as they came
	groups     int
	anyUnknown bool
	overflow   int64 // records
	live       bool
	gaps       map[string]schemas.Gaps // of all rules; they account for unknown records that no reasoning would settle
}

func (r *ruleRows) add(g *schemas.Standing) {
	r.groups, r.anyUnknown = r.groups+1, r.anyUnknown || g.Unknown > 0
	if g.Group == schemas.Overflow {
		r.overflow = g.InScope() + g.OutOfScope
	}
	at := len(r.worst)
	for at > 0 && slices.Index(schemas.WorstFirst, g.State) < slices.Index(schemas.WorstFirst, r.worst[at-1].State) {
		at--
	}
	if at < groupsListed {
		r.worst = slices.Insert(lists.First(r.worst, groupsListed-1), at, *g)
	}
}

// print prints the rows, and returns the sentences that go under the table.
func (r *ruleRows) print(table io.Writer) (notes []string) {
	for i, g := range r.worst {
		name, validity := standingName(g), "-"
		if g.Per != "" {
			name += " per " + g.Per
		}
		if g.Reason == schemas.Contradicted && g.WithoutKnowledge != nil {
			g.Outcomes = *g.WithoutKnowledge // as it was judged
		}
		if g.Validity != nil {
			low, high := wording.Bounds(*g.Validity, g.Target)
			validity = low + " to " + high
		}
		if r.live {
			validity += "\t" + windowOf(&g)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, colourOf(g.State).paint(string(g.State)), validity, wording.Percent(g.Target),
			humanize.Comma(g.Proved), humanize.Comma(g.Refuted), humanize.Comma(g.Unknown), humanize.Comma(g.OutOfScope))
		switch bare := g.WithoutKnowledge; {
		case i >= groupsExplained:
		case g.State != schemas.Holds || g.Reason == schemas.Contradicted || len(g.Assumes) > 0:
			notes = append(notes, g.Summary)
		case bare != nil && float64(bare.Proved) < g.Target*float64(bare.InScope()) && bare.Proved < g.Proved:
			notes = append(notes, fmt.Sprintf("%s holds only thanks to reasoning: without the knowledge, %s of its proved %ss would be unknown.",
				name, humanize.Comma(g.Proved-bare.Proved), g.Unit()))
		}
	}
	if g := r.worst[0]; g.ProofSystem != schemas.Exact && g.ProofSystem != reason.LinearArithmetic && r.anyUnknown && r.gaps[g.Name] == (schemas.Gaps{}) {
		notes = append(notes, fmt.Sprintf("%s rests on %s; deeper reasoning might settle some of its unknown records.", g.Name, g.ProofSystem))
	}
	if r.overflow > 0 {
		notes = append(notes, fmt.Sprintf("%s has %s in its overflow group, which may hide a group that fails; raise max_groups to judge each on its own.",
			r.worst[0].Name, wording.Count(r.overflow, r.worst[0].Unit())))
	}
	if hidden := r.groups - groupsListed; hidden > 0 {
		notes = append(notes, fmt.Sprintf("%s has %s more groups, in no worse a state; --json lists them all.", r.worst[0].Name, humanize.Comma(int64(hidden))))
	}
	return notes
}

func windowOf(s *schemas.Standing) string {
	if s.Validity == nil || s.Window == nil {
		return "-"
	}
	return humanize.Comma(s.Window.InScope())
}

func standingName(s schemas.Standing) string {
	if s.Group == schemas.NoGroup {
		return s.Name
	}
	return s.Name + " " + schemas.Visible(string(s.Group))
}

func printIntake(out io.Writer, status *operators.Report) {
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
		for _, name := range lists.First(ranked, groupsListed) {
			fmt.Fprintf(out, format, humanize.Comma(counts[name]), name)
		}
	}
	list("  %s rejected: %s\n", status.RejectedBy)
	list("  %s against: %s\n", status.BrokenKnowledge)
	list("  %s unknown for %s, whose reasoning ran out of steps\n", status.OverBudget)
	list("  %s late for %s; raise input.lateness to wait for such records\n", status.Late)
	list("  %s masked for a value of the wrong type in `%s`; if the data is right, give its type under fields\n", status.TypeErrors)
	printGaps(out, status.Gaps)
}

func printVerdict(out io.Writer, v schemas.Verdict) {
	when := "record " + humanize.Comma(v.Records)
	if !v.Time.IsZero() {
		when = v.Time.Format(time.DateTime)
	}
	fmt.Fprintf(out, "%-19s  %s  %s\n", when, colourOf(v.State).paint(fmt.Sprintf("%-11s", v.State)), v.Summary)
}

// newTable lines up cells that end in tabs, two spaces apart, when it is flushed.
func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/period"
	"pacstream/operators/verdict"
	"pacstream/operators/wording"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/offline"
	"pacstream/stream/worker"
)

// inTimeOrder puts the verdicts on periods, which a finite input gives at its end, among the others.
func inTimeOrder(verdicts []schemas.Verdict, rules *spec.Rules) []schemas.Verdict {
	ofPeriods := map[string]bool{}
	for _, rule := range rules.Rules {
		ofPeriods[rule.Name.Value] = rule.OfPeriods()
	}
	periods := lists.Without(verdicts, func(v schemas.Verdict) bool { return !ofPeriods[v.Rule] })
	slices.SortStableFunc(periods, func(a, b schemas.Verdict) int { return a.Time.Compare(b.Time) })
	merged := []schemas.Verdict{}
	for _, v := range verdicts {
		if ofPeriods[v.Rule] {
			continue
		}
		for ; len(periods) > 0 && periods[0].Time.Before(v.Time); periods = periods[1:] {
			merged = append(merged, periods[0])
		}
		merged = append(merged, v)
	}
	return append(merged, periods...)
}

// explainPeriods lists the periods that need attention, or with a line the one that its record counts in.
func (o *explainOptions) explainPeriods(ctx context.Context, m *monitor.Monitor, name string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("%s judges periods, and one record is no period; give whole files, or run replay for a topic", name)
	}
	var found schemas.JudgedPeriods
	var at time.Time
	var key verdict.Key
	only := m.Periods.Explaining(name, func(j period.Judged) {
		wanted := !j.Settled() && (o.asJSON || len(found.Periods) <= itemsListed)
		if o.line > 0 {
			wanted = j.Key == key && !at.Before(j.From) && at.Before(j.To)
		}
		if wanted {
			found.Periods = append(found.Periods, j.Explanation())
		}
	})
	files := new(fileFlags).files(names)
	if o.line > 0 {
		var err error
		if at, key, err = o.placeLine(m, only, offline.Files{Names: names, Open: openInput}); err != nil {
			return err
		}
	}
	decider, err := files.Decide(ctx, monitor.Only(m, only))
	if err != nil {
		return err
	}
	status := decider.Details(operators.Whole)
	found.Subject, found.Per, found.Outcomes = only.Subject(), status.Rules[0].Per, status.Details[0].Outcomes
	if o.line > 0 && found.Periods == nil {
		return fmt.Errorf("%s:%d counts in no period of %s, since `when` does not pick it", names[0], o.line, name)
	}
	if o.asJSON {
		found.Periods = append([]schemas.JudgedPeriod{}, found.Periods...)
		return printJSON(o.out, found)
	}
	return printPeriods(o.out, found)
}

// placeLine returns the time and the group of the record that was asked for.
func (o *explainOptions) placeLine(m *monitor.Monitor, only *period.Operator, files offline.Files) (at time.Time, key verdict.Key, err error) {
	reader, err := worker.NewTimeReader(m.Background, &o.schema)
	if err != nil {
		return at, key, err
	}
	by := only.GroupColumns(&o.schema)
	err = files.Batches(o.rules.Input, &o.schema, func(b *operators.Batch) bool {
		row, here := slices.BinarySearch(b.Offsets[:b.Len], o.line)
		times := slices.Repeat([]int64{operators.NoTime}, b.Len)
		reader.Read(b.Batch, times)
		if here && times[row] != operators.NoTime {
			text, _ := verdict.AppendKey(nil, b.Batch, by, row)
			at, key = time.UnixMilli(times[row]), verdict.Key(text)
		}
		return row == b.Len
	})
	if err == nil && at.IsZero() {
		err = fmt.Errorf("%s:%d: no record that shows its time starts there", files.Names[0], o.line)
	}
	return at, key, err
}

func printPeriods(to io.Writer, found schemas.JudgedPeriods) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "%s has %s of %s proved, %s refuted, %s unknown and %s out of scope.\n", found.Rule,
		wording.Periods(found.Proved), found.Per, humanize.Comma(found.Refuted), humanize.Comma(found.Unknown), humanize.Comma(found.OutOfScope))
	printSubject(out, found.Subject)
	for _, p := range lists.First(found.Periods, itemsListed) {
		title := "The period " + wording.Span(p.From, p.To)
		if p.Periods > 1 {
			title = "Each of the " + wording.Periods(p.Periods) + " " + wording.Span(p.From, p.To)
		}
		if p.Group != schemas.NoGroup {
			title += ", for " + schemas.Visible(string(p.Group)) + ","
		}
		outcome := outcomeWords[p.Outcome].counted
		if p.WithoutKnowledge != "" {
			outcome += ", and " + outcomeWords[p.WithoutKnowledge].counted + " without the knowledge"
		}
		fmt.Fprintf(out, "\n%s is %s:\n  %s\n", title, outcome, p.Observed)
	}
	if len(found.Periods) > itemsListed {
		fmt.Fprintln(out, "\nThere are more, which --json lists.")
	}
	return out.Flush()
}

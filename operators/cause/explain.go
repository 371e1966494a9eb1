package cause

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"pacstream/engine/confidence"
	"pacstream/engine/segment"
	"pacstream/operators/wording"
	"pacstream/schemas"
)

// Explain accounts for the failures of the subject at an index, once the sample is read.
//
// If of is empty it takes the unknown records when those alone keep the rule from holding, and else the refuted ones.
func (q *Inquiry) Explain(subject int, of schemas.Failure) *schemas.Cause {
	s := q.subjects[subject]
	return q.explain(s, cmp.Or(of, s.trouble()), 1-s.rule.Settings.Confidence)
}

// ExplainAgain is Explain for the refuted records of an incident that has had so many looks before. All of its looks
// together keep to the rule's confidence.
func (q *Inquiry) ExplainAgain(subject int, looks int64) *schemas.Cause {
	s := q.subjects[subject]
	return q.explain(s, schemas.RefutedRecords, (1-s.rule.Settings.Confidence)*confidence.Weight(looks))
}

func (s *subject) trouble() schemas.Failure {
	refuted, unknown := float64(s.refuted.failed.records), float64(s.unknown.failed.records)
	allowed := (1 - s.rule.Settings.Validity) * (unknown + float64(s.unknown.others.records))
	if refuted <= allowed && (refuted+unknown > allowed || refuted == 0 && unknown > 0) {
		return schemas.UnknownRecords
	}
	return schemas.RefutedRecords
}

func (q *Inquiry) explain(s *subject, of schemas.Failure, delta float64) *schemas.Cause {
	c := s.refuted
	if of == schemas.UnknownRecords {
		c = s.unknown
	}
	rows, all := q.records.find(nil, c)
	failed, others := all.Failed, all.Others
	cause := &schemas.Cause{
		Segments: []schemas.Segment{}, Of: of, Records: c.failed.records + c.others.records, Failed: c.failed.records, Confidence: s.rule.Settings.Confidence,
	}
	cause.Sampled = int64(len(failed)+len(others)) < cause.Records
	if len(failed) > 0 && len(others) > 0 {
		t := &table{all: all, timed: q.timed}
		if c.keys == nil {
			t.divide(rows, all, q.hasCopies(rows[len(failed):]))
			cause.Copies = int64(all.Len() - t.originals.Len())
		} else {
			var keys segment.Rows
			rows, keys = q.records.find(rows, c.keys)
			t.divide(rows, keys, false)
		}
		q.addFields(t, rows, s.rule.restating(of))
		m := measurer{t, float64(c.failed.records) / float64(len(failed)), float64(c.others.records) / float64(len(others))}
		q.describe(m, s.rule, segment.Find(t.Table, t.choosing, t.confirming, delta), cause)
	}
	if q.Public {
		cause.Command = s.Command()
	}
	cause.Summary = wording.Cause(cause)
	if c.keys != nil && len(cause.Segments) == 0 && len(failed) > 0 && len(others) > 0 {
		fields, _ := q.Join.KeyFields()
		cause.Summary += " Records with the same " + quoted(fields) + " count as one."
	}
	return cause
}

// Command is what prints the subject's cause with every value.
func (s Subject) Command() string {
	words := []string{"pacstream why RULES"}
	if s.Group != schemas.NoGroup {
		words = append(words, "--group", schemas.ShellWord(schemas.Visible(string(s.Group))))
	}
	if strings.HasPrefix(s.Rule, "-") {
		words = append(words, "--")
	}
	return strings.Join(append(words, schemas.ShellWord(s.Rule)), " ")
}

// measurer estimates counts from a table, given how many records each of its rows stands for.
type measurer struct {
	*table
	perFailed, perOther float64
}

func (m measurer) failed(rows segment.Rows) float64 { return m.perFailed * float64(len(rows.Failed)) }

func (m measurer) records(rows segment.Rows) float64 {
	return m.failed(rows) + m.perOther*float64(len(rows.Others))
}

func (m measurer) rate(rows segment.Rows) float64 { return m.failed(rows) / max(m.records(rows), 1) }

func (q *Inquiry) describe(m measurer, r *rule, found []segment.Segment, into *schemas.Cause) {
	var named []segment.Segment
	for _, s := range found {
		if period, where := m.Parts(s); len(where) > 0 {
			named = append(named, s)
		} else if into.Stretch == (schemas.Stretch{}) {
			into.Stretch = m.stretch(period)
		}
	}
	rest := m.Outside(m.all, named)
	for _, s := range m.bestFirst(named) {
		period, where := m.Parts(s)
		inside, outside := m.Inside(m.all, s), m.Inside(rest, period)
		described := schemas.Segment{
			Share: m.failed(inside) / m.failed(m.all), Inside: m.rate(inside), Outside: m.rate(outside),
			Records: int64(math.Round(m.records(inside))), Failed: int64(math.Round(m.failed(inside))),
		}
		if arrival, isNew := m.arrival(where); isNew {
			described.New, period = true, slices.Insert(period, 0, arrival)
		}
		described.Stretch = m.stretch(period)
		q.spell(m.table, r, where, &described)
		into.Segments = append(into.Segments, described)
	}
}

// bestFirst orders segments, which come by failure rate, by the failures that none of a higher rate has. So a sharp one
// goes before a mild one around it.
func (t *table) bestFirst(segments []segment.Segment) (ordered []segment.Segment) {
	own, order, rest := make([]int, len(segments)), make([]int, len(segments)), t.all
	for i, s := range segments {
		var inside segment.Rows
		inside, rest = t.Split(rest, s)
		own[i], order[i] = len(inside.Failed), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return own[b] - own[a] })
	for _, i := range order {
		ordered = append(ordered, segments[i])
	}
	return ordered
}

// arrival finds when records of some kind began to come, and reports whether many would have come before at that rate.
func (m measurer) arrival(where segment.Segment) (since segment.Condition, isNew bool) {
	const strays, expected, rarer = 0.005, 15, 20
	inside := m.Inside(m.all, where)
	var moments []segment.Code
	for _, row := range slices.Concat(inside.Failed, inside.Others) {
		moments = append(moments, m.Table[clock].Codes[row])
	}
	moments = slices.DeleteFunc(moments, func(moment segment.Code) bool { return moment < segment.FirstValue })
	slices.Sort(moments)
	if len(moments) == 0 {
		return since, false
	}
	for _, first := range []segment.Code{moments[0], moments[int(strays*float64(len(moments)))]} {
		since = segment.Condition{Field: clock, Test: segment.AtLeast, Value: first}
		after, before := m.Split(m.all, segment.Segment{since})
		insideAfter, insideBefore := m.Split(inside, segment.Segment{since})
		share := m.records(insideAfter) / m.records(after)
		if share*float64(before.Len()) >= expected && rarer*m.records(insideBefore) <= share*m.records(before) {
			return since, true
		}
	}
	return since, false
}

// stretch spells conditions on the clock. Of two that make the same test, the later counts.
func (t *table) stretch(period segment.Segment) (s schemas.Stretch) {
	for _, c := range period {
		moments, at := t.fields[clock].numbers, int(c.Value-segment.FirstValue)
		switch {
		case c.Test == segment.AtLeast && t.timed:
			s.Since = time.UnixMilli(int64(moments[at])).UTC()
		case c.Test == segment.AtLeast:
			s.SinceRecord = int64(moments[at])
		case t.timed:
			s.Until = time.UnixMilli(int64(moments[at-1])).UTC()
		default:
			s.UntilRecord = int64(moments[at-1])
		}
	}
	return s
}

// Package livetest has the workload and the checks that the simulated faults and the real ones share.
package livetest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"pacstream/schemas"
	"pacstream/stream/kafka"
)

// Input is the keys that those rules need under `input`. Producers may be held up for nearly as long as the lateness.
const Input = "time: at, lateness: 30s"

// Rules returns the part of a rules file that puts every operator to work, with plans and jobs, for about so many records a second.
func Rules(monitor string, rate int) string {
	return `knowledge: [heavy -> weight > 30]
rules:
- {name: ok, expect: ok, validity: 90%, hold: 0s, over: 0s}
- {name: by-region, when: heavy, expect: ok, validity: 80%, hold: 0s, over: 0s, by: [region]}
- {name: busy, per: 1s, when: a, by: [region], hold: 0s, expect: count() > ` + fmt.Sprint(rate/6) + `}
- {name: weight, expect: weight > 1, refuted: ` + monitor + `.refuted}
- {name: once, expect: 'unique(id, 1h)', validity: 90%, hold: 0s, over: 0s}
- {name: few, expect: len(earlier) < 2, hold: 0s}
- {name: rested, expect: not has(later), hold: 0s}
related: {earlier: {match: id, before: 1h, complete: true}, later: {match: id, after: 2s, complete: true}}
loss: [{name: one, constraint: {exactly_one: 3}, probabilities: scores, validity: 90%, hold: 0s}]
mine: {validity: 90%, atoms: [a, b, heavy]}
density: [{name: joint, fields: [a, b, heavy], queries: [b given a], sample: 100, every: 20s}]
learn: [{name: learned, target: b, atoms: [a, heavy], validity: 75%, sample: 200, hold: 0s}]
`
}

// Record returns one for the given second. It has phases that keep the verdicts, the mined clauses and the learned rule changing.
func Record(random *rand.Rand, second int64) string {
	if random.IntN(500) == 0 {
		return "not a record"
	}
	a, heavy := random.IntN(2) == 0, random.IntN(3) == 0
	ok, weight, scores := fmt.Sprint(second/6%2 == 0 || random.IntN(2) == 0), fmt.Sprint(random.IntN(70)), "[0,1,0]"
	if second/6%7 == 6 {
		ok = "null"
	}
	if heavy {
		weight = "null"
	}
	if second/15%2 == 1 {
		scores = "[0.5,0.7,0.3]"
	}
	return fmt.Sprintf(`{"at":%d,"ok":%s,"weight":%s,"heavy":%v,"region":"r%d","a":%v,"b":%v,"scores":%s,"id":%d}`,
		time.Now().UnixMilli(), ok, weight, heavy, random.IntN(3), a, a == (second/40%2 == 0), scores, random.IntN(30_000))
}

// Last returns a record that makes whole, for `check`, the periods of all the others.
func Last() string {
	return fmt.Sprintf(`{"at":%d,"a":false,"id":-1}`, time.Now().Add(time.Second).UnixMilli())
}

// Periods is how many periods of groups have been judged.
func Periods(s *schemas.Status) (judged int64) {
	for _, rule := range s.Rules {
		if rule.Per != "" {
			judged += rule.InScope() + rule.OutOfScope
		}
	}
	return judged
}

// AllJudged reports whether the rules across records have caught up with the others.
func AllJudged(s *schemas.Status) bool {
	return !slices.ContainsFunc(s.Rules, func(r schemas.Standing) bool {
		return slices.Contains([]string{"once", "few", "rested"}, r.Name) && r.InScope() < s.Records
	})
}

// Outcome is what a run of those rules has left, once it has weighed all its input.
type Outcome struct {
	Want     *schemas.Status   // from `check` of the same records
	Statuses []*schemas.Status // of each instance
	// Published returns the committed records of an output topic, named without the monitor.
	Published func(topic string) []kafka.Message

	problems []error
}

func (o *Outcome) errorf(format string, args ...any) {
	o.problems = append(o.problems, fmt.Errorf(format, args...))
}

// Check returns each breach of exactly once. It adds to the counts what was published, by type.
func (o *Outcome) Check(counts map[string]int) error {
	for _, status := range o.Statuses {
		if got, want := exactTotals(status), exactTotals(o.Want); !slices.Equal(got, want) {
			o.errorf("the totals are\n%v, want\n%v", got, want)
		}
	}
	o.checkVerdicts(counts)
	o.checkEvents(counts)
	o.checkHeartbeats()
	o.checkOnce("rejected", o.Want.Rejected)
	o.checkOnce("refuted", o.Want.Rules[slices.IndexFunc(o.Want.Rules, func(r schemas.Standing) bool { return r.Name == "weight" })].Refuted)
	return errors.Join(o.problems...)
}

// AllAtWork fails unless the counts show that every operator had something at stake.
func AllAtWork(counts map[string]int) error {
	for _, kind := range []string{"verdict", "period", "loss", "estimates", "clause_learned", "clause_withdrawn", "hypothesis"} {
		if counts[kind] == 0 {
			return fmt.Errorf("no %s was at stake", kind)
		}
	}
	return nil
}

// exactTotals leaves out the learned rule, whose records depend on when its plan reached the counters.
// Of periods it has those that are proved, which one record more or less may change. Those that are not are more on a
// stream, which goes on, and fewer of them are unknown, since a stream tells where its rejected records lie.
func exactTotals(s *schemas.Status) []string {
	totals := []string{fmt.Sprint(s.Records, s.Rejected, s.Contradictions, s.Lost, s.Density[0].Records, s.Late)}
	for _, rule := range s.Rules {
		if rule.Per != "" {
			totals = append(totals, fmt.Sprint(rule.Name, rule.Group, rule.Proved))
		} else if rule.Name != "learned" {
			totals = append(totals, fmt.Sprint(rule.Name, rule.Group, rule.Outcomes))
		}
	}
	slices.Sort(totals)
	return totals
}

func read[T any](o *Outcome, topic string) (records []T) {
	for _, m := range o.Published(topic) {
		if m.Value == nil {
			continue
		}
		var record T
		if err := json.Unmarshal(m.Value, &record); err != nil {
			o.errorf("%s: %w", topic, err)
		}
		records = append(records, record)
	}
	return records
}

func (o *Outcome) checkVerdicts(counts map[string]int) {
	last, ids := map[string]schemas.Verdict{}, map[string]bool{}
	for _, v := range read[schemas.Verdict](o, "verdicts") {
		key := v.Rule + string(v.Group)
		before := last[key]
		if v.Sequence != before.Sequence+1 || v.Previous != cmp.Or(before.State, schemas.Pending) || v.State == v.Previous || ids[v.ID] {
			o.errorf("verdict %d of %s, %s to %s, follows %d, %s", v.Sequence, key, v.Previous, v.State, before.Sequence, before.State)
		}
		last[key], ids[v.ID] = v, true
		counts[v.Type]++
		if v.Rule == "busy" && v.State == schemas.Holds {
			counts["period"]++
		}
	}
	for _, rule := range o.Statuses[0].Rules {
		said := cmp.Or(last[rule.Name+string(rule.Group)].State, schemas.Pending)
		if said != rule.State && (said != schemas.Retired || rule.State != schemas.Pending) {
			o.errorf("%s%s is %s, but its last verdict says %s", rule.Name, rule.Group, rule.State, said)
		}
	}
}

func (o *Outcome) checkHeartbeats() {
	records := int64(0)
	for _, stats := range read[schemas.Stats](o, "stats") {
		if stats.Heartbeat == nil {
			continue
		}
		if stats.Records < records {
			o.errorf("a heartbeat has %d records, after one with %d", stats.Records, records)
		}
		records = stats.Records
	}
}

func (o *Outcome) checkEvents(counts map[string]int) {
	learned, hypotheses := map[string]bool{}, 0
	for _, e := range read[schemas.Event](o, "events") {
		counts[e.Type]++
		switch e.Type {
		case "clause_learned", "clause_withdrawn":
			if learned[e.Clause.Rule] == (e.Type == "clause_learned") {
				o.errorf("%s twice: %s", e.Type, e.Clause.Rule)
			}
			learned[e.Clause.Rule] = e.Type == "clause_learned"
		case "hypothesis":
			hypotheses++
			if int(e.Hypothesis.Number) != hypotheses {
				o.errorf("hypothesis %d is numbered %d", hypotheses, e.Hypothesis.Number)
			}
		}
	}
	maps.DeleteFunc(learned, func(_ string, holds bool) bool { return !holds })
	if clauses := o.Statuses[0].Clauses; len(learned) != len(clauses) {
		o.errorf("the events leave the clauses %v, and the status has %d", learned, len(clauses))
	}
}

func (o *Outcome) checkOnce(topic string, want int64) {
	messages, distinct := o.Published(topic), map[string]bool{}
	for _, m := range messages {
		distinct[fmt.Sprint(string(m.Value), m.Headers)] = true
	}
	if want == 0 || int64(len(messages)) != want || len(distinct) != len(messages) {
		o.errorf("%s has %d records, %d distinct, want %d", topic, len(messages), len(distinct), want)
	}
}

package verdict

import (
	"cmp"
	"slices"
	"strings"

	"pacstream/engine/lists"
	"pacstream/operators"
	"pacstream/schemas"
)

// ranked is a group with what orders it among the others.
type ranked struct {
	*group
	severity, arrival int
	refuted, unknown  float64
}

// compare puts the worst first: by state, then open incidents, then by the shares of refuted and unknown records.
// Equals keep the order in which they arrived.
func (a ranked) compare(other ranked) int {
	switch {
	case a.severity != other.severity:
		return other.severity - a.severity
	case a.refuted != other.refuted:
		return cmp.Compare(other.refuted, a.refuted)
	case a.unknown != other.unknown:
		return cmp.Compare(other.unknown, a.unknown)
	}
	return a.arrival - other.arrival
}

// addDetails sums up the claim, and lists its worst group. It writes no summary for the others.
func (r *ruleState) addDetails(status *operators.Report, view operators.View) {
	d := operators.RuleDetails{Rule: r.Rule, By: r.By, Graded: r.Graded, Groups: map[schemas.State]int{}, History: r.periods, Silent: r.whollySilent()}
	var total, bare Counts
	masked, groups := make([]int64, len(r.Fields)), make([]ranked, 0, r.groups.len())
	listed := r.listed(view)
	if len(listed) == 0 {
		return
	}
	for _, g := range listed {
		if r.isOverall(g.key) {
			continue
		}
		state, incident := g.state, 0
		if view == operators.Whole {
			state = g.whole().State
		} else if g.incident != nil {
			incident = 1
		}
		d.Groups[state]++
		d.Incidents, d.Reasoned = d.Incidents+incident, d.Reasoned+g.reasoned
		total, bare = total.Plus(g.counts), bare.Plus(g.withoutKnowledge)
		for i := range masked {
			masked[i] += g.masked[i]
		}
		records := float64(max(g.counts.InScope(), 1))
		groups = append(groups, ranked{g, 2*severity(state) + incident, int(g.number), float64(g.counts.Refuted) / records, float64(g.counts.Unknown) / records})
	}
	d.Outcomes = total.Outcomes
	if r.UsesKnowledge {
		d.ByKnowledge = min(max(bare.Unknown-total.Unknown, 0), d.Reasoned)
	}
	for i, field := range r.Fields {
		operators.AddCount(&d.Masked, field, masked[i])
	}
	d.Worst = func(text string, skip, most int) (listed []schemas.Standing, matching int) {
		text = strings.ToLower(text)
		found := lists.Without(groups, func(g ranked) bool {
			return text != "" && !g.shows(text)
		})
		slices.SortFunc(found, ranked.compare)
		for _, g := range found[min(skip, len(found)):min(skip+most, len(found))] {
			listed = append(listed, g.detailed(view))
		}
		return listed, len(found)
	}
	worst := listed[0]
	if len(groups) > 0 {
		worst = slices.MinFunc(groups, ranked.compare).group
	}
	if d.Silent && worst.incident == nil && severity(worst.state) < severity(schemas.NoData) {
		worst = r.overall
	}
	status.Rules, status.Details = append(status.Rules, worst.detailed(view)), append(status.Details, d)
}

// detailed is a standing that also says, of a whole input, since when it is violated.
func (g *group) detailed(view operators.View) schemas.Standing {
	s := g.standing(view)
	s.Samples = g.rule.shown(g.samples, 0)
	if s.State == schemas.Violated {
		s.Incident = g.incident.published()
	}
	return s
}

// shows reports whether one of the group's values, as a page shows it, holds some lower-case text.
func (g *group) shows(text string) bool {
	if g.key == OverflowKey {
		const shown = "overflow"
		return strings.Contains(shown, text)
	}
	for _, v := range g.key.values(g.rule.By) {
		shown := cmp.Or(v.text, "empty")
		if !v.observed {
			shown = "masked"
		}
		if strings.Contains(strings.ToLower(schemas.Visible(shown)), text) {
			return true
		}
	}
	return false
}

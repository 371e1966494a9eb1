package verdict

import (
	"cmp"
	"slices"
	"strings"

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
func (r ranked) compare(other ranked) int {
	switch {
	case r.severity != other.severity:
		return other.severity - r.severity
	case r.refuted != other.refuted:
		return cmp.Compare(other.refuted, r.refuted)
	case r.unknown != other.unknown:
		return cmp.Compare(other.unknown, r.unknown)
	}
	return r.arrival - other.arrival
}

// addDossier sums up the claim, and lists its worst group. It writes no summary for the others.
func (b *book) addDossier(status *schemas.Status, view operators.View) {
	d := schemas.Dossier{Rule: b.Rule, By: b.By, Graded: b.Graded, Groups: map[schemas.State]int{}, History: b.periods}
	var total, bare Counts
	masked, groups := make([]int64, len(b.Fields)), make([]ranked, 0, b.groups.len())
	for g := range b.reported() {
		state, incident := g.state, 0
		if view == operators.Whole {
			state = g.whole(status).state
		} else if g.incident != "" {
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
	if d.Outcomes = total.Outcomes; b.UsesKnowledge {
		d.ByKnowledge = min(max(bare.Unknown-total.Unknown, 0), d.Reasoned)
	}
	for i, field := range b.Fields {
		operators.AddCount(&d.Masked, field, masked[i])
	}
	d.Worst = func(text string, skip, most int) (listed []schemas.Standing, matching int) {
		text = strings.ToLower(text)
		found := slices.DeleteFunc(slices.Clone(groups), func(r ranked) bool {
			return text != "" && !strings.Contains(strings.ToLower(string(r.label)), text)
		})
		slices.SortFunc(found, ranked.compare)
		for _, r := range found[min(skip, len(found)):min(skip+most, len(found))] {
			listed = append(listed, r.standing(status, view))
		}
		return listed, len(found)
	}
	worst := b.placeholder()
	if len(groups) > 0 {
		worst = slices.MinFunc(groups, ranked.compare).group
	}
	status.Rules, status.Dossiers = append(status.Rules, worst.standing(status, view)), append(status.Dossiers, d)
}

// placeholder stands for a claim that has no groups yet.
func (b *book) placeholder() *group {
	g := newGroup()
	g.book, g.label, g.reason = b, schemas.NoGroup, schemas.LittleEvidence
	return g
}

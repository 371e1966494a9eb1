package dashboard

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"pacstream/operators/monitor"
	"pacstream/operators/validity"
	"pacstream/schemas"
)

// These bound a page, however many rules and groups there are.
const (
	rulesListed   = 20
	groupsListed  = 25
	samplesListed = 6
	periodsDrawn  = 48
)

type page struct {
	Live   bool
	Query  query
	Stalls []string

	Status       *schemas.Status // nil if it cannot be read
	States       []stateCount
	Cards        []*card
	Pager        pager
	Letters      []schemas.DeadLetter
	LettersError error

	explainer *validity.SampleExplainer
}

type stateCount struct {
	State schemas.State
	Count int
}

func worstFirst(counts map[schemas.State]int) (listed []stateCount) {
	for _, state := range schemas.WorstFirst {
		if counts[state] > 0 {
			listed = append(listed, stateCount{state, counts[state]})
		}
	}
	return listed
}

// card is one rule. Lead is its worst group.
type card struct {
	*schemas.Dossier
	Lead    *schemas.Standing
	Link    string
	Chart   *chart
	Details *details
}

type details struct {
	Groups  []schemas.Standing
	Pager   pager
	Query   *query // nil in a file
	Samples []sample
}

type sample struct {
	schemas.Sample
	Group  schemas.Group
	Steps  []schemas.Step
	Hidden []string
}

// rank returns a card for each rule: the worst first, and otherwise as in the rules file.
func (p *page) rank(status *schemas.Status) []*card {
	cards, counts := make([]*card, len(status.Dossiers)), map[schemas.State]int{}
	for i := range cards {
		cards[i] = &card{Dossier: &status.Dossiers[i], Lead: &status.Rules[i]}
		counts[cards[i].Lead.State]++
	}
	slices.SortStableFunc(cards, func(a, b *card) int {
		return cmp.Or(cmp.Compare(min(b.Incidents, 1), min(a.Incidents, 1)),
			cmp.Compare(slices.Index(schemas.WorstFirst, a.Lead.State), slices.Index(schemas.WorstFirst, b.Lead.State)))
	})
	p.Status, p.States = status, worstFirst(counts)
	return cards
}

func (p *page) fillLive(m *monitor.Monitor, status *schemas.Status) {
	q := p.Query
	p.Cards = slices.DeleteFunc(p.rank(status), func(c *card) bool {
		if q.Rule != "" {
			return c.Lead.Name != q.Rule
		}
		return q.State != "" && c.Lead.State != q.State || !strings.Contains(strings.ToLower(c.Lead.Name), strings.ToLower(q.Text))
	})
	if q.Rule == "" {
		p.Pager = q.pager(rulesListed, len(p.Cards))
		p.Cards = p.Cards[p.Pager.From-1 : p.Pager.To]
	}
	for _, c := range p.Cards {
		c.Chart = newChart(c.History(q.last(), periodsDrawn), c.Lead.Target)
		if q.Rule == "" {
			c.Link = q.With("rule", c.Lead.Name)
			continue
		}
		c.Details = p.details(m, c, q)
		c.Details.Query = &q
	}
}

func (p *page) fillFile(m *monitor.Monitor, status *schemas.Status) {
	const manyRules = 100
	periods := periodsDrawn
	if p.Cards = p.rank(status); len(p.Cards) > manyRules {
		periods /= 3
	}
	for _, c := range p.Cards {
		c.Chart, c.Details = newChart(c.History(0, periods), c.Lead.Target), p.details(m, c, query{Page: 1})
		c.Details.Pager.Next = ""
	}
}

// details lists a page of groups, and the samples of the worst of those.
func (p *page) details(m *monitor.Monitor, c *card, q query) *details {
	groups, matching := c.Worst(q.Text, (q.Page-1)*groupsListed, groupsListed)
	d := &details{Groups: groups, Pager: q.pager(groupsListed, matching)}
	for _, g := range groups {
		for _, s := range g.Samples[:min(len(g.Samples), samplesListed-len(d.Samples))] {
			if p.explainer == nil {
				p.explainer = m.Validity.NewSampleExplainer()
			}
			public := groupValues(g.Group)
			maps.Copy(public, s.Values)
			steps, hidden := p.explainer.Refutation(g.Name, public)
			d.Samples = append(d.Samples, sample{s, g.Group, steps, hidden})
		}
	}
	return d
}

// groupValues has no values for the overflow group.
func groupValues(group schemas.Group) map[string]*string {
	values := map[string]*string{}
	if json.Unmarshal([]byte(group), &values) != nil {
		clear(values)
	}
	return values
}

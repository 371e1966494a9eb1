package dashboard

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pacstream/engine/lists"
	"pacstream/operators"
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

// frame is what every kind of page has.
type frame struct {
	Title  string
	Live   bool
	Stalls []string
	Unread bool // there is no state to show
}

func title(stalled bool, violated int, names ...string) string {
	var parts []string
	if stalled {
		parts = append(parts, "Stalled")
	}
	if violated > 0 {
		parts = append(parts, humanize.Comma(int64(violated))+" violated")
	}
	parts = append(append(parts, names...), "pacstream")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

type page struct {
	frame
	Query  query
	Home   string
	Ranges []timeRange

	Status       *schemas.Status // nil if it cannot be read
	States       []stateCount
	Cards        []*card
	Pager        pager
	Letters      []schemas.DeadLetter
	LettersError error

	explainer *validity.SampleExplainer
}

// name completes the frame, once the page is filled.
func (p *page) name() {
	violated, monitor := 0, ""
	if len(p.States) > 0 && p.States[0].State == schemas.Violated {
		violated = p.States[0].Count
	}
	p.Unread = p.Status == nil
	if !p.Unread {
		monitor = p.Status.Monitor
	}
	p.Title = title(len(p.Stalls) > 0, violated, p.Query.Rule, monitor)
}

func worstStateFirst(a, b schemas.State) int {
	return cmp.Compare(slices.Index(schemas.WorstFirst, a), slices.Index(schemas.WorstFirst, b))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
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
	*operators.RuleDetails
	Lead    *schemas.Standing
	Link    string
	Chart   *chart
	Details *details
	ID      string
	// Charted is the records that the chart covers. Unless it is Zoomed, they are all.
	Charted schemas.Window
	Zoomed  bool
}

func (c *card) draw(periods []schemas.Period, zoomed bool) {
	c.ID, c.Chart, c.Zoomed = identify(c.Lead.Name), newChart(periods, c.Lead.Target), zoomed
	c.Charted.From, c.Charted.To = extent(periods)
	for _, p := range periods {
		c.Charted.Proved += p.Proved
		c.Charted.Refuted += p.Refuted
		c.Charted.Unknown += p.Unknown
	}
}

type details struct {
	Groups  []schemas.Standing
	Pager   pager
	Query   *query // nil in a file
	Samples []sample
}

// HasRecent reports whether any group has figures for its latest records.
func (d *details) HasRecent() bool {
	return slices.ContainsFunc(d.Groups, func(g schemas.Standing) bool { return g.Recent != nil })
}

type sample struct {
	schemas.Sample
	Group  schemas.Group
	Steps  []schemas.Step
	Hidden []string
}

// rank returns a card for each rule: the worst first, and otherwise as in the rules file.
func (p *page) rank(status *operators.Report) []*card {
	cards, counts := make([]*card, len(status.Details)), map[schemas.State]int{}
	for i := range cards {
		cards[i] = &card{RuleDetails: &status.Details[i], Lead: &status.Rules[i]}
		counts[cards[i].Lead.State]++
	}
	slices.SortStableFunc(cards, func(a, b *card) int {
		return cmp.Or(trueFirst(a.Incidents > 0, b.Incidents > 0), worstStateFirst(a.Lead.State, b.Lead.State))
	})
	p.Status, p.States = status.Status, worstFirst(counts)
	return cards
}

func (p *page) fillLive(m *monitor.Monitor, status *operators.Report) {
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
	var longest time.Duration
	for _, c := range p.Cards {
		periods := c.History(0, periodsDrawn)
		from, to := extent(periods)
		zoomed := q.last() > 0 && q.last() < to.Sub(from)
		if zoomed {
			periods = c.History(q.last(), periodsDrawn)
		}
		c.draw(periods, zoomed)
		longest = max(longest, to.Sub(from))
		if q.Rule == "" {
			c.Link = q.toRule(c.Lead.Name)
			continue
		}
		c.Details = p.details(m, c, q)
		c.Details.Query = &q
	}
	p.Ranges = q.ranges(m.Rules.Tick, longest)
}

func (p *page) fillFile(m *monitor.Monitor, status *operators.Report) {
	const manyRules = 100
	periods := periodsDrawn
	p.Cards = p.rank(status)
	if len(p.Cards) > manyRules {
		periods /= 3
	}
	for _, c := range p.Cards {
		c.draw(c.History(0, periods), false)
		c.Details = p.details(m, c, query{Page: 1})
		c.Details.Pager.Next = ""
	}
}

// details lists a page of groups, and the samples of the worst of those.
func (p *page) details(m *monitor.Monitor, c *card, q query) *details {
	groups, matching := c.Worst(q.Text, (q.Page-1)*groupsListed, groupsListed)
	d := &details{Groups: groups, Pager: q.pager(groupsListed, matching)}
	for _, g := range groups {
		for _, s := range lists.First(g.Samples, samplesListed-len(d.Samples)) {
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

package spec

import (
	"slices"
	"strings"
	"testing"
)

func TestTopicPatterns(t *testing.T) {
	existing := strings.Fields(`__consumer_offsets _schemas bad fleet.events fleet.positions orders.eu orders.positions orders.state orders.tallies.orders.eu
		orders.us orders.verdicts other.positions other.rejected other.state other.stats.daily other.tallies.x`)
	slices.Sort(existing)
	rules := Rules{Name: "orders", Output: Output{Verdicts: "orders.verdicts"}, Rules: []Rule{{Refuted: "bad"}}}
	for listed, want := range map[string]string{
		"orders.*":                  "orders.eu orders.us / ",
		"orders.us orders.?? later": "orders.us orders.eu later / ",
		"*":                         "fleet.events fleet.positions orders.eu orders.us other.stats.daily / ",
		"_s* orders-.* *.verdicts":  "_schemas / orders-.* *.verdicts",
	} {
		rules.Input.Topics = strings.Fields(listed)
		topics, unmatched := rules.MatchTopics(existing)
		if got := strings.Join(topics, " ") + " / " + strings.Join(unmatched, " "); got != want {
			t.Errorf("%s: got %q, want %q", listed, got, want)
		}
	}
}

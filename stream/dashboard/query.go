package dashboard

import (
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"pacstream/engine/lists"
	"pacstream/schemas"
)

// query is all that a visitor can choose. It lives in the address, so every view can be shared. Addresses are relative, so
// a proxy may add a prefix.
type query struct {
	Rule  string        // one rule, or all
	Text  string        // in the names of rules, or in the groups of one
	State schemas.State // of the rules listed
	Last  string        // the key of a timeRange
	Page  int           // from 1
	From  string        // on a rule's page, the query of the list that led to it
}

type timeRange struct {
	Key, Label string
	length     time.Duration
}

const day = 24 * time.Hour

var timeRanges = []timeRange{
	{"1h", "Hour", time.Hour}, {"24h", "Day", day}, {"7d", "Week", 7 * day}, {"30d", "Month", 30 * day}, {"365d", "Year", 365 * day}, {"", "All", 0},
}

func parseQuery(values url.Values) query {
	number, _ := strconv.ParseInt(values.Get("page"), 10, 24)
	return query{
		Rule: values.Get("rule"), Text: values.Get("q"), State: schemas.State(values.Get("state")), Last: values.Get("last"),
		Page: max(int(number), 1), From: values.Get("from"),
	}
}

func (q query) last() time.Duration {
	for _, r := range timeRanges {
		if r.Key == q.Last {
			return r.length
		}
	}
	return 0
}

// ranges lists the chosen range, and those that hold several ticks and less than the whole history. It is nil if there is no choice.
func (q query) ranges(tick, history time.Duration) []timeRange {
	const fewestTicks = 4
	offered := lists.Without(timeRanges, func(r timeRange) bool {
		return r.length > 0 && r.Key != q.Last && (r.length/fewestTicks < tick || r.length >= history)
	})
	if len(offered) == 1 {
		return nil
	}
	return offered
}

func withoutEmpty(parameters map[string]string) map[string]string {
	maps.DeleteFunc(parameters, func(_, value string) bool { return value == "" })
	return parameters
}

// Kept returns the parameters that outlast a new search.
func (q query) Kept() map[string]string {
	return withoutEmpty(map[string]string{"rule": q.Rule, "state": string(q.State), "last": q.Last, "from": q.From})
}

// With returns the address of the first page that differs in one parameter.
func (q query) With(key, value string) string {
	chosen, values := q.Kept(), url.Values{}
	chosen["q"] = q.Text
	chosen[key] = value
	for key, value := range withoutEmpty(chosen) {
		values.Set(key, value)
	}
	return "?" + values.Encode()
}

func (q query) address() string {
	if q.Page <= 1 {
		return q.With("page", "")
	}
	return q.With("page", strconv.Itoa(q.Page))
}

// toRule returns the address of a rule's page that remembers this list.
func (q query) toRule(name string) string {
	list := query{Text: q.Text, State: q.State, Page: q.Page}
	return query{Rule: name, Last: q.Last, From: strings.TrimPrefix(list.address(), "?")}.address()
}

// List returns the address of the list of rules, as it was when this rule was opened.
func (q query) List() string {
	values, _ := url.ParseQuery(q.From) // What is not a query chooses nothing.
	from := parseQuery(values)
	return query{Text: from.Text, State: from.State, Page: from.Page, Last: q.Last}.address()
}

// pager says which part of a list is shown.
type pager struct {
	From, To, Of   int
	Previous, Next string
}

func (q query) pager(size, items int) pager {
	p := pager{From: min((q.Page-1)*size, items) + 1, To: min(q.Page*size, items), Of: items}
	var place string
	if q.Rule != "" {
		place = "#groups"
	}
	if q.Page > 1 {
		p.Previous = q.With("page", strconv.Itoa(q.Page-1)) + place
	}
	if p.To < items {
		p.Next = q.With("page", strconv.Itoa(q.Page+1)) + place
	}
	return p
}

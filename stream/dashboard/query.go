package dashboard

import (
	"net/url"
	"strconv"
	"time"

	"pacstream/schemas"
)

// query is all that a visitor can choose. It lives in the address, so every view can be shared.
type query struct {
	Rule  string        // one rule, or all
	Text  string        // in the names of rules, or in the groups of one
	State schemas.State // of the rules listed
	Last  string        // a key of stretches
	Page  int           // from 1
}

type stretch struct {
	Key, Label string
	length     time.Duration
}

var stretches = []stretch{{"1h", "Hour", time.Hour}, {"24h", "Day", 24 * time.Hour}, {"7d", "Week", 7 * 24 * time.Hour}, {"", "All", 0}}

func parseQuery(values url.Values) query {
	number, _ := strconv.ParseInt(values.Get("page"), 10, 24)
	return query{Rule: values.Get("rule"), Text: values.Get("q"), State: schemas.State(values.Get("state")), Last: values.Get("last"), Page: max(int(number), 1)}
}

func (q query) last() time.Duration {
	for _, s := range stretches {
		if s.Key == q.Last {
			return s.length
		}
	}
	return 0
}

// With returns the address of the first page that differs in one parameter. It is relative, so a proxy may add a prefix.
func (q query) With(key, value string) string {
	values := url.Values{}
	chosen := map[string]string{"rule": q.Rule, "q": q.Text, "state": string(q.State), "last": q.Last}
	if key == "rule" {
		chosen = map[string]string{"last": q.Last}
	}
	chosen[key] = value
	for key, value := range chosen {
		if value != "" {
			values.Set(key, value)
		}
	}
	return "?" + values.Encode()
}

// pager says which part of a list is shown.
type pager struct {
	From, To, Of   int
	Previous, Next string
}

func (q query) pager(size, items int) pager {
	p := pager{From: min((q.Page-1)*size, items) + 1, To: min(q.Page*size, items), Of: items}
	if q.Page > 1 {
		p.Previous = q.With("page", strconv.Itoa(q.Page-1))
	}
	if p.To < items {
		p.Next = q.With("page", strconv.Itoa(q.Page+1))
	}
	return p
}

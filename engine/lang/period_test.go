package lang

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func restated(typed string) (*Period, error) {
	text := source(1, typed)
	text.OfPeriod = true
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	types, err := Check(nil, []*Expr{e})
	if err != nil {
		return nil, err
	}
	return types.Period(e, time.Hour)
}

func TestAPeriodsAggregates(t *testing.T) {
	for typed, want := range map[string]string{
		"COUNT() >= 0.5 * ago(7d, count())":                                         "count():number:0s ago(1w, count()):number:168h0m0s",
		"ago(1h, ago(2h, sum(x)) + min(x)) > max(1, 2)":                             "ago(3h, sum(x)):number:3h0m0s ago(1h, min(x)):number:1h0m0s",
		"mean(b - a) < 5m and max(a) > timestamp('2024-01-01') and max(b) > min(a)": "mean(b - a):duration:0s max(a):timestamp:0s max(b):timestamp:0s min(a):timestamp:0s",
		"share(exists(i in items, i.gift)) < max(count(late), 1)":                   "share(exists(i in items, i.gift)):number:0s count(late):number:0s",
	} {
		p, err := restated(typed)
		if err != nil {
			t.Errorf("%s: %v", typed, err)
			continue
		}
		var got []string
		for _, a := range p.Aggregates {
			got = append(got, fmt.Sprintf("%s:%s:%s", a.Spelling, p.Types.Kind(a.Value), a.Ago))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}

func TestMisusedAggregates(t *testing.T) {
	for typed, want := range map[string]string{
		"total > mean(total)":       "total is about one record",
		"has(x) and count() > 1":    "has(x) is about one record",
		"round(mean(x)) = 1":        "only arithmetic, abs, min and max",
		"sum(x - mean(x)) > 1":      "mean cannot stand within sum",
		"ago(90m, count()) > 1":     "90m is not a whole number of periods of 1h",
		"ago(count(), 1h) > 1":      "ago takes a duration",
		"count(x + 1) > 1":          "count takes a boolean",
		"mean(x, y) > 1":            "as in mean(x)",
		"avg(x) > 1":                "write mean(x)",
		"1 < 2":                     "needs an aggregate",
		"count()":                   "expected a condition",
		"x = 'a' and mean(x) > 1.5": "x is used as a number",
	} {
		if _, err := restated(typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", typed, err, want)
		}
	}
	for _, typed := range []string{"count() > 1", "mean(x) > 1"} {
		if _, err := Parse(source(1, typed)); err == nil || !strings.Contains(err.Error(), "a rule that has per") {
			t.Errorf("%s without per: %v", typed, err)
		}
	}
}

package derive_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/reason"
)

func item(qty, price value) object {
	o := object{"qty": qty, "price": price}
	for key, v := range o {
		if text, ok := v.(string); ok && text != redacted {
			o[key] = number(text)
		}
	}
	return o
}

func TestMasksWithinElements(t *testing.T) {
	declared := []lang.Declaration{declare("items[].price", "number", "0")}
	gap := object{"items": array{item("2", "30"), item("1", redacted), item("0", "1")}, "total": number("50")}
	for _, c := range []struct {
		rule           string
		knowledge      []string
		record         object
		bare, informed reason.Result
		evidence       string
	}{
		{"forall(i in items, i.qty > 0 and i.price > 0)", nil, gap, reason.Refuted, reason.Refuted, "items[2].qty = 0; items[2].price = 1"},
		{"forall(i in items, i.price > -1)", nil, gap, reason.Unknown, reason.Proved, "forall(i in items, i.price > -1)"},
		{"forall(i in items, i.price > 5 -> i.price > 3)", nil, gap, reason.Proved, reason.Proved, "forall(i in items, i.price > 5 -> i.price > 3)"},
		{"exists(i in items, i.price < 1)", []string{"forall(x in items, x.price >= x.qty)"}, gap, reason.Unknown, reason.Refuted, "not exists(i in items, i.price < 1)"},
		{"abs(sum(i in items, i.qty * i.price) - total) <= 0.005", nil, gap, reason.Unknown, reason.Refuted, "sum(i in items, i.qty * i.price) >= 60; total = 50"},
		{"count(i in items, i.price > 2) in (1, 2, 3)", nil, gap, reason.Unknown, reason.Unknown, ""},
		{"count(i in items, i.price > 2) <= 2", nil, gap, reason.Proved, reason.Proved, "count(i in items, i.price > 2) >= 1; count(i in items, i.price > 2) <= 2"},
		{"sum(i in items, i.qty / 7) = 3 / 7", nil, gap, reason.Proved, reason.Proved, "sum(i in items, i.qty / 7) = 3 / 7"},
		{"distinct(i in items, i.qty % 2)", nil, gap, reason.Refuted, reason.Refuted, "items[0].qty = 2; items[0].qty % 2 = 0; items[2].qty = 0; items[2].qty % 2 = 0"},
		{"forall(i in items, i.qty > 0)", nil, object{"items": array{}}, reason.Proved, reason.Proved, "forall(i in items, i.qty > 0)"},
		{"forall(i in items, i.qty > 0)", nil, object{"items": redacted}, reason.Unknown, reason.Unknown, ""},
		{"sum(i in items, i.price) >= 0", nil, object{}, reason.Unknown, reason.Proved, "sum(i in items, i.price) >= 0"},
		{"len(items) >= 0 and hour(t) < 24 and abs(x) >= 0", nil, object{}, reason.Proved, reason.Proved, ""},
		{"total <= 3", []string{"total = sum(i in items, i.qty)"}, object{"items": gap["items"]}, reason.Unknown, reason.Proved, ""},
		// A record that contradicts the knowledge gains nothing from it.
		{"sum(i in items, i.price) >= -1", nil, object{"items": array{item("1", "-1"), item("1", nil)}}, reason.Unknown, reason.Unknown, ""},
	} {
		j := newJudge(t, declared, c.knowledge, []string{c.rule})
		j.read([]object{c.record})
		var evidence []string
		for _, derived := range observed(j.Explain(0, 0)) {
			for _, claim := range j.Evidence(derived, j.batch, 0) {
				if !slices.Contains(evidence, claim) && !j.Contradictions().Get(0) {
					evidence = append(evidence, claim)
				}
			}
		}
		if bare, informed := j.WithoutKnowledge(0).At(0), j.Outcome(0).At(0); bare != c.bare || informed != c.informed || strings.Join(evidence, "; ") != c.evidence {
			t.Errorf("%s is %v, and with knowledge %v, by %q", c.rule, bare, informed, evidence)
		}
	}
}

func TestFormats(t *testing.T) {
	for function, texts := range map[string][2][]string{
		"is_uuid":  {{"7D444840-9dc0-11d1-b245-5ffdce74fad2"}, {"7d4448409dc011d1b2455ffdce74fad2", "7d444840-9dc0-11d1-b245-5ffdce74fad2\n", "7d444840-9dc0-11d1-b245-5ffdce74fadg"}},
		"is_email": {{"a.b+c@example.org", "a@b"}, {"a@", "a b@c.d", "a@b..c", "a@-b.c", "é@b.c", "a@" + strings.Repeat("b", 64)}},
		"is_ip":    {{"10.0.0.1", "2001:db8::1"}, {"10.0.0.256", "10.0.0.01", "10.0.0.1:80", "example.org"}},
		"is_url":   {{"https://example.org/a?b#c", "ftp://[2001:db8::1]:21"}, {"example.org", "https://", "https://example.org/a b", "mailto:a@b.c"}},
	} {
		j := newJudge(t, nil, nil, []string{function + "(s)"})
		for want, texts := range texts {
			for _, text := range texts {
				j.read([]object{{"s": text}})
				if got := j.Outcome(0).At(0); got != reason.Result(want) {
					t.Errorf("%s(%q) is %v", function, text, got)
				}
			}
		}
	}
}

func TestLongArraysSpanFramesAndTooMuchWorkIsUnknown(t *testing.T) {
	elements := make(array, 3*column.MaxRows+5)
	for i := range elements {
		elements[i] = object{"x": number("0.1"), "s": strconv.Itoa(i)}
	}
	elements[2*column.MaxRows].(object)["x"] = number("0.2")
	j := newJudge(t, nil, nil, []string{
		"sum(i in a, i.x) = 2458.2", "forall(i in a, i.x < 0.2)", "distinct(i in a, i.s)", "forall(i in a, j in a, i.x + j.x > 0)", "forall(i in a, not contains(note, i.s))",
	})
	j.read([]object{{"a": elements[:3], "note": "?"}, {"a": elements, "note": strings.Repeat("?", 1<<20)}, {"a": elements[:200], "note": strings.Repeat("?", 1<<17)}})
	for rule, want := range []string{"refuted proved refuted", "proved refuted proved", "proved proved proved", "proved unknown proved", "proved unknown proved"} {
		if o := j.Outcome(rule); o.At(0).String()+" "+o.At(1).String()+" "+o.At(2).String() != want {
			t.Errorf("%s: got %v %v %v", j.rules[rule], o.At(0), o.At(1), o.At(2))
		}
	}
}

func TestAPartialListSettlesOnlyWhatItsMembersDo(t *testing.T) {
	j := newJudge(t, nil, nil, []string{"exists(i in a, i > 1)", "forall(i in a, i > 0)", "count(i in a, i > 0) >= 2", "count(i in a, i > 0) <= 2", "len(a) = 2", "distinct(i in a, i)"})
	j.read([]object{{"a": array{number("1"), number("2")}}})
	for i := range j.batch.Columns {
		if c := &j.batch.Columns[i]; c.Kind == column.List {
			c.PutMembers(0, column.Members{To: 2, Partial: true})
		}
	}
	j.Judge.Judge(j.batch)
	for rule, want := range []reason.Result{reason.Proved, reason.Unknown, reason.Proved, reason.Unknown, reason.Unknown, reason.Unknown} {
		if got := j.Outcome(rule).At(0); got != want {
			t.Errorf("%s is %v", j.rules[rule], got)
		}
	}
}

var everyday = map[string]string{
	"forall": "forall(i in items, i.qty > 0)", "sum": "abs(sum(i in items, i.qty * i.price) - total) <= 0.005", "distinct": "distinct(i in items, i.sku)",
	"outer field": "forall(i in items, i.price <= total)", "lower": `lower(code) = "de"`, "round": "round(total * 0.19, 2) > 1", "email": "is_email(code)",
}

func orders(n int) (records []object) {
	for row := range n {
		var items array
		for i := range 1 + row*7919%6 {
			items = append(items, object{"qty": number("3"), "price": number("19.99"), "sku": "SKU-" + string(rune('a'+i))})
		}
		records = append(records, object{"items": items, "total": number("59.97"), "code": "DE"})
	}
	return records
}

func TestEverydayRulesAllocateNothing(t *testing.T) {
	for name, rule := range everyday {
		j := newJudge(t, nil, nil, []string{rule})
		j.read(orders(300))
		if allocations := testing.AllocsPerRun(3, func() { j.Judge.Judge(j.batch) }); allocations != 0 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	for name, rule := range everyday {
		b.Run(name, func(b *testing.B) {
			j := newJudge(b, nil, nil, []string{rule})
			j.read(orders(column.MaxRows))
			for b.Loop() {
				j.Judge.Judge(j.batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*column.MaxRows), "ns/record")
		})
	}
}

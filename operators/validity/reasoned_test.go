package validity_test

import (
	"slices"
	"testing"

	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/operators/operatortest"
	"pacstream/stream/rulesfile"
)

func TestDetailsSayWhatReasoningAdds(t *testing.T) {
	rules, err := rulesfile.Parse("test.yaml", []byte(`
knowledge: [heavy -> weight > 30]
rules:
- {name: plain, expect: size > 1}
- {name: rule, expect: size > 5 -> size > 3, by: [heavy]}
- {name: knowledge, expect: weight > 10}
- {name: both, expect: (weight > 5 -> weight > 3) and (weight > 10 or size = 2)}`))
	if err != nil {
		t.Fatal(err)
	}
	m, err := monitor.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	d := operatortest.New(t, m)
	// More than one block of rows.
	d.Tick(slices.Repeat([]operatortest.Record{{"heavy": "true"}, {"heavy": "false", "size": "2"}, {"heavy": "false", "weight": "1"}}, 300)...)
	d.Restart(m)
	var got [][2]int64
	for _, details := range d.Details(operators.Latest) {
		got = append(got, [2]int64{details.Reasoned, details.ByKnowledge})
	}
	if want := [][2]int64{{0, 0}, {600, 0}, {300, 300}, {600, 300}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

package offline

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/rulesfile"
)

func TestCoarseTicksKeepEveryCountAndNearlyEveryTime(t *testing.T) {
	const records, breaksAt, start = 6000, 4000, 1_700_000_000
	var input, text strings.Builder
	for i := range records {
		fmt.Fprintf(&input, `{"at":%d,"ok":%v}`+"\n", start+i/20, i < breaksAt)
	}
	text.WriteString("input: {time: at}\nrules:\n")
	for i := range 1000 {
		fmt.Fprintf(&text, "- {name: r%d, expect: ok, validity: 100%%}\n", i)
	}
	m := must.Get(monitor.New(must.Get(rulesfile.Parse("r.yaml", []byte(text.String())))))
	decide := func(coarse bool) (status []byte, violated schemas.Window) {
		decider, err := Files{
			Names: []string{"in.jsonl"}, Ticks: true, Coarse: coarse,
			Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(input.String())), nil },
			Published: func(output schemas.Published) {
				if v, ok := output.(schemas.Verdict); ok && v.State == schemas.Violated {
					violated = v.Window
				}
			},
		}.Decide(t.Context(), m)
		must.Pass(t, err)
		whole := decider.Report(operators.Whole).Rules[0]
		return fmt.Append(nil, whole.State, whole.Outcomes, whole.Validity), violated
	}
	want, exact := decide(false)
	got, joined := decide(true)
	if late := joined.To.Sub(exact.To); string(got) != string(want) || late < 0 || late > 4*time.Second || joined.Refuted < exact.Refuted || joined == exact {
		t.Errorf("got %s, violated in %+v; tick by tick %s, violated in %+v", got, joined, want, exact)
	}
}

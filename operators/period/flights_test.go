package period_test

import (
	"io"
	"os"
	"testing"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/stream/offline"
	"pacstream/stream/sharedtest"
)

// The counts are from a script that shares nothing with the product.
func TestTheDropsInNewYorksFlights(t *testing.T) {
	files := offline.Files{Names: []string{sharedtest.Path(t, "data/tables/flights.csv.gz")}, Open: func(name string) (io.ReadCloser, error) { return os.Open(name) }}
	m := compile(t, "input: {time: [year, month, day]}\n"+`rules: [{name: busy, per: 1d, expect: "count() >= 0.8 * ago(1w, count())"}]`)
	want(t, must.Get(files.Decide(t.Context(), m)).Report(operators.Whole).Rules[0], "violated {352 5 0 8}", "on 2013-12-25, count() was 719")
}

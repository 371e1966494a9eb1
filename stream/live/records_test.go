package live

import (
	"strings"
	"testing"

	"pacstream/engine/column"
	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/stream/offline"
)

func TestRecordAtExplainsOnePosition(t *testing.T) {
	c := newCluster(t, 2)
	m := c.compile("rules: [{name: small, expect: x < 5}]")
	for _, value := range []string{`{"x": 1}`, `{"x": 7}`, `{"x"`} {
		c.send(repeat(1, 1, value)...)
	}
	for _, want := range []struct {
		partition int
		offset    int64
		text      string
	}{{1, 0, "proved"}, {1, 1, "refuted"}, {1, 2, "is rejected"}, {1, 3, "not including, 3"}, {2, 0, "partitions 0 to 1"}} {
		var schema column.Schema
		explainer := must.Get(m.Validity.NewExplainer("small", &schema))
		at := operators.Position{Source: operators.Source{Name: c.name, Partition: want.partition}, Offset: want.offset}
		batch, err := offline.RecordAt(t.Context(), m.Rules, at, &schema)
		if err != nil && !strings.Contains(err.Error(), want.text) || err == nil && explainer.Explain(batch, 0).Outcome != want.text {
			t.Errorf("%+v: %v", want, err)
		}
	}
}

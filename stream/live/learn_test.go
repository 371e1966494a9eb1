package live

import (
	"compress/gzip"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/stream/sharedtest"
)

// The New South Wales electricity market drifts, most of all once Victoria joins it, some 17,400 records in.
func TestALearnedRuleIsCertifiedBreaksUnderDriftAndIsReplaced(t *testing.T) {
	file := strings.NewReader(sharedtest.Read(t, "data/tables/elec2.csv.gz"))
	table := must.Get(csv.NewReader(must.Get(gzip.NewReader(file))).ReadAll())
	c := newCluster(t, 2)
	live := c.start("learn: [{name: up, target: class, validity: 72%, sample: 2000, over: 0s, hold: 0s}]")
	var sent int64
	for rows := range slices.Chunk(table[1:], 1000) {
		var records []*kgo.Record
		for i, row := range rows {
			record := map[string]string{}
			for column, name := range table[0] {
				record[name] = row[column]
			}
			records = append(records, &kgo.Record{Partition: int32(i % 2), Value: schemas.Marshal(record)})
		}
		// Half an hour passes between two records, so in life the monitor is never behind.
		c.send(records...)
		sent += int64(len(rows))
		status := live.await(func(s *schemas.Status) bool { return s.Records == sent && s.Learning[0].Stage != "learning" })
		if h := status.Learning[0].Hypothesis; h != nil && h.Number > 1 && status.Rules[0].State == schemas.Holds {
			break
		}
	}
	status := must.Get(live.Status(t.Context()))
	if h := status.Learning[0].Hypothesis; h == nil || h.Number < 2 {
		t.Fatalf("status %s", schemas.Marshal(status))
	}
	// How soon a plan reaches the counters varies, and with it the verdicts that may come between these.
	want := []schemas.State{schemas.Holds, schemas.Violated, schemas.Retired, schemas.Holds}
	hashes := map[string]bool{}
	for n := 1; len(want) > 0; n++ {
		if v := parse[schemas.Verdict](t, c.consume(".verdicts", n))[n-1]; v.State == want[0] {
			t.Log(v.Summary)
			want, hashes[v.RuleHash] = want[1:], true
		}
	}
	if first := parse[schemas.Event](t, c.consume(".events", 1))[0]; first.Type != "hypothesis" || len(hashes) < 2 {
		t.Errorf("the first event is %s, and the verdicts are about %d rules", schemas.Marshal(first), len(hashes))
	}
}

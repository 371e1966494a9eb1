package live

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
	"pacstream/stream/offline"
)

// sendPlanted sends a minute of records that fail at half the allowed 1%, and at ten times that for the middle 20
// seconds. Partition 2 is small and always bad, so it would raise an alarm if it were weighed alone. Partition 3 is empty.
func (c *cluster) sendPlanted() (readable int64) {
	random := rand.New(rand.NewPCG(3, 3))
	var records []*kgo.Record
	for i := range 36_000 {
		second, partition, rate := i/600, int32(i%2), 0.001
		if second/20 == 1 {
			rate = 0.1
		}
		if i%150 == 0 {
			partition, rate = 2, 0.5
		}
		ok := random.Float64() >= rate
		records = append(records, &kgo.Record{Partition: partition, Value: fmt.Appendf(nil, `{"at":%d,"ok":%v,"twin":%v}`, 1_700_000_000+second, ok, ok)})
	}
	for batch := range slices.Chunk(records, 1200) {
		c.send(batch...)
	}
	c.send(repeat(1, 1, "{")...)
	return int64(len(records))
}

func replayed(t *testing.T, m *monitor.Monitor, workers int) (verdicts []schemas.Verdict, status *schemas.Status, transcript []string) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
	history := must.Get(offline.OpenHistory(t.Context(), m.Rules, time.Time{}))
	defer history.Close()
	history.Ticks, history.Published = true, func(output schemas.Published) {
		transcript = append(transcript, string(schemas.Marshal(output)))
		if v, ok := output.(schemas.Verdict); ok {
			verdicts = append(verdicts, v)
		}
	}
	status = must.Get(history.Decide(t.Context(), m)).Report(operators.Latest)
	return verdicts, status, append(transcript, string(schemas.Marshal(status)))
}

func TestReplayRepeatsTheLiveRun(t *testing.T) {
	const rules = "input: {topics: NAME, time: at}\nrules: [{name: r, expect: ok, hold: 2s, over: 0s}]\n"
	c := newCluster(t, 4)
	records := c.sendPlanted()
	m := c.compile(rules)
	verdicts, status, _ := replayed(t, m, 2)
	for _, topic := range must.Get(c.admin.ListTopics(t.Context())).Names() {
		if topic == c.name+".verdicts" || topic == c.name+".state" {
			t.Errorf("the replay made the topic %s", topic)
		}
	}
	if slices.Contains(must.Get(c.admin.ListGroups(t.Context())).Groups(), c.name) {
		t.Error("the replay joined a group")
	}

	live := c.run(m).awaitRecords(records)
	liveTotals, _ := describeTotals(live)
	if totals, _ := describeTotals(status); !slices.Equal(totals, liveTotals) {
		t.Errorf("totals %v, but live %v", totals, liveTotals)
	}
	// A live run may split a slice where a partition's counter is late, so its moments may differ by a little.
	sent := c.wantVerdicts("r holds", "r violated", "r pending", "r holds")
	if len(verdicts) != len(sent) {
		t.Fatalf("replayed %+v", verdicts)
	}
	for i, v := range verdicts {
		if v.State != sent[i].State || (v.Incident == nil) != (i == 0) || i == 1 && v.Time.Sub(sent[i].Time).Abs() > time.Second {
			t.Errorf("replayed %+v, but live %+v", v, sent[i])
		}
	}

	// Mining changes the workers' plans on the way.
	for _, more := range []string{"", "mine: {width: 2, validity: 95%}"} {
		_, status, want := replayed(t, c.compile(rules+more), 1)
		if _, _, got := replayed(t, c.compile(rules+more), 5); !slices.Equal(want, got) {
			t.Error(cmp.Diff(want, got))
		}
		if status.Records != records || (len(status.Clauses) > 0) != (more != "") {
			t.Errorf("with %q: %d records and %d clauses", more, status.Records, len(status.Clauses))
		}
	}
}

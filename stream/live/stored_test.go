package live

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/kafka"
	"pacstream/stream/tick"
)

// fixture is all that a monitor had in Kafka at one moment, with tallies that it had not yet weighed.
type fixture struct {
	Rules   string
	Records []fixtureRecord
	// Totals are those that it must reach, once it has also counted the input that it had not yet read.
	Totals    []string
	Incidents []string
}

type fixtureRecord struct {
	Topic      string // after the monitor's name
	Partition  int32
	Offset     int64
	Key, Value []byte
}

const fixtureName = "fixture"

const fixtureRules = `
input: {topics: NAME, time: at}
knowledge: [heavy -> weight > 30]
rules:
- {name: plain, expect: weight > 10, show: [weight]}
- {name: grouped, when: heavy, expect: weight > 50, by: [region], max_groups: 2, validity: 90%}
- {name: invariant, expect: weight < 100, validity: 100%, tick: 1h}`

func fixtureInput(from, to int) (records []*kgo.Record) {
	for i := from; i < to; i++ {
		weight := []string{"5", "40", "60", "null"}[i%4]
		value := fmt.Sprintf(`{"at":%d,"weight":%s,"heavy":%v,"region":"r%d"}`, 1_700_000_000+i/100, weight, i%4 > 0 || i == 100, i%3)
		if i == 7 {
			value = "broken"
		}
		records = append(records, &kgo.Record{Value: []byte(value)})
	}
	return records
}

func describeTotals(status *schemas.Status) (totals, incidents []string) {
	totals = []string{fmt.Sprint(status.Records, status.Rejected, status.Contradictions, status.Lost)}
	for _, s := range status.Rules {
		totals = append(totals, fmt.Sprint(s.Name, s.Group, s.Outcomes))
		if s.Incident != nil && s.Name != "invariant" {
			incidents = append(incidents, s.Incident.ID)
		}
	}
	return totals, incidents
}

// The name is part of what is stored, so these tests always take an embedded broker of their own.
func fixtureCluster(t *testing.T) *cluster {
	t.Setenv("PACSTREAM_TEST_BROKERS", "")
	c := newCluster(t, 1)
	c.name = fixtureName
	c.client = c.newClient()
	c.create(c.name, 1)
	return c
}

func readFixture(t testing.TB) (f fixture) {
	must.Pass(t, json.Unmarshal(must.Get(os.ReadFile("testdata/format-1.json")), &f))
	return f
}

// putBack writes stored records to the monitor's topics, which must be empty.
func (c *cluster) putBack(records []fixtureRecord) {
	var all []*kgo.Record
	next := map[kafka.Partition]int64{}
	for _, r := range records {
		p := kafka.Partition{Topic: c.name + r.Topic, Index: int(r.Partition)}
		// Tombstones stand in for the transaction markers, so that the stored offsets point where they did.
		for ; next[p] < r.Offset; next[p]++ {
			all = append(all, &kgo.Record{Topic: p.Topic, Partition: r.Partition, Key: []byte("\x00marker")})
		}
		all = append(all, &kgo.Record{Topic: p.Topic, Partition: r.Partition, Key: r.Key, Value: r.Value})
		next[p]++
	}
	for p := range next {
		all = append(all, &kgo.Record{Topic: p.Topic, Partition: int32(p.Index), Key: []byte("\x00marker")})
	}
	c.send(all...)
}

func TestUnweighedTalliesOfFormat1StillCount(t *testing.T) {
	f, c := readFixture(t), fixtureCluster(t)
	// The monitor knows its input again by the last batch that it read.
	c.sendBatch(fixtureInput(0, 600))
	c.sendBatch(fixtureInput(600, 900))
	c.sendBatch(fixtureInput(900, 1000))
	c.create(c.name+".state", 2, "cleanup.policy=compact")
	c.create(c.name+".positions", 1, "cleanup.policy=compact")
	c.create(c.name+".tallies."+c.name, 1)
	c.putBack(f.Records)
	totals, incidents := describeTotals(c.start(f.Rules).awaitRecords(999))
	if diff := cmp.Diff([][]string{f.Totals, f.Incidents}, [][]string{totals, incidents}); diff != "" || len(incidents) == 0 {
		t.Errorf("%d incidents\n%s", len(incidents), diff)
	}
}

func bodyOf(stored []byte) []byte {
	envelope, _, _ := must.Get(goavro.NewCodec(schemas.StoredSchema)).NativeFromBinary(stored)
	fields := envelope.(map[string]any)
	return wire.Join(wire.Format(fields["format"].(int32)), fields["body"].([]byte))
}

// FuzzStored feeds damaged tallies and state to a decider, which may refuse them but must not panic.
func FuzzStored(f *testing.F) {
	m := compile(f, strings.ReplaceAll(fixtureRules, "NAME", fixtureName))
	decider := must.Get(inMemory("x.jsonl", `{"at":1715610600,"weight":5,"heavy":false,"region":"a"}`).Decide(f.Context(), m))
	decider.Changes(func(key string, value []byte) { f.Add(key, value) })
	for _, r := range readFixture(f).Records {
		var sent tick.Flush
		if strings.HasPrefix(r.Topic, ".tallies") && wire.Read(bodyOf(r.Value), sent.Code) == nil && len(sent.Entries) > 0 {
			f.Add("", sent.Entries[0].Tally)
		}
	}
	f.Fuzz(func(t *testing.T, key string, value []byte) {
		decider := m.NewDecider()
		if decider.Restore(key, value) != nil {
			return
		}
		decider.Resume(time.Unix(0, 0))
		if tally, err := m.Decode(value); err == nil {
			decider.Decide(operators.Slice{From: time.Unix(1, 0), To: time.Unix(2, 0)}, tally)
		}
		if len(decider.Report(operators.Latest).Rules) < len(m.Rules.Rules) {
			t.Error("a rule went missing")
		}
	})
}

package live

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

var record = flag.Bool("record", false, "write the snapshot of the current stored format; never replace one that was released")

// snapshot is all that a monitor with every operator had in Kafka in the midst of a rolling restart: the last round of
// input is counted on partition 0, unread on partition 1, and not yet weighed.
type snapshot struct {
	Rules   string
	Rounds  int
	Records []fixtureRecord
	// The status that the recording release gave for this state, and the one that it reached after the last round.
	Before, After json.RawMessage
}

const snapshotName = "snapshot"

const snapshotRules = `
input: {topics: NAME, time: at}
output: {every: 200ms}
masking: independent
fields: {region: {values: [r0, r1, r2, r3]}, weight: {min: 0}}
knowledge: [heavy -> weight > 30]
alerts: {alertmanager: INBOX, webhooks: [{name: pager, url: INBOX}]}
rules:
- {name: plain, expect: weight > 1, validity: 80%, labels: {severity: ticket}}
- {name: grouped, when: heavy, expect: weight > 50, by: [g], validity: 90%, show: [weight], hold: 1h}
- {name: crowded, expect: weight > 1, by: [region], max_groups: 2, validity: 70%}
- {name: invariant, expect: weight < 65, validity: 100%, tick: 1h, hold: 9h}
- {name: masked, expect: tax > 0 or not has(tax), validity: 95%}
- {name: summed, expect: weight + 1 <= 2 * 50, validity: 60%}
loss: [{name: one, constraint: {exactly_one: 3}, probabilities: scores, validity: 95%, by: [g], show: [region], hold: 1h}]
mine: {validity: 95%, atoms: [a, b, heavy, weight > 45]}
density: [{name: joint, fields: [a, b, heavy], queries: [b given a], fill: true, sample: 100, improbable: 10%, every: 100ms, show: [g]}]
learn:
- {name: tested, target: b, atoms: [a, heavy, weight > 45], validity: 60%, sample: 200}
- {name: sampling, target: a, atoms: [b, heavy], sample: 100000}`

// snapshotInput is one partition's records for three seconds of event time.
func snapshotInput(round int, partition int32) (records []*kgo.Record) {
	random := rand.New(rand.NewPCG(uint64(round), uint64(partition)))
	for i := range 600 {
		a, heavy, g := random.IntN(3) > 0, random.IntN(3) == 0, []string{"good", "good", "bad"}[random.IntN(3)]
		r := map[string]any{
			"at": 1_700_000_000 + 3*round + i/200, "a": a, "b": a || random.IntN(7) == 0, "heavy": heavy, "g": g,
			"region": fmt.Sprint("r", random.IntN(4)), "weight": 51 + random.IntN(20), "tax": 1,
			"scores": []float64{random.Float64() / 500, 0.999, 0.001},
		}
		if g == "bad" {
			r["weight"], r["scores"] = 35+random.IntN(30), []float64{random.Float64(), 0.7, 0.3}
		}
		switch n := random.IntN(1000); {
		case n < 60:
			r["weight"] = nil
		case n < 63:
			r["weight"] = "light"
		case n < 65:
			r["weight"], r["heavy"] = 1, true
		case n < 75:
			delete(r, "b")
		case n < 80:
			r["scores"] = nil
		case n < 87:
			r["tax"] = "none"
		}
		value := schemas.Marshal(r)
		switch i {
		case 7:
			value = []byte("broken")
		case 8, 9:
			value = nil
		}
		records = append(records, &kgo.Record{Partition: partition, Value: value})
	}
	return records
}

const recordsInRound = 2 * (600 - 3)

// snapshotCluster has the name that is part of what is stored, so on a real cluster it deletes what a test left.
func snapshotCluster(t *testing.T) *cluster {
	c := newCluster(t, 1)
	c.name = snapshotName
	c.client = c.newClient()
	c.await("the topics of an earlier run to go", func() bool {
		left := slices.DeleteFunc(must.Get(c.admin.ListTopics(t.Context())).Names(), func(topic string) bool { return !strings.HasPrefix(topic, c.name) })
		_, _ = c.admin.DeleteTopics(t.Context(), left...) // tried again until none is left
		return len(left) == 0
	})
	c.create(c.name, 2)
	return c
}

func (c *cluster) sendRound(round int) {
	c.sendBatch(snapshotInput(round, 0))
	c.sendBatch(snapshotInput(round, 1))
}

// dump returns the committed records of a partition. Of a compacted one it keeps only the last of each key.
func (c *cluster) dump(topic string, partition int, compacted bool) (records []fixtureRecord) {
	client := must.Get(kafka.Dial(c.t.Context(), spec.Kafka{Brokers: c.brokers}))
	defer client.Close()
	cursor := store.NewCursor(client, kafka.Partition{Topic: c.name + topic, Index: partition}, 0)
	for first := true; first || !cursor.AtEnd(); first = false {
		must.Pass(c.t, cursor.Read(c.t.Context(), 0, func(s *kafka.Scanner) error {
			r := fixtureRecord{topic, int32(partition), s.Offset, slices.Clone(s.Key), slices.Clone(s.Value)}
			if compacted {
				records, r.Offset = slices.DeleteFunc(records, func(old fixtureRecord) bool { return bytes.Equal(old.Key, r.Key) }), 0
			}
			records = append(records, r)
			return nil
		}))
	}
	return records
}

func snapshotPath(format wire.Format) string {
	return fmt.Sprintf("testdata/snapshot-%d.json.gz", format)
}

func TestRecordASnapshot(t *testing.T) {
	if !*record {
		t.Skip("run with -record when the stored format gets a new version")
	}
	c, in, s := snapshotCluster(t), newInbox(t), snapshot{Rules: snapshotRules}
	rules := strings.ReplaceAll(s.Rules, "INBOX", in.URL)
	live := c.start(rules)
	live.awaitArmed()
	for settled := 0; settled < 3; s.Rounds++ {
		c.sendRound(s.Rounds)
		live.awaitRecords(int64(s.Rounds+1) * recordsInRound)
		status := live.await(func(s *schemas.Status) bool { return s.Density[0].Records == s.Records })
		if len(status.Clauses) > 0 && status.Learning[0].Hypothesis != nil {
			settled++
		}
	}
	c.await("the webhook", func() bool {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		return len(in.verdicts) >= 2
	})
	for range 2 { // commits, so that the state has what the webhook was told
		last := must.Get(live.Status(t.Context())).Progress.UpdatedAt
		live.await(func(s *schemas.Status) bool { return s.Progress.UpdatedAt.After(last) })
	}
	s.Before = schemas.Marshal(must.Get(live.Status(t.Context())))
	live.stop()
	tallies := ".tallies." + c.name
	s.Records = slices.Concat(c.dump(".state", 0, true), c.dump(".state", 1, true), c.dump(".verdicts", 0, false),
		c.dump(".positions", 1, true), c.dump(tallies, 1, false))
	c.sendRound(s.Rounds)
	s.Rounds++
	live = c.start(rules)
	s.After = schemas.Marshal(live.awaitRecords(int64(s.Rounds) * recordsInRound))
	live.stop()
	s.Records = slices.Concat(s.Records, c.dump(".positions", 0, true), c.dump(tallies, 0, false))
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must.Pass(t, json.NewEncoder(w).Encode(s))
	must.Pass(t, w.Close())
	must.Pass(t, os.WriteFile(snapshotPath(wire.Latest), packed.Bytes(), 0o644))
}

func readSnapshot(t testing.TB, format wire.Format) (s snapshot) {
	file := must.Get(os.Open(snapshotPath(format)))
	defer file.Close()
	must.Pass(t, json.NewDecoder(must.Get(gzip.NewReader(file))).Decode(&s))
	return s
}

// hourly is the rule whose tick of an hour was open in the snapshot. Once that hour has passed, it is rightly judged.
const hourly = "invariant"

// standings is what an upgrade must keep: every total, and the state and incident of each rule and group.
func standings(status *schemas.Status) map[string]string {
	kept := map[string]string{
		"input": fmt.Sprint(status.Records, status.Rejected, status.RejectedBy, status.Tombstones, status.Lost, status.TypeErrors,
			status.Contradictions, status.BrokenKnowledge),
		"loss": string(schemas.Marshal(status.Loss)),
	}
	for _, s := range status.Rules {
		if s.Name == hourly {
			s.State, s.Incident = "", nil
		}
		incident := "none"
		if s.Incident != nil {
			incident = s.Incident.ID
		}
		var places []string
		for _, sample := range s.Samples {
			places = append(places, sample.Place())
		}
		kept[s.Name+string(s.Group)] = fmt.Sprint(s.State, s.Outcomes, s.WithoutKnowledge, s.Reasoned, incident, places)
	}
	for _, c := range status.Clauses {
		kept["clause "+c.Rule] = fmt.Sprint(c.Observed, c.Violations)
	}
	for _, l := range status.Learning {
		kept["learning "+l.Name] = l.Stage
		if l.Hypothesis != nil {
			kept["learning "+l.Name] += l.Hypothesis.Rule + l.Hypothesis.RuleHash
		}
	}
	for _, e := range status.Density {
		kept["density "+e.Name] = fmt.Sprint(e.Scored, e.Improbable)
	}
	return kept
}

// wantStandings allows entries that the recording release did not have.
func wantStandings(t *testing.T, when string, recorded json.RawMessage, status *schemas.Status) {
	t.Helper()
	var released schemas.Status
	must.Pass(t, json.Unmarshal(recorded, &released))
	got := standings(status)
	for name, want := range standings(&released) {
		if got[name] != want {
			t.Errorf("%s, %s:\n got %s\nwant %s", when, name, got[name], want)
		}
	}
}

func TestAnUpgradeKeepsEveryCountAndIncidentAndSaysNothing(t *testing.T) {
	for format := wire.Original; format <= wire.Latest; format++ {
		t.Run(fmt.Sprint("from format ", format), func(t *testing.T) {
			s, c, in := readSnapshot(t, format), snapshotCluster(t), newInbox(t)
			for round := range s.Rounds {
				c.sendRound(round)
			}
			c.create(c.name+".state", 2, "cleanup.policy=compact")
			c.create(c.name+".positions", 2, "cleanup.policy=compact")
			c.create(c.name+".tallies."+c.name, 2)
			c.create(c.name+".verdicts", 1)
			c.putBack(s.Records)
			verdicts := func() []fixtureRecord {
				return slices.DeleteFunc(c.dump(".verdicts", 0, false), func(r fixtureRecord) bool { return bytes.Contains(r.Key, []byte(hourly)) })
			}
			published := verdicts()
			m := c.compile(strings.NewReplacer("INBOX", in.URL, "name: "+hourly, "alert_on: [no_data], name: "+hourly).Replace(s.Rules))

			standby := must.Get(NewHost().Connect(t.Context(), m))
			wantStandings(t, "as stored", s.Before, must.Get(standby.Status(t.Context())))
			wantStoredFields(t, format, s, standby)
			standby.Close()

			live := c.run(m)
			wantStandings(t, "after the last round", s.After, live.awaitRecords(int64(s.Rounds)*recordsInRound))
			in.wantAlerts(c, map[string]bool{"bad violated": true})
			live.stop()
			wantStandings(t, "after another restart", s.After, c.run(m).awaitRecords(int64(s.Rounds)*recordsInRound))
			if diff := cmp.Diff(published, verdicts()); diff != "" {
				t.Errorf("verdicts were published:\n%s", diff)
			}
			in.wantVerdicts(c)
		})
	}
}

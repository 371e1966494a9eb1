package live

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/kafka/kafkatest"
	"pacstream/stream/output"
	"pacstream/stream/worker"
)

const (
	okRule = "rules: [{name: ok, expect: ok}]\n"
	good   = `{"ok":true}`
	bad    = `{"ok":false}`
)

func TestTheLastRecordGetsItsVerdictAndSilenceKeepsTheIncidentOpen(t *testing.T) {
	c := newCluster(t, 3)
	c.send(repeat(1, 1, bad)...)
	c.start("rules: [{name: ok, expect: ok, validity: 100%, no_data_after: 1s}]")
	v := c.wantVerdicts("ok violated", "ok no_data")
	if v[1].Incident.ID != v[0].Incident.ID || v[1].Incident.Since != v[0].Incident.Since || !v[1].Incident.Open || *v[0].Samples[0].TopicPosition != (schemas.TopicPosition{Topic: c.name, Partition: 1}) {
		t.Errorf("%+v", v)
	}
}

func TestRestartsAndRebalancesKeepTheIncidentAndTheCounts(t *testing.T) {
	c := newCluster(t, 4)
	rules := "rules: [{name: ok, expect: ok, hold: 0s}]"
	send := func(n int, value string) {
		for partition := range int32(4) {
			c.send(repeat(n, partition, value)...)
		}
	}
	first := c.start(rules)
	send(100, bad)
	incident := *first.awaitRecords(400).Rules[0].Incident
	second := c.start(rules)
	send(100, bad)
	first.awaitRecords(800)
	first.stop()
	second.stop()
	send(100, bad)
	third := c.start(rules)
	if s := third.awaitRecords(1200).Rules[0]; s.Refuted != 1200 || s.Incident.ID != incident.ID || s.Incident.Since != incident.Since {
		t.Errorf("%+v", s)
	}
	send(1000, good)
	if v := c.wantVerdicts("ok violated", "ok holds"); v[1].Sequence != 2 || v[1].Incident.ID != incident.ID || v[1].Incident.Open {
		t.Errorf("%+v", v[1])
	}
}

func TestARollingRestartRetiresOldRulesOnceAndKeepsTheRest(t *testing.T) {
	c := newCluster(t, 2)
	const older, newer = "rules: [{name: kept, expect: ok}, {name: gone, expect: ok}]", "rules: [{name: kept, expect: ok}, {name: new, expect: ok}]"
	send := func() { c.send(slices.Concat(repeat(100, 0, bad), repeat(100, 1, bad))...) }
	old := c.start(older)
	send()
	old.awaitRecords(200)
	replacement := c.start(newer)
	if v := c.wantVerdicts("kept violated", "gone violated", "gone retired"); v[2].Incident.Open {
		t.Errorf("%+v", v[2])
	}
	send()
	replacement.awaitRecords(400)
	old.stop()
	send()
	if s := replacement.awaitRecords(600).Rules; s[0].Refuted != 600 || s[1].Refuted < 200 {
		t.Errorf("%+v", s)
	}
	c.wantVerdicts("kept violated", "gone violated", "gone retired", "new violated")
}

func TestBadRecordsBecomeDeadLettersAndTombstonesAreOnlyCounted(t *testing.T) {
	c := newCluster(t, 1)
	huge := `{"ok":` + strings.Repeat("[", 900_000)
	c.send(
		&kgo.Record{Key: []byte("k"), Value: []byte("\x07" + good), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t")}}},
		&kgo.Record{Key: []byte("gone")}, &kgo.Record{Value: []byte(good)}, &kgo.Record{Value: []byte(good[:8])}, &kgo.Record{Value: []byte(huge)},
	)
	status := c.start(okRule).awaitRecords(1)
	if status.Rejected != 3 || status.Tombstones != 1 {
		t.Errorf("%+v", status)
	}
	letters := c.consume(".rejected", 3)
	for i, want := range []struct{ value, offset string }{{"\x07" + good, "0"}, {good[:8], "3"}, {huge, "4"}} {
		headers := headersOf(letters[i])
		if string(letters[i].Value) != want.value || headers["pacstream.offset"] != want.offset || headers["pacstream.topic"] != c.name ||
			headers["pacstream.partition"] != "0" || headers["pacstream.cause"] == "" || (i == 0) != (headers["trace"] == "t" && string(letters[i].Key) == "k") {
			t.Errorf("dead letter %d: %.40q, %v", i, letters[i].Value, headers)
		}
	}
}

func TestADebeziumDeleteFailsNoRule(t *testing.T) {
	c := newCluster(t, 1)
	c.send(&kgo.Record{Value: []byte(`{"op":"c","before":null,"after":{"id":1}}`)}, &kgo.Record{Value: []byte(`{"op":"d","before":{"id":1},"after":null}`)}, &kgo.Record{})
	status := c.start("input: {topics: NAME, envelope: debezium}\nrules: [{name: r, expect: has(id), validity: 100%}]").awaitRecords(1)
	if status.Deletes != 1 || status.Tombstones != 1 || status.Rules[0].State != schemas.Holds {
		t.Errorf("%+v", status)
	}
}

func TestAbortedTransactionsAreNotCounted(t *testing.T) {
	c := newCluster(t, 2)
	monitor := c.start(okRule)
	producer := c.newClient(kgo.TransactionalID(c.name + "-producer"))
	for i := range 6 {
		commit, value := i%2 == 1, bad
		if commit {
			value = good
		}
		must.Pass(t, producer.BeginTransaction())
		must.Pass(t, producer.ProduceSync(t.Context(), slices.Concat(repeat(50, 0, value), repeat(50, 1, value))...).FirstErr())
		c.send(repeat(1, 0, good)...)
		must.Pass(t, producer.EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
	}
	if s := monitor.awaitRecords(306).Rules[0]; s.Proved != 306 {
		t.Errorf("%+v", s)
	}
}

func TestAHangingTransactionIsAStall(t *testing.T) {
	c := newCluster(t, 1)
	producer := c.newClient(kgo.TransactionalID(c.name+"-producer"), kgo.TransactionTimeout(5*time.Minute))
	must.Pass(t, producer.BeginTransaction())
	must.Pass(t, producer.ProduceSync(t.Context(), repeat(1, 0, good)...).FirstErr())
	c.send(repeat(9, 0, good)...)
	// No group is joined, since no broker allows so short a session.
	m := c.compile("output: {every: 100ms}\n" + okRule)
	m.Rules.Kafka.SessionTimeout = 100 * time.Millisecond
	h := c.byHand(m)
	h.count()
	h.decide(h.inputs)
	monitor := &instance{Monitor: h.Monitor, cluster: c}
	monitor.await(func(s *schemas.Status) bool { return len(s.Progress.Stalled) == 1 && s.Progress.Lag == 10 })
	must.Pass(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	monitor.await(func(s *schemas.Status) bool { return len(s.Progress.Stalled) == 0 && s.Records == 10 })
}

func TestACompactedTopicCountsWhatIsLeft(t *testing.T) {
	if !kafkatest.External() {
		t.Skip("the embedded broker leaves no empty batches")
	}
	c := newCluster(t, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0.001")
	keyed := func(value string) []*kgo.Record {
		records := repeat(50, 0, value)
		for i, r := range records {
			r.Key = fmt.Append(nil, i)
		}
		return records
	}
	for range 3 { // The cleaner keeps each producer's last batch, empty.
		must.Pass(t, c.newClient().ProduceSync(t.Context(), keyed(bad)...).FirstErr())
	}
	c.send(keyed(good)...)
	rolls := int64(0)
	c.await("the log cleaner", func() bool {
		time.Sleep(200 * time.Millisecond)
		rolls++
		c.send(&kgo.Record{Key: fmt.Append(nil, "roll", rolls), Value: []byte(good)})
		return string(c.consume("", 1)[0].Value) == good
	})
	if s := c.start(okRule).awaitRecords(50 + rolls); s.Rules[0].Refuted != 0 || s.Lost != 0 {
		t.Errorf("%+v", s)
	}
}

func (c *cluster) expire(topic string) {
	ends := must.Get(c.admin.ListCommittedOffsets(c.t.Context(), topic))
	must.Pass(c.t, must.Get(c.admin.DeleteRecords(c.t.Context(), ends.Offsets())).Error())
}

func (c *cluster) wantLoss(want schemas.Lost) {
	c.t.Helper()
	event := schemas.Event{Type: "cause"}
	for n := 1; event.Type == "cause"; n++ {
		event = parse[schemas.Event](c.t, c.consume(".events", n))[n-1]
	}
	if event.Type != "records_lost" || *event.Lost != want {
		c.t.Errorf("%+v, %+v", event, event.Lost)
	}
}

func TestRecordsLostToRetentionArePublished(t *testing.T) {
	c := newCluster(t, 1)
	c.send(repeat(5, 0, good)...)
	c.expire(c.name) // Gone before the first run, so not lost by it.
	c.send(repeat(10, 0, good)...)
	first := c.start(okRule)
	first.awaitRecords(10)
	first.stop()
	c.send(repeat(30, 0, good)...)
	c.expire(c.name)
	c.send(repeat(7, 0, good)...)
	if status := c.start(okRule).awaitRecords(17); status.Lost != 30 {
		t.Errorf("%+v", status)
	}
	c.wantLoss(schemas.Lost{Topic: c.name, Records: 30, Cause: schemas.InputExpired})
}

func TestTalliesLostToRetentionArePublished(t *testing.T) {
	c := newCluster(t, 1)
	c.send(repeat(10, 0, good)...)
	// With no decider the records are counted, but not weighed.
	h := c.byHand(c.compile(okRule))
	h.count()
	c.await("the count", func() bool { return h.counted() == 10 })
	c.consume(".tallies."+c.name, 1)
	h.stop()
	c.expire(c.name + ".tallies." + c.name)
	c.send(repeat(7, 0, good)...)
	c.start(okRule).awaitRecords(7)
	c.wantLoss(schemas.Lost{Topic: c.name, Records: 10, Cause: schemas.TalliesExpired})
}

func TestWildAndFrozenTimestampsStopNothing(t *testing.T) {
	for name, times := range map[string][]string{"wild": {"2099-01-01", "1970-01-01"}, "frozen": nil} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 2)
			monitor := c.start("input: {topics: NAME, time: at}\nrules: [{name: ok, expect: ok, hold: 200ms}]")
			sent := int64(0)
			send := func(n int, ok bool, at string) {
				c.send(repeat(n, int32(sent%2), fmt.Sprintf(`{"ok":%v,"at":%q}`, ok, at))...)
				sent += int64(n)
			}
			now := func() string {
				if times == nil {
					return "2024-05-01"
				}
				return time.Now().Format(time.RFC3339Nano)
			}
			for _, at := range times {
				send(1, true, at)
			}
			send(101, false, now())
			monitor.awaitRecords(sent)
			monitor.await(func(s *schemas.Status) bool {
				send(501, true, now())
				return s.Rules[0].State == schemas.Holds
			})
			monitor.awaitRecords(sent)
			c.wantVerdicts("ok violated", "ok holds")
		})
	}
}

func TestLatestSkipsOnlyWhatCameBeforeTheFirstRun(t *testing.T) {
	c := newCluster(t, 1)
	c.create(c.name+"-b", 2)
	const rules = "input: {topics: [NAME, NAME-b], start: latest}\n" + okRule
	c.send(repeat(5, 0, bad)...)
	c.start(rules).stop()
	c.send(append(repeat(10, 0, good), &kgo.Record{Topic: c.name + "-b", Partition: 1, Value: []byte(good)})...)
	monitor := c.start(rules)
	monitor.awaitRecords(11)

	must.Pass(t, must.Get(c.admin.UpdatePartitions(t.Context(), 3, c.name)).Error())
	c.await("the new partition", func() bool { return c.newClient().ProduceSync(t.Context(), repeat(20, 2, good)...).FirstErr() == nil })
	if s := monitor.awaitRecords(31).Rules[0]; s.Proved != 31 {
		t.Errorf("%+v", s)
	}
}

func TestTalliesAndStateLargerThanOneMessage(t *testing.T) {
	c := newCluster(t, 1)
	const groups, rules = 3000, "rules: [{name: ok, expect: ok, by: [user], max_groups: 2500}]"
	records, at := make([]*kgo.Record, groups), time.Now().Truncate(time.Hour)
	for i := range records {
		records[i] = &kgo.Record{Value: fmt.Appendf(nil, `{"ok":true,"user":"%d%s"}`, i, strings.Repeat("u", 900)), Timestamp: at}
	}
	c.send(records...)
	first := c.start(rules)
	before := first.awaitRecords(groups).Rules
	first.stop()
	c.send(&kgo.Record{Value: records[0].Value})
	after := c.start(rules).awaitRecords(groups + 1).Rules
	if len(after) != 2501 || after[2500].Proved != 500 || after[0].Proved != 2 || !cmp.Equal(before[1:], after[1:]) {
		t.Errorf("%d groups, the last with %d records", len(after), after[len(after)-1].Proved)
	}
}

func TestStatsAndRefutedRecords(t *testing.T) {
	c := newCluster(t, 1)
	c.send(slices.Concat(repeat(5, 0, good), repeat(2, 0, `{"ok":false,"id":7,"secret":"s"}`))...)
	m := c.start("output: {every: 100ms}\nrules: [{name: ok, expect: ok, show: id, refuted: NAME.broken}]")
	m.awaitRecords(7)
	for i, r := range parse[schemas.Refuted](t, c.consume(".broken", 2)) {
		if r.Offset != int64(5+i) || len(r.Values) != 1 || *r.Values["id"] != "7" {
			t.Errorf("%+v", r)
		}
	}
	for n, counted, beat := 1, false, false; !counted || !beat; n++ {
		s := parse[schemas.Stats](t, c.consume(".stats", n))[n-1]
		counted = counted || s.Counters != nil && s.Outcomes == schemas.Outcomes{Proved: 5, Refuted: 2}
		beat = beat || s.Heartbeat != nil && s.Records == 7
	}
	c.await("the offsets that lag tools read", func() bool {
		offset, _ := must.Get(c.admin.FetchOffsets(t.Context(), c.name)).Lookup(c.name, 0)
		return offset.At == 7
	})
}

func TestAvroOutputSaysWhatJSONSays(t *testing.T) {
	c := newCluster(t, 1)
	c.send(repeat(100, 0, `{"ok":false,"id":228930314431312345,"g":"<\"é\">"}`)...)
	m := c.start("output: {format: avro}\nrules: [{name: ok, expect: ok, show: [id, ok], by: g, labels: {a: b}}]")
	standing := m.awaitRecords(100).Rules[0]
	if value := c.consume(".verdicts", 1)[0].Value; value[0] != 0xc3 {
		t.Fatalf("not a single Avro object: %q", value)
	}
	var v schemas.Verdict
	tail := output.Tail{Rules: m.monitor.Rules, Topics: []string{c.name + ".verdicts"}, Show: func(record []byte) error { return json.Unmarshal(record, &v) }}
	must.Pass(t, tail.Run(t.Context()))
	var group map[string]string
	must.Pass(t, json.Unmarshal([]byte(v.Group), &group))
	if v.State != schemas.Violated || group["g"] != `<"é">` || *v.Samples[0].Values["id"] != "228930314431312345" || v.Incident.ID != standing.Incident.ID {
		t.Errorf("%+v", v)
	}
}

func TestStartUpNamesWhatIsWrong(t *testing.T) {
	c := newCluster(t, 1)
	if _, err := NewHost().Connect(t.Context(), c.compile("input: {topics: NAME-typo}\n"+okRule)); err == nil || !strings.Contains(err.Error(), "-typo") {
		t.Errorf("a missing topic: %v", err)
	}
	if topics := must.Get(c.admin.ListTopics(t.Context())); topics.Has(c.name + "-typo") {
		t.Error("the input topic was created")
	}
	c.create(c.name+".state", 2)
	if _, err := NewHost().Connect(t.Context(), c.compile(okRule)); err == nil || !strings.Contains(err.Error(), "needs cleanup.policy=compact") {
		t.Errorf("state that retention would delete: %v", err)
	}
}

func TestProduceMasksWhatCheckMasksAndStampsEventTime(t *testing.T) {
	c := newCluster(t, 1)
	const rules = "input: {topics: NAME, time: day}\nrules: [{name: r, expect: a or b}]"
	files := inMemory("x.csv", "day,a,b\n"+strings.Repeat("2001-02-03,0,1\n2001-02-03,0,0\n", 2000))
	files.Mask = worker.Mask{Share: 0.3, Seed: 5}
	want := must.Get(files.Decide(t.Context(), c.compile(rules))).Report(operators.Whole).Rules[0].Outcomes
	must.Get(files.Produce(t.Context(), c.compile(rules)))
	got := c.start(rules).awaitRecords(4000).Rules[0].Outcomes
	// Of the first kind 30% are unknown, and of the second 51%.
	if got != want || got.Unknown < 1500 || got.Unknown > 1740 || c.consume("", 1)[0].Timestamp.UTC().Format(time.DateOnly) != "2001-02-03" {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestProduceReadsATableAsCheckDoes(t *testing.T) {
	c := newCluster(t, 1)
	const rules = "input: {topics: NAME, missing: [], decimal: .}\nrules: [{name: r, expect: weight > 1000}]"
	must.Get(inMemory("x.csv", "id,Weight\n1,\"1,200\"\n2,NA\n").Produce(t.Context(), c.compile(rules)))
	if s := c.start(rules).awaitRecords(2); s.Rules[0].Outcomes != (schemas.Outcomes{Proved: 1, Unknown: 1}) || len(s.TypeErrors) > 0 {
		t.Errorf("%+v", s)
	}
}

func TestProduceNeverStampsARecordIntoRetention(t *testing.T) {
	c := newCluster(t, 1, "retention.ms=86400000")
	must.Get(inMemory("x.csv", "day\n2001-02-03\n").Produce(t.Context(), c.compile("input: {topics: NAME, time: day}\n"+okRule)))
	if stamp := c.consume("", 1)[0].Timestamp; time.Since(stamp) > time.Hour {
		t.Errorf("stamped %v", stamp)
	}
}

func TestKcatFeedsTheInputAndReadsTheVerdicts(t *testing.T) {
	if _, err := exec.LookPath("kcat"); err != nil {
		t.Skip(err)
	}
	c := newCluster(t, 2)
	feed := exec.CommandContext(t.Context(), "kcat", "-P", "-b", c.brokers[0], "-t", c.name)
	feed.Stdin = strings.NewReader(strings.Repeat(bad+"\n", 100))
	must.Pass(t, feed.Run())
	c.start(okRule).awaitRecords(100)
	out := must.Get(exec.CommandContext(t.Context(), "kcat", "-C", "-e", "-q", "-b", c.brokers[0], "-t", c.name+".verdicts").Output())
	if v := parse[schemas.Verdict](t, []*kgo.Record{{Value: out}})[0]; v.State != schemas.Violated {
		t.Errorf("%s", out)
	}
}

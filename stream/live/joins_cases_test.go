package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/engine/must"
	"pacstream/operators"
	"pacstream/schemas"
	"pacstream/stream/offline"
	"pacstream/stream/sharedtest"
)

// judgeThroughKafka returns the status of a monitor that has judged so many records for each rule, and that of a replay.
func judgeThroughKafka(t *testing.T, partitions int32, records []*kgo.Record, judged int, rules string) []*schemas.Status {
	c := newCluster(t, partitions)
	c.send(records...)
	compiled := c.compile("input: {topics: NAME, lateness: 1s}\n" + rules)
	live := c.run(compiled).await(func(s *schemas.Status) bool {
		return !slices.ContainsFunc(s.Rules, func(r schemas.Standing) bool { return r.InScope()+r.OutOfScope < int64(judged) })
	})
	history := must.Get(offline.OpenHistory(t.Context(), compiled.Rules, time.Time{}))
	defer history.Close()
	history.Ticks = true
	return []*schemas.Status{live, must.Get(history.Decide(t.Context(), compiled)).Report(operators.Latest)}
}

func TestTheSepsisCasesThroughKafka(t *testing.T) {
	const partitions = 3
	var records []*kgo.Record
	add := func(id, activity string, at time.Time) {
		value := fmt.Appendf(nil, `{"id":%q,"activity":%q}`, id, activity)
		records = append(records, &kgo.Record{Partition: int32(operators.Hash(id) % partitions), Timestamp: at, Value: value})
	}
	for _, line := range sharedtest.Unpacked(t, "data/traces/sepsis.csv.gz")[1:] {
		cells := strings.Split(line, ";")
		add(cells[0], cells[1], must.Get(time.Parse("2006/01/02 15:04:05", cells[2])))
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	events := len(records)
	add("the end", "of every deadline", records[events-1].Timestamp.Add(24*time.Hour))
	for _, status := range judgeThroughKafka(t, partitions, records, events, `
related:
  hour:  {match: id, after: 1h, complete: true}
  hours: {match: id, after: 3h, where: activity = "LacticAcid", complete: true}
rules:
  - {name: antibiotics, when: activity = "ER Sepsis Triage", expect: 'exists(e in hour, e.activity = "IV Antibiotics")'}
  - {name: lactic-acid, when: activity = "ER Sepsis Triage", expect: has(hours)}
  - {name: once, expect: 'unique(id, activity, 1000d)'}
`) {
		r := status.Rules
		if got, want := fmt.Sprint(r[0].Proved, r[0].Refuted, r[1].Proved, r[1].Refuted, r[2].Refuted, status.Gaps), "342 707 711 338 5624 map[]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheMonitorTracesThroughKafka(t *testing.T) {
	const partitions = 2
	for trace, c := range map[string]struct {
		rules string
		line  int64
	}{
		"access": {`
related:
  session: {match: a, before: 1h, where: 'event in ("login", "logout")', complete: true}
  handle:  {match: {a: b}, before: 1h, where: 'event in ("open", "close")', complete: true}
rules:
  - {name: r, when: event = "access", expect: 'has(session) and last(session).event = "login" and has(handle) and last(handle).event = "open"'}`, 110_006},
		"file": {`
related: {handle: {match: a, before: 1h, where: 'event in ("open", "close")', complete: true}}
rules: [{name: r, when: event = "close", expect: 'has(handle) and last(handle).event = "open"'}]`, 110_004},
	} {
		var records []*kgo.Record
		start := time.Now().Add(-time.Hour)
		for i, event := range sharedtest.Trace(t, trace) {
			records = append(records, &kgo.Record{Partition: int32(i % partitions), Timestamp: start.Add(time.Duration(i) * time.Millisecond), Value: []byte(event)})
		}
		for _, status := range judgeThroughKafka(t, partitions, records, len(records), c.rules) {
			r := status.Rules[0]
			if r.Refuted != 1 || r.Unknown != 0 || r.Proved == 0 || r.Samples[0].Offset*partitions+int64(r.Samples[0].Partition)+1 != c.line {
				t.Errorf("%s: %s", trace, schemas.Marshal(r))
			}
		}
	}
}

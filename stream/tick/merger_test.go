package tick

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/operators"
	"pacstream/operators/monitor"
	"pacstream/schemas"
)

func second(n int) time.Time { return time.Unix(int64(n), 0).UTC() }

// sent is a flush at a wall time, with one message for each of the given slices.
type sent struct {
	queue, at int
	atEnd     bool
	slices    []int
}

func (s sent) flush(before int64) *Flush {
	f := &Flush{Counted: second(s.at), AtEnd: s.atEnd, Before: before}
	for _, slice := range s.slices {
		f.Entries = append(f.Entries, Entry{Consumed: 1, From: second(slice - 1), To: second(slice)})
	}
	return f
}

// transcript is a decider that notes each tick as its slice and its number of messages.
type transcript []string

func (t *transcript) Decide(slice operators.Slice, sum *monitor.Tally) {
	*t = append(*t, fmt.Sprint(slice.To.Unix(), ":", sum.Records, map[bool]string{true: " backfill"}[slice.Backfill]))
}

func (t *transcript) Lose(lost schemas.Lost, _ time.Time) {
	*t = append(*t, fmt.Sprint("lost ", lost.Records))
}
func (t *transcript) Advance(time.Time) {}
func (t *transcript) Stalled(from, to time.Time) {
	*t = append(*t, fmt.Sprint("stalled ", from.Unix(), "-", to.Unix()))
}

func oneRecord([]byte) (*monitor.Tally, error) {
	return &monitor.Tally{Intake: monitor.Intake{Records: 1}}, nil
}

func play(t *testing.T, m *Merger, flushes ...sent) (got transcript) {
	for _, s := range flushes {
		q := m.Queues[s.queue]
		must.Pass(t, q.Receive(s.flush(q.received), q.next, q.next+1, second(s.at)))
		for more := true; more; {
			more = must.Get(m.Weigh(&got, oneRecord))
		}
		m.Advance(&got)
	}
	return got
}

var twoPartitions = []operators.Source{{Name: "a"}, {Name: "a", Partition: 1}}

func TestWhenASliceIsWeighed(t *testing.T) {
	const wild = 999_999
	for _, c := range []struct {
		name    string
		flushes []sent
		want    transcript
	}{
		{"silence is a stall", []sent{{0, 10, true, []int{1, 2, 3}}}, nil},
		{"all have moved on", []sent{{0, 10, false, []int{1, 2, 3}}, {1, 10, false, []int{1, 3}}}, transcript{"1:2", "2:1"}},
		{"a stale end does not count", []sent{{1, 9, true, nil}, {0, 10, false, []int{1, 2}}}, nil},
		{"a fresh end does", []sent{{1, 10, true, nil}, {0, 10, false, []int{1, 2}}}, transcript{"1:1"}},
		{"an open slice waits a tick", []sent{{0, 10, true, []int{1}}, {1, 10, true, []int{1}}, {0, 11, true, nil}}, nil},
		{"and no longer", []sent{{0, 10, true, []int{1}}, {1, 10, true, []int{1}}, {0, 11, true, nil}, {1, 11, true, nil}}, transcript{"1:2"}},
		{"a clock that stands still", []sent{{0, 10, false, []int{1}}, {1, 10, false, []int{1}}, {0, 12, false, []int{1}}, {1, 12, false, []int{1}}}, transcript{"1:4"}},
		{"a wild first slice", []sent{{0, 10, false, []int{999, 1, 2}}, {1, 10, false, []int{1, 2}}}, transcript{"1:3"}},
		{"a wild slice takes no other records", []sent{{0, 10, true, []int{wild}}, {1, 10, true, []int{1}}, {0, 11, true, nil}, {1, 11, true, []int{2}}},
			transcript{"1:1", "2:1", "999999:1"}},
		{"a partition that runs behind", []sent{
			{0, 10, true, []int{10}}, {1, 10, true, []int{7}}, {1, 11, true, []int{8}}, {0, 11, true, []int{11}}, {0, 12, true, []int{12}}, {1, 12, true, []int{9}},
		}, transcript{"10:2", "11:2"}},
		{"one that sends old slices in a burst", []sent{
			{0, 10, true, []int{10}}, {1, 10, true, nil}, {0, 11, true, []int{11}}, {1, 11, true, nil}, {1, 12, true, []int{4, 5, 6, 7}}, {0, 12, true, []int{12}},
			{0, 13, true, nil}, {1, 13, true, nil},
		}, transcript{"10:1", "11:5", "12:1"}},
		{"history goes by event time", []sent{{0, 10, true, []int{1, 2, 3, 4, 5}}, {1, 10, true, []int{4, 5}}}, transcript{"1:1", "2:1", "3:1", "4:2"}},
		{"nobody looked for a while", []sent{{0, 10, true, nil}, {1, 10, true, nil}, {0, 50, true, nil}, {1, 51, true, nil}}, transcript{"stalled 10-50"}},
	} {
		if got := play(t, NewMerger(twoPartitions, time.Second, State{}, second(0)), c.flushes...); !slices.Equal(got, c.want) {
			t.Errorf("%s: weighed %v, want %v", c.name, got, c.want)
		}
	}
}

func restart(t *testing.T, m *Merger, now int, topics ...string) *Merger {
	var stored State
	must.Pass(t, wire.Read(wire.Append(nil, m.State().Code), stored.Code))
	var partitions []operators.Source
	for _, topic := range topics {
		partitions = append(partitions, operators.Source{Name: topic})
	}
	return NewMerger(partitions, time.Second, stored, second(now))
}

func TestAnAddedTopicIsBackfilledUntilItHasCaughtUp(t *testing.T) {
	m := NewMerger(twoPartitions[:1], time.Second, State{}, second(100))
	for _, step := range []struct {
		now     int
		topics  []string
		flushes []sent
		want    transcript
	}{
		{100, []string{"a"}, []sent{{0, 100, true, []int{99}}, {0, 101, true, nil}}, transcript{"99:1"}},
		{102, []string{"a", "b"}, []sent{{1, 102, false, []int{1, 2}}}, transcript{"1:1 backfill", "2:1 backfill"}},
		{103, []string{"a", "b"}, []sent{{1, 103, true, []int{3, 103}}, {0, 104, true, nil}, {1, 104, true, nil}}, transcript{"3:1 backfill", "103:1"}},
		{105, []string{"a", "b"}, []sent{{1, 105, false, []int{4, 105}}, {0, 105, true, nil}}, transcript{"4:1"}},
		{106, []string{"a"}, []sent{{0, 106, true, []int{106}}, {0, 107, true, nil}}, transcript{"106:1"}},
		{108, []string{"a", "b"}, []sent{{1, 108, true, []int{50}}}, transcript{"50:1 backfill"}},
	} {
		m = restart(t, m, step.now, step.topics...)
		if got := play(t, m, step.flushes...); !slices.Equal(got, step.want) {
			t.Errorf("at %d: weighed %v, want %v", step.now, got, step.want)
		}
	}
}

func TestAReportOfTheEndWaitsForTheFlushesBeforeIt(t *testing.T) {
	m := NewMerger(twoPartitions, time.Second, State{}, second(0))
	m.Queues[1].ReceiveEnd(1, second(12), second(12))
	if got := play(t, m, sent{0, 10, true, []int{10}}, sent{0, 12, true, nil}); got != nil {
		t.Errorf("weighed %v without a partition", got)
	}
	if got := play(t, m, sent{1, 10, true, []int{10}}); !slices.Equal(got, transcript{"10:2"}) {
		t.Errorf("weighed %v", got)
	}
}

func TestAQueueAccountsForEveryMessageOnce(t *testing.T) {
	at := Checkpoint{Offset: 7, Weighed: 2}
	m := NewMerger(twoPartitions[:1], time.Second, State{Checkpoints: map[string]Checkpoint{"a/0": at}}, second(0))
	q, three := m.Queues[0], sent{slices: []int{1, 2, 3}}
	if err := q.Receive(three.flush(0), 7, 8, second(0)); err != nil || q.Waiting() != 1 || q.Checkpoint() != at {
		t.Fatalf("a partly weighed flush: %v, %+v", err, q)
	}
	if err := q.Receive(three.flush(10), 20, 21, second(0)); err != nil || q.entries[1].Lost != schemas.TalliesExpired || q.entries[1].Consumed != 7 {
		t.Fatalf("a gap: %v, %+v", err, q)
	}
	if err := q.Receive(three.flush(10), 22, 23, second(0)); !errors.Is(err, ErrRecounted) {
		t.Fatalf("a repeat: %v", err)
	}
	if p := m.Progress(second(60), second(30)); p.Lag != 11 || len(p.Stalled) != 1 {
		t.Errorf("%+v", p)
	}
}

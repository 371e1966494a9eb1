package pipeline

import (
	"errors"
	"slices"
	"testing"
	"time"

	"pacstream/schemas"
	"pacstream/stream/kafka"
)

func second(n int) time.Time { return time.Unix(int64(n), 0).UTC() }

// sent is a flush at a wall time, with one message for each of the given slices.
type sent struct {
	lane, at int
	atEnd    bool
	slices   []int
}

func (s sent) flush(before int64) *flush {
	f := &flush{counted: second(s.at), atEnd: s.atEnd, before: before}
	for _, slice := range s.slices {
		f.entries = append(f.entries, entry{consumed: 1, to: second(slice)})
	}
	return f
}

func TestWhenASliceIsWeighed(t *testing.T) {
	for _, c := range []struct {
		name    string
		flushes []sent
		want    [][2]int // the slice, and the entries summed
	}{
		{"silence is a stall", []sent{{0, 10, true, []int{1, 2, 3}}}, nil},
		{"all have moved on", []sent{{0, 10, false, []int{1, 2, 3}}, {1, 10, false, []int{1, 3}}}, [][2]int{{1, 2}, {2, 1}}},
		{"a stale end does not count", []sent{{1, 9, true, nil}, {0, 10, false, []int{1, 2}}}, nil},
		{"a fresh end does", []sent{{1, 10, true, nil}, {0, 10, false, []int{1, 2}}}, [][2]int{{1, 1}}},
		{"an open slice waits a tick", []sent{{0, 10, true, []int{1}}, {1, 10, true, []int{1}}, {0, 11, true, nil}}, nil},
		{"and no longer", []sent{{0, 10, true, []int{1}}, {1, 10, true, []int{1}}, {0, 11, true, nil}, {1, 11, true, nil}}, [][2]int{{1, 2}}},
		{"a clock that stands still", []sent{{0, 10, false, []int{1}}, {1, 10, false, []int{1}}, {0, 12, false, []int{1}}, {1, 12, false, []int{1}}}, [][2]int{{1, 4}}},
		{"a wild first slice", []sent{{0, 10, false, []int{999, 1, 2}}, {1, 10, false, []int{1, 2}}}, [][2]int{{1, 3}}},
		{"a partition that is ahead", []sent{{0, 10, true, []int{999}}, {1, 10, true, []int{1}}, {0, 11, true, nil}, {1, 11, true, []int{2}}}, [][2]int{{1, 1}, {2, 1}, {999, 1}}},
	} {
		ls := lanes{newLane(kafka.Partition{}, place{}, second(0)), newLane(kafka.Partition{Index: 1}, place{}, second(0))}
		var got [][2]int
		for _, s := range c.flushes {
			if err := ls[s.lane].receive(s.flush(ls[s.lane].received), 0, 0, second(0)); err != nil {
				t.Fatal(err)
			}
			for slice, ready := ls.next(time.Second, time.Second); ready; slice, ready = ls.next(time.Second, time.Second) {
				entries := 0
				for _, l := range ls {
					_ = l.take(slice, func(queued) error { entries++; return nil })
				}
				got = append(got, [2]int{int(slice.Unix()), entries})
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: weighed %v, want %v", c.name, got, c.want)
		}
	}
}

func TestALaneAccountsForEveryMessageOnce(t *testing.T) {
	l := newLane(kafka.Partition{}, place{offset: 7, weighed: 2}, second(0))
	three := sent{slices: []int{1, 2, 3}}
	if err := l.receive(three.flush(0), 7, 8, second(0)); err != nil || len(l.queue) != 1 || l.stored() != (place{7, 2}) {
		t.Fatalf("a partly weighed flush: %v, %+v", err, l)
	}
	if err := l.receive(three.flush(10), 20, 21, second(0)); err != nil || l.queue[1].lost != schemas.TalliesExpired || l.queue[1].consumed != 7 {
		t.Fatalf("a gap: %v, %+v", err, l)
	}
	if err := l.receive(three.flush(10), 22, 23, second(0)); !errors.Is(err, errRecounted) {
		t.Fatalf("a repeat: %v", err)
	}
	if p := (lanes{l}).progress(second(60), second(30)); p.Lag != 11 || len(p.Stalled) != 1 {
		t.Errorf("%+v", p)
	}
}

package kafka

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// countingListener counts the connections that a broker has accepted.
type countingListener struct {
	net.Listener
	accepted *atomic.Int32
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.accepted.Add(1)
	return conn, err
}

func countedCluster(t testing.TB) (*kfake.Cluster, *atomic.Int32) {
	accepted := new(atomic.Int32)
	return fakeCluster(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		return countingListener{listener, accepted}, err
	})), accepted
}

// follow reads a partition up to an offset.
func (w *world) follow(ctx context.Context, p Partition, id TopicID, wait Wait, end int) (values []string, err error) {
	var f Fetch
	var s Scanner
	for f.Next < int64(end) && err == nil {
		err = w.client.FetchAt(ctx, p, Position{id, f.Next, f.Epochs}, wait, &f)
		for i := range f.Batches {
			for err = s.Start(&f.Batches[i]); s.Next(); {
				values = append(values, string(s.Value))
			}
		}
	}
	return values, err
}

// The writer's own list is the twin. Some batches are larger than a poll asks for, and some partitions have two readers.
func TestSharedPollsGiveEachReaderItsOwnRecords(t *testing.T) {
	w := newWorld(t)
	const partitions = 8
	var readers errgroup.Group
	var rounds [4][]Message
	for _, topic := range []string{w.topic(partitions).Topic, w.topic(partitions).Topic} {
		id, err := w.client.TopicID(w.ctx, topic)
		w.ok(err)
		for index := range partitions {
			p := Partition{topic, index}
			want := []string{p.String(), p.String() + noise(index%2*2*pollBytes), p.String() + "again", "last"}
			for i, value := range want {
				rounds[i] = append(rounds[i], messages(p, value)...)
			}
			for reader := range 1 + index%3 {
				readers.Go(func() error {
					got, err := w.follow(w.ctx, p, []TopicID{id, id, ""}[reader], Wait{For: 100 * time.Millisecond, Bytes: index / 4 * pollBytes}, len(want))
					if !slices.Equal(got, want) {
						t.Errorf("%v: got %.60q", p, got)
					}
					return err
				})
			}
		}
	}
	for _, round := range rounds {
		w.ok(w.client.Append(w.ctx, round))
	}
	w.ok(readers.Wait())
}

func TestAReaderThatLeavesOrFailsTakesNoOtherWithIt(t *testing.T) {
	w := newWorld(t)
	p, forever := w.topic(3), Wait{For: time.Hour}
	leaving, leave := context.WithTimeout(w.ctx, 50*time.Millisecond)
	defer leave()
	var stayer errgroup.Group
	stayer.Go(func() error { _, err := w.follow(w.ctx, p, "", forever, 1); return err })
	_, err := w.follow(leaving, Partition{p.Topic, 1}, "", forever, 1)
	fails(t, err, context.DeadlineExceeded)
	fails(t, w.client.Fetch(w.ctx, Partition{p.Topic, 2}, 7, forever, new(Fetch)), ErrOutOfRange)
	w.ok(w.client.Append(w.ctx, messages(p, "a")))
	w.ok(stayer.Wait())
}

func TestShortRequestsShareAFewConnectionsAndOneErrorClosesOne(t *testing.T) {
	t.Parallel()
	cluster, accepted := countedCluster(t)
	w := worldOn(t, cluster.ListenAddrs())
	w.client.slowQueue = time.Hour
	p := w.topic(60)
	burst := func() {
		var writers errgroup.Group
		for index := range 60 {
			writers.Go(func() error { return w.client.Append(w.ctx, messages(Partition{p.Topic, index}, "a")) })
		}
		w.ok(writers.Wait())
	}
	burst()
	cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("cut"), true })
	burst()
	if accepted.Load() > fewestConnections+1 {
		t.Errorf("%d connections", accepted.Load())
	}
}

func TestASlowQueueGetsMoreConnections(t *testing.T) {
	t.Parallel()
	w, p := world{TB: t}, newPool(nil)
	for range mostConnections {
		w.ok(p.acquire(t.Context(), time.Microsecond))
	}
	full, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	fails(t, p.acquire(full, time.Microsecond), context.DeadlineExceeded)
	p.grown = time.Now().Add(-2 * shrinkAfter)
	for range mostConnections {
		p.release()
	}
	if len(p.free) != fewestConnections {
		t.Errorf("%d connections are left", len(p.free))
	}
}

func TestAThrottledFetchAsksForLessAndThenForMore(t *testing.T) {
	t.Parallel()
	cluster := fakeCluster(t)
	w := worldOn(t, cluster.ListenAddrs())
	p, values := w.topic(1), slices.Repeat([]string{noise(10_000)}, 200)
	for _, value := range values {
		w.ok(w.client.Append(w.ctx, messages(p, value)))
	}
	const quota = 100_000
	var throttled atomic.Int32
	cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if request.(*kmsg.FetchRequest).Topics[0].Partitions[0].PartitionMaxBytes <= quota {
			return nil, nil, false
		}
		throttled.Add(1)
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.ThrottleMillis = 1
		return response, nil, true
	})
	same(t, w.read(p, 0), values)
	if throttled.Load() < 3 {
		t.Errorf("throttled %d times, so it never tried more again", throttled.Load())
	}
}

func TestUnderATightQuotaNoFetchEndsInPartOfABatch(t *testing.T) {
	var q quotaLimit
	if got := q.wholeBatches(fetchBytes, fetchBytes/2); got != fetchBytes {
		t.Errorf("with no quota it asks for %d bytes", got)
	}
	q.throttled(100_000)
	if large, small := q.wholeBatches(q.apply(fetchBytes), 10_000), q.wholeBatches(q.apply(fetchBytes), 100); large != 1 || small != 25_000 {
		t.Errorf("it asks for %d bytes of large batches, and %d of small ones", large, small)
	}
}

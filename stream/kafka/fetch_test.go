package kafka

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"pacstream/stream/kafka/kafkatest"
)

func TestReadsEveryCodecFromAnyOffset(t *testing.T) {
	for id, compression := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		t.Run(fmt.Sprint("codec ", id), func(t *testing.T) {
			w := newWorld(t)
			p, values := w.topic(1), numbered(15_000)
			w.franzWrite(w.franz(kgo.ProducerBatchCompression(compression)), p, values...)
			var f Fetch
			w.ok(w.client.Fetch(w.ctx, p, 7000, Wait{}, &f))
			if !slices.ContainsFunc(f.Batches, func(b Batch) bool { return int(b.attributes()&codecBits) == id }) {
				t.Fatal("no batch has the codec under test")
			}
			for _, from := range []int64{0, 7777, 14_999} {
				same(t, w.read(p, from), values[from:])
			}
		})
	}
}

func TestReadsWhatJavaCompressed(t *testing.T) {
	if !kafkatest.External() {
		t.Skip("only Apache Kafka recompresses")
	}
	for _, name := range []string{"gzip", "snappy", "lz4", "zstd"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p, values := w.topic(1, "compression.type="+name), numbered(15_000)
			w.franzWrite(w.franz(kgo.ProducerBatchCompression(kgo.NoCompression())), p, values...)
			same(t, w.read(p, 0), values)
		})
	}
}

func TestSkipsAbortedAndOpenTransactions(t *testing.T) {
	w := newWorld(t)
	p := w.topic(1)
	a, b, plain := w.franz(kgo.TransactionalID(kafkatest.Name(t))), w.franz(kgo.TransactionalID(kafkatest.Name(t))), w.franz()
	begin := func(client *kgo.Client, values ...string) {
		w.ok(client.BeginTransaction())
		w.franzWrite(client, p, values...)
	}
	begin(a, "aborted 1", "aborted 2")
	begin(b, "b 1")
	w.franzWrite(plain, p, "plain")
	large := noise(1_200_000)
	w.franzWrite(a, p, "aborted 3", large[:400_000], large[400_000:800_000], large[800_000:]) // across fetches
	w.ok(a.EndTransaction(w.ctx, kgo.TryAbort))

	var f Fetch
	w.ok(w.client.Fetch(w.ctx, p, 2, Wait{}, &f))
	if len(f.Batches) != 0 || f.Next != 2 || f.Stable > 2 || f.End < 8 {
		t.Fatalf("with a transaction open at 2: %d batches, next %d, %+v", len(f.Batches), f.Next, f.Offsets)
	}

	begin(a, "a 1")
	w.ok(b.EndTransaction(w.ctx, kgo.TryCommit))
	begin(b, "aborted 4")
	w.ok(a.EndTransaction(w.ctx, kgo.TryCommit))
	begin(a, "aborted 5")
	w.ok(a.EndTransaction(w.ctx, kgo.TryAbort))
	w.ok(b.EndTransaction(w.ctx, kgo.TryAbort))
	w.holds(p, "b 1", "plain", "a 1")
	w.agreesFromEveryOffset(p)
}

func (w *world) agreesFromEveryOffset(p Partition) {
	records := w.franzRead(p)
	for from := range w.settled(p) {
		var want []string
		for _, r := range records {
			if r.Offset >= from {
				want = append(want, string(r.Value))
			}
		}
		same(w, w.read(p, from), want)
	}
}

func TestReadsACompactedTopic(t *testing.T) {
	if !kafkatest.External() {
		t.Skip("only Apache Kafka's log cleaner leaves empty batches")
	}
	w := newWorld(t)
	p := w.topic(1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0.001")
	// The cleaner keeps each producer's last batch, even if it is empty.
	w.franzWrite(w.franz(), p, "a", "b")
	w.franzWrite(w.franz(), p, "a", "b")
	w.franzWrite(w.franz(), p, "a", "kept", "b", "c")
	aborter := w.franz(kgo.TransactionalID(kafkatest.Name(t)))
	w.ok(aborter.BeginTransaction())
	w.franzWrite(aborter, p, "kept", "aborted")
	w.ok(aborter.EndTransaction(w.ctx, kgo.TryAbort))
	last := w.franz()
	w.franzWrite(last, p, "c", "b", "a")
	w.eventually("the topic is compacted", func() bool {
		sleep(w.ctx, 300*time.Millisecond)
		w.franzWrite(last, p, "roll") // the newest segment is never cleaned
		return slices.Equal(w.read(p, 0)[:4], []string{"kept", "c", "b", "a"})
	})
	isRoll := func(value string) bool { return value == "roll" }
	for from, want := range map[int64][]string{0: {"kept", "c", "b", "a"}, 3: {"kept", "c", "b", "a"}, 6: {"c", "b", "a"}, 9: {"c", "b", "a"}} {
		same(t, slices.DeleteFunc(w.read(p, from), isRoll), want)
	}
	var f Fetch
	w.ok(w.client.Fetch(w.ctx, p, 0, Wait{}, &f))
	if f.Next < 4 {
		t.Fatalf("a fetch stopped at %d, among the empty batches", f.Next)
	}
}

func TestOffsetsAndRetention(t *testing.T) {
	w := newWorld(t)
	p, start := w.topic(1), time.Now().Add(-time.Hour)
	list := messages(p, numbered(10)...)
	for i := range list {
		list[i].Time = start.Add(time.Duration(i) * time.Minute)
		w.ok(w.client.Append(w.ctx, list[i:i+1]))
	}
	for at, want := range map[time.Time]int64{{}: 0, start.Add(150 * time.Second): 3, time.Now(): 10} {
		if got, err := w.client.OffsetAt(w.ctx, p, at); got != want || err != nil {
			t.Errorf("offset at %v: got %d, %v, want %d", at, got, err, want)
		}
	}

	var cut kadm.Offsets
	cut.AddOffset(p.Topic, 0, 4, -1)
	deleted, err := kadm.NewClient(w.franz()).DeleteRecords(w.ctx, cut)
	w.ok(err)
	w.ok(deleted.Error())
	var f Fetch
	for _, offset := range []int64{3, 11} {
		fails(t, w.client.Fetch(w.ctx, p, offset, Wait{}, &f), ErrOutOfRange, p.Topic)
	}
	listed, err := w.client.Offsets(w.ctx, p)
	w.ok(err)
	w.ok(w.client.Fetch(w.ctx, p, 4, Wait{}, &f))
	if want := (Offsets{4, 10, 10}); listed != want || f.Offsets != want {
		t.Fatalf("listed %+v, fetched %+v, want %+v", listed, f.Offsets, want)
	}
}

func TestLogAppendTimeOverridesTheProducers(t *testing.T) {
	if !kafkatest.External() {
		t.Skip("the embedded broker ignores message.timestamp.type")
	}
	w := newWorld(t)
	p, before := w.topic(1, "message.timestamp.type=LogAppendTime"), time.Now().UnixMilli()
	list := messages(p, "a", "b")
	list[0].Time, list[1].Time = time.Unix(1e9, 0), time.Unix(1.1e9, 0)
	w.ok(w.client.Append(w.ctx, list))
	w.scan(p, 0, 2, func(s *Scanner) {
		if s.Timestamp < before || s.Timestamp > time.Now().UnixMilli() {
			t.Errorf("offset %d has time %d, want about %d", s.Offset, s.Timestamp, before)
		}
	})
}

func TestWaitingFetchWakesForARecord(t *testing.T) {
	w := newWorld(t)
	p := w.topic(1)
	var f Fetch
	fetched := make(chan error)
	go func() { fetched <- w.client.Fetch(w.ctx, p, 0, Wait{For: time.Hour}, &f) }()
	sleep(w.ctx, 50*time.Millisecond)
	w.ok(w.client.Append(w.ctx, messages(p, "a")))
	w.ok(<-fetched)
	if f.Next != 1 {
		t.Fatalf("next is %d, want 1", f.Next)
	}
}

// The fetch that follows the recreation goes to a leader and an epoch that are still right, and an offset that exists.
func TestAFetchByIDNeverReadsTheTopicThatTookTheName(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string]*kversion.Versions{"current": nil, "ids in metadata only": kversion.V2_8_0(), "no ids": kversion.V2_5_0()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers := kafkatest.Brokers(t)
			if versions != nil {
				brokers = fakeCluster(t, kfake.MaxVersions(versions)).ListenAddrs()
			}
			w, other := worldOn(t, brokers), worldOn(t, brokers)
			p := w.topic(1)
			w.ok(w.client.Append(w.ctx, messages(p, "old")))
			id, err := w.client.TopicID(w.ctx, p.Topic)
			w.ok(err)
			var f Fetch
			w.ok(w.client.FetchAt(w.ctx, p, Position{Topic: id}, Wait{}, &f))
			mark := f.Batches[0].Mark()
			if holds, err := w.client.Holds(w.ctx, p, id, mark); !holds || err != nil || (id == "") != (name == "no ids") {
				t.Fatalf("id %x holds its own batch: %v, %v", id, holds, err)
			}

			_, err = kadm.NewClient(w.franz()).DeleteTopic(w.ctx, p.Topic)
			w.ok(err)
			w.eventually("the topic is gone", func() bool { _, err := other.client.lookUp(w.ctx, p.Topic); return err != nil })
			w.ok(other.client.Ensure(w.ctx, Topic{Name: p.Topic}))
			w.ok(other.client.Append(w.ctx, messages(p, "new")))
			w.ok(other.client.Append(w.ctx, messages(p, "newer")))
			if err := w.client.FetchAt(w.ctx, p, Position{Topic: id, Offset: 1}, Wait{}, &f); id == "" {
				w.ok(err)
			} else {
				fails(t, err, ErrReplaced, p.Topic)
			}
			same(t, w.read(p, 0), []string{"new", "newer"})
			if holds, err := w.client.Holds(w.ctx, p, "", mark); holds || err != nil {
				t.Fatalf("the new topic holds the old batch: %v, %v", holds, err)
			}
		})
	}
}

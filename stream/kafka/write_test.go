package kafka

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pacstream/stream/kafka/kafkatest"
)

func noise(size int) string {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return string(b)
}

func TestAppendKeepsEveryPartOfAMessage(t *testing.T) {
	w := newWorld(t)
	p := w.topic(1)
	now := time.UnixMilli(time.Now().UnixMilli())
	sent := []Message{
		{p, []byte("k"), []byte("v"), []Header{{[]byte("a"), []byte("1")}, {[]byte("null"), nil}}, now, false},
		{p, nil, []byte{}, nil, now.Add(-time.Hour), false},
		{p, []byte{}, nil, nil, now.Add(time.Second), false},
	}
	w.ok(w.client.Append(w.ctx, sent))

	var ours, theirs []Message
	w.scan(p, 0, 3, func(s *Scanner) {
		ours = append(ours, Message{p, s.Key, s.Value, append([]Header(nil), s.Headers()...), time.UnixMilli(s.Timestamp), false})
	})
	for _, r := range w.franzRead(p) {
		m := Message{p, r.Key, r.Value, nil, time.UnixMilli(r.Timestamp.UnixMilli()), false}
		for _, h := range r.Headers {
			m.Headers = append(m.Headers, Header{[]byte(h.Key), h.Value})
		}
		theirs = append(theirs, m)
	}
	if !reflect.DeepEqual(ours, sent) || !reflect.DeepEqual(theirs, sent) {
		t.Fatalf("sent %v\nwe read %v\nfranz-go read %v", sent, ours, theirs)
	}
}

func TestCommitSpansTopicsAndManyBatches(t *testing.T) {
	w := newWorld(t)
	small, roomy := w.topic(2, "max.message.bytes=20000"), w.topic(1, "max.message.bytes=4000000")
	second := Partition{small.Topic, 1}
	many, large := numbered(20_000), []string{"first", noise(3_000_000), noise(900_000), "last"}
	producer := w.own(kafkatest.Name(t))
	w.ok(producer.Commit(w.ctx, slices.Concat(messages(small, many[:10]...), messages(roomy, large...), messages(second, "x"), messages(small, many[10:]...))))
	for _, value := range []string{"y", "z"} {
		w.ok(producer.Commit(w.ctx, messages(second, value)))
	}
	w.holds(small, many...)
	w.holds(roomy, large...)
	w.holds(second, "x", "y", "z")
}

func TestFailedCommitLeavesNothingAndHoldsUpNobody(t *testing.T) {
	w := newWorld(t)
	p, id := w.topic(1), kafkatest.Name(t)
	producer := w.own(id)
	fails(t, producer.Commit(w.ctx, messages(p, "lost", noise(2_000_000))), ErrTooLarge, p.Topic, "max.message.bytes")
	fails(t, producer.Commit(w.ctx, messages(p, "spent")), ErrTooLarge)
	same(t, w.read(p, 0), nil)
	w.ok(w.own(id).Commit(w.ctx, messages(p, "kept")))
	w.holds(p, "kept")
}

// open leaves a transaction open, as a crash in the middle of Commit would.
func (w *world) open(producer *Producer, list []Message) {
	w.Helper()
	queues := producer.writer.enqueue(list)
	w.ok(producer.begin(w.ctx, queues))
	w.ok(producer.writer.write(w.ctx, queues))
}

func TestNewOwnerFencesTheOld(t *testing.T) {
	steps := map[string]func(w *world, old *Producer, p Partition) error{
		"commit": func(w *world, old *Producer, p Partition) error { return old.Commit(w.ctx, messages(p, "zombie")) },
		"renewal": func(w *world, old *Producer, p Partition) error {
			old.unanswered = true
			return old.Commit(w.ctx, messages(p, "zombie"))
		},
		"late write": func(w *world, old *Producer, p Partition) error {
			return old.writer.write(w.ctx, old.writer.enqueue(messages(p, "zombie")))
		},
	}
	for name, step := range steps {
		for _, midway := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " midway ", midway), func(t *testing.T) {
				w := newWorld(t)
				p, id := w.topic(1), kafkatest.Name(t)
				old := w.own(id)
				w.ok(old.Commit(w.ctx, messages(p, "before")))
				if midway {
					w.open(old, messages(p, "abandoned"))
				}
				successor := w.own(id)
				if offsets, err := w.client.Offsets(w.ctx, p); err != nil || offsets.Stable != offsets.End {
					t.Fatalf("Own returned with a transaction open: %+v, %v", offsets, err)
				}
				fails(t, step(w, old, p), ErrFenced, id)
				if name == "renewal" && !kafkatest.External() {
					successor = w.own(id) // the embedded broker lets a renewal fence both
				}
				w.ok(successor.Commit(w.ctx, messages(p, "after")))
				w.holds(p, "before", "after")
			})
		}
	}
}

func TestLateWriteOfAFailedTransactionJoinsNoLaterOne(t *testing.T) {
	w := newWorld(t)
	p, id := w.topic(1), kafkatest.Name(t)
	failed := w.own(id)
	queues := failed.writer.enqueue(messages(p, "late"))
	w.ok(failed.begin(w.ctx, queues))
	delayed := *failed.writer
	failed.abort(w.ctx)

	successor := w.own(id)
	w.ok(successor.begin(w.ctx, []*queue{{partition: p}}))
	fails(t, delayed.write(w.ctx, queues), ErrFenced)
	w.ok(successor.Commit(w.ctx, messages(p, "kept")))
	w.holds(p, "kept")
}

func TestRenewedEpochKeepsCommitting(t *testing.T) {
	w := newWorld(t)
	p := w.topic(1)
	producer := w.own(kafkatest.Name(t))
	for _, value := range []string{"a", "b", "c"} {
		w.ok(producer.Commit(w.ctx, messages(p, value)))
		producer.unanswered = true
	}
	w.holds(p, "a", "b", "c")
}

func TestWritesAheadAreCommittedTogetherOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	p, id := w.topic(1), kafkatest.Name(t)
	producer := w.own(id)
	w.ok(producer.Write(w.ctx, messages(p, "lost")))
	fails(t, producer.Write(w.ctx, messages(p, noise(2_000_000))), ErrTooLarge)
	fails(t, producer.Commit(w.ctx, nil), ErrTooLarge)

	producer = w.own(id)
	w.ok(producer.Write(w.ctx, messages(p, "a")))
	producer.unanswered = true
	w.ok(producer.Write(w.ctx, messages(p, "b")))
	w.ok(producer.Commit(w.ctx, nil))
	w.holds(p, "a", "b")
}

func TestPartitionForMatchesFranz(t *testing.T) {
	theirs := kgo.StickyKeyPartitioner(nil).ForTopic("")
	for i, key := range append(numbered(200), "", "a", "ab", "abc") {
		partitions := 1 + i*31%97
		if got, want := PartitionFor([]byte(key), partitions), theirs.Partition(&kgo.Record{Key: []byte(key)}, partitions); got != want {
			t.Fatalf("key %q of %d partitions: got %d, want %d", key, partitions, got, want)
		}
	}
}

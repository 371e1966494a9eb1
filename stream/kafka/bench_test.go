package kafka

import (
	"testing"

	"pacstream/stream/kafka/kafkatest"
)

// These include the broker's time, which is in this process unless $PACSTREAM_TEST_BROKERS is set.

func perRecord(b *testing.B, records int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*records), "ns/record")
}

func BenchmarkFetch(b *testing.B) {
	const records = 500_000
	w := worldOn(b, kafkatest.Brokers(b))
	p := w.topic(1)
	w.ok(w.client.Append(w.ctx, messages(p, numbered(records)...)))
	b.ReportAllocs()
	for b.Loop() {
		w.scan(p, 0, records, func(*Scanner) {})
	}
	perRecord(b, records)
}

func BenchmarkAppend(b *testing.B) {
	w := worldOn(b, kafkatest.Brokers(b))
	list := messages(w.topic(1), numbered(100_000)...)
	b.ReportAllocs()
	for b.Loop() {
		w.ok(w.client.Append(w.ctx, list))
	}
	perRecord(b, len(list))
}

func BenchmarkCommit(b *testing.B) {
	w := worldOn(b, kafkatest.Brokers(b))
	list := append(messages(w.topic(1), "tally"), messages(w.topic(1), "position")...)
	producer := w.own(kafkatest.Name(b))
	b.ReportAllocs()
	for b.Loop() {
		w.ok(producer.Commit(w.ctx, list))
	}
}

package store

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"pacstream/engine/must"
	"pacstream/engine/wire"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/kafka/kafkatest"
)

func TestATableKeepsLargeValuesAndLeavesNoPartBehind(t *testing.T) {
	ctx, partition := t.Context(), kafka.Partition{Topic: kafkatest.Name(t)}
	client := must.Get(kafka.Dial(ctx, spec.Kafka{Brokers: kafkatest.Brokers(t)}))
	defer client.Close()
	if err := client.Ensure(ctx, kafka.Topic{Name: partition.Topic, Partitions: 1}); err != nil {
		t.Fatal(err)
	}
	follower, large := NewTable(client, partition), wire.Join(wire.Latest, bytes.Repeat([]byte("0123456789"), partBytes/2))
	var stored []byte
	for _, value := range [][]byte{large, large[:partBytes+2], large[:1], large[:partBytes+1], nil} {
		producer, table := must.Get(client.Own(ctx, partition.Topic)), NewTable(client, partition)
		if got := must.Get(table.TakeOver(ctx))["key"]; !bytes.Equal(got, stored) || (got == nil) != (stored == nil) {
			t.Fatalf("a new owner reads %d bytes, want %d", len(got), len(stored))
		}
		if err := producer.Commit(ctx, table.Put(nil, "key", value)); err != nil {
			t.Fatal(err)
		}
		if got, changed := must.Get(follower.Changes(ctx, time.Minute))["key"]; !changed || !bytes.Equal(got, value) {
			t.Fatalf("a follower reads %d bytes, want %d", len(got), len(value))
		}
		stored = value
	}
	live := map[string]bool{}
	for cursor, first := NewCursor(client, partition, 0), true; first || !cursor.AtEnd(); first = false {
		if err := cursor.Read(ctx, 0, func(s *kafka.Scanner) error { live[string(s.Key)] = s.Value != nil; return nil }); err != nil {
			t.Fatal(err)
		}
	}
	for key, kept := range live {
		if kept || len(live) != 5 {
			t.Errorf("compaction would keep %q, of %d keys", key, len(live))
		}
	}
}

func TestPartsWithoutTheirFirstArePassedOver(t *testing.T) {
	value := wire.Join(wire.Original, bytes.Repeat([]byte("x"), 2*partBytes+1))
	messages := Append(nil, kafka.Partition{}, "key", value)
	var log Log
	var entries []Entry
	for offset, m := range append(messages[1:], messages...) {
		entries = must.Get(log.assemble(entries, &kafka.Record{Offset: int64(offset), Key: m.Key, Value: m.Value}))
	}
	if len(entries) != 1 || entries[0].Offset != 2 || entries[0].Next != 5 || !bytes.Equal(entries[0].Value, value) {
		t.Errorf("%d entries", len(entries))
	}
}

func TestOtherFormatsAreNotMisread(t *testing.T) {
	newer := envelope{format: wire.Latest, parts: 1}.encode()
	newer[0] += 2
	if _, err := decodeEnvelope(newer); !errors.Is(err, wire.ErrNewerFormat) {
		t.Errorf("the next version: %v", err)
	}
	if _, err := decodeEnvelope([]byte(`{"a":1}`)); !errors.Is(err, wire.ErrCorrupt) {
		t.Errorf("JSON: %v", err)
	}
}

func FuzzEnvelope(f *testing.F) {
	f.Add(envelope{wire.Latest, 1, 2, []byte("body")}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := decodeEnvelope(data); err == nil && !bytes.Equal(must.Get(decodeEnvelope(e.encode())).body, e.body) {
			t.Error("the body does not survive")
		}
	})
}

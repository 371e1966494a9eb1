package live

import (
	"errors"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"pacstream/engine/must"
	"pacstream/schemas"
	"pacstream/schemas/spec"
	"pacstream/stream/kafka"
	"pacstream/stream/store"
)

func (c *cluster) delete(topic string) {
	must.Get(c.admin.DeleteTopic(c.t.Context(), topic))
	// Its answers come from a cache, and it will not write to a topic whose id has changed.
	c.await("the deletion of "+topic, func() bool {
		c.client.PurgeTopicsFromClient(topic)
		return !must.Get(c.admin.ListTopics(c.t.Context())).Has(topic)
	})
}

func (c *cluster) recreate(topic string, config ...string) {
	c.delete(topic)
	c.create(topic, 1, config...)
}

// sendBatch writes the same bytes whenever it is given the same records.
func (c *cluster) sendBatch(records []*kgo.Record) {
	var encoded []byte
	for i, r := range records {
		encoded = appendRecord(encoded, i, r)
	}
	c.sendEncoded(records[0].Partition, len(records), 0, encoded)
}

func appendRecord(to []byte, index int, r *kgo.Record) []byte {
	record := kmsg.Record{OffsetDelta: int32(index), Key: r.Key, Value: r.Value}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	return record.AppendTo(to)
}

func (c *cluster) sendEncoded(partition int32, records int, codec int16, encoded []byte) {
	const milliseconds, beforeLength, beforeChecksummed = 1_700_000_000_000, 12, 21
	batch := kmsg.RecordBatch{
		Magic: 2, NumRecords: int32(records), LastOffsetDelta: int32(records - 1), FirstTimestamp: milliseconds, MaxTimestamp: milliseconds,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, Attributes: codec, Records: encoded,
	}
	unsealed := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(unsealed)-beforeLength), int32(crc32.Checksum(unsealed[beforeChecksummed:], crc32.MakeTable(crc32.Castagnoli)))
	request, client := kmsg.NewPtrProduceRequest(), c.newClient(kgo.MaxVersions(kversion.V3_0_0())) // which names topics
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: c.name, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch.AppendTo(nil)}}}}
	c.await("a leader for the new topic", func() bool {
		err := kerr.ErrorForCode(must.Get(request.RequestWith(c.t.Context(), client)).Topics[0].Partitions[0].ErrorCode)
		if !kerr.IsRetriable(err) {
			must.Pass(c.t, err)
		}
		return err == nil
	})
}

// migrate leaves what a move to another cluster does: the stored positions in a new topic, and a new input topic.
func (c *cluster) migrate() {
	client := must.Get(kafka.Dial(c.t.Context(), spec.Kafka{Brokers: c.brokers}))
	defer client.Close()
	positions := kafka.Partition{Topic: c.name + ".positions"}
	table := store.NewTable(client, positions)
	var copies []kafka.Message
	for key, value := range must.Get(table.TakeOver(c.t.Context())) {
		copies = table.Put(copies, key, value)
	}
	c.recreate(positions.Topic, "cleanup.policy=compact")
	must.Pass(c.t, client.Append(c.t.Context(), copies))
	c.recreate(c.name)
}

func TestATopicRecreatedWhileTheMonitorIsDownCountsFromItsStart(t *testing.T) {
	t.Parallel()
	for name, records := range map[string]int{"shorter": 4, "as long": 10, "longer": 25} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			c.send(repeat(10, 0, good)...)
			first := c.start(okRule)
			first.awaitRecords(10)
			first.stop()
			c.recreate(c.name)
			c.send(repeat(records, 0, bad)...)
			second := c.start(okRule)
			c.wantLoss(schemas.Lost{Topic: c.name, Records: 1, Cause: schemas.InputRecreated})
			second.awaitRecords(int64(10 + records))
			second.stop()
			c.send(repeat(1, 0, good)...)
			if s := c.start(okRule).awaitRecords(int64(11 + records)); s.Rules[0].Refuted != int64(records) || s.Lost != 1 {
				t.Errorf("%+v", s)
			}
		})
	}
}

func TestTheMonitorOutlivesItsInputAndTellsWhatItHadNotRead(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.send(repeat(10, 0, good)...)
	// An open transaction keeps records unread.
	producer := c.newClient(kgo.TransactionalID(c.name+"-producer"), kgo.TransactionTimeout(5*time.Minute))
	must.Pass(t, producer.BeginTransaction())
	must.Pass(t, producer.ProduceSync(t.Context(), repeat(7, 0, good)...).FirstErr())
	monitor := c.start(okRule)
	monitor.await(func(s *schemas.Status) bool { return s.Records == 10 && s.Progress.Lag == 7 })
	c.delete(c.name)
	c.await("the monitor to miss its input", func() bool {
		return must.Get(c.admin.DescribeGroups(t.Context(), c.name))[c.name].State == "Empty"
	})
	c.create(c.name, 2)
	c.send(slices.Concat(repeat(30, 0, bad), repeat(5, 1, bad))...)
	c.wantLoss(schemas.Lost{Topic: c.name, Records: 7, Cause: schemas.InputRecreated})
	if s := monitor.awaitRecords(45); s.Rules[0].Refuted != 35 || s.Lost != 7 {
		t.Errorf("%+v", s)
	}
}

func TestAStartBelongsToTheTopicThatItWasTakenFrom(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	const rules = "input: {topics: NAME, start: latest}\n" + okRule
	c.send(repeat(10, 0, good)...)
	must.Get(NewHost().Connect(t.Context(), c.compile(rules))).Close()
	c.recreate(c.name)
	c.send(repeat(25, 0, bad)...)
	c.start(rules).awaitRecords(25)
}

func TestACopiedTopicIsNeverCountedTwice(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		shift         int // records that the copy has before those of the original
		counted, lost int64
	}{"same offsets": {0, 18, 0}, "other offsets": {2, 13, 17}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, 1)
			c.sendBatch(repeat(10, 0, bad))
			first := c.start(okRule)
			first.awaitRecords(10)
			first.stop()
			c.migrate()
			if test.shift > 0 {
				c.sendBatch(repeat(test.shift, 0, good))
			}
			c.sendBatch(repeat(10, 0, bad))
			c.sendBatch(repeat(5, 0, good))
			second := c.start(okRule)
			if test.lost > 0 {
				c.wantLoss(schemas.Lost{Topic: c.name, Records: test.lost, Cause: schemas.InputMoved})
			}
			c.sendBatch(repeat(3, 0, good))
			if s := second.awaitRecords(test.counted); s.Rules[0].Refuted != 10 || s.Lost != test.lost {
				t.Errorf("%+v", s)
			}
		})
	}
}

func TestABrokerThatStillKnowsTheDeletedTopicIsNotBelieved(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	live := must.Get(NewHost().Connect(t.Context(), c.compile(okRule)))
	defer live.Close()
	input := kafka.Partition{Topic: c.name}
	stale := must.Get(live.client.TopicID(t.Context(), c.name))
	if _, _, err := live.relocate(t.Context(), input, checkpoint{topic: "newer", former: stale}); !errors.Is(err, errStaleTopic) {
		t.Errorf("got %v", err)
	}
}

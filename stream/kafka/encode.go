package kafka

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"sync"
	"time"

	"pacstream/engine/lists"
	"pacstream/engine/spare"

	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// stamp is what lets a broker refuse a batch that it already has, or one from a fenced producer.
type stamp struct {
	producerID    int64
	epoch         int16
	sequence      int32
	transactional bool
}

// encoder holds scratch space for encodeBatch.
type encoder struct {
	record, records []byte
	compressed      bytes.Buffer
	lz4             lz4.Writer
}

var encoders = sync.Pool{New: func() any { return &encoder{lz4: *lz4.NewWriter(nil)} }}

// encodeBatch encodes the first message, and those after it while the batch is within limit bytes before
// compression. It returns how many it took. The batch has its size in front, as kafka-go expects.
func encodeBatch(messages []*Message, limit int, compress bool, s stamp) (batch []byte, count int, err error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	header := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: magic, MaxTimestamp: math.MinInt64,
		ProducerID: s.producerID, ProducerEpoch: s.epoch, FirstSequence: s.sequence,
	}
	now := time.Now().UnixMilli()
	e.records = e.records[:0]
	for _, m := range messages {
		timestamp := now
		if !m.Time.IsZero() {
			timestamp = m.Time.UnixMilli()
		}
		if count == 0 {
			header.FirstTimestamp = timestamp
		}
		e.record = appendRecord(e.record[:0], m, timestamp-header.FirstTimestamp, count)
		if count > 0 && len(e.records)+len(e.record) > limit {
			break
		}
		e.records = appendSized(e.records, e.record)
		header.MaxTimestamp = max(header.MaxTimestamp, timestamp)
		count++
	}

	header.Records = e.records
	if compress && !messages[0].Incompressible {
		if err := e.compress(); err != nil {
			return nil, 0, err
		}
		if e.compressed.Len() < len(e.records) {
			header.Records, header.Attributes = e.compressed.Bytes(), int16(lz4Codec)
		}
	}
	if s.transactional {
		header.Attributes |= transactionalBit
	}
	size := atRecords + len(header.Records)
	header.Length, header.NumRecords, header.LastOffsetDelta = int32(size-atLeaderEpoch), int32(count), int32(count-1)
	batch = header.AppendTo(binary.BigEndian.AppendUint32(spare.Bytes.Take(4+size), uint32(size)))
	seal(batch[4:])
	return batch, count, nil
}

// NewBatch returns what a fetch from the offset from would, of messages that were written at the offset base.
// It is for logs that are kept in memory.
func NewBatch(p Partition, base, from int64, messages []Message) Batch {
	list := lists.Map(messages, func(m Message) *Message { return &m })
	sized, _, _ := encodeBatch(list, math.MaxInt, false, stamp{}) // Only compression can fail.
	b := Batch{Records: len(list), Next: base + int64(len(list)), data: sized[4:], origin: &origin{p, from}}
	binary.BigEndian.PutUint64(b.data[atBaseOffset:], uint64(base))
	return b
}

// isCompressed takes what encodeBatch returned.
func isCompressed(sized []byte) bool { return (&Batch{data: sized[4:]}).attributes()&codecBits != 0 }

func seal(batch []byte) {
	binary.BigEndian.PutUint32(batch[atCRC:], crc32.Checksum(batch[atAttributes:], castagnoli))
}

func (e *encoder) compress() error {
	e.compressed.Reset()
	e.lz4.Reset(&e.compressed)
	if err := e.lz4.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)); err != nil {
		return err
	}
	if _, err := e.lz4.Write(e.records); err != nil {
		return err
	}
	return e.lz4.Close()
}

func appendRecord(dst []byte, m *Message, timeDelta int64, offsetDelta int) []byte {
	dst = append(dst, 0) // attributes
	dst = binary.AppendVarint(dst, timeDelta)
	dst = binary.AppendVarint(dst, int64(offsetDelta))
	dst = appendNullable(appendNullable(dst, m.Key), m.Value)
	dst = binary.AppendVarint(dst, int64(len(m.Headers)))
	for _, h := range m.Headers {
		dst = appendNullable(appendSized(dst, h.Key), h.Value)
	}
	return dst
}

func appendSized(dst, b []byte) []byte { return append(binary.AppendVarint(dst, int64(len(b))), b...) }

func appendNullable(dst, b []byte) []byte {
	if b == nil {
		return binary.AppendVarint(dst, -1)
	}
	return appendSized(dst, b)
}

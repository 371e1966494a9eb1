package kafka

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Where each field of a record batch starts: https://kafka.apache.org/documentation/#recordbatch
const (
	atBaseOffset      = 0
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21
	atLastOffsetDelta = 23
	atBaseTimestamp   = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atCount           = 57
	atRecords         = 61
)

// The bits of a batch's attributes.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

const (
	magic = 2
	// maxBatchBytes bounds a batch, compressed or not. Kafka's own default is 1 MiB compressed.
	maxBatchBytes = 256 << 20
)

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	errMalformed = errors.New("its bytes are malformed")
	errCutOff    = errors.New("it is cut off")
	errChecksum  = errors.New("its checksum is wrong")
)

// Batch is a run of records as a producer sent it, perhaps compressed. A Scanner reads it.
type Batch struct {
	Records int   // an upper bound, since some may precede the offset that was asked for
	Next    int64 // the offset after it

	data   []byte
	origin *origin
}

// origin is what a fetch asked for.
type origin struct {
	partition Partition
	offset    int64
}

// First returns the batch's first offset.
func (b *Batch) First() int64 { return b.int64At(atBaseOffset) }

func (b *Batch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b.data[at:])) }
func (b *Batch) int32At(at int) int32 { return int32(binary.BigEndian.Uint32(b.data[at:])) }
func (b *Batch) attributes() byte     { return b.data[atAttributes+1] }

func (b *Batch) intact() bool {
	return crc32.Checksum(b.data[atAttributes:], castagnoli) == uint32(b.int32At(atCRC))
}

func (b *Batch) unreadable(cause error) error {
	return fmt.Errorf("%v: cannot read the batch at offset %d: %w", b.origin.partition, b.int64At(atBaseOffset), cause)
}

func (b *Batch) readHeader(notBefore int64) error {
	if len(b.data) > atMagic && b.data[atMagic] != magic {
		return fmt.Errorf("it has message format %d, and only format %d (Kafka 0.11 and later) is supported", b.data[atMagic], magic)
	}
	if len(b.data) < atRecords {
		return errMalformed
	}
	base, span := b.int64At(atBaseOffset), int64(b.int32At(atLastOffsetDelta))+1
	b.Records, b.Next = int(b.int32At(atCount)), base+span
	if base < notBefore || base > math.MaxInt64/2 || span < 1 || b.Records < 0 || int64(b.Records) > span {
		return errMalformed
	}
	return nil
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// walk finds the batches of committed records in a response. A broker sends aborted records too, with a list of
// where their transactions begin; each runs until its producer's abort marker.
func (f *Fetch) walk(from *origin, data []byte, aborted []abortedTransaction) error {
	f.Batches, f.Next = f.Batches[:0], from.offset
	if f.aborting == nil {
		f.aborting = map[int64]bool{}
	}
	clear(f.aborting)
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })

	for walked := int64(0); len(data) >= atLeaderEpoch; {
		size := atLeaderEpoch + int64(binary.BigEndian.Uint32(data[atLength:]))
		if size > int64(len(data)) {
			if f.Next == from.offset {
				// The first batch always comes whole, so fetching again would never get further.
				return (&Batch{data: data, origin: from}).unreadable(errCutOff)
			}
			break
		}
		b := Batch{data: data[:size], origin: from}
		data = data[size:]
		if err := b.readHeader(walked); err != nil {
			return b.unreadable(err)
		}
		for ; len(aborted) > 0 && aborted[0].FirstOffset < b.Next; aborted = aborted[1:] {
			f.aborting[aborted[0].ProducerID] = true
		}
		if err := f.admit(&b); err != nil {
			return err
		}
		walked = b.Next
		if b.Next > f.Next {
			f.Next, f.Epochs.Batch = b.Next, epochOf(b.int32At(atLeaderEpoch))
		}
	}
	return nil
}

func (f *Fetch) admit(b *Batch) error {
	control := b.attributes()&controlBit != 0
	aborted := b.attributes()&transactionalBit != 0 && f.aborting[b.int64At(atProducerID)]
	switch {
	case !b.intact(): // checked here, while the bytes are still in this core's cache
		return b.unreadable(errChecksum)
	case control && aborted:
		return f.readMarker(*b)
	case !control && !aborted && b.Records > 0 && b.Next > f.Next:
		f.Batches = append(f.Batches, *b)
	}
	return nil
}

// readMarker ends an aborted transaction if the control batch is its abort marker, whose key is a version and type 0.
func (f *Fetch) readMarker(b Batch) error {
	var s Scanner
	if err := s.Start(&b); err != nil {
		return err
	}
	s.from = 0
	if s.Next() && len(s.Key) >= 4 && binary.BigEndian.Uint16(s.Key[2:]) == 0 {
		delete(f.aborting, b.int64At(atProducerID))
	}
	return s.Err()
}

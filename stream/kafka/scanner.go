package kafka

import "encoding/binary"

// Header is one header of a record.
type Header struct{ Key, Value []byte }

// Record is one record of a batch. A nil Value is a tombstone.
type Record struct {
	Offset     int64
	Timestamp  int64 // milliseconds since 1970
	Key, Value []byte
}

// RunRecords is the most records in a Run.
const RunRecords = 256

// Run is consecutive records of a batch, as arrays.
type Run struct {
	Len                 int
	Data                []byte
	From, To            [RunRecords]uint32 // of each value in Data; a tombstone starts after it ends
	Offsets, Timestamps [RunRecords]int64
	HasHeaders          bool // some record has any
}

// Scanner reads the records of one batch after another, without allocating. The zero value is ready, for one
// goroutine. Keys and values stay valid until the next Start, or the next fetch into the batch's Fetch.
type Scanner struct {
	Record
	Run Run

	batch         Batch
	starts        [RunRecords + 1]uint32 // of the run's records, and of the one after
	current       int                    // in the run
	at            int                    // where the records that are not yet found start
	left          int                    // how many they are
	from          int64                  // the lowest offset to yield
	previous      int64                  // offsets must rise, or a record would count twice
	baseOffset    int64
	baseTimestamp int64
	deltaMask     int64 // 0 when the broker's time overrides each record's own
	irregular     int   // how many series in a row were too short
	rawHeaders    []byte
	headers       []Header
	err           error
	decompressor  decompressor
}

// Start gets ready to read a batch.
func (s *Scanner) Start(b *Batch) error {
	s.batch, s.Run.Data, s.Run.Len, s.at, s.left, s.err = *b, nil, 0, 0, 0, nil
	records := b.data[atRecords:]
	if codec := codec(b.attributes() & codecBits); codec != uncompressed {
		var err error
		records, err = s.decompressor.decompress(codec, records)
		if err != nil {
			s.fail(err)
			return s.err
		}
	}
	s.Run.Data, s.left, s.from, s.baseOffset = records, b.Records, b.origin.offset, b.int64At(atBaseOffset)
	s.previous, s.irregular = s.baseOffset-1, 0
	s.baseTimestamp, s.deltaMask = b.int64At(atBaseTimestamp), -1
	if b.attributes()&logAppendTimeBit != 0 {
		s.baseTimestamp, s.deltaMask = b.int64At(atMaxTimestamp), 0
	}
	return nil
}

// Next moves to the next record. It returns false at the end of the batch, or on an error.
func (s *Scanner) Next() bool {
	if s.current+1 >= s.Run.Len {
		if s.Scan(RunRecords, len(s.Run.Data)) == 0 {
			return false
		}
		s.current = -1
	}
	s.Select(s.current + 1)
	return true
}

// Select moves to a record of the run.
func (s *Scanner) Select(i int) {
	r := &s.Run
	s.current, s.rawHeaders = i, r.Data[r.To[i]:s.starts[i+1]]
	_, _, _, at := head(r.Data, int(s.starts[i]))
	size, at := varint(r.Data, at)
	s.Record = Record{Offset: r.Offsets[i], Timestamp: r.Timestamps[i]}
	s.Key, _ = take(r.Data, at, size)
	if r.From[i] <= r.To[i] {
		s.Value = r.Data[r.From[i]:r.To[i]]
	}
}

// Scan finds the next run, of at most so many records, and ends it once it has so many bytes. It returns its length,
// which is zero at the end of the batch, or on an error.
func (s *Scanner) Scan(records, bytes int) int {
	r := &s.Run
	for r.Len = 0; r.Len == 0 && s.left > 0; {
		wanted := min(records, RunRecords, s.left)
		if s.previous+1 < s.from {
			wanted = 1 // which may be too early to yield
		}
		found := s.find(wanted, min(s.at+bytes, len(r.Data)))
		s.left -= found
		if found == 0 {
			s.fail(errMalformed)
		} else if s.previous >= s.from {
			r.Len = found
		}
	}
	if r.Len == 0 && s.at < len(r.Data) {
		s.fail(errMalformed)
	}
	return r.Len
}

// find stops before a malformed record.
func (s *Scanner) find(wanted, stop int) (found int) {
	s.Run.HasHeaders = false
	for found = s.findUsual(0, wanted, stop); found < wanted && s.at < stop && s.findOne(found); {
		found = s.findUsual(found+1, wanted, stop)
	}
	s.starts[found] = uint32(s.at)
	return found
}

// head reads what comes before a record's key, and where the record ends.
func head(data []byte, start int) (end, timeDelta, offsetDelta int64, next int) {
	size, at := varint(data, start)
	end = int64(at) + min(size, maxBatchBytes)
	timeDelta, at = varint(data, at+1) // past an unused byte of attributes
	offsetDelta, next = varint(data, at)
	return end, timeDelta, offsetDelta, next
}

func (s *Scanner) findOne(i int) bool {
	r := &s.Run
	end, timeDelta, offsetDelta, at := head(r.Data, s.at)
	if end < 0 || end > int64(len(r.Data)) {
		return false
	}
	record := r.Data[:end]
	size, at := varint(record, at)
	_, at = take(record, at, size)
	size, at = varint(record, at)
	r.From[i] = uint32(at)
	if size == nilSize {
		r.From[i]++
	}
	_, at = take(record, at, size)
	offset := s.baseOffset + offsetDelta
	if at >= len(record) || offset <= s.previous || offset >= s.batch.Next {
		return false
	}
	r.To[i], r.Offsets[i], r.Timestamps[i] = uint32(at), offset, s.baseTimestamp+timeDelta&s.deltaMask
	s.starts[i], s.at, s.previous, r.HasHeaders = uint32(s.at), len(record), offset, r.HasHeaders || at+1 < len(record)
	return true
}

// findUsual is findOne for as long as each varint has one or two bytes, only the key may be nil, and no offset is missing.
func (s *Scanner) findUsual(first, wanted, stop int) (found int) {
	r, limit := &s.Run, uint(max(min(stop, len(s.Run.Data)-7), 0))
	wanted = min(wanted, first+int(min(s.batch.Next, s.baseOffset+tooLong/2)-s.previous-1))
	first = s.findSeries(first, wanted, limit)
	next := s.previous + 1
	found = s.findShort(first, wanted, limit, uint64(next-s.baseOffset)<<1)
	for i, offsets, times := 0, r.Offsets[first:found], r.Timestamps[first:found]; i < len(times); i++ {
		offsets[i], times[i] = next+int64(i), s.timeOf(times[i])
	}
	s.previous += int64(found - first)
	return found
}

func (s *Scanner) timeOf(zigzag int64) int64 {
	return s.baseTimestamp + (zigzag>>1^-(zigzag&1))&s.deltaMask
}

// findShort leaves zigzags in the timestamps. It calls nothing, and holds so little that it all stays in registers.
func (s *Scanner) findShort(found, wanted int, stop uint, offsetDelta uint64) int {
	at := uint(s.at)
	for ; found < wanted && at < stop; found++ {
		i, data := uint8(found), s.Run.Data
		s.starts[i] = uint32(at)
		zigzag, word, next := short(binary.LittleEndian.Uint64(data[at:at+8]), at)
		end := next + uint(zigzag>>1)
		if zigzag&(tooLong|1) != 0 || end > uint(len(data)) {
			break
		}
		zigzag, word, next = short(word>>8, next+1)
		s.Run.Timestamps[i] = int64(zigzag)
		if zigzag >= tooLong {
			break
		}
		zigzag, word, next = short(word, next)
		if zigzag != offsetDelta {
			break
		}
		// The size of a nil key is 1 as a zigzag.
		next += 1 + uint(byte(word)>>1)
		if byte(word) != 1 && word&0x81 != 0 || next+2 > end {
			break
		}
		zigzag, _, next = short(uint64(binary.LittleEndian.Uint16(data[next:next+2])), next)
		s.Run.From[i] = uint32(next)
		next += uint(zigzag >> 1)
		if zigzag&(tooLong|1) != 0 || next >= end {
			break
		}
		s.Run.To[i] = uint32(next)
		if next+1 < end {
			s.Run.HasHeaders = true
		}
		at, offsetDelta = end, offsetDelta+2
	}
	s.at = int(at)
	return found
}

// tooLong is set in what short returns for a varint of over two bytes.
const tooLong = 1 << 14

// short takes a varint of one or two bytes from the bottom of a word, and leaves it zigzagged.
func short(word uint64, at uint) (zigzag, rest uint64, next uint) {
	if word&0x80 == 0 {
		return word & 0x7f, word >> 8, at + 1
	}
	return word&0x7f | word>>1&0x7f80, word >> 16, at + 2
}

// Headers returns the current record's headers, which stay valid until the next call.
func (s *Scanner) Headers() []Header {
	s.headers = s.headers[:0]
	count, at := varint(s.rawHeaders, 0)
	for ; count > 0 && at < len(s.rawHeaders); count-- {
		var h Header
		var size int64
		size, at = varint(s.rawHeaders, at)
		h.Key, at = take(s.rawHeaders, at, size)
		size, at = varint(s.rawHeaders, at)
		h.Value, at = take(s.rawHeaders, at, size)
		s.headers = append(s.headers, h)
	}
	if count != 0 || at != len(s.rawHeaders) {
		s.fail(errMalformed)
		return nil
	}
	return s.headers
}

// Err returns what stopped the batch from being read to its end.
func (s *Scanner) Err() error { return s.err }

// fail ends the batch, and with it the run.
func (s *Scanner) fail(cause error) {
	s.err, s.at, s.left, s.current = s.batch.unreadable(cause), len(s.Run.Data), 0, RunRecords
}

// varint reads a zigzag integer and returns where the next field starts. On bad input that is past the end of b,
// where every later read fails too, so callers check once. Unlike binary.Varint it is inlined.
func varint(b []byte, at int) (value int64, next int) {
	var u uint64
	for shift := 0; uint(at) < uint(len(b)); shift += 7 {
		c := b[at]
		at++
		u |= uint64(c&0x7f) << (shift & 63)
		if c < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, len(b) + 1
}

const nilSize = -1

// take reads size bytes, and fails as varint does. It leaves the capacity, since decoders look ahead.
func take(b []byte, at int, size int64) (value []byte, next int) {
	if size == nilSize {
		return nil, at
	}
	if size < 0 || size > int64(len(b)-at) {
		return nil, len(b) + 1
	}
	next = at + int(size)
	return b[at:next], next
}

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
	places        [RunRecords]struct{ keyFrom, keyTo, end uint32 }
	current       int   // in the run
	at            int   // where the records that are not yet found start
	left          int   // how many they are
	from          int64 // the lowest offset to yield
	previous      int64 // offsets must rise, or a record would count twice
	baseOffset    int64
	baseTimestamp int64
	deltaMask     int64 // 0 when the broker's time overrides each record's own
	rawHeaders    []byte
	headers       []Header
	err           error
	decompressor  decompressor
}

// Start checks a batch and gets ready to read it.
func (s *Scanner) Start(b *Batch) error {
	s.batch, s.Run.Data, s.Run.Len, s.at, s.left, s.err = *b, nil, 0, 0, 0, nil
	if !b.intact() {
		s.fail(errChecksum)
		return s.err
	}
	records := b.data[atRecords:]
	if codec := codec(b.attributes() & codecBits); codec != uncompressed {
		var err error
		if records, err = s.decompressor.decompress(codec, records); err != nil {
			s.fail(err)
			return s.err
		}
	}
	s.Run.Data, s.left, s.from, s.baseOffset = records, b.Records, b.origin.offset, b.int64At(atBaseOffset)
	s.previous = s.baseOffset - 1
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
	r, p := &s.Run, &s.places[i]
	s.current, s.rawHeaders = i, r.Data[r.To[i]:p.end]
	s.Record = Record{Offset: r.Offsets[i], Timestamp: r.Timestamps[i]}
	if p.keyFrom <= p.keyTo {
		s.Key = r.Data[p.keyFrom:p.keyTo]
	}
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
		if s.left -= found; found == 0 {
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
	return found
}

func (s *Scanner) findOne(i int) bool {
	r, p := &s.Run, &s.places[i]
	size, at := varint(r.Data, s.at)
	if size < 1 || size > int64(len(r.Data)-at) {
		return false
	}
	record := r.Data[:at+int(size)]
	timeDelta, at := varint(record, at+1) // past an unused byte of attributes
	offsetDelta, at := varint(record, at)
	size, at = varint(record, at)
	p.keyFrom, at = locate(record, at, size)
	p.keyTo, p.end = uint32(at), uint32(len(record))
	size, at = varint(record, at)
	r.From[i], at = locate(record, at, size)
	offset := s.baseOffset + offsetDelta
	if at >= len(record) || offset <= s.previous || offset >= s.batch.Next {
		return false
	}
	r.To[i], r.Offsets[i], r.Timestamps[i] = uint32(at), offset, s.baseTimestamp+timeDelta&s.deltaMask
	s.at, s.previous, r.HasHeaders = len(record), offset, r.HasHeaders || at+1 < len(record)
	return true
}

// findUsual is findOne for as long as each varint has one or two bytes, only the key may be nil, and no offset is
// missing. It calls nothing, so all that it uses stays in registers.
func (s *Scanner) findUsual(found, wanted, stop int) int {
	const nilSize = 1
	r, data, at := &s.Run, s.Run.Data, uint(s.at)
	delta := uint64(s.previous+1-s.baseOffset) << 1 // as a zigzag
	wanted = min(wanted, found+int(min(s.batch.Next-1, s.baseOffset+tooLong/2-1)-s.previous))
	first := found
	for ; found < wanted && at < uint(stop) && at+8 <= uint(len(data)); found++ {
		i, word := uint8(found), binary.LittleEndian.Uint64(data[at:at+8])
		size, word, next := short(word, at)
		end := next + uint(size>>1)
		timeDelta, word, next := short(word>>8, next+1)
		offsetDelta, word, next := short(word, next)
		keySize := word & 0xff
		if offsetDelta != delta || size&(tooLong|1)|timeDelta&tooLong|keySize&0x80 != 0 {
			break
		}
		r.Timestamps[i] = s.baseTimestamp + (int64(timeDelta>>1)^-int64(timeDelta&1))&s.deltaMask
		next++
		s.places[i].keyFrom = uint32(next) + uint32(keySize&1)
		if next += uint(keySize >> 1); keySize&1 != 0 && keySize != nilSize || next+2 > end || end > uint(len(data)) {
			break
		}
		s.places[i].keyTo, s.places[i].end = uint32(next), uint32(end)
		size, _, next = short(uint64(binary.LittleEndian.Uint16(data[next:next+2])), next)
		r.From[i] = uint32(next)
		if next += uint(size >> 1); size&(tooLong|1) != 0 || next >= end {
			break
		}
		if r.To[i] = uint32(next); next+1 < end {
			r.HasHeaders = true
		}
		at, delta = end, delta+2
	}
	for i := range r.Offsets[first:found] {
		r.Offsets[uint8(first+i)] = s.previous + 1 + int64(i)
	}
	s.at, s.previous = int(at), s.previous+int64(found-first)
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

// locate is take for places: what is nil starts after it ends.
func locate(b []byte, at int, size int64) (from uint32, next int) {
	if size == -1 {
		return uint32(at + 1), at
	}
	if uint64(size) > uint64(len(b)) {
		return 0, len(b) + 1
	}
	return uint32(at), at + int(size)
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

// take reads size bytes, where -1 means nil, and fails as varint does. It leaves the capacity, since decoders look ahead.
func take(b []byte, at int, size int64) (value []byte, next int) {
	if size == -1 {
		return nil, at
	}
	if size < 0 || size > int64(len(b)-at) {
		return nil, len(b) + 1
	}
	next = at + int(size)
	return b[at:next], next
}

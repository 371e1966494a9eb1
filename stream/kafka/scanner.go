package kafka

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
	r, data := &s.Run, s.Run.Data
	var headers byte
	for ; found < wanted && s.at < stop; found++ {
		i := uint8(found)
		size, at := varint(data, s.at)
		if size < 1 || size > int64(len(data)-at) {
			break
		}
		record := data[:at+int(size)]
		timeDelta, at := varint(record, at+1) // past an unused byte of attributes
		offsetDelta, at := varint(record, at)
		size, at = varint(record, at)
		p := &s.places[i]
		p.keyFrom, at = locate(record, at, size)
		p.keyTo, p.end = uint32(at), uint32(len(record))
		size, at = varint(record, at)
		r.From[i], at = locate(record, at, size)
		offset := s.baseOffset + offsetDelta
		if uint(at) >= uint(len(record)) || offset <= s.previous || offset >= s.batch.Next {
			break
		}
		headers |= record[at]
		r.To[i], r.Offsets[i], r.Timestamps[i] = uint32(at), offset, s.baseTimestamp+timeDelta&s.deltaMask
		s.at, s.previous = len(record), offset
	}
	r.HasHeaders = headers != 0
	return found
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

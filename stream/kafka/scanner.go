package kafka

// Header is one header of a record.
type Header struct{ Key, Value []byte }

// Record is one record of a batch. A nil Value is a tombstone.
type Record struct {
	Offset     int64
	Timestamp  int64 // milliseconds since 1970
	Key, Value []byte
}

// Scanner reads the records of one batch after another, without allocating. The zero value is ready, for one
// goroutine. Keys and values stay valid until the next Start, or the next fetch into the batch's Fetch.
type Scanner struct {
	Record

	batch         Batch
	rest          []byte // the records not yet read
	left          int    // how many they are
	from          int64  // the lowest offset to yield
	previous      int64  // offsets must rise, or a record would count twice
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
	s.batch, s.rest, s.left, s.err = *b, nil, 0, nil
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
	s.rest, s.left, s.from, s.baseOffset = records, b.Records, b.origin.offset, b.int64At(atBaseOffset)
	s.previous = s.baseOffset - 1
	s.baseTimestamp, s.deltaMask = b.int64At(atBaseTimestamp), -1
	if b.attributes()&logAppendTimeBit != 0 {
		s.baseTimestamp, s.deltaMask = b.int64At(atMaxTimestamp), 0
	}
	return nil
}

// Next moves to the next record. It returns false at the end of the batch, or on an error.
func (s *Scanner) Next() bool {
	for s.left > 0 {
		s.left--
		size, at := varint(s.rest, 0)
		if size < 1 || size > int64(len(s.rest)-at) {
			return s.fail(errMalformed)
		}
		record := s.rest[at : at+int(size)]
		s.rest = s.rest[at+int(size):]

		timeDelta, at := varint(record, 1) // past an unused byte of attributes
		offsetDelta, at := varint(record, at)
		size, at = varint(record, at)
		s.Key, at = take(record, at, size)
		size, at = varint(record, at)
		s.Value, at = take(record, at, size)
		offset := s.baseOffset + offsetDelta
		if at >= len(record) || offset <= s.previous || offset >= s.batch.Next {
			return s.fail(errMalformed)
		}
		if s.previous = offset; offset >= s.from {
			s.Offset = offset
			s.Timestamp = s.baseTimestamp + timeDelta&s.deltaMask
			s.rawHeaders = record[at:]
			return true
		}
	}
	if len(s.rest) > 0 {
		return s.fail(errMalformed)
	}
	return false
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

func (s *Scanner) fail(cause error) bool {
	s.err, s.rest, s.left = s.batch.unreadable(cause), nil, 0
	return false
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

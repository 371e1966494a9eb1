package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"
	"sort"
	"sync"
	"weak"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/format"
)

// columnChunk is one column of a row group. Whoever first needs a page decodes it, and others share it for as long as
// any of them holds it.
type columnChunk struct {
	contents *io.SectionReader
	leaf     *shape
	place    *chunkPlace

	mutex      sync.Mutex
	pages      []pagePlace // those met so far that have entries
	offset     int64       // of the first that is not yet met; zero at the start
	entries    int64       // in those that were
	rows       int64       // that start in them
	dictionary *values
}

type pagePlace struct {
	offset   int64
	firstRow int64 // of those that start in it or later
	decoded  weak.Pointer[page]
}

// page is a decoded data page. It has an entry for each value, null and empty list. It never changes.
type page struct {
	index       int // in its chunk
	firstRow    int64
	entries     int
	definitions []uint8 // nil if every entry is a value
	repetitions []uint8 // nil if every entry is a row
	values      *values
	indices     []int32 // into values, if that is the dictionary
	marks       []mark  // of every markRows-th row
	rows        int
}

const markRows = 256

// mark is a place in a page: an entry, and the number of values before it.
type mark struct{ entry, value int32 }

// pageWithRow returns the page in which a row starts. The caller holds the mutex.
func (c *columnChunk) pageWithRow(row int64, s *scratch) (*page, error) {
	for c.rows <= row {
		p, err := c.page(len(c.pages), s)
		switch {
		case err == nil && p == nil:
			return nil, damaged("the column `%s` has too few rows", c.leaf.path())
		case err != nil || c.rows > row:
			return p, err
		}
	}
	return c.page(sort.Search(len(c.pages), func(i int) bool { return c.pages[i].firstRow > row })-1, s)
}

// page returns a page that was met, or the one after those, or nil at the end. The caller holds the mutex.
func (c *columnChunk) page(index int, s *scratch) (p *page, err error) {
	if index < len(c.pages) {
		place := &c.pages[index]
		if p := place.decoded.Value(); p != nil {
			return p, nil
		}
		p, _, err = c.read(place.offset, c.entries, s)
		if p == nil {
			return nil, c.explain(errors.Join(errors.New("it changed while it was being read"), err))
		}
		p.index, p.firstRow, place.decoded = index, place.firstRow, weak.Make(p)
		return p, nil
	}
	meta := &c.place.Meta
	if c.offset == 0 {
		c.offset = meta.Data
		if int64(len(Magic)) <= meta.Dictionary && (meta.Dictionary < meta.Data || meta.Data == 0) {
			c.offset = meta.Dictionary
		}
	}
	for p == nil && c.entries < meta.Values {
		offset := c.offset
		var next int64
		p, next, err = c.read(offset, meta.Values-c.entries, s)
		if err != nil {
			return nil, c.explain(err)
		}
		c.offset = next
		if p != nil {
			p.index, p.firstRow = index, c.rows
			c.pages, c.entries, c.rows = append(c.pages, pagePlace{offset, c.rows, weak.Make(p)}), c.entries+int64(p.entries), c.rows+int64(p.rows)
		}
	}
	return p, nil
}

// unsupported is an error that is not the file's fault.
type unsupported struct{ error }

func (c *columnChunk) explain(err error) error {
	if _, intact := errors.AsType[unsupported](err); intact {
		return fmt.Errorf("the column `%s`: %w", c.leaf.path(), err)
	}
	return damaged("the column `%s`: %v", c.leaf.path(), err)
}

var errPageTooLarge = unsupported{fmt.Errorf("a page has more than %d MiB or %d values", maxPage>>20, maxValues)}

// read decodes the page at an offset, and returns where the next one starts. For any but a data page with entries it
// returns nil.
func (c *columnChunk) read(offset, mostEntries int64, s *scratch) (p *page, next int64, err error) {
	switch {
	case c.place.Encryption != nil:
		return nil, 0, unsupported{errors.New("it is encrypted")}
	case c.place.OtherFile != "":
		return nil, 0, unsupported{errors.New("it lies in another file; name that one")}
	}
	header, next, err := c.readRaw(offset, s)
	if err != nil {
		return nil, 0, err
	}
	size, v1, v2 := int(header.UncompressedPageSize), header.DataPageHeader, header.DataPageHeaderV2
	entries := int(max(v1.V.NumValues, v2.V.NumValues))
	switch {
	case int64(entries) > mostEntries || min(v1.V.NumValues, v2.V.NumValues) < 0:
		err = errors.New("a page has more values than the column")
	case entries > maxValues || header.DictionaryPageHeader.V.NumValues > maxValues:
		err = errPageTooLarge
	case header.Type == format.DictionaryPage && c.dictionary == nil:
		var data []byte
		data, err = s.inflate(c.place.Meta.Codec, s.raw, size)
		if err == nil {
			c.dictionary, err = decodeValues(c.leaf, format.Plain, data, int(header.DictionaryPageHeader.V.NumValues), s)
		}
	case header.Type == format.DataPage && v1.Valid && !v2.Valid && entries > 0:
		p, err = c.decodeV1(&v1.V, size, s)
	case header.Type == format.DataPageV2 && v2.Valid && !v1.Valid && entries > 0:
		p, err = c.decodeV2(&v2.V, size, s)
	case entries > 0:
		err = errors.New("a page has the header of another kind")
	}
	if err != nil {
		return nil, 0, err
	}
	return p, next, nil
}

// readRaw puts the page's body, as it is stored, in s.raw.
func (c *columnChunk) readRaw(offset int64, s *scratch) (header format.PageHeader, next int64, err error) {
	const usualHeader, longestHeader = 1 << 10, 16 << 20
	left := c.contents.Size() - offset
	if offset < int64(len(Magic)) || left <= 0 {
		return header, 0, errors.New("a page lies outside the file")
	}
	length := 0
	for window := int64(usualHeader); length == 0; window *= 4 {
		if err := s.readAt(c.contents, offset, min(window, left)); err != nil {
			return header, 0, err
		}
		length, err = decodeThrift(s.raw, &header)
		if err != nil && (length > 0 || window >= min(left, longestHeader)) {
			return header, 0, errors.New("the header of a page cannot be decoded")
		}
	}
	stored := int64(header.CompressedPageSize)
	switch {
	case stored < 0 || header.UncompressedPageSize < 0 || stored > left-int64(length):
		return header, 0, errors.New("a page lies outside the file")
	case max(header.CompressedPageSize, header.UncompressedPageSize) > maxPage:
		return header, 0, errPageTooLarge
	}
	err = s.readAt(c.contents, offset+int64(length), stored)
	if err == nil && header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(s.raw) {
		err = errors.New("a page has the wrong checksum")
	}
	return header, offset + int64(length) + stored, err
}

func (s *scratch) readAt(contents io.ReaderAt, offset, size int64) error {
	s.raw = slices.Grow(s.raw[:0], int(size))[:size]
	if _, err := contents.ReadAt(s.raw, offset); err != nil {
		return unsupported{err}
	}
	return nil
}

var errShortPage = errors.New("a page is cut short")

func (c *columnChunk) decodeV1(header *format.DataPageHeader, size int, s *scratch) (*page, error) {
	data, err := s.inflate(c.place.Meta.Codec, s.raw, size)
	p := &page{entries: int(header.NumValues)}
	levels := func(encoding format.Encoding, most uint8) (decoded []uint8) {
		width := bits.Len8(most)
		switch length := (p.entries*width + 7) / 8; {
		case most == 0 || err != nil:
		case encoding == format.BitPacked && length <= len(data):
			decoded, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(nil, data[:length])
			decoded, data = decoded[:p.entries], data[length:]
		case encoding == format.RLE && len(data) >= 4 && int(binary.LittleEndian.Uint32(data)) <= len(data)-4:
			length = 4 + int(binary.LittleEndian.Uint32(data))
			decoded, err = decodeRuns[uint8](data[4:length], width, p.entries, s)
			data = data[length:]
		default:
			err = errShortPage
		}
		return decoded
	}
	p.repetitions = levels(header.RepetitionLevelEncoding, c.leaf.repeats)
	p.definitions = levels(header.DefinitionLevelEncoding, c.leaf.defined)
	if err != nil {
		return nil, err
	}
	return p, c.finish(p, header.Encoding, data, s)
}

func (c *columnChunk) decodeV2(header *format.DataPageHeaderV2, size int, s *scratch) (_ *page, err error) {
	p := &page{entries: int(header.NumValues)}
	middle := int(header.RepetitionLevelsByteLength)
	end := middle + int(header.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > min(len(s.raw), size) {
		return nil, errShortPage
	}
	if c.leaf.repeats > 0 {
		p.repetitions, err = decodeRuns[uint8](s.raw[:middle], bits.Len8(c.leaf.repeats), p.entries, s)
	}
	if c.leaf.defined > 0 && err == nil {
		p.definitions, err = decodeRuns[uint8](s.raw[middle:end], bits.Len8(c.leaf.defined), p.entries, s)
	}
	if err != nil {
		return nil, err
	}
	codec := c.place.Meta.Codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = format.Uncompressed
	}
	data, err := s.inflate(codec, s.raw[end:], size-end)
	if err != nil {
		return nil, err
	}
	return p, c.finish(p, header.Encoding, data, s)
}

// finish decodes the values of a page that has its levels.
func (c *columnChunk) finish(p *page, encoding format.Encoding, data []byte, s *scratch) (err error) {
	defined := c.leaf.defined
	if defined&(defined+1) != 0 && slices.Max(p.definitions) > defined || p.repetitions != nil && slices.Max(p.repetitions) > c.leaf.repeats {
		return errors.New("a page has a level that the schema does not")
	}
	count := p.valuesBetween(0, p.entries, defined)
	if count == p.entries {
		p.definitions = nil
	}
	p.setMarks(defined)
	switch {
	case count == 0:
		p.values = &values{}
	case encoding != format.RLEDictionary && encoding != format.PlainDictionary: //nolint:staticcheck // Older files have it.
		p.values, err = decodeValues(c.leaf, encoding, data, count, s)
	case c.dictionary == nil || len(data) == 0:
		err = errors.New("a page lacks its dictionary")
	default:
		p.values = c.dictionary
		p.indices, err = decodeRuns[int32](data[1:], int(data[0]), count, s)
		if err == nil && !allBelow(p.indices, c.dictionary.count) {
			err = errors.New("a page refers to a value that its dictionary lacks")
		}
	}
	return err
}

func allBelow(indices []int32, limit int) bool {
	for _, index := range indices {
		if uint32(index) >= uint32(limit) {
			return false
		}
	}
	return true
}

func (p *page) valuesBetween(from, to int, defined uint8) int {
	if p.definitions == nil {
		return to - from
	}
	return bytes.Count(p.definitions[from:to], []byte{defined})
}

func (p *page) setMarks(defined uint8) {
	var at mark
	add := func(entry int) {
		at = mark{int32(entry), at.value + int32(p.valuesBetween(int(at.entry), entry, defined))}
		p.marks = append(p.marks, at)
	}
	if p.repetitions == nil {
		p.rows = p.entries
		for entry := 0; entry < p.entries; entry += markRows {
			add(entry)
		}
	}
	rows := 0
	for entry, level := range p.repetitions {
		rows += int((uint(level) - 1) >> (bits.UintSize - 1)) // one if it is zero, with no branch to mispredict
		if rows > len(p.marks)*markRows {
			add(entry)
		}
	}
	p.rows += rows
}

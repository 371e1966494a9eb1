package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// scratch is the memory with which one goroutine decodes pages.
type scratch struct {
	raw, plain []byte
	unpacked   [512]int32
}

// padding follows the data of a page, since the kernels that unpack bits or fill cells look past the end.
const padding = 32

// zstdDecoder writes no more than its destination has room for.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

var errWrongSize = errors.New("it has the wrong size")

// mostExpansion bounds the bytes that one packed byte can stand for, in the codecs that need all their room at the start.
var mostExpansion = map[format.CompressionCodec]int64{
	format.Uncompressed: 1, format.Snappy: 255, format.Lz4: 255, format.Lz4Raw: 255, format.Zstd: 1 << 15,
}

// inflate returns data of the size that the page's header gives. It lasts until the next call.
func (s *scratch) inflate(codec format.CompressionCodec, packed []byte, size int) (_ []byte, err error) {
	s.plain = s.plain[:0]
	switch most, inBlocks := mostExpansion[codec]; {
	case size == 0:
	case inBlocks && int64(size) > most*int64(len(packed)):
		err = errWrongSize
	case inBlocks:
		s.plain, err = inflateBlock(codec, packed, slices.Grow(s.plain, size+padding)[:size])
	case codec == format.Gzip:
		var r *gzip.Reader
		r, err = gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			err = s.drain(r, size)
		}
	case codec == format.Brotli:
		err = s.drain(brotli.NewReader(bytes.NewReader(packed)), size)
	default:
		return nil, unsupported{fmt.Errorf("the compression %v is not supported", codec)}
	}
	if err == nil && len(s.plain) != size {
		err = errWrongSize
	}
	if err != nil {
		return nil, fmt.Errorf("a page cannot be decompressed: %w", err)
	}
	s.plain = slices.Grow(s.plain, padding)
	return s.plain, nil
}

// inflateBlock returns what it fills of the room.
func inflateBlock(codec format.CompressionCodec, packed, room []byte) ([]byte, error) {
	switch {
	case codec == format.Uncompressed:
		return room[:copy(room, packed)], nil
	case codec == format.Snappy:
		if size, err := snappy.DecodedLen(packed); err != nil || size != len(room) {
			return nil, cmp.Or(err, errWrongSize)
		}
		return snappy.Decode(room, packed)
	case codec == format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(packed, room[:0])
	case codec == format.Lz4 && inflateHadoop(packed, room):
		return room, nil
	}
	size, err := lz4.UncompressBlock(packed, room)
	return room[:size], err
}

// drain takes memory only as the data comes. It reads on to the end, where any checksum is, unless there is too much.
func (s *scratch) drain(r io.Reader, size int) error {
	buffer := bytes.NewBuffer(s.plain)
	_, err := buffer.ReadFrom(io.LimitReader(r, int64(size)+1))
	s.plain = buffer.Bytes()
	return err
}

// inflateHadoop reads the blocks, each behind its two sizes, that some writers mean by LZ4. Others mean a bare block.
func inflateHadoop(packed, plain []byte) bool {
	for len(packed) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(packed)), int(binary.BigEndian.Uint32(packed[4:]))
		if size > len(plain) || stored > len(packed)-8 {
			return false
		}
		if got, err := lz4.UncompressBlock(packed[8:8+stored], plain[:size]); err != nil || got != size {
			return false
		}
		packed, plain = packed[8+stored:], plain[size:]
	}
	return len(packed) == 0 && len(plain) == 0
}

package parquet

import (
	"bytes"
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

// inflate returns data of the size that the page's header gives, and never holds more. It lasts until the next call.
func (s *scratch) inflate(codec format.CompressionCodec, packed []byte, size int) (_ []byte, err error) {
	s.plain = slices.Grow(s.plain[:0], size+padding)
	plain, got := s.plain[:size], 0
	switch {
	case size == 0:
	case codec == format.Uncompressed:
		got = copy(plain, packed)
	case codec == format.Snappy:
		got, err = snappy.DecodedLen(packed)
		if err == nil && got == size {
			_, err = snappy.Decode(plain, packed)
		}
	case codec == format.Zstd:
		var decoder *zstd.Decoder
		decoder, err = zstdDecoder()
		if err == nil {
			plain, err = decoder.DecodeAll(packed, plain[:0:size+padding])
			got = len(plain)
		}
	case codec == format.Gzip:
		var r *gzip.Reader
		r, err = gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			got, err = drain(r, plain)
		}
	case codec == format.Brotli:
		got, err = drain(brotli.NewReader(bytes.NewReader(packed)), plain)
	case codec == format.Lz4 && inflateHadoop(packed, plain):
		got = size
	case codec == format.Lz4 || codec == format.Lz4Raw:
		got, err = lz4.UncompressBlock(packed, plain)
	default:
		return nil, unsupported{fmt.Errorf("the compression %v is not supported", codec)}
	}
	if err == nil && got != size {
		err = errWrongSize
	}
	if err != nil {
		return nil, fmt.Errorf("a page cannot be decompressed: %w", err)
	}
	return plain, nil
}

// drain reads on to the end, where any checksum is.
func drain(r io.Reader, plain []byte) (int, error) {
	got, err := io.ReadFull(r, plain)
	if err != nil {
		return got, err
	}
	more, err := io.CopyN(io.Discard, r, 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return got + int(more), err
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

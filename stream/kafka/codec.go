package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

type codec byte

const (
	uncompressed codec = iota
	gzipCodec
	snappyCodec
	lz4Codec
	zstdCodec
)

// ErrBatchTooLarge means that a batch can never be read. The batches after it can.
var ErrBatchTooLarge = fmt.Errorf("it decompresses to more than the limit of %d MiB", maxBatchBytes>>20)

// decompressor reuses one buffer and each codec's tables. The batch's CRC has been checked, so the codecs'
// own checksums are skipped where that is possible.
type decompressor struct {
	buffer []byte
	gzip   *gunzipper
	zstd   *zstd.Decoder
}

func (d *decompressor) decompress(c codec, src []byte) ([]byte, error) {
	var err error
	dst := reusable(d.buffer)
	switch c {
	case gzipCodec:
		if d.gzip == nil {
			d.gzip = new(gunzipper)
		}
		dst, err = d.gzip.decode(dst, src)
	case snappyCodec:
		dst, err = decodeSnappy(dst, src)
	case lz4Codec:
		dst, err = decodeLZ4(dst, src)
	case zstdCodec:
		dst, err = d.decodeZstd(dst, src)
	default:
		err = fmt.Errorf("compression codec %d is unknown", c)
	}
	if len(dst) > maxBatchBytes {
		err = ErrBatchTooLarge
	}
	if err != nil {
		return nil, err
	}
	d.buffer = dst
	return dst, nil
}

// doubled returns dst with more room, up to a little more than the limit.
func doubled(dst []byte) []byte {
	return append(make([]byte, 0, min(max(2*cap(dst), 64<<10), maxBatchBytes+1)), dst...)
}

type gunzipper struct {
	source bytes.Reader
	reader gzip.Reader
}

// measure returns what a stream decompresses to, without keeping it, so that a batch past the limit takes no memory.
func measure(stream io.Reader) (int, error) {
	size, err := io.Copy(io.Discard, io.LimitReader(stream, maxBatchBytes+1))
	if size > maxBatchBytes {
		return 0, ErrBatchTooLarge
	}
	return int(size), err
}

// withRoom returns an empty buffer for a batch of the given size, and for slightly larger ones after it.
func withRoom(size int) []byte { return make([]byte, 0, size+min(size, 1<<20)+64<<10) }

func (g *gunzipper) decode(dst, src []byte) ([]byte, error) {
	g.source.Reset(src)
	err := g.reader.Reset(&g.source)
	for err == nil && len(dst) < cap(dst) {
		var n int
		n, err = g.reader.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
	}
	if errors.Is(err, io.EOF) {
		return dst, nil
	}
	if err != nil {
		return nil, err
	}
	rest, err := measure(&g.reader)
	if err != nil {
		return nil, err
	}
	return g.decode(withRoom(len(dst)+rest), src)
}

// decodeSnappy reads both a bare block and the xerial framing of Java clients.
func decodeSnappy(dst, src []byte) ([]byte, error) {
	for {
		out, err := xerial.DecodeCapped(dst, src)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			return out, err
		}
		if cap(dst) > maxBatchBytes {
			return nil, ErrBatchTooLarge
		}
		dst = doubled(dst)
	}
}

func newZstdDecoder(stream io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBatchBytes), zstd.WithDecodeAllCapLimit(true), zstd.IgnoreChecksum(true))
}

func (d *decompressor) decodeZstd(dst, src []byte) (_ []byte, err error) {
	if d.zstd == nil {
		d.zstd, err = newZstdDecoder(nil)
		if err != nil {
			return nil, err
		}
	}
	dst, err = d.zstd.DecodeAll(src, dst)
	if err == nil {
		return dst, nil
	}
	if header := new(zstd.Header); header.Decode(src) == nil && header.FrameContentSize > maxBatchBytes {
		return nil, ErrBatchTooLarge
	}
	// Most likely dst is too small. Any other fault shows again.
	stream, err := newZstdDecoder(bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	size, err := measure(stream)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		err = ErrBatchTooLarge
	}
	if err != nil {
		return nil, err
	}
	return d.zstd.DecodeAll(src, withRoom(size))
}

// decodeLZ4 walks a frame itself, because lz4.Reader allocates for each frame and copies each block.
// https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md
func decodeLZ4(dst, src []byte) ([]byte, error) {
	const (
		frameMagic     = 0x184d2204
		independent    = 0x20
		blockChecksums = 0x10
		contentSize    = 0x08
		stored         = 1 << 31
		maxRatio       = 255
	)
	if len(src) < 7 || binary.LittleEndian.Uint32(src) != frameMagic {
		return nil, errMalformed
	}
	flags, maxBlock := src[4], 1<<(8+2*(src[5]>>4&7))
	at := 7
	if flags&contentSize != 0 {
		at += 8
	}
	for at+4 <= len(src) && len(dst) <= maxBatchBytes {
		head := binary.LittleEndian.Uint32(src[at:])
		if head == 0 {
			return dst, nil
		}
		size := int(head &^ stored)
		at += 4
		if size > len(src)-at {
			break
		}
		block := src[at : at+size]
		at += size
		if flags&blockChecksums != 0 {
			at += 4
		}
		if head&stored != 0 {
			dst = append(dst, block...)
			continue
		}
		var err error
		dst, err = appendLZ4Block(dst, block, min(maxBlock, size*maxRatio), flags&independent == 0)
		if err != nil {
			return nil, err
		}
	}
	return dst, errMalformed
}

// appendLZ4Block makes room only as it proves to be needed, since most blocks are far below the most that they may hold.
func appendLZ4Block(dst, block []byte, most int, linked bool) ([]byte, error) {
	for room := min(4*len(block), most); ; room = min(4*room, most) {
		dst = slices.Grow(dst, room)
		var history []byte
		if linked {
			history = dst
		}
		n, err := lz4.UncompressBlockWithDict(block, dst[len(dst):cap(dst)], history)
		if err == nil || cap(dst)-len(dst) >= most {
			return dst[:len(dst)+n], err
		}
		room = cap(dst) - len(dst)
	}
}

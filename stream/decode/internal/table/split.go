package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Slack is how many bytes of spare capacity a Reader needs after its data, so that it can read whole words.
const Slack = 64

// splitter cuts text into rows and cells.
type splitter struct {
	separator byte
	cells     [][]byte
	unquoted  []byte
}

type defect uint8

const (
	sound      defect = iota
	afterQuote        // text follows a closing quote
	unclosed
)

func (s *splitter) isPadding(c byte) bool {
	return (c == ' ' || c == '\t' || c == '\r') && c != s.separator
}

func (s *splitter) trim(cell []byte) []byte {
	for len(cell) > 0 && s.isPadding(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && s.isPadding(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// row splits the first row of the data into cells and returns its length, with its line break. A quote is special only
// at the start of a cell.
func (s *splitter) row(data []byte) (length int, found defect) {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for i := 0; ; i++ {
		for i < len(data) && s.isPadding(data[i]) {
			i++
		}
		quoted := i < len(data) && data[i] == '"'
		if quoted {
			end := closingQuote(data, i)
			if end < 0 {
				return len(data), unclosed
			}
			s.cells, i = append(s.cells, s.unquote(data[i+1:end])), end+1
		}
		from := i
		for i < len(data) && data[i] != s.separator && data[i] != '\n' {
			i++
		}
		if text := s.trim(data[from:i]); !quoted {
			s.cells = append(s.cells, text)
		} else if len(text) > 0 {
			found = afterQuote
		}
		if i == len(data) || data[i] == '\n' {
			return min(i+1, len(data)), found
		}
	}
}

// closingQuote returns the index of the quote that closes the one at i, or -1.
func closingQuote(data []byte, i int) int {
	for {
		next := bytes.IndexByte(data[i+1:], '"')
		if next < 0 {
			return -1
		}
		if i += next + 2; i == len(data) || data[i] != '"' {
			return i - 1
		}
	}
}

func (s *splitter) unquote(text []byte) []byte {
	if bytes.IndexByte(text, '"') < 0 {
		return text
	}
	from := len(s.unquoted)
	for i := 0; i < len(text); i++ {
		if s.unquoted = append(s.unquoted, text[i]); text[i] == '"' {
			i++
		}
	}
	return s.unquoted[from:]
}

// WholeRows returns the length of the rows that are complete in data, which starts a row.
func (l *Layout) WholeRows(data []byte) int {
	s := splitter{separator: l.separator}
	whole := 0
	for i := 0; ; {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			quote = len(data) - i
		}
		if last := bytes.LastIndexByte(data[i:i+quote], '\n'); last >= 0 {
			whole = i + last + 1
		}
		if i += quote; i == len(data) {
			break
		}
		before := i - 1
		for before >= 0 && s.isPadding(data[before]) {
			before--
		}
		if before < 0 || data[before] == l.separator || data[before] == '\n' {
			if i = closingQuote(data, i); i < 0 {
				break
			}
		}
		i++
	}
	if len(l.Names) == 1 {
		// Blank lines are records here unless they end the file, so they wait for what follows them.
		filled := len(bytes.TrimRight(data[:whole], " \r\n"))
		if filled == 0 {
			return 0
		}
		whole = filled + bytes.IndexByte(data[filled:], '\n') + 1
	}
	return whole
}

// maxQuickLine keeps the positions in a line within 16 bits.
const maxQuickLine = 1<<16 - Slack

// bounds holds the position of each separator of a line, in two bytes, after one for the line's start.
type bounds []byte

func newBounds(width int) bounds {
	b := make(bounds, 2*(width+Slack))
	b[0], b[1] = 0xff, 0xff
	return b
}

// cell returns where a cell starts and ends.
func (b bounds) cell(index int) (from, to int) {
	both := (*[4]byte)(b[2*index : 2*index+4])
	return int(binary.LittleEndian.Uint16(both[:]) + 1), int(binary.LittleEndian.Uint16(both[2:]))
}

// places lists up to eight positions, in 16 bits each.
type places struct {
	positions [2]uint64
	size      int // in bytes
}

// setBits holds the places of each byte's ones.
var setBits = func() (table [256]places) {
	for b := range table {
		for rest, n := uint8(b), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			table[b].positions[n/4] |= uint64(bits.TrailingZeros8(rest)) << (n % 4 * 16)
			table[b].size += 2
		}
	}
	return table
}()

// matches returns the places among eight bytes that equal the pattern's.
func matches(text []byte, pattern uint64) *places {
	const low, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	word := binary.LittleEndian.Uint64(text) ^ pattern
	return &setBits[^(word&low+low|word|low)*gather>>56]
}

// find splits a line, with Slack behind it, at every separator, and reports whether that gives the width. It takes
// eight bytes at a time, with no branch on what they hold.
func (b bounds) find(line []byte, separator byte, width int) bool {
	const ones, eights = 0x0101010101010101, 0x0008000800080008
	pattern, size, base := ones*uint64(separator), 2, uint64(0)
	for at := 0; at < len(line); at += 32 {
		if size > 2*width {
			return false
		}
		block, out := (*[32]byte)(line[at:at+32]), (*[80]byte)(b[size:size+80])
		written := 0
		for i := 0; i < len(block); i += 16 {
			left, right := matches(block[i&16:], pattern), matches(block[i&16+8:], pattern)
			binary.LittleEndian.PutUint64(out[written&63:], left.positions[0]+base)
			binary.LittleEndian.PutUint64(out[written&63+8:], left.positions[1]+base)
			written, base = written+left.size, base+eights
			binary.LittleEndian.PutUint64(out[written&63:], right.positions[0]+base)
			binary.LittleEndian.PutUint64(out[written&63+8:], right.positions[1]+base)
			written, base = written+right.size, base+eights
		}
		size += written
	}
	if size < 2*width {
		return false
	}
	// The last block may have found separators of the next line.
	from, to := b.cell(width - 1)
	binary.LittleEndian.PutUint16(b[2*width:], uint16(len(line)))
	return from <= len(line) && (size == 2*width || to >= len(line))
}

// simplyQuoted reports whether the line's only quotes enclose whole cells, so that find split it rightly.
func (b bounds) simplyQuoted(line []byte, width int) bool {
	quotes := bytes.Count(line, []byte{'"'})
	for i := range width {
		if from, to := b.cell(i); to-from >= 2 && line[from] == '"' && line[to-1] == '"' {
			quotes -= 2
		}
	}
	return quotes == 0
}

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
	dialect
	cells    [][]byte
	unquoted []byte
}

type defect uint8

const (
	sound      defect = iota
	afterQuote        // text follows a closing quote
	unclosed
)

// row splits the first row of the data into cells and returns its length, with its line break. A quote is special only
// at the start of a cell.
func (s *splitter) row(data []byte) (length int, found defect) {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	separator, plain := s.separator, s.escape == noCharacter && !s.keepSpaces
	for i := 0; ; i++ {
		for i < len(data) && s.isPadding(data[i]) {
			i++
		}
		quoted := i < len(data) && int(data[i]) == s.quote
		if quoted {
			end := s.closingQuote(data, i)
			if end < 0 {
				return len(data), unclosed
			}
			s.cells, i = append(s.cells, s.unescape(data[i+1:end], s.quote)), end+1
		}
		from := i
		for i < len(data) && data[i] != separator && data[i] != '\n' {
			i++
		}
		switch {
		case !quoted && plain:
			cell := data[from:i] // the padding before it is passed
			if i > from && data[i-1] <= ' ' {
				cell = s.trim(cell)
			}
			s.cells = append(s.cells, cell)
		case !quoted:
			i = s.addCell(data, from)
		default:
			i = s.cellEnd(data, from)
			if i > from && len(bytes.TrimSpace(data[from:i])) > 0 {
				found = afterQuote
			}
		}
		if i == len(data) || data[i] == '\n' {
			return min(i+1, len(data)), found
		}
	}
}

// addCell takes an unquoted cell that may have escapes or keep its spaces, and returns where it ends.
func (s *splitter) addCell(data []byte, from int) (end int) {
	end = s.cellEnd(data, from)
	text := s.trim(data[from:end])
	if end == len(data) || data[end] == '\n' {
		text = bytes.TrimRight(text, "\r")
	}
	s.cells = append(s.cells, s.unescape(text, noCharacter))
	return end
}

func (s *splitter) cellEnd(data []byte, i int) int {
	for ; i < len(data) && data[i] != s.separator && data[i] != '\n'; i++ {
		if int(data[i]) == s.escape && s.escapes(data, i) {
			i++
		}
	}
	return i
}

// unescape drops each escape, and the first of each pair of the given quote.
func (s *splitter) unescape(text []byte, quote int) []byte {
	if s.escape == noCharacter && bytes.IndexByte(text, byte(quote)) < 0 {
		return text
	}
	from := len(s.unquoted)
	for i := 0; i < len(text); i++ {
		if int(text[i]) == quote || s.escapes(text, i) {
			i++
		}
		s.unquoted = append(s.unquoted, text[i])
	}
	return s.unquoted[from:]
}

// WholeRows returns the length of the rows that are complete in data, which starts a row and may be the last of its
// file. It turns the carriage returns that end rows into line feeds.
func (l *Layout) WholeRows(data []byte, last bool) int {
	// Blank rows that are records, unless they end the file, wait for what follows them.
	return len(l.withoutBlankEnd(data[:l.wholeRows(data, last)]))
}

// withoutBlankEnd cuts off the last rows if they are blank in a way that only counts between records.
func (l *Layout) withoutBlankEnd(rows []byte) []byte {
	if !l.emptyRows {
		return rows
	}
	blank := " \r\n"
	if !l.emptyLastRows {
		blank += string(rune(l.separator))
	}
	filled := len(bytes.TrimRight(rows, blank))
	if filled == 0 {
		return nil
	}
	if end := bytes.IndexByte(rows[filled:], '\n'); end >= 0 {
		return rows[:filled+end+1]
	}
	return rows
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

package table

import "bytes"

// Slack is how many bytes of spare capacity a Reader needs after its data, so that it can read whole words.
const Slack = 64

// splitter cuts text into rows and cells.
type splitter struct {
	dialect
	cells    [][]byte
	unquoted []byte

	keepsPadded bool
	padded      [][]byte // if so, each cell as it stands between its separators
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
	s.cells, s.unquoted, s.padded = s.cells[:0], s.unquoted[:0], s.padded[:0]
	separator, plain := s.separator, s.escape == noCharacter && !s.keepSpaces
	for i := 0; ; i++ {
		start := i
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
		if s.keepsPadded {
			s.padded = append(s.padded, data[start:i])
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

package logic

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 64 << 20

// Lines reads a file of the DIMACS family as lines of words, passing over blank lines and comments, which start with c.
type Lines struct {
	Words   []string
	number  int
	scanner *bufio.Scanner
	split   func(line string) []string
}

// NewLines returns a reader that stands before the first line.
func NewLines(r io.Reader) *Lines {
	return newLines(r, func(line string) []string {
		if strings.HasPrefix(strings.TrimSpace(line), "c") {
			return nil
		}
		return strings.Fields(line)
	})
}

// NewTable returns a reader for rows of numbers instead. They have no comments, and their words are separated by
// semicolons, or else tabs, commas or spaces.
func NewTable(r io.Reader) *Lines {
	return newLines(r, func(line string) []string {
		for _, separator := range []string{";", "\t", ","} {
			if strings.Contains(line, separator) {
				cells := strings.Split(line, separator)
				for i, cell := range cells {
					cells[i] = strings.Trim(cell, "\" \t")
				}
				return cells
			}
		}
		return strings.Fields(line)
	})
}

func newLines(r io.Reader, split func(line string) []string) *Lines {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	scanner.Split(scanLine)
	return &Lines{scanner: scanner, split: split}
}

// scanLine is bufio.ScanLines for lines that may also end in a carriage return alone.
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// Next moves to the next line, and reports whether there is one. Check Err when there is not.
func (l *Lines) Next() bool {
	for l.scanner.Scan() {
		l.number++
		l.Words = l.split(l.scanner.Text())
		if len(l.Words) > 0 {
			return true
		}
	}
	l.Words = nil
	return false
}

// Err returns what stopped the reading, unless it was the end of the file.
func (l *Lines) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return &SyntaxError{l.number + 1, fmt.Sprintf("the line is longer than %d MB", maxLineBytes>>20)}
	}
	return l.scanner.Err()
}

// Errorf returns a SyntaxError for the current line.
func (l *Lines) Errorf(format string, args ...any) error {
	return &SyntaxError{max(l.number, 1), fmt.Sprintf(format, args...)}
}

// Int returns word i, which the format says is what, as an integer from low to high.
func (l *Lines) Int(i int, what string, low, high int) (int, error) {
	if i >= len(l.Words) {
		return 0, l.Errorf("the line ends before %s", what)
	}
	n, err := strconv.Atoi(l.Words[i])
	if err != nil || n < low || n > high {
		return 0, l.Errorf("expected %s from %d to %d, found %.40q", what, low, high, l.Words[i])
	}
	return n, nil
}

// Lit returns word i as a literal of one of the variables 1..vars.
func (l *Lines) Lit(i, vars int) (Lit, error) {
	n, err := l.Int(i, "a literal", -vars, vars)
	if err == nil && n == 0 {
		err = l.Errorf("expected a literal, found 0")
	}
	return Lit(n), err
}

// Float returns word i, which the format says is what, as a number from low to high.
func (l *Lines) Float(i int, what string, low, high float64) (float64, error) {
	if i >= len(l.Words) {
		return 0, l.Errorf("the line ends before %s", what)
	}
	x, err := strconv.ParseFloat(l.Words[i], 64)
	if inRange := low <= x && x <= high; err != nil || !inRange {
		return 0, l.Errorf("expected %s, found %.40q", what, l.Words[i])
	}
	return x, nil
}

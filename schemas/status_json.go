package schemas

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// NewEncoder writes JSON as Marshal does, but with the given indent, which may be empty, and a line end.
func NewEncoder(to io.Writer, indent string) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder
}

// WriteJSON writes what an encoder would if Rules held all the Standings, but holds only one of those at a time.
func (s *Status) WriteJSON(to io.Writer, indent string) error {
	var text bytes.Buffer
	frame := *s
	frame.Rules = []Standing{}
	if err := NewEncoder(&text, indent).Encode(frame); err != nil {
		return err
	}
	// No earlier member is a list, and no string has an unescaped quote.
	opening, line := `"rules":[`, func(int) string { return "" }
	if indent != "" {
		opening, line = `"rules": [`, func(depth int) string { return "\n" + strings.Repeat(indent, depth) }
	}
	head, tail, _ := strings.Cut(text.String(), opening)
	out := bufio.NewWriterSize(to, 32<<10)
	_, _ = out.WriteString(head + opening) // A later write, or Flush, returns the same error.
	encoder := NewEncoder(&text, indent)
	encoder.SetIndent(indent+indent, indent)
	before, between, after := line(2), ","+line(2), ""
	var entry Standing
	for entry = range s.Standings() {
		text.Reset()
		if err := encoder.Encode(&entry); err != nil {
			return err
		}
		_, _ = out.WriteString(before)
		if _, err := out.Write(text.Bytes()[:text.Len()-1]); err != nil {
			return err
		}
		if after == "" {
			before, after = between, line(1)
		}
	}
	_, _ = out.WriteString(after + tail)
	return out.Flush()
}

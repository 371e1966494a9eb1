package schemas

import (
	"encoding/json"
	"io"
)

// NewEncoder writes JSON as Marshal does, but with the given indent, which may be empty, and a line end.
func NewEncoder(to io.Writer, indent string) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder
}

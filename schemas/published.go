// Package schemas holds the published contract: the records that a monitor writes, and its status document.
package schemas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Version is the version of the published records. Fields may be added without changing it.
const Version = 1

// Published is a record that a monitor publishes: a Verdict, Stats, Event or Refuted.
type Published interface {
	// Key is the Kafka key.
	Key() []byte
	// AvroSchema describes the record's Avro form, which has the same shape as its JSON.
	AvroSchema() string
}

// Group is the JSON object of a group's fields, such as {"region":"eu"}. Each value is text, or null when masked.
type Group string

// The groups that are not made of field values.
const (
	NoGroup  Group = "{}"
	Overflow Group = `{"$overflow":true}`
)

// MarshalJSON writes the object as it is.
func (g Group) MarshalJSON() ([]byte, error) { return []byte(g), nil }

// UnmarshalJSON keeps the object in compact form.
func (g *Group) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, data)
	*g = Group(compact.String())
	return err
}

// Marshal returns the compact JSON of one of this package's types, leaving the < > & of rules readable.
func Marshal[T any](value T) []byte {
	var out bytes.Buffer
	if err := NewEncoder(&out, "").Encode(value); err != nil {
		panic(fmt.Sprintf("%T has no JSON form: %v", value, err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// AppendString appends text as Marshal writes it.
func AppendString(dst []byte, text string) []byte {
	for i := range len(text) {
		if char := text[i]; char < ' ' || char > '~' || char == '"' || char == '\\' {
			return append(dst, Marshal(text)...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

type key struct {
	Monitor string `json:"monitor"`
	Rule    string `json:"rule,omitempty"`
	Group   Group  `json:"group,omitempty"`
}

// NewEncoder writes JSON as Marshal does, but with the given indent, which may be empty, and a line end.
func NewEncoder(to io.Writer, indent string) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder
}

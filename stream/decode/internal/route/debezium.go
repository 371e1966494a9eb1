package route

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"strings"

	"pacstream/engine/column"
	"pacstream/engine/lists"
)

// UnavailableUUID is the name-based UUID of column.Unavailable, which Debezium puts in a column of UUIDs.
const UnavailableUUID = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"

var (
	unavailable       = []byte(column.Unavailable)
	unavailableBase64 = base64.StdEncoding.EncodeToString(unavailable)
	unavailableJSON   = strconv.Quote(column.Unavailable)
)

func isUnavailable(text []byte) bool {
	return string(text) == column.Unavailable || string(text) == unavailableBase64
}

// placeholders are the arrays and the map that Debezium writes for a column that it could not read, as documents.
var placeholders = func() map[string]bool {
	numbers := lists.Map(unavailable, func(b byte) string { return strconv.Itoa(int(b)) })
	return map[string]bool{
		"[" + strings.Join(numbers, ",") + "]":              true,
		`["` + strings.Join(numbers, `","`) + `"]`:          true,
		"[" + unavailableJSON + "]":                         true,
		`["` + unavailableBase64 + `"]`:                     true,
		`["` + UnavailableUUID + `"]`:                       true,
		"{" + unavailableJSON + ":" + unavailableJSON + "}": true,
	}
}()

// A placeholder has one item, or else PlaceholderItems, and as a document at most longestPlaceholder bytes.
const (
	PlaceholderItems   = len(column.Unavailable)
	longestPlaceholder = 6*PlaceholderItems + 1
)

// MayStartPlaceholder reports whether the JSON that follows a bracket or a brace starts as a placeholder's does.
func MayStartPlaceholder(items []byte) bool {
	if len(items) < PlaceholderItems {
		return false
	}
	if items[0] == '"' {
		items = items[1:]
	}
	switch string(items[:2]) {
	case "95", "__", "X1", "b6": // as numbers, as text, in base64 and as a UUID
		return true
	}
	return false
}

// EndNested closes the array or object that starts at the index. A placeholder becomes the string that stands for a
// redacted value.
func (d *Document) EndNested(start int, mark byte) {
	d.Punctuate(mark)
	if nested := d.JSON[start:]; len(nested) <= longestPlaceholder && MayStartPlaceholder(nested[1:]) && placeholders[string(nested)] {
		d.JSON = append(d.JSON[:start], unavailableJSON...)
	}
}

// Redacted reports whether the whole document was a placeholder.
func (d *Document) Redacted() bool { return string(d.JSON) == unavailableJSON }

// Redact writes that the value was withheld, with everything below it.
func (n *Node) Redact(row int) {
	for _, writers := range [...][]*column.Writer{n.writers, n.below} {
		for _, w := range writers {
			w.String(row, unavailable)
		}
	}
}

// SuspectBase64 says, for the whole tree, whether a string may be a decimal in base64. Then one such as "1234" or "+999"
// is no number.
func (n *Node) SuspectBase64(suspect bool) { n.tree.base64 = suspect }

func mayBeBase64(text []byte) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	return len(text) > 0 && len(text)%4 == 0 && len(bytes.TrimLeft(text, alphabet)) == 0 && string(text) != "Infinity"
}

package wire

import "errors"

// Format is a version of the stored layouts. Every encoded value starts with its own, so a value that is passed along
// unread stays readable.
type Format uint8

// The formats. A released one never changes: to change a layout, add a format, and branch on Codec.Since.
const (
	// Original is the first release's.
	Original Format = iota + 1
	// Guarded adds the guard on evidence, the windows of `over`, groups that come and go, and leader epochs.
	Guarded

	// Latest is the only format that is written.
	Latest = Guarded
)

// ErrNewerFormat reports a value that a later release wrote.
var ErrNewerFormat = errors.New("it was written by a newer pacstream; upgrade this instance")

// Since reports whether the value at hand has what the given format added. That is always so for a writer, so the
// other branch of a layout is its migration.
func (c *Codec) Since(f Format) bool { return c.format >= f }

// Join makes an encoded value of a format and a body that were stored apart.
func Join(f Format, body []byte) []byte { return append([]byte{byte(f)}, body...) }

// Split is the inverse of Join.
func Split(value []byte) (Format, []byte) { return Format(value[0]), value[1:] }

// Nested codes an encoded value, or none, without reading it. A reader may get part of the data, and not a copy.
func (c *Codec) Nested(value *[]byte) {
	n := c.Len(len(*value))
	if !c.reading {
		c.data = append(c.data, *value...)
		return
	}
	*value = c.take(n)[:n:n]
	if n > 0 && !c.Since(Guarded) {
		*value = Join(Original, *value)
	}
}

// Bare returns what a layout writes, without the format. It is for hashes that must outlast an upgrade.
func Bare(layout func(*Codec)) []byte { return Append(nil, layout)[1:] }

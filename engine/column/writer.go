package column

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Unavailable is what Debezium writes for a column that it could not read. Every field takes it as redacted.
const Unavailable = "__debezium_unavailable_value"

// Ambiguity is why a value could be read in more than one way.
type Ambiguity uint8

// The ambiguities.
const (
	DateOrder   Ambiguity = iota // 01/02/2024
	UnknownUnit                  // a bare number that is no plausible time in just one unit
)

// Writer coerces values, whatever format they came in, to the kind of one column. It allocates nothing.
type Writer struct {
	Column      *Column         // where values go; the decoder points it into the batch at hand
	OnAmbiguous func(Ambiguity) // if set, is told of such a value, which is stored as Wrong
	Inferred    Notations       // in which bare numbers were read as times, for want of a unit

	field     Field
	spellings map[string]State // of missing and redacted values, folded
	lengths   Lengths
	initials  [256]bool // the first bytes of the spellings
	folds     bool      // some spelling has accents or spaces, which a text may encode in another way
	sentinels bool      // some spelling is a number, such as -999

	digits, product, signed, text []byte
}

// Lengths is a set of lengths, modulo 64, which rules most texts out without a look at them.
type Lengths uint64

// Admit reports whether the set has the text's length.
func (l Lengths) Admit(text []byte) bool { return l>>(len(text)&63)&1 != 0 }

// NewWriter returns a writer for the field, given the input's spellings of a missing value.
func NewWriter(field Field, missing []string) *Writer {
	w := &Writer{field: field, spellings: map[string]State{}}
	w.spell([]string{Unavailable, base64.StdEncoding.EncodeToString([]byte(Unavailable))}, Redacted)
	w.spell(missing, Null)
	w.spell(field.Redacted, Redacted)
	if field.Kind == Presence {
		w.lengths |= 1 << len(notANumber)
	}
	return w
}

func (w *Writer) spell(spellings []string, state State) {
	for _, spelling := range spellings {
		folded := Folded([]byte(spelling))
		w.spellings[string(folded)] = state
		// No encoding is longer than the decomposed one, with narrow no-break spaces.
		longest := max(len(norm.NFD.Bytes(folded))+2*bytes.Count(folded, []byte{' '}), len(spelling))
		for length := min(len(folded), len(spelling)); length <= longest; length++ {
			w.lengths |= 1 << (length & 63)
		}
		w.folds = w.folds || longest > len(folded) || spelling != string(folded)
		if spelling != "" {
			w.initials[spelling[0]] = true
		}
		if digits, ok := appendPlain(nil, []byte(spelling)); ok {
			w.sentinels = true
			if w.field.Kind != Text {
				w.spellings[string(digits)], w.initials[digits[0]] = state, true
			}
		}
	}
}

// Field returns the field that the writer reads.
func (w *Writer) Field() *Field { return &w.field }

// Masks tells a decoder which values it must not store on its own: texts of these lengths, and perhaps any number.
func (w *Writer) Masks() (texts Lengths, numbers bool) { return w.lengths, w.sentinels }

// Masked reports whether the text spells a missing or redacted value.
func (w *Writer) Masked(text []byte) bool {
	return w.lengths.Admit(text) && w.spelled(text) != Unnamed
}

// spelled returns the state that a text spells, or Unnamed.
func (w *Writer) spelled(text []byte) State {
	if w.folds {
		text = Folded(text)
	} else if len(text) > 0 && !w.initials[text[0]] {
		return Unnamed
	}
	return w.spellings[string(text)]
}

func (w *Writer) set(row int, state State) { w.Column.States[row] = state }

func (w *Writer) ambiguous(why Ambiguity) {
	if w.OnAmbiguous != nil {
		w.OnAmbiguous(why)
	}
}

// Opaque writes a value that is there but that no kind can read, such as an object or an array.
func (w *Writer) Opaque(row int) {
	switch w.field.Kind {
	case Presence:
		w.set(row, Observed)
	case Type:
		w.Column.PutText(row, objectType)
	default:
		w.set(row, Wrong)
	}
}

// Bool writes a Boolean.
func (w *Writer) Bool(row int, value bool) {
	switch w.field.Kind {
	case Boolean:
		w.set(row, Truth(value))
	case Text, Document:
		w.text = strconv.AppendBool(w.text[:0], value)
		w.Column.PutText(row, w.text)
	default:
		w.other(row, booleanType)
	}
}

// Int writes an integer.
func (w *Writer) Int(row int, value int64) {
	if !w.sentinels {
		switch kind := w.field.Kind; {
		case kind == Number && Small(value):
			w.Column.PutNumber(row, float64(value))
			return
		case kind == Presence, kind == Boolean && uint64(value) <= 1:
			w.Bool(row, value == 1)
			return
		case (kind == Time || kind == Duration) && w.wholeUnits(row, value):
			return
		}
	}
	w.digits = strconv.AppendInt(w.digits[:0], value, 10)
	w.plain(row, w.digits)
}

// Float writes a binary float of 32 or 64 bits, which stands for its shortest decimal. NaN is absent.
func (w *Writer) Float(row int, value float64, bits int) {
	switch {
	case math.IsNaN(value):
		w.set(row, Null)
	case math.IsInf(value, 0):
		w.Infinity(row, int(math.Copysign(1, value)))
	case math.Abs(value) < 1<<24 && value == math.Trunc(value):
		w.Int(row, int64(value))
	case bits == 64 && w.takesFractions():
		w.Column.PutNumber(row, value)
	default:
		w.digits = strconv.AppendFloat(w.digits[:0], value, 'f', -1, bits)
		w.plain(row, w.digits)
	}
}

// Infinity writes the number, time or duration that lies beyond all others on the side of the sign.
func (w *Writer) Infinity(row, sign int) {
	switch kind := w.field.Kind; {
	case kind.Numeric() && !w.field.Integer:
		w.Column.PutNumber(row, math.Inf(sign))
	case kind == Text || kind == Document:
		w.digits = append(w.digits[:0], "-Infinity"[max(sign, 0):]...)
		w.String(row, w.digits)
	default:
		w.other(row, numberType)
	}
}

func (w *Writer) takesFractions() bool {
	return w.field.Kind == Number && !w.field.Integer && !w.sentinels
}

// Decimal writes a number given by its digits, with an optional sign, point and exponent.
func (w *Writer) Decimal(row int, text []byte) {
	switch {
	case w.decimal(row, text):
	case w.field.Kind == Document: // out of range, and so no more readable when the document is read again
		w.Column.PutText(row, text)
	default:
		w.other(row, numberType)
	}
}

func (w *Writer) decimal(row int, text []byte) bool {
	if mantissa, scale, ok := parseShort(text); ok {
		if scale == 0 {
			w.Int(row, mantissa)
			return true
		}
		if w.takesFractions() {
			w.Column.PutNumber(row, float64(mantissa)/powersOfTen[scale])
			return true
		}
	}
	var ok bool
	w.digits, ok = appendPlain(w.digits[:0], text)
	if ok {
		w.plain(row, w.digits)
	}
	return ok
}

// plain writes a number in the form that appendPlain gives.
func (w *Writer) plain(row int, digits []byte) {
	if w.sentinels {
		if state, ok := w.spellings[string(digits)]; ok {
			w.set(row, state)
			return
		}
	}
	switch kind := w.field.Kind; {
	case kind == Text || kind == Document:
		w.Column.PutText(row, digits)
	case kind == Boolean && (string(digits) == "0" || string(digits) == "1"):
		w.Bool(row, digits[0] == '1')
	case kind == Number && (!w.field.Integer || bytes.IndexByte(digits, '.') < 0):
		w.putPlain(row, digits)
	case kind == Size:
		w.Column.PutNumber(row, float64(len(digits)))
	case kind == Time:
		w.bareTime(row, digits)
	case kind == Duration && w.field.Unit != 0:
		w.putScaled(row, digits, w.field.Unit)
	default:
		w.other(row, numberType)
	}
}

// Timestamp writes an instant. As text it follows the layout, in UTC.
func (w *Writer) Timestamp(row int, t time.Time, layout string) {
	seconds := t.Unix()
	switch kind := w.field.Kind; {
	case seconds < minSeconds || seconds >= maxSeconds:
		w.Opaque(row)
	case kind == Time:
		w.putMicros(row, seconds, int64(t.Nanosecond()))
	case kind == Text || kind == Document || kind == Size:
		w.digits = t.UTC().AppendFormat(w.digits[:0], layout)
		w.String(row, w.digits)
	default:
		w.other(row, numberType)
	}
}

// Duration writes a length of time, or a time of day. As text it is hours:minutes:seconds.
func (w *Writer) Duration(row int, span time.Duration) {
	switch w.field.Kind {
	case Duration:
		w.putMicros(row, int64(span/time.Second), int64(span%time.Second))
	case Text, Document, Size:
		w.digits = appendClock(w.digits[:0], span)
		w.String(row, w.digits)
	default:
		w.other(row, numberType)
	}
}

package column

import (
	"bytes"
	"unicode/utf8"
)

// String writes a string, which may spell a value of any kind.
func (w *Writer) String(row int, text []byte) {
	kind := w.field.Kind
	if kind == Document {
		w.text = AppendQuoted(w.text[:0], text)
		w.Column.PutText(row, w.text)
	}
	if w.Masked(text) {
		w.set(row, w.spelled(text))
		return
	}
	switch kind {
	case Document:
	case Text:
		w.Column.PutText(row, text)
	case Size:
		length, _ := composedLength(text, 0)
		w.Column.PutNumber(row, float64(length))
	case Type:
		w.Column.PutText(row, stringType)
	case List, Keyset:
		w.set(row, Wrong)
	case Presence:
		w.set(row, Observed)
		if string(text) == notANumber {
			w.set(row, Null)
		}
	case Time:
		if w.field.Layout == "" && w.putUsualTime(row, text) {
			return
		}
		fallthrough
	default:
		text = bytes.TrimSpace(text)
		if !w.parse(row, text) && !w.parseUnusual(row, text) {
			w.set(row, Wrong)
		}
	}
}

// notANumber is the string that Java's writers of JSON put for NaN.
const notANumber = "NaN"

// Minus is the minus sign of typeset text.
const Minus = "\u2212"

func (w *Writer) parseUnusual(row int, text []byte) bool {
	if rest, found := bytes.CutPrefix(text, []byte(Minus)); found {
		w.signed = append(append(w.signed[:0], '-'), rest...)
		return w.parse(row, w.signed) || w.parseNonFinite(row, w.signed)
	}
	return w.parseNonFinite(row, text)
}

// parseNonFinite reads NaN and the infinities as C, Python, Java, PostgreSQL and Debezium spell them.
func (w *Writer) parseNonFinite(row int, text []byte) bool {
	var buffer [len("negative_infinity")]byte
	sign, text := cutSign(text)
	switch string(lower(buffer[:], text)) {
	case "nan", "nat":
		w.set(row, Null)
	case "inf", "infinity", "∞", "positive_infinity":
		w.Infinity(row, sign)
	case "negative_infinity":
		w.Infinity(row, -sign)
	default:
		return false
	}
	return true
}

func (w *Writer) parse(row int, text []byte) bool {
	switch w.field.Kind {
	case Boolean:
		if state := truth(text); state != Unnamed {
			w.set(row, state)
			return true
		}
	case Time:
		if w.field.Layout != "" {
			return w.laidOut(row, text)
		}
		if w.spelledTime(row, text) {
			return true
		}
	case Duration:
		if span, ok := parseDuration(text); ok {
			w.Duration(row, span)
			return true
		}
	}
	return w.decimal(row, text)
}

// truth returns the state that a text gives a Boolean, or Unnamed.
func truth(text []byte) State {
	var buffer [len("false")]byte
	switch string(lower(buffer[:], text)) {
	case "true", "t", "yes", "y":
		return True
	case "false", "f", "no", "n":
		return Observed
	case "*":
		return Null
	}
	return Unnamed
}

// lower returns the text in lower case, in the buffer, or nothing if it does not fit.
func lower(buffer, text []byte) []byte {
	if len(text) > len(buffer) {
		return nil
	}
	for i, c := range text {
		if isLetter(c) {
			c |= 0x20
		}
		buffer[i] = c
	}
	return buffer[:len(text)]
}

// AppendQuoted appends the text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	simple := 0
	for simple < len(text) && text[simple]-' ' < utf8.RuneSelf-' ' && text[simple] != '"' && text[simple] != '\\' {
		simple++
	}
	dst = append(append(dst, '"'), text[:simple]...)
	for _, r := range view(text[simple:]) {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&15])
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

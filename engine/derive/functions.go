package derive

import (
	"bytes"
	"math"
	"net/netip"
	"net/url"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"pacstream/engine/column"
	"pacstream/engine/lang"
	"pacstream/engine/pattern"
)

// kernels has each function of lang.Functions that is neither arithmetic nor worked out by a decoder.
var kernels map[string]func(*Evaluator, *lang.Expr) kernel

func init() {
	const (
		hex   = `[0-9a-fA-F]`
		label = `[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?`
	)
	kernels = map[string]func(*Evaluator, *lang.Expr) kernel{
		"shown":    ofState(func(s column.State) bool { return s > column.Redacted }),
		"redacted": ofState(func(s column.State) bool { return s == column.Redacted }),
		"coalesce": (*Evaluator).coalesce,
		"len":      (*Evaluator).length,

		"lower": rewriting(func(dst, text []byte) []byte { return appendMapped(dst, text, unicode.ToLower) }),
		"upper": rewriting(func(dst, text []byte) []byte { return appendMapped(dst, text, unicode.ToUpper) }),
		"trim":  rewriting(func(dst, text []byte) []byte { return append(dst, bytes.TrimSpace(text)...) }),

		"starts_with": ofTwoTexts(bytes.HasPrefix),
		"ends_with":   ofTwoTexts(bytes.HasSuffix),
		"contains":    ofTwoTexts(bytes.Contains),
		"matches":     func(ev *Evaluator, e *lang.Expr) kernel { return ev.match(e, ev.patterns[e.String()]) },
		"is_uuid":     matching(`^` + hex + `{8}(?:-` + hex + `{4}){3}-` + hex + `{12}$`),
		"is_email":    matching("^[a-zA-Z0-9.!#$%&'*+/=?^_`{|}~-]+@" + label + `(?:\.` + label + `)*$`),
		"is_ip":       ofText(isIP),
		"is_url":      ofText(isURL),

		"year":    ofTime(time.Time.Year),
		"month":   ofTime(func(t time.Time) int { return int(t.Month()) }),
		"day":     ofTime(time.Time.Day),
		"hour":    ofTime(time.Time.Hour),
		"weekday": ofTime(func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
	}
}

// ofState takes a value of the wrong type for shown, so that "when: shown(x)" cannot hide type errors.
func ofState(holds func(column.State) bool) func(*Evaluator, *lang.Expr) kernel {
	return func(ev *Evaluator, e *lang.Expr) kernel {
		field := ev.Column(e.Args[0])
		return func(b *column.Batch, out *column.Column) {
			for row, state := range b.Columns[field].States[:b.Len] {
				out.States[row] = column.Truth(holds(state))
			}
		}
	}
}

func (ev *Evaluator) coalesce(e *lang.Expr) kernel {
	columns := make([]int, len(e.Args))
	for i, arg := range e.Args {
		columns[i] = ev.Column(arg)
	}
	return func(b *column.Batch, out *column.Column) {
		for row := range b.Len {
			c := &b.Columns[columns[0]]
			for i := 1; i < len(columns) && !c.Present.Get(row); i++ {
				c = &b.Columns[columns[i]]
			}
			switch {
			case !c.Observed.Get(row):
			case c.States[row] == column.Long:
				out.PutLong(row, c.Numbers[row], c.Bytes(row))
			case out.Kind.Numeric():
				out.PutNumber(row, c.Numbers[row])
			case out.Kind == column.Text:
				out.PutText(row, c.Bytes(row))
			default:
				out.States[row] = c.States[row]
			}
		}
	}
}

func (ev *Evaluator) length(e *lang.Expr) kernel {
	arg := ev.Column(e.Args[0])
	return func(b *column.Batch, out *column.Column) {
		c := &b.Columns[arg]
		for row := range b.Len {
			if !c.Observed.Get(row) {
				continue
			}
			if !c.Kind.IsList() {
				out.PutNumber(row, float64(column.Characters(c.Bytes(row))))
			} else if m := c.Members(row); !m.Partial {
				out.PutNumber(row, float64(m.To-m.From))
			}
		}
	}
}

func rewriting(rewrite func(dst, text []byte) []byte) func(*Evaluator, *lang.Expr) kernel {
	return func(ev *Evaluator, e *lang.Expr) kernel {
		arg := ev.Column(e.Args[0])
		var text []byte
		return func(b *column.Batch, out *column.Column) {
			c := &b.Columns[arg]
			for row := range b.Len {
				if !c.Observed.Get(row) {
					continue
				}
				text = rewrite(text[:0], c.Bytes(row))
				out.PutText(row, text)
			}
		}
	}
}

// appendMapped keeps the bytes that are not UTF-8, so that different texts do not become one.
func appendMapped(dst, text []byte, mapping func(rune) rune) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError {
			dst = append(dst, text[:size]...)
		} else {
			dst = utf8.AppendRune(dst, mapping(r))
		}
		text = text[size:]
	}
	return dst
}

func ofText(holds func(text []byte) bool) func(*Evaluator, *lang.Expr) kernel {
	return func(ev *Evaluator, e *lang.Expr) kernel {
		arg := ev.Column(e.Args[0])
		return func(b *column.Batch, out *column.Column) {
			c := &b.Columns[arg]
			for row := range b.Len {
				if c.Observed.Get(row) {
					out.States[row] = column.Truth(holds(c.Bytes(row)))
				}
			}
		}
	}
}

func ofTwoTexts(holds func(text, part []byte) bool) func(*Evaluator, *lang.Expr) kernel {
	return func(ev *Evaluator, e *lang.Expr) kernel {
		first, second := ev.Column(e.Args[0]), ev.Column(e.Args[1])
		return func(b *column.Batch, out *column.Column) {
			texts, parts := &b.Columns[first], &b.Columns[second]
			for row := range b.Len {
				if texts.Observed.Get(row) && parts.Observed.Get(row) {
					out.States[row] = column.Truth(holds(texts.Bytes(row), parts.Bytes(row)))
				}
			}
		}
	}
}

func matching(expression string) func(*Evaluator, *lang.Expr) kernel {
	compiled := sync.OnceValue(func() *pattern.Pattern { return pattern.MustCompile(expression) })
	return func(ev *Evaluator, e *lang.Expr) kernel { return ev.match(e, compiled()) }
}

func (ev *Evaluator) match(e *lang.Expr, p *pattern.Pattern) kernel {
	arg := ev.Column(e.Args[0])
	return func(b *column.Batch, out *column.Column) { p.MatchColumn(&b.Columns[arg], b.Len, out.States) }
}

func isIP(text []byte) bool {
	_, err := netip.ParseAddr(string(text))
	return err == nil
}

func isURL(text []byte) bool {
	u, err := url.Parse(string(text))
	return err == nil && u.Scheme != "" && u.Hostname() != "" && !bytes.ContainsFunc(text, unicode.IsSpace)
}

func ofTime(part func(time.Time) int) func(*Evaluator, *lang.Expr) kernel {
	return func(ev *Evaluator, e *lang.Expr) kernel {
		const farthest = 1 << 40 // seconds, well past the year 9999
		zone := time.UTC
		if len(e.Args) > 1 {
			zone, _ = time.LoadLocation(e.Args[1].Text) // the parser has tried the same
		}
		seconds := newOperation(floor, newOperation(divide, ev.newTerm(e.Args[0]), wholeTerm(1e6)))
		return func(b *column.Batch, out *column.Column) {
			seconds.each(b, func(row int, value number) {
				if s := value.nearest(); math.Abs(s) < farthest {
					out.PutNumber(row, float64(part(time.Unix(int64(s), 0).In(zone))))
				}
			})
		}
	}
}

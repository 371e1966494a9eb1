package column

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func bound(field Field, missing ...string) *Writer {
	w := NewWriter(field, missing)
	w.Column = &NewBatch(&Schema{Fields: []Field{field}}).Columns[0]
	return w
}

// cell shows row 0. A Time of whole microseconds is a date; other numbers are their digits.
func cell(w *Writer) string {
	c := w.Column
	if name, ok := map[State]string{Unnamed: "unnamed", Null: "null", Redacted: "redacted", Wrong: "wrong", True: "true"}[c.States[0]]; ok {
		return name
	}
	switch {
	case c.Kind == Boolean:
		return "false"
	case c.Kind == Presence:
		return "there"
	case c.Kind == Time && !math.IsInf(c.Numbers[0], 0) && c.Exact(0).IsInt():
		return time.UnixMicro(c.Exact(0).Num().Int64()).UTC().Format("2006-01-02 15:04:05.999999")
	case c.Kind.Numeric():
		return string(c.AppendDigits(nil, 0))
	}
	return string(c.Bytes(0))
}

// expectStrings takes, for each outcome, the strings that give it, between bars.
func expectStrings(t *testing.T, w *Writer, cases map[string]string) {
	t.Helper()
	for want, texts := range cases {
		for text := range strings.SplitSeq(texts, "|") {
			w.String(0, []byte(text))
			if cell(w) != want {
				t.Errorf("%q as a %s is %s, want %s", text, w.field.Kind, cell(w), want)
			}
		}
	}
}

func TestBooleans(t *testing.T) {
	expectStrings(t, bound(Field{Kind: Boolean}), map[string]string{
		"true": "true|T|Yes|y|1|1.0| TRUE ", "false": "False|f|NO|n|0|-0", "null": "*", "wrong": "2|maybe||0.5|-1",
	})
}

func TestNumbers(t *testing.T) {
	expectStrings(t, bound(Field{Kind: Number, Redacted: []string{"***"}}, "n/a", "-999.0"), map[string]string{
		"1.5": "1.5|+1.50|15e-1|001.5| 1.5|.15E1", "0": "0|-0|-0.0|0e999999999999", "5": "5.", "-2.5": "−2.5", "+Inf": "inf|+Inf|Infinity|∞|POSITIVE_INFINITY", "-Inf": "-inf|−∞|NEGATIVE_INFINITY", "null": "NaN|n/a|-999|-999.00",
		"228930314431312345": "228930314431312345|2.28930314431312345e17", "redacted": "***|" + Unavailable,
		"wrong": "|-|.|1e|1e+|0x10|1_000|Infinite|−|1.2.3|1e309|2e308|1e-400|1e99999999999999999999|true|0." + strings.Repeat("1", maxDigits),
	})
	expectStrings(t, bound(Field{Kind: Number, Integer: true}), map[string]string{"3": "3|3.0|30e-1", "wrong": "inf|3.5|9007199254740993.5"})
}

func TestTypedValues(t *testing.T) {
	noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		write func(*Writer)
		want  string // for each kind in order
	}{
		{func(w *Writer) { w.Bool(0, true) }, "there|true|wrong|true|wrong|wrong|true"},
		{func(w *Writer) { w.Int(0, 1) }, "there|true|1|1|wrong|wrong|1"},
		{func(w *Writer) { w.Int(0, math.MinInt64) }, "there|wrong|-9223372036854775808|-9223372036854775808|-9223372036854775.808|wrong|-9223372036854775808"},
		{func(w *Writer) { w.Float(0, float64(float32(0.1)), 32) }, "there|wrong|0.1|0.1|wrong|wrong|0.1"},
		{func(w *Writer) { w.Decimal(0, []byte("2.50e0")) }, "there|wrong|2.5|2.5|wrong|wrong|2.5"},
		{func(w *Writer) { w.Float(0, math.NaN(), 64) }, "null|null|null|null|null|null|null"},
		{func(w *Writer) { w.Float(0, math.Inf(1), 64) }, `there|wrong|+Inf|Infinity|+Inf|+Inf|"Infinity"`},
		{func(w *Writer) { w.String(0, []byte("NaN")) }, `null|null|null|NaN|null|null|"NaN"`},
		{func(w *Writer) { w.Timestamp(0, noon, time.RFC3339) }, `there|wrong|wrong|2024-05-01T12:00:00Z|2024-05-01 12:00:00|wrong|"2024-05-01T12:00:00Z"`},
		{func(w *Writer) { w.Duration(0, -90*time.Minute-1500) }, `there|wrong|wrong|-01:30:00.0000015|wrong|-5400000001.5|"-01:30:00.0000015"`},
	} {
		var got []string
		for kind := Presence; kind <= Document; kind++ {
			w := bound(Field{Kind: kind})
			c.write(w)
			got = append(got, cell(w))
		}
		if got := strings.Join(got, "|"); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	w := bound(Field{Kind: Time})
	expectStrings(t, w, map[string]string{
		"2024-05-13 00:00:00": "2024-05-13|2024/5/13|2024.05.13|20240513|13 May 2024|May 13th, 2024|13-MAY-2024|13/05/2024|5/13/2024|Monday, 13 May 2024|2024-05-12T24:00",
		"2024-05-13 14:30:00": "2024-05-13T14:30:00Z|2024-05-13 14:30|2024-05-13t16:30:00+02:00|2024-05-13 09:00:00 -0530|2024-05-13 15:30:00+01|20240513T143000Z|20240513143000|" +
			"5/13/2024 2:30 PM|Mon, 13 May 2024 14:30:00 GMT|2024-05-13 14:30:00 UTC|2024-05-13 14:30:00 +0000 UTC|2024-05-13T16:30+02:00[Europe/Paris]|" +
			"1715610600|1715610600000|1715610600000000|1715610600000000000|1.7156106e9",
		"2024-05-13 14:30:00.25":     "2024-05-13T14:30:00.250Z|2024-05-13T14:30:00,25|1715610600.25|1715610600250",
		"1715610600000000.001":       "2024-05-13T14:30:00.000000001Z|1715610600000000001",
		"-0.999":                     "1969-12-31T23:59:59.999999001Z",
		"9999-12-31 23:59:59.999999": "9999-12-31T23:59:59.999999Z",
		"1950-05-15 14:00:00":        "-619524000000",
		"2024-03-03 00:00:00":        "03/03/2024",
		"wrong":                      "2023-02-29|2024-13-01|2024-05-13T25:00|2024-05-13 14:30 EST|2024-05|soon||1e30|01/02/2024|13/13/2024|2024-05-13 14.5",
	})
	for text, want := range map[string]bool{"01/02/2024": true, "1.2.2024 10:00": true, "13/05/24": true, "13/05/2024": false, "1.2.3": false, "10.0.0.1": false} {
		got := false
		w.OnAmbiguous = func(Ambiguity) { got = true }
		w.String(0, []byte(text))
		if got != want {
			t.Errorf("%s: ambiguous is %v", text, got)
		}
	}
	expectStrings(t, bound(Field{Kind: Time, Unit: 24 * time.Hour}), map[string]string{"2024-05-13 12:00:00": "19856.5|2024-05-13T12:00", "wrong": "20240513"})
	expectStrings(t, bound(Field{Kind: Time, Layout: "%d/%m/%Y"}), map[string]string{"2030-02-01 00:00:00": "01/02/2030|1/2/2030", "wrong": "30/02/2023|2024-02-01|5"})
	expectStrings(t, bound(Field{Kind: Time, Layout: "01/02/2006 MST"}), map[string]string{"2024-01-02 00:00:00": "01/02/2024 UTC", "wrong": "01/02/2024 EST"})
}

func TestBareNumbersAreTimesOnlyBeyondDoubt(t *testing.T) {
	expectStrings(t, bound(Field{Kind: Time}), map[string]string{
		"1970-01-01 00:00:00": "0",
		"1990-01-01 00:00:00": "631152000|631152000000|631152000000000|631152000000000000",
		"+Inf":                "infinity|9223372036825200000|-2147472692",
		"-Inf":                "-infinity|-9223372036832400000|-2147472691",
		// Days, a year, months, hours, minutes, milliseconds near 1970, and the last second of 9999.
		"wrong": "19800|2024|202405|240513|2024051314|202405131430|63072000000|-31536000000|253402300799|253402300799000|20241399",
	})
}

func TestTheShortWayInfersTheSameUnit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	short, long := bound(Field{Kind: Time}), bound(Field{Kind: Time}, "-1") // a numeric spelling closes the short way
	for range 50000 {
		value := int64(math.Pow(10, 7+11*random.Float64()))
		short.Inferred, long.Inferred = 0, 0
		short.Int(0, value)
		long.Int(0, value)
		if cell(short) != cell(long) || short.Inferred != long.Inferred {
			t.Fatalf("%d is %s or %s", value, cell(short), cell(long))
		}
	}
}

func TestDecimalsCompareAsMathBig(t *testing.T) {
	texts := strings.Fields("0 -0 0.00 1 1.0 10e-1 -1 .5 0.50 5e-1 007 7 123456789012345678901 123456789012345678902 1e21 -1e-9 99.9 100")
	for _, left := range texts {
		for _, right := range texts {
			a, _ := ParseDecimal([]byte(left))
			b, _ := ParseDecimal([]byte(right))
			x, _ := new(big.Rat).SetString(left)
			y, _ := new(big.Rat).SetString(right)
			if a.Compare(&b) != x.Cmp(y) {
				t.Errorf("%s against %s gives %d", left, right, a.Compare(&b))
			}
		}
	}
}

func TestDurations(t *testing.T) {
	expectStrings(t, bound(Field{Kind: Duration, Unit: time.Minute}), map[string]string{
		"5400000000": "90|1.5h|1h 30m|90 min|PT1H30M|01:30:00|1:30:00", "604800000000": "7d|P1W|P6DT24H", "-0.5": "-500ns|-0.5µs",
		"wrong": "P1M|P1Y|1:30|h|999999999999h|1h30|P",
	})
	expectStrings(t, bound(Field{Kind: Duration}), map[string]string{"wrong": "90"})
}

// checkNumber compares the reading of any text with math/big's.
func checkNumber(t *testing.T, number, minutes *Writer, text string) {
	number.Decimal(0, []byte(text))
	if number.Column.States[0] == Wrong {
		if nearest, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(nearest) > 1e-300 && len(text) < maxDigits && json.Valid([]byte(text)) {
			t.Fatalf("%q is refused", text)
		}
		return
	}
	if number.Column.Numbers[0] == 0 { // math/big would work out the exponent of 0e999999999
		return
	}
	want, ok := new(big.Rat).SetString(text)
	if !ok || want.Cmp(number.Column.Exact(0)) != 0 {
		t.Fatalf("%q is read as %s", text, cell(number))
	}
	nearest, _ := want.Float64()
	shortest, _ := new(big.Rat).SetString(fmt.Sprint(nearest))
	if number.Column.Numbers[0] != nearest || (number.Column.States[0] == Long) == (shortest.Cmp(want) == 0) {
		t.Fatalf("%q is %v in state %d", text, number.Column.Numbers[0], number.Column.States[0])
	}
	minutes.Decimal(0, []byte(text))
	if math.Abs(nearest) < 1e290 && want.Mul(want, big.NewRat(60e6, 1)).Cmp(minutes.Column.Exact(0)) != 0 {
		t.Fatalf("%s minutes are %s µs", text, cell(minutes))
	}
}

func TestNumbersAgreeWithMathBig(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number, minutes := bound(Field{Kind: Number}), bound(Field{Kind: Duration, Unit: time.Minute})
	for range 20000 {
		text := strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10)
		if random.IntN(2) == 0 {
			text += fmt.Sprintf(".%0*d", random.IntN(6), random.Uint64()>>random.IntN(64))
		}
		if random.IntN(3) == 0 {
			text += fmt.Sprint("e", random.IntN(60)-30)
		}
		checkNumber(t, number, minutes, text)
	}
}

func FuzzWriter(f *testing.F) {
	for _, seed := range []string{"-1.50e3", "9007199254740993", "2024-05-13T14:30:00.25+02:00", "Mon, 13 May 2024 2:30 pm", "PT1H30.5S", "\"\n\xff"} {
		f.Add(seed)
	}
	number, minutes, instant := bound(Field{Kind: Number}), bound(Field{Kind: Duration, Unit: time.Minute}), bound(Field{Kind: Time})
	f.Fuzz(func(t *testing.T, text string) {
		checkNumber(t, number, minutes, text)
		minutes.String(0, []byte(text))
		instant.String(0, []byte(text))
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && instant.Column.States[0] == Observed && want.Nanosecond()%1000 == 0 &&
			instant.Column.Exact(0).Num().Int64() != want.UnixMicro() {
			t.Fatalf("%q is read as %s", text, cell(instant))
		}
		var back string
		if err := json.Unmarshal(AppendQuoted(nil, []byte(text)), &back); err != nil || utf8.ValidString(text) && back != text {
			t.Fatalf("%q comes back as %q: %v", text, back, err)
		}
		for _, w := range []*Writer{number, minutes, instant} {
			w.Column.batch.Reset()
		}
	})
}

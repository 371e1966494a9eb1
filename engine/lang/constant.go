package lang

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxDigits bounds both the length of a number and its power of ten.
const maxDigits = 400

var (
	numberPattern = regexp.MustCompile(`^[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?$`)
	paddedPattern = regexp.MustCompile(`^[-+]?0\d`)
)

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func parseNumber(text string, at place) (*Expr, error) {
	parts := numberPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, at.errorf("%s is neither a number nor a duration such as 90s (units: %s); "+
			"a string goes in quotes, and a field that starts with a digit in `backticks`", shorten(text), UnitNames)
	}
	if paddedPattern.MatchString(text) {
		return nil, at.errorf("%s starts with 0: put a code in quotes, a date in timestamp(\"…\"), and no commas in a number", shorten(text))
	}
	exponent, _ := strconv.Atoi(parts[1]) // absent is zero, and too large is clamped
	if len(text) <= 2*maxDigits && -maxDigits <= exponent && exponent <= maxDigits {
		value, _ := new(big.Rat).SetString(strings.ReplaceAll(text, "_", ""))
		if len(strings.TrimPrefix(Decimal(value), "-")) <= maxDigits {
			return &Expr{Op: Number, Value: value, at: at}, nil
		}
	}
	return nil, at.errorf("%s has more than %d digits", shorten(text), maxDigits)
}

// parseTime reads ISO 8601, in UTC unless it gives an offset, and returns nil for anything else.
func parseTime(text string, at place) *Expr {
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if year := t.UTC().Year(); err == nil && 0 <= year && year <= 9999 {
			return &Expr{Op: Time, Value: big.NewRat(t.UnixMicro(), 1), at: at}
		}
	}
	return nil
}

// Decimal spells a number in full. One with no finite decimal form is spelled as a quotient.
func Decimal(value *big.Rat) string {
	if value.IsInt() {
		return value.Num().String()
	}
	if digits, exact := value.FloatPrec(); exact {
		return value.FloatString(digits)
	}
	return value.Num().String() + " / " + value.Denom().String()
}

func formatTime(micros *big.Rat) string {
	whole := new(big.Int).Div(micros.Num(), micros.Denom())
	return `timestamp("` + strings.TrimSuffix(time.UnixMicro(whole.Int64()).UTC().Format(time.RFC3339Nano), "T00:00:00Z") + `")`
}

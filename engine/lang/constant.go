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
	numberPattern   = regexp.MustCompile(`^[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE]([-+]?\d+))?$`)
	paddedPattern   = regexp.MustCompile(`^[-+]?0\d`)
	durationPattern = regexp.MustCompile(`(\d+(?:\.\d+)?)(us|µs|ms|s|m|h|d|w)`)
)

// units are the units of a duration, largest first, in microseconds.
var units = []struct {
	name   string
	length int64
}{{"w", 7 * 24 * 3600e6}, {"d", 24 * 3600e6}, {"h", 3600e6}, {"m", 60e6}, {"s", 1e6}, {"ms", 1e3}, {"us", 1}, {"µs", 1}}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func parseNumber(text string, at place) (*Expr, error) {
	parts := numberPattern.FindStringSubmatch(text)
	if parts == nil {
		return nil, at.errorf("%s is neither a number nor a duration such as 90s (units: us, ms, s, m, h, d, w); "+
			"a string goes in quotes, and a field that starts with a digit in `backticks`", shorten(text))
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

// parseDuration reads 90s, 1.5h or 1h30m, and returns nil for anything else.
func parseDuration(text string, at place) *Expr {
	const longest = 64
	unsigned, negative := strings.CutPrefix(text, "-")
	if unsigned == "" || isDigit(text[len(text)-1]) || len(text) > longest || durationPattern.ReplaceAllString(unsigned, "") != "" {
		return nil
	}
	total := new(big.Rat)
	for _, part := range durationPattern.FindAllStringSubmatch(unsigned, -1) {
		count, _ := new(big.Rat).SetString(part[1])
		for _, unit := range units {
			if unit.name == part[2] {
				total.Add(total, count.Mul(count, big.NewRat(unit.length, 1)))
			}
		}
	}
	if negative {
		total.Neg(total)
	}
	if len(formatDuration(total)) > longest {
		return nil
	}
	return &Expr{Op: Duration, Value: total, at: at}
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

func formatDuration(micros *big.Rat) string {
	if micros.Sign() == 0 {
		return "0s"
	}
	for _, unit := range units[1:] { // people think of 7d, not 1w
		if count := new(big.Rat).Quo(micros, big.NewRat(unit.length, 1)); count.IsInt() {
			return Decimal(count) + unit.name
		}
	}
	return Decimal(micros) + "us"
}

func formatTime(micros *big.Rat) string {
	whole := new(big.Int).Div(micros.Num(), micros.Denom())
	return `timestamp("` + strings.TrimSuffix(time.UnixMicro(whole.Int64()).UTC().Format(time.RFC3339Nano), "T00:00:00Z") + `")`
}
